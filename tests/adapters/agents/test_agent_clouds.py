"""How the login to a cloud reaches Claude Code, and nothing else of the user's accounts there."""
import json

from test_agent_faults import INIT, RESULT, WRITE, claude, say
from world import tool

CREDENTIALS = "".join(f"[{name}]\naws_access_key_id = ID-{name}\naws_secret_access_key={name}-key\n"
                      for name in ("default", "work", "production"))
PRINTED = json.dumps({"AccessKeyId": "ID-asked", "SecretAccessKey": "asked-key"})
BEDROCK = {"CLAUDE_CODE_USE_BEDROCK": "1"}


def seen_by_claude(world, variables, settings=None):
    """The clouds' variables that it gets, and any of their files that it can read."""
    world.write(world.home / ".aws/credentials", CREDENTIALS)
    world.write(world.home / ".aws/config", "[default]\noutput = json\n[profile work]\nregion = r1")
    world.write(world.home / ".claude/settings.json", json.dumps(settings or {}))
    claude(world, say(INIT), WRITE, say(RESULT),
           "(env | grep -E '^(AWS|AZURE|ANTHROPIC)_' | sort; cat ~/.aws/* ~/.config/gcloud/* "
           "$GOOGLE_APPLICATION_CREDENTIALS </dev/null 2>/dev/null) >&2; true")
    return world.notes(world.run(env=variables), "call")[0]["stderr"].split()


def test_only_the_aws_login_in_use_goes_in(world):
    def keys(name, *more):
        return [f"AWS_ACCESS_KEY_ID=ID-{name}", *more, f"AWS_SECRET_ACCESS_KEY={name}-key"]

    aws = world.write(world.root / "bin/aws", "#!/bin/sh\nexit 1\n", 0o755)
    world.env.update(PATH=f"{aws.parent}:{world.env['PATH']}", AWS_ACCESS_KEY_ID="ID-shell",
                     AWS_SECRET_ACCESS_KEY="shell-key")
    assert seen_by_claude(world, {"CLAUDE_CODE_USE_BEDROCK": "0"}) == []
    assert seen_by_claude(world, BEDROCK) == keys("shell")
    work = {"env": {**BEDROCK, "AWS_PROFILE": "work"}}
    assert seen_by_claude(world, {}, work) == keys("work", "AWS_REGION=r1")
    export = {"awsCredentialExport": f"""echo '{{"Credentials": {PRINTED}}}'"""}
    assert seen_by_claude(world, BEDROCK, export) == keys("asked")

    aws.write_text(f"#!/bin/sh\n[ -e ~/$AWS_PROFILE ] && echo '{PRINTED}'\n")
    sso = {**BEDROCK, "AWS_PROFILE": "sso"}
    assert seen_by_claude(world, sso, {"awsAuthRefresh": "touch ~/sso"}) == keys("asked")
    assert "profile 'lapsed' gives no keys" in world.run(
        env={**sso, "AWS_PROFILE": "lapsed"}, expect=None)["error"]["message"]


def test_googles_and_azures_logins_go_in(world):
    gcloud = world.home / ".config/gcloud"
    world.write(gcloud / "application_default_credentials.json", '{"refresh_token": "mine"}')
    world.write(gcloud / "credentials.db", "others")
    assert seen_by_claude(world, {}) == []
    assert json.loads("".join(seen_by_claude(world, {"CLAUDE_CODE_USE_VERTEX": "1"}))) == {
        "refresh_token": "mine"}
    az = world.write(world.root / "bin/az", """#!/bin/sh\necho '{"accessToken": "az"}'""", 0o755)
    variables = {"CLAUDE_CODE_USE_FOUNDRY": "1", "PATH": f"{az.parent}:{world.env['PATH']}"}
    assert seen_by_claude(world, variables) == ["ANTHROPIC_FOUNDRY_AUTH_TOKEN=az"]


def test_the_real_program_signs_with_the_profiles_key(online):
    online.write(online.home / ".aws/credentials", CREDENTIALS)
    online.env.update(BEDROCK, AWS_PROFILE="work", AWS_REGION="eu-west-1",
                      CLAUDE_CODE_MAX_RETRIES="0", AWS_EC2_METADATA_DISABLED="true",
                      ANTHROPIC_BEDROCK_BASE_URL="http://bedrock.public.test")
    online.policy(writer={"agent": "claude", "program": tool("claude"), "graph": False})
    assert online.run(expect=3)["pending"]["kind"] == "model"
    signed = [{k.lower(): v for k, v in request["headers"].items()}["authorization"]
              for request in online.heard("web") if "/model/" in request["path"]]
    assert signed and all("Credential=ID-work/" in header for header in signed)
