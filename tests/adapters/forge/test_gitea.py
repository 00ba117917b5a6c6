"""From an issue to a green pull request, on a real Gitea."""
import json
import socket
import subprocess
import urllib.request

import pytest

from adapters.forge.delivered import publish
from tools.mcp.mcp_client import Client, ToolError
from workflows.flows import MERGED
from world import RFSM, tool, verdict, wait_for

CONFIG = """
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
LFS_START_SERVER = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[oauth2]
ENABLED = false
[api]
MAX_RESPONSE_ITEMS = 2
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Error
"""

ISSUE = """The answer is missing.\r
\r
- [ ] `answer.txt` says 42.\r
- [x] Nothing else changes.\r
"""


class Gitea:
    """Has the private project dev/app, which holds the world's repository."""

    def __init__(self, world):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        folder = world.root / "gitea"
        world.write(folder / "custom/conf/app.ini", CONFIG.format(port=self.port))
        command = [tool("gitea"), "--work-path", folder]
        env = {**world.env, "HOME": str(folder)}
        self.process = subprocess.Popen([*command, "web"], env=env)
        world.children.append(self.process)
        wait_for(self.is_up, "Gitea")
        made = subprocess.run(
            [*command, "admin", "user", "create", "--username", "dev", "--random-password",
             "--email", "dev@example.invalid", "--must-change-password=false", "--access-token"],
            env=env, check=True, capture_output=True, text=True)
        self.token = next(word for word in made.stdout.split() if len(word) == 40)

        self.api("/user/repos", name="app", private=True, default_branch="trunk")
        self.remote = f"http://dev:{self.token}@127.0.0.1:{self.port}/dev/app.git"
        world.git("push", "-q", self.remote, "trunk")
        world.policy(forges={"home": {"kind": "gitea", "url": self.url, "projects": ["dev/app"],
                                      "token_env": "FORGE_TOKEN"}})
        world.env["FORGE_TOKEN"] = self.token
        wait_for(lambda: not self.api("/repos/dev/app")["empty"], "the push to be seen")

    def is_up(self):
        assert self.process.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def api(self, route, method=None, **body):
        request = urllib.request.Request(
            f"{self.url}/api/v1{route}", json.dumps(body).encode() if body else None,
            {"Authorization": f"token {self.token}", "Content-Type": "application/json"},
            method=method)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            return json.loads(reply.read() or "null")

    def status(self, commit, context, state, description=""):
        self.api(f"/repos/dev/app/statuses/{commit}", context=context, state=state,
                 description=description, target_url="/dev/app/actions/runs/1/jobs/0")


def check_reads(world, number):
    with Client([RFSM, "mcp", "forge"], env=world.env) as client:
        def call(tool, **arguments):
            return client.call(tool, project="dev/app", **arguments)

        assert client.call("gitlab_whoami")["login"] == "dev"
        assert [p["full_name"] for p in client.call("list_projects")["items"]] == ["dev/app"]
        access = call("check_project_access", required_files=["check.sh", "absent"])
        assert access["missing_files"] == ["absent"]
        assert "README.md" in [item["path"] for item in call("get_repository_tree")["items"]]
        below = call("get_repository_tree", path=".rfsm", recursive=True)["items"]
        assert [item["path"] for item in below] == [".rfsm/config.yaml"]
        assert "sh check.sh" in call("get_file", file_path=".rfsm/config.yaml")["content"]
        assert call("get_merge_request", iid=number)["base_ref"] == "trunk"
        assert "+42" in call("get_merge_request_diff", iid=number)["text"]
        assert call("get_pipelines")["items"] == []
        with pytest.raises(ToolError, match="does not offer"):
            call("search_code", query="42")


def check_merge(world, gitea, issue):
    """In the user's own clone: a review's comment, a merge, and a comment on the issue."""
    world.commit({".rfsm/workflows/merged.yaml": MERGED, ".rfsm/config.yaml": "version: 1\n"})
    world.git("push", "-q", gitea.remote, "trunk")
    world.git("remote", "add", "origin", f"{gitea.url}/dev/app.git")
    run = world.run("--workflow", "merged", order=world.order(source_id=issue), expect=3)
    child = world.spawn("approve", run["run"], "--digest", run["pending"]["digest"], "--json")
    [pushed] = wait_for(lambda: world.notes(run, "publication"), "the push")
    gitea.status(pushed["commit"], "unit", "success")
    run = json.loads(child.communicate()[0])
    route = f"/repos/dev/app/pulls/{pushed['number']}"
    for _ in range(2):
        world.approve(world.run("--workflow", "review-comment", "--change", run["branch"],
                                expect=3))
    [comment] = gitea.api(f"/repos/dev/app/issues/{pushed['number']}/comments")
    assert world.json("status")["run"] in comment["body"]

    wait_for(lambda: gitea.api(route)["mergeable"], "the forge's own check")
    run = world.approve(world.approve(run, expect=3))
    pull = gitea.api(route)
    assert (run["state"], pull["merged"], pull["head"]["sha"]) == ("merged", True, run["commit"])
    assert "This is merged" in gitea.api("/repos/dev/app/issues/1/comments")[0]["body"]


def check_closing(world, gitea):
    """A squash merge closes the source alone, and what comes later gets a new request."""
    bystander, source = (gitea.api("/repos/dev/app/issues", title=name) for name in "AB")
    other = f"fixes #{bystander['number']}"
    world.git("pull", "-q", gitea.remote, "trunk")
    world.git("lfs", "install")
    world.commit({".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n"})
    world.git("push", "-q", "--no-verify", gitea.remote, "trunk", "trunk:release/1")
    world.writer("echo large >> large.bin")
    world.reviewer(verdict(evidence=f"answer.txt:1 {other}"))
    order = world.order(source_id=source["html_url"])
    order.write_text(order.read_text().replace("Give the answer", f"This {other}"))
    run = world.run(order=order)
    first = publish(world, run, "--target", "release/1")["publication"]
    since = world.json("status")["since"]
    assert (since["request"], since["target"], since["moved"]) == ("open", "release/1", False)

    route = f"/repos/dev/app/pulls/{first['number']}"
    pull = wait_for(lambda: (found := gitea.api(route))["mergeable"] and found, "its own check")
    gitea.api(f"{route}/merge", Do="squash", MergeMessageField=pull["body"])
    wait_for(lambda: gitea.api(f"/repos/dev/app/issues/{source['number']}")["state"] == "closed",
             "the source to be closed")
    assert "the request was merged" in world.rfsm("status").stdout
    assert "was merged" in world.rfsm("publish", expect=2).stderr
    revised = world.json("revise", run["run"], "More.", "--yes")
    # Gitea gives the tip of a merged request's branch as its head.
    world.git("push", "-q", "--no-verify", gitea.remote, f"{revised['commit']}:{run['branch']}")
    second = publish(world, revised)["publication"]
    assert second["number"] > first["number"] and second["branch"] != first["branch"]
    gitea.api(f"/repos/dev/app/branches/{run['branch']}", "DELETE")
    assert "was merged" in world.rfsm("publish", run["run"], expect=2).stderr
    assert gitea.api(f"/repos/dev/app/issues/{bystander['number']}")["state"] == "open"


def test_from_an_issue_through_red_to_green(world):
    world.configure(merge_request={"draft": True})
    gitea = Gitea(world)
    issue = gitea.api("/repos/dev/app/issues", title="Give the answer", body=ISSUE)["html_url"]
    world.writer("cat > /tmp/prompt; echo 42 > answer.txt\n"
                 "grep -q 'wants mended.txt' /tmp/prompt && grep -q 'Say why' /tmp/prompt "
                 "&& echo because > mended.txt; true")
    desk = world.root / "desk"
    desk.mkdir()
    world.rfsm("new", "order.md", "--issue", issue, cwd=desk)
    first = world.run("--project", "dev/app", order="order.md", cwd=desk)
    assert [c["text"] for c in first["criteria"]] == ["`answer.txt` says 42.",
                                                      "Nothing else changes."]

    publish(world, first)
    [pull] = gitea.api("/repos/dev/app/pulls?state=all")
    red, route = pull["head"]["sha"], f"/repos/dev/app/pulls/{pull['number']}"
    assert pull["draft"] and issue in pull["body"] and first["run"] in pull["body"]
    world.rfsm("new", "review.md", "--issue", pull["html_url"], cwd=desk)
    assert f"> Source: {issue}" in (desk / "review.md").read_text()
    gitea.status(first["base"], "unit", "success")
    assert world.json("ci", first["run"], expect=1)["status"] == "none"
    gitea.status(red, "unit", "success")
    gitea.status(red, "unit", "failure", "the build wants mended.txt")
    for name in ["lint", "docs"]:
        gitea.status(red, name, "success")
    ci = world.json("ci", first["run"], expect=1)
    assert (ci["status"], len(ci["jobs"])) == ("failed", 3)
    assert ci["jobs"][0]["url"] == f"{gitea.url}/dev/app/actions/runs/1/jobs/0"
    gitea.api(f"{route}/reviews", event="COMMENT", body="Nearly.",
              comments=[{"path": "answer.txt", "new_position": 1, "body": "Say why."}])

    second = world.json("revise", first["run"], "--from-ci", "--from-comments", "--yes")
    assert "mended.txt" in second["changed"]
    green = world.notes(publish(world, second), "publication")[0]["commit"]
    [commit] = gitea.api(f"/repos/dev/app/git/commits/{green}")["parents"]
    assert commit["sha"] == red
    wait_for(lambda: gitea.api(route)["head"]["sha"] == green, "the request to follow its branch")
    assert second["run"] in gitea.api(route)["body"]
    gitea.status(green, "unit", "pending")
    assert world.json("ci", second["run"], expect=3)["status"] == "pending"
    gitea.status(green, "unit", "success")
    gitea.status(green, "style", "warning")
    assert world.json("ci", second["run"], "--wait")["status"] == "passed"

    check_reads(world, pull["number"])
    gitea.api(route, "PATCH", state="closed")
    assert "closed" in world.notes(publish(world, second), "notice")[0]["text"]
    assert len(gitea.api("/repos/dev/app/pulls?state=all")) == 1
    check_merge(world, gitea, issue)
    check_closing(world, gitea)
    assert gitea.token not in str(world.events())
