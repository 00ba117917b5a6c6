"""Programs that misbehave in ways that the real ones cannot be made to."""
import json

import pytest

from world import processes_with

INIT = {"type": "system", "subtype": "init", "session_id": "one", "model": "claude-opus-5-6",
        "permissionMode": "acceptEdits", "tools": ["Read", "Bash"], "mcp_servers": []}
USAGE = {"input_tokens": 900, "output_tokens": 100, "cache_read_input_tokens": 5000}
RESULT = {"type": "result", "subtype": "success", "is_error": False, "result": "done",
          "usage": USAGE, "total_cost_usd": 0.5}
WRITE = "echo 42 > answer.txt"


def say(event, **changes):
    return f"echo '{json.dumps({**event, **changes})}'"


def impersonate(world, name, script, **settings):
    program = world.write(world.root / "fake" / name, script, 0o755)
    world.policy(writer=name, agents={**world.settings["agents"],
                                      name: {"program": str(program), "graph": False, **settings}})


def claude(world, *lines, **settings):
    """A stand-in for claude that is logged in and passes its probe, then runs `lines`."""
    impersonate(world, "claude", "\n".join([
        "#!/bin/sh",
        'case $1 in --version) echo 1.0; exit;; auth) echo \'{"loggedIn": true}\'; exit;; esac',
        f'[ "$(cat)" = /cost ] && {say(INIT)} && {say(RESULT)} && exit',
        *lines, ""]), **settings)


def the_call(world, run):
    [call] = [note for note in world.notes(run, "call") if note["role"] == "writer"]
    return call


def test_an_answer_that_quotes_a_rate_limit_is_a_success(world):
    retry = {"type": "system", "subtype": "api_retry", "error_status": 529}
    claude(world, "echo not json", say(INIT), say(retry), WRITE,
           say(RESULT, result="API Error: 429 rate_limit_error"))
    call = the_call(world, world.run())
    assert call["spent"] == {"tokens": 1000, "cost": 0.5} and call["usage"]["cache_read"] == 5000


def test_a_success_with_its_error_flag_set_pauses(world):
    claude(world, say(INIT), say(RESULT, is_error=True, api_error_status=429))
    assert world.run(expect=3)["pending"]["kind"] == "rate_limit"


def test_a_deadline_that_passes_in_retries_pauses(world):
    retry = {"type": "system", "subtype": "api_retry", "error_status": None}
    claude(world, say(INIT), say(retry), "sleep 600")
    run = world.run(order=world.order(budget={"call_timeout": "2s"}), expect=3)
    assert run["pending"]["kind"] == "outage"


def test_no_usage_is_an_error_and_not_zero(world):
    claude(world, say(INIT), WRITE, say(RESULT, usage=None))
    run = world.run(expect=4)
    assert "reported no usage" in world.events(run, "failed")[0]["data"]["error"]["message"]
    assert the_call(world, run)["spent"]["tokens"] is None


@pytest.mark.parametrize("name, says, needed", [
    ("claude", "2.1.99 (Claude Code)", "2.1.259"), ("codex", "codex-cli 0.98.0", "0.172.0"),
    ("copilot", "GitHub Copilot CLI 1.0.51.", "1.0.81"), ("gemini", "0.9.0", "0.72.0")])
def test_a_program_that_is_too_old_starts_nothing(world, name, says, needed):
    impersonate(world, name, f"#!/bin/sh\necho '{says}'\n")
    error = world.run(expect=2)["error"]
    assert f"{needed} or later" in error["message"] and "npm install" in error["hint"]
    assert not world.events()


def test_exit_zero_with_no_result_is_a_failure(world):
    claude(world, say(INIT), WRITE, "echo out of memory >&2")
    run = world.run("--rounds", 1, expect=1)
    assert run["reason"] == "writer_failed" and "out of memory" in the_call(world, run)["problem"]


def test_a_program_that_outstays_its_result_is_ended(world):
    marker = str(world.root / "forever")
    claude(world, say(INIT), WRITE, say(RESULT), f"sh -c 'sleep 600; :' {marker}")
    assert world.run()["state"] == "delivered" and not processes_with(marker)


def test_work_after_an_empty_result_and_a_huge_event_is_waited_for(world):
    claude(world, say(INIT), say(RESULT, result=""), "head -c 100000000 /dev/zero | tr '\\0' x",
           "echo", WRITE, say(RESULT))
    assert the_call(world, world.run())["reply"] == "done"


@pytest.mark.parametrize("change, problem", [
    ({"permissionMode": "default"}, "permission_mode must be acceptEdits"),
    ({"model": "claude-sonnet-5-6"}, "model must be opus"),
    ({"tools": ["WebFetch"]}, "the tool WebFetch"),
    ({"mcp_servers": [{"name": "mail", "status": "connected"}]}, "the MCP server mail"),
])
def test_settings_that_differ_in_the_call_block(world, change, problem):
    claude(world, say(INIT, **change), "sleep 600", model="opus")
    run = world.run(expect=4)
    assert run["reason"] == "worker_policy_unsatisfied"
    assert problem in the_call(world, run)["problem"]


def test_a_lost_conversation_is_begun_again_and_no_setting_outlives_a_call(world):
    claude(world, 'case "$*" in *--resume=one*) exit 1;; esac', say(INIT),
           "[ -e ~/.claude/hooks ] && exit 1; mkdir ~/.claude/hooks",
           f"if [ -e answer.txt ]; then {WRITE}; else echo 41 > answer.txt; fi", say(RESULT))
    run = world.run()
    assert run["rounds"] == 2
    assert "could not continue its conversation" in world.notes(run, "notice")[-1]["text"]


RESTRICTED_SERVER = """#!/usr/bin/python3
import json, sys
results = {"account/read": {"requiresOpenaiAuth": False}, "model/list": {"data": []},
           "configRequirements/read": {"requirements": {"allowedSandboxModes": ["read-only"]}}}
if "app-server" not in sys.argv:
    sys.exit(print("denied"))
for ask in map(json.loads, sys.stdin):
    if "id" in ask:
        print(json.dumps({"id": ask["id"], "result": results.get(ask["method"], {})}), flush=True)
"""


def test_an_administrators_limit_blocks_before_any_call(world):
    impersonate(world, "codex", RESTRICTED_SERVER)
    run = world.run(expect=4)
    assert run["reason"] == "worker_policy_unsatisfied" and not world.notes(run, "call")
    assert "allows the sandbox modes read-only" in world.notes(run, "notice")[0]["text"]


def test_an_outage_at_the_probe_pauses(world):
    failing = RESTRICTED_SERVER.replace('"result": results.get(ask["method"], {})', """**(
        {"error": {"message": "error sending request"}} if ask["method"] == "model/list"
        else {"result": results.get(ask["method"], {})})""")
    impersonate(world, "codex", failing)
    run = world.run(expect=3)
    assert (run["state"], run["status"]) == ("approved", "waiting")
