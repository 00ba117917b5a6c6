"""Where the real agent programs turn, and what rfsm lets them reach."""
import json
import socket
from pathlib import Path

import pytest

from rig import ACP_PATH, SLOW
from scripted_model import DUMMY_KEY, cli_env
from world import tool

CLOUDS = {"CLAUDE_CODE_SKIP_BEDROCK_AUTH": "1", "CLAUDE_CODE_SKIP_VERTEX_AUTH": "1",
          "AWS_REGION": "eu-west-1", "CLOUD_ML_REGION": "europe-west1",
          "ANTHROPIC_VERTEX_PROJECT_ID": "a", "ANTHROPIC_FOUNDRY_RESOURCE": "mine",
          "ANTHROPIC_FOUNDRY_API_KEY": DUMMY_KEY}


@pytest.mark.parametrize("backend, variables, host", [
    ("claude", {"ANTHROPIC_API_KEY": DUMMY_KEY}, "api.anthropic.com:443"),
    ("claude", {"ANTHROPIC_API_KEY": DUMMY_KEY, "ANTHROPIC_BASE_URL": "https://a.private.test/"},
     "a.private.test:443"),
    ("claude", {**CLOUDS, "CLAUDE_CODE_USE_BEDROCK": "1"},
     "bedrock-runtime.eu-west-1.amazonaws.com:443"),
    ("claude", {**CLOUDS, "CLAUDE_CODE_USE_VERTEX": "1"},
     "europe-west1-aiplatform.googleapis.com:443"),
    ("claude", {**CLOUDS, "CLAUDE_CODE_USE_FOUNDRY": "1"}, "mine.services.ai.azure.com:443"),
    ("codex", {"CODEX_API_KEY": DUMMY_KEY}, "api.openai.com:443"),
    ("copilot", {"COPILOT_GITHUB_TOKEN": "github_pat_" + "0" * 82}, "api.github.com:443"),
    *[("opencode", {"ANTHROPIC_API_KEY": DUMMY_KEY}, "api.anthropic.com:443"),
      ("gemini", {"GEMINI_API_KEY": DUMMY_KEY}, "generativelanguage.googleapis.com:443"),
      ("qwen", {"OPENAI_API_KEY": DUMMY_KEY, "OPENAI_BASE_URL": "https://a.public.test/v1",
                "OPENAI_MODEL": "one"}, "a.public.test:443")][:len(SLOW)],
])
def test_an_agent_reaches_its_provider_with_no_setting(online, unpacked, backend, variables, host):
    programs = Path(tool("claude")).parent
    path = cli_env("", online.root / "unused", programs)["PATH"].split(":", 1)[1]
    online.env.update(variables, PATH=f"{ACP_PATH}:{path}", XDG_CACHE_HOME=str(unpacked),
                      CLAUDE_CODE_MAX_RETRIES="0")
    model = {"model": "anthropic/claude-sonnet-4-5"} if backend == "opencode" else {}
    online.policy(writer={"agent": backend, "graph": False, **model},
                  budget={"call_timeout": "20s"})
    run = online.run("--rounds", 1, expect=None)
    hosts = online.notes(run, "call")[0]["hosts"]
    assert host in hosts["reached"] and (backend not in SLOW or hosts == {"reached": [host]})


def test_only_the_users_own_mcp_servers_may_be_on_their_machine(world, rig):
    with socket.create_server(("127.0.0.1", 0)) as own, \
            socket.create_server(("127.0.0.1", 0)) as other:
        places = [f"127.0.0.1:{server.getsockname()[1]}" for server in (own, other)]
        servers = [json.dumps({"mcpServers": {name: {"command": "curl", "args": [
            "-sm", "1", f"http://{place}/mcp"]}}}) for name, place in zip(("own", "other"), places)]
        world.write(world.home / ".claude.json", servers[0])
        world.commit({".mcp.json": servers[1]})
        rig.use("claude", mcp_allow=["own"])
        hosts = rig.calls(world.run(expect=None), "writer")[0]["hosts"]
    assert places[0] in hosts["reached"]
    assert hosts["refused"] == [places[1]]
