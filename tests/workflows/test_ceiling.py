"""The user's limit on rounds holds in any workflow, and the card counts the calls."""
import re

import pytest

from workflows.flows import answering, then, workflow
from world import RIGHT, make_key, verdict

AGAIN = f"{RIGHT}; echo $RFSM_ROUND > round"
GREEDY = {"next": [{"to": "writing", "when": "visits.writing < 4"},
                   {"to": "reviewing", "when": "tests.status != failed"}, {"to": "rejected"}]}


@pytest.fixture
def greedy(world):
    world.writer(AGAIN)
    return workflow(world, testing=GREEDY)


def most(world, *args):
    return world.json("plan", world.order(), *args)["most_calls"]


@pytest.mark.parametrize("voice", ["policy", "flag", "order"])
def test_a_workflow_cannot_loop_past_the_users_limit(world, greedy, voice):
    if voice == "policy":
        world.policy(budget={"rounds": 2})
    args = [*greedy, *(["--rounds", 2] if voice == "flag" else [])]
    order = world.order(**({"budget": {"rounds": 2}} if voice == "order" else {}))
    card = world.rfsm("plan", order, *args).stdout
    assert re.search(r"Calls +at most 2 to agents, 2 of them to write\n.*limit of 2 rounds", card)
    run = world.run(*args, order=order, expect=4)
    assert (run["reason"], run["rounds"], run["tests"]) == ("rounds_exhausted", 2, "passed")
    assert len(world.notes(run, "call")) == 2 and world.json("replay")["ok"]


def test_the_limit_holds_for_unrolled_steps_and_in_a_revision(world):
    world.writer(AGAIN)
    own = workflow(world, first=then("writing", "write", "write"))
    run = world.run(*own)
    assert run["rounds"] == 3 and most(world, *own)["writer"] == 5
    world.policy(budget={"rounds": 2})
    revised = world.json("revise", run["run"], "More.", "--yes", expect=4)
    assert (revised["reason"], revised["rounds"]) == ("rounds_exhausted", 2)
    world.policy(budget=None)
    assert world.json("revise", revised["run"], "More.", "--rounds", 3, "--yes")["rounds"] == 3


def test_the_limit_holds_when_a_new_base_brings_another_workflow(world):
    world.writer(AGAIN)
    world.configure(workflow=workflow(world, delivered={"end": "success"})[1])
    run = world.run("--rounds", 2)
    assert "round 1 of at most 2." in world.prompts(run)[0]
    workflow(world, testing=GREEDY)
    revised = world.json("revise", run["run"], "More.", "--yes", "--base", "trunk", expect=4)
    assert (revised["reason"], revised["rounds"]) == ("rounds_exhausted", 2)
    assert "This is round 4." in world.prompts(world.run())[-1]


def test_a_runner_refuses_a_plan_that_could_pass_its_ceiling(world, greedy):
    key = make_key(world.root / "key")
    signers = world.write(world.root / "signers", f"dev {key.with_suffix('.pub').read_text()}")
    packed = world.rfsm("pack", world.order(), *greedy, "--yes", "--key", key).stdout
    pack = world.write(world.root / "pack.json", packed)
    world.policy(budget={"rounds": 3})
    said = world.rfsm("run", "--packed", pack, "--signers", signers, "--out", world.root / "out",
                      expect=2).stderr
    assert "ceiling on rounds" in said


def test_the_most_calls_are_what_the_worst_run_makes(world):
    world.writer(AGAIN)
    world.reviewer(answering(review=f"if grep -q 'second and last'; then\n{verdict('fail')}\nfi"))
    run = world.run("--rounds", 2, expect=1)
    assert most(world, "--rounds", 2) == {"all": len(world.notes(run, "call")), "writer": 2}
    assert most(world, "--rounds", 1000) == {"all": 3000, "writer": 1000}
    assert most(world, "--workflow", "panel") == {"all": 15, "writer": 3}
    assert most(world, "--workflow", "best-of", "--rounds", 1) == {"all": 7, "writer": 3}
    assert most(world, "--workflow", "stepwise") == {"all": 40, "writer": 32}
