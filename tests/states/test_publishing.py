"""`rfsm publish`: the digest, the scan, the push and the merge request."""
import base64
import os
import pty
import shutil
import subprocess

import pytest

from adapters.forge import delivered
from adapters.forge.delivered import EVIDENCE, SOURCE_ID, publish
from adapters.forge.standin import DROP, PROJECT, TOKEN, GitHub, GitLab, Server
from world import make_key, tool, wait_for

ready = delivered.ready
KEY = "glpat-" + "x7Kq2" + "Zp9Lm4Vt8Rw3Yc6"


@pytest.fixture
def forge(ready):
    with GitLab(ready) as made:
        yield made


def bare_remote(world, name="origin"):
    path = world.root / f"{name}.git"
    world.git("init", "-q", "--bare", "-b", "trunk", path)
    world.git("push", "-q", path, "trunk")
    world.git("remote", "add", name, path)
    return path


def test_a_request_is_opened_for_the_judged_commit(ready, forge):
    run = ready.delivered
    preview = ready.json("publish", "--dry-run")
    assert [c["commit"] for c in preview["commits"]] == [run["commit"]]
    assert forge.branches() == {} and len(ready.events(type="sealed")) == 1

    ready.write(".git/hooks/pre-push", "#!/bin/sh\nexit 1\n", 0o755)
    calls = ready.home / "git-calls"
    spy = ready.write(ready.root / "spy/git",
                      f'#!/bin/sh\necho "$@" >> {calls}\nexec {shutil.which("git")} "$@"\n', 0o755)
    child = ready.json("publish", "--digest", preview["digest"],
                       env={"PATH": f"{spy.parent}:{ready.env['PATH']}"})
    assert f"{run['commit']}:refs/heads/{run['branch']}" in calls.read_text()
    assert child["path"] == ["inheriting", "previewing", "authorizing", "publishing", "published"]
    assert forge.branches() == {run["branch"]: run["commit"]}
    [request] = forge.requests
    assert request["title"] == "Draft: [app] Give the answer"
    assert (request["source_branch"], request["target_branch"]) == (run["branch"], "trunk")
    for part in [SOURCE_ID, run["run"], "**AC1** `answer.txt` says 42.", f"proven: `{EVIDENCE}`",
                 "passed: `sh check.sh`"]:
        assert part in request["description"]
    assert ready.notes(child, "publication")[0]["url"] == request["web_url"]

    parent = ready.events(child, "sealed")[0]["data"]["parent"]
    assert parent == {"run": run["run"], "hash": ready.events(run)[-1]["hash"]}
    assert ready.json("replay", child["run"])["ok"]

    login = base64.b64encode(f"oauth2:{TOKEN}".encode())
    assert {r.headers["Authorization"] for r in forge.seen} == {f"Basic {login.decode()}",
                                                                f"Bearer {TOKEN}"}
    for path in [*ready.home.rglob("*"), *ready.repo.rglob("*")]:
        content = path.read_bytes() if path.is_file() else b""
        assert TOKEN.encode() not in content and login not in content, path


def test_without_a_digest_it_waits_for_a_person(ready, forge):
    first = ready.json("publish", expect=3)
    second = ready.json("publish", expect=3)
    assert ready.json("status", first["run"], expect=None)["outcome"] == "cancelled"
    assert second["pending"]["digest"] == ready.json("publish", "--dry-run")["digest"]
    assert ready.json("decline", second["run"], expect=1)["reason"] == "declined"
    assert forge.branches() == {}


def move_push_url(world, forge):
    world.git("config", "remote.origin.pushurl", bare_remote(world, "other"))


def rewrite_push_url(world, forge):
    world.git("config", f"url.{bare_remote(world, 'other')}.pushInsteadOf",
              f"{forge.url}/{PROJECT}.git")


def move_target(world, forge):
    world.git("branch", "-m", "trunk", "main", cwd=forge.bare)


def rename_project(world, forge):
    """The same push URL is now the project `app` of a forge under /team."""
    forge.configure(url=f"{forge.url}/team")
    forge.api, forge.project = "/team/api/v4", "/projects/app"


def amend_commit(world, forge):
    run = world.delivered
    other = world.git("commit-tree", run["tree"], "-p", run["base"], "-m", "Reworded")
    world.git("branch", "-f", run["branch"], other)


def change_tree(world, forge):
    world.git("switch", "-q", world.delivered["branch"])
    world.commit({"unjudged.txt": "slipped in\n"})


def change_base(world, forge):
    base = world.commit({"later.txt": "more\n"})
    other = world.git("commit-tree", world.delivered["tree"], "-p", base, "-m", "Rebased")
    world.git("branch", "-f", world.delivered["branch"], other)


def rename_branch(world, forge):
    world.git("branch", "-m", world.delivered["branch"], "rfsm/renamed")


@pytest.mark.parametrize("change", [move_push_url, rewrite_push_url, move_target, rename_project,
                                    amend_commit, change_tree, change_base, rename_branch])
def test_a_change_after_the_preview_stops_the_push(ready, forge, change):
    digest = ready.json("publish", "--dry-run")["digest"]
    change(ready, forge)
    assert ready.json("publish", "--digest", digest, expect=2)["error"]["code"] == "conflict"
    assert forge.branches() == {} and len(ready.events(type="sealed")) == 1


def test_a_change_after_the_question_stops_the_push(ready, forge):
    waiting = ready.json("publish", expect=3)
    move_push_url(ready, forge)
    assert ready.approve(waiting, expect=4)["reason"] == "outgoing_changed"
    assert forge.branches() == {}
    assert "rfsm/" not in ready.git("ls-remote", "other")


def test_a_secret_anywhere_in_unpushed_history_blocks(world):
    remote = bare_remote(world)
    leak = world.commit({"notes.txt": f"token = {KEY}\n"})
    told = world.commit({"notes.txt": None}, f"Remove it\n\nIt was {KEY}")
    run = world.run()
    preview = world.json("publish", "--dry-run", expect=4)
    assert {(s["commit"], s.get("path")) for s in preview["secrets"]} == {(leak, "notes.txt"),
                                                                          (told, None)}
    done = world.rfsm("publish", "--digest", preview["digest"], expect=4)
    assert "secret_found" in done.stdout + done.stderr and leak[:12] in done.stdout + done.stderr
    assert KEY not in done.stdout + done.stderr + str(preview)
    assert run["branch"] not in world.git("ls-remote", remote)

    # What the remote has is not scanned, even once its branch has moved on.
    world.git("push", "-q", "origin", "trunk")
    later = world.git("commit-tree", "trunk^{tree}", "-p", "trunk", "-m", "Later", cwd=remote)
    world.git("update-ref", "refs/heads/trunk", later, cwd=remote)
    refs = world.git("for-each-ref")
    assert len(world.json("publish", "--dry-run")["commits"]) == 1
    assert world.git("for-each-ref") == refs


def test_a_secret_as_a_name_blocks_and_is_not_shown(world):
    bare_remote(world)
    world.commit({f"{KEY}.txt": "x\n"})
    world.git("rm", "-q", f"{KEY}.txt")
    world.git("commit", "-qm", "Remove it", "--author", f"{KEY} <test@example.invalid>")
    world.run()
    preview = world.json("publish", "--dry-run", expect=4)
    assert len(preview["secrets"]) == 2 and KEY not in str(preview)


def test_a_waiting_publication_obeys_the_allowlist_as_it_is_now(ready, forge):
    waiting = ready.json("publish", expect=3)
    ready.policy(forges={"home": {**forge.settings, "projects": []}})
    assert "allowlist" in ready.approve(waiting, expect=4)["error"]["message"]
    assert forge.branches() == {}


def test_a_shallow_history_that_the_remote_lacks_blocks(ready):
    ready.git("init", "-q", "--bare", ready.root / "empty.git")
    ready.git("remote", "add", "upstream", ready.root / "empty.git")
    ready.write(".git/shallow", ready.delivered["base"] + "\n")
    assert ready.json("publish", expect=4)["reason"] == "scan_incomplete"


def test_a_remote_that_is_no_forge_gets_the_push_alone(ready):
    assert "git remote add" in ready.rfsm("publish", expect=2).stderr
    remote = bare_remote(ready, "upstream")
    ready.git("tag", "-am", "Private", "v1", ready.delivered["commit"])
    ready.git("config", "push.followTags", "true")
    ready.git("config", "remote.upstream.mirror", "true")
    child = publish(ready, ready.delivered)
    assert "no forge" in ready.notes(child, "notice")[0]["text"]
    refs = ready.git("for-each-ref", "--format=%(refname:short)", cwd=remote).split()
    assert refs == [ready.delivered["branch"], "trunk"]
    assert "no forge" in ready.rfsm("ci", expect=2).stderr
    assert ready.json("status")["publication"] == child["publication"]
    assert "rfsm ci" not in ready.rfsm("status").stdout


def test_a_refused_push_is_masked_and_can_be_resumed(ready):
    remote = bare_remote(ready)
    hook = ready.write(remote / "hooks/pre-receive",
                       f"#!/bin/sh\necho 'see https://bot:{KEY}@ci.invalid'; exit 1\n", 0o755)
    digest = ready.json("publish", "--dry-run")["digest"]
    done = ready.rfsm("publish", "--digest", digest, expect=3)
    assert "ci.invalid" in done.stdout + done.stderr and KEY not in done.stdout + done.stderr
    hook.unlink()
    child = ready.events(type="sealed")[-1]["run"]
    assert ready.json("resume", child)["state"] == "published"


def test_a_push_is_never_forced(ready, forge):
    branch = ready.delivered["branch"]
    publish(ready, ready.delivered)
    theirs = ready.git("commit-tree", "-m", "Theirs", "-p", branch, f"{branch}^{{tree}}")
    ready.git("push", "-q", forge.bare, f"{theirs}:refs/heads/{branch}")
    ready.writer("echo more > more.txt")
    publish(ready, ready.json("revise", ready.delivered["run"], "More.", "--yes"), expect=3)
    assert forge.branches() == {branch: theirs}


def test_with_no_token_gitlab_gets_push_options(ready, forge):
    del ready.env["FORGE_TOKEN"]
    url = f"{forge.url}/{PROJECT}/-/merge_requests/9"
    ready.git("config", "receive.advertisePushOptions", "true", cwd=forge.bare)
    ready.git("config", "push.pushOption", "merge_request.auto_merge")
    ready.write(forge.bare / "hooks/post-receive",
                f"#!/bin/sh\nenv | grep '^GIT_PUSH_OPTION_[0-9]' | sort > options\n"
                f"echo '  {url}'\n", 0o755)
    child = publish(ready, ready.delivered)
    options = [line.split("=", 1)[1] for line in (forge.bare / "options").read_text().splitlines()]
    description = options.pop(3)
    assert options == ["merge_request.create", "merge_request.target=trunk",
                       "merge_request.title=[app] Give the answer", "merge_request.draft"]
    assert "\\n- **AC1** " in description and ready.delivered["run"] in description
    assert ready.notes(child, "publication")[0]["url"] == url
    assert not [r for r in forge.seen if "/api/" in r.route or r.headers["Authorization"]]


@pytest.mark.parametrize("kind", [GitLab, GitHub])
def test_a_lost_reply_makes_no_second_request(ready, kind):
    with kind(ready) as forge:
        forge.fail_once("POST /api", DROP, after_acting=True)
        child = publish(ready, ready.delivered)
        assert ready.notes(child, "publication")[0]["number"] == 1
        forge.requests[0]["state"] = "closed"
        child = publish(ready, ready.delivered)
        assert "closed" in ready.notes(child, "notice")[0]["text"]
        assert len(forge.requests) == 1
        assert len([r for r in forge.seen if r.command == "POST" and "/api/" in r.route]) == 1


def test_a_crash_makes_no_second_request(ready, forge):
    digest = ready.json("publish", "--dry-run")["digest"]
    forge.fail_once("POST /api", (502, b"Bad Gateway"), after_acting=True)
    for _ in ["begin", "preview", "publish", "propose"]:
        forge.fail_once("GET .*merge_requests", (200, []))
    forge.fail_once("GET .*merge_requests", (429, b"Retry later", {"Retry-After": "59"}))
    process = ready.spawn("publish", "--digest", digest)
    wait_for(lambda: not forge.faults, "the request to be opened")
    process.kill()
    process.wait()
    child = ready.json("resume", ready.events(type="sealed")[-1]["run"])
    assert child["state"] == "published" and len(forge.requests) == 1


def test_a_request_from_a_fork_is_not_taken_for_ours(ready, forge):
    forge.requests.append({"iid": 1, "source_branch": ready.delivered["branch"], "state": "opened",
                           "source_project_id": 2, "target_project_id": 1, "web_url": forge.url,
                           "sha": "f" * 40})
    ready.git("branch", "next", "trunk", cwd=forge.bare)
    child = publish(ready, ready.delivered, "--target", "next")
    assert ready.notes(child, "publication")[0]["number"] == 2
    assert forge.requests[1]["target_branch"] == "next"


def test_the_allowlist_comes_before_any_request(ready, forge):
    forge.configure(projects=["team/lib"])
    assert ready.json("publish", "--dry-run", expect=2)["error"]["code"] == "refused"
    assert forge.seen == []


def test_tls_is_verified_for_git_and_for_the_api(ready):
    pem = ready.root / "forge.pem"
    subprocess.run([tool("openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt",
                    "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=127.0.0.1", "-addext",
                    "subjectAltName=IP:127.0.0.1", "-keyout", pem, "-out", pem],
                   check=True, capture_output=True)
    with GitLab(ready, pem) as forge:
        ready.git("config", f"http.{forge.url}.sslVerify", "false")
        done = ready.rfsm("publish", "--dry-run", expect=2, env={"GIT_SSL_NO_VERIFY": "1"})
        assert "certificate" in done.stderr and forge.seen == []
        forge.configure(ca_bundle=str(pem))
        publish(ready, ready.delivered)
        assert len(forge.requests) == 1
        forge.configure(ca_bundle=None)
        assert "ca_bundle" in ready.rfsm("ci", expect=2).stderr


def test_a_token_in_the_remotes_address_is_not_shown(ready):
    with Server() as server:
        server.answer = lambda request: (401, b"", {"WWW-Authenticate": 'Basic realm="git"'})
        ready.git("remote", "add", "origin", server.url.replace("//", "//no-rule-knows-it@"))
        said = ready.rfsm("publish", "--dry-run", expect=2).stderr
    assert "could not read Password" in said and "no-rule-knows-it" not in said


def test_only_a_delivered_run_is_published(world):
    bare_remote(world)
    world.writer("true")
    world.run("--rounds", "1", expect=1)
    assert "has not delivered" in world.rfsm("publish", expect=2).stderr


def test_no_workflow_can_claim_a_delivery(world):
    remote = bare_remote(world)
    done = world.rfsm("run", world.order(), "--yes", "--workflow", "publish", "--json", expect=4)
    assert "not_delivered" in done.stdout
    assert "rfsm/" not in world.git("ls-remote", remote)


@pytest.mark.parametrize("ship", [False, True])
def test_the_attestation_travels_with_the_commit(ready, forge, ship):
    key = ready.root / "key"
    make_key(key)
    signers = ready.write(ready.root / "signers", "dev " + key.with_suffix(".pub").read_text())
    ready.git("config", "gpg.format", "ssh")
    ready.git("config", "user.signingKey", key)
    forge.configure(attest=True)
    if ship:
        forge.on_push = lambda *commits: [forge.pipeline(c, "success") for c in commits]
        ready.approve(ready.run("--workflow", "ship", expect=3))
    else:
        publish(ready, ready.delivered)
    [commit] = forge.branches().values()
    text = ready.git("show", f"refs/rfsm/attestations/{commit}:attestation.json", cwd=forge.bare)
    ready.rfsm("verify", ready.write(ready.root / "attestation.json", text), "--commit", commit,
               "--signers", signers)


def test_large_files_go_out_with_their_commit_and_come_into_a_clone(world):
    tool("git-lfs")
    world.git("lfs", "install")
    with GitLab(world) as forge:
        world.commit({".gitattributes": "answer.txt filter=lfs diff=lfs merge=lfs -text\n"})
        publish(world, world.run())
        assert list(forge.large.values()) == [b"42\n"]
        forge.accept(1)
        forge.configure(projects=[PROJECT])
        world.rfsm("plan", world.order(), "--project", PROJECT, cwd=world.home)
    assert [path.read_text() for path in world.home.glob("**/clones/*/answer.txt")] == ["42\n"]


@pytest.mark.parametrize("elsewhere", [True, False])
def test_a_secret_in_an_unpushed_large_file_blocks(world, elsewhere):
    world.git("lfs", "install")
    # To git-lfs, an empty setting means the usual place.
    world.git("config", "lfs.storage", world.root / "large" if elsewhere else "")
    world.commit({".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n"})
    bare_remote(world)
    world.commit({"dump.bin": f"token = {KEY}\n"})
    world.commit({"dump.bin": None})
    world.run()
    assert world.json("publish", "--dry-run", expect=4)["secrets"][0]["path"] == "dump.bin"


def test_a_yes_at_the_terminal_publishes(ready, forge):
    keyboard, terminal = pty.openpty()
    with open(keyboard, "r+b", buffering=0) as screen:
        process = ready.spawn("publish", stdin=terminal, stdout=terminal, stderr=terminal)
        os.close(terminal)
        shown = b""
        while b"Approve?" not in shown:
            shown += screen.read(4096)
        assert f"{forge.url}/{PROJECT}.git".encode() in shown and forge.branches() == {}
        screen.write(b"y\n")
        assert process.wait() == 0
    assert ready.events(type="answered")[-1]["data"]["channel"] == "terminal"
    assert len(forge.requests) == 1
