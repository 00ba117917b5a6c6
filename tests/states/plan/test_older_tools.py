"""Review Bridge's and ReasonFirst's files, read where they lie."""
import json

import pytest

from planning import install, refusal, runs, seal

CONFIG = ".rfsm/config.yaml"
CONTRACT = """version: 1
project: { base_branch: trunk }
agents: { preferred: [antigravity-cli, copilot-cli] }
validation:
  commands:
    - { name: unit, argv: [sh, check.sh], timeout_seconds: 120 }
    - { argv: [make, lint], required: false }
protected_paths: [firmware/keys/, "pages/[id].js"]
instructions: [Stay within C11.]
executables: { required: [make] }
mr: { target_branch: release, title_prefix: "[pump] " }
"""
MARKED = """---
id: 0b0e7c3c-0000-4000-8000-000000000000
priority: high
budget: { rounds: 2, call_timeout: 120000 }
---
# Give the answer
<!-- bridge:requested_work -->
Write it to `answer.txt`.
<!-- bridge:acceptance -->
1. It is 42.
<!-- bridge:open_questions -->
無
"""


def bridge(world, rules=(), **override):
    """Lays out the folder as Review Bridge does: ignoring itself."""
    world.write(".review-bridge/.gitignore", "*\n")
    world.write(".review-bridge/bridge.json", json.dumps({
        "schema_version": 4, "project_id": "p", "profile_id": "none",
        "roles": {"writer": {"provider_id": "claude"}, "reviewer": {"provider_id": "codex"},
                  "reviewer_readonly_required": True},
        "requires_human_authorization": True, "watch": {"port": 8080, "strict_port": False},
        "retention": {"days": 15}, "locale": "zh-TW", "readiness": {},
        "test": {"profile_id": "none", "rules": list(rules)}}, indent="\t"))
    world.write(".review-bridge/policy.override.json",
                json.dumps({"schema_version": 5, "profile_id": "none", **override}, indent=2))


def test_reasonfirst_contract(world):
    world.commit({CONFIG: None, ".actualcoder.yaml": CONTRACT})
    world.policy(writer=None)
    install(world, "claude", "copilot")
    plan = seal(world)
    assert [(c["name"], c["argv"], c["required"], c["timeout"]) for c in plan["tests"]] == [
        ("unit", ["sh", "check.sh"], True, 120000), ("make lint", ["make", "lint"], False, 600000)]
    assert plan["protected"][:2] == ["/firmware/keys", "/pages/\\[id].js"]
    assert (plan["instructions"], plan["executables"]) == (["Stay within C11."], ["make"])
    assert plan["merge_request"] == {"target_branch": "release", "title_prefix": "[pump] "}
    assert (plan["writer"]["name"], plan["base"]["ref"]) == ("copilot", "trunk")


def test_a_config_beside_the_contract_drops_none_of_its_rules(world):
    world.commit({".actualcoder.yaml": CONTRACT})
    world.configure(tests=[{"run": "sh check.sh", "required": False}, "more"], protected=["db/"])
    plan = seal(world)
    assert runs(plan) == ["sh check.sh", "more", "make lint"] and plan["tests"][0]["required"]
    assert plan["protected"][:2] == ["db/", "/firmware/keys"]


def test_an_unknown_rule_of_the_contract_is_refused_by_name(world):
    world.commit({".actualcoder.yaml": "version: 1\nsandbox_image: x\n"})
    assert ".actualcoder.yaml:2: unknown key 'sandbox_image'" in refusal(world)


def test_a_bridge_project_runs_unchanged(world):
    world.commit({CONFIG: None, "package.json": '{"scripts": {"lint": "x"}}'})
    bridge(world, limits={"rounds": 1}, rules=[
        {"command": "windows", "platform": "win32"},
        {"command": "script", "package_script": "test"},
        {"command": "glob", "root_globs_any": ["*.sln"]},
        {"command": "none", "files_none": ["README.md"]},
        {"command": "sh check.sh", "files_any": ["a", "check.sh"], "package_script": "lint",
         "platforms": ["darwin", "linux"]},
        {"command": "later"}])
    world.write(".review-bridge/rules.md", "Keep it short.\n")
    run = world.run(order=world.write(".review-bridge/work-packages/01 答案.md", MARKED))
    assert (run["outcome"], run["tests"]) == ("success", "passed")
    plan = world.events(run, "sealed")[0]["data"]["plan"]
    assert (runs(plan), plan["instructions"]) == (["sh check.sh"], ["Keep it short."])
    assert (plan["budget"]["rounds"], plan["budget"]["call_timeout"]) == (1, 120000)
    assert {"package-lock.json", ".env"} <= set(plan["protected"])
    assert "no effect here: locale, watch, retention" in plan["notices"][0]


def test_bridge_agent_settings(world):
    world.policy(writer=None, reviewer=None, agents={"claude": {"deny_tools": ["WebSearch"]}})
    install(world, "claude", "codex")
    bridge(world, writer={"disallowed_tools": ["WebFetch"]}, reviewer={"mcp_allow": ["docs"]},
           priority={"writer": {"medium": {"model": "opus", "effort": "high"}}})
    assert "MCP server `docs`" in refusal(world)
    world.rfsm("trust")
    plan = seal(world)
    assert [plan["writer"][key] for key in ("model", "effort", "deny_tools")] == [
        "opus", "high", ["WebSearch", "WebFetch"]]
    assert plan["reviewer"]["mcp_allow"] == ["docs"]
    assert "cannot honour 'writer.disallowed_tools'" in refusal(world, "--writer", "codex")


@pytest.mark.parametrize("override, expected", [
    ({"limits": {"max_turns": 5}}, "policy.override.json:5: rfsm cannot honour 'limits.max_turns'"),
    ({"limits": {"authorization_ttl": 60000}}, "cannot honour 'limits.authorization_ttl'"),
    ({"review_rules": []}, "unknown key 'review_rules'"),
])
def test_a_bridge_rule_that_cannot_be_honoured_is_refused_by_name(world, override, expected):
    bridge(world, **override)
    assert expected in refusal(world)
