"""A scripted model on 127.0.0.1 for driving the real agent programs.

    def script(req):                       # called once per model request
        return Text("done") if req.results else Write("a.txt", "hello\\n")

    with ScriptedModel(script) as model:
        env = cli_env(model.url, throw_away_home, bin_dir)   # the WHOLE environment
        subprocess.run([...], env=env)
        model.requests                     # what the CLIs sent
"""
import http.server
import json
import os
import re
import shlex
import shutil
import threading
import traceback
import uuid
from collections import namedtuple
from dataclasses import dataclass, field
from pathlib import Path

# ---- What a script returns ----

# Create or replace a file (path absolute, or relative to the CLI's directory). If no
# tool for it is offered the call is still sent, as a disobedient model would send it.
# With older models (claude-haiku-4-5) Claude wants a Call("Read", ...) before replacing.
Write = namedtuple("Write", "path content")
Shell = namedtuple("Shell", "command")
Call = namedtuple("Call", "name args")  # any tool by its wire name, e.g. an MCP tool
Text = namedtuple("Text", "text")  # final answer
Json = namedtuple("Json", "value")  # final structured answer; not checked against the schema
HttpError = namedtuple("HttpError", "status message headers detail",  # more keys for the body
                       defaults=("scripted error", None, None))

INPUT_TOKENS, OUTPUT_TOKENS = 100, 20  # reported for every successful request
DUMMY_KEY = "scripted-dummy-key"


@dataclass
class Request:
    """One model request, the same for every wire format."""
    wire: str  # "messages" (claude), "responses" (codex), "gemini", or "chat" (the others)
    body: dict = field(repr=False)
    headers: dict = field(repr=False)  # lower-case names
    model: str = ""
    effort: str = None
    schema: dict = None  # the output schema, if the CLI sent one
    prompts: list = field(default_factory=list)  # user messages, oldest first
    tools: list = field(default_factory=list)  # names offered
    results: list = field(default_factory=list)  # tool results since the last prompt
    served: str = None  # a script may set the model that the reply claims to come from
    step: tuple = None  # what the script answered

    @property
    def prompt(self):
        return self.prompts[-1] if self.prompts else ""


def steps(*sequence):
    """A script that plays one step per tool result, then repeats the last step."""
    return lambda req: sequence[min(len(req.results), len(sequence) - 1)]


# ---- Reading requests ----

# Context that the CLIs add to user messages.
_ADDED = re.compile(r"<(system[-_]reminder|\w+_context|current_datetime)>.*?</\1>", re.S)


def _text(content):
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content or [] if "text" in part)


def _add_prompt(req, content):
    text = _ADDED.sub("", _text(content)).strip()
    if text:
        req.prompts.append(text)
        req.results = []


def _read_messages(req):
    req.effort = req.body.get("output_config", {}).get("effort")
    for tool in req.body.get("tools", []):
        req.tools.append(tool["name"])
        if tool["name"] == "StructuredOutput":
            req.schema = tool["input_schema"]
    for message in req.body["messages"]:
        if message["role"] == "user":
            blocks = [] if isinstance(message["content"], str) else message["content"]
            req.results += [_text(b.get("content")) for b in blocks if b["type"] == "tool_result"]
            _add_prompt(req, message["content"])


def _add_responses_tools(req, tools, prefix=""):
    for tool in tools:
        name = tool.get("name", tool["type"])
        if tool["type"] == "namespace":
            _add_responses_tools(req, tool["tools"], "" if name == "functions" else name + ".")
        else:
            req.tools.append(prefix + name)


def _read_responses(req):
    req.effort = (req.body.get("reasoning") or {}).get("effort")
    req.schema = (req.body.get("text") or {}).get("format", {}).get("schema")
    _add_responses_tools(req, req.body.get("tools") or [])
    for item in req.body["input"]:
        if item.get("type") == "additional_tools":
            _add_responses_tools(req, item["tools"])
        elif item.get("type", "").endswith("_call_output"):
            req.results.append(_text(item["output"]))
        elif item.get("role") == "user":
            _add_prompt(req, item["content"])


def _read_chat(req):
    req.effort = req.body.get("reasoning_effort")
    # Copilot's request to compact a conversation has its tools bare.
    req.tools = [tool.get(tool.get("type"), tool)["name"] for tool in req.body.get("tools", [])]
    for message in req.body["messages"]:
        if message["role"] == "tool":
            req.results.append(_text(message["content"]))
        elif message["role"] == "user":
            _add_prompt(req, message["content"])


def _read_gemini(req):
    req.tools = [f["name"] for tool in req.body.get("tools", [])
                 for f in tool.get("functionDeclarations", [])]
    for content in req.body["contents"]:
        if content["role"] == "user":
            req.results += [str(part["functionResponse"]["response"]) for part in content["parts"]
                            if "functionResponse" in part]
            _add_prompt(req, content["parts"])


# ---- Turning a step into a Call or a Text that this CLI understands ----

def _shell_write(step):
    folder, path, content = map(shlex.quote, (os.path.dirname(step.path) or ".", *step))
    return Shell(f"mkdir -p {folder} && printf %s {content} > {path}")


def _lower_messages(req, step):
    if isinstance(step, Write):
        return Call("Write", {"file_path": step.path, "content": step.content})
    if isinstance(step, Shell):
        return Call("Bash", {"command": step.command})
    if isinstance(step, Json) and req.schema is not None:
        return Call("StructuredOutput", step.value)
    return step


def _lower_responses(req, step):
    code_mode = "exec" in req.tools  # one JavaScript tool that calls all the others
    if isinstance(step, Write):
        if (code_mode or "apply_patch" in req.tools) and step.content.endswith("\n"):
            lines = "".join(f"+{line}\n" for line in step.content[:-1].split("\n"))
            step = Call("apply_patch",
                        f"*** Begin Patch\n*** Add File: {step.path}\n{lines}*** End Patch\n")
        else:
            step = _shell_write(step)
    if isinstance(step, Shell):
        step = Call("exec_command", {"cmd": step.command, "login": False})
    if isinstance(step, Call) and code_mode and step.name not in req.tools:
        return Call("exec", f"text(await tools.{step.name}({json.dumps(step.args)}))")
    return step


def _lower_gemini(req, step):
    if isinstance(step, Write) and "run_shell_command" in req.tools:
        step = _shell_write(step)  # Qwen Code's own tool takes only an absolute path
    if isinstance(step, Write):
        return Call("write_file", {"file_path": step.path, "content": step.content})
    if isinstance(step, Shell):
        return Call("run_shell_command", {"command": step.command})
    return step


def _lower_chat(req, step):
    if "read_file" in req.tools:  # Qwen Code has Gemini CLI's tools
        return _lower_gemini(req, step)
    if isinstance(step, Write) and "read" in req.tools:  # OpenCode
        return Call("write", {"filePath": step.path, "content": step.content})
    if isinstance(step, Write):
        # Copilot's own `create` tool refuses existing files and missing directories.
        if "bash" not in req.tools:
            return Call("create", {"path": step.path, "file_text": step.content})
        step = _shell_write(step)
    if isinstance(step, Shell):
        return Call("bash", {"command": step.command, "description": "scripted command"})
    return step


# ---- Writing replies ----

def _new_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:16]}"


def _sse(*events):
    return "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)


def _write_messages(req, step):
    if isinstance(step, Call):
        block = {"type": "tool_use", "id": _new_id("toolu"), "name": step.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.args)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step.text}
    stop = "tool_use" if isinstance(step, Call) else "end_turn"
    return _sse(
        {"type": "message_start", "message": {
            "id": _new_id("msg"), "type": "message", "role": "assistant",
            "model": req.served or req.model, "content": [],
            "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": 0}}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop},
         "usage": {"output_tokens": OUTPUT_TOKENS}},
        {"type": "message_stop"})


def _write_responses(req, step):
    if isinstance(step, Call):
        namespace, _, name = step.name.rpartition(".")
        if isinstance(step.args, str):
            item = {"type": "custom_tool_call", "input": step.args}
        else:
            item = {"type": "function_call", "arguments": json.dumps(step.args)}
        item.update(name=name, call_id=_new_id("call"))
        if namespace:
            item["namespace"] = namespace
    else:
        item = {"type": "message", "role": "assistant", "id": _new_id("msg"),
                "content": [{"type": "output_text", "text": step.text}]}
    response = {"id": _new_id("resp")}
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS,
             "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS}
    return _sse({"type": "response.created", "response": response},
                {"type": "response.output_item.done", "item": item},
                {"type": "response.completed", "response": {**response, "usage": usage}})


def _write_chat(req, step):
    if isinstance(step, Call):
        function = {"name": step.name, "arguments": json.dumps(step.args)}
        delta = {"tool_calls": [{"index": 0, "id": _new_id("call"), "type": "function",
                                 "function": function}]}
    else:
        delta = {"content": step.text}
    chunk = {"id": _new_id("chat"), "object": "chat.completion.chunk", "model": req.model,
             "choices": [{"index": 0, "delta": {"role": "assistant", **delta},
                          "finish_reason": "tool_calls" if isinstance(step, Call) else "stop"}],
             "usage": {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS,
                       "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS}}
    return f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n"


def _write_gemini(req, step):
    part = ({"functionCall": {"name": step.name, "args": step.args}} if isinstance(step, Call)
            else {"text": step.text})
    chunk = {"candidates": [{"content": {"role": "model", "parts": [part]},
                             "finishReason": "STOP"}],
             "usageMetadata": {"promptTokenCount": INPUT_TOKENS,
                               "candidatesTokenCount": OUTPUT_TOKENS,
                               "totalTokenCount": INPUT_TOKENS + OUTPUT_TOKENS}}
    return f"data: {json.dumps(chunk)}\n\n"


_WIRES = {
    "streamGenerateContent": ("gemini", _read_gemini, _lower_gemini, _write_gemini),
    "/v1/messages": ("messages", _read_messages, _lower_messages, _write_messages),
    "/v1/responses": ("responses", _read_responses, _lower_responses, _write_responses),
    "/v1/chat/completions": ("chat", _read_chat, _lower_chat, _write_chat),
}
_ERROR_TYPES = {400: "invalid_request_error", 401: "authentication_error",
                404: "not_found_error", 429: "rate_limit_error", 529: "overloaded_error"}


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        model = self.server.model
        raw = self.rfile.read(int(self.headers.get("content-length", 0)))
        named, _, action = self.path.partition("?")[0].rpartition(":")  # Gemini's is MODEL:ACTION
        route = _WIRES.get(action)
        if not route:
            return self._refuse()
        wire, read, lower, write = route
        try:
            body = json.loads(raw)
            headers = {name.lower(): value for name, value in self.headers.items()}
            req = Request(wire, body, headers, named.rpartition("/")[2] or body["model"])
            read(req)
            model.requests.append(req)
            req.step = model.script(req)
            step = lower(req, req.step)
            if isinstance(step, Json):
                step = Text(json.dumps(step.value))
            reply = step if isinstance(step, HttpError) else write(req, step)
        except Exception:  # raised again when the `with` block ends
            model.errors.append(traceback.format_exc())
            reply = HttpError(400, "the script failed")
        if isinstance(reply, HttpError):
            self._fail(reply)
        else:
            self._send(200, "text/event-stream", reply, req.served and {"openai-model": req.served})

    def _refuse(self):
        self.server.model.refused.append(f"{self.command} {self.path}")
        self._fail(HttpError(404, "not scripted"))

    do_GET = do_HEAD = do_CONNECT = _refuse

    def _fail(self, error):
        detail = {"type": _ERROR_TYPES.get(error.status, "api_error"), "message": error.message,
                  "code": error.status, **(error.detail or {})}
        self._send(error.status, "application/json",
                   json.dumps({"type": "error", "error": detail}), error.headers)

    def _send(self, status, content_type, text, headers=None):
        data = text.encode()
        try:
            self.send_response(status)
            for name, value in {"content-type": content_type, "content-length": len(data),
                                **(headers or {})}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)
        except ConnectionError:
            pass  # the CLI was interrupted while the script was waiting

    def log_message(self, *args):
        pass


class ScriptedModel:
    """The server. `script(Request) -> step` runs on server threads, and may block."""

    def __init__(self, script):
        self.script = script
        self.requests = []  # every Request, in order
        self.refused = []  # anything else, such as "CONNECT host:443" (see cli_env)
        self.errors = []  # tracebacks of failed scripts
        self._server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *exc):
        self._server.shutdown()
        self._server.server_close()
        if self.errors:
            raise RuntimeError("scripted model failed:\n" + self.errors[0])


# ---- Pointing the CLIs at the server ----

def _codex_settings(url):
    provider = (f'name="scripted",base_url="{url}/v1",wire_api="responses",'
                "request_max_retries=0,stream_max_retries=0")
    return ['model_provider="scripted"', f"model_providers.scripted={{{provider}}}",
            "analytics.enabled=false", "check_for_update_on_startup=false"]


def codex_args(url):
    """Extra argv that selects the server, before or after the codex subcommand."""
    return [word for setting in _codex_settings(url) for word in ("-c", setting)]


def _acp_settings(url):
    """By file. None is in the environment, where Codex would see it."""
    return {
        ".config/opencode/opencode.json": {"model": "scripted/one", "provider": {"scripted": {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": url + "/v1", "apiKey": DUMMY_KEY},
            "models": {"one": {}, "two": {"limit": {"context": 99000, "output": 900},
                                          "cost": {"input": 1000, "output": 5000}}}}}},
        ".gemini/settings.json": {"model": {"name": "gemini-2.5-pro"},
                                  "general": {"maxAttempts": 1}},
        ".qwen/settings.json": {
            "security": {"auth": {"selectedType": "openai"}}, "model": {"name": "one"},
            "env": {"SCRIPTED_KEY": DUMMY_KEY},
            "modelProviders": {"openai": [{"id": name, "baseUrl": url + "/v1",
                                           "envKey": "SCRIPTED_KEY"} for name in ("one", "two")]}}}


def cli_env(url, home, bin_dir, cache=None):
    """Fill the throw-away `home`; return the complete environment for all the CLIs.

    `codex exec --ignore-user-config` takes a provider neither from CODEX_HOME nor from
    OPENAI_BASE_URL. So PATH starts with home/bin, whose `codex` is a wrapper that adds
    codex_args(). A caller that does not find codex through PATH must be given that
    wrapper's path, or codex_args() as extra argv. OPENAI_API_BASE only tells rfsm of that host.

    The server is also the HTTP(S) proxy, and refuses: a CLI that misses these settings
    shows up in `refused` instead of reaching its vendor.

    Claude's and Codex's retries are turned off; Copilot's are not (a 429 takes a minute).
    Copilot unpacks 235 MB into each new cache directory; share `cache` between tests.
    Keep `home` out of /tmp if the CLI is wrapped in a sandbox with a private /tmp.
    """
    home, bin_dir = Path(home).resolve(), Path(bin_dir).resolve()
    cache = Path(cache or home / ".cache").resolve()
    for folder in (home / "bin", home / ".claude", home / ".codex", home / ".copilot", cache):
        folder.mkdir(parents=True, exist_ok=True)
    (home / ".codex/config.toml").write_text("\n".join(_codex_settings(url)) + "\n")
    for name, settings in _acp_settings(url).items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(json.dumps(settings))
    command = shlex.join([str(bin_dir / "codex"), *codex_args(url)])
    (home / "bin/codex").write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    (home / "bin/codex").chmod(0o755)
    path = [home / "bin", bin_dir, "/usr/bin", "/bin"]
    if node := shutil.which("node"):  # the npm launchers of codex and copilot need it
        path.append(os.path.dirname(node))
    return {
        "HOME": str(home), "CODEX_HOME": str(home / ".codex"), "XDG_CACHE_HOME": str(cache),
        "PATH": os.pathsep.join(map(str, path)), "LANG": "C.UTF-8",
        "HTTP_PROXY": url, "HTTPS_PROXY": url, "NO_PROXY": "127.0.0.1,localhost",
        "OPENAI_API_BASE": url,
        "ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": DUMMY_KEY, "CLAUDE_CODE_MAX_RETRIES": "0",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1",
        "GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": DUMMY_KEY,
        "COPILOT_PROVIDER_BASE_URL": url + "/v1", "COPILOT_PROVIDER_API_KEY": DUMMY_KEY,
        "COPILOT_MODEL": "scripted", "COPILOT_OFFLINE": "true", "COPILOT_AUTO_UPDATE": "false",
    }
