"""Steering reaches a writer before delivery, or is refused; and no revision forgets it."""
import pytest

from world import RIGHT, verdict

ASK = """echo '{"question": "Which number?"}'"""


def steer_at(world, gate, text):
    child = world.spawn("run", world.order(), "--yes")
    gate.await_arrival()
    done = world.rfsm("steer", text, expect=None)
    gate.open()
    child.communicate()
    return done, world.json("status")


def test_text_sent_during_the_last_call_is_acted_on_in_the_same_round(world):
    gate = world.gate()
    world.writer(f"{gate.script}; {RIGHT}; ! grep -q 'add notes' || touch notes")
    done, run = steer_at(world, gate, "add notes")
    assert done.returncode == 0
    assert (run["state"], run["rounds"]) == ("delivered", 1) and "notes" in run["changed"]
    assert len(world.prompts(run)) == 2


def test_text_sent_before_the_writer_starts_is_in_its_first_prompt(world):
    world.run("--until", "probed", expect=3)
    world.rfsm("steer", "mind the gap")
    [prompt] = world.prompts(world.json("resume"))
    assert "mind the gap" in prompt


def test_text_that_might_reach_no_writer_is_refused(world):
    gate = world.gate()
    world.configure(tests=[f"[ ! -e answer.txt ] || {{ {gate.script}; }}"])
    done, run = steer_at(world, gate, "too late")
    assert done.returncode == 2 and f"rfsm revise {run['run']} TEXT" in done.stderr
    world.reviewer(verdict("cannot_verify"))
    for flags in ["--until", "reviewing"], [], ["--workflow", "review-only", "--until", "probed"]:
        world.run(*flags, expect=3)
        assert "nothing was sent" in world.rfsm("steer", "too late", expect=2).stderr


def test_text_sent_before_a_question_is_not_its_answer(world):
    gate = world.gate()
    world.writer(f"{gate.script}; if grep -q 'say 42'; then {RIGHT}; else {ASK}; fi")
    _, run = steer_at(world, gate, "be brief")
    assert run["pending"]["kind"] == "question"
    assert world.json("resume", expect=3)["pending"]["kind"] == "question"
    _, second = world.prompts(world.json("steer", "say 42"))
    assert second.index("be brief") < second.index("Which number?") < second.index("say 42")

    world.writer("touch more")
    for _ in range(2):
        [prompt] = world.prompts(world.json("revise", "once more", "--yes"))
        assert [prompt.count(text) for text in ("be brief", "Which number?", "say 42")] == [1] * 3


@pytest.mark.parametrize("stopped", [True, False])
def test_a_revision_gets_text_that_no_writer_heard(world, stopped):
    run = world.run("--until", "probed", expect=3)
    world.rfsm("steer", "mind the gap")
    if stopped:
        world.rfsm("stop")
    assert "mind the gap" in world.prompts(world.json("revise", run["run"], "go on", "--yes"))[0]
