"""The settings that only Copilot has."""
import pytest

from scripted_model import Shell, Text, steps


@pytest.mark.parametrize("settings", [{"deny_tools": ["shell(touch)"]},
                                      {"allow_tools": ["write", "shell(echo)"]}],
                         ids=["denied", "not-allowed"])
def test_a_tool_that_the_policy_withholds_does_not_run(world, rig, settings):
    rig.use(writer="copilot", **settings)
    rig.write = steps(Shell("touch forbidden"), Shell("echo 42 > answer.txt"), Text("done"))
    run = world.run()
    assert run["changed"] == ["answer.txt"]
    [(setting, tools)] = settings.items()
    claim = rig.calls(run, "writer")[0]["policy"][setting]
    assert tools[-1] in claim["value"] and claim["level"] == "encoded"


def test_it_gets_its_own_token_and_never_the_forges(world):
    """A stand-in, since the real program would take the token to its vendor."""
    world.env.update(COPILOT_GITHUB_TOKEN="its-own", GH_TOKEN="forge", GITHUB_TOKEN="forge")
    program = world.write(world.root / "bin/copilot", """#!/bin/sh
[ "$1" != --version ] || exec echo 1.0
echo "$COPILOT_GITHUB_TOKEN/$GH_TOKEN/$GITHUB_TOKEN" | tr a-z A-Z >&2
exit 1
""", 0o755)
    world.policy(writer="copilot", agents={**world.settings["agents"],
                                           "copilot": {"program": str(program)}})
    run = world.run("--rounds", 1, expect=1)
    assert world.notes(run, "call")[0]["stderr"] == "ITS-OWN//"
