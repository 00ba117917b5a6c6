"""What `rfsm log --follow` tells of each real program."""
import pytest

from rig import BACKENDS
from scripted_model import Shell, Text, Write, steps

TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


@pytest.mark.parametrize("backend", BACKENDS)
def test_each_deed_is_told_once_while_the_call_goes_on(world, rig, backend):
    deeds = steps(Write("answer.txt", "42\n"), Shell("echo looking around"),
                  Text(f"It is done.\n\x1b[2JThe key is {TOKEN}"))

    def write(request):
        if len(request.results) == 2:
            rig.hang(request)
        return deeds(request)

    rig.use(backend)
    rig.write = write
    child, run = rig.start()
    follower, said = world.spawn("log", run, "--follow"), []
    for line in follower.stdout:
        if "write | " in line:
            said.append(line.split(" | ", 1)[1].strip())
        if "looking around" in line:
            assert "+42" in world.rfsm("diff").stdout
            rig.released.set()
    assert follower.wait() == 0 and rig.finish(child)["state"] == "delivered"
    for words in "answer.txt", "echo looking around":
        assert sum(words in line for line in said) == 1, said
    assert said[-2] == "It is done." and said[-1].startswith("The key is ")
    assert TOKEN[4:] not in said[-1]
