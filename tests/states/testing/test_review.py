"""Serious findings, trees that are shown again, cited tests, and orders that are met already."""
import json
import shlex

import pytest

from projects import PY_ADD, PYTEST
from world import verdict

SERIOUS = {"severity": "High", "path": "answer.txt", "line": 1, "claim": "It loses data."}
NEW_EACH_ROUND = "echo 42 > answer.txt; echo $RFSM_ROUND > round.txt"


def reply(*cited, findings=()):
    """A reviewer's script that passes each criterion, citing those tests."""
    criteria = [{"id": f"AC{i + 1}", "verdict": "pass", "evidence": "seen", "tests": tests}
                for i, tests in enumerate(cited or [[], []])]
    return "echo " + shlex.quote(json.dumps({"criteria": criteria, "findings": list(findings)}))


def test_a_serious_finding_goes_to_the_writer_and_then_to_a_person(world):
    world.commit({"AGENTS.md": "Never round down.\n"})
    world.writer(NEW_EACH_ROUND)
    world.reviewer(reply(findings=[{"severity": "low", "claim": "A nit."}, SERIOUS]))
    run = world.run("--rounds", 2, expect=None)
    assert (run["reason"], run["rounds"]) == ("serious_findings", 2)
    assert run["pending"]["items"] == ["A serious finding: answer.txt:1: It loses data."]
    assert "It loses data." in world.prompts(run)[1]
    first, second = world.prompts(run, "reviewer")
    assert "Never round down." in first and "Your earlier verdicts" not in first
    assert "It loses data." in second.split("# Your earlier verdicts")[1]

    run = world.approve(run)
    status = world.rfsm("status", run["run"]).stdout
    assert "It loses data." in status and "A nit." not in status
    world.git("init", "-q", "--bare", world.root / "origin.git")
    world.git("remote", "add", "origin", world.root / "origin.git")
    world.git("push", "-q", "origin", "trunk")
    request = world.json("publish", run["run"], "--dry-run")["request"]
    assert "It loses data." in request["description"]


def test_the_findings_of_a_panel_add_up(world):
    world.reviewer(reply(findings=[SERIOUS]))
    run = world.run("--workflow", "panel", "--rounds", 1, expect=None)
    assert run["reason"] == "serious_findings"
    assert world.events(run, "entered")[-1]["data"]["because"] == {"review.serious": 2}


def test_a_refused_tree_is_not_reviewed_again(world):
    world.writer("echo 42 > answer.txt; echo $((RFSM_ROUND % 2)) > side.txt")
    world.reviewer(verdict("$([ $RFSM_ROUND -le 2 ] && echo fail || echo pass)"))
    run = world.run("--rounds", 9, expect=None)
    assert (run["reason"], run["rounds"]) == ("criteria_failed", 3)
    assert len(world.prompts(run, "reviewer")) == 2 and world.json("replay", run["run"])["ok"]
    assert [criterion["decision"] for criterion in run["criteria"]] == ["failed"] * 2


def test_a_round_that_the_writer_did_not_finish_is_no_repeat(world):
    world.writer("[ $RFSM_ROUND = 3 ] && echo 42 > answer.txt || echo 41 > answer.txt\n"
                 "[ $RFSM_ROUND != 1 ]")
    assert world.run()["rounds"] == 3


def test_the_result_says_what_backs_each_criterion(world):
    PYTEST.install(world)
    order = world.order("# Double\n\n## Acceptance\n- New.\n- Old.\n- Read.\n")
    world.reviewer(reply(["test_double"], ["tests/test_calc.py::test_neg"], []))
    run = PYTEST.attempt(world, {
        "calc.py": ("def neg", "def double(a):\n    return 2 * a\n\n\ndef neg"),
        PYTEST.tests: ("import add", "import double, add")},
        {PYTEST.tests: (PY_ADD, PY_ADD + "def test_double():\n    assert double(2) == 4\n\n\n")},
        order=order)
    assert [(criterion["backing"], criterion.get("tests")) for criterion in run["criteria"]] == [
        ("red_then_green", ["tests/test_calc.py::test_double"]),
        ("passing_test", ["tests/test_calc.py::test_neg"]), ("reading", None)]
    result = open(run["result"]).read()
    for words in "red on the base and green now", "a passing test", "reading alone":
        assert words in result
    assert "```\ntests/test_calc.py::test_double\n" in world.prompts(run, "reviewer")[0]


@pytest.mark.parametrize("cited", ["test_invented", "test_skipped", "add"])
def test_a_cited_test_that_did_not_run_and_pass_proves_nothing(world, cited):
    PYTEST.install(world, {PYTEST.tests: (PY_ADD, PY_ADD + "def test_skipped(): pytest.skip()\n")})
    world.reviewer(reply(["test_add", cited], ["test_add"]))
    run = PYTEST.attempt(world, PYTEST.touched)
    assert run["reason"] == "criteria_unproven"
    assert [criterion["decision"] for criterion in run["criteria"]] == ["unknown", "proven"]
    assert f"cites the test {cited}" in run["pending"]["items"][0]


def test_a_kept_result_of_the_base_backs_a_criterion_too(world):
    PYTEST.install(world, {"more/test_mul.py": "from calc import mul\ndef test_mul(): pass\n",
                           ".rfsm/config.yaml": "tests: [python3 -m pytest tests,\n"
                                                "  {run: python3 -m pytest more,\n"
                                                "   required: false}]"})
    world.reviewer(reply(["test_mul"], [PYTEST.tests]))
    for _ in "tested", "kept":
        run = PYTEST.attempt(world, {"calc.py": ("def neg", "mul = 1\ndef neg")})
        assert [each["backing"] for each in run["criteria"]] == ["red_then_green", "passing_test"]


def test_where_no_test_has_a_name_a_citation_backs_nothing(world):
    world.reviewer(reply(["test_invented"], []))
    assert [criterion["backing"] for criterion in world.run()["criteria"]] == ["reading"] * 2


def test_a_writer_that_finds_the_order_met_ends_the_run(world):
    claim = """echo '{"already_met": "README.md has said so since May."}'"""
    world.writer(claim)
    run = world.run(expect=None)
    assert (run["state"], run["reason"], run["rounds"]) == ("rejected", "already_met", 1)
    assert "has said so since May" in world.rfsm("status", run["run"]).stdout
    world.writer(f"echo 41 > answer.txt; {claim}")
    assert world.run(expect=None)["reason"] == "tests_failed"
