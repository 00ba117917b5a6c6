"""Revision 2026-07-28: no handshake, and a form whose answer comes with a repeated call."""

import json
import signal

from mcp_client import Client, meta
from second_pass import OBEDIENT, files_of, order_to
from test_mcp_control import NO, YES, approve, channels, connect
from test_mcp_protocol import listen, post
from world import ORDER, RFSM, TIMEOUT, processes_with, wait_for


def approval_of(run):
    return {"name": "approve", "arguments": {"run": run["run"], "digest": run["pending"]["digest"]}}


def open_form(client, call):
    """Gives what the call must be repeated with, to answer yes."""
    result = client.request("tools/call", call)["result"]
    assert result["resultType"] == "input_required" and "content" not in result
    return {"requestState": result["requestState"], "inputResponses": {"form": YES}}


def test_each_request_stands_alone(world):
    with Client([RFSM, "mcp", "graph"], stateless=True, env=world.env, cwd=world.repo) as client:
        assert client.greeting["supportedVersions"][:2] == ["2026-07-28", "2025-11-25"]
        listed = client.request("tools/list")["result"]
        assert (listed["ttlMs"], listed["cacheScope"]) == (0, "private")
        for result in client.greeting, listed, client.result("graph_state"):
            assert result["resultType"] == "complete"
            assert result["_meta"]["io.modelcontextprotocol/serverInfo"]["name"] == "rfsm-graph"
        partial = {key: value for key, value in meta().items() if "Capabilities" not in key}
        for method in "tools/list", "tools/call":
            later = client.request(method, {"name": "graph_state", "_meta": meta(version="2099")})
            assert later["error"]["code"] == -32022 and later["error"]["data"] == {
                "requested": "2099", "supported": client.greeting["supportedVersions"]}
            lacking = client.request(method, {"name": "graph_state", "_meta": partial})
            assert lacking["error"]["code"] == -32602
        assert client.request("ping")["error"]["code"] == -32601


def test_an_answer_counts_once_and_only_for_the_call_that_asked(world):
    with connect(world, stateless=True, elicit=lambda _: NO) as client:
        run, other = (client.call("start", order=ORDER) for _ in range(2))
        call = approval_of(run)
        # An answer to a form that was never shown only opens one.
        yes = open_form(client, {**call, "inputResponses": {"form": YES}})
        for number in range(1, 4):
            client.send({"id": number, "result": YES})
        for wrong in [{"requestState": "0" * 64}, {"requestState": 1}, approval_of(other),
                      {"name": "decline"}, {"_meta": meta("another", forms=True)},
                      {"_meta": meta(forms=False)}]:
            refused = client.request("tools/call", {**call, **yes, **wrong})
            assert refused["error"]["code"] == -32602, wrong

        for answers in {}, {"form": {"action": "decline"}}, {"form": {"action": "accept"}}, "yes":
            spent = open_form(client, call)
            left = client.request("tools/call", {**call, **spent, "inputResponses": answers})
            assert "Nothing was approved" in left["result"]["structuredContent"]["next"]
            assert "error" in client.request("tools/call", {**call, **spent})

        # Forms that nobody answers give way to newer ones, and hold up no call.
        newest = [open_form(client, call) for _ in range(20)][-1]
        assert "error" in client.request("tools/call", {**call, **yes})
        assert world.events(type="answered") == []

        assert not client.request("tools/call", {**call, **newest})["result"]["isError"]
        approve(client, other)
    for decided, state in (run, "delivered"), (other, "cancelled"):
        wait_for(lambda: world.json("status", decided["run"])["state"] == state)
        assert channels(world, decided) == ["mcp-elicitation"]


def test_a_request_cannot_rename_a_client_or_give_it_forms(world):
    world.policy(mcp={"relay_approvals": ["trusted"]})
    with connect(world) as greeted, connect(world, stateless=True) as plain, \
            connect(world, stateless=True, name="trusted") as trusted:
        run = plain.call("start", order=ORDER)
        assert "Nothing was approved" in approve(plain, run)["next"]
        posing = greeted.request("tools/call", {**approval_of(run), "_meta": meta("trusted", True)})
        assert "Nothing was approved" in posing["result"]["structuredContent"]["next"]
        approve(trusted, run)
    wait_for(lambda: world.json("status", run["run"])["outcome"])
    assert channels(world, run) == ["mcp-relay:trusted"]


def test_one_call_can_put_several_forms(world):
    world.writer(OBEDIENT)
    first = world.run(order=order_to(world, "a"))
    second = world.run("--base", first["run"], order=order_to(world, "b"))
    answers = [YES, NO]
    with connect(world, stateless=True, elicit=lambda _: answers.pop(0)) as client:
        landed = client.call("land", run=second["run"])
    assert (landed["runs"], landed["next"], answers) == ([first["run"]], "The user said no.", [])
    assert set(files_of(world, "trunk")) == {"a.txt"}


def test_over_http_a_call_ends_with_its_own_stream_alone(world):
    run = world.run()
    server, where = listen(world)

    def call(tool, header=None, token=where["token"], **arguments):
        params = {"name": tool, "arguments": arguments, "_meta": meta(forms=True)}
        return post({**where, "token": token}, {"id": 1, "method": "tools/call", "params": params},
                    MCP_Protocol_Version="2026-07-28", Mcp_Method="tools/call",
                    Mcp_Name=header or tool)

    assert call("list_runs", token="0").status == 401
    assert json.load(call("stop", "status", run=run["run"]))["error"]["code"] == -32020
    encoded = call("status", "=?base64?c3RhdHVz?=", run=run["run"])
    assert b"delivered" in encoded.read() and not encoded.getheader("Mcp-Session-Id")

    marker = f"{world.root}-sleeper"
    stream = call("shell", run=run["run"], argv=["sh", "-c", f"sleep 500; : {marker}"], timeout=600)
    wait_for(lambda: processes_with(marker), "the command to start")
    cancel = {"method": "notifications/cancelled", "params": {"requestId": 1}}
    assert post(where, cancel, MCP_Protocol_Version="2026-07-28").status == 202
    assert stream.read(9) == b":\n\n" * 3 and processes_with(marker)
    stream.close()
    wait_for(lambda: not processes_with(marker), "the command to end")

    assert b"input_required" in call("land", run=run["run"]).read()
    server.send_signal(signal.SIGINT)
    assert server.wait(TIMEOUT) == 0 and world.git("rev-parse", "trunk") == run["base"]
