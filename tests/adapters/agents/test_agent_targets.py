"""The real programs as writers on an SSH target."""
from pathlib import Path

import pytest

from adapters.sandbox.places import Sshd
from rig import WRITES
from scripted_model import Call, Shell, Text, Write, cli_env, steps
from world import TOOLS, processes_with, tool, wait_for

ESCALATE = Call("exec_command", {"cmd": "touch .git/approved && echo 42 > answer.txt",
                                 "login": False, "sandbox_permissions": "require_escalated"})
QUIET = ["CLAUDE_CODE_MAX_RETRIES", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"]


@pytest.fixture
def sshd(world, rig):
    home = world.root / "lab/home"
    server = Sshd(home.parent, cli_env(rig.model.url, home, Path(tool("claude")).parent))
    server.root = home / "rfsm"
    world.policy(targets={"lab": {"host": "lab", "root": str(server.root), "hosts": "workspace",
                                  "ssh_config": str(server.config), "bind": [str(TOOLS)]}})
    yield server
    server.cut()


@pytest.mark.parametrize("backend", ["claude", "codex", "codex-desktop"])
def test_a_writer_is_probed_there_and_goes_on_with_its_conversation(world, rig, sshd, backend):
    def write(request):
        answer = "42" if len(rig.requests("writer")) > 2 else "41"
        return Text("done") if request.results else Write("answer.txt", f"{answer}\n")

    rig.use(backend, pass_env=QUIET)
    rig.write = write
    run = world.run("--target", "lab")
    assert (run["rounds"], run["changed"]) == (2, ["answer.txt"])
    assert len({call["session"] for call in rig.calls(run, "writer")}) == 1
    [probe] = [note for note in world.notes(run, "probe") if note["role"] == "writer"]
    assert probe["policy_met"] and probe["version"] != "unknown"
    assert list((sshd.root / "runs").iterdir()) == []


def test_a_model_that_the_target_lacks_blocks_before_any_call(world, rig, sshd):
    rig.use("codex", model="no-such-model")
    assert world.run("--target", "lab", expect=4)["reason"] == "worker_policy_unsatisfied"
    assert rig.model.requests == [] and list((sshd.root / "runs").iterdir()) == []


def test_an_approval_and_a_long_word_of_steering_cross_the_connection(world, rig, sshd):
    words = "it's $(all) \\ \"text\" " * 300

    def write(request):
        if words.strip() in request.prompts:
            return Text("done")
        return Shell("sleep 0.2") if request.results else ESCALATE

    rig.use("codex-desktop", approval_policy="on-request")
    rig.write = write
    child, run = rig.start("--target", "lab")
    asked = wait_for(lambda: world.events(run, "paused")[1:], "the request")[0]["data"]
    world.rfsm("approve", run, "--digest", asked["digest"], expect=None)
    wait_for(lambda: len(rig.requests("writer")) >= 2, "the approved command")
    world.rfsm("steer", run, words.strip())
    assert rig.finish(child)["state"] == "delivered"
    assert words.strip() in rig.requests("writer")[-1].prompts


def test_a_conversation_that_is_cut_leaves_no_process_and_resumes(world, rig, sshd):
    rig.use("codex-desktop")
    rig.write = lambda request: (rig.hang if request.results else WRITES)(request)
    child, run = rig.start("--target", "lab")
    wait_for(lambda: len(rig.requests("writer")) == 2, "the edit")
    sshd.cut()
    assert rig.finish(child)["status"] == "waiting"
    wait_for(lambda: not processes_with(str(sshd.root)), "the end of all that ran there")

    sshd.start()
    rig.write = steps(Text("done"))
    assert world.json("resume", run)["rounds"] == 1
    assert world.json("status")["state"] == "delivered"


def test_copilot_is_refused(world, rig, sshd):
    rig.use("copilot")
    assert "cannot write on an SSH" in world.run("--target", "lab", expect=2)["error"]["message"]
