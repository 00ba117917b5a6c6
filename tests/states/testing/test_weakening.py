"""What a person, an order and a workflow can do about tests that a change weakens."""
import shutil

import pytest

from projects import PY_ADD, PYTEST, fates

TESTS, ADD = PYTEST.tests, "tests/test_calc.py::test_add"
BENT = {TESTS: ("== 3", "== -1")}


def facts(world, run, key):
    return [event["data"]["facts"][key] for event in world.events(run, "reported")
            if key in event["data"]["facts"]]


def test_a_person_sees_each_test_and_decides(world):
    PYTEST.install(world)
    skipping = {"calc.py": ("return -a", "import pytest; pytest.skip()")}
    run = PYTEST.attempt(world, PYTEST.broken, BENT, skipping,
                         {"tests/test_new.py": "def test_new(): 1"})
    assert (run["state"], run["tests"]) == ("confirming", "passed")
    assert facts(world, run, "weakened") == [2]
    assert run["pending"]["items"] == [
        f"{ADD} is weakened: as the base has it, it fails on this code",
        "tests/test_calc.py::test_neg is weakened: as the base has it, it is skipped on this code"]
    assert "assert -1 == 3" in run["test_fates"][0]["output"]
    assert "assert -1 == 3" in world.prompts(run, "reviewer")[0]

    run = world.approve(run)
    assert run["state"] == "delivered" and world.json("replay", run["run"])["ok"]
    for shown in (world.rfsm("status", run["run"]).stdout, world.rfsm("report", run["run"]).stdout,
                  open(run["result"]).read().replace("\\", "")):
        assert f"{ADD} is weakened" in shown


@pytest.mark.parametrize("workflow", ["quick", "panel", "tdd", "ship", "review-only"])
def test_every_built_in_asks(world, workflow):
    PYTEST.install(world)
    world.writer(PYTEST.script(PYTEST.broken, BENT))
    change = []
    if workflow == "review-only":
        change = ["--base", "HEAD~", "--change", world.commit(PYTEST.edited(PYTEST.broken, BENT))]
    assert "ignores" not in world.rfsm("plan", world.order(), "--workflow", workflow).stdout
    assert world.run("--workflow", workflow, *change, expect=None)["reason"] == "tests_weakened"


@pytest.mark.parametrize("rows", [
    "", "{to: delivered, when: change.lines < 9}, {to: rejected, when: tests.weakened > 0},"])
def test_the_card_says_when_a_workflow_ignores_it(world, rows):
    flow = world.write(world.root / "own.yaml", f"""extends: quick
states:
  testing:
    next: [{{to: rejected, when: tests.status == failed or change.protected > 0}},
           {rows} {{to: delivered}}]
""")
    assert "ignores tests.weakened" in world.rfsm("plan", world.order(), "--workflow", flow).stdout


def test_an_order_allows_the_tests_that_it_names_and_no_others(world):
    other = {"tests/test_other.py": "from calc import neg\ndef test_two(): assert neg(2) == -2\n"}
    PYTEST.install(world, other)
    order = world.order(changes_tests=[TESTS])
    assert f"may change unasked: {TESTS}" in world.rfsm("plan", order).stdout

    run = PYTEST.attempt(world, PYTEST.broken, BENT, order=order)
    assert (run["state"], fates(run)) == ("delivered", {})
    run = PYTEST.attempt(world, PYTEST.broken, {TESTS: (PY_ADD, "")}, order=order)
    assert (run["state"], fates(run)) == ("delivered", {ADD: "allowed"})
    run = PYTEST.attempt(world, {"calc.py": ("-a", "-1"), "tests/test_other.py": None}, order=order)
    assert fates(run) == {"tests/test_other.py::test_two": "old_fails"}


def test_names_that_come_from_the_code_or_from_chance_weaken_nothing(world):
    PYTEST.install(world, {
        "calc.py": ("def add", "VERSION = '1'\ndef add"),
        "tests/test_names.py": "import os, calc, pytest\n"
                               "@pytest.mark.parametrize('v', [calc.VERSION])\n"
                               "def test_v(v): pass\n"
                               "globals()['test_' + os.urandom(8).hex()] = lambda: None\n"})
    run = PYTEST.attempt(world, {"calc.py": ("def add", "VERSION = '2'\ndef add")})
    assert (run["state"], fates(run)) == \
        ("delivered", {"tests/test_names.py::test_v[1]": "removed"})


def test_the_first_tests_of_a_project_weaken_nothing(world):
    PYTEST.install(world)
    world.commit({TESTS: None})
    run = PYTEST.attempt(world, {TESTS: PYTEST.files[TESTS]})
    assert (run["state"], run["tests"]) == ("delivered", "passed")


def test_no_tests_at_all_is_never_passed(world):
    PYTEST.install(world)
    run = PYTEST.attempt(world, {TESTS: ("def test_", "@pytest.mark.skip\ndef test_")})
    assert run["tests"] == "none" and set(fates(run).values()) == {"skipped"}


def test_code_alone_is_tested_once_and_a_green_base_once_for_all_runs(world):
    PYTEST.install(world)
    runs = [PYTEST.attempt(world, PYTEST.touched, {"pyproject.toml": ("1.0", "1.1")}) for _ in "12"]
    assert [[note["purpose"] for note in world.notes(run, "command")] for run in runs] == \
        [["baseline", "test"], ["test"]]


def test_a_workflow_with_rows_of_its_own_still_passes_the_scenarios_that_it_includes(world):
    world.write(world.root / "own.yaml", """extends: standard
states:
  testing:
    next: [{to: reviewing, when: tests.status != failed}, {to: blocked}]
""")
    scenarios = world.write(world.root / "own.test.yaml", """include: standard
scenarios:
  - {name: a failing test is mended, facts: {tests.status: failed}, end: blocked}
  - {name: the tests keep failing, facts: {tests.status: failed}, end: blocked}
""")
    assert " scenarios pass" in world.rfsm("test", scenarios, "--all-rows").stdout


def test_long_files_of_any_shape_are_held(world):
    long = {"a.rs": "#[a]\n" * 40000, "b.rs": "/// a\n" * 40000, "c.py": "class A: pass\n" * 40000,
            "d.mk": "X = " + "a \\\n" * 40000, "e.cmake": "set(a b)\n" * 40000,
            "package.json": '{"files": ' + "[" * 40000}
    world.commit(long)
    world.writer(f"sed -i '1s/^/ /' {' '.join(long)}")
    [tested] = world.notes(world.run(), "tested")
    assert tested["restored"] == ["d.mk", "e.cmake", "package.json"]


def test_base_tests_whose_setup_fails_on_the_code_are_weakened(world):
    world.configure(setup=["[ ! -e answer.txt ] || [ -e tests/new ]"])
    world.writer("mkdir tests; touch tests/new; echo 42 > answer.txt")
    run = world.run(expect=None)
    assert (run["reason"], run["notices"]) == ("tests_weakened", [])


def test_a_run_goes_on_without_its_logs(world):
    PYTEST.install(world)
    world.writer(PYTEST.script(PYTEST.broken, BENT))
    run = world.run("--until", "testing", expect=None)
    shutil.rmtree(world.state / "runs" / run["run"] / "logs")
    assert fates(world.json("resume", run["run"], expect=None)) == {ADD: "old_fails"}
