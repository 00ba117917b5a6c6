"""How the real programs state a reset, and take over from each other."""
import time

import pytest

from scripted_model import HttpError, Text, Write, steps


def claude_limit(resets):
    return HttpError(429, headers={"anthropic-ratelimit-unified-status": "rejected",
                                   "anthropic-ratelimit-unified-reset": resets,
                                   "anthropic-ratelimit-unified-representative-claim": "five_hour"})


def codex_limit(resets):
    return HttpError(429, detail={"type": "usage_limit_reached", "resets_at": resets, "code": None})


def subscribe(world):
    """Claude Code heeds those headers only with a subscription."""
    world.env["CLAUDE_CODE_OAUTH_TOKEN"] = world.env.pop("ANTHROPIC_API_KEY")


@pytest.mark.parametrize("backend, hours", [("codex", 1), ("codex-desktop", 80)])
def test_codex_states_its_reset_to_the_minute_in_the_local_zone(rig, world, backend, hours):
    resets = int(time.time()) + hours * 3600
    world.env["TZ"] = "Asia/Kolkata"
    rig.use(writer=backend)
    rig.write = lambda request: codex_limit(resets)
    assert world.run(expect=3)["pending"]["resets_at"] == (resets // 60 + 1) * 60000


def test_codex_takes_over_from_claude_and_each_keeps_its_own_conversation(rig, world):
    subscribe(world)
    resets = int(time.time()) + 7200
    rig.use(writer="claude", fallback=["codex"])
    rounds = {"messages": [steps(Write("answer.txt", "41\n"), Text("claude's words")),
                           steps(claude_limit(resets))],
              "responses": [steps(Write("answer.txt", "40\n"), Text("done")),
                            steps(Write("answer.txt", "42\n"), Text("done"))]}
    rig.write = lambda request: rounds[request.wire][
        sum("You are the writer" in prompt for prompt in request.prompts) - 1](request)
    run = world.run()
    calls = rig.calls(run, "writer")
    assert [(call["agent"], call["round"], call["end"]) for call in calls] == [
        ("claude", 1, "done"), ("claude", 2, "rate_limited"), ("codex", 2, "done"),
        ("codex", 3, "done")]
    assert calls[1]["resets_at"] == resets * 1000
    assert calls[0]["session"] == calls[1]["session"] != calls[2]["session"] == calls[3]["session"]
    assert run["tokens"] == 6 * 120 and run["cost"] is None
    assert not any(world.env["CLAUDE_CODE_OAUTH_TOKEN"] in str(request.headers)
                   for request in rig.model.requests if request.wire == "responses")


def test_no_fallback_starts_on_a_spent_budget(rig, world):
    rig.use(writer="codex", fallback=["writer"])
    rig.write = steps(Write("answer.txt", "41\n"), codex_limit(int(time.time()) + 3600))
    run = world.run("--wait-for-limits", "8h", order=world.order(budget={"tokens": 100}), expect=3)
    assert [call["agent"] for call in rig.calls(run, "writer")] == ["codex"]
    assert run["tokens"] == 120


def test_a_conversation_does_not_fill_up_with_refused_prompts(rig, world):
    rig.use(writer="claude")
    rig.write = lambda request: HttpError(529)
    run = world.run(expect=3)
    for _ in range(3):
        world.rfsm("resume", expect=3)
    sessions = [call["session"] for call in rig.calls(run, "writer")]
    assert sessions[0] == sessions[2] != sessions[3]
    rig.write = lambda request: HttpError(401)  # a login does not come back by itself
    assert world.json("resume", "--wait-for-limits", "8h", expect=3)["pending"]["kind"] == "login"


UNREACHABLE = """#!/usr/bin/python3
import json, sys
if "app-server" not in sys.argv:
    sys.exit(print("denied"))
for ask in map(json.loads, sys.stdin):
    reply = {"result": {"requiresOpenaiAuth": False}}
    if ask["method"] == "model/list":
        reply = {"error": {"message": "error sending request"}}
    if "id" in ask:
        print(json.dumps({"id": ask["id"], **reply}), flush=True)
"""


def test_an_outage_at_the_probe_goes_to_the_fallback_and_is_slept_through_without_one(world):
    codex = {"program": str(world.write(world.root / "fake/codex", UNREACHABLE, 0o755))}
    world.policy(writer="codex", agents={**world.settings["agents"], "codex": codex})
    run = world.run("--wait-for-limits", "200ms", expect=3)
    assert run["state"] == "approved"
    assert any("wakes_at" in event["data"] for event in world.events(run, "paused"))
    world.policy(writer={"agent": "codex", "fallback": ["writer"]})
    run = world.run()
    assert world.notes(run, "call")[0]["in_place_of"] == "codex"
    assert "cannot reach its vendor" in run["notices"][-1]
