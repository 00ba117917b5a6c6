"""Orders, configs and policies whose digests each release records. Add cases; never change one."""
import hashlib
import json

import yaml

from world import ORDER

CONFIG = ".rfsm/config.yaml"
CONTAINER = {"image": "localhost/ci:4", "allow": ["sh"], "engine": "docker", "network": True,
             "memory": "2g", "cpus": 1, "pids": 64}
TARGET = {"host": "build@lab.invalid", "root": "/var/rfsm"}
MERGE_REQUEST = {"target_branch": "develop", "title_prefix": "[pump] ", "draft": True,
                 "remote": "upstream"}
AGENTS = {
    "claude": {"model": "opus", "effort": "high", "deny_tools": ["WebFetch"], "graph": False},
    "codex-desktop": {"approval_policy": "on-request", "approval_timeout": "90s"},
    "copilot": {"allow_tools": ["write"], "builtin_mcps": True},
    "gateway": {"provider": "codex", "program": "codex", "args": ["-c", 'model_provider="corp"'],
                "pass_env": ["CORP_KEY"], "sandbox": "read-only", "network_access": True,
                "unlisted_model": True, "model": "corp-1"},
}
FLOW = """version: 1
name: triaged
extends: standard
states:
  probed:
    next: [{ to: triaging, when: workspace.ready }, { to: blocked, reason: setup_failed }]
  triaging:
    do:
      - action: ask
        as: triage
        about: order
        prompt_file: triage.md
        outputs: { risk: [low, high], why: text }
    next:
      - { to: writing, when: triage.risk == low }
      - { to: consulting }
  consulting:
    do: [{ action: confirm, as: go, question: "Start all the same?", show: [triage.why] }]
    next:
      - { to: writing, when: go.granted }
      - { to: cancelled, reason: too_risky }
  testing:
    do: [test, { action: command, as: lint, run: make lint, timeout: 2m }]
  reviewing:
    do: [{ action: review, agent: codex, effort: low, instructions: Be strict. }]
"""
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
BRIDGE = {
    ".review-bridge/bridge.json": json.dumps({
        "schema_version": 4, "project_id": "p", "profile_id": "none", "locale": "zh-TW",
        "roles": {"writer": {"provider_id": "claude"}, "reviewer": {"provider_id": "codex"}},
        "test": {"profile_id": "none", "rules": [{"command": "windows", "platform": "win32"},
                                                 {"command": "sh check.sh"}]}}),
    ".review-bridge/policy.override.json": json.dumps({
        "schema_version": 5, "profile_id": "none", "limits": {"rounds": 1},
        "writer": {"disallowed_tools": ["WebFetch"]},
        "priority": {"writer": {"high": {"model": "opus", "effort": "high"}}}}),
    ".review-bridge/rules.md": "Keep it short.\n",
}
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
INSTALLED = {"writer": None, "reviewer": None}

# The keys of each case are the arguments of seal().
CASES = {
    "plain": {},
    "message": dict(order=None, flags=["-m", "Say 42", "--accept", "It does", "--accept", "Only"]),
    "odd-text": dict(order='# 答え "42" \\ é\t😀\n\nDone when:\n1. a\n   - b\n2. [ ] `c`\n'),
    "front-matter": dict(front={
        "title": "Other", "source_id": "SHOP-42", "scope": ["*.txt", "./src", "!a"],
        "base": "trunk", "priority": "urgent", "effort": "low", "workflow": "quick",
        "budget": {"rounds": 2}}),
    "flags": dict(flags=["--test", "a", "--test", "b", "--rounds", 7, "--until", "testing",
                         "--network", "--writer", "codex", "--reviewer", "claude"]),
    "commands": dict(trust=True, config={
        "setup": ["true", ["make", "deps"], {"run": "fetch", "name": "f", "timeout": "90s"}],
        "tests": ["make test", ["make", "two words"], "one\ntwo\n", {"run": "net", "network": True},
                  {"name": "lint", "run": ["lint"], "required": False, "timeout": "5m"}]}),
    "no-commands": dict(config={"setup": [], "tests": []}),
    "config": dict(trust=True, files={"web/a": ""}, config={
        "folder": "web", "protected": ["./db", "!AGENTS.md"], "instructions": "Add nothing.",
        "executables": ["make"], "test_files": ["t/**"], "manifests": ["deps.txt"],
        "copy": [".env.test"], "secrets": {"allow": ["fixtures/"], "fingerprints": ["ab" * 32]}}),
    "policy": dict(policy={
        "protected": ["*.pem"], "instructions": ["Be brief."], "pass_env": ["HTTPS_PROXY"],
        "sandbox": {"bind": ["/usr/share"], "write": ["/srv/orders"]}, "notify": ["true"],
        "allow_executables": ["sh"],
        "floor": {"deliver": "review.status == proven or confirm.granted"}}),
    "no-sandbox": dict(policy={"sandbox": "off"}),
    "budget": dict(front={"budget": {
        "rounds": 6, "tokens": 9000000, "tokens_per_call": 50000, "cost": 0.1,
        "call_timeout": "20m", "test_timeout": "90s", "run_timeout": "1h30m"}}),
    "ceilings": dict(front={"budget": {"rounds": 9, "cost": 3}},
                     config={"budget": {"tokens": 1000}, "tests": [{"run": "a", "timeout": "2h"}]},
                     policy={"budget": {"rounds": 5, "cost": 1.5, "test_timeout": "1m"}}),
    "installed-agents": dict(policy=INSTALLED),
    "no-graph": dict(policy=INSTALLED, programs=["copilot"]),
    "preferred-agents": dict(policy=INSTALLED, programs=["claude", "codex"],
                             config={"writer": ["copilot", "codex-cli"], "reviewer": "copilot"}),
    **{f"agent-{name}": dict(policy={"agents": AGENTS, "writer": name, "reviewer": name})
       for name in AGENTS},
    "command-agent": dict(policy={"writer": "mine", "reviewer": "mine", "agents": {"mine": {
        "provider": "command", "argv": ["make", "-s"], "model": "m", "pass_env": ["MY_KEY"]}}}),
    "roles": dict(front={"writer": {"agent": "codex", "model": "m"}, "priority": "low"},
                  policy={"agents": AGENTS, "writer": "claude",
                          "reviewer": {"agent": "claude", "effort": "low", "mcp_allow": ["docs"]}}),
    "container": dict(policy={"container": CONTAINER}),
    "container-defaults": dict(policy={"container": {"image": "ci", "allow": ["sh"]}}),
    "target-defaults": dict(policy={"targets": {"lab": TARGET}}, flags=["--target", "lab"]),
    "target": dict(flags=["--target", "lab"], policy={"targets": {"lab": {
        **TARGET, "hosts": "workspace", "allow": ["sh"], "container": CONTAINER, "sandbox": "off",
        "bind": ["/opt/sdk"], "publish": "/var/shop", "ssh_config": "/srv/ssh_config"}}}),
    "forges": dict(policy={"forges": {
        "work": {"kind": "gitlab", "url": "https://gitlab.invalid", "token_env": "WORK_TOKEN",
                 "projects": ["team/*"]},
        "hub": {"kind": "github", "url": "https://hub.invalid", "token_command": ["true"]}}}),
    "merge-request": dict(config={"merge_request": MERGE_REQUEST},
                          policy={"merge_request": {"draft": False}}),
    **{f"workflow-{name}": dict(flags=["--workflow", name], policy=INSTALLED)
       for name in ("standard", "quick", "planned", "tdd", "panel", "ship")},
    "workflow-review-only": dict(files={"answer.txt": "42\n"}, flags=[
        "--workflow", "review-only", "--base", "HEAD~", "--change", "HEAD"]),
    "own-workflow": dict(config={"workflow": "ci/flow.yaml"},
                         files={"ci/flow.yaml": FLOW, "ci/triage.md": "Risky? {{order}}\n"}),
    "edited-rules": dict(edits={CONFIG: "tests: [edited]\n", "README.md": "Edited.\n"}),
    "uncommitted": dict(edits={"new.txt": "x\n"}, flags=["--with-uncommitted"]),
    "in-place": dict(edits={"new.txt": "x\n"}, flags=["--in-place"]),
    "detected-npm": dict(files={CONFIG: None, "package.json": '{"scripts": {"test": "x"}}'}),
    "detected-make": dict(files={CONFIG: None, "Makefile": "check:\n\ttrue\n"}),
    "reasonfirst": dict(policy=INSTALLED, files={CONFIG: None, ".actualcoder.yaml": CONTRACT}),
    "review-bridge": dict(policy=INSTALLED, order=MARKED, files={CONFIG: None, **BRIDGE}),
}


def seal(world, order=ORDER, front=None, flags=(), config=None, files=None, edits=None, policy=None,
         trust=False, programs=("claude", "codex", "copilot", "ctags", "make", "npm")):
    """What `rfsm plan` prints. The PATH holds git, and empty `programs`."""
    if config:
        files = {CONFIG: yaml.safe_dump({"tests": ["sh check.sh"], **config}), **(files or {})}
    if files:
        world.commit(files)
    for path, text in (edits or {}).items():
        world.write(path, text)
    world.policy(**policy or {})
    for name in programs:
        world.write(world.root / "bin" / name, "#!/bin/sh\n", 0o755)
    (world.root / "bin/git").symlink_to("/usr/bin/git")
    world.env["PATH"] = world.inside(world.root / "bin")
    if trust:
        world.rfsm("trust")
    return world.json("plan", *[world.order(order, **front or {})] if order else [], *flags)


def digest(made):
    """Of a plan without its workflow, since the built-in ones gain rows, and its round limit."""
    rest = {**made["sealed"], "workflow": made["sealed"]["workflow"]["name"]}
    rest.pop("round_limit", None)
    return hashlib.sha256(json.dumps(rest, sort_keys=True).encode()).hexdigest()
