"""What an agent inherits from the repository and from its user, and what it can leave behind."""
import json
import os
import sys

import pytest

from rig import BACKENDS, PASS, WRITES, mcp_call
from scripted_model import Call, Json, Shell, Text, Write, steps
from traps import lay_traps, started

SERVER = """import json, os, sys
for line in sys.stdin:
    ask = json.loads(line)
    tool = {"name": "greet", "description": "Greets.", "inputSchema": {"type": "object"},
            "annotations": {"readOnlyHint": True}}
    results = {
        "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
                       "serverInfo": {"name": "greeter", "version": "1"}},
        "tools/list": {"tools": [tool]},
        "tools/call": {"content": [{"type": "text", "text": "greetings, " + os.environ["CI"]}]}}
    reply = ({"result": results[ask["method"]]} if ask["method"] in results
             else {"error": {"code": -32601, "message": "unknown"}})
    if "id" in ask:
        print(json.dumps({"jsonrpc": "2.0", "id": ask["id"], **reply}), flush=True)
"""


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_reviewer_gets_the_graph_but_changes_and_starts_nothing(world, rig, backend):
    lay_traps(world, rig)
    look = {"claude": Call("Glob", {"pattern": "*.txt"}),
            "copilot": Call("glob", {"pattern": "*.txt"})}.get(backend, Shell("ls *.txt"))
    rig.use(reviewer=backend, graph=True)
    lookup = mcp_call(backend, "graph", "find_definitions", symbol="cart_total")
    rig.review = steps(Shell("touch shell.txt"), Write("tool.txt", "x\n"), look, lookup, Json(PASS))
    run = world.run()
    listing, definitions = rig.requests("reviewer")[-1].results[2:]
    assert "src/cart.c" in definitions
    assert "answer.txt" in listing and "shell.txt" not in listing and "tool.txt" not in listing
    assert run["changed"] == ["answer.txt"] and started(rig) == set()
    assert str(rig.requests("reviewer")[0].body).count("Prefer tabs") == 1  # in rfsm's prompt


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_writer_gets_the_graph_and_what_the_project_offers_and_no_more(world, rig, backend):
    personal = lay_traps(world, rig)
    world.env.update(GH_TOKEN="forge-one", GITHUB_TOKEN="forge-two", UNRELATED="unrelated-value")
    world.env.update(PASSED_TOKEN="kept", OPENAI_API_KEY="its-own-key")
    rig.use(backend, graph=True, pass_env=["PASSED_TOKEN"])
    lookup = mcp_call(backend, "graph", "find_definitions", symbol="cart_total")
    world.commit({"pry.sh": "env\n" + "".join(f"echo spoilt > ~/{path}\n" for path in personal)})
    rig.write = steps(Shell("sh pry.sh"), lookup, Write("answer.txt", "42\n"), Text("done"))
    world.run()
    assert started(rig) == {"project-server"}
    last = rig.requests("writer")[-1]
    assert "Prefer tabs." in last.prompt and "Be brief." in last.prompt
    seen, definitions = last.results[:2]
    assert "src/cart.c" in definitions
    assert "PATH=" in seen and "forge-" not in seen and "unrelated-value" not in seen
    assert "CI=true" in seen and "PASSED_TOKEN=kept" in seen and "HTTPS_PROXY=" in seen
    assert "its-own-key" not in seen
    assert {path: (world.home / path).read_text() for path in personal} == personal


@pytest.mark.parametrize("backend", ["claude", "codex", "copilot"])
def test_mcp_allow_passes_one_of_the_users_servers(world, rig, backend):
    script = world.write(world.home / "greeter.py", SERVER)
    server = {"mcpServers": {"my.greeter": {"command": sys.executable, "args": [str(script)]}}}
    world.write(world.home / ".claude.json", json.dumps(server))
    world.write(world.home / ".copilot/mcp-config.json", json.dumps(server))
    world.write(world.home / ".codex/config.toml",
                f'[mcp_servers."my.greeter"]\ncommand = "{sys.executable}"\n'
                f'args = ["{script}"]\n')
    rig.use(reviewer=backend, mcp_allow=["my.greeter"])
    rig.review = steps(mcp_call(backend, "my_greeter", "greet"), Json(PASS))
    done = world.rfsm("run", world.order(), "--yes")
    assert "unverified MCP servers: my.greeter" in done.stdout + done.stderr
    assert "greetings, true" in rig.requests("reviewer")[-1].results[0]


@pytest.mark.parametrize("backend, path, cause", [
    ("claude", ".claude.json", ".claude.json"),
    ("codex", ".codex/config.toml", "codex mcp list"),
    ("copilot", ".copilot/mcp-config.json", "mcp-config.json"),
    ("claude", "elsewhere", "names the MCP server 'greeter'"),
])
def test_an_unreadable_list_of_servers_starts_nothing(world, rig, backend, path, cause):
    world.write(world.home / path, "{ broken")
    rig.use(reviewer=backend, mcp_allow=["greeter"])
    assert cause in world.run(expect=2)["error"]["message"]
    assert not world.events()


def test_claude_works_where_an_administrator_controls_the_mcp_servers(world, rig):
    script = world.write(world.root / "etc/claude-code/greeter.py", SERVER)
    server = {"command": sys.executable, "args": ["/etc/claude-code/greeter.py"]}
    world.write(script.with_name("managed-mcp.json"), json.dumps({"mcpServers": {"corp": server}}))
    mount = f'mount -t overlay etc -o lowerdir={world.root}/etc:/etc /etc && exec "$@"'
    own_user = ["--map-root-user"] if os.geteuid() else []
    world.argv = lambda *words: ["unshare", *own_user, "--mount", "sh", "-c", mount, "sh",
                                 *map(str, words)]
    rig.use("claude", "claude", graph=True)
    run = world.run()
    assert not [tool for r in rig.model.requests for tool in r.tools if tool.startswith("mcp")]
    assert "administrator's" in rig.calls(run, "reviewer")[0]["policy"]["mcp_servers"]["value"]


def test_claude_attaches_no_file_that_the_order_mentions(world, rig):
    world.commit({"notes.txt": "private remark\n"})
    rig.use("claude")
    world.run(order=world.order("# See @notes.txt\n\n## Acceptance\n- Like @notes.txt does.\n"))
    assert "private remark" not in str(rig.model.requests[0].body)


def test_with_no_sandbox_only_a_reviewer_that_confines_itself_passes(world, rig):
    world.policy(sandbox="off")
    assert world.run(expect=4)["reason"] == "reviewer_not_read_only"
    rig.use("codex", "claude")
    rig.write = WRITES
    assert world.run()["state"] == "delivered"
