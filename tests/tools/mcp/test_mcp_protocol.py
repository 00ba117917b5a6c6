"""The protocol core, on both transports, against the official SDK and conformance suite."""

import functools
import http.client
import json
import signal
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from mcp_client import Client
from world import NODE_MODULES, RFSM, TIMEOUT, TOOLS

NODE = TOOLS / "node22/bin/node"
MCP_MODULES = TOOLS / "mcp/node_modules"
HELLO = {"id": 1, "method": "initialize", "params": {"protocolVersion": "2025-06-18"}}

# The suite's other scenarios need its own sample tools, or resources, prompts and logging.
SCENARIOS = {
    "2025-11-25": ["server-initialize", "ping", "tools-list", "server-sse-multiple-streams",
                   "dns-rebinding-protection"],
    "2026-07-28": ["server-stateless", "tools-list", "http-header-validation"],
}
# The suite cannot be given a header, so this adds ours to the requests that it makes by hand.
WITH_TOKEN = """const http = require("node:http"), request = http.request;
http.request = (...args) => request(...args).setHeader("Authorization", "Bearer %s");
"""


def listen(world):
    """Starts `mcp control --http`. Returns the process, and {url, token}."""
    server = world.spawn("mcp", "control", "--http")
    url, header = server.stdout.readline().strip(), server.stdout.readline()
    return server, {"url": url, "token": header.split()[-1]}


def post(where, message, method="POST", **headers):
    connection = http.client.HTTPConnection(urlsplit(where["url"]).netloc, timeout=TIMEOUT)
    headers = {"Authorization": f"Bearer {where['token']}",
               **{name.replace("_", "-"): value for name, value in headers.items()}}
    body = message and json.dumps({"jsonrpc": "2.0", **message})
    connection.request(method, "/mcp", body, headers)
    return connection.getresponse()


def node(world, *args, may_fail=False, **options):
    env = {**world.env, "NODE_PATH": f"{NODE_MODULES}:{MCP_MODULES}"}
    done = subprocess.run([NODE, *args], env=env, cwd=world.root, capture_output=True, text=True,
                          timeout=TIMEOUT, **options)
    assert may_fail or done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("transport", ["stdio", "http"])
@pytest.mark.parametrize("pin", ["", "2026-07-28"])
def test_the_official_client_takes_an_order_from_draft_to_delivery(world, transport, pin):
    where = {"command": str(RFSM), "args": ["mcp", "control"], "env": world.env,
             "cwd": str(world.repo)}
    if transport == "http":
        server, where = listen(world)
    seen = json.loads(node(world, Path(__file__).with_name("sdk_client.cjs"), pin,
                           input=json.dumps(where)))
    run = seen["run"]
    assert (run["state"], run["plan"], seen["errors"]) == ("delivered", seen["plan"]["plan"], [])
    assert world.git("show", f"{run['branch']}:answer.txt") == "42"
    assert "+42" in seen["diff"]["text"] and seen["evidence"]["complete"]
    assert len(seen["forms"]) == 1 and "sh check.sh" in seen["forms"][0]
    assert [waiting["run"] for waiting in seen["pending"]["runs"]] == [run["run"]]
    assert [e["data"]["channel"] for e in world.events(run, "answered")] == ["mcp-elicitation"]
    if transport == "http":
        server.send_signal(signal.SIGINT)
        assert server.wait(TIMEOUT) == 0


@pytest.mark.parametrize("revision", SCENARIOS)
def test_conformance_suite(world, revision):
    _, where = listen(world)
    suite = MCP_MODULES / "@modelcontextprotocol/conformance/dist/index.js"
    preload = world.write(world.root / "token.cjs", WITH_TOKEN % where["token"])
    for scenario in SCENARIOS[revision]:
        out = world.root / scenario
        node(world, "-r", preload, suite, "server", "--scenario", scenario, "-o", out,
             "--spec-version", revision, "--url", f"{where['url']}?token={where['token']}",
             may_fail=True)
        checks = json.loads(next(out.glob("*/checks.json")).read_text())
        faults = [check for check in checks if check["status"] in ("FAILURE", "WARNING")
                  and "does not list the diagnostic tool" not in check.get("errorMessage", "")]
        assert not faults and any(check["status"] == "SUCCESS" for check in checks), checks


def test_stdio_survives_whatever_it_is_sent(world):
    with Client([RFSM, "mcp", "control"], env=world.env, cwd=world.repo) as client:
        assert client.greeting["protocolVersion"] == "2025-11-25"
        for line, code in [
            (b"{", -32700),
            (b'{"jsonrpc": "2.0", "id": 1, "method": "\xff"}', -32700),
            (b"[]", -32600),
            (b'{"id": 1, "method": "ping"}', -32600),
            (b'{"jsonrpc": "2.0", "id": {}, "method": "ping"}', -32600),
            (b" " * (5 << 20) + b"{}", -32600),
            (b'{"jsonrpc": "2.0", "id": "a", "method": "server/discover"}\r', -32601),
            (b'{"jsonrpc": "2.0", "id": 1, "method": "tools/call"}', -32602),
        ]:
            client.write(line)
            assert client.receive()["error"]["code"] == code
        client.write(b"")
        client.send({"method": "notifications/unheard_of"})
        client.send({"id": 7, "result": {}})
        assert client.request("ping")["result"] == {}
        wrong = client.request("tools/call", {"name": "status", "arguments": []})
        assert wrong["result"]["isError"]


def test_calls_before_the_end_of_input_are_answered(world):
    call = {"id": 2, "method": "tools/call", "params": {"name": "list_runs"}}
    lines = "\n".join(json.dumps({"jsonrpc": "2.0", **message}) for message in (HELLO, call))
    hello, reply = map(json.loads, world.rfsm("mcp", "control", input=lines).stdout.splitlines())
    assert hello["result"]["protocolVersion"] == "2025-06-18"
    assert reply["result"]["structuredContent"] == {"runs": []}


def test_http_needs_the_token_and_a_session(world):
    _, where = listen(world)
    send = functools.partial(post, where)
    ping = {"id": 2, "method": "ping"}
    session = {"Mcp_Session_Id": send(HELLO).getheader("Mcp-Session-Id")}
    assert send(ping, **session).status == 200
    assert send({"method": "notifications/initialized"}, **session).status == 202
    assert send(None, Authorization="", **session).status == 401
    assert send(ping).status == 400
    assert send(ping, MCP_Protocol_Version="1900-01-01", **session).status == 400
    assert send(None, Content_Length=str(5 << 20), **session).status == 413
    assert send(None, "GET", **session).status == 405
    assert send(None, "DELETE", **session).status == 200
    assert send(ping, **session).status == 404
