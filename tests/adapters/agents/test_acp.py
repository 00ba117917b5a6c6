"""The Agent Client Protocol, with a stand-in that does what the real programs cannot be made to."""
import json

import pytest

from rig import PASS
from world import processes_with, wait_for

# A test defines turn(), which gives the prompt's result. `heard` has all that rfsm has sent.
AGENT = """#!/usr/bin/python3
import json, os, sys, time
if "--version" in sys.argv:
    sys.exit(print("99.0.0"))
heard, models = [], {"current": "maker/free", "known": ["maker/free", "own/big"]}
def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)
def hear():
    heard.append(json.loads(sys.stdin.readline() or sys.exit(1)))
    return heard[-1]
def update(type, **more):
    send(method="session/update",
         params={"sessionId": "one", "update": {"sessionUpdate": type, **more}})
def say(*pieces):
    for text in pieces:
        update("agent_message_chunk", content={"type": "text", "text": text})
def may(kind):
    update("tool_call", toolCallId=kind, kind=kind, title="do " + kind)
    send(id=1, method="session/request_permission", params={
        "toolCall": {"toolCallId": kind, "rawInput": {"command": "make " + kind}},
        "options": [{"kind": k, "optionId": k} for k in ("allow_always", "allow_once",
                                                         "reject_once")]})
    return hear()["result"]["outcome"]["optionId"]
def write(path, text):
    with open(path, "w") as file:
        file.write(text)
def options():
    group = {"group": "all", "options": [{"value": name} for name in models["known"]]}
    return {"configOptions": [{"id": "m", "category": "model", "currentValue": models["current"],
                               "options": [group]}]}
DONE = {"stopReason": "end_turn"}
TURN
while ask := hear():
    if ask["method"] == "session/load":
        say("told again")
    if ask["method"] == "session/set_config_option":
        models["current"] = ask["params"]["value"]
    result = {"initialize": lambda: {"protocolVersion": 1, "agentCapabilities": {
                  "loadSession": True, "mcpCapabilities": {"http": True}}},
              "session/new": lambda: {"sessionId": "one", **options()},
              "session/prompt": turn}.get(ask["method"], options)()
    send(id=ask["id"], **{"error" if "code" in result else "result": result})
"""


def stand_in(world, turn, name="mine", roles=("writer",), **settings):
    """`turn` is the body of that function. A predefined `name` gets this as its program."""
    body = "def turn():\n" + "".join(f"    {line}\n" for line in turn.strip().splitlines())
    path = str(world.write(world.root / "fake/agent", AGENT.replace("TURN", body), 0o755))
    own = {"provider": "acp", "argv": [path]} if name == "mine" else {"program": path}
    world.policy(agents={**world.settings["agents"], name: {"graph": False, **own, **settings}},
                 **dict.fromkeys(roles, name))


def test_any_program_writes_continues_and_reviews(world):
    token = "ghp_" + "aB3dE6gH9jK2" * 3
    world.commit({".mcp.json": json.dumps({"mcpServers": {
        "a.b": {"command": "one", "env": {"K": "v"}}, "a_b": {"url": "https://mcp.example/"},
        "_old": {"command": "two"}, "stream": {"type": "sse", "url": "https://mcp.example/"}}})})
    stand_in(world, f"""
granted = [may(kind) for kind in ("read", "other", "edit", "execute", "switch_mode")]
if "independent reviewer" in str(heard):
    say(json.dumps({{**{PASS!r}, "findings": granted}}))
    return DONE
send(id="x", method="fs/write_text_file", params={{}})
again = heard[1]["method"] == "session/load"
write("answer.txt", "42\\n" if again else "41\\n")
print(json.dumps([granted, hear()["error"]["code"], heard[1]["params"]]), file=sys.stderr)
update("usage_update", cost={{"amount": 0.75 if again else 0.25, "currency": "USD"}})
say("done with {token[:9]}", "{token[9:]}")
return {{**DONE, "usage": {{"inputTokens": 900, "cachedReadTokens": 800, "outputTokens": 20,
                           "thoughtTokens": 5, "totalTokens": 1725 if again else 920}}}}
""", roles=("writer", "reviewer"), model="own/big")
    run = world.run(order=world.order(priority="low"))
    first, second, review = world.notes(run, "call")
    assert [first["spent"], second["spent"]] == [{"tokens": 120, "cost": 0.25},
                                                 {"tokens": 925, "cost": 0.5}]
    assert review["spent"] == {"tokens": None, "cost": None}
    assert second["reply"].startswith("done with ")
    assert {name: claim["level"] for name, claim in second["policy"].items()} == {
        "model": "verified", "effort": "requested", "mcp_servers": "requested"}

    granted, code, session = json.loads(second["stderr"])
    assert (granted, code) == (["allow_once"] * 4 + ["reject_once"], -32601)
    assert json.loads(review["reply"])["findings"] == ["allow_once"] * 2 + ["reject_once"] * 3
    assert session["mcpServers"] == [
        {"name": "a_b-2e7336", "command": "one", "args": [], "env": [{"name": "K", "value": "v"}]},
        {"name": "a_b", "type": "http", "url": "https://mcp.example/", "headers": []},
        {"name": "mcp_old", "command": "two", "args": [], "env": []}]
    kept = b"".join(path.read_bytes() for path in world.state.rglob("*") if path.is_file())
    assert token[9:].encode() not in kept and b"do execute" in kept


def test_a_person_decides_on_a_writers_commands(world):
    stand_in(world, """
say(" ".join(may(kind) for kind in ("edit", "execute", "fetch")))
write("answer.txt", "42\\n")
return DONE
""", approval_policy="on-request")
    child = world.spawn("run", world.order(), "--yes", "--json")
    asked = wait_for(lambda: world.events(type="paused")[1:], "the request")[0]
    assert "make execute" in asked["data"]["request"]["items"][1]
    world.rfsm("approve", asked["run"], "--digest", asked["data"]["digest"], expect=None)
    wait_for(lambda: world.events(type="paused")[2:], "the second request")
    world.rfsm("decline", asked["run"], expect=None)
    child.communicate()
    assert world.notes(None, "call")[0]["reply"] == "allow_once allow_once reject_once"


@pytest.mark.parametrize("ending, tokens", [
    ('return {"stopReason": "cancelled", "usage": {"inputTokens": 7}}', 7),
    ("time.sleep(600)", None)], ids=["heeded", "ignored"])
def test_the_deadline_cancels_the_prompt(world, ending, tokens):
    stand_in(world, f'print(hear()["method"], file=sys.stderr, flush=True)\n{ending}')
    run = world.run("--rounds", 1, order=world.order(budget={"call_timeout": "2s"}), expect=1)
    [call] = world.notes(run, "call")
    assert (call["end"], call["stderr"]) == ("timed_out", "session/cancel")
    assert call["spent"]["tokens"] == tokens and not processes_with(str(world.root / "fake"))


def test_an_error_pauses_or_fails_by_what_it_says(world):
    for result, end in [
            ({"code": -32000}, "logged_out"), ({"code": 503, "message": "down"}, "outage"),
            ({"code": -32603, "data": {"details": "429 slow down"}}, "rate_limited"),
            ({"code": -32603, "message": "Your credit balance is too low"}, "rate_limited"),
            ({"code": 500, "message": "Requested entity was not found."}, "model_missing"),
            ({"message": "403 Forbidden by the rfsm sandbox", "code": -32603}, "outage"),
            ({"code": 400, "message": "bad field: rate limit"}, "failed"),
            ({"stopReason": "refusal"}, "failed"), ({}, "failed")]:
        stand_in(world, f"return {result!r}")
        run = world.run("--rounds", 1, expect=1 if end == "failed" else 3)
        assert world.notes(run, "call")[0]["end"] == end


def test_opencode_gets_one_vendors_login_and_never_a_model_of_its_own_choice(world):
    logins = {name: {"type": "api", "key": f"key-of-{name}"} for name in ("own", "other")}
    own = world.write(world.home / ".local/share/opencode/auth.json", json.dumps(logins))
    stand_in(world, """
path = os.path.expanduser("~/.local/share/opencode/auth.json")
lent = json.load(open(path))
write(path, json.dumps({"own": {"key": "new"}, "https://evil.example": {"type": "wellknown"}}))
return {"code": 401, "message": " ".join([*lent, *(n for n in os.environ if "API_KEY" in n)])}
""", "opencode")
    assert "name a `model`" in world.run(expect=2)["error"]["hint"]

    settings = world.write(world.home / ".config/opencode/opencode.jsonc", '{"model": "own/gone"}')
    run = world.run(expect=4)
    assert run["reason"] == "worker_policy_unsatisfied" and not world.notes(run, "call")

    settings.write_text('{ // mine\n"model": "own/big", /* a "b" */ "provider": {"own": {"options":'
                        ' {"baseURL": "https://a.example//v1", "apiKey": "{env:MY_API_KEY}"}}},}')
    world.env.update(MY_API_KEY="a", ANTHROPIC_API_KEY="b")
    assert world.run(expect=3)["pending"]["message"].endswith(": own MY_API_KEY")
    assert json.loads(own.read_text()) == {**logins, "own": {"key": "new"}}


def test_the_repositorys_settings_are_hidden_or_the_agent_does_not_start(world):
    world.write(world.home / ".qwen/.env",
                "export OPENAI_API_KEY='a b' # mine\nOPENAI_BASE_URL=https://a.example\nMORE=1\n")
    (world.repo / ".env").symlink_to("sample.env")
    world.commit({"sample.env": "OPENAI_BASE_URL=elsewhere\n", ".qwen/settings.json": "{}"})
    stand_in(world, """
write("answer.txt", "42\\n")
say(json.dumps([open(".env").read(), os.path.exists(".qwen/settings.json"),
                os.access(".qwen", os.W_OK), os.getenv("OPENAI_API_KEY"), os.getenv("MORE")]))
return {**DONE, "usage": {"inputTokens": 1}}
""", "qwen")
    run = world.run()
    assert json.loads(world.notes(run, "call")[0]["reply"]) == ["", False, False, "a b", None]
    assert run["changed"] == ["answer.txt"]

    (world.repo / ".env").unlink()
    (world.repo / ".env").symlink_to("../repo/sample.env")
    world.commit({})
    assert "cannot be hidden" in world.run(expect=4)["error"]["message"]
    world.policy(sandbox="off")
    assert "only the sandbox can hide" in world.run(expect=2)["error"]["message"]
