"""A run belongs to its repository, wherever that goes and whatever git collects."""
import shutil

import pytest

from world import RIGHT


def listed(world, folder):
    return [run["run"] for run in world.json("list", cwd=folder)]


def elsewhere(world, how):
    there = world.root / "there"
    if how == "worktree":
        world.git("worktree", "add", "-q", "--detach", there)
    elif how == "copy":
        shutil.copytree(world.repo, there, symlinks=True)
    else:
        world.repo.rename(there)
    return there


def collect(world):
    world.git("reflog", "expire", "--expire=now", "--all")
    world.git("gc", "-q", "--prune=now")


@pytest.mark.parametrize("how", ["rename", "copy", "worktree"])
def test_runs_are_found_and_applied_where_the_user_is(world, how):
    world.writer("echo 41 > answer.txt")
    rejected = world.run("--rounds", 1, expect=1)["run"]
    world.writer(RIGHT)
    delivered = world.run()["run"]
    there = elsewhere(world, how)
    assert listed(world, there) == [delivered, rejected]
    assert "+41" in world.rfsm("diff", rejected, cwd=there).stdout
    assert world.json("replay", rejected, cwd=there)["recomputed"] == 1
    assert world.json("plan", world.order("# New\n## Acceptance\n- x\n"), cwd=there)["version"] == 2
    assert world.json("apply", cwd=there)["folder"] == str(there)
    assert (there / "answer.txt").read_text() == "42\n"
    assert not (world.repo / "answer.txt").exists()
    revised = world.json("revise", rejected, "Say 42.", "--yes", cwd=there)
    assert world.git("show", f"{revised['branch']}:answer.txt", cwd=there) == "42"


@pytest.mark.parametrize("how", ["rename", "copy"])
@pytest.mark.parametrize("flags", [[], ["--in-place"]], ids=["branch", "in-place"])
def test_a_waiting_run_goes_on_in_the_new_place(world, how, flags):
    world.commit({".gitignore": "where\n"})
    world.configure(setup=["pwd > where"], tests=['test "$(cat where)" = "$PWD" && sh check.sh'])
    world.writer('[ "$(cat where)" = "$PWD" ] && git log && echo 4$RFSM_ROUND > answer.txt\n'
                 "touch round$RFSM_ROUND")
    world.run(*flags, "--until", "testing", expect=3)
    there = elsewhere(world, how)
    run = world.json("resume", cwd=there)
    assert run["changed"] == ["answer.txt", "round1", "round2"]
    assert (there / "answer.txt").exists() if flags else world.git(
        "show", f"{run['branch']}:answer.txt", cwd=there) == "42"
    if how == "copy":
        assert not world.git("status", "--porcelain") + world.git("branch", "--list", "rfsm/*")


@pytest.mark.parametrize("verb", ["diff", "clean"])
def test_a_look_from_a_copy_takes_no_work_from_the_original(world, verb):
    run = world.run("--until", "writing", expect=3)
    world.write(world.state / "runs" / run["run"] / "work/writer/files/draft", "by hand\n")
    world.rfsm(verb, cwd=elsewhere(world, "copy"))
    branch = world.json("resume", run["run"], cwd=world.home)["branch"]
    assert world.git("show", f"{branch}:draft") == "by hand"


def test_a_card_keeps_its_digest_when_the_repository_moves(world):
    run = world.json("run", world.order(), expect=3)
    there = elsewhere(world, "rename")
    assert f"Digest     {run['plan']}" in world.rfsm("status", cwd=there).stdout
    assert world.approve(run, cwd=there)["state"] == "delivered"


def test_another_repository_at_the_old_path_has_none_of_its_runs(world):
    run = world.run()["run"]
    there = elsewhere(world, "rename")
    world.git("init", "-q", world.repo, cwd=world.root)
    world.commit({"check.sh": "true\n"})
    assert listed(world, world.repo) == []
    assert "belongs to" in world.rfsm("apply", run, expect=2).stderr
    own = world.run()["run"]
    assert (listed(world, world.repo), listed(world, there)) == ([own], [run])
    assert "belongs to" in world.rfsm("apply", own, cwd=there, expect=2).stderr
    assert world.json("apply", cwd=there)["run"] == run


def test_each_worktree_means_its_own_latest_run(world):
    mine = world.run()["run"]
    there = elsewhere(world, "worktree")
    theirs = world.run(cwd=there)["run"]
    assert listed(world, world.repo) == listed(world, there) == [theirs, mine]
    assert [world.json("status", cwd=at)["run"] for at in (world.repo, there)] == [mine, theirs]
    world.git("worktree", "remove", there)
    assert "+42" in world.rfsm("diff", theirs).stdout


def test_runs_of_the_first_release_are_taken_over(world):
    there = elsewhere(world, "worktree")
    runs = [world.run(cwd=there)["run"], world.run("--until", "testing", expect=3)["run"]]
    for path in [world.repo / ".git/rfsm-runs", *world.state.glob("runs/*/root"),
                 *world.state.glob("runs/*/needs.json")]:
        path.unlink()
    assert listed(world, world.repo) == runs[::-1]
    moved = world.repo.rename(world.root / "moved")
    assert listed(world, moved) == runs[::-1]
    assert world.json("resume", cwd=moved)["state"] == "delivered"


def test_gc_takes_nothing_that_a_change_needs(world):
    world.git("switch", "-qc", "draft")
    world.commit({"drafts/one": "draft\n"})
    world.git("switch", "-q", "trunk")
    run = world.json("run", world.order(), "--change", "draft", expect=3)
    world.git("branch", "-D", "draft")
    collect(world)
    assert world.approve(run)["changed"] == ["answer.txt", "drafts/one"]


@pytest.mark.parametrize("dropped", ["before", "after"])
def test_clean_removes_the_refs_of_ended_runs_and_keeps_their_work(world, dropped):
    waiting = world.run("--until", "testing", expect=3)
    world.commit({"answer.txt": "40\n"})
    world.writer("echo 41 > answer.txt")
    ended = world.run("--rounds", 1, expect=1)["run"]
    if dropped == "before":
        world.git("reset", "-q", "--hard", "HEAD~")
    assert world.json("clean", "--dry-run")["refs"] == world.json("clean")["refs"] == 1
    assert world.git("for-each-ref", "--format=%(objectname)", "refs/rfsm") == waiting["base"]
    world.git("reset", "-q", "--hard", waiting["base"])
    collect(world)
    assert "-40\n+41" in world.rfsm("diff", ended).stdout
    assert world.json("resume", waiting["run"])["state"] == "delivered"
    world.rfsm("clean", cwd=world.home)
    assert not world.git("for-each-ref", "refs/rfsm")
