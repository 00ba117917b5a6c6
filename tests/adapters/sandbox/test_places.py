"""Set-up, tests and writers in a container and on an SSH target."""
import fcntl
import json
import os

import pytest

from places import IMAGE, Podman, Sshd
from tools.cli.test_terminal import Terminal
from workflows.flows import command, facts, workflow
from world import RIGHT, VALIDATION_SERVER, processes_with, wait_for

AWKWARD = "it's $(touch x) `y` \"z\"\n*"


@pytest.fixture(scope="module")
def podman(tmp_path_factory):
    return Podman(tmp_path_factory.mktemp("pod"))


@pytest.fixture
def sshd(world, podman):
    (world.root / "lab").mkdir()
    server = Sshd(world.root / "lab", {**podman.env, "FLAVOUR": "remote", "UNRELATED": "1"})
    server.root = server.home / "it's $(here)"
    server.target = {"host": "lab", "root": str(server.root), "ssh_config": str(server.config)}
    world.policy(targets={"lab": server.target})
    yield server
    server.cut()


def commands(world, run, purpose):
    return [note for note in world.notes(run, "command") if note["purpose"] == purpose]


def test_container_confines_setup_and_tests(world, podman):
    world.env.update(podman.env, FLAVOUR="mint", UNRELATED="1")
    world.policy(container={"image": IMAGE, "allow": ["sh", "touch"], "pids": 77},
                 pass_env=["FLAVOUR"])
    world.commit({".gitignore": "made\n", "check.sh": f"""
        ls made /sys/class/net/ {world.home} /usr/bin/git 2>/dev/null
        touch /bin/new 2>/dev/null || echo read-only
        grep -E '^(CapBnd|NoNewPrivs)' /proc/self/status
        cat /sys/fs/cgroup/pids.max /sys/fs/cgroup/pids/pids.max 2>/dev/null
        echo "$FLAVOUR$UNRELATED"
    """})
    world.configure(setup=["touch made"])
    [note] = commands(world, world.run(), "test")
    seen = note["output"].split()
    wanted = f"made /sys/class/net/: lo read-only CapBnd: {0:016} NoNewPrivs: 1".split()
    if os.geteuid() == 0 or os.path.exists("/sys/fs/cgroup/cgroup.controllers"):
        assert seen == [*wanted, "77", "mint"]
    else:  # cgroups v1 gives a plain user no limits, and the log must say so
        assert note["output"].startswith("Resource limits are not supported")
        assert seen[seen.index("made"):][:len(wanted)] == wanted and seen[-1] == "mint"
    assert note["image"] == podman.digest
    assert podman("ps", "-aq") == ""


def test_container_refusals(world, podman):
    world.env.update(podman.env)
    world.policy(container={"image": "localhost/absent:1", "allow": ["sh"]})
    error = world.run(expect=2)["error"]
    assert "localhost/absent:1" in error["message"] and "never pulls" in error["hint"]
    world.policy(container={"image": IMAGE, "allow": ["make"]})
    assert "sh is not in `container.allow`" in world.run(expect=2)["error"]["message"]
    assert world.events() == []
    assert "make was not found" in world.run("--test", "make", expect=4)["notices"][-1]


def test_container_dies_with_rfsm(world, podman):
    world.env.update(podman.env)
    world.policy(container={"image": IMAGE, "allow": ["sh"]})
    world.commit({"check.sh": "trap '' TERM; touch running; sleep 600\n"})
    child = world.spawn("run", world.order(), "--yes")
    wait_for(lambda: list(world.state.glob("runs/*/work/*/files/running")))
    child.kill()
    wait_for(lambda: podman("ps", "-aq") == "", "the container to go")


def test_tests_run_on_the_target_and_the_writer_can_ask_for_a_run(world, sshd):
    world.policy(targets={"lab": {**sshd.target, "allow": ["sh", "printf"]}}, pass_env=["FLAVOUR"])
    world.write(sshd.home / "diary", "private\n")
    world.commit({".gitignore": "made\n.env\n", AWKWARD: "\r\n", "check.sh": """
        ls made litter .env ~/diary 2>/dev/null; touch litter
        echo "$FLAVOUR$UNRELATED"; grep -c : /proc/net/dev; git status --porcelain -uno
        [ ! -e answer.txt ] || cat answer.txt"""})
    world.write(".env", "A=1\n")
    world.configure(setup=["sh -c 'touch made'"], copy=[".env"],
                    tests=["sh check.sh", ["printf", "%s", AWKWARD]])
    world.rfsm("trust", "--yes")
    calls = [{"method": "initialize", "params": {
        "protocolVersion": "2025-06-18", "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"}}}]
    calls += [{"method": "tools/call", "params": {"name": "validate", "arguments": {"argv": argv}}}
              for argv in (["sh", "check.sh"], ["cat", "answer.txt"])]
    lines = "\n".join(json.dumps({"jsonrpc": "2.0", "id": i, **c}) for i, c in enumerate(calls))
    world.writer(f'test ! -e made || exit; echo 41 > answer.txt\n{VALIDATION_SERVER} <<END\n'
                 f"{lines}\nEND\n{RIGHT}")
    run = world.run("--target", "lab", env={"FLAVOUR": "local"})

    check, quoted = commands(world, run, "test")
    assert check["output"].split() == [".env", "made", "remote", "1", "42"]
    assert (quoted["output"], quoted["target"]) == (AWKWARD, "lab")
    replies = [json.loads(line) for line in world.notes(run, "call")[0]["reply"].splitlines()]
    results = {reply["id"]: reply["result"] for reply in replies}
    assert results[1]["structuredContent"]["output"].split() == ["made", "remote", "1", "41"]
    assert results[2]["isError"] and "cat is not in" in results[2]["content"][0]["text"]
    assert list((sshd.root / "runs").iterdir()) == []


def test_git_on_the_target_has_only_the_files_of_the_step(world, sshd):
    world.commit({".gitignore": ".env\n", "look.sh": """
        git fsck --unreachable --no-reflogs 2>&1; git rev-list --count HEAD
        git cat-file --batch-all-objects --batch | grep -ao 'privat[e]-[a-z]*'; exit 0"""})
    world.write(".env", "private-copy\n")
    world.configure(setup=["sh look.sh"], copy=[".env"], tests=["sh check.sh", "rm .env"])
    world.rfsm("trust", "--yes")
    world.writer('if [ "$RFSM_ROUND" = 1 ]; then echo private-first; else echo 42; fi > answer.txt')
    run = world.run("--target", "lab")
    assert [note["output"].split() for note in commands(world, run, "setup")] == [
        ["1"], ["1", "private-first"], ["1"]]


def test_workspace_on_the_target_survives_a_cut_connection(world, sshd):
    tools = sshd.home / "tools"
    marker = f"{world.root}/daemon"
    writer = world.write(tools / "writer", f"""#!/bin/sh
        grep -q 'Give the answer' && grep -q AC1 "$RFSM_REQUEST" && test -e litter || exit 1
        if [ ! -e half.txt ]; then
            echo half > half.txt
            (setsid sh -c 'sleep 600; :' {marker} &)
            sleep 600
        fi
        {RIGHT}; rm README.md; ln -s half.txt link; echo x > ignored
        git init -q nested; echo x > nested/file; chmod +x nested/file; git commit -qam mine
    """, 0o755)
    world.policy(targets={"lab": {**sshd.target, "hosts": "workspace"}},
                 agents={**world.settings["agents"],
                         "writer": {"provider": "command", "argv": ["linked"]}})
    assert "linked" in world.run("--target", "lab", expect=2)["error"]["message"]
    (sshd.home / ".local/bin").mkdir(parents=True)
    (sshd.home / ".local/bin/linked").symlink_to(writer)
    world.commit({".gitignore": "ignored\n"})
    world.configure(setup=["touch litter"])
    child = world.spawn("run", world.order(), "--yes", "--json", "--target", "lab")
    wait_for(lambda: processes_with(marker) or child.poll() is not None)
    [lock] = sshd.root.glob("runs/*/writer/lock")
    with open(lock) as held, pytest.raises(BlockingIOError):
        fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)

    sshd.cut()
    paused = json.loads(child.communicate()[0])
    assert (child.returncode, paused["status"], paused["state"]) == (3, "waiting", "writing")
    wait_for(lambda: not processes_with(marker) and not processes_with(str(sshd.root)))
    assert "the target lab is not available" in world.rfsm("resume", expect=3).stdout

    sshd.start()
    run = world.json("resume")
    assert (run["rounds"], run["tests"]) == (1, "passed")
    assert world.git("diff", "--summary", "trunk", run["branch"]).split("\n") == [
        "delete mode 100644 README.md", " create mode 100644 answer.txt",
        " create mode 100644 half.txt", " create mode 120000 link",
        " create mode 100755 nested/file"]


def test_a_candidate_from_the_target_meets_the_same_gates(world, sshd):
    world.policy(targets={"lab": {**sshd.target, "hosts": "workspace", "sandbox": "off"}})
    world.configure(tests=[])
    run = world.run("--target", "lab", "--rounds", 1, order=world.order(scope=["src/**"]), expect=4)
    assert (run["reason"], run["changed"]) == ("out_of_scope", ["answer.txt"])


def test_container_on_a_target(world, sshd, podman):
    world.policy(targets={"lab": {**sshd.target, "container": {"image": IMAGE, "allow": ["sh"]}}})
    world.commit({"check.sh": "[ ! -e /usr/bin/git ] && grep small README.md\n"})
    found = {check["name"]: check for check in world.json("doctor", "--target", "lab")["checks"]}
    assert podman.digest[:19] in found["target lab"]["detail"]
    assert found["tests"]["status"] == "ok"


def test_setup_on_a_target_must_not_change_tracked_files(world, sshd):
    world.configure(setup=["echo more >> README.md"])
    run = world.run("--target", "lab", expect=4)
    assert run["reason"] == "setup_failed"
    assert "README.md" in commands(world, run, "setup")[-1]["output"]


def test_only_the_policy_names_a_target_and_a_bad_one_starts_nothing(world, sshd):
    assert "did you mean 'lab'" in world.run("--target", "lob", expect=2)["error"]["hint"]
    for key, value in ("host", "-V"), ("root", "relative"):
        world.policy(targets={"lab": {**sshd.target, key: value}})
        assert f"`{key}`" in world.run("--target", "lab", expect=2)["error"]["message"]
    world.policy(targets={"lab": sshd.target})
    sshd.cut()
    assert "Connection refused" in world.run("--target", "lab", expect=None)["error"]["message"]
    world.configure(targets={"lab": sshd.target})
    assert "targets" in world.run(expect=2)["error"]["message"]
    assert world.events() == []


def test_publishing_from_a_target_binds_its_urls(world, sshd):
    forge, other, clone = (sshd.home / name for name in ("forge.git", "other.git", "clone"))
    for bare in forge, other:
        world.git("clone", "-q", "--bare", world.repo, bare)
    world.git("clone", "-q", forge, clone)
    world.git("commit", "-q", "--allow-empty", "-m", "Moved on", cwd=clone)
    world.git("push", "-q", cwd=clone)
    world.configure(tests=[])
    run = world.run("--target", "lab")
    assert "no remote" in world.json("publish", "--dry-run", expect=2)["error"]["message"]

    world.policy(targets={"lab": {**sshd.target, "publish": str(clone)}})
    preview = world.json("publish", "--dry-run")
    assert preview["via"] == {"name": "lab", "host": "lab", "repository": str(clone),
                              "origin_url": str(forge), "push_url": str(forge)}
    assert len(preview["commits"]) == 2

    # The clone is pointed elsewhere at the last moment: as the commit arrives in it.
    hook = world.write(clone / ".git/hooks/post-receive",
                       f"#!/bin/sh\ngit config remote.origin.pushurl {other}\n", 0o755)
    paused = world.json("publish", "--digest", preview["digest"], expect=3)
    assert "origin has changed" in json.dumps(paused)
    assert world.json("publish", run["run"], "--dry-run")["digest"] != preview["digest"]
    assert all(world.git("branch", "--list", "rfsm/*", cwd=bare) == "" for bare in (forge, other))

    hook.unlink()
    world.git("config", "--unset", "remote.origin.pushurl", cwd=clone)
    world.json("publish", run["run"], "--digest", preview["digest"])
    assert world.git("rev-parse", run["branch"] + "^{tree}", cwd=forge) == run["tree"]
    assert world.git("for-each-ref", "refs/rfsm/outgoing", cwd=clone) == ""


def test_a_target_sets_up_each_candidate_afresh(world, sshd):
    world.write(sshd.home / ".npmrc", "_authToken=x\n")
    world.commit({".gitignore": "built\nfetched\n", "source": "good\n"})
    build = "mkdir -p ~/.cache; cp -n source ~/.cache/; cp -n ~/.cache/source built; true"
    fetch = "test -e fetched || grep auth ~/.npmrc > fetched"
    for setup in [build], [fetch, "cp source built"]:
        world.configure(setup=setup, tests=["grep good built"])
        for writer, tests in (RIGHT, "passed"), ("echo bad > source", "failed"):
            world.writer(writer)
            assert world.run("--target", "lab", "--rounds", 1, expect=None)["tests"] == tests


def test_files_that_stay_on_a_target_are_named(world, sshd):
    world.policy(targets={"lab": {**sshd.target, "hosts": "workspace"}})
    world.commit({".gitignore": "*.local\n"})
    world.configure(setup=["touch theirs.local"])
    world.agent("writer", "",
                argv=["sh", "-c", f"{RIGHT}; touch mine.local; mkfifo .gitattributes"])
    assert world.run("--target", "lab")["notices"][-1].endswith(": mine.local")


@pytest.mark.parametrize("place", ["container", "target", "container on target"])
def test_a_commands_own_folder(world, podman, sshd, place):
    world.env.update(podman.env)
    if "container" in place:
        world.policy(container={"image": IMAGE, "allow": ["sh"]})
    world.commit({".gitignore": "made\n", "it's web/a": "", "gone/a": ""})
    world.configure(setup=[{"run": "sh -c 'echo 1..1; echo ok 1 - a' >made", "folder": "it's web"}],
                    tests=[{"run": "sh -c 'cat made >r'", "folder": "it's web", "report": "r"},
                           {"run": "sh -c true", "folder": "gone", "required": False}])
    world.writer(f"{RIGHT}; rm -r gone")
    run = world.run(*["--target", "lab"] * ("target" in place))
    found, gone = commands(world, run, "test")
    with open(found["results"]) as results:
        assert [case["name"] for case in json.load(results)["cases"]] == ["it's web > a"]
    assert not gone["ok"] and "there is no folder gone" in gone["output"]


def test_diff_and_shell_with_the_writer_on_the_target(world, sshd):
    world.policy(targets={"lab": {**sshd.target, "hosts": "workspace"}})
    world.commit({".gitignore": "made\n"})
    world.configure(setup=["echo there > made"])
    world.agent("writer", "", argv=["sh", "-c", f"{RIGHT}; echo busy; until [ -e go ]; do "
                                                "sleep 0.05; done; rm go"])
    child = world.spawn("run", world.order(), "--yes", "--target", "lab")
    [answer] = wait_for(lambda: list(sshd.root.glob("runs/*/writer/live/work/answer.txt")))
    wait_for(lambda: any("busy" in path.read_text()
                         for path in world.state.glob("runs/*/remarks.jsonl")))
    assert "is on the target lab" in world.rfsm("diff").stderr
    (answer.parent / "go").touch()
    assert child.wait() == 0
    done = world.rfsm("shell", "--", "sh", "-c", "cat - answer.txt made; pwd; exit 6",
                      input="typed\n", expect=6)
    assert done.stdout.startswith(f"typed\n42\nthere\n{sshd.root}/runs/")
    assert not list(sshd.root.glob("runs/*"))


def test_a_shell_in_a_container(world, podman):
    world.env.update(podman.env)
    world.policy(container={"image": IMAGE, "allow": ["sh"]})
    world.run()
    assert world.rfsm("shell", "--", "cat", "-", "answer.txt", input="a\n").stdout == "a\n42\n"
    terminal = Terminal(world, "shell")
    terminal.expect("(rfsm ")
    terminal.type("sh -c 'echo be''gun; exec sleep 600'\n")
    terminal.expect("begun")
    terminal.type("\x03")
    terminal.expect("^C")
    terminal.type("exit $?\n")
    assert terminal.child.wait() == 130 and podman("ps", "-aq") == ""


@pytest.mark.parametrize("place", ["container", "target", "container on target", "off"])
def test_a_command_has_its_input_and_its_outputs_anywhere(world, sshd, podman, place):
    container = {"image": IMAGE, "allow": ["sh"]}
    world.env.update(podman.env)
    world.policy(**{"container": {"container": container}, "target": {},
                    "container on target": {
                        "targets": {"lab": {**sshd.target, "container": container}}},
                    "off": {"sandbox": "off"}}[place])
    script = r'''echo "{\"seen\": \"$(cat "$RFSM_INPUT/paths")\"}"; echo noise >&2'''
    own = workflow(world, extends="quick",
                   testing={"do": ["test", command("look", ["sh", "-c", script],
                                                   outputs={"seen": "text"})]})
    run = world.run(*own, *(["--target", "lab"] if "target" in place else []))
    [found] = facts(world, run, "look")
    assert found["seen"] == "answer.txt" and "noise" in found["output"]
