"""`comment` and `merge`, against stand-ins. test_gitea.py has them on a real forge."""
import re

import pytest

from adapters.forge.standin import DROP, PROJECT, GitHub, GitLab
from workflows.flows import MERGED, answering, ask, facts, fault, say, then, workflow
from world import verdict

MERGES = "PUT .*/merge$"


@pytest.fixture(params=[GitLab, GitHub])
def forge(world, request):
    world.commit({".rfsm/workflows/merged.yaml": MERGED})
    with request.param(world) as made:
        made.on_push = lambda *commits: [made.pipeline(c, "success") for c in commits]
        yield made


def await_merge(world, forge):
    order = world.order(source_id=f"{forge.url}/{PROJECT}/issues/7")
    run = world.approve(world.run("--workflow", "merged", order=order, expect=3), expect=3)
    assert run["pending"]["kind"] == "merge" and run["commit"] in str(run["pending"]["items"])
    return run


def merges(forge):
    return [r for r in forge.seen if re.search(MERGES, f"{r.command} {r.route}")]


def test_the_published_commit_is_merged_on_a_persons_word(world, forge):
    card = world.rfsm("plan", world.order(), "--workflow", "merged").stdout
    assert re.search(r"Forge +merges the request.*\n +comments on the order's issue", card)
    assert "Forge" not in world.rfsm("plan", world.order(), "--workflow", "ship").stdout
    run = await_merge(world, forge)
    assert not merges(forge)
    forge.fail_once(MERGES, DROP, after_acting=True)
    assert world.approve(run, expect=3)["pending"]["kind"] == "remote"
    run = world.json("resume", expect=3)
    assert len(merges(forge)) == 1 and not forge.comments
    asked = forge.requests[0]["asked"]
    assert asked["sha"] == run["commit"] and "squash" in str(asked)
    assert world.approve(run)["state"] == "merged"
    [comment] = forge.comments
    assert comment["place"] == "issues/7" and comment["body"].endswith("merged: `Give the answer`")
    assert re.search(r"Merged +http", world.rfsm("status").stdout) and world.json("replay")["ok"]


def push_more(world, forge, run):
    more = world.git("commit-tree", "-p", run["commit"], "-m", "More", run["tree"], cwd=forge.bare)
    world.git("update-ref", f"refs/heads/{run['branch']}", more, cwd=forge.bare)


def turn_red(world, forge, run):
    forge.pipeline(run["commit"], "failed" if forge.kind == "gitlab" else "failure")


def retarget(world, forge, run):
    forge.requests[0].update(target_branch="other", base={"ref": "other"})


@pytest.mark.parametrize("change, said", [
    (push_more, "no longer ends in"), (turn_red, "no longer green"), (retarget, "another target")])
def test_nothing_is_merged_after_a_change(world, forge, change, said):
    run = await_merge(world, forge)
    change(world, forge, run)
    run = world.approve(run, expect=4)
    assert run["reason"] == "not_merged" and said in run["notices"][0] and not merges(forge)


def test_the_floor_holds_and_a_no_is_a_no(world):
    with GitLab(world) as forge:
        world.commit({".rfsm/workflows/merged.yaml": MERGED})
        forge.on_push = lambda *commits: [forge.pipeline(c, "success") for c in commits]
        await_merge(world, forge)
        assert world.json("decline", expect=1)["state"] == "cancelled" and not merges(forge)
    workflow(world, extends="ship", awaiting_ci={"do": ["await_ci", "merge"]})
    assert "the floor of `merge` in 'awaiting_ci' can be false, at ci.status" in fault(world)
    workflow(world, sealed={"do": ["comment", "approve"]})
    assert "the floor of `comment`" in fault(world)
    for text, said in ("Hi\n/merge", "starts with '/'"), ("```\n{{title}}\n```", "and a fence"):
        workflow(world, delivered={"do": ["deliver", {"action": "comment", "text": text}]})
        assert said in fault(world)


def test_a_review_posts_its_verdict_and_then_rewrites_it(world, forge):
    run = world.approve(world.run("--workflow", "ship", expect=3))
    forge.comments.append({"id": 1, forge.author: {"id": 2}, "body": "<!-- rfsm: verdict --> Mine"})
    review = "--workflow", "review-comment", "--change", run["branch"]
    world.reviewer(verdict("fail", "@everyone it is wrong"))
    waiting = world.run(*review, expect=3)
    assert world.approve(waiting, expect=1)["reason"] == "criteria_failed"
    body = forge.comments[1]["body"]
    assert body == f"<!-- rfsm: verdict -->\n\n{waiting['pending']['items'][1]}"
    assert "**Rejected.**" in body and "`@everyone it is wrong`" in body and run["commit"] in body

    world.reviewer(verdict())
    assert world.json("decline", world.run(*review, expect=3)["run"])["state"] == "accepted"
    assert forge.comments[1]["body"] == body
    order = world.order(source_id=run["publication"]["url"])
    judged = world.approve(world.run(*review[:3], run["commit"], order=order, expect=3))
    assert [c["body"].split()[4] for c in forge.comments] == ["Mine", "**Accepted.**"]

    world.git("checkout", "-q", run["branch"])
    newer = world.commit({"more": "x\n"})
    again = world.json("recheck", judged["run"], "--change", run["branch"], "--yes", expect=3)
    assert f"This is of commit {newer}" in again["pending"]["items"][1]


def test_with_no_remote_a_verdict_is_not_posted(world):
    world.git("checkout", "-qb", "feature")
    world.commit({"answer.txt": "42\n"})
    world.git("checkout", "-q", "trunk")
    run = world.run("--workflow", "review-comment", "--change", "feature")
    assert "No comment was posted" in run["notices"][0]


def test_an_agents_words_stay_text_and_with_no_place_nothing_is_asked(world):
    world.reviewer(answering(a=say(long="@all\n```\n/merge", short="@you `x`")))
    step = {"action": "comment", "on": "issue", "text": "{{a.short}} says: {{a.long}}"}
    own = workflow(world, first=then("done", ask("a", {"long": "text", "short": "text"}), step),
                   done={"end": "success"})
    run = world.run(*own, order=world.order(source_id="SHOP-7"))
    assert not facts(world, run, "comment")[0]["ok"]
    assert "No comment was posted" in run["notices"][0]
    with GitLab(world) as forge:
        order = world.order(source_id=f"{forge.url}/{PROJECT}/-/issues/7")
        world.approve(world.run(*own, order=order, expect=3))
    assert forge.comments[0]["body"].endswith(
        "`` @you `x` `` says: \n\n````\n@all\n```\n/merge\n````")
