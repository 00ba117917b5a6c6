"""Going on from a run: with no text, from the user's commits, and on a newer base."""
import pytest

from adapters.forge.delivered import publish
from second_pass import (OBEDIENT, add_remote, add_signer, commit_on, files_of, order_to,
                         parents_of, verifies)
from world import RIGHT, verdict

LINES = "".join(f"line {number}\n" for number in range(1, 21))


def test_with_no_text_the_writer_gets_the_failing_tests(world):
    world.writer("echo 41 > answer.txt")
    failed = world.run("--rounds", 1, expect=1)
    world.agent("second", f"grep -q 'not 42' && grep -qx 41 answer.txt && {RIGHT}")
    done = world.json("revise", "--yes", "--writer", "second", "--rounds", 2,
                      "--accept", "It ends in a newline.")
    assert done["state"] == "delivered" and failed["run"] != done["run"]
    assert [c["id"] for c in done["criteria"]] == ["AC1", "AC2", "AC3"]
    assert done["criteria"][2]["text"] == "It ends in a newline."
    assert world.events(done)[0]["data"]["plan"]["budget"]["rounds"] == 2


def test_with_no_text_the_writer_gets_the_failed_criteria(world):
    world.reviewer(verdict("fail", "it lacks a comma"))
    world.run("--rounds", 1, expect=1)
    world.reviewer(verdict())
    world.writer("grep -q 'it lacks a comma' && echo , > comma.txt")
    done = world.json("revise", "--yes")
    assert files_of(world, done["branch"]) == {"answer.txt": "42", "comma.txt": ","}
    assert "nothing open" in world.rfsm("revise", "--yes", expect=2).stderr


def test_it_starts_from_the_users_commits_and_keeps_them(world):
    world.writer(OBEDIENT)
    first = world.run(order=order_to(world, "a"))
    mine = commit_on(world, first["branch"], {"mine.txt": "mine\n"})
    assert mine[:12] in world.rfsm("revise", first["run"], "do: true", expect=3).stdout
    done = world.json("revise", first["run"], "do: cp mine.txt b.txt", "--yes")
    assert files_of(world, done["branch"]) == {"a.txt": "a", "b.txt": "mine", "mine.txt": "mine"}
    assert parents_of(world, done["branch"]) == [mine]
    assert sorted(done["changed"]) == ["a.txt", "b.txt", "mine.txt"]
    assert world.git("rev-parse", first["branch"]) == mine


def test_commits_made_after_a_failed_revision_join_its_work(world):
    world.writer(OBEDIENT)
    first = world.run(order=order_to(world, "a"))
    world.json("revise", "do: echo 41 > answer.txt; echo b > b.txt", "--rounds", 1, "--yes",
               expect=1)
    commit_on(world, first["branch"], {"mine.txt": "mine\n"})
    done = world.json("revise", "do: rm answer.txt", "--yes")
    assert set(files_of(world, done["branch"])) == {"a.txt", "b.txt", "mine.txt"}


def clash(world):
    """A delivered run, and a trunk that has since changed the same line."""
    world.commit({"list.txt": "one\n"})
    world.writer(OBEDIENT)
    first = world.run(order=order_to(world, "a", "grep -q ours list.txt || echo ours >> list.txt"))
    return first, world.commit({"list.txt": "one\ntheirs\n"})


def test_a_conflict_goes_to_the_writer(world):
    first, trunk = clash(world)
    done = world.json("revise", "--base", "trunk", "--yes")
    assert files_of(world, done["branch"]) == {"list.txt": "one\ntheirs\nours"}
    assert (done["base"], parents_of(world, done["branch"])) == (trunk, [trunk])
    for role in ("writer", "reviewer"):
        assert "both sides changed the same lines" in world.prompts(done, role)[0]


@pytest.mark.parametrize("deed", [
    "true", "sed -i '/^<</d' list.txt", "sed -i '/rfsm:/d' list.txt", "sed -i 's/^/  /' list.txt",
    "mv list.txt moved.txt"])
def test_no_marker_is_delivered(world, deed):
    clash(world)
    world.writer(deed)
    failed = world.json("revise", "--base", "trunk", "--rounds", 1, "--yes", expect=None)
    assert failed["outcome"] != "success" and not failed["branch"]
    assert "conflict marker" in world.rfsm("status").stdout
    assert world.rfsm("recheck", "--yes", expect=None).returncode != 0


def test_a_writer_that_leaves_a_marker_gets_another_round(world):
    clash(world)
    world.writer("[ $RFSM_ROUND = 1 ] || { grep -q 'conflict marker' && echo both > list.txt; }")
    done = world.json("revise", "--base", "trunk", "--yes")
    assert files_of(world, done["branch"]) == {"list.txt": "both"}


def test_clashes_that_have_no_lines_are_named_and_lose_nothing(world):
    world.commit({"gone.txt": LINES, "blob.txt": b"\0base", "old.txt": LINES.upper()})
    world.writer(OBEDIENT)
    world.run(order=order_to(world, "a", "echo more >> gone.txt; printf '\\0ours' > blob.txt; "
                                         "echo MORE >> old.txt; echo ours > spot.txt"))
    world.commit({"gone.txt": None, "blob.txt": b"\0theirs", "old.txt": None,
                  "new.txt": LINES.upper(), "spot.txt/in": "theirs\n"})
    world.writer("true")
    done = world.json("revise", "--base", "trunk", "--yes")
    assert files_of(world, done["branch"]) == {
        "gone.txt": f"{LINES}more", "blob.txt": "\0ours", "new.txt": f"{LINES.upper()}MORE",
        "spot.txt/in": "theirs", "spot.txt~clash": "ours"}
    [prompt] = world.prompts(done)
    assert all(name in prompt for name in ("gone.txt", "blob.txt", "spot.txt~clash"))


def test_a_published_run_merges(world):
    first, trunk = clash(world)
    remote = add_remote(world)
    publish(world, first)
    done = world.json("revise", first["run"], "--base", "trunk", "--yes")
    assert parents_of(world, done["branch"]) == [first["commit"], trunk]
    publish(world, done)
    assert world.git("rev-parse", first["branch"], cwd=remote) == done["commit"]


def test_a_new_base_brings_its_rules(world):
    first = world.run()
    world.configure(tests=["sh check.sh", "test -e more.txt -o ! -e answer.txt"])
    failed = world.json("recheck", first["run"], "--base", "trunk", "--yes", expect=1)
    assert failed["reason"] == "tests_failed"


@pytest.mark.parametrize("how", ["committed", "amended", "renamed", "rebased", "merged"])
def test_recheck_takes_the_branch_as_it_stands(world, how):
    key = add_signer(world)
    first = world.run()
    branch = first["branch"]
    commit_on(world, branch, {"mine.txt": "mine\n"}, *["--amend"] * (how == "amended"))
    if how == "renamed":
        world.git("branch", "-m", branch, branch := "my/name")
    if how in ("rebased", "merged"):
        world.commit({"other.txt": "other\n"})
        world.git("switch", "-q", branch)
        world.git("rebase" if how == "rebased" else "merge", "trunk")
        world.git("switch", "-q", "trunk")
    tip, remote = world.git("rev-parse", branch), add_remote(world)
    world.git("branch", "-D", branch, cwd=remote)
    assert "recheck" in world.rfsm("publish", first["run"], "--dry-run", expect=2).stderr

    world.writer("exit 1")
    done = world.json("recheck", first["run"], "--yes")
    assert (done["branch"], done["commit"]) == (branch, tip)
    assert sorted(done["changed"]) == ["answer.txt", "mine.txt"]
    assert [call["role"] for call in world.notes(done, "call")] == ["reviewer"]
    assert verifies(world, key, done["run"], tip, "--target", "trunk")
    assert not verifies(world, key, first["run"], tip)
    publish(world, done)
    assert world.git("rev-parse", branch, cwd=remote) == tip


@pytest.mark.parametrize("files, words", [
    ({"answer.txt": "41\n"}, "not 42"),
    ({"notes.txt": "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> trunk\n"}, "conflict markers"),
    ({"notes.txt": "a\n=======\nb\n>>>>>>> trunk\n"}, "conflict markers")])
def test_recheck_refuses_a_bad_touch_up(world, files, words):
    first = world.run()
    mine = commit_on(world, first["branch"], files)
    done = world.rfsm("recheck", "--yes", expect=1)
    assert words in done.stdout + done.stderr
    assert world.git("branch", "--format=%(objectname)", "--list", "rfsm/*") == mine
    assert len([call for call in world.notes(None, "call") if call["role"] == "writer"]) == 1


def test_recheck_moves_a_change_that_has_no_conflict(world):
    first, _ = clash(world)
    assert "rfsm revise" in world.rfsm("recheck", "--base", "trunk", "--yes", expect=1).stderr
    trunk = world.commit({"list.txt": "one\n", "other.txt": "other\n"})
    done = world.json("recheck", first["run"], "--base", "trunk", "--yes")
    assert parents_of(world, done["branch"]) == [trunk] and done["changed"] == ["list.txt"]


def test_committed_markers_are_not_forgotten(world):
    first = world.run()
    commit_on(world, first["branch"], {"notes.txt": "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> x\n"})
    world.writer("exit 1")
    assert not world.json("revise", "--rounds", 1, "--yes", expect=None)["branch"]
    commit_on(world, first["branch"], {"other.txt": "other\n"})
    assert "notes.txt" in world.rfsm("recheck", "--yes", expect=1).stderr


def test_a_change_that_was_applied_in_place_has_nothing_to_recheck(world):
    world.run("--in-place")
    assert "no branch" in world.rfsm("recheck", "--yes", expect=2).stderr
