"""`rfsm ci`, the revisions made from CI and comments, and the `ship` workflow."""
import pytest

from adapters.forge import delivered
from adapters.forge.delivered import publish
from adapters.forge.standin import DROP, TOKEN, GitHub, GitLab, Server
from world import wait_for

ready = delivered.ready
STATUSES = {"passed": 0, "failed": 1, "errored": 1, "none": 1, "pending": 3}
KEEP_PROMPT = "cat > prompt.txt; echo 42 > answer.txt"


def ci(world, status, *args):
    result = world.json("ci", *args, expect=STATUSES[status])
    assert result["status"] == status
    return {job["name"]: job for job in result["jobs"]}


def job(name, status, **fields):
    return {"name": name, "status": status, "allow_failure": False, **fields}


@pytest.fixture
def gitlab(ready):
    with GitLab(ready) as forge:
        publish(ready, ready.delivered)
        yield forge


def test_gitlab_counts_only_the_pushed_commit(ready, gitlab):
    commit = ready.delivered["commit"]
    gitlab.pipeline(ready.delivered["base"], "success", job("unit", "success"))
    gitlab.pipeline("d" * 40, "success", ref="refs/merge-requests/1/merge")
    assert ci(ready, "none") == {}
    assert "no CI has run" in ready.rfsm("revise", "--from-ci", expect=2).stderr

    gitlab.pipeline(commit, "skipped")
    ci(ready, "none")
    gitlab.pipeline(commit, "manual", job("unit", "success"), job("deploy", "manual"))
    ci(ready, "pending")
    gitlab.pipeline(commit, "failed", job("unit", "failed", failure_reason="runner_system_failure"))
    ci(ready, "errored")
    assert "runner broke" in ready.rfsm("revise", "--from-ci", expect=2).stderr
    gitlab.pipeline(commit, "failed", job("unit", "success"))  # as when a downstream one fails
    assert ci(ready, "failed")["pipeline 6"]["status"] == "failed"
    gitlab.pipeline(commit, "success", job("unit", "success"), job("docs", "success"),
                    job("lint", "failed", allow_failure=True))
    assert ci(ready, "passed")["lint"]["optional"]

    gitlab.parents = {"e" * 40: [ready.delivered["base"], commit]}
    gitlab.pipeline("e" * 40, "failed", job("merged", "failed"), ref="refs/merge-requests/1/merge")
    ci(ready, "failed")


def test_an_audit_sees_the_publication_as_part_of_its_run(ready, gitlab):
    assert ready.json("evidence")["ci"] is None
    gitlab.pipeline(ready.delivered["commit"], "failed", job("unit", "failed"))
    ci(ready, "failed")
    pack = ready.json("evidence")
    assert pack["publication"]["commit"] == ready.delivered["commit"]
    assert pack["ci"]["status"] == "failed"
    for workflow in ("standard", "publish"):
        assert len(ready.json("replay", "--all", "--workflow", workflow)["runs"]) == 1


def test_a_failed_log_is_a_bounded_masked_tail(ready, gitlab):
    log = b"noise\n" * 200000 + f"\x1b[31m{TOKEN}\x1b[0m \xff\0 the real error\n".encode("latin-1")
    gitlab.pipeline(ready.delivered["commit"], "failed", job("a", "success"), job("b", "success"),
                    job("unit", "failed", log=log), job("gone", "failed"))
    gitlab.fail_once("jobs/4/trace", (404, {"message": "404 Not found"}))
    jobs = ci(ready, "failed")
    tail = jobs["unit"]["log"]
    assert tail.startswith("noise\n") and tail.endswith("the real error\n") and len(tail) <= 12000
    assert TOKEN not in tail and "\x1b" not in tail
    assert "cannot be read" in jobs["gone"]["log"] and jobs["a"]["log"] is None
    assert f"rfsm revise {ready.delivered['run']} --from-ci" in ready.rfsm("ci", expect=1).stdout


def test_waiting_ends_with_the_verdict(ready, gitlab):
    gitlab.pipeline(ready.delivered["commit"], "running", job("unit", "running"))
    ci(ready, "pending", "--timeout", "1ms")
    gitlab.seen.clear()
    process = ready.spawn("ci", "--wait")
    wait_for(lambda: [r for r in gitlab.seen if "ref" in r.query], "the end of the first look")
    gitlab.fail_once("/jobs", DROP)
    gitlab.pipeline(ready.delivered["commit"], "success", job("unit", "success"))
    assert process.wait() == 0 and "CI passed" in process.stdout.read()
    assert gitlab.faults == []


def test_github_joins_workflows_checks_and_statuses(ready):
    commit = ready.delivered["commit"]
    with GitHub(ready) as forge, Server() as store:
        forge.store = store
        publish(ready, ready.delivered)
        assert forge.requests[0]["draft"] is True
        assert forge.requests[0]["title"] == "[app] Give the answer"
        forge.pipeline(ready.delivered["base"], "success")
        ci(ready, "none")
        forge.pipeline(commit, None, {"name": "first", "conclusion": "success"})
        ci(ready, "pending")
        forge.pipeline(commit, "failure", {"name": "unit", "conclusion": "failure"})
        assert ci(ready, "failed")["unit"]["log"] == "kept elsewhere\n"
        assert [r.headers["Authorization"] for r in store.seen] == [None]

        forge.pipeline(commit, "success", {"name": "nightly", "conclusion": "failure"})
        check = {"head_sha": commit, "status": "completed", "conclusion": "failure"}
        forge.checks = [{**check, "name": "nightly", "app": {"slug": "github-actions"}}]
        assert ci(ready, "passed")["nightly"]["optional"]
        forge.statuses = [{"context": name, "state": state} for name, state in
                          [("a", "success"), ("b", "success"), ("c", "pending")]]
        ci(ready, "pending")
        forge.checks.append({**check, "name": "scan", "app": {"slug": "scanner"},
                             "output": {"summary": "two faults"}})
        assert ci(ready, "failed")["scan"]["log"] == "two faults"

        user = {"user": {"login": "reviewer"}}
        forge.comments = [{**user, "body": "Overall: shorter."}]
        forge.reviews = [{**user, "body": "Unsent.", "state": "PENDING"},
                         {**user, "body": "", "state": "APPROVED"},
                         {**user, "body": "Needs work.", "state": "CHANGES_REQUESTED"}]
        forge.remarks = [{**user, "body": "Why 42?", "path": "answer.txt", "line": 1}]
        waiting = ready.json("revise", "--from-comments", expect=3)
        text = ready.events(waiting, "sealed")[0]["data"]["plan"]["revision"]["text"]
        assert all(part in text for part in ["shorter", "Needs work", "answer.txt:1", "Why 42?"])
        assert "Unsent" not in text


def test_comments_reach_the_writer_once_and_update_the_same_request(ready, gitlab):
    note = {"author": {"username": "reviewer"}, "system": False}
    gitlab.comments += [
        {**note, "body": "added 1 commit", "system": True},
        {**note, "body": "Settled already.", "resolved": True},
        {**note, "body": "Say why.", "position": {"new_path": "answer.txt", "new_line": 1}}]
    gitlab.requests[0]["description"] += "\n\nA person's own remark."
    ready.writer(KEEP_PROMPT)
    first = ready.delivered
    second = ready.json("revise", first["run"], "--from-comments", "--yes")
    prompt = ready.git("show", f"{second['branch']}:prompt.txt")
    assert "answer.txt:1" in prompt and "Say why." in prompt
    assert "added 1 commit" not in prompt and "Settled" not in prompt

    publish(ready, second)
    [(branch, tip)] = gitlab.branches().items()
    assert (branch, ready.git("rev-parse", f"{tip}^")) == (first["branch"], first["commit"])
    [request] = gitlab.requests
    assert second["run"] in request["description"] and first["run"] not in request["description"]
    assert request["description"].endswith("A person's own remark.")
    done = ready.rfsm("revise", second["run"], "--from-comments", expect=2)
    assert "no open comment" in done.stderr


def test_ship_asks_again_for_each_tree_until_ci_is_green(world):
    def judge(commit):
        if "mended.txt" in world.git("ls-tree", commit):
            forge.pipeline(commit, "success", job("unit", "success"))
        else:
            forge.pipeline(commit, "failed", job("unit", "failed", log=b"needs mended.txt\n"))

    world.writer("grep -q 'needs mended.txt' && env > mended.txt; echo 42 > answer.txt")
    world.policy(pass_env=["FORGE_TOKEN"])
    with GitLab(world) as forge:
        forge.on_push = judge
        first = world.run("--workflow", "ship", expect=3)
        assert first["pending"]["kind"] == "authorize" and forge.branches() == {}
        second = world.approve(first, expect=3)
        [red] = forge.branches().values()
        assert second["pending"]["digest"] != first["pending"]["digest"]
        run = world.approve(second)
        assert (run["state"], run["rounds"]) == ("shipped", 2)
        [green] = forge.branches().values()
        assert world.git("rev-parse", f"{green}^") == red and len(forge.requests) == 1
        assert TOKEN not in world.git("show", f"{green}:mended.txt")
        assert world.json("replay", run["run"])["ok"]
        ci(world, "passed")


def test_a_revision_is_under_todays_policy(ready):
    def revised():
        run = ready.json("revise", ready.delivered["run"], "More.", expect=3)
        return ready.events(run, "sealed")[0]["data"]["plan"]

    first, same = ready.events(type="sealed")[0]["data"]["plan"], revised()
    assert {key for key in first if first[key] != same[key]} == {"revision", "start"}

    ready.agent("writer", "true", pass_env=["NEW"])
    ready.policy(budget={"rounds": 1, "test_timeout": "1s"}, protected=["answer.txt"],
                 pass_env=["NEW"], floor={"deliver": "change.files > 0"})
    plan = revised()
    assert (plan["budget"]["rounds"], plan["tests"][0]["timeout"]) == (1, 1000)
    assert plan["writer"]["pass_env"] == plan["sandbox"]["pass_env"] == ["NEW"]
    assert "answer.txt" in plan["protected"]
    assert "change.files > 0" in str(plan["workflow"]["floor"])

    ready.policy(floor={"deliver": "tests.status == passed"})
    assert "floor" in ready.rfsm("revise", ready.delivered["run"], "More.", expect=2).stderr
