import sys

import pytest

from world import SOURCE

sys.path.append(str(SOURCE / "tests/adapters/sandbox"))
from places import IMAGE, Podman, Sshd  # noqa: E402


@pytest.fixture(params=["bubblewrap", "container", "target"])
def place(request, world, tmp_path_factory):
    """The arguments of a run whose commands are confined there, and may start only `sh`."""
    if request.param == "target":
        (world.root / "lab").mkdir()
        sshd = Sshd(world.root / "lab", {})
        request.addfinalizer(sshd.cut)
        world.policy(targets={"lab": {"host": "lab", "root": str(sshd.home / "rfsm"),
                                      "ssh_config": str(sshd.config), "allow": ["sh"]}})
        return ["--target", "lab"]
    if request.param == "container":
        world.env.update(Podman(tmp_path_factory.mktemp("pod")).env)
        world.policy(container={"image": IMAGE, "allow": ["sh"]})
    else:
        world.policy(allow_executables=["sh"])
    return []
