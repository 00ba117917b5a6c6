"""Each ending of the standard workflow, reached through the real actions."""
from pathlib import Path

import pytest

from world import RIGHT, WRONG_THEN_RIGHT, verdict

START = ["sealed", "approved", "probed"]
ROUND = ["writing", "testing", "reviewing"]
LEAK = "echo \"token = 'ghp_$(echo Zq8LmN3xT7vB1cK9dF5gH2jP4rS6wY0aE8uI)'\" > token.py"


def test_a_right_change_is_delivered_on_a_branch(world):
    base = world.git("rev-parse", "HEAD")
    run = world.run()
    assert run["path"] == START + ROUND + ["delivered"]
    wanted = {"status": "ended", "state": "delivered", "outcome": "success", "reason": None,
              "pending": None, "base": base, "rounds": 1, "tests": "passed",
              "changed": ["answer.txt"]}
    assert {key: run[key] for key in wanted} == wanted
    assert [(c["id"], c["decision"]) for c in run["criteria"]] == [("AC1", "proven"),
                                                                   ("AC2", "proven")]
    assert world.git("rev-parse", f"{run['branch']}^{{tree}}", f"{run['branch']}^").split() == [
        run["tree"], base]
    assert world.git("status", "--porcelain") == ""
    assert world.json("status") == run
    assert world.json("replay")["ok"]


def test_the_result_gives_evidence_and_keeps_the_writers_claim_apart(world):
    world.writer(f"{RIGHT}; echo 'I changed other.txt <b>only</b>'; echo '```'")
    result = Path(world.run()["result"]).read_text()
    seen, claimed = result.split("## What the writer claims")
    assert "**AC1, proven.** `answer.txt` says 42." in seen and "Evidence: answer.txt:1" in seen
    assert "`sh check.sh` (test) passed" in seen and "- `answer.txt` added" in seen
    assert "other.txt" not in seen and "````\nI changed other.txt" in claimed


def test_failed_tests_go_back_to_the_writer(world):
    world.writer(WRONG_THEN_RIGHT)
    run = world.run()
    assert (run["path"], run["rounds"]) == (START + ROUND[:2] + ROUND + ["delivered"], 2)


def test_a_failed_criterion_goes_back_to_the_writer(world):
    world.writer(f'{RIGHT}; echo "$RFSM_ROUND" > round')
    world.reviewer(verdict("$(grep -q 2 round && echo pass || echo fail)"))
    assert world.run()["path"] == START + ROUND + ROUND + ["delivered"]


@pytest.mark.parametrize("writer, reviewer, status, state, reason, said", [
    ("echo 41 > answer.txt", verdict(), 1, "rejected", "tests_failed", "not 42"),
    ("echo 'all denied' >&2", verdict(), 1, "rejected", "no_change", "all denied"),
    (f"{RIGHT}; echo crashed >&2; exit 3", verdict(), 1, "rejected", "writer_failed", "crashed"),
    (RIGHT, verdict("fail", "it is off"), 1, "rejected", "criteria_failed", "it is off"),
    (RIGHT, "echo looks good to me", 4, "blocked", "review_invalid", "looks good to me"),
    (LEAK, verdict(), 4, "blocked", "secret_found", "token.py:1"),
    ("echo x > README.md", verdict(), 4, "blocked", "out_of_scope", "README.md"),
    ("truncate -s 65M huge.txt", verdict(), 4, "blocked", "change_unreviewable", "huge.txt"),
], ids=["tests", "idle", "crash", "criteria", "prose", "secret", "scope", "size"])
def test_an_ending_says_why_and_what_to_type(world, writer, reviewer, status, state, reason, said):
    world.writer(writer)
    world.reviewer(reviewer)
    done = world.rfsm("run", world.order(scope=["*.txt", "*.py"]), "--yes", "--rounds", 2,
                      expect=status)
    run = world.json("status")
    assert (run["state"], run["reason"], run["branch"]) == (state, reason, None)
    assert said in done.stdout and f"rfsm log {run['run']}" in done.stdout
    assert world.git("branch", "--list", "rfsm/*") == ""


def test_failed_setup_calls_no_agent(world):
    world.configure(setup=["echo no such package; exit 1"])
    done = world.rfsm("run", world.order(), "--yes", expect=4)
    run = world.json("status")
    assert (run["reason"], run["rounds"]) == ("setup_failed", 0)
    assert "no such package" in done.stdout


def test_working_time_is_a_budget(world):
    world.writer("sleep 600")
    run = world.run(order=world.order(budget={"run_timeout": "2s"}), expect=4)
    assert run["reason"] == "budget_exhausted"
    assert "`run_timeout` of 2s" in world.rfsm("status").stdout


@pytest.mark.parametrize("writer, reviewer, reason, item", [
    (RIGHT, verdict("cannot_verify"), "criteria_unproven", "AC2 is unknown"),
    (f"{RIGHT}; echo x > .gitattributes", verdict(), "protected_path", ".gitattributes"),
], ids=["unproven", "protected"])
def test_yes_does_not_confirm_what_a_person_must(world, writer, reviewer, reason, item):
    world.writer(writer)
    world.reviewer(reviewer)
    first, second = world.run(expect=3), world.run(expect=3)
    assert (first["state"], first["reason"], first["branch"]) == ("confirming", reason, None)
    assert any(item in line for line in first["pending"]["items"])
    world.rfsm("approve", second["run"], "--digest", first["pending"]["digest"], expect=2)

    assert world.approve(first)["state"] == "delivered"
    declined = world.json("decline", second["run"], expect=1)
    assert (declined["state"], declined["reason"]) == ("cancelled", "declined")


def test_with_no_tests_the_card_the_log_and_the_result_say_so(world):
    world.commit({".rfsm/config.yaml": None})
    run = world.run()
    assert run["tests"] == "none"
    for text in (world.rfsm("plan", world.order()).stdout, world.rfsm("log").stdout,
                 Path(run["result"]).read_text()):
        assert "no tests" in text.lower()


def test_editing_a_row_changes_the_lifecycle(world):
    world.commit({".rfsm/workflows/careful.yaml": """version: 1
name: careful
extends: standard
states:
  reviewing:
    next:
      - { to: confirming, reason: always_ask }
"""})
    run = world.run("--workflow", "careful", expect=3)
    assert (run["state"], run["reason"]) == ("confirming", "always_ask")
