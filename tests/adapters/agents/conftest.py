import shutil

import pytest

from rig import Rig


@pytest.fixture(scope="session")
def unpacked(tmp_path_factory):
    """One cache folder for all tests: Copilot unpacks hundreds of megabytes into it."""
    folder = tmp_path_factory.mktemp("cache")
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def rig(world, unpacked):
    made = Rig(world, unpacked)
    with made.model:
        yield made
        made.released.set()
    assert not made.model.refused, "a program tried to reach its vendor"
