"""`rfsm ci`, the revisions made from CI and comments, and the `ship` workflow."""
import pytest

from adapters.forge import delivered
from adapters.forge.delivered import publish
from adapters.forge.standin import DROP, PROJECT, TOKEN, GitHub, GitLab, Server
from tools.mcp.mcp_client import Client
from world import RFSM, wait_for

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


def test_gitlab_counts_child_pipelines_and_knows_an_outage(ready, gitlab):
    commit = ready.delivered["commit"]

    def trigger(status, below, *jobs, project=1, **fields):
        return job("parts", status, **fields, downstream_pipeline=gitlab.pipeline(
            commit, below, *jobs, source="parent_pipeline", project=project))

    def judge(status, verdict, *jobs):
        gitlab.pipeline(commit, status, *jobs)
        return ci(ready, verdict)

    def red(**fields):
        return job("unit", "failed", log=b"the real error\n", **fields)

    judge("success", "pending", trigger("success", "running", job("unit", "running")))
    jobs = judge("success", "failed",
                 trigger("success", "success", trigger("success", "failed", red())))
    assert jobs["parts: parts: unit"]["log"] == "the real error\n"
    # With a `strategy`, the trigger and its pipeline share the child's fate.
    jobs = judge("failed", "failed", trigger("failed", "failed", red()))
    assert set(jobs) == {"parts", "parts: unit"}
    with Client([RFSM, "mcp", "forge"], env=ready.env) as client:
        parent = len(gitlab.pipelines)
        [listed] = client.call("get_pipeline_jobs", project=PROJECT, pipeline_id=parent)["items"]
    assert (listed["name"], listed["downstream_pipeline_id"]) == ("parts", parent - 1)
    judge("failed", "errored",
          trigger("failed", "failed", red(failure_reason="no_updates_running")))
    judge("success", "passed", trigger("failed", "failed", red(), allow_failure=True))
    judge("success", "passed", trigger("success", "failed", red(), project=2))
    jobs = judge("failed", "failed", job("parts", "failed", downstream_pipeline=None,
                                         failure_reason="downstream_pipeline_creation_failed"))
    assert jobs["parts"]["log"] == "downstream_pipeline_creation_failed"

    outages = ["stuck_pending_with_matching_runners", "stuck_pending_no_matching_runners",
               "no_updates_canceling", "runner_external_dependency_failure", "runner_interrupted",
               "runner_configuration_error", "job_router_failure", "one_of_a_later_release"]
    faults = ["script_failure", "job_execution_timeout", "server_timeout_running"]
    jobs = judge("failed", "failed",
                 *[job(name, "failed", failure_reason=name) for name in outages + faults])
    assert {name: found["status"] for name, found in jobs.items()} == {
        **dict.fromkeys(outages, "errored"), **dict.fromkeys(faults, "failed")}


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


@pytest.mark.parametrize("kind", [GitLab, GitHub])
def test_what_runs_after_a_failure_does_not_push_it_out_of_the_log(ready, kind):
    end = (b"section_end:1700000042:step_script\r\x1b[0K" if kind is GitLab else
           b"2030-01-01T00:00:00.0Z ##[error]Process completed with exit code 1.")
    log = (b"section_start:1700000000:step_script\r\n##[error]an allowed one\n" + b"noise\n" * 9000
           + b"the real error\n" + end + b"\n" + b"database: checkpoint\n" * 60000 + b"the end\n")
    with kind(ready) as forge, Server() as forge.store:
        forge.store.answer = lambda request: (200, log)
        publish(ready, ready.delivered)
        forge.pipeline(ready.delivered["commit"], "failed" if kind is GitLab else "failure",
                       {"name": "unit", "log": log,
                        **({"status": "failed"} if kind is GitLab else {"conclusion": "failure"})})
        kept = ci(ready, "failed")["unit"]["log"]
    assert "noise\nthe real error\n" in kept and kept.endswith("the end\n") and len(kept) <= 12000


def test_github_with_a_token_that_cannot_read_checks(ready):
    commit = ready.delivered["commit"]
    with GitHub(ready) as forge, Server() as forge.store:
        forge.fine_grained = True
        publish(ready, ready.delivered)
        forge.pipeline(commit, "failure", {"name": "unit", "conclusion": "failure"})
        assert set(ci(ready, "failed")) == {"unit", "other apps' checks"}
        forge.pipeline(commit, "success", {"name": "unit", "conclusion": "success"})
        assert set(ci(ready, "passed")) == {"unit"}
        forge.requests[0]["mergeable_state"] = "unknown"
        ci(ready, "pending")
        del forge.requests[0]["mergeable_state"]
        forge.checks = [{"conclusion": "failure"}]
        assert "forges.home.ignore_checks" in ready.rfsm("ci", expect=2).stderr
        forge.configure(ignore_checks=True)
        ci(ready, "passed")

        # A limit that no header shows is waited out, and is not blamed on the token.
        limit = 403, {"message": "You have exceeded a secondary rate limit."}
        forge.fail_once("/pulls/1", limit)
        assert ready.json("status")["since"]["unread"].endswith("try again in 1m")
        forge.fail_once("/actions/runs", limit)
        process = ready.spawn("ci", "--wait", "--json")
        wait_for(lambda: not forge.faults, "the limit")
        process.terminate()
        assert '"interrupted"' in process.communicate()[0]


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
