"""Orders that build on each other."""
import json

import pytest

from second_pass import OBEDIENT, files_of, order_to, parents_of


@pytest.fixture(autouse=True)
def obedient(world):
    world.writer(OBEDIENT)


def test_a_run_starts_from_another_and_lands_after_it(world):
    first = world.run(order=order_to(world, "a"))
    second = world.run("--base", first["run"], order=order_to(world, "b", "cp a.txt b.txt"))
    assert (second["base"], second["changed"]) == (first["commit"], ["b.txt"])
    assert world.json("land", "--yes")["runs"] == [first["run"], second["run"]]
    assert files_of(world, "trunk") == {"a.txt": "a", "b.txt": "a"}


def test_a_stack_goes_in_order_and_is_not_done_twice(world):
    orders = [order_to(world, "a"), order_to(world, "b", "cp a.txt b.txt"),
              order_to(world, "c", "cp b.txt c.txt")]
    runs = world.json("run", *orders, "--stack", "--jobs", 3, "--yes")
    assert [run["base"] for run in runs[1:]] == [run["commit"] for run in runs[:2]]
    assert files_of(world, runs[2]["branch"]) == {"a.txt": "a", "b.txt": "a", "c.txt": "a"}
    for _ in ("before landing", "after it"):
        assert world.rfsm("run", *orders, "--stack", "--yes").stderr.count("Skipping") == 3
        world.rfsm("land", runs[2]["run"], "--yes")


def test_a_failure_holds_back_only_what_builds_on_it(world):
    bad = order_to(world, "bad", "echo 41 > answer.txt", budget={"rounds": 1})
    order_to(world, "a", after=["bad.md"])
    order_to(world, "b", after=["a.md"])
    order_to(world, "free")
    done = world.rfsm("run", bad.parent, "--yes", "--json", expect=1)
    failed, free = json.loads(done.stdout)
    assert (failed["state"], free["changed"]) == ("rejected", ["free.txt"])
    assert done.stderr.count("Held back") == 2

    mended = world.json("revise", failed["run"], "do: echo 42 > answer.txt", "--yes")
    runs = world.json("run", bad.parent, "--yes")
    assert [run["run"] for run in (runs[0], runs[3])] == [mended["run"], free["run"]]
    assert set(files_of(world, runs[2]["branch"])) == {"answer.txt", "a.txt", "b.txt"}


def test_an_order_after_two_starts_from_their_merge(world):
    order_to(world, "a")
    order_to(world, "b")
    last = order_to(world, "c", "cat a.txt b.txt > c.txt", after=["a.md", "b.md"])
    a, b, c = world.json("run", last.parent, "--yes", "--jobs", 2)
    assert set(parents_of(world, c["base"])) == {a["commit"], b["commit"]}
    assert len(world.json("land", c["run"], "--yes")["runs"]) == 3
    assert files_of(world, "trunk") == {"a.txt": "a", "b.txt": "b", "c.txt": "a\nb"}


def test_two_that_clash_hold_back_the_next(world):
    order_to(world, "a", "echo a > same.txt")
    order_to(world, "b", "echo b > same.txt")
    last = order_to(world, "c", after=["a.md", "b.md"])
    assert "clash in same.txt" in world.rfsm("run", last.parent, "--yes", expect=1).stderr
    assert len(world.json("list")) == 2


def test_an_order_by_itself_needs_the_ones_before_it(world):
    first, second = order_to(world, "a"), order_to(world, "b", after=["a.md"])
    assert "not been delivered" in world.rfsm("run", second, "--yes", expect=2).stderr
    delivered = world.run(order=first)
    assert world.run(order=second)["base"] == delivered["commit"]


@pytest.mark.parametrize("after, words", [("b.md", "each come after"), ("a.md", "after"),
                                          ("missing.md", "missing.md")])
def test_a_bad_after_starts_nothing(world, after, words):
    order_to(world, "b", after=["a.md"])
    folder = order_to(world, "a", after=[after]).parent
    assert words in world.rfsm("run", folder, "--yes", expect=2).stderr
    assert world.events() == []


def test_a_detached_stack_is_watched_to_its_end(world):
    orders = [order_to(world, name) for name in "abc"]
    world.rfsm("run", *orders, "--stack", "--yes", "--detach")
    world.rfsm("watch")
    assert [run["state"] for run in world.json("list")] == ["delivered"] * 3


def test_an_agents_work_never_meets_the_users_credentials(world):
    world.env["MY_TOKEN"] = "a-password-of-mine"
    world.write(world.home / ".npmrc", "//registry.invalid/:_authToken=a-password-of-mine\n")
    world.commit({"prepare.sh": "true\n"})
    world.configure(setup=["sh prepare.sh"])
    spy = order_to(world, "a", "echo 'cat ~/.npmrc | grep -c password-of; true' > prepare.sh")
    first = world.run(order=spy)
    second = world.run("--base", first["run"], order=order_to(world, "b"))
    outputs = [n["output"] for n in world.notes(second, "command") if "prepare" in n["run"]]
    assert outputs and {output.splitlines()[-1] for output in outputs} == {"0"}


def test_a_later_order_keeps_the_rules_on_the_card(world):
    loosen = "printf 'version: 1\\ntests: [\"true\"]\\n' > .rfsm/config.yaml"
    orders = [order_to(world, "a", loosen),
              order_to(world, "b", "echo 41 > answer.txt", budget={"rounds": 1})]
    [first] = world.json("run", *orders, "--stack", "--yes", expect=3)
    world.approve(first)
    assert world.json("run", *orders, "--stack", "--yes", expect=1)[1]["reason"] == "tests_failed"
