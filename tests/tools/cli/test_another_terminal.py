"""A run that goes on where its programs or variables are missing waits, and says which."""
import pytest

from world import WRONG_THEN_RIGHT


@pytest.fixture
def first(world):
    """The variables of a terminal whose PATH has `checker`, and another `grep`."""
    world.write(world.root / "bin/checker", "#!/bin/sh\nsh check.sh\n", 0o755)
    world.write(world.root / "bin/grep", '#!/bin/sh\n[ "$1" = --mine ] || /bin/grep "$@"\n', 0o755)
    world.policy(pass_env=["FLAVOUR", "NEVER_SET"])
    return {"PATH": f"{world.root}/bin:/usr/bin:/bin", "FLAVOUR": "mint", "CC": "own-cc"}


@pytest.mark.parametrize("test, lost, named", [
    ("checker", "PATH", "bin/checker"),
    ("sh outer.sh", "PATH", "bin/checker"),
    ("python3 outer.py", "PATH", "bin/checker"),
    ("grep --mine", "PATH", "bin/grep"),
    ('test "$FLAVOUR"', "FLAVOUR", "the variable FLAVOUR"),
    ('test "$CC"', "CC", "the variable CC"),
])
@pytest.mark.parametrize("verb", ["approve", "resume"])
def test_it_waits_and_spends_no_round(world, first, verb, test, lost, named):
    world.commit({"outer.sh": "checker\n",
                  "outer.py": "import subprocess as s; s.run('checker')\n"})
    world.configure(tests=[test])
    second = {name: value for name, value in first.items() if name != lost}
    if verb == "approve":
        run = world.approve(world.json("run", world.order(), env=first, expect=3), env=second,
                            expect=3)
    else:
        world.run("--until", "testing", env=first, expect=3)
        run = world.json("resume", env=second, expect=3)
    assert run["pending"]["kind"] == "unavailable" and named in run["pending"]["message"]
    assert "NEVER_SET" not in run["pending"]["message"]
    assert world.json("resume", env=first)["rounds"] == 1


def test_another_path_is_no_excuse_for_a_failing_test(world, first):
    world.writer(WRONG_THEN_RIGHT)
    run = world.json("run", world.order(), env=first, expect=3)
    assert world.approve(run, env={"FLAVOUR": "", "CC": ""})["rounds"] == 2


def test_a_program_that_is_missed_in_silence_costs_no_round(world, first):
    world.commit({"outer.sh": "checker >/dev/null 2>&1\n"})
    world.configure(tests=["sh outer.sh"])
    world.writer(WRONG_THEN_RIGHT)
    run = world.json("run", world.order(), env=first, expect=3)
    assert world.approve(run, env={"FLAVOUR": "", "CC": ""})["rounds"] == 2
