import pytest

import logs
from world import WRONG_THEN_RIGHT, World, make_key, verdict


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    """A world with one delivered run of two rounds, which no test changes."""
    world = World(tmp_path_factory.mktemp("replay"))
    world.writer(WRONG_THEN_RIGHT)
    world.id = world.run()["run"]
    world.log = world.rfsm("export").stdout
    return world


def replay(world, text, *args, expect=1, inside=False):
    path = world.write(world.root / "log.jsonl", text)
    return world.json("replay", path, *args, expect=expect, cwd=None if inside else world.root)


def workflow(world, states):
    return world.write(world.root / "new.yaml",
                       f"version: 1\nname: new\nextends: standard\nstates:\n{states}")


def test_the_export_is_as_documented(done):
    assert logs.export(logs.chain(logs.parse(done.log))) == done.log


def test_one_file_is_enough(done, tmp_path):
    path = done.write(tmp_path / "log.jsonl", done.log)
    alone = dict(cwd=tmp_path, env={"HOME": str(tmp_path / "none"), "PATH": ""})
    result = done.json("replay", path, **alone)
    assert (result["ok"], result["state"], result["diverged"]) == (True, "delivered", None)
    assert (result["events"], result["transitions"]) == (len(done.events()), 8)
    assert (result["candidates"], result["recomputed"]) == (2, 0)
    story = done.rfsm("replay", path, **alone).stdout
    for told in ["Give the answer", "`answer.txt` says 42.", "sh check.sh", "testing.2",
                 "tests.status", done.events(type="answered")[0]["data"]["by"]]:
        assert told in story
    assert not (tmp_path / "none").exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them(done, encoding):
    assert replay(done, (done.log + "\n").replace("\n", "\r\n").encode(encoding), expect=0)["ok"]


def test_a_log_that_is_cut_short(done):
    lines = done.log.splitlines(keepends=True)
    assert "cut short" in replay(done, "".join(lines[:-1]))["diverged"]["message"]
    assert replay(done, "".join(lines[:-3] + lines[-1:]))["diverged"]["event"] == len(lines) - 2


def test_a_forged_transition(done):
    events = logs.parse(done.log)
    forged = logs.find(events, "entered", state="writing", nth=1)
    forged["data"].update(state="reviewing", row="testing.1")
    diverged = replay(done, logs.forge(events))["diverged"]
    assert diverged["event"] == forged["seq"] and "'writing'" in diverged["message"]


def test_a_forged_fact_against_the_floor(done):
    events = logs.parse(done.log)
    report = logs.find(events, "reported", action="inspect")
    report["data"]["facts"]["secrets"] = 1
    assert replay(done, logs.forge(events))["diverged"]["event"] == report["seq"] + 1


def test_gate_facts_are_recomputed_inside_the_repository(done):
    assert done.json("replay")["recomputed"] == 2
    events = logs.parse(done.log)
    report = logs.find(events, "reported", action="inspect", nth=1)
    report["data"]["facts"]["lines"] += 1
    assert replay(done, logs.forge(events), expect=0)["ok"]
    diverged = replay(done, logs.forge(events), inside=True)["diverged"]
    assert (diverged["kind"], diverged["event"]) == ("gates", report["seq"])


def test_odd_paths_recompute_to_the_same_facts(world):
    world.writer("echo 42 > answer.txt; touch \"$(printf 'a\\377\\033[1m\\nb')\"")
    world.run()
    assert world.json("replay")["recomputed"] == 1


def test_large_files_recompute_in_a_clone_that_lacks_them(world):
    world.git("lfs", "install")
    world.commit({".gitattributes": "answer.txt filter=lfs diff=lfs merge=lfs -text\n"})
    world.run()
    log, clone = world.rfsm("export").stdout, world.root / "clone"
    world.git("clone", "-q", world.repo, clone)
    assert world.json("replay", "-", input=log, cwd=clone)["recomputed"] == 1


def test_an_approval_of_another_plan(done):
    events = logs.parse(done.log)
    sealed = events[0]["data"]
    sealed["plan"]["order"]["text"] = "Something else."
    sealed["digest"] = logs.digest(sealed["plan"])
    assert "another plan" in replay(done, logs.export(logs.chain(events)))["diverged"]["message"]


def test_a_delivery_of_another_tree(done):
    events = logs.parse(done.log)
    logs.find(events, "noted", kind="delivery")["data"]["tree"] = "1" * 40
    assert "tree other than" in replay(done, logs.forge(events))["diverged"]["message"]


@pytest.mark.parametrize("change", [
    {"protected": [7]}, {"scope": [None]}, {"secrets": {"fingerprints": [[]]}}, {"tests": [{}]},
    {"order": {"title": "x", "criteria": [{}]}}, {"instructions": {"a": 1}}])
def test_a_plan_that_no_rfsm_sealed(done, change):
    events = logs.parse(done.log)
    events[0]["data"]["plan"].update(change)
    told = done.rfsm("replay", "-", input=logs.forge(events), expect=1).stdout
    assert told.startswith("The log does not hold at event 1: no rfsm wrote this plan")


def test_what_if_the_same(done):
    assert done.json("replay", "--workflow", "standard")["ok"]


def test_what_if_a_stricter_row(done):
    new = workflow(done, """
  testing:
    next:
      - { to: reviewing, when: tests.status != failed }
      - { to: rejected, reason: no_second_try }""")
    diverged = done.json("replay", "--workflow", new, expect=1)["diverged"]
    assert diverged["kind"] == "decision" and "'rejected' (row testing.2" in diverged["message"]
    assert diverged["event"] == logs.find(done.events(), "entered", state="writing", nth=1)["seq"]


def test_what_if_a_fact_was_never_recorded(done):
    new = workflow(done, "  testing: { do: [test, { action: command, as: lint, run: make lint }] }")
    diverged = done.json("replay", "--workflow", new, expect=1)["diverged"]
    assert diverged["kind"] == "unrecorded" and "'lint'" in diverged["message"]


def test_what_if_over_the_whole_history(world):
    small = world.run()
    world.writer("echo 42 > answer.txt; seq 100 > long.txt")
    large = world.run()
    world.reviewer(verdict("cannot_verify"))
    world.writer("echo 42 > answer.txt")
    stopped = world.run(expect=3)
    world.rfsm("stop", stopped["run"], expect=None)
    assert [run["ok"] for run in world.json("replay", "--all")["runs"]] == [True] * 3
    new = workflow(world, """
  testing:
    next:
      - { to: blocked, when: change.lines > 50, reason: too_large }
      - { to: reviewing, when: tests.status != failed }
      - { to: rejected }""")
    result = world.json("replay", "--all", "--workflow", new, expect=1)
    assert [(run["run"], run["ok"]) for run in result["runs"]] == [
        (small["run"], True), (large["run"], False), (stopped["run"], True)]
    told = world.rfsm("replay", "--all", "--workflow", new, expect=1).stdout
    assert "change.lines is 101" in told and "1 of 3" in told


def test_what_if_follows_an_exhausted_budget(world):
    world.writer("sleep 60")
    run = world.run(order=world.order(budget={"run_timeout": "1ms"}), expect=4)
    assert run["reason"] == "budget_exhausted"
    assert world.json("replay", "--workflow", "standard")["ok"]


@pytest.mark.parametrize("text", ["", "# An order\n", "\x00\x01"])
def test_what_is_no_log(done, text):
    assert "not the log" in replay(done, text, expect=2)["error"]["message"]


def test_newer_exports_are_refused(done):
    events = logs.parse(done.log)
    events[0]["data"]["format"] = 2
    head, tail = done.log.rsplit('"format":1', 1)
    for text in [logs.forge(events), head + '"format":2' + tail]:
        assert replay(done, text, expect=2)["error"]["hint"] == "upgrade rfsm"


def test_what_if_with_steps_side_by_side(world):
    steps = ["{ action: command, as: one, run: 'true' }", "{ action: command, as: two, run: ls }"]
    both = "  testing: { do: [test, { parallel: [%s] }] }"
    world.run("--workflow", workflow(world, both % ", ".join(steps)))
    for states in [both % ", ".join(steps[::-1]), "  testing: { do: [%s, test] }" % steps[1]]:
        assert world.json("replay", "--workflow", workflow(world, states))["ok"]


def note(events, kind, **data):
    return logs.find(events, "noted", nth=-1, kind=kind, **data)["data"]


def without(events, kind):
    events[:] = [e for e in events if e["data"].get("kind") != kind]


@pytest.mark.parametrize("change, fact", [
    (lambda e: note(e, "command", purpose="test").update(ok=False, exit=1), "tests.status"),
    (lambda e: note(e, "command", purpose="test").update(exit=1, required=False), "tests.status"),
    (lambda e: note(e, "command", purpose="test").update(tree="1" * 40), "tests.status"),
    (lambda e: note(e, "command", purpose="test").update(
        tests={"passed": 1, "failed": 1, "skipped": 0, "known": 0}), "tests.status"),
    (lambda e: note(e, "command", purpose="test").update(
        tests={"passed": 0, "failed": 0, "skipped": 3, "known": 0}), "tests.status"),
    (lambda e: note(e, "command", purpose="test").update(run="true"), "tests.status"),
    (lambda e: note(e, "tested").update(status="failed"), "tests.status"),
    (lambda e: note(e, "tested").update(weakened=1), "tests.weakened"),
    (lambda e: note(e, "verdict")["criteria"][0].update(decision="failed"), "review.status"),
    (lambda e: note(e, "verdict")["criteria"].pop(), "review.status"),
    (lambda e: note(e, "verdict").update(tree="1" * 40), "review.status"),
    (lambda e: note(e, "verdict").update(recalled=True), "review.status"),
    (lambda e: note(e, "verdict").update(serious=1), "review.serious"),
    (lambda e: note(e, "verdict").update(findings=[{"severity": "high", "claim": "A leak."}]),
     "review.serious"),
    (lambda e: note(e, "call", role="reviewer").update(ok=False), "review.status"),
    (lambda e: note(e, "call", role="writer").update(ok=False), "writer.ok"),
    (lambda e: note(e, "candidate").update(protected=["answer.txt"]), "change.protected"),
    (lambda e: note(e, "candidate").update(incomplete=["too large"]), "change.complete"),
    (lambda e: without(e, "verdict"), "review.status"),
])
def test_facts_must_follow_from_the_notes(done, change, fact):
    events = logs.parse(done.log)
    change(events)
    diverged = replay(done, logs.forge(events))["diverged"]
    assert diverged["kind"] == "notes" and f"records {fact} as" in diverged["message"]


def test_it_says_when_and_by_which_version(done):
    version = done.rfsm("--version").stdout.split()[1]
    events = logs.parse(done.log)
    for event in events:
        event["at"] = 1893455990000 + 1000 * event["seq"]
    logs.find(events, "resumed")["data"]["rfsm"] = "9.0"
    result = replay(done, logs.forge(events), expect=0)
    assert (result["versions"], result["first_at"]) == ([version, "9.0"], 1893455991000)
    story = done.rfsm("replay", done.root / "log.jsonl").stdout
    assert "2029-12-31, UTC\n   1  23:59:51  plan" in story and "\n2030-01-01, UTC\n" in story
    assert f"(rfsm {version})" in story and "resumed (rfsm 9.0)" in story


def test_a_report_of_a_file(done, tmp_path):
    key = make_key(tmp_path / "key")
    done.git("clone", "-q", "--no-local", done.repo, tmp_path / "clone")
    elsewhere = dict(cwd=tmp_path / "clone", env={"HOME": str(tmp_path)})
    for text in (done.log, done.rfsm("attest", "--key", key).stdout):
        page = done.rfsm("report", "-", input=text, **elsewhere).stdout
        assert "Give the answer" in page and "2 of 2" in page and "+42" in page
    forged = done.rfsm("report", "-", input=done.log.replace("Give", "Take"), expect=1, **elsewhere)
    assert not forged.stdout and "does not hold" in forged.stderr
