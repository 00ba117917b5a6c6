"""`rfsm mcp forge`, and through it the rules that every request to a forge follows."""
import time

import pytest

from adapters.forge.standin import PROJECT, TOKEN, GitHub, GitLab, Server
from tools.mcp.mcp_client import Client, ToolError
from world import RFSM


def connect(world):
    return Client([RFSM, "mcp", "forge"], env=world.env, cwd=world.repo)


def refusal(client, tool, **arguments):
    with pytest.raises(ToolError) as caught:
        client.call(tool, **arguments)
    return caught.value


@pytest.fixture
def gitlab(world):
    with GitLab(world) as forge:
        forge.configure(projects=["Team/*"])
        yield forge


def test_the_eleven_tools_read_gitlab(world, gitlab):
    gitlab.files = {"src/a b.c": f"int key; /* {TOKEN} */\n".encode(), "big": "é".encode() * 70000,
                    "logo.png": b"\x89PNG\0"}
    gitlab.pipeline("a" * 40, "failed", {"name": "unit", "log": b"one\ntwo\nthree\n"})
    with connect(world) as client:
        tools = client.tools()
        assert len(tools) == 11 and all(t["annotations"]["readOnlyHint"] for t in tools.values())

        def call(tool, **arguments):
            return client.call(tool, project=PROJECT, **arguments)

        user = client.call("gitlab_whoami")
        assert user["username"] == "dev" and "email" not in user
        pages = [client.call("list_projects", page=page) for page in (1, 2)]
        assert [p["next_page"] for p in pages] == [2, None]
        names = [item["path_with_namespace"] for page in pages for item in page["items"]]
        assert names == [PROJECT, "team/lib"]
        access = call("check_project_access", required_files=["logo.png", "absent"])
        assert not access["ok"]
        assert (access["ref"], access["missing_files"]) == ("trunk", ["absent"])

        assert call("get_repository_tree", ref="", recursive=True)["next_page"] == 2
        assert gitlab.seen[-1].query == {"recursive": "true", "page": "1", "per_page": "100"}
        text = call("get_file", file_path="src/a b.c")["content"]
        assert text.startswith("int key;") and TOKEN not in text
        big = call("get_file", file_path="big")
        assert big["truncated"] and 119000 < len(big["content"].encode()) <= 120000
        assert "binary" in str(refusal(client, "get_file", project=PROJECT, file_path="logo.png"))
        query = "a&scope=users#{{ref}} %s"
        assert call("search_code", query=query)["items"][0]["data"] == query
        assert gitlab.seen[-1].query["scope"] == "blobs"

        assert call("get_merge_request", iid=4)["iid"] == 4
        assert call("get_merge_request_diff", iid=4)["truncated"]
        assert call("get_pipelines", status="success")["items"] == []
        assert call("get_pipeline_jobs", pipeline_id=1)["items"] == [{"id": 1, "name": "unit"}]
        assert call("get_job_log", job_id=1, tail_bytes=8)["log"] == "three\n"
    assert {request.command for request in gitlab.seen} == {"GET"}


def test_they_read_github_within_the_project(world):
    with GitHub(world) as forge, connect(world) as client:
        forge.files = {name: b"text\n" for name in ["src/a", "src/b", "src/c", "srcs"]}
        assert client.call("gitlab_whoami")["login"] == "dev"
        assert client.call("get_file", project=PROJECT, file_path="src/a")["content"] == "text\n"
        pages = [client.call("get_repository_tree", project=PROJECT, path="src", recursive=True,
                             per_page=2, page=page) for page in (1, 2)]
        assert [[item["path"] for item in page["items"]] for page in pages] == [["src/a", "src/b"],
                                                                                ["src/c"]]
        assert [page["next_page"] for page in pages] == [2, None]
        found = client.call("search_code", project=PROJECT, query="key repo:other/secret")
        assert found["items"] == [{"path": "a.c"}]

        limit = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(int(time.time()) + 3000)}
        forge.fail_once("/user", (403, {"message": "API rate limit exceeded"}, limit))
        assert refusal(client, "gitlab_whoami").code == "unavailable"
        forge.fail_once("/user", (403, {"message": "Resource not accessible"}))
        assert "Resource not accessible" in str(refusal(client, "gitlab_whoami"))


def test_nothing_outside_the_allowlist_is_asked_for(world, gitlab):
    with connect(world) as client:
        for project, code in [("other/secret", "refused"), (2, "refused"), ("team/../x", "usage"),
                              ("team/app?x=", "usage"), ("team/app\n", "usage")]:
            assert refusal(client, "get_pipelines", project=project).code == code
        for path in ["..", "../../../user", "a/../../b"]:
            assert refusal(client, "get_file", project=PROJECT, file_path=path).code == "usage"
    assert gitlab.seen == []


def test_limits_redirects_and_nonsense(world, gitlab):
    with connect(world) as client, Server() as elsewhere:
        gitlab.fail_once("/user", (429, b"Retry later", {"Retry-After": "0"}))
        gitlab.fail_once("/user", (503, b"", {"Retry-After": "Thu, 01 Jan 2015 00:00:00 GMT"}))
        assert client.call("gitlab_whoami")["id"] == 1 and len(gitlab.seen) == 3
        for reply, code, words in [
            ((429, b"Retry later", {"Retry-After": "3600"}), "unavailable", "1h"),
            ((302, b"", {"Location": f"{elsewhere.url}/api/v4/user"}), "forge", "no redirect"),
            ((200, b"<html>Sign in</html>"), "forge", "JSON"),
            ((200, b" " * (17 << 20)), "limit", "16 MiB"),
            ((401, {"message": f"bad token {TOKEN}"}), "forge", "REDACTED"),
        ]:
            gitlab.fail_once("/user", reply)
            error = refusal(client, "gitlab_whoami")
            assert error.code == code and words in str(error) and TOKEN not in str(error)
        assert elsewhere.seen == [] and len(gitlab.seen) == 8


def test_settings_work_or_say_why(world, gitlab):
    cases = {
        "locked": {"token_command": ["sh", "-c", "echo locked >&2; exit 3"]},
        "a space": {"token_command": ["echo", "two words"]},
        "set $FORGE_TOKEN": {},
        "did you mean 'gitlab'": {"kind": "gitlib"},
        "https://host": {"url": "gitlab.example.invalid"},
        "not absolute": {"ca_bundle": "roots.pem"},
        None: {"token_command": ["printf", f" {TOKEN}\\r\\nlogin: dev\\n"]},
    }
    del world.env["FORGE_TOKEN"]
    world.policy(forges={f"f{n}": {**gitlab.settings, **keys}
                         for n, keys in enumerate(cases.values())})
    with connect(world) as client:
        assert "several" in str(refusal(client, "gitlab_whoami"))
        for n, words in enumerate(cases):
            if words:
                assert words in str(refusal(client, "gitlab_whoami", forge=f"f{n}"))
            else:
                assert client.call("gitlab_whoami", forge=f"f{n}")["username"] == "dev"
