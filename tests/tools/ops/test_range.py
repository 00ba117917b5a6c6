"""`verify --range` over the histories that merges leave, as a fresh clone sees them."""
import pytest

from team import add_remote, enrol
from world import World

LINES = "".join(f"{n}\n" for n in range(40))


def deliver(world, line, *revise, key="author"):
    """A change to one line of the same file as all others, whose attestation is pushed."""
    world.writer(f"sed -i 's/^{line}$/changed {line}/' lines.txt")
    run = world.json("revise", *revise, "--yes") if revise else world.run()
    world.rfsm("attest", "--push", "--key", world.keys[key])
    return run


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    world = World(tmp_path_factory.mktemp("range"))
    signers = enrol(world, "author", "stranger").splitlines(keepends=True)[0]
    world.start = world.commit({".rfsm/allowed_signers": signers, "lines.txt": LINES})
    add_remote(world)
    world.runs = [deliver(world, line) for line in (0, 5, 10, 15)]
    world.unknown = deliver(world, 20, key="stranger")
    world.first = deliver(world, 25)
    world.revised = deliver(world, 26, world.first["run"], "And the next line.")
    return world


def history(world):
    world.git("switch", "-qC", "tried", world.start)
    return world


def check(world, folder, *args, expect):
    """Pushes only that branch, so that the clone has no delivered commit that was not merged."""
    world.git("push", "-qf", "origin", "tried")
    world.git("clone", "-q", "--no-local", "--single-branch", "-b", "tried", world.root / "origin",
              folder / "clone")
    result = world.json("verify", "--range", f"{world.start}..", *args,
                        cwd=folder / "clone", expect=expect, env={"HOME": str(folder)})
    return result, [commit["standing"] for commit in reversed(result["commits"])]


def squash(world, run):
    world.git("merge", "-q", "--squash", run["branch"])
    return world.commit({}, "Squashed")


def test_every_kind_of_merge(team, tmp_path):
    forward, merged, squashed, rebased = history(team).runs
    team.git("merge", "-q", "--ff-only", forward["branch"])
    team.git("merge", "-q", "--no-ff", "--no-edit", merged["branch"])
    squash(team, squashed)
    team.git("cherry-pick", rebased["commit"])
    # A revision that was pushed as a second commit, and then rebased.
    second = team.git("commit-tree", "-p", team.first["commit"], "-m", "Revised",
                      team.revised["tree"])
    team.git("cherry-pick", f"{team.start}..{second}")
    result, standings = check(team, tmp_path, expect=0)
    assert standings == ["verified", "verified", "merge"] + ["verified"] * 4
    assert result["commits"][0]["run"] == team.revised["run"]


def test_what_rides_along_is_named(team, tmp_path):
    one, other, third, _ = history(team).runs
    by_hand = team.commit({"lines.txt": LINES.replace("39", "by hand")}, "By \x1b[31mhand")
    team.git("merge", "-q", "--squash", one["branch"])
    padded = team.commit({"extra": "unseen\n"})
    team.git("merge", "-q", "--squash", other["branch"])
    merged = (team.repo / "lines.txt").read_text()
    undoing = team.commit({"lines.txt": merged.replace("by hand", "39")})
    stranger = squash(team, team.unknown)
    squash(team, third)
    holder = f"refs/rfsm/attestations/{third['commit']}"
    team.git("push", "-q", "origin", f"{holder}:refs/rfsm/attestations/copy")
    team.git("revert", "--no-edit", "HEAD")
    reverted = team.git("rev-parse", "HEAD")
    again = squash(team, third)
    result, _ = check(team, tmp_path, expect=1)
    assert result["skipped"][::-1] == [by_hand, padded, undoing, stranger, reverted, again]
    assert result["commits"][3]["fault"]["code"] == "signature"
    said = team.rfsm("verify", "--range", f"{team.start}..tried", "--no-fetch", expect=1).stdout
    assert "6 of 7 commits" in said and "By hand" in said


def test_a_merge_is_no_better_than_what_it_brings(team, tmp_path):
    one, other, *_ = history(team).runs
    by_hand = team.commit({"mine": "1\n"})
    team.git("switch", "-qC", "side", one["commit"])
    aside = team.commit({"theirs": "1\n"})
    team.git("switch", "-q", "tried")
    team.git("merge", "-q", "--no-edit", "side")
    team.git("merge", "-q", "--no-commit", other["branch"])
    evil = team.commit({"smuggled": "1\n"})
    result, standings = check(team, tmp_path, expect=1)
    assert set(result["skipped"]) == {by_hand, aside, evil}
    assert (standings.count("merge"), standings.count("verified")) == (1, 2)


def test_each_commit_is_held_to_the_rules_before_it(team, tmp_path):
    one, other, *_ = history(team).runs
    squash(team, one)
    stricter = team.configure(tests=["sh check.sh", "test -s README.md"])
    late = squash(team, other)
    result, _ = check(team, tmp_path, "--rerun", expect=1)
    assert result["skipped"] == [late, stricter]
    assert result["commits"][0]["fault"]["code"] == "rules"


def test_a_merge_cannot_undo_the_branch_or_bring_back_its_old_signers(team, tmp_path):
    one = history(team).runs[0]
    revoked = team.commit({".rfsm/allowed_signers": "\n"})
    ours = team.git("commit-tree", "-p", team.start, "-p", revoked, "-m", "Ours", one["tree"])
    team.git("reset", "-q", "--hard", ours)
    assert check(team, tmp_path, expect=1)[0]["skipped"] == [ours, revoked]

    team.git("reset", "-q", "--hard", one["commit"])
    team.git("merge", "-q", "--no-edit", revoked)
    result = team.json("verify", "--range", f"{revoked}..tried", expect=1)
    assert result["skipped"] == [one["commit"]]


def test_broken_rules_do_not_hide_the_rest(team, tmp_path):
    broken = history(team).configure(workflow="nowhere")
    after = squash(team, team.runs[0])
    result, _ = check(team, tmp_path, expect=1)
    assert result["skipped"] == [after, broken]
    assert "nowhere" in result["commits"][0]["fault"]["message"]


def test_a_stack_an_odd_name_and_a_conflict_that_was_rechecked(world, tmp_path_factory):
    world.start = world.commit({".rfsm/allowed_signers": enrol(world, "author")})
    add_remote(world)

    def attest(run):
        world.rfsm("attest", run["run"], "--push", "--key", world.keys["author"])
        return run
    world.writer("touch \"$(printf 'caf\\351')\"")
    lower = attest(world.run())
    world.writer("echo mine > README.md")
    upper = attest(world.run("--base", lower["run"]))
    world.writer("echo theirs > README.md")
    rival = world.run()
    squash(world, lower)
    world.git("cherry-pick", upper["commit"])
    world.git("switch", "-q", rival["branch"])
    world.git("merge", "-q", "--no-edit", "-X", "ours", "trunk")
    world.git("switch", "-q", "trunk")
    world.git("branch", "tried", attest(world.json("recheck", rival["run"], "--yes"))["commit"])
    statuses = check(world, tmp_path_factory.mktemp("fresh"), expect=0)[1]
    assert sorted(statuses) == ["part"] + ["verified"] * 3


@pytest.mark.parametrize("args, says", [
    (["--range", "trunk"], "not a range"), (["--range", "a...b"], "not a range"),
    (["--range", "trunk..trunk~1"], "has no commits"), (["--range", "nowhere..trunk"], "nowhere"),
    (["--range", "trunk~1..trunk", "--commit", "trunk"], "either"),
    (["--commit", "trunk", "--rerun"], "--target"),
])
def test_bad_input(team, args, says):
    assert says in team.rfsm("verify", *args, expect=2).stderr
