"""`rfsm land` moves a branch forward, and only to a tree that was tested."""
import pytest

from second_pass import OBEDIENT, commit_on, files_of, order_to
from tools.cli.test_terminal import Terminal


def trunk(world):
    return world.git("rev-parse", "trunk")


def test_it_asks_first_and_keeps_uncommitted_edits(world):
    run = world.run()
    world.write("README.md", "Mine.\n")
    world.write("staged.txt", "staged\n")
    world.git("add", "staged.txt")
    assert world.json("land", expect=3)["next"] and trunk(world) == run["base"]
    assert world.json("land", "--yes") == {
        "branch": "trunk", "commit": run["commit"], "runs": [run["run"]], "next": None}
    assert (world.repo / "answer.txt").read_text() == "42\n"
    assert world.git("status", "--short").split() == ["M", "README.md", "A", "staged.txt"]
    assert world.json("land", "--yes")["runs"] == []


@pytest.mark.parametrize("typed, landed", [("y\n", True), ("\n", False)])
def test_at_a_terminal(world, typed, landed):
    run = world.run()
    terminal = Terminal(world, "land")
    terminal.expect("Land it?")
    terminal.type(typed)
    assert (terminal.child.wait() == 0) == (trunk(world) == run["commit"]) == landed


@pytest.mark.parametrize("kind", ["edited", "untracked", "ignored"])
def test_a_file_of_the_users_in_the_way_stops_it(world, kind):
    if kind == "edited":
        world.commit({"a.txt": "old\n"})
    world.writer(OBEDIENT)
    run = world.run(order=order_to(world, "a"))
    world.git("config", "merge.autoStash", "true")
    world.write("a.txt", "mine\n")
    if kind == "ignored":
        world.write(".git/info/exclude", "a.txt\n")
    assert "a.txt" in world.rfsm("land", "--yes", expect=1).stderr
    assert (trunk(world), (world.repo / "a.txt").read_text()) == (run["base"], "mine\n")


def test_a_branch_that_is_not_checked_out_moves_alone(world):
    run = world.run()
    world.git("switch", "-qc", "elsewhere")
    world.rfsm("land", "--yes")
    assert trunk(world) == run["commit"] and world.git("rev-parse", "HEAD") == run["base"]
    assert not (world.repo / "answer.txt").exists()


def test_a_moved_branch_is_tested_with_the_change_first(world):
    world.run()
    world.commit({"other.txt": "other\n"})
    [recheck] = world.json("land", "--yes")["runs"]
    assert files_of(world, "trunk") == {"answer.txt": "42", "other.txt": "other"}
    tested = {note["tree"] for note in world.notes(recheck, "command")}
    assert world.git("rev-parse", "trunk^{tree}") in tested
    assert world.git("log", "--merges") == ""


def test_a_combination_that_fails_does_not_land(world):
    run = world.run()
    moved = world.commit({"check.sh": "[ ! -e answer.txt ] || grep -qx 43 answer.txt\n"})
    assert "has not landed" in world.rfsm("land", run["run"], "--yes", expect=1).stderr
    assert trunk(world) == moved


def test_a_commit_that_the_user_dropped_does_not_come_back(world):
    world.commit({"regret.txt": "oh\n"})
    world.run()
    world.git("reset", "-q", "--hard", "HEAD~")
    world.rfsm("land", "--yes")
    assert files_of(world, "trunk") == {"answer.txt": "42"}


def test_a_touch_up_is_rechecked_and_lands_as_it_is(world):
    run = world.run()
    mine = commit_on(world, run["branch"], {"mine.txt": "mine\n"})
    [recheck] = world.json("land", run["run"], "--yes")["runs"]
    assert trunk(world) == mine == world.json("status", recheck)["commit"]


def test_what_has_no_commit_or_no_branch_is_refused(world):
    world.git("switch", "-q", "--detach")
    run = world.run()
    assert "--onto" in world.rfsm("land", "--yes", expect=2).stderr
    assert world.json("land", "--onto", "trunk", "--yes")["commit"] == run["commit"]
    world.writer("echo 41 > answer.txt")
    world.run("--rounds", 1, expect=1)
    assert "delivered nothing" in world.rfsm("land", "--yes", expect=2).stderr


@pytest.mark.parametrize("base", [(), ("--base", "trunk")])
@pytest.mark.parametrize("deed, files", [
    ("rm debug.txt", {"a.txt": "good\nbad"}),
    ("rm debug.txt; echo b > b.txt", {"a.txt": "good\nbad", "b.txt": "b"}),
    ("echo good > a.txt", {"a.txt": "good", "debug.txt": "on"})])
def test_a_revision_of_what_has_landed_can_take_things_back(world, base, deed, files):
    world.commit({"a.txt": "good\n"})
    world.writer(OBEDIENT)
    world.run(order=order_to(world, "a", "echo bad >> a.txt; echo on > debug.txt"))
    world.rfsm("land", "--yes")
    later = world.json("revise", f"do: {deed}", *base, "--yes")
    assert later["branch"] in [kept["branch"] for kept in world.json("clean", "--merged")["kept"]]
    world.rfsm("land", later["run"], "--yes")
    assert files_of(world, "trunk") == files
    assert world.json("land", later["run"], "--yes")["runs"] == []
    assert world.json("clean", "--merged")["kept"] == []


def test_the_users_removal_lands_after_the_run_has(world):
    world.writer(OBEDIENT)
    run = world.run(order=order_to(world, "a", "echo a > a.txt; echo on > debug.txt"))
    world.commit({"other.txt": "other\n"})
    world.rfsm("land", "--yes")
    world.git("switch", "-q", run["branch"])
    world.commit({"debug.txt": None})
    world.git("switch", "-q", "trunk")
    assert [kept["branch"] for kept in world.json("clean", "--merged")["kept"]] == [run["branch"]]
    world.rfsm("land", run["run"], "--yes")
    assert files_of(world, "trunk") == {"a.txt": "a", "other.txt": "other"}


def test_what_was_reverted_or_reset_away_has_not_landed(world):
    run = world.run()
    world.rfsm("land", "--yes")
    world.git("revert", "--no-edit", "HEAD")
    assert world.json("land", "--yes")["runs"] and files_of(world, "trunk") == {"answer.txt": "42"}
    world.git("revert", "--no-edit", "HEAD")
    world.git("branch", "-f", run["branch"], "trunk")
    assert "nothing that" in world.rfsm("land", run["run"], "--yes", expect=1).stderr


def test_it_lands_the_run_that_was_named_and_says_what_it_leaves_out(world):
    run = world.run()
    world.git("branch", "experiment", run["branch"])
    commit_on(world, "experiment", {"risky.txt": "risky\n"})
    other = world.json("recheck", "--change", "experiment", "--yes")
    assert f"run {other['run']} is left out" in world.rfsm("land", run["run"], "--yes").stderr
    assert trunk(world) == run["commit"]
    world.rfsm("land", other["run"], "--yes")
    [gone] = world.json("clean", "--merged")["deleted"]
    assert gone["branch"] == run["branch"]


def test_commits_on_an_older_branch_are_named(world):
    world.writer(OBEDIENT)
    first = world.run(order=order_to(world, "a"))
    world.json("revise", "do: echo b > b.txt", "--yes")
    commit_on(world, first["branch"], {"mine.txt": "mine\n"})
    assert f"commits on {first['branch']} are left out" in world.rfsm("land", "--yes").stderr


def test_a_snapshot_of_the_users_edits_neither_lands_nor_is_cleaned_away(world):
    mine = world.write("mine.txt", "mine\n")
    run = world.run("--with-uncommitted")
    mine.unlink()
    assert "had not committed" in world.rfsm("land", "--yes").stderr
    world.rfsm("clean", "--merged")
    assert set(files_of(world, run["branch"])) - set(files_of(world, "trunk")) == {"mine.txt"}
