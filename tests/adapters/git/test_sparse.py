"""A clone that has only a part of the files, and of their contents."""
import pytest

from world import RIGHT

LINES = "".join(f"line {n}\n" for n in range(9))


@pytest.fixture(params=["--sparse-index", "--no-sparse-index"])
def clone(request, world):
    world.commit({f"far/{name}": name + LINES for name in ("edited", "gone", "same")})
    world.git("config", "uploadpack.allowFilter", "true")
    path = world.root / "clone"
    world.git("clone", "-q", "--filter=blob:none", "--sparse", f"file://{world.repo}", path)
    world.git("sparse-checkout", "set", request.param, ".rfsm", cwd=path)
    world.writer(f"{RIGHT}; echo more >> far/edited; rm far/gone; echo new > far/new")
    return path


def test_the_card_says_what_will_be_fetched_before_it_is(world, clone):
    for _ in range(2):
        assert "partial clone lacks 3 of" in world.rfsm("plan", world.order(), cwd=clone).stdout
    assert "partial clone lacks 3 of" in world.rfsm("run", world.order(), "--yes", cwd=clone).stdout
    assert "partial" not in world.rfsm("plan", world.order(), cwd=clone).stdout


def test_apply_brings_in_what_it_changes_outside_the_cone(world, clone):
    world.run(cwd=clone)
    world.rfsm("apply", "--dry-run", cwd=clone)
    assert not (clone / "far").exists()
    for _ in range(2):
        world.rfsm("apply", cwd=clone)
        assert sorted(world.git("status", "--porcelain", "-uall", cwd=clone).split("\n")) == [
            " D far/gone", "?? answer.txt", "?? far/new", "M far/edited"]
    assert (clone / "far/edited").read_text() == f"edited{LINES}more\n"
    assert not (clone / "far/same").exists()
    assert world.git("diff", "--cached", cwd=clone) == ""


def test_a_later_commit_outside_the_cone_is_still_the_users_edit(world, clone):
    world.run(cwd=clone)
    world.commit({"far/edited": f"mine{LINES}"})
    world.git("pull", "-q", cwd=clone)
    assert "far/edited" in world.rfsm("apply", cwd=clone, expect=1).stderr
    world.rfsm("apply", "--merge", cwd=clone)
    assert (clone / "far/edited").read_text() == f"mine{LINES}more\n"
