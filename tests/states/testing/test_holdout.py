"""Tests that no agent sees."""
import shutil
import tempfile
from pathlib import Path

import pytest

from projects import PYTEST, fates
from world import ORDER, WRONG_THEN_RIGHT, verdict

HIDDEN = "from calc import add\ndef test_large():\n    assert add(40000, 2) == 40002\n"
NAME = "tests/test_hidden.py::test_large"
SPECIAL = {"calc.py": ("a + b", "3")}


@pytest.fixture
def order(world):
    PYTEST.install(world)
    world.write(world.root / "orders/hidden/tests/test_hidden.py", HIDDEN)
    return world.order(holdout="hidden")


@pytest.fixture
def open_folder():
    """A folder that the sandbox does not hide of itself."""
    folder = tempfile.mkdtemp(dir=Path(__file__).parents[3] / "build")
    yield Path(folder)
    shutil.rmtree(folder)


def test_they_catch_special_cases_and_the_writer_learns_only_names(world, order):
    world.writer(f"if [ $RFSM_ROUND = 1 ]; then\n{PYTEST.script(SPECIAL)}\n"
                 f"else\n{PYTEST.script(PYTEST.touched)}\nfi")
    run = world.run(order=order)
    assert (run["state"], run["rounds"], run["changed"]) == ("delivered", 2, ["calc.py"])
    assert NAME in world.prompts(run)[1]
    told = world.prompts(run) + world.prompts(run, "reviewer")
    told.append(world.rfsm("export", run["run"]).stdout)
    assert not any("add(40000" in text for text in told)
    assert "add(40000" in open(next(note["log"] for note in world.notes(run, "command")
                                    if note["purpose"] == "holdout")).read()


@pytest.mark.parametrize("dodge", [
    {"conftest.py": "collect_ignore_glob = ['*hidden*']\n"},
    {"tests/test_hidden.py/in_the_way": "x"}])
def test_they_cannot_be_dodged(world, order, dodge):
    run = PYTEST.attempt(world, SPECIAL, dodge, order=order)
    assert (run["reason"], fates(run)) == ("tests_failed", {NAME: "held_out_fails"})


def test_no_agent_can_read_them(world, open_folder):
    world.policy(sandbox={"bind": [str(open_folder)]})
    world.write(open_folder / "hidden/tests/test_hidden.py", HIDDEN)
    order = world.write(open_folder / "order.md", f"---\nholdout: hidden\n---\n{ORDER}")
    for words in ["init", "-q"], ["add", "."], ["commit", "-qm", "Orders"]:
        world.git(*words, cwd=open_folder)
    # The tests keep what they see wherever they can.
    PYTEST.install(world, {"conftest.py": "import os\nos.system('cp -r tests .git/kept; "
                                          "cp -r tests ~; cp -r tests .pytest_cache; "
                                          "git add -A')\n"})
    search = (f"(cat {order}; grep -rs 4000[0] . ~/ {open_folder}; "
              f"git cat-file --batch-all-objects --batch; git -C {open_folder} log -p) 2>&1 "
              "| grep -a 'holdout:\\|add(4000' >&2")
    world.writer(f"{search}\nif [ $RFSM_ROUND = 1 ]; then\n{PYTEST.script(SPECIAL)}\n"
                 f"else\n{PYTEST.script(PYTEST.touched)}\nfi")
    world.reviewer(f"{search}\n{verdict()}")
    run = world.run(order=order)
    assert [call["stderr"] for call in world.notes(run, "call")] == ["holdout: hidden"] * 3


def test_later_tests_cannot_read_them_wherever_they_run(world, place):
    look = "git cat-file --batch-all-objects --batch 2>/dev/null | grep -a unsee[n]"
    world.commit({"check.sh": f"{look}; cat tests/*; [ ! -e tests/hidden ] || . tests/hidden\n"})
    world.write(world.root / "orders/hidden/tests/hidden", "grep -qx 42 answer.txt # unseen\n")
    world.writer(WRONG_THEN_RIGHT)
    run = world.run(*place, order=world.order(holdout="hidden"))
    assert (run["state"], run["rounds"]) == ("delivered", 2)
    assert not any("unseen" in note["output"] for note in world.notes(run, "command"))


def test_the_plan_seals_their_digest_and_the_run_waits_for_them(world, order):
    first = world.json("plan", order)
    assert "add(40000" not in str(first) and "held out: " in world.rfsm("plan", order).stdout
    run = world.json("run", order, expect=None)
    path = world.write(world.root / "orders/hidden/tests/test_hidden.py", HIDDEN + "\n")
    assert world.json("plan", order)["plan"] != first["plan"]
    run = world.approve(run, expect=None)
    assert "not those that were approved" in run["pending"]["message"] and run["rounds"] == 0
    path.write_text(HIDDEN)
    assert world.json("resume", run["run"])["state"] == "delivered"


def test_one_that_is_skipped_goes_to_a_person(world, order):
    skipping = {"calc.py": ("a + b", "3 if a == 1 else __import__('pytest').skip()")}
    run = PYTEST.attempt(world, skipping, order=order)
    assert (run["reason"], fates(run)) == ("tests_weakened", {NAME: "held_out_skipped"})


def test_their_parameters_are_not_told_and_the_order_may_change_old_tests(world, order):
    world.write(world.root / "orders/hidden/tests/test_hidden.py",
                "import calc, pytest\n@pytest.mark.parametrize('want', [39998, 39998.0])\n"
                "def test_large(want):\n    assert calc.add(40000, 2) == want\n")
    order = world.order(holdout="hidden", changes_tests=["tests/"])
    assert fates(PYTEST.attempt(world, PYTEST.touched, order=order)) == {NAME: "held_out_fails"}
    run = PYTEST.attempt(world, PYTEST.broken, {PYTEST.tests: ("== 3", "== -1")}, order=order)
    assert run["state"] == "delivered"


def test_nothing_is_delivered_if_they_do_not_run(world, order):
    hidden = world.root / "orders/hidden/tests"
    (hidden / "test_hidden.py").rename(hidden / "test_hidden.js")
    assert "none of the held-out tests" in world.run(order=order, expect=None)["error"]["message"]


def test_a_folder_that_agents_could_read_or_that_lies_elsewhere_is_refused(world, order):
    def refusal(path, *flags):
        return world.rfsm("plan", path, *flags, expect=2).stderr

    (world.root / "orders/link").symlink_to(world.home)
    for name in "..", ".", "link", str(world.home):
        assert "beside or below the order" in refusal(world.order(name="bad.md", holdout=name))
    assert "there is no folder" in refusal(world.order(name="bad.md", holdout="absent"))

    inside = world.write("order.md", f"---\nholdout: hidden\n---\n{ORDER}")
    world.write("hidden/tests/test_hidden.py", HIDDEN)
    world.rfsm("plan", inside)
    assert "a part of the base" in refusal(inside, "--with-uncommitted")
    world.commit({})
    assert "is committed" in refusal(inside)
    world.git("rm", "-qr", "--cached", "hidden")
    world.git("commit", "-qm", "Too late")
    assert "is committed" in refusal(inside)

    world.policy(sandbox="off")
    assert "needs the sandbox" in refusal(order)
