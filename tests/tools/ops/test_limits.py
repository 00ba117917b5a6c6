"""Sleeping through limits, and fallbacks, with scripted agents that can be given a limit."""
import json
import signal
import subprocess
from contextlib import suppress

import pytest

from logs import find, forge, parse
from world import ORDER, RIGHT, TIMEOUT, WRONG_THEN_RIGHT, tool, verdict, wait_for

HOUR = 3600 * 1000
LATER = "Usage limit reached. Try again in 5 hours."


class Limits:
    def __init__(self, world):
        self.world = world
        self.folder = world.gate().folder
        self.agent("writer", RIGHT)
        self.agent("reviewer", verdict())

    def agent(self, name, script, before="true", **settings):
        """While it has a limit, the agent does `before`, says so and gives up."""
        words = self.folder / name
        self.world.agent(name, f"[ -e {words} ] && {{ {before}; cat {words} >&2; exit 75; }}\n"
                         + script, **settings)

    def both(self, name, script=RIGHT, **settings):
        self.agent(name, f'if [ $RFSM_ROLE = writer ]; then\n{script}\nelse\n{verdict()}\nfi',
                   **settings)

    def impose(self, name, words=LATER):
        (self.folder / name).write_text(words)

    def lift(self, name):
        (self.folder / name).unlink()

    def sleeps(self, count=1):
        """Waits until runs have fallen asleep that often. Gives those events."""
        def found():
            events = [e for e in self.world.events(type="paused") if "wakes_at" in e["data"]]
            return len(events) >= count and events
        return wait_for(found, "a run to sleep")


@pytest.fixture
def limits(world):
    yield Limits(world)
    for run in {event["run"] for event in world.events(type="sealed")}:  # some are detached
        with suppress(AssertionError):
            world.rfsm("stop", run)


def finish(child):
    return json.loads(child.communicate(timeout=TIMEOUT)[0])


def calls(world, run):
    return [(call["agent"], call.get("in_place_of"), call["end"])
            for call in world.notes(run, "call")]


def test_a_sleeping_run_outlives_signals_and_loses_nothing(world, limits):
    told = world.root / "told"
    world.policy(notify=["sh", "-c", f"cat >> {told}"])
    limits.agent("writer", "mv half answer.txt", before="echo 42 > half")
    limits.impose("writer")
    assert "such as 8h" in world.rfsm("run", "--wait-for-limits", "8", expect=2).stderr

    run = world.run("--wait-for-limits", "4h", expect=3)  # too short for that reset
    [pause] = [e for e in world.events(run, "paused") if e["data"]["kind"] == "rate_limit"]
    resets_at = run["pending"]["resets_at"]
    assert round((resets_at - pause["at"]) / HOUR, 1) == 5 and "wakes_at" not in run["pending"]
    assert "--wait-for-limits 8h" in world.rfsm("status").stdout
    told.unlink()

    for count, how in enumerate([signal.SIGINT, signal.SIGKILL], 1):
        child = world.spawn("resume", *["--wait-for-limits", "8h"][:2 * (count == 1)])
        wakes_at = limits.sleeps(count)[-1]["data"]["wakes_at"]
        status = world.json("status")
        assert status["status"] == "running" and status["pending"]["wakes_at"] == wakes_at
        assert wakes_at == status["pending"]["resets_at"] >= resets_at
        assert world.rfsm("status").stdout.startswith("Sleeping in 'writing' until 2")
        child.send_signal(how)
        assert "sleeps until" in child.communicate(timeout=TIMEOUT)[1]
        assert world.json("status")["status"] == "waiting"

    child = world.spawn("resume", "--json")
    limits.sleeps(3)
    assert not told.exists()
    limits.lift("writer")
    assert "was asleep" in world.rfsm("resume").stderr
    run = finish(child)
    assert (run["state"], run["rounds"], run["changed"]) == ("delivered", 1, ["answer.txt"])
    world.rfsm("replay", run["run"])


def test_an_unstated_reset_is_backed_off_from_and_costs_no_time(world, limits):
    world.policy(wait_for_limits="3s")
    limits.agent("reviewer", verdict(), before="sleep 0.3")
    limits.impose("reviewer", "Too many requests.")
    run = world.run(expect=3)
    assert run["state"] == "reviewing" and "resets_at" not in run["pending"]
    events = world.events(run)
    slept = sum(after["at"] - event["at"] for event, after in zip(events, events[1:])
                if "wakes_at" in event["data"])
    idle = [call["spent"].get("idle_ms", 0) for call in world.notes(run, "call")]
    assert slept >= 2800 and idle[0] == 0 and min(idle[1:]) >= 300
    assert run["worked_ms"] <= events[-1]["at"] - events[0]["at"] - slept - 300 * len(idle[1:])

    child = world.spawn("resume", "--json", "--wait-for-limits", "1h")
    limits.sleeps(len(limits.sleeps()) + 1)
    limits.lift("reviewer")
    assert finish(child)["state"] == "delivered"

    limits.impose("writer")
    child = world.spawn("revise", "Say it again.", "--yes", "--json", "--wait-for-limits", "6h")
    wait_for(lambda: limits.sleeps()[-1]["run"] != run["run"])
    assert world.json("stop", expect=None)["outcome"] == finish(child)["outcome"] == "cancelled"


# A wall clock that is ahead by as many hours as a file has bytes.
CLOCK = """#include <sys/stat.h>
#include <time.h>
long long g_get_real_time(void) {
    struct timespec now;
    struct stat hours = {0};
    clock_gettime(CLOCK_REALTIME, &now);
    stat(HOURS, &hours);
    return (now.tv_sec + hours.st_size * 3600LL) * 1000000 + now.tv_nsec / 1000;
}"""


def test_a_suspended_machine_loses_neither_patience_nor_budget(world, limits):
    hours, clock = limits.folder / "hours", world.root / "clock.so"
    subprocess.run([tool("cc"), "-shared", "-fPIC", f'-DHOURS="{hours}"', "-o", clock, "-xc", "-"],
                   input=CLOCK, text=True, check=True)
    limits.agent("writer", f"{RIGHT}; printf 1234567 >> {hours}")  # in mid-call, past run_timeout
    limits.impose("writer")
    child = world.spawn("run", world.order(), "--yes", "--json", "--wait-for-limits", "6h", env={
        "LD_PRELOAD": str(clock), "ASAN_OPTIONS": "exitcode=99:verify_asan_link_order=0"})
    limits.sleeps()
    hours.write_text("123456")
    limits.sleeps(2)
    limits.lift("writer")
    hours.write_text("123456" * 2)
    run = finish(child)
    assert run["state"] == "delivered" and run["worked_ms"] < HOUR
    world.rfsm("replay", run["run"])


def test_a_queue_sleeps_in_each_job_and_does_not_sleep_in_vain_for_each_order(world, limits):
    orders = [world.order(ORDER.replace("Give", f"{n}. Give"), f"{n}.md") for n in range(3)]
    limits.impose("writer", "Overloaded.")
    said = world.rfsm("run", *orders, "--yes", "--wait-for-limits", "1s", expect=3).stderr
    assert said.count("the queue has slept for 1s in vain") == 2
    before = len(limits.sleeps())

    limits.impose("writer")
    world.rfsm("run", *orders, "--yes", "-j", 2, "--detach", "--wait-for-limits", "8h")
    asleep = [event["run"] for event in limits.sleeps(before + 2)[before:]]
    assert world.rfsm("list").stdout.count("sleeping until") == 2
    limits.lift("writer")
    for run in asleep:
        world.rfsm("resume", run)
    wait_for(lambda: len(world.events(type="ended")) == 3)
    assert [(run["state"], run["rounds"]) for run in world.json("list")] == [("delivered", 1)] * 3


def test_a_parent_sleeps_for_its_children_and_knows_who_wrote_for_them(world, limits):
    limits.agent("writer", RIGHT, fallback=["spare"])
    limits.agent("spare", RIGHT)
    limits.impose("writer", "Try again in 7 hours.")
    limits.impose("spare")
    child = world.spawn("run", world.order(), "--yes", "--json", "--workflow", "best-of",
                        "--wait-for-limits", "6h")
    [sleep] = limits.sleeps()
    assert round((sleep["data"]["wakes_at"] - sleep["at"]) / HOUR) == 5
    limits.lift("spare")
    world.rfsm("resume")
    run = finish(child)
    assert run["state"] == "delivered" and run["run"] == sleep["run"]
    children = ", ".join(child["run"] for child in run["children"])
    assert f"Rfsm-Writer: spare in place of writer (child runs {children})" in world.git(
        "log", "-1", "--format=%(trailers)", run["commit"])
    world.rfsm("replay", run["run"])


def test_a_fallback_takes_over_and_everything_says_so(world, limits):
    world.env.update(MINE="1", THEIRS="1")
    limits.agent("writer", RIGHT, before="echo 4 > answer.txt", pass_env=["MINE"],
                 fallback=["writer", "reviewer", "reviewer"])
    limits.both("reviewer", '[ -s answer.txt -a -n "$THEIRS" -a -z "$MINE" ] && '
                + WRONG_THEN_RIGHT, pass_env=["THEIRS"], hosts=["theirs.example:443"])
    limits.impose("writer")
    order = world.order(budget={"cost": 5})
    card = world.rfsm("plan", order).stdout
    assert card.count("or else") == 1
    assert ("or else reviewer (command); unmetered; reaches theirs.example:443; the cost budget "
            "cannot hold it") in card
    assert "may have to judge its own vendor's work: reviewer" in card

    run = world.run(order=order)
    relief = ("reviewer", "writer", "done")
    assert calls(world, run) == [("writer", None, "rate_limited"), relief, relief,
                                 ("reviewer", None, "done")]
    assert [(probe["role"], probe["agent"]) for probe in world.notes(run, "probe")] == [
        ("writer", "writer"), ("writer", "reviewer"), ("reviewer", "reviewer")]
    assert ["# Taking over" in prompt for prompt in world.prompts(run)] == [False, True, False]
    assert run["notices"][-2].startswith("reviewer has taken over from writer as the writer. The")
    assert run["notices"][-2].endswith(LATER)
    assert "has judged its own vendor's work" in run["notices"][-1]
    assert "writer reviewer, in place of writer, answered" in world.rfsm("log").stdout
    who = "reviewer in place of writer (rounds 1, 2)"
    assert f"- Writer: `{who}`" in open(run["result"]).read()
    assert world.git("log", "-1", "--format=%(trailers)", run["commit"]).endswith(
        f"Rfsm-Writer: writer (round 1)\nRfsm-Writer: {who}\nRfsm-Reviewer: reviewer (round 2)")
    world.rfsm("replay", run["run"])

    events = parse(world.rfsm("export", run["run"]).stdout)
    find(events, "noted", 1, kind="probe")["data"]["policy_met"] = False
    forged = world.rfsm("replay", world.write(world.root / "log", forge(events)), expect=1)
    assert "policy_met" in forged.stdout + forged.stderr

    # A revision has today's fallbacks, and an outsider reviews if there is one.
    limits.both("reviewer", RIGHT + "; echo >> README.md", fallback=["outsider"])
    limits.agent("outsider", verdict())
    run = world.json("revise", "Add a line.", "--yes")
    assert calls(world, run)[1:] == [relief, ("outsider", "reviewer", "done")]
    assert run["notices"][-1].endswith("as the reviewer. That one's vendor has written.")


def test_a_fallback_that_cannot_serve_is_found_before_any_work(world, limits):
    limits.agent("writer", RIGHT, fallback=["codx"])
    error = world.run(expect=2)["error"]
    assert "`fallback` of agent 'writer'" in error["message"] and "'codex'" in error["hint"]
    limits.agent("writer", RIGHT, fallback=["codex-cli"])
    assert "agent 'codex' is not installed" in world.run(expect=2)["error"]["message"]
    world.policy(writer={"agent": "claude", "deny_tools": ["Bash"], "fallback": ["codex"]})
    card = world.rfsm("plan", world.order()).stdout
    assert "codex will not take over from claude" in card and "or else" not in card
