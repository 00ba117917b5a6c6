"""How a login reaches an agent, and how a renewed one gets back."""
import base64
import http.server
import json
import os
import threading

import pytest

from rig import WRITES
from scripted_model import DUMMY_KEY, HttpError, Shell, Text, steps
from world import tool, wait_for

QUIET = ["-c", "analytics.enabled=false", "-c", "check_for_update_on_startup=false"]


@pytest.mark.parametrize("backend, remedy", [
    ("claude", "claude auth login"), ("codex", "codex login"), ("copilot", "COPILOT_GITHUB_TOKEN")])
def test_a_logged_out_agent_starts_nothing(world, rig, backend, remedy):
    del world.env["ANTHROPIC_API_KEY"], world.env["COPILOT_PROVIDER_BASE_URL"]
    rig.use(backend, program=tool(backend), **({"args": QUIET} if backend == "codex" else {}))
    error = world.run(expect=2)["error"]
    assert "not logged in" in error["message"] and remedy in error["hint"]
    assert not world.events()


def test_a_missing_agent_starts_nothing(world):
    error = world.run("--writer", "codex-cli", expect=2)["error"]
    assert "not installed" in error["message"] and "npm install" in error["hint"]
    assert not world.events()


def test_claudes_subscription_login_reaches_the_model(world, rig):
    token = "subscription-" + "x" * 20
    del world.env["ANTHROPIC_API_KEY"]
    login = {"accessToken": token, "refreshToken": "r" * 30, "expiresAt": 4102444800000,
             "scopes": ["user:inference"], "subscriptionType": "max"}
    world.write(world.home / ".claude/.credentials.json", json.dumps({"claudeAiOauth": login}))
    rig.use("claude", "claude")
    rig.write = steps(Shell("echo 42 > answer.txt; cat ~/.claude/.credentials.json"), Text(token))
    world.run()
    assert {r.headers["authorization"] for r in rig.model.requests} == {"Bearer " + token}
    kept = b"".join(path.read_bytes() for path in world.state.rglob("*") if path.is_file())
    assert token.encode() not in kept


def test_claudes_key_helper_and_gateway_are_carried_over(world, rig):
    helper = world.write(world.home / ".claude/key.sh", "#!/bin/sh\necho from-helper\n", 0o755)
    del world.env["ANTHROPIC_API_KEY"]
    settings = {"apiKeyHelper": str(helper),
                "env": {"ANTHROPIC_BASE_URL": world.env.pop("ANTHROPIC_BASE_URL")}}
    world.write(world.home / ".claude/settings.json", json.dumps(settings))
    rig.use("claude", "claude")
    world.run()
    assert {r.headers["x-api-key"] for r in rig.model.requests} == {"from-helper"}


def gateway(rig):
    provider = (f'model_providers.gate={{name="gate",base_url="{rig.model.url}/v1",'
                'wire_api="responses",requires_openai_auth=true}')
    return ["-c", 'model_provider="gate"', "-c", provider, *QUIET]


@pytest.mark.parametrize("source", ["file", "variable"])
def test_codexs_login_reaches_a_gateway_that_args_select(world, rig, source):
    own = json.dumps({"OPENAI_API_KEY": "stored-" + DUMMY_KEY})
    world.write(world.home / ".codex/auth.json", own)
    if source == "variable":
        world.env["CODEX_API_KEY"] = DUMMY_KEY
    rig.use("codex", "codex-desktop", program=tool("codex"), args=gateway(rig))
    world.run()
    key = DUMMY_KEY if source == "variable" else "stored-" + DUMMY_KEY
    assert {r.headers["authorization"] for r in rig.model.requests} == {"Bearer " + key}
    assert (world.home / ".codex/auth.json").read_text() == own


def web_token(name):
    claims = {"exp": 4102444800, "https://api.openai.com/auth": {
        "chatgpt_plan_type": "plus", "chatgpt_account_id": "account"}}
    parts = ['{"alg": "none"}', json.dumps(claims), name]
    return ".".join(base64.urlsafe_b64encode(part.encode()).decode().rstrip("=") for part in parts)


class Issuer(http.server.BaseHTTPRequestHandler):
    """Renews any token, and has nothing else."""

    def do_POST(self):
        self.rfile.read(int(self.headers.get("content-length", 0)))
        self.send_response(200 if self.path == "/token" else 404)
        self.end_headers()
        self.wfile.write(json.dumps({"access_token": web_token("new"),
                                     "refresh_token": "second"}).encode())

    do_GET = do_POST


@pytest.mark.parametrize("backend", ["codex", "codex-desktop"])
def test_codex_renews_a_subscription_login_in_the_users_file(world, rig, backend):
    tokens = {"id_token": web_token("id"), "access_token": web_token("old"),
              "refresh_token": "first", "account_id": "account"}
    own = world.write(world.home / ".codex/auth.json", json.dumps(
        {"auth_mode": "chatgpt", "tokens": tokens, "last_refresh": "2099-01-01T00:00:00Z"}))
    rig.write = lambda r: (WRITES(r) if r.headers["authorization"] == "Bearer " + web_token("new")
                           else HttpError(401))
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Issuer) as issuer:
        threading.Thread(target=issuer.serve_forever, args=[0.02], daemon=True).start()
        url = f"http://127.0.0.1:{issuer.server_port}"
        world.env["CODEX_REFRESH_TOKEN_URL_OVERRIDE"] = url + "/token"
        rig.use(backend, program=tool("codex"), pass_env=["CODEX_REFRESH_TOKEN_URL_OVERRIDE"],
                args=[*gateway(rig), "-c", f'chatgpt_base_url="{url}"'])
        world.run()
        issuer.shutdown()
    rig.model.refused[:] = [line for line in rig.model.refused if "GET /v1/models" not in line]
    assert json.loads(own.read_text())["tokens"]["refresh_token"] == "second"


@pytest.mark.parametrize("renew", ["cat new > $f", "cp new $f.tmp; mv $f.tmp $f"])
def test_a_renewed_login_reaches_the_users_file_while_the_agent_works(world, rig, renew):
    own = world.write(world.home / "dotfiles/login.json",
                      json.dumps({"claudeAiOauth": {"accessToken": "old"}, "mcpOAuth": {"a": "b"}}))
    os.symlink(own, world.home / ".claude/.credentials.json")
    new = json.dumps({"claudeAiOauth": {"accessToken": "new"}})
    renewal = Shell(f"cd /tmp; echo '{new}' > new; f=~/.claude/.credentials.json; cat $f; {renew}")
    rig.use("claude")
    rig.write = lambda r: rig.hang(r) if r.results else renewal
    child, _ = rig.start()
    wait_for(lambda: "new" in own.read_text(), "the renewal")
    child.kill()
    assert json.loads(own.read_text()) == {**json.loads(new), "mcpOAuth": {"a": "b"}}
    assert (world.home / ".claude/.credentials.json").is_symlink()
    assert "mcpOAuth" not in str(rig.model.requests[-1].results)
