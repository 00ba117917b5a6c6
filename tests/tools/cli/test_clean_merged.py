"""`rfsm clean --merged`."""
import pytest

from test_live import control
from world import RIGHT, make_key

LINES = "".join(f"line {n}\n" for n in range(30))


@pytest.fixture
def deliver(world):
    """Gives a run whose branch changes one line of notes.txt, and adds answer.txt."""
    world.commit({"notes.txt": LINES})

    def deliver(line, *args):
        world.writer(f"{RIGHT}; sed -i 's/^line {line}$/& changed/' notes.txt")
        return world.run(*args, order=world.order(name=f"{line}.md"))
    return deliver


def commit_on(world, run, files):
    world.git("switch", "-q", run["branch"])
    world.commit(files)
    world.git("switch", "-q", "trunk")


def squash(world, run):
    world.git("merge", "-q", "--squash", run["branch"])
    world.commit({})


def branches(world):
    return set(world.git("branch", "--format=%(refname:short)").split())


def test_every_way_of_merging_counts(world, deliver):
    runs = forward, merged, squashed, picked, rebased, waiting = [
        deliver(line) for line in range(0, 30, 5)]
    world.git("merge", "-q", "--ff-only", forward["branch"])
    world.git("merge", "-q", "--no-edit", merged["branch"])
    commit_on(world, squashed, {"touch-up.txt": "mine\n"})
    squash(world, squashed)
    world.git("cherry-pick", picked["commit"])
    world.git("rebase", "-q", "trunk", rebased["branch"])
    world.git("switch", "-q", "trunk")
    world.git("merge", "-q", "--ff-only", rebased["branch"])
    world.commit({"notes.txt": "All of it is written anew.\n"})
    world.git("branch", "rfsm/not-a-runs")
    tips = {run["branch"]: world.git("rev-parse", run["branch"]) for run in runs[:-1]}

    with control(world) as client:
        tried = client.call("clean_merged", dry_run=True)
    assert {fate["branch"]: fate["commit"] for fate in tried["deleted"]} == tips
    assert len(branches(world)) == 8
    assert len(world.json("clean", "--merged", forward["run"])["deleted"]) == 1
    said = world.rfsm("clean", "--merged").stdout
    for run in runs[1:-1]:
        assert f"deleted {run['branch']} ({tips[run['branch']][:12]}): its work is in trunk" in said
    assert f"kept {waiting['branch']}: its work is not in trunk" in said
    assert branches(world) == {"trunk", waiting["branch"], "rfsm/not-a-runs"}


def test_what_is_still_in_use_stays(world, deliver):
    runs = added, undone, open_, rebasing, reused = [deliver(line) for line in range(0, 25, 5)]
    for run in runs:
        squash(world, run)
    commit_on(world, added, {"more.txt": "mine\n"})
    commit_on(world, undone, {"answer.txt": None})
    for run in open_, rebasing:
        world.git("worktree", "add", "-q", world.root / run["run"], run["branch"])
    world.git("-c", "sequence.editor=echo break >", "rebase", "-qi", "HEAD~",
              cwd=world.root / rebasing["run"])
    world.git("branch", "-D", reused["branch"])
    world.git("branch", reused["branch"])

    result = world.json("clean", "--merged")
    reasons = {fate["run"]: fate["reason"] for fate in result["kept"]}
    assert not result["deleted"] and len(branches(world)) == 6
    assert reasons[added["run"]] == reasons[undone["run"]] == (
        "your later commits on it are not in trunk")
    assert reasons[open_["run"]] == f"it is checked out in {world.root / open_['run']}"
    assert rebasing["run"] in reasons and reused["run"] not in reasons
    assert "no --force" in world.rfsm("clean", "--merged", "--force", expect=2).stderr


def test_a_stack_lands_upstream_and_its_runs_outlive_their_branches(world, deliver):
    key = make_key(world.root / "key")
    signers = world.write(world.root / "signers", f"me {key.with_suffix('.pub').read_text()}")
    world.git("clone", "-q", "--bare", world.repo, world.root / "origin")
    world.git("remote", "add", "origin", world.root / "origin")
    world.git("push", "-qu", "origin", "trunk")
    first = deliver(0)
    second = deliver(10, "--base", first["branch"])
    patch = world.rfsm("diff", second["run"]).stdout
    world.git("switch", "-qc", "elsewhere")
    for run in first, second:
        squash(world, run)
    assert not world.json("clean", "--merged")["deleted"]
    world.git("push", "-q", "origin", "elsewhere:trunk")
    world.git("switch", "-q", "trunk")
    deleted = world.json("clean", "--merged")["deleted"]
    assert [fate["landed_in"] for fate in deleted] == ["origin/trunk"] * 2

    world.rfsm("clean")
    world.git("reflog", "expire", "--expire=now", "--all")
    world.git("gc", "-q", "--prune=now")
    assert world.json("status", second["run"])["commit"] == second["commit"]
    assert world.rfsm("diff", second["run"]).stdout == patch
    signed = world.rfsm("attest", first["run"], "--key", key).stdout
    proof = world.write(world.root / "proof", signed)
    world.rfsm("verify", proof, "--commit", "origin/trunk~", "--signers", signers)
    for run in first, second:
        world.rfsm("apply", run["run"])
    assert world.git("diff", "origin/trunk", "--", "notes.txt") == ""
