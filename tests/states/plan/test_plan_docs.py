"""The pages on orders, config and migration show only what the program has."""
import json
import re
import shlex

import pytest

from planning import install, runs, seal
from world import SOURCE

PAGES = {name: (SOURCE / f"docs/{name}.md").read_text()
         for name in ("orders", "configuration", "migrating")}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page], re.S)


def test_the_samples_seal(world):
    install(world, "claude", "codex", "ctags")
    config, policy = blocks("configuration", "yaml")
    world.commit({".rfsm/config.yaml": config})
    order = world.write("order.md", blocks("orders", "markdown")[0])
    world.write(world.config / "config.yaml", policy)
    assert runs(seal(world, order=order)) == ["npm test", "npm run lint"]
    shown, printed = blocks("orders", "text")[0], world.rfsm("plan", "order.md").stdout
    for line in shown.splitlines():
        assert line in printed or re.match(" +(Base|Digest)", line)
    assert "AC1" in world.rfsm(*shlex.split(blocks("orders", "sh")[0])[1:]).stdout
    world.write(world.config / "config.yaml", blocks("migrating", "yaml")[0])
    assert list(seal(world)["forges"]["work"]) == ["token_env"]


@pytest.mark.parametrize("schema, page", [
    ("order", "orders"), ("config", "configuration"), ("policy", "configuration")])
def test_every_key_is_described(world, schema, page):
    keys = set(world.json("schema", schema)["properties"]) - {"version", "id"}
    assert [key for key in keys if f"`{key}`" not in PAGES[page]] == []


def test_commands_and_options_exist(world):
    options = {}
    for name, rest in re.findall(r"`rfsm ((?:mcp )?[a-z]+)([^`]*)`", "".join(PAGES.values())):
        options.setdefault(name, set()).update(re.findall(r"--[a-z-]+", rest))
    for name, wanted in options.items():
        assert wanted <= set(re.findall(r"--[a-z-]+", world.rfsm(*name.split(), "--help").stdout))


@pytest.mark.parametrize("server", ["control", "forge", "graph"])
def test_mcp_tools_exist(world, server):
    table = PAGES["migrating"].split(f"| `rfsm mcp {server}` |\n|---|---|\n")[1].split("\n\n")[0]
    named = {tool for row in table.splitlines() for tool in re.findall(r"\w+", row.split("|")[2])}
    world.policy(forges={"work": {"kind": "gitlab", "url": "http://127.0.0.1"}})
    hello = {"protocolVersion": "2025-06-18", "capabilities": {},
             "clientInfo": {"name": "test", "version": "1"}}
    lines = [{"id": 1, "method": "initialize", "params": hello},
             {"method": "notifications/initialized"}, {"id": 2, "method": "tools/list"}]
    said = "".join(json.dumps({"jsonrpc": "2.0", **line}) + "\n" for line in lines)
    reply = json.loads(world.rfsm("mcp", server, input=said).stdout.splitlines()[-1])
    assert named and named <= {tool["name"] for tool in reply["result"]["tools"]}
