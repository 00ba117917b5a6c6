"""The tools of `rfsm mcp control`, and what a model cannot do with them."""

import base64
import subprocess
import threading

import pytest
from adapters.forge.standin import PROJECT, GitLab
from mcp_client import Client, ToolError
from scripted_model import Call, ScriptedModel, Text, cli_env, steps
from world import NODE_MODULES, ORDER, RFSM, RIGHT, TIMEOUT, verdict, wait_for

YES = {"action": "accept", "content": {"decision": "approve"}}
NO = {"action": "accept", "content": {"decision": "decline"}}


def connect(world, *args, cwd=None, **options):
    return Client([RFSM, "mcp", "control", *args], env=world.env, cwd=cwd or world.repo, **options)


def approve(client, run):
    return client.call("approve", run=run["run"], digest=run["pending"]["digest"])


def settled(client, run):
    return wait_for(lambda: (now := client.call("status", run=run["run"], wait=20))
                    and now["status"] != "running" and now)


def channels(world, run, type="answered"):
    return [event["data"]["channel"] for event in world.events(run, type)]


def test_read_only_has_exactly_the_tools_that_are_marked_so(world):
    with connect(world) as client, connect(world, "--read-only") as reader:
        hints = {name: tool["annotations"] for name, tool in client.tools().items()}
        assert set(reader.tools()) == {name for name in hints if hints[name]["readOnlyHint"]}
        assert set(hints) - set(reader.tools()) == {
            "clone_project", "start", "revise", "approve", "decline", "steer", "stop", "resume",
            "publish", "shell", "clean_merged", "recheck", "land", "draft_by_agent"}
        assert {name for name in hints if hints[name]["destructiveHint"]} == {
            "approve", "decline", "stop", "publish", "clean_merged", "land"}
        refused = reader.request("tools/call", {"name": "start", "arguments": {"order": ORDER}})
        assert refused["error"]["code"] == -32602
        assert "sh check.sh" in reader.call("plan", order=ORDER)["card"]
        report = reader.call("doctor")
        assert report["checks"] and report["repositories"] == [str(world.repo)]
    assert world.events() == []


@pytest.mark.parametrize("response", [
    None, {"action": "cancel"}, {"action": "decline"}, {"action": "accept", "content": {}}])
def test_without_a_persons_yes_the_run_keeps_waiting(world, response):
    with connect(world, elicit=response and (lambda _: response)) as client:
        run = client.call("start", order=ORDER)
        assert "> `answer.txt` should hold the answer." in run["question"]
        after = approve(client, run)
        assert after["status"] == "waiting" and f"rfsm approve {run['run']}" in after["next"]
        assert client.call("resume", run=run["run"])["status"] == "waiting"
    assert channels(world, run) == []


def test_a_persons_no_and_the_models_no_both_cancel(world):
    with connect(world, elicit=lambda _: NO) as client:
        first, second = (client.call("start", order=ORDER) for _ in range(2))
        with pytest.raises(ToolError, match="not the digest"):
            client.call("approve", run=first["run"], digest="0" * 64)
        approve(client, first)
        client.call("decline", run=second["run"], digest=second["pending"]["digest"])
        for run, channel in [(first, "mcp-elicitation"), (second, "mcp")]:
            assert settled(client, run)["state"] == "cancelled"
            assert channels(world, run) == [channel]


def test_a_no_with_text_sends_the_change_back(world):
    world.reviewer(verdict("cannot_verify"))
    run = world.run(expect=3)
    with connect(world) as client:
        client.call("decline", run=run["run"], digest=run["pending"]["digest"], text="Say why.")
        assert settled(client, run)["rounds"] == 2
    assert "Say why." in world.prompts(run)[1]


def test_an_answer_that_comes_after_the_call_was_cancelled_is_ignored(world):
    with connect(world, elicit=lambda _: YES) as client:
        run = client.call("start", order=ORDER)
        arguments = {"run": run["run"], "digest": run["plan"]}
        client.send({"id": "x", "method": "tools/call",
                     "params": {"name": "approve", "arguments": arguments}})
        form = client.receive()
        client.send({"method": "notifications/cancelled", "params": {"requestId": "x"}})
        assert client.receive()["params"] == {"requestId": form["id"]}
        client.send({"id": form["id"], "result": YES})
    assert channels(world, run) == []


def test_only_a_client_that_the_policy_names_may_relay(world):
    world.policy(mcp={"relay_approvals": ["trusted"]})
    world.reviewer(verdict("cannot_verify"))
    with connect(world, name="other") as other, connect(world, name="trusted") as trusted:
        run = other.call("start", order=ORDER)
        assert approve(other, run)["status"] == "waiting"
        run = settled(trusted, approve(trusted, run))
        assert run["pending"]["kind"] == "confirm" and "AC2 is unknown" in run["question"]
        assert approve(other, run)["status"] == "waiting"
        assert settled(trusted, approve(trusted, run))["state"] == "delivered"
    assert channels(world, run) == ["mcp-relay:trusted"] * 2


def test_repositories_and_agents_come_from_the_policy(world):
    run = world.json("run", world.order(), expect=3)
    other = world.root / "other"
    world.git("clone", "-q", world.repo, other)
    outside = world.write(world.root / "mine.yaml", "version: 1\nname: mine\nextends: standard\n")
    with connect(world, cwd=other) as client:
        assert client.call("list_runs") == client.call("pending_approvals") == {"runs": []}
        for tool, arguments, words in [
            ("plan", {"order": ORDER, "repository": str(world.repo)}, "mcp.repositories"),
            ("read_file", {"path": "README.md", "repository": "../repo"}, "mcp.repositories"),
            ("stop", {"run": run["run"]}, "mcp.repositories"),
            ("start", {"order": ORDER, "writer": "reviewer"}, "writer"),
            ("start", {"order": ORDER, "target": "elsewhere"}, "elsewhere"),
            ("start", {"order": ORDER, "workflow": "../mine.yaml"}, "path"),
            ("start", {"order": f"---\nworkflow: {outside}\n---\n{ORDER}"}, "mine.yaml"),
            ("start", {"order": f"---\nworkflow: ../mine.yaml\n---\n{ORDER}"}, "mine.yaml"),
            ("clone_project", {"project": "group/project"}, "group/project|forge"),
        ]:
            with pytest.raises(ToolError, match=words):
                client.call(tool, **arguments)
        world.policy(mcp={"repositories": [str(world.repo)]})
        assert [row["run"] for row in client.call("list_runs")["runs"]] == [run["run"]]
        assert client.call("read_file", repository="repo", path="README.md")["total_lines"] == 1


def test_reads_are_bounded_masked_and_confined(world):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    outside = world.write(world.root / "outside.txt", "private\n")
    (world.repo / "way_out").symlink_to(outside)
    world.commit({"doc/lines.txt": "".join(f"line {n}\n" for n in range(1, 101)),
                  "doc/wide.txt": "é" * 500, "old.txt": f"{token}\n", "old.pdf": f"\0 {token}\n"})
    world.writer(f"{RIGHT}; printf '\\211PNG\\0' > plot.png")
    run = world.run(expect=None)["run"]
    with connect(world, "--read-only") as client:
        def read(path, **arguments):
            return client.call("read_file", run=run, path=path, **arguments)

        assert read("./answer.txt")["text"] == "42\n"
        assert read("doc/lines.txt", start_line=2, end_line=3)["text"] == "line 2\nline 3\n"
        part = read("doc/lines.txt", max_bytes=100)
        assert (part["cut"], part["end_line"], part["total_lines"]) == (True, 13, 100)
        assert read("doc/wide.txt", max_bytes=101)["text"] == "é" * 50
        assert read("old.txt")["text"].startswith("[REDACTED:")
        for path in ["../outside.txt", str(outside), "way_out", ".git/config", "plot.png", "doc"]:
            with pytest.raises(ToolError):
                read(path)
        with pytest.raises(ToolError, match="answer.txt"):
            read("answer.txt", base=True)

        listing = client.call("list_files", run=run, path="doc/", offset=1)
        assert (listing["entries"], listing["total"]) == (["wide.txt"], 2)
        assert "plot.png" not in client.call("diff", run=run, path="answer.txt")["text"]
        assert client.call("artifacts", run=run)["artifacts"] == [
            {"path": "plot.png", "type": "image/png"}]
        image = client.result("artifacts", run=run, path="plot.png")["content"][1]
        assert base64.b64decode(image["data"]) == b"\x89PNG\0"
        with pytest.raises(ToolError, match="holds a secret"):
            client.call("artifacts", run=run, path="old.pdf")

        pages = [client.call("events", run=run, limit=7)]
        while pages[-1]["last"] < pages[-1]["total"]:
            pages.append(client.call("events", run=run, limit=7, after=pages[-1]["last"]))
        assert [event["seq"] for page in pages for event in page["events"]] == [
            event["seq"] for event in world.events(run)]


def test_a_run_outlives_the_server_and_can_be_steered_stopped_and_revised(world):
    world.writer(f"{RIGHT}; grep -q 'be quick' || sleep 600")
    with connect(world, elicit=lambda _: YES) as client:
        run = approve(client, client.call("start", order=ORDER))
    with connect(world, elicit=lambda _: YES) as client:
        wait_for(lambda: client.call("status", run=run["run"])["state"] == "writing")
        assert client.call("steer", run=run["run"], text="mind the tests")["status"] == "running"
        assert client.call("stop", run=run["run"])["reason"] == "stopped"
        assert channels(world, run, "stopped") == ["mcp"]
        again = client.call("revise", run=run["run"], text="be quick")
        assert again["status"] == "waiting"
        assert settled(client, approve(client, again))["state"] == "delivered"


def test_from_an_issue_to_ci_with_publishing_bound_to_its_preview_and_to_a_person(world):
    forms = []
    with GitLab(world) as forge, connect(world, cwd=world.home) as alone, \
            connect(world, cwd=world.home, elicit=lambda m: forms.append(m) or YES) as asking:
        forge.configure(projects=[PROJECT])
        forge.issue = {"title": "Answer", "text": "## Acceptance\n- `answer.txt` says 42.\n"}
        order = alone.call("draft_from_issue", url=f"{forge.url}/{PROJECT}/-/issues/1")
        with pytest.raises(ToolError, match="mcp.repositories"):
            alone.call("start", **order)
        run = alone.call("start", **order, **alone.call("clone_project", project=PROJECT))
        run = settled(asking, approve(asking, run))

        digest = alone.call("publish_preview", run=run["run"])["digest"]
        with pytest.raises(ToolError, match="not the digest"):
            asking.call("publish", run=run["run"], digest="0" * 64)
        assert alone.call("publish", run=run["run"], digest=digest)["status"] == "waiting"
        assert forge.branches() == {}

        child = settled(asking, asking.call("publish", run=run["run"], digest=digest))
        assert child["outcome"] == "success" and channels(world, child) == ["mcp-elicitation"]
        assert len(forms) == 2 and forge.url in forms[1]
        assert forge.branches() == {run["branch"]: run["commit"]}
        since = alone.call("status", run=run["run"])["since"]
        assert since["request"] == "open"
        ci = alone.call("ci", run=run["run"])
        assert (ci["commit"], ci["status"]) == (run["commit"], "none")

        forge.configure(projects=["team/other"])
        assert alone.call("list_runs")["runs"] == []
        with pytest.raises(ToolError, match="not open"):
            alone.call("list_files", repository=run["project"])


def test_a_slow_forge_holds_up_no_other_call(world):
    released = threading.Event()
    with GitLab(world) as forge, connect(world) as client:
        forge.answer = lambda request: released.wait(TIMEOUT) and (404, {})
        client.send({"id": "slow", "method": "tools/call", "params": {
            "name": "draft_from_issue", "arguments": {"url": f"{forge.url}/{PROJECT}/-/issues/1"}}})
        wait_for(lambda: forge.seen, "the request")
        assert client.call("list_runs")["runs"] == []
        released.set()
        assert client.receive()["id"] == "slow"


@pytest.mark.parametrize("program, unattended", [
    ("claude", ["-p", "--allowedTools=mcp__rfsm"]),
    ("codex", ["exec", "-c", 'mcp_servers.rfsm.default_tools_approval_mode="approve"']),
])
def test_an_unattended_assistant_connects_and_cannot_approve(world, program, unattended):
    run = world.json("run", world.order(), expect=3)
    script = steps(Call("mcp__rfsm__approve", {"run": run["run"], "digest": run["plan"]}),
                   Text("done"))
    with ScriptedModel(script) as model:
        env = {**world.env, **cli_env(model.url, world.home, NODE_MODULES / ".bin")}
        for args in [["mcp", "add", "rfsm", "--", RFSM, "mcp", "control"], unattended]:
            subprocess.run([program, *args], input=b"Approve it.", env=env, cwd=world.repo,
                           check=True, timeout=TIMEOUT)
    assert "Nothing was approved" in model.requests[-1].results[0]
    assert channels(world, run) == []
