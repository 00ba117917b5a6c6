"""After a delivery: what a merge closes, what `status` knows, and publishing once more."""
import threading

import pytest

from adapters.forge import delivered
from adapters.forge.delivered import publish
from adapters.forge.standin import DROP, PROJECT, GitHub, GitLab
from world import verdict

ready = delivered.ready


def status(world, run):
    """What has happened since, and the commands that are suggested."""
    text = world.rfsm("status", run["run"]).stdout
    steps = [line.split()[1] for line in text.partition("Next:\n")[2].splitlines()]
    return world.json("status", run["run"]).get("since"), steps[1:], text


@pytest.mark.parametrize("kind, page", [(GitLab, "-/issues/7"), (GitHub, "issues/7")])
def test_a_merge_closes_the_source_alone_and_a_revision_gets_a_new_request(world, kind, page):
    world.configure(commit={"subject": "fix: {{title}}"})
    with kind(world) as forge:
        world.reviewer(verdict(evidence=f"answer.txt:1 fixes #2, #3; closes {forge.url}/{PROJECT}/"
                                        "issues/4"))
        order = world.order(source_id=f"{forge.url}/{PROJECT}/{page}")
        order.write_text(order.read_text().replace("Give the answer", "#6, and fix #5"))
        first = world.run(order=order)
        assert "Closes     team/app#7" in world.rfsm("publish", "--dry-run").stdout
        url = publish(world, first)["publication"]["url"]
        world.git("switch", "-q", "--detach", first["commit"])
        theirs = world.commit({"theirs.txt": "a reviewer's suggestion\n"})
        world.git("push", "-q", forge.bare, f"{theirs}:refs/heads/{first['branch']}")
        world.git("switch", "-q", "trunk")
        world.git("reflog", "expire", "--expire=all", "--all")
        world.git("prune")
        forge.accept(1)
        assert forge.closed_issues == {"team/app#7"}

        said = world.rfsm("publish", first["run"], expect=2).stderr
        assert f"was merged into trunk: {url}" in said and "new request" in said
        assert forge.branches() == {}

        world.writer("echo 42 > answer.txt; echo more > more.txt")
        second = world.json("revise", first["run"], "More.", "--yes")
        preview = world.json("publish", "--dry-run")
        assert preview["merged"] == url and "--base origin/trunk" in str(preview["items"])
        world.git("fetch", "-q")
        third = world.json("recheck", second["run"], "--base", "origin/trunk", "--yes")
        assert "clash" not in world.rfsm("publish", "--dry-run").stdout
        for _ in range(2):
            assert publish(world, third)["publication"]["number"] == 2
        assert forge.branches() == {third["branch"]: third["commit"]}
        assert world.git("diff", "--name-only", f"origin/trunk...{third['commit']}") == "more.txt"


@pytest.mark.parametrize("kind", [GitLab, GitHub])
def test_status_follows_the_request_and_works_without_the_forge(ready, kind):
    run = ready.delivered
    with kind(ready) as forge:
        publish(ready, run)
        since, steps, _ = status(ready, run)
        assert (since["request"], since["moved"], steps) == ("open", False, ["ci"])
        forge.pipeline(run["commit"], "success")
        ready.rfsm("ci")
        assert status(ready, run)[1] == []

        ready.git("fetch", "-q")
        later = ready.git("commit-tree", "trunk^{tree}", "-p", "trunk", "-m", "On", cwd=forge.bare)
        ready.git("branch", "-f", "trunk", later, cwd=forge.bare)
        since, steps, text = status(ready, run)
        assert (since["moved"], steps) == (True, ["recheck"]) and "trunk has moved" in text

        forge.requests[0]["state"] = "closed"
        since, steps, text = status(ready, run)
        assert (since["request"], steps) == ("closed", ["revise"]) and "was closed" in text
        assert "is closed: reopen it" in ready.rfsm("publish", "--dry-run").stdout
        forge.fail_once("GET /api", DROP)
        assert "was closed, as of" in ready.rfsm("status").stdout

        forge.accept(1)
        since, steps, text = status(ready, run)
        assert (since["request"], steps) == ("merged", ["clean"]) and "was merged" in text
        assert forge.closed_issues == set()  # its source is issue 7 of another tracker
        ready.git("fetch", "-q")
        ready.git("branch", "-D", run["branch"])
        assert "was merged" in ready.rfsm("publish", expect=2).stderr
    since = status(ready, run)[0]
    assert (since["request"], since["upstream_in"]) == ("merged", "origin/trunk")
    assert "unread" not in since and "moved" not in since


def test_status_does_not_wait_for_a_forge_that_hangs(ready):
    with GitLab(ready) as forge:
        publish(ready, ready.delivered)
        over = threading.Event()
        forge.answer = lambda request: over.wait() and DROP
        forge.seen.clear()
        since = ready.json("status")["since"]
        over.set()
    assert "timed out" in since["unread"] and "request" not in since and len(forge.seen) == 1


def test_a_commit_that_missed_the_merge_gets_a_request_of_its_own(ready):
    run = ready.delivered
    with GitLab(ready) as forge:
        publish(ready, run)
        ready.writer("echo more > more.txt")
        second = ready.json("revise", run["run"], "More.", "--yes")
        assert status(ready, run)[0]["continued_by"] == second["run"]
        publish(ready, second)
        ready.git("branch", "-f", run["branch"], run["commit"], cwd=forge.bare)
        forge.accept(1)
        since, steps, text = status(ready, second)
        assert since["left_out"] and steps == ["publish"] and "without this commit" in text
        assert publish(ready, second)["publication"]["number"] == 2


def test_status_suggests_nothing_that_is_done(ready):
    run = ready.delivered
    assert status(ready, run)[:2] == (None, ["land", "apply", "publish"])
    ready.rfsm("apply")
    assert status(ready, run)[1] == ["land", "publish"]
    ready.git("stash", "-u")
    ready.commit({"later.txt": "more\n"})
    assert status(ready, run)[0] == {"target": "trunk", "moved": True}
    ready.rfsm("land", "--yes")
    since, steps, _ = status(ready, run)
    assert (since["landed_in"], steps) == ("trunk", ["status", "clean"]) and "moved" not in since
    recheck = {"run": since["continued_by"]}
    assert status(ready, recheck)[1] == ["publish", "clean"]
    ready.rfsm("clean", "--merged")
    assert status(ready, recheck)[1] == []
