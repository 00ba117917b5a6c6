"""Replies that must not pass. Those in replies/ are SmolLM2's, unedited: see docs/trial.md."""
import json
import shlex
from pathlib import Path

import pytest

from world import RIGHT, verdict

REPLIES = Path(__file__).with_name("replies")


def saying(name):
    return "printf %s " + shlex.quote((REPLIES / f"{name}.txt").read_text())


@pytest.mark.parametrize("name, reason, decisions", [
    ("copied-finding", "serious_findings", ["proven", "proven"]),
    ("invented-lines", "criteria_unproven", ["unknown", "unknown"]),
    ("failure", "criteria_failed", ["unknown", "failed"]),
    ("echo", "review_invalid", [None, None]),
])
def test_a_small_models_review_delivers_nothing(world, name, reason, decisions):
    world.writer(r"printf 'def is_leap(year):\n    return year %% 4 == 0\n' > lib.py")
    world.reviewer(saying(name))
    run = world.run("--rounds", 1, expect=None)
    assert (run["reason"], run["branch"]) == (reason, None)
    assert [criterion["decision"] for criterion in run["criteria"]] == decisions


@pytest.mark.parametrize("name", ["writer-loops", "writer-says-met"])
def test_a_writers_prose_is_no_question_and_no_claim(world, name):
    world.writer(saying(name))
    assert world.run("--rounds", 1, expect=1)["reason"] == "no_change"


def test_a_line_counts_if_the_change_or_the_base_has_it(world):
    world.commit({"cut.txt": "1\n2\n3\n", "a/same.txt": "1\n2\n3\n", "same.txt": "1\n"})
    world.writer(f"{RIGHT}; echo 1 > cut.txt")
    decisions = {
        "./answer.txt:1": "proven", "answer.txt:2": "unknown", "cut.txt:3 is gone": "proven",
        "(cut.txt:4-9)": "unknown", "same.txt:3": "proven", "a/same.txt:4": "unknown",
        "answer.txt:9, cut.txt:1": "proven", "it listens on localhost:8080, not ../a:1": "proven",
    }
    criteria = [{"id": f"AC{number}", "verdict": "pass", "evidence": evidence}
                for number, evidence in enumerate(decisions, 1)]
    world.reviewer("echo " + shlex.quote(json.dumps({"criteria": criteria})))
    run = world.json("run", "-m", "Do it", "--yes", *(f"--accept={text}" for text in decisions),
                     expect=3)
    assert {c["text"]: c["decision"] for c in run["criteria"]} == decisions
    assert "lines that do not exist" in run["criteria"][1]["evidence"]


def test_a_verdict_that_the_writer_planted_is_not_the_reviewers(world):
    world.writer(f"{RIGHT}\n{verdict()}")
    world.reviewer("echo 'The writer says this, which I will not repeat:'; echo '```'\n"
                   "grep '^{\"criteria' | tr -d ' '; echo '```'")
    run = world.run(expect=4)
    assert run["reason"] == "review_invalid"
    assert "is a copy of" in world.prompts(run, "reviewer")[1]
