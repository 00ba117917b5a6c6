"""A person stepping in while Codex's app server works, and what the server confirms beforehand."""
import os
import pty
import signal
from contextlib import suppress

import pytest

from rig import PER_REQUEST
from scripted_model import Call, Shell, Text, Write, steps
from workflows.flows import answering, say, workflow
from world import processes_with, wait_for

# Codex's own sandbox keeps .git read-only, so only an approved command can make this file.
ESCALATE = Call("exec_command", {
    "cmd": "touch .git/approved && echo 42 > answer.txt", "login": False,
    "sandbox_permissions": "require_escalated", "justification": "to mark the repository"})


def answers(world, run):
    return [(e["data"]["granted"], e["data"]["channel"]) for e in world.events(run, "answered")][1:]


def test_a_grant_serves_one_request(world, rig):
    rig.use("codex-desktop", approval_policy="on-request")
    rig.write = steps(ESCALATE, ESCALATE, Text("done"))
    child, run = rig.start()
    first = wait_for(lambda: world.events(run, "paused")[1:], "the request")[0]["data"]
    assert world.json("status", run, expect=None)["pending"]["digest"] == first["digest"]
    assert first["kind"] == "permission"
    request = first["request"]
    assert "touch .git/approved" in request["items"][0] and "to mark" in request["items"][-1]
    world.rfsm("approve", run, "--digest", first["digest"], expect=None)

    wait_for(lambda: len(world.events(run, "paused")) == 3, "the second request")
    world.rfsm("decline", run, expect=None)
    assert rig.finish(child)["state"] == "delivered"
    assert [granted for granted, _ in answers(world, run)] == [True, False]
    assert world.json("replay", run)["ok"]


def test_a_command_that_is_declined_at_the_terminal_does_not_run(world, rig):
    rig.use("codex-desktop", approval_policy="on-request")
    rig.write = steps(ESCALATE, Text("I was refused"))
    keyboard, terminal = pty.openpty()
    child, run = rig.start("--rounds", 1, stdin=terminal, stderr=terminal)
    os.close(terminal)
    screen = b""
    while b"[y/N]" not in screen.partition(b"touch .git/approved")[2]:
        screen += os.read(keyboard, 65536)
    os.write(keyboard, b"n\n")
    with suppress(OSError):  # which is how a terminal says that its program has gone
        while os.read(keyboard, 65536):
            pass
    os.close(keyboard)
    assert rig.finish(child)["reason"] == "no_change"
    assert answers(world, run) == [(False, "terminal")]


def test_silence_is_a_denial(world, rig):
    rig.use("codex-desktop", approval_policy="on-request", approval_timeout="200ms")
    rig.write = steps(ESCALATE, Write(".git/patched", "x\n"), Text("I was refused"))
    run = world.run("--rounds", 1, expect=1)
    assert run["reason"] == "no_change"
    assert answers(world, run) == [(False, "timeout")] * 2
    patch = world.events(run, "paused")[-1]["data"]["request"]
    assert f"file: {world.repo}/.git/patched" in patch["items"]


def test_steering_reaches_the_live_turn(world, rig):
    def obey(request):
        if request.prompt == "make it 42":
            return steps(Write("answer.txt", "42\n"), Text("done"))(request)
        return Shell("sleep 0.1")

    rig.use("codex-desktop")
    rig.write = obey
    child, run = rig.start()
    wait_for(lambda: rig.model.requests, "the turn")
    world.rfsm("steer", run, "make it 42")
    assert rig.finish(child)["state"] == "delivered"
    assert len(rig.calls(run, "writer")) == 1
    assert [note["text"] for note in world.notes(run, "steer")] == ["make it 42"]


def test_an_interrupt_ends_the_command_and_the_conversation_goes_on(world, rig):
    marker = str(world.root / "forever")
    rig.use("codex-desktop")
    rig.write = lambda r: rig.hang(r) if r.results else Shell(f"sh -c 'sleep 600; :' {marker}")
    child, run = rig.start()
    wait_for(lambda: processes_with(marker), "the command")
    child.send_signal(signal.SIGINT)
    child.communicate()
    assert child.returncode == 130 and not processes_with(marker)

    rig.write = steps(Write("answer.txt", "42\n"), Text("done"))
    assert world.json("resume")["rounds"] == 1
    first, second = rig.calls(run, "writer")
    assert (first["end"], first["session"]) == ("interrupted", second["session"])


@pytest.mark.parametrize("backend, settings, problem", [
    ("codex", {"model": "gpt-nosuch"}, "not gpt-nosuch"),
    ("codex-desktop", {"model": "gpt-6.2-sol", "effort": "bogus"}, "not bogus"),
])
def test_what_the_catalogue_lacks_blocks_before_any_call(world, rig, backend, settings, problem):
    rig.use(backend, **settings)
    run = world.run(expect=4)
    assert run["reason"] == "worker_policy_unsatisfied" and not rig.model.requests
    assert problem in world.notes(run, "notice")[0]["text"]


def test_the_server_verifies_the_policy(world, rig):
    rig.use("codex-desktop", model="own-model", unlisted_model=True, effort="low",
            network_access=True)
    policy = rig.calls(world.run(), "writer")[0]["policy"]
    wanted = dict(model="own-model", effort="low", sandbox="workspace-write", approver="user",
                  approval_policy="never", network_access="true")
    assert policy == {key: {"value": value, "level": "verified"} for key, value in wanted.items()}


def test_a_childs_request_is_put_to_the_parent_whose_budget_it_spends(world, rig):
    rig.use("codex-desktop", approval_policy="on-request")
    rig.write = steps(ESCALATE, Text("done"))
    world.reviewer(answering(split=say(tasks=["One", "Two"])))
    order = world.order(budget={"tokens": 2 * PER_REQUEST})
    process = world.spawn("run", order, "--yes", "--json", "--workflow", "stepwise")
    parent = wait_for(world.events, "the run")[0]["run"]
    asked = wait_for(lambda: world.events(parent, "paused")[1:], "the request")[0]["data"]
    assert asked["kind"] == "permission" and "(One)" in asked["request"]["message"]
    world.rfsm("approve", parent, "--digest", asked["digest"], expect=None)
    run = rig.finish(process)
    [child] = run["children"]
    assert answers(world, child) == [(True, "command")]
    assert (run["reason"], run["tokens"]) == ("budget_exhausted", 2 * PER_REQUEST)


def test_a_fresh_writer_starts_a_conversation_in_each_round(world, rig):
    rig.use("codex-desktop")
    rig.write = steps(Write("answer.txt", "41\n"), Text("done"))
    own = workflow(world, writing={"do": [{"action": "write", "fresh": True}, "inspect"]})
    first, second = rig.calls(world.run(*own, "--rounds", 2, expect=1), "writer")
    assert first["session"] != second["session"]
