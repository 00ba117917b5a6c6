"""Packs, runners and import. A runner is a second home with a clone at another path."""
import base64
import hashlib
import json
import shutil
import subprocess

import pytest
import yaml

from adapters.forge.standin import GitLab
from world import (ORDER, RFSM, RIGHT, TIMEOUT, TOOLS, WRONG_THEN_RIGHT, World, make_key, tool,
                   verdict)


class Fleet:
    def __init__(self, home):
        self.home = home
        self.key = make_key(home.root / "key")
        self.signers = home.write(home.root / "signers",
                                  "lead@example.invalid " + (home.root / "key.pub").read_text())
        self.file = home.root / "pack.json"
        self.out = home.root / "out"
        (home.root / "runner").mkdir()
        self.runner = World(home.root / "runner")

    def pack(self, *args, orders=1, key=None):
        """Gives the ids of the runs."""
        paths = [self.home.order(ORDER.replace("Give", f"{n} $(give) ${{{{ x }}}}"), f"{n}.md")
                 for n in range(orders)]
        packed = self.home.rfsm("pack", *paths, "--yes", "--key", key or self.key, *args).stdout
        self.home.write(self.file, packed)
        payload = json.loads(base64.b64decode(json.loads(packed)["payload"]))
        return [entry["run"] for entry in payload["runs"]]

    def clone(self, *options):
        shutil.rmtree(self.runner.repo)
        self.runner.git("clone", "-q", *options, f"file://{self.home.repo}", self.runner.repo,
                        cwd=self.runner.root)

    def run(self, *args, clone=True, **options):
        if clone:
            self.clone("--depth=1")
        return self.runner.json("run", "--packed", self.file, "--signers", self.signers,
                                "--out", self.out, *args, **options)

    def refusal(self, *args, **options):
        error = self.run(*args, expect=2, **options)["error"]
        assert not self.runner.events()
        return error["message"]

    def bring(self, **options):
        return self.home.json("import", self.out, **options)

    def branches(self):
        return self.home.git("branch", "--list", "rfsm/*", "--format=%(refname:short)").split()

    def rewrite_log(self, run, change):
        """Changes events as a runner could, with a chain that holds."""
        path = self.out / run / "log.jsonl"
        *events, closing = map(json.loads, path.read_text().splitlines())
        last = events[-1]["hash"]
        for before, event in zip([None] + events, events):
            change(event)
            del event["hash"]
            event["prev"] = before["hash"] if before else event["prev"]
            text = json.dumps(event, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
            event["hash"] = hashlib.sha256(text.encode()).hexdigest()
        closing = json.dumps(closing).replace(last, events[-1]["hash"])
        path.write_text("".join(json.dumps(e) + "\n" for e in events) + closing + "\n")


@pytest.fixture
def fleet(world):
    world.commit({"older.txt": "So that a shallow clone lacks something.\n"})
    return Fleet(world)


def test_a_run_goes_out_and_comes_home_once(fleet):
    home = fleet.home
    fleet.runner.writer(WRONG_THEN_RIGHT)
    (name,) = fleet.pack()
    assert not home.events()
    away = fleet.run()
    assert (away["run"], away["outcome"], away["rounds"]) == (name, "success", 2)
    assert sorted(p.name for p in (fleet.out / name).iterdir()) == [
        "changes.bundle", "log.jsonl", "result.md"]

    (run,) = fleet.bring()
    assert (run["import"], run["plan"], run["tree"]) == ("imported", away["plan"], away["tree"])
    assert home.git("rev-parse", run["branch"]) == fleet.runner.git("rev-parse", run["branch"])
    assert run["plan"] in home.git("log", "-1", run["branch"])
    assert home.git("status", "--porcelain") == "" and home.json("status")["run"] == name
    (approval,) = home.events(run, "answered")
    assert (approval["data"]["by"], approval["data"]["channel"]) == ("lead@example.invalid", "pack")
    assert "+41" in home.rfsm("diff", name, "--round", 1).stdout
    home.write(home.root / "attestation", home.rfsm("attest", name, "--key", fleet.key).stdout)
    assert home.json("replay", home.root / "attestation")["ok"]

    home.git("branch", "-D", run["branch"])
    assert fleet.run(clone=False)["tree"] == away["tree"]
    assert len(fleet.runner.events(name)) == len(home.events(name))
    assert [r["import"] for r in fleet.bring()] == ["known"] and not fleet.branches()

    shutil.rmtree(fleet.runner.state)
    fleet.run()
    assert "another history" in fleet.bring(expect=1)[0]["error"]["message"]


def test_a_waiting_run_is_confirmed_and_published_at_home(fleet):
    fleet.runner.reviewer(verdict("cannot_verify"))
    fleet.pack()
    assert fleet.run(expect=3)["state"] == "confirming"
    (run,) = fleet.bring()
    assert not fleet.branches()
    run = fleet.home.approve(run)
    assert fleet.home.git("show", f"{run['branch']}:answer.txt") == "42"
    assert [r["import"] for r in fleet.bring()] == ["known"]
    with GitLab(fleet.home) as forge:
        digest = fleet.home.json("publish", run["run"], "--dry-run")["digest"]
        fleet.home.rfsm("publish", run["run"], "--digest", digest)
        assert forge.branches() == {run["branch"]: run["commit"]}


def test_unfinished_work_goes_on_at_home_with_homes_agents(fleet):
    fleet.runner.writer("echo 41 > answer.txt; echo away > note.txt")
    fleet.pack("--until", "testing")
    fleet.run(expect=3)
    run = fleet.home.json("resume", fleet.bring()[0]["run"])
    assert (run["rounds"], run["changed"]) == (2, ["answer.txt", "note.txt"])


def test_a_runner_cannot_answer_for_the_person(fleet):
    fleet.runner.reviewer(verdict("cannot_verify"))
    fleet.pack()
    fleet.runner.approve(fleet.run(expect=3))
    fleet.run(clone=False)
    assert "only you" in fleet.bring(expect=1)[0]["error"]["message"]
    assert not fleet.branches() and not fleet.home.events()


def test_a_runner_may_share_the_state_folder(fleet):
    fleet.runner.env = fleet.home.env
    fleet.pack(orders=2)
    assert [run["outcome"] for run in fleet.run("--jobs", 2)] == ["success"] * 2
    assert not fleet.branches()
    assert [r["import"] for r in fleet.bring()] == ["imported"] * 2 and len(fleet.branches()) == 2


def test_a_secret_stays_on_the_runner(fleet):
    token = "ghp_" + hashlib.sha256(b"fleet").hexdigest()[:18] + "Zq7Xw2Kp9Lm4Tr8Vb1"
    fleet.runner.writer(f"echo token={token} > answer.txt")
    (name,) = fleet.pack("--rounds", 1)
    assert fleet.run(expect=4)["reason"] == "secret_found"
    assert not (fleet.out / name / "changes.bundle").exists()
    assert token not in (fleet.out / name / "log.jsonl").read_text()
    assert fleet.bring()[0]["outcome"] == "blocked"


def test_large_files_travel_beside_the_bundle(fleet):
    for side in (fleet.home, fleet.runner):
        side.git("lfs", "install", "--skip-repo")
    fleet.home.commit({".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n"})
    fleet.runner.writer(RIGHT + "; echo payload > data.bin")
    fleet.pack()
    fleet.run()
    fleet.home.git("switch", "-q", fleet.bring()[0]["branch"])
    assert (fleet.home.repo / "data.bin").read_text() == "payload\n"


def test_a_changed_expired_or_wrongly_signed_pack_is_refused(fleet):
    fleet.pack()
    envelope = json.loads(fleet.file.read_text())
    payload = base64.b64decode(envelope["payload"]).replace(b"sh check.sh", b"true")
    fleet.file.write_text(json.dumps({**envelope, "payload": base64.b64encode(payload).decode()}))
    assert "sign" in fleet.refusal()
    fleet.pack(key=make_key(fleet.home.root / "stranger"))
    assert "sign" in fleet.refusal()
    fleet.pack("--expires", "1ms")
    assert "expired" in fleet.refusal()


def test_a_runner_needs_the_base_and_takes_no_other_orders(fleet):
    fleet.clone()
    fleet.home.commit({"unpushed.txt": "x\n"})
    fleet.pack()
    assert "lacks the plan's base" in fleet.refusal(clone=False)
    assert "no run 'other'" in fleet.refusal("other")
    assert "as it was approved" in fleet.refusal("--rounds", 9, clone=False)


@pytest.mark.parametrize("policy, words", [
    ({"floor": {"deliver": "tests.status == passed"}}, "runner's floor"),
    ({"budget": {"rounds": 2}}, "budget.rounds"),
    ({"budget": {"cost": 5}}, "budget.cost"),
    ({"protected": ["answer.txt"]}, "protects 'answer.txt'"),
    ({"sandbox": "off"}, "turned it off"),
    ({"agents": {"writer": {"provider": "claude"}}}, "approved as command"),
    ({"agents": {}}, "no agent named 'writer'"),
], ids=lambda value: "" if isinstance(value, str) else next(iter(value)))
def test_the_runners_policy_binds(fleet, policy, words):
    fleet.pack()
    fleet.runner.policy(**policy)
    assert words in fleet.refusal()


def test_a_runner_binds_the_approved_fallbacks_and_adds_none(fleet):
    fleet.home.agent("writer", RIGHT, fallback=["spare"])
    fleet.home.agent("spare", "exit 1")
    fleet.pack()
    fleet.runner.agent("writer", "exit 75", fallback=["reviewer"])
    assert "no agent named 'spare'" in fleet.refusal()
    fleet.runner.agent("spare", RIGHT)
    assert fleet.run()["notices"][0].startswith("spare has taken over from writer")
    assert fleet.bring()[0]["import"] == "imported"


def test_a_fallback_does_not_escape_what_a_runner_denies_to_the_role(fleet):
    fleet.home.policy(writer={"agent": "claude", "fallback": ["writer"]})
    fleet.pack()
    fleet.runner.policy(writer={"deny_tools": ["Bash"]})
    assert "the fallback 'writer' is not denied the tool Bash" in fleet.refusal()


def test_a_pack_grants_itself_nothing_of_the_runners(fleet):
    fleet.home.policy(sandbox="off", pass_env=["RUNNER_TOKEN"])
    probe = f'[ -z "$RUNNER_TOKEN" ] && ! touch {fleet.runner.home}/escaped-to/x && {RIGHT}'
    (fleet.runner.home / "escaped-to").mkdir()
    fleet.home.agent("writer", "exit 1", pass_env=["RUNNER_TOKEN"])
    fleet.runner.writer(probe)
    fleet.pack()
    assert fleet.run(env={"RUNNER_TOKEN": "set"})["outcome"] == "success"


def test_the_runners_agent_binds_under_any_of_its_names(fleet):
    fleet.pack("--writer", "codex")
    fleet.runner.settings["agents"]["codex-cli"] = {"program": "/nowhere/own-codex"}
    fleet.runner.policy()
    assert "/nowhere/own-codex" in fleet.refusal()


def test_what_a_runner_could_not_do_is_not_packed(fleet):
    home, order = fleet.home, fleet.home.order()
    assert "--yes" in home.json("pack", order, "--key", fleet.key, expect=3)["error"]["hint"]
    brief = fleet.home.write(fleet.home.root / "w.yaml", "extends: standard\napproval_lasts: 1h")
    for options in (["--with-uncommitted"], ["--workflow", "ship"], ["--expires", "2d"],
                    ["--workflow", brief, "--expires", "2h"]):
        assert not home.rfsm("pack", order, "--yes", "--key", fleet.key, *options, expect=2).stdout
    assert "--key" in home.json("pack", order, "--yes", expect=2)["error"]["hint"]


def test_import_refuses_what_does_not_hold_and_takes_the_rest(fleet):
    fleet.home.configure(protected=["rules.txt"])
    edited, lost, renamed, lying, good = runs = fleet.pack(orders=5)
    fleet.run(edited, lost, renamed, good)
    fleet.runner.writer(RIGHT + "; echo x > rules.txt")
    fleet.run(lying, clone=False, expect=3)

    log = fleet.out / edited / "log.jsonl"
    log.write_text(log.read_text().replace("answer.txt:1", "answer.txt:2"))
    (fleet.out / lost / "changes.bundle").unlink()
    fleet.rewrite_log(renamed, lambda e: "branch" in e["data"] and e["data"].update(branch="main"))
    fleet.rewrite_log(lying, lambda e: e["data"].get("action") == "inspect"
                      and e["type"] == "reported" and e["data"]["facts"].update(paths=["a", "b"]))
    found = {item["run"]: item for item in fleet.bring(expect=1)}
    assert [found[run]["import"] for run in runs] == ["refused"] * 4 + ["imported"]
    assert "branch" in found[renamed]["error"]["message"]
    assert "paths" in found[lying]["error"]["message"]
    assert fleet.branches() == [found[good]["branch"]]
    assert {event["run"] for event in fleet.home.events()} == {good}

    shutil.rmtree(fleet.home.state / "packed")
    assert "not packed here" in fleet.home.rfsm("import", fleet.out / good, expect=1).stderr
    fleet.home.rfsm("import", fleet.home.repo, expect=2)


def pipeline(fleet, service, path, *options):
    """Commits a pack of three orders and its pipeline. The last order ends up waiting."""
    home = fleet.home
    fleet.file = home.repo / "rfsm-pack.json"
    runs = fleet.pack(orders=3)
    word = f"$([ $RFSM_RUN = {runs[2]} ] && echo cannot_verify || echo pass)"
    fleet.runner.reviewer(verdict(word))
    home.git("switch", "-qc", "fleet")
    home.commit({path: home.rfsm("fleet", "--for", service, *options).stdout})
    fleet.clone()
    home.git("switch", "-q", "trunk")
    return runs


def on_runner(fleet, *argv):
    """With no network, so that these programs can download nothing."""
    offline = [tool("bwrap"), "--dev-bind", "/", "/", "--unshare-net"]
    node = TOOLS / "node22/bin"
    env = {**fleet.runner.env, "PATH": f"{RFSM.parent}:{node}:/usr/bin:/bin",
           "ACT_DISABLE_VERSION_CHECK": "1"}
    done = subprocess.run([*offline, *argv], cwd=fleet.runner.repo, env=env, capture_output=True,
                          text=True, stdin=subprocess.DEVNULL, timeout=TIMEOUT)
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-4000:]


def assert_all_came_home(fleet, runs):
    found = {item["run"]: item for item in fleet.bring()}
    assert [found[run]["state"] for run in runs] == ["delivered", "delivered", "confirming"]
    assert len(fleet.branches()) == 2


def test_the_gitlab_pipeline_runs(fleet):
    runs = pipeline(fleet, "gitlab", ".gitlab-ci.yml", "--runner", "big", "--setup", "rfsm --help")
    on_runner(fleet, tool("gitlab-ci-local"), "--shell-isolation", "--no-artifacts-to-source",
              "--variable", f"RFSM_SIGNERS={fleet.signers}")
    fleet.out = fleet.runner.repo / ".gitlab-ci-local/artifacts"
    assert_all_came_home(fleet, runs)


# act does the checkout itself. The real upload action would have to be downloaded.
UPLOAD = """name: upload
description: Copies the artifact into a folder.
inputs: { name: { description: name }, path: { description: path } }
runs:
  using: composite
  steps: [{ shell: bash, run: "mkdir -p OUT && cp -r ${{ inputs.path }} OUT/${{ inputs.name }}" }]
"""


def test_the_github_pipeline_runs_and_lints(fleet):
    path = ".github/workflows/rfsm.yml"
    runs = pipeline(fleet, "github", path, "--secret", "ANTHROPIC_API_KEY")
    upload = fleet.home.write(fleet.home.root / "upload/action.yml",
                              UPLOAD.replace("OUT", str(fleet.out)))
    on_runner(fleet, tool("actionlint"), path)
    on_runner(fleet, tool("act"), "workflow_dispatch", "-P", "ubuntu-latest=-self-hosted",
              "--no-cache-server", "--action-offline-mode", "--container-daemon-socket", "-",
              "--cache-server-addr", "127.0.0.1", "--artifact-server-addr", "127.0.0.1",
              "--local-repository", f"actions/upload-artifact@v4={upload.parent}",
              "--var", f"RFSM_SIGNERS={fleet.signers.read_text().strip()}")
    assert_all_came_home(fleet, runs)

    text = fleet.runner.rfsm("fleet", "--for", "github", "--signers", "/etc/a b", "--out", "/srv/x",
                             "--runner", "self-hosted", "--setup", "echo 'a: b'").stdout
    fleet.runner.write(path, text)
    on_runner(fleet, tool("actionlint"), path)
    steps = yaml.safe_load(text)["jobs"]["rfsm"]["steps"]
    assert "--signers '/etc/a b' --out /srv/x" in steps[-1]["run"]
