"""The names of branches and commits, sign-off, and hooks."""
import pytest

from adapters.forge.delivered import publish
from second_pass import add_remote

STYLE = {"branch": "{{source_id}}-{{slug}}", "subject": "feat: {{title}} ({{source_id}})",
         "signoff": True}


@pytest.mark.parametrize("where", ["configure", "policy"])
def test_a_commit_follows_the_teams_rules(world, where):
    getattr(world, where)(commit=STYLE)
    order = world.order(source_id="https://tracker.example.invalid/browse/APP-7")
    assert "APP-7-give-the-answer" in world.rfsm("plan", order).stdout
    run = world.run(order=order)
    assert run["branch"] == "APP-7-give-the-answer"
    assert world.git("log", "-1", "--format=%s|%(trailers:key=Signed-off-by)", run["branch"]) == (
        "feat: Give the answer (APP-7)|Signed-off-by: Test <test@example.invalid>")
    plain = world.run()
    assert plain["branch"] == "give-the-answer"
    assert world.git("log", "-1", "--format=%s", plain["branch"]) == "feat: Give the answer"


@pytest.mark.parametrize("ref", ["heads/mine", "heads/mine/below", "remotes/origin/mine",
                                 "tags/mine"])
def test_a_name_that_is_taken_gets_a_suffix(world, ref):
    add_remote(world)
    world.git("update-ref", f"refs/{ref}", "HEAD")
    run = world.run(order=world.order(branch="mine"))
    assert run["branch"] == "mine-2" and world.git("rev-parse", f"refs/{ref}") == run["base"]


def test_someone_elses_branch_on_the_remote_is_left_alone(world):
    remote = add_remote(world)
    run = world.run(order=world.order(branch="mine"))
    world.git("branch", "mine", "trunk", cwd=remote)
    publish(world, run)
    assert world.git("rev-parse", "mine", "mine-2", cwd=remote).split() == [
        run["base"], run["commit"]]


@pytest.mark.parametrize("style, words", [
    ({"branch": "a..b"}, "cannot be the name"), ({"branch": "-D"}, "cannot be the name"),
    ({"branch": "{{ticket}}"}, "ticket"), ({"subject": "{{source_id}}"}, "empty")])
def test_a_bad_pattern_starts_nothing(world, style, words):
    world.configure(commit=style)
    assert words in world.rfsm("run", world.order(), "--yes", expect=2).stderr
    assert world.events() == []


def test_a_title_stays_text(world):
    world.configure(commit={"branch": "x/{{title}}", "subject": "{{title}}"})
    run = world.run(order=world.order("# {{run}} $(id) ../..\n\n## Acceptance\n- It is.\n"))
    assert run["branch"] == "x/run-id"
    assert world.git("log", "-1", "--format=%s", run["branch"]) == "{{run}} $(id) ../.."


@pytest.mark.parametrize("folder", [".git/hooks", "hooks"])
def test_the_card_and_the_preview_say_that_hooks_do_not_run(world, folder):
    assert "hooks" not in world.rfsm("plan", world.order()).stdout.replace(str(world.root), "")
    add_remote(world)
    for name in ("pre-commit", "pre-push", "post-merge"):
        world.write(f"{folder}/{name}", f"#!/bin/sh\ntouch {world.root}/ran; exit 1\n", 0o755)
    world.git("config", "core.hooksPath", folder)
    run = world.run()
    for args in (("plan", world.order()), ("publish", "--dry-run")):
        words = " ".join(world.rfsm(*args).stdout.split())
        assert "hooks (pre-commit, pre-push) will not run" in words and "`tests`" in words
    publish(world, run)
    world.rfsm("land", run["run"], "--yes")
    assert not (world.root / "ran").exists()
