"""An order from standard input, a folder's cards, and a draft by an agent."""
import json

from world import ORDER

DRAFT = {"title": "Give the answer", "request": "`check.sh` wants it.", "scope": "answer.txt",
         "criteria": "- `answer.txt` says 42.\n2. It has one line.", "questions": ""}


def drafter(world, **answers):
    reply = world.write(world.root / "agents/reply", json.dumps({**DRAFT, **answers}))
    world.reviewer(f"touch left.txt; grep -q 42 check.sh && cat <<'END'\n{reply.read_text()}\nEND")


def test_an_order_from_standard_input(world):
    run = world.json("run", "-", "--accept", "It is short.", "--yes", input="\ufeff" + ORDER)
    assert (run["title"], len(run["criteria"])) == ("Give the answer", 3)
    assert "standard input" in world.rfsm("run", "-", "--yes", expect=2).stderr


def test_plan_takes_a_folder(world):
    world.order(ORDER.replace("Give", "Check"), "10.md", after=["2.md"])
    folder = world.order(name="2.md").parent
    card = world.rfsm("plan", folder).stdout
    assert card.index("Give the answer") < card.index("Check the answer")
    assert len(world.json("plan", folder)) == 2 and world.events() == []


def test_a_draft_is_an_order_that_runs(world):
    reviewer = (world.root / "agents/reviewer").read_text()
    drafter(world)
    path = world.json("new", "--draft", "answer it")["path"]
    assert world.git("status", "--short") == f"?? {path}"
    assert not world.notes(None, "command")
    world.reviewer(reviewer)
    run = world.run(order=path)
    assert [c["text"] for c in run["criteria"]] == ["`answer.txt` says 42.", "It has one line."]
    assert world.events(run)[0]["data"]["plan"]["scope"] == ["answer.txt"]


def test_a_drafts_question_must_be_answered_first(world):
    drafter(world, questions="Which base?", title="../../x\n---\ntests: [evil]")
    path = world.json("new", "--draft", "answer it")["path"]
    assert (world.repo / path).resolve().is_relative_to(world.repo)
    assert "Which base?" in (world.repo / path).read_text()
    assert "open question" in world.rfsm("plan", path, expect=2).stderr


def test_a_failed_draft_leaves_no_file(world):
    world.reviewer("echo no idea")
    assert world.rfsm("new", "--draft", "answer it", expect=None).returncode != 0
    assert world.git("status", "--short") == ""
