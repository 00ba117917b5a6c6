"""Approving, pausing, stopping and revising, and the command line around them."""
import hashlib
import json
import sqlite3
from contextlib import closing

import pytest

from world import ORDER, RIGHT, processes_with, wait_for


def test_without_a_terminal_the_run_waits_for_its_digest(world):
    done = world.rfsm("run", world.order(), expect=3)
    run = world.json("status")
    assert (run["status"], run["state"], run["pending"]["kind"]) == (
        "waiting", "sealed", "approval")
    assert run["pending"]["digest"] == run["plan"] == world.json("plan", world.order())["plan"]
    assert f"rfsm approve {run['run']} --digest {run['plan']}" in done.stdout

    assert "needs --digest" in world.rfsm("approve", expect=2).stderr
    for wrong in ("0" * 64, run["plan"][:4], ""):
        assert world.json("approve", "--digest", wrong, expect=2)["error"]["code"] == "conflict"
    events = world.events(run)
    assert world.json("resume", expect=3)["status"] == "waiting"
    assert world.events(run) == events

    assert world.approve(run)["state"] == "delivered"
    assert "has ended" in world.approve(run, expect=2)["error"]["message"]


def test_what_was_approved_runs_whatever_is_edited_after(world):
    run = world.json("run", world.order(), expect=3)
    world.order(ORDER + "- A third criterion.\n")
    world.configure(tests=["false"])
    done = world.approve(run)
    assert (len(done["criteria"]), done["tests"], done["base"]) == (2, "passed", run["base"])


def test_a_declined_card_starts_nothing(world):
    world.rfsm("run", world.order(), expect=3)
    run = world.json("decline", expect=1)
    assert (run["path"], run["outcome"]) == (["sealed", "cancelled"], "cancelled")


def test_each_changed_text_is_a_new_version(world):
    for text, version in [(ORDER, 1), (ORDER, 1), (ORDER + "- More.\n", 2), (ORDER, 1)]:
        assert world.json("plan", world.order(text))["version"] == version
        world.rfsm("run", world.order(text), expect=3)


def test_until_pauses_once(world):
    run = world.run("--until", "testing", expect=3)
    assert (run["state"], run["tests"], run["changed"]) == ("testing", None, ["answer.txt"])
    assert world.json("resume")["state"] == "delivered"


def age_journal(world, hours):
    """Rewrites the one stored run as if it had happened earlier."""
    previous = None
    with closing(sqlite3.connect(world.state / "journal.db")) as db:
        db.execute("DROP TRIGGER no_update")
        for event in world.events():
            del event["hash"]
            event.update(at=event["at"] - hours * 3600_000, prev=previous)
            text = json.dumps(event, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
            event["hash"] = previous = hashlib.sha256(text.encode()).hexdigest()
            db.execute("UPDATE events SET event = ? WHERE seq = ?",
                       (json.dumps(event), event["seq"]))
        db.commit()


@pytest.mark.parametrize("verb, status, state", [("approve", 0, "delivered"),
                                                 ("decline", 1, "cancelled")])
def test_an_old_approval_lapses_and_the_work_is_kept(world, verb, status, state):
    world.run("--until", "testing", expect=3)
    age_journal(world, 25)
    assert "Give the answer" in world.rfsm("resume", expect=3).stdout
    run = world.json("status")
    assert (run["state"], run["pending"]["kind"]) == ("testing", "approval")
    done = world.json(verb, "--digest", run["plan"], expect=status)
    assert (done["state"], done["rounds"], done["tree"]) == (state, 1, run["tree"])
    assert done["worked_ms"] < 3600_000


def test_a_workflow_shortens_the_approval_and_says_where_stop_goes(world):
    world.commit({"w.yaml": "extends: standard\napproval_lasts: 2h\non_stop: left\n"
                            "states: {left: {end: rejected}}"})
    card = world.rfsm("plan", world.order(), "--workflow", "w.yaml").stdout
    assert "2 hours after it is approved" in card
    world.run("--workflow", "w.yaml", "--until", "testing", expect=3)
    age_journal(world, 3)
    assert "more than 2 hours old" in world.json("resume", expect=3)["pending"]["message"]
    world.rfsm("stop", expect=None)
    run = world.json("status")
    assert (run["state"], run["reason"]) == ("left", "stopped")
    world.rfsm("replay")
    assert "goes to 'cancelled'" in world.rfsm("replay", "--workflow", "standard", expect=1).stdout


def test_stop_ends_a_live_run_and_revise_starts_from_its_files(world):
    marker = f"sleep 600.{abs(hash(str(world.root)))}"
    world.writer(f"echo draft > notes.txt; {marker}")
    child = world.spawn("run", world.order(), "--yes")
    wait_for(lambda: processes_with(marker.split()[1]), "the writer")
    assert world.json("status")["status"] == "running"
    assert "another process" in world.rfsm("resume", expect=2).stderr

    stopped = world.json("stop")
    assert (stopped["status"], stopped["outcome"], stopped["reason"]) == (
        "ended", "cancelled", "stopped")
    assert child.wait() == 1
    assert not processes_with(marker.split()[1])

    world.writer(f"grep -q 'finish it' && {RIGHT}")
    world.commit({"later.txt": "The branch moves on.\n"})
    revised = world.json("revise", "finish it", "--yes")
    assert (revised["base"], revised["changed"]) == (stopped["base"], ["answer.txt", "notes.txt"])


def test_stop_ends_a_waiting_run(world):
    world.rfsm("run", world.order(), expect=3)
    assert world.json("stop")["outcome"] == "cancelled"
    assert world.json("replay")["ok"]
    assert "has ended" in world.rfsm("stop", expect=2).stderr


def test_a_run_is_named_by_a_prefix_or_its_source(world):
    first = world.json("run", world.order(source_id="SHOP-42"), expect=3)["run"]
    second = world.json("run", "-m", "Say hello", expect=3)["run"]
    assert [run["run"] for run in world.json("list")] == [second, first]
    assert world.json("status")["run"] == second
    assert world.json("status", first[:6])["run"] == first
    assert world.json("log", "SHOP-42")[0]["run"] == first
    assert world.json("status", "a", expect=2)["error"]["code"] == "not_found"


@pytest.mark.parametrize("args, said", [
    (["rnu"], "did you mean 'run'?"),
    (["run"], "no order"),
    (["run", "missing.md"], "missing.md"),
    (["run", "-m", "x", "--bogus"], "--bogus"),
    (["run", "-m", "x", "--rounds", "0"], "at least 1"),
    (["run", "-m", "x", "--writer", "nobody"], "nobody"),
    (["run", "-m", "x", "--writer", "claude"], "claude"),
    (["run", "-m", "x", "--workflow", "standrad"], "standard"),
    (["run", "-m", "x", "--until", "nowhere"], "nowhere"),
    (["status", "a", "b"], "too many"),
])
def test_bad_usage_is_one_message_and_starts_nothing(world, args, said):
    done = world.rfsm(*args, "--json", expect=2)
    assert said in done.stderr
    assert set(json.loads(done.stdout)["error"]) == {"code", "message", "hint"}
    assert world.events() == []


def test_outside_a_repository_it_says_what_to_do(world):
    done = world.rfsm("run", world.order(), "--yes", cwd=world.home, expect=2)
    assert "--in-place" in done.stderr and world.events() == []


def test_escape_sequences_reach_no_terminal(world):
    world.writer(r"printf '\033]0;owned\007\033[2Jcleared'; exit 1")
    done = world.rfsm("run", "-m", "Fix \x1b[31m$(touch x) %s%n {{diff}}", "--yes", expect=None)
    shown = done.stdout + done.stderr + world.rfsm("list").stdout
    assert "\x1b" not in shown and "\a" not in shown and not (world.repo / "x").exists()


def test_every_command_has_help(world):
    names = [line[2:15].strip() for line in world.rfsm("--help").stdout.splitlines()
             if line.startswith("  ")]
    assert names[:5] == ["demo", "new", "run", "diff", "apply"]
    for name in names:
        assert f"Usage: rfsm {name}" in world.rfsm(*name.split(), "--help").stdout


def test_the_demo_fails_once_delivers_and_replays(world):
    (world.config / "config.yaml").unlink()
    done = world.rfsm("demo", cwd=world.home, env={"TMPDIR": str(world.root)})
    run, = world.json("list", "--all")
    assert (run["state"], run["rounds"], run["tests"]) == ("delivered", 2, "passed")
    assert "scripted" in done.stdout and "replay" in done.stdout.lower()
    assert "quantity < 1" in world.rfsm("diff", run["run"], cwd=world.home).stdout
