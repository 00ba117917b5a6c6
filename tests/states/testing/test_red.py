"""Tests that are red already or flaky, and what the writer is told of those that fail."""
import re

import pytest
import yaml

from projects import PYTEST, fates

ADD, OLD = "tests/test_calc.py::test_add", "tests/test_old.py::test_old[a, 'b']"
RED = {"tests/test_old.py": "import pytest\n@pytest.mark.parametrize('x', [\"a, 'b'\"])\n"
                            "def test_old(x):\n    assert not x\n"}


@pytest.mark.parametrize("place", ["order", "config"])
def test_red_tests_are_named_before_the_writer_with_a_line_that_works(world, place):
    PYTEST.install(world, RED)
    run = PYTEST.attempt(world, PYTEST.touched, rounds=5)
    assert (run["reason"], run["rounds"], fates(run)) == ("tests_failed", 2, {OLD: "red_already"})
    kinds = [event["data"]["kind"] for event in world.events(run, "noted")]
    assert kinds.index("notice") < kinds.index("call")
    assert "not yours to mend" in world.prompts(run)[1].split("# Feedback")[1]

    line = re.search(r"(?m)^known_failures: .*", run["notices"][0]).group()
    order = world.order(**yaml.safe_load(line) if place == "order" else {})
    if place == "config":
        world.commit({".rfsm/config.yaml": PYTEST.files[".rfsm/config.yaml"] + line + "\n"})
    run = PYTEST.attempt(world, PYTEST.touched, order=order)
    assert (run["state"], run["tests"], run["notices"]) == ("delivered", "passed", [])
    assert fates(PYTEST.attempt(world, PYTEST.broken, order=order)) == {ADD: "fails"}


def test_a_known_failure_that_was_green_on_the_base_cannot_be_broken_unasked(world):
    PYTEST.install(world)
    run = PYTEST.attempt(world, PYTEST.broken, order=world.order(known_failures=["test_add"]))
    assert (run["reason"], fates(run)) == ("tests_weakened", {ADD: "old_fails"})


def test_the_writer_gets_the_output_of_the_test_that_fails(world):
    loud = "def test_loud():\n    print('noise\\n' * 20000)\n"
    PYTEST.install(world, {"tests/test_a.py": loud, "tests/test_z.py": loud,
                           ".rfsm/config.yaml": "tests: [python3 -m pytest -rA]\n"})
    run = PYTEST.attempt(world, PYTEST.broken, rounds=2)
    feedback = world.prompts(run)[1].split("# Feedback")[1]
    assert ADD in feedback and "assert -1 == 3" in feedback and "noise" not in feedback


def countdown(world):
    """A folder of files, each of which makes one run of the tests fail."""
    folder = world.root / "countdown"
    folder.mkdir()
    world.policy(sandbox={"write": [str(folder)]})
    return folder


def test_a_flaky_test_costs_no_round_and_is_named(world):
    folder = countdown(world)
    PYTEST.install(world, {"tests/test_luck.py": (
        f"import glob, os\ndef test_luck():\n    for name in glob.glob('{folder}/*'):\n"
        "        os.remove(name)\n        assert False\n")})
    world.writer(f"touch {folder}/1\n" + PYTEST.script(PYTEST.touched))
    run = world.run()
    assert (run["rounds"], fates(run)) == (1, {"tests/test_luck.py::test_luck": "flaky"})
    assert {"status": "passed", "weakened": 0, "flaky": 1} in \
        [event["data"]["facts"] for event in world.events(run, "reported")]
    assert "is flaky" in open(run["result"]).read()


def test_a_tree_that_failed_does_not_pass_by_being_shown_again(world):
    folder = countdown(world)
    world.configure(tests=[f"! rm {folder}/1"])
    world.writer(f"[ $RFSM_ROUND != 1 ] || touch {folder}/1; echo 42 > answer.txt")
    run = world.run("--rounds", 5, expect=None)
    assert (run["reason"], run["rounds"]) == ("tests_failed", 2)
    assert list(fates(run).values()) == ["flaky"]
    assert world.json("replay", run["run"])["ok"]


def test_a_file_that_does_not_load_can_be_known_and_hides_no_other_test(world):
    PYTEST.install(world, {"tests/test_old.py": "import absent\n"})
    order = world.order(known_failures=["tests/test_old.py"])
    assert PYTEST.attempt(world, PYTEST.touched, order=order)["state"] == "delivered"
    assert fates(PYTEST.attempt(world, PYTEST.broken, order=order)) == {ADD: "fails"}
