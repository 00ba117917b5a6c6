"""A small MCP client on stdio, for tests that are about a server's tools."""

import json
import subprocess


def meta(name="test", forms=False, version="2026-07-28"):
    """The `_meta` of a stateless request."""
    said = {"protocolVersion": version, "clientInfo": {"name": name, "version": "1"},
            "clientCapabilities": {"elicitation": {}} if forms else {}}
    return {f"io.modelcontextprotocol/{key}": value for key, value in said.items()}


class ToolError(Exception):
    """A tool's own refusal, with its code, message and hint."""

    def __init__(self, error):
        super().__init__(f"{error['message']} ({error['hint']})")
        self.code = error["code"]


class Client:
    """Use it in a `with`. `elicit` maps the message of a form to the client's response. A
    `stateless` one speaks 2026-07-28."""

    def __init__(self, argv, name="test", elicit=None, stateless=False, **popen):
        self.process = subprocess.Popen(
            [str(word) for word in argv], stdin=subprocess.PIPE, stdout=subprocess.PIPE, **popen)
        self.elicit = elicit
        self.last_id = 0
        self.envelope = {"_meta": meta(name, bool(elicit))} if stateless else {}
        if stateless:
            self.greeting = self.request("server/discover")["result"]
            return
        self.greeting = self.request("initialize", {
            "protocolVersion": "2025-11-25",
            "capabilities": {"elicitation": {}} if elicit else {},
            "clientInfo": {"name": name, "version": "1"}})["result"]
        self.send({"method": "notifications/initialized"})

    def __enter__(self):
        return self

    def __exit__(self, kind, *_):
        try:
            self.process.communicate(timeout=60)
        finally:
            self.process.kill()
        assert kind or self.process.returncode == 0

    def write(self, line):
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()

    def send(self, message):
        self.write(json.dumps({"jsonrpc": "2.0", **message}).encode())

    def receive(self):
        return json.loads(self.process.stdout.readline())

    def request(self, method, params=None):
        self.last_id += 1
        self.send({"id": self.last_id, "method": method,
                   "params": {**self.envelope, **(params or {})}})
        while "method" in (message := self.receive()):
            if message["method"] == "elicitation/create":
                result = self.elicit(message["params"]["message"])
                self.send({"id": message["id"], "result": result})
        assert message["id"] == self.last_id
        return message

    def tools(self):
        return {tool["name"]: tool for tool in self.request("tools/list")["result"]["tools"]}

    def result(self, tool, /, **arguments):
        params = {"name": tool, "arguments": arguments}
        result = self.request("tools/call", params)["result"]
        while result.get("resultType") == "input_required":
            answers = {key: self.elicit(form["params"]["message"])
                       for key, form in result["inputRequests"].items()}
            result = self.request("tools/call", {**params, "inputResponses": answers,
                                                 "requestState": result["requestState"]})["result"]
        return result

    def call(self, tool, /, **arguments):
        result = self.result(tool, **arguments)
        value = result["structuredContent"]
        assert json.loads(result["content"][0]["text"]) == value
        if result["isError"]:
            raise ToolError(value["error"])
        return value
