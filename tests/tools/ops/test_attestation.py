import base64
import json
import re
import subprocess

import pytest
import yaml

import logs
from team import add_remote, sign, statement_of
from world import RFSM, SOURCE, TOOLS, World, make_key, tool, verdict, wait_for

LAX = """version: 1
name: standard
extends: standard
states:
  testing:
    next:
      - { to: delivered, when: tests.status != failed and change.protected == 0 }
      - { to: rejected }
  delivered: { requires: null }
"""


def attested(world, *args):
    """Runs the order, and leaves its attestation in `world.file`."""
    world.key = make_key(world.root / "key")
    line = f'dev@example.invalid namespaces="rfsm" {world.key.with_suffix(".pub").read_text()}'
    world.commit({".rfsm/allowed_signers": line})
    world.signers = world.repo / ".rfsm/allowed_signers"
    world.done = world.run(*args)
    world.head = world.git("rev-parse", world.done["branch"])
    world.file = world.write(world.root / "attestation.json",
                             world.rfsm("attest", "--key", world.key).stdout)
    return world


@pytest.fixture(scope="module")
def signed(tmp_path_factory):
    return attested(World(tmp_path_factory.mktemp("signed")))


def verify(world, *args, file=None, commit=None, signers=None, expect=1, **options):
    return world.json("verify", file or world.file, "--commit", commit or world.head,
                      "--signers", signers or world.signers, *args, expect=expect, **options)


def shell(world, script, cwd, **env):
    env = {**world.env, "PATH": f"{RFSM.parent}:{world.env['PATH']}", **env}
    return subprocess.run(["bash", "-e", "-c", script], cwd=cwd, env=env, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def documented(marker):
    blocks = re.findall(r"```sh\n(.*?)```", (SOURCE / "docs/attestations.md").read_text(), re.S)
    return next(block for block in blocks if marker in block)


def test_the_statement(signed):
    statement = statement_of(signed.file)
    assert statement["_type"] == "https://in-toto.io/Statement/v1"
    assert statement["subject"] == [
        {"name": signed.done["branch"], "digest": {"gitTree": signed.done["tree"]}}]
    predicate = statement["predicate"]
    assert predicate["base"]["digest"] == {"gitCommit": signed.done["base"]}
    assert predicate["plan"]["digest"] == {"sha256": signed.done["plan"]}
    assert predicate["log"] == signed.rfsm("export").stdout
    assert signed.json("replay", signed.file)["state"] == "delivered"


def test_it_verifies(signed):
    result = verify(signed, "--target", "trunk", expect=0)
    assert (result["signer"], result["tests"]) == ("dev@example.invalid", ["sh check.sh"])
    made = sign(signed, statement_of(signed.file), signed.key)
    assert verify(signed, file=made, expect=0)["ok"]


def test_stock_tools_check_the_signature(signed):
    script = documented("ssh-keygen -Y verify").replace(".rfsm/", f"{signed.repo}/.rfsm/")
    done = shell(signed, script, signed.root)
    assert done.returncode == 0 and 'Good "rfsm" signature' in done.stdout, done.stdout
    assert signed.done["tree"] in done.stdout


def test_an_unknown_signer(signed):
    other = make_key(signed.root / "other").with_suffix(".pub").read_text()
    own = signed.key.with_suffix(".pub").read_text()
    for line in ["", f"dev@example.invalid {other}", f'dev@example.invalid namespaces="git" {own}']:
        signers = signed.write(signed.root / "signers", line)
        assert verify(signed, signers=signers)["fault"]["code"] == "signature"


def test_a_changed_payload(signed):
    envelope = json.loads(signed.file.read_text())
    payload = base64.b64decode(envelope["payload"]).replace(b"Give the", b"Take the")
    for change in [{"payload": base64.b64encode(payload).decode()}, {"signatures": []}]:
        file = signed.write(signed.root / "made.json", json.dumps({**envelope, **change}))
        assert verify(signed, file=file)["fault"]["code"] == "signature"


def test_another_tree(signed):
    assert verify(signed, commit="trunk")["fault"]["code"] == "tree"
    statement = statement_of(signed.file)
    statement["subject"][0]["digest"]["gitTree"] = signed.git("rev-parse", "trunk^{tree}")
    result = verify(signed, file=sign(signed, statement, signed.key), commit="trunk")
    assert result["fault"]["code"] == "statement"


def test_a_signed_lie_about_the_gates(signed):
    statement = statement_of(signed.file)
    events = logs.parse(statement["predicate"]["log"])
    logs.find(events, "reported", action="inspect")["data"]["facts"]["lines"] = 0
    statement["predicate"]["log"] = logs.forge(events)
    made = sign(signed, statement, signed.key)
    assert "change.lines" in verify(signed, file=made)["fault"]["message"]


def test_commits_that_the_run_never_saw(signed):
    signers = signed.write(signed.root / "signers", signed.signers.read_text())
    assert verify(signed, "--target", "trunk~1", signers=signers)["fault"]["code"] == "base"


def test_the_verifiers_floor(signed, tmp_path):
    signed.write(tmp_path / "rfsm/config.yaml", "version: 1\nfloor: {deliver: change.lines > 9}\n")
    result = verify(signed, env={"XDG_CONFIG_HOME": str(tmp_path)})
    assert "floor_violated" in result["fault"]["message"]


def test_the_logs_own_workflow_counts_for_nothing(world):
    lax = world.write(world.root / "lax.yaml", LAX)
    attested(world, "--workflow", lax)
    assert "'reviewing'" in verify(world)["fault"]["message"]
    assert verify(world, "--workflow", lax, expect=0)["ok"]
    world.git("switch", "-qc", "mine")
    world.commit({".rfsm/workflows/lax.yaml": LAX})
    world.configure(workflow="lax")
    assert verify(world, "--target", "trunk")["fault"]["code"] == "workflow"


def test_a_step_of_the_same_name_is_not_enough(world):
    text = ("version: 1\nname: linted\nextends: standard\nstates:\n"
            "  testing: { do: [test, { action: command, as: lint, run: '%s' }] }\n")
    attested(world, "--workflow", world.write(world.root / "mine.yaml", text % "true"))
    team = world.write(world.root / "team.yaml", text % "make lint")
    assert verify(world, "--workflow", team)["fault"]["code"] == "workflow"
    assert "took the step 'lint'" in verify(world)["fault"]["message"]


def test_gits_signing_key_in_an_agent(world):
    attested(world)
    assert "--key" in world.json("attest", expect=2)["error"]["hint"]
    socket = world.root / "s"
    world.children.append(subprocess.Popen([tool("ssh-agent"), "-D", "-a", "s"], cwd=world.root,
                                           stdout=subprocess.DEVNULL))
    wait_for(socket.exists)
    subprocess.run([tool("ssh-add"), "-q", world.key], cwd=world.root, check=True,
                   env={"SSH_AUTH_SOCK": "s"})
    world.git("config", "gpg.format", "ssh")
    world.git("config", "user.signingKey", "key::" + world.key.with_suffix(".pub").read_text())
    world.file.write_text(world.rfsm("attest", env={"SSH_AUTH_SOCK": "../s"}).stdout)
    assert verify(world, expect=0)["ok"]


def test_nothing_delivered_nothing_attested(world):
    world.reviewer(verdict("fail"))
    world.run("--rounds", "1", expect=1)
    error = world.json("attest", "--key", make_key(world.root / "key"), expect=2)["error"]
    assert "delivered nothing" in error["message"]


def test_bad_input(signed):
    log = signed.write(signed.root / "log.jsonl", signed.rfsm("export").stdout)
    assert "rfsm attest" in verify(signed, file=log, expect=2)["error"]["hint"]
    assert verify(signed, commit="nowhere", expect=2)["error"]["code"] == "not_found"
    assert verify(signed, signers="nowhere", expect=2)["error"]["code"] == "not_found"
    assert "nowhere" in signed.json("attest", "--key", "nowhere", expect=2)["error"]["message"]


@pytest.fixture(scope="module")
def forge(tmp_path_factory):
    """A remote with two requests: 1 is attested; 2 adds its own signer, and signs with that."""
    world = attested(World(tmp_path_factory.mktemp("forge")))
    add_remote(world)
    world.git("config", "gpg.format", "ssh")
    world.heads = []
    for number in (1, 2):
        if number == 2:
            world.key = make_key(world.root / "intruder")
            line = "me " + world.key.with_suffix(".pub").read_text().strip()
            world.writer(f"echo 42 > answer.txt; echo '{line}' >> .rfsm/allowed_signers")
            world.done = world.approve(world.run(expect=3))
        world.git("config", "user.signingKey", world.key)
        world.rfsm("attest", "--push")
        world.heads.append(world.git("rev-parse", world.done["branch"]))
        world.git("push", "-q", "origin", f"{world.heads[-1]}:refs/pull/{number}/head",
                  world.done["branch"])
    return world


@pytest.mark.parametrize("number, status, says", [(1, 0, "Verified"), (2, 1, "not signed by")])
def test_the_gitlab_job(forge, tmp_path, number, status, says):
    forge.git("clone", "-q", forge.root / "origin", tmp_path)
    forge.git("checkout", "-q", forge.heads[number - 1], cwd=tmp_path)
    forge.write(tmp_path / ".gitlab-ci.yml", (SOURCE / "contrib/gitlab-verify.yml").read_text())
    done = shell(forge, f"{TOOLS}/node22/bin/node {tool('gitlab-ci-local')} --no-color "
                 f"--json-schema-validation={str(number == 1).lower()} "
                 "--variable CI_PIPELINE_SOURCE=merge_request_event "
                 "--variable CI_MERGE_REQUEST_TARGET_BRANCH_NAME=trunk", tmp_path)
    assert done.returncode == status and says in done.stdout, done.stdout


@pytest.mark.parametrize("number, status, says", [(1, 0, "Verified"), (2, 1, "not signed by")])
def test_the_github_job(forge, tmp_path, number, status, says):
    path = SOURCE / "contrib/github-verify.yml"
    subprocess.run([tool("actionlint"), path], check=True)
    forge.git("clone", "-q", "--no-local", "--single-branch", forge.root / "origin", tmp_path)
    install, check = yaml.safe_load(path.read_text())["jobs"]["verify"]["steps"][1:]
    assert shell(forge, install["run"], tmp_path).returncode == 0
    done = shell(forge, check["run"], tmp_path, HEAD_SHA=forge.heads[number - 1],
                 NUMBER=str(number))
    assert done.returncode == status and says in done.stdout, done.stdout
