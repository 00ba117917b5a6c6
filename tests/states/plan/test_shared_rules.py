"""A repository's own floor, and the rules that it includes from another."""
import shutil

import pytest
import yaml

from team import share

TEAM = """version: 1
extends: standard
states:
  reviewing: { do: [{ action: review, prompt_file: prompts/review.md }] }
"""
PROVEN = {"deliver": "review.status == proven or confirm.granted"}


def plan(world, *args, **options):
    return world.json("plan", world.order(), *args, **options)


def test_a_floor_binds_any_workflow(world):
    world.configure(floor=PROVEN)
    world.policy(floor={"deliver": "change.files < 9 or change.files >= 9"})
    assert "floor" in plan(world, "--workflow", "quick", expect=2)["error"]["message"]
    world.rfsm("check", "quick", expect=1)
    run = world.run()
    revised = world.json("revise", run["run"], "Once more.", expect=3)
    for each in (run, revised):
        rules = world.events(each, "sealed")[0]["data"]["plan"]["workflow"]["floor"]["deliver"]
        assert len(rules) == 3 and PROVEN["deliver"] in rules
    world.configure(floor={"delivr": "true"})
    assert "deliver" in plan(world, expect=2)["error"]["hint"]


def test_shared_rules_are_trusted_pinned_kept_and_sealed(world):
    config = dict(workflow="team", floor=PROVEN, protected=["db/"], tests=["sh check.sh"],
                  budget={"rounds": 2, "tokens": 9000}, hosts=["a.example.invalid"])
    include = share(world, config, {
        "workflows/team.yaml": TEAM, "workflows/prompts/review.md": "Be exact. {{criteria}}",
        "workflows/team.test.yaml": "version: 1\nworkflow: team\ninclude: standard\nscenarios: []"})
    world.commit({".rfsm/config.yaml": yaml.safe_dump(dict(
        include=include, protected=["api/"], budget={"rounds": 5},
        floor={"test": "probe.read_only"}))})
    assert "shared rules" in plan(world, expect=2)["error"]["message"]
    assert [r["kind"] for r in world.json("trust", "--list")] == ["include"]
    assert not (world.state / "shared").exists()
    assert [(r["kind"], r["granted"]) for r in world.json("trust")] == [
        ("include", True), ("host", True)]

    moved = share(world, {"tests": ["true"]})
    sealed = world.events(world.run(), "sealed")[0]["data"]["plan"]
    assert sealed["include"] == include and set(sealed["floor"]) == {"deliver", "test"}
    assert sealed["protected"][:2] == ["db/", "api/"] and sealed["tests"][0]["run"] == "sh check.sh"
    assert (sealed["budget"]["rounds"], sealed["budget"]["tokens"]) == (5, 9000)
    assert sealed["workflow"]["states"]["reviewing"]["do"][0]["prompt"].startswith("Be exact.")
    assert include["commit"][:12] in world.rfsm("plan", world.order()).stdout
    assert "shared" in [w["origin"] for w in world.json("workflows") if w["name"] == "team"]
    world.rfsm("test", "team")

    shutil.rmtree(include["git"])
    assert include["git"] in world.rfsm("plan", world.order()).stdout
    world.configure(include=moved)
    assert "cannot fetch the shared rules" in plan(world, expect=2)["error"]["message"]
    world.configure(include={**include, "git": include["git"] + "2"})
    assert "rfsm trust" in plan(world, expect=2)["error"]["hint"]


@pytest.mark.parametrize("change, says", [
    ({"commit": "main"}, "40 digits"), ({"git": "--upload-pack=x"}, "would clone"),
    ({"git": "ext::sh -c x"}, "would clone"), ({"git": "../rules"}, "would clone"),
    ({"git": "https://me:word@example.invalid/r"}, "leave the login out"),
    ({"path": "../config.yaml"}, "from that repository's root"),
    ({"path": "other.yaml"}, "has no other.yaml"), ({"path": "rules/link"}, "is a link"),
    ({"path": "./rules/nested.yaml"}, "`include` of their own"),
    ({"path": "rules/wrong.yaml"}, "rules/wrong.yaml:2"),
])
def test_an_include_that_cannot_be_used(world, change, says):
    nested = yaml.safe_dump({"include": {"git": "/a", "commit": "a" * 40, "path": "b"}})
    (world.root / "shared/rules").mkdir(parents=True)
    (world.root / "shared/rules/link").symlink_to(world.config / "config.yaml")
    include = share(world, {}, {"nested.yaml": nested, "wrong.yaml": "version: 1\ntsts: []\n"})
    world.configure(include={**include, **change})
    assert says in world.rfsm("trust", expect=2).stderr
