"""What each release wrote still opens, and the same inputs give the plans that it gave."""
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import logs
from releases import plans
from releases.neutral import NeutralWorld
from world import SOURCE, make_key, tool

HERE = Path(__file__).parent
DIGESTS = {path.parent.name: json.loads(path.read_text())
           for path in sorted(HERE.glob("*/digests.json"))}
# The cases in which the user names the rounds. 0.1.0 sealed no limit.
ROUND_LIMITS = {"budget": 6, "ceilings": 5, "flags": 7, "front-matter": 2, "review-bridge": 1}
FACTS = ["run", "status", "state", "outcome", "reason", "path", "plan", "base", "tree", "commit",
         "branch", "rounds", "changed", "tests", "criteria", "publication"]


@pytest.fixture
def world(tmp_path):
    return NeutralWorld(tmp_path)


@pytest.fixture(params=DIGESTS)
def runs(request, world):
    """Puts a release's state in the world. Gives the status that it showed for each run."""
    shutil.rmtree(world.repo)
    subprocess.run([tool("tar"), "--no-same-owner", "-xpf", HERE / request.param / "state.tar.xz",
                    "-C", world.root], check=True)
    return json.loads((world.root / "status.json").read_text())


def test_every_case_has_a_digest():
    assert set().union(*DIGESTS.values()) == set(plans.CASES)


@pytest.mark.parametrize("release, case", [(r, case) for r in DIGESTS for case in DIGESTS[r]])
def test_a_plan_keeps_its_digest(world, release, case):
    made = plans.seal(world, **plans.CASES[case])
    assert plans.digest(made) == DIGESTS[release][case], {**made["sealed"], "workflow": "…"}
    assert made["sealed"].get("round_limit") == ROUND_LIMITS.get(case)


def test_every_run_opens_and_replays(world, runs):
    stored = world.events()
    assert {run["run"] for run in world.json("list")} == {run["run"] for run in runs.values()}
    for name, then in runs.items():
        run = then["run"]
        now = world.json("status", run)
        for criterion in now["criteria"]:
            assert criterion.pop("backing", "reading") == "reading"
        assert {key: now[key] for key in FACTS} == {key: then[key] for key in FACTS}, name
        for key in ("kind", "digest") if then["pending"] else ():
            assert now["pending"][key] == then["pending"][key], name
        for verb, text in ("status", run), ("log", then["state"]), ("report", then["state"]):
            assert text in world.rfsm(verb, run).stdout, (name, verb)
        assert world.json("evidence", run)["complete"], name
        export = world.rfsm("export", run).stdout
        assert logs.parse(export) == world.events(run), name
        for source in run, world.write(world.root / "export.jsonl", export):
            replayed = world.json("replay", source)
            assert replayed["ok"] and replayed["state"] == then["state"], name
    assert world.events() == stored


def renewed(world, run):
    """The run, once its approval has been given again if it has lapsed by today."""
    lapsed = run["pending"] and run["pending"]["kind"] == "approval"
    return world.approve(run, expect=None) if lapsed else run


@pytest.mark.parametrize("name", ["interrupted", "question", "confirm", "approval"])
def test_an_unfinished_run_is_delivered_with_its_work(world, runs, name):
    before = world.events(runs[name])
    run = renewed(world, world.json("resume", runs[name]["run"], expect=None))
    if name == "question":
        assert run["pending"]["kind"] == "question"
        run = renewed(world, world.json("steer", run["run"], "say 42", expect=None))
    elif name == "confirm":
        assert run["pending"]["digest"] == runs[name]["pending"]["digest"]
        run = renewed(world, world.approve(run, expect=None))
        assert run["tree"] == runs[name]["tree"]

    assert (run["state"], run["rounds"], run["tests"]) == ("delivered", 1, "passed")
    assert world.git("show", f"{run['branch']}:answer.txt") == "42"
    if name != "approval":
        assert world.git("show", f"{run['branch']}:draft.txt") == run["run"]
    assert world.events(run)[:len(before)] == before
    assert world.json("replay", run["run"])["ok"]


def test_a_waiting_publication_goes_out(world, runs):
    assert world.approve(runs["authorization"])["state"] == "published"
    for run in runs["delivered"], runs["published"]:
        assert world.git("ls-remote", "origin", run["branch"]).split()[0] == run["commit"]


def test_a_delivered_run_is_revised_and_applied(world, runs):
    run = runs["delivered"]["run"]
    assert "+41" in world.rfsm("diff", run, "--round", 1).stdout
    world.agent("retrying", "touch more")
    assert world.json("revise", run, "More.", "--yes")["changed"] == ["answer.txt", "more"]
    world.rfsm("apply", run)
    assert (world.repo / "answer.txt").read_text() == "42\n"


def test_an_attestation_verifies_under_the_workflow_that_it_ran(world, runs):
    run, key = runs["delivered"], make_key(world.root / "key")
    world.write(world.root / "signers", f"dev {key.with_suffix('.pub').read_text()}")
    signed = world.rfsm("attest", run["run"], "--key", key).stdout
    world.write(world.root / "attestation.json", signed)
    recipe = re.search(r"```sh\n(jq .*?)```", (SOURCE / "CHANGELOG.md").read_text(), re.S).group(1)
    subprocess.run(recipe, shell=True, cwd=world.root, check=True)
    verify = ["verify", world.root / "attestation.json", "--commit", run["commit"],
              "--signers", world.root / "signers"]
    assert world.json(*verify, expect=1)["fault"]["code"] == "workflow"
    assert world.json(*verify, "--workflow", world.root / "old.yaml")["ok"]
