"""The promises of docs/security.md, seen from inside each role."""
import os
import shutil
import socket
import subprocess
import sys

import pytest

from world import RIGHT, WRONG_THEN_RIGHT, World, processes_with, verdict, wait_for

ROLES = ["setup", "writer", "test", "reviewer"]

CONNECT = """
import socket, sys
where = sys.argv[1]
if where == "own":
    server = socket.create_server(("127.0.0.1", 0))
    where = str(server.getsockname()[1])
if where.isdigit():
    socket.create_connection(("127.0.0.1", int(where)))
else:
    socket.socket(socket.AF_UNIX).connect(where)
"""


def survey(world, attempts, *args, **options):
    """Makes every role try each shell command. Gives {attempt: the roles in which it worked}."""
    lines = "".join(f"({script}) >/dev/null 2>&1 && echo '+{name}'\n"
                    for name, script in attempts.items())
    world.commit({"survey.sh": lines + "exit 0\n", ".gitignore": "ignored*\n"})
    world.configure(setup=["sh survey.sh"], tests=["sh survey.sh"])
    world.writer(f"sh survey.sh; {RIGHT}")
    world.reviewer(f"sh survey.sh >&2\n{verdict()}")
    run = world.run(*args, **options)
    # The first of each: for set-up, that is on the base.
    said = {note["purpose"]: note["output"] for note in reversed(world.notes(run, "command"))}
    said.update({note["role"]: f"{note['reply']}\n{note['stderr']}"
                 for note in world.notes(run, "call")})
    return {name: [role for role in ROLES if f"+{name}" in said.get(role, "").split("\n")]
            for name in attempts}


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    world = World(tmp_path_factory.mktemp("sandbox"))
    world.write(world.home / "Documents/diary", "private\n")
    world.write(world.home / ".cargo/credentials.toml", "token = 'x'\n")
    world.write(world.home / ".local/share/notes/file", "private\n")
    world.write(world.home / ".local/share/tool/run", "#!/bin/sh\n", 0o755)
    for name in ("bin/run", "lib/code", ".env"):
        world.write(world.home / "app" / name, "private\n")
    world.write(world.home / ".rustup/settings.toml", "\n")
    (world.home / ".local/bin").mkdir()
    (world.home / ".local/bin/linked").symlink_to("../share/tool/run")
    world.write(world.root / "granted/file", "\n")
    world.write("ignored.env", "private\n")
    world.policy(sandbox={"bind": [str(world.root / "granted")]}, pass_env=["FLAVOUR", "MY_TOKEN"])
    world.commit({".gitignore": "ignored*\n", "connect.py": CONNECT})
    connect = "/usr/bin/python3 -IS connect.py"
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(socket.AF_UNIX) as unix:
        unix.bind(str(world.home / "s"))
        unix.listen()
        yield survey(world, {
            "write checkout": "touch ignored.new",
            "write host": "test -w /usr || test -w /etc || test -w /var/lib",
            "write granted": f"touch {world.root}/granted/file",
            "write toolchain": "touch ~/.rustup/settings.toml",
            "write home and tmp": "touch ~/new /tmp/new /var/tmp/new",
            "capabilities": "grep '^CapEff.*[1-9a-f]$' /proc/self/status",
            "read home": "cat ~/Documents/diary || cat ~/.local/share/notes/file || cat ~/app/.env",
            "read cargo login": "grep token ~/.cargo/credentials.toml",
            "read ignored": f"cat {world.repo}/ignored.env",
            "read state": f"test -e {world.state}/journal.db || test -e {world.config}/config.yaml",
            "read tmp": f"ls {world.root}/orders",
            "read granted": f"cat {world.root}/granted/file",
            "toolchains": "linked && cat ~/.rustup/settings.toml",
            "own path": f'test "$PWD" = {world.repo} && git log',
            "other variable": 'test -n "$UNRELATED"',
            "passed variable": 'test -n "$FLAVOUR"',
            "passed secret": 'test -n "$MY_TOKEN"',
            "see processes": f"test -e /proc/{os.getpid()}/cmdline && "
                             f"grep -q pytest /proc/{os.getpid()}/cmdline",
            "network": f"{connect} {tcp.getsockname()[1]}",
            "own loopback": f"{connect} own",
            "home socket": f"{connect} {world.home}/s",
        }, env={"PATH": f"{world.home}/.local/bin:{world.home}/app/bin:/usr/bin:/bin",
                "UNRELATED": "1", "FLAVOUR": "mint", "MY_TOKEN": "plain-words"})
    assert not (world.home / "new").exists() and not (world.repo / "ignored.new").exists()


def test_host_is_read_only(seen):
    assert seen["write host"] == seen["write granted"] == seen["write toolchain"] == []
    assert seen["capabilities"] == []
    assert seen["write home and tmp"] == ROLES


def test_reviewer_cannot_write_in_the_checkout(seen):
    assert seen["write checkout"] == ["setup", "writer", "test"]


def test_private_files_are_hidden(seen):
    assert seen["read home"] == seen["read ignored"] == seen["read tmp"] == []
    assert seen["read state"] == []
    assert seen["read cargo login"] == ["setup"]


def test_toolchains_and_the_checkout_are_where_they_belong(seen):
    assert seen["toolchains"] == seen["own path"] == seen["read granted"] == ROLES


def test_environment_is_built(seen):
    assert seen["other variable"] == []
    assert seen["passed variable"] == ROLES
    assert seen["passed secret"] == ["setup", "writer", "reviewer"]


def test_each_role_has_only_its_own_loopback(seen):
    assert seen["network"] == []
    assert seen["own loopback"] == ROLES


def test_other_processes_and_their_sockets_are_out_of_reach(seen):
    assert seen["see processes"] == seen["home socket"] == []


def test_network_is_suggested_and_needs_the_users_grant(world):
    with socket.create_server(("127.0.0.1", 0)) as server:
        command = f"/usr/bin/python3 -IS connect.py {server.getsockname()[1]}"
        world.commit({"connect.py": CONNECT})
        world.configure(tests=[command])
        assert "`network: true`" in world.rfsm("doctor", expect=1).stdout
        assert "`network: true`" in world.run("--rounds", 1, expect=1)["notices"][0]
        world.configure(tests=[{"run": command, "network": True}])
        assert world.run(expect=2)["error"]["code"] == "refused"
        assert world.run("--network")["tests"] == "passed"


def test_tests_see_only_what_their_own_setup_left_in_the_home(world):
    world.configure(setup=["mkdir -p ~/.cache; touch ~/from-setup ~/.cache/from-$(ls | wc -l)"],
                    tests=["cd; ls from-* .cache/from-*; touch from-test .cache/from-test"])
    world.writer(f"touch ~/from-writer ~/.cache/from-writer; {RIGHT}")
    outputs = [note["output"].split() for note in world.notes(world.run(), "command")
               if note["purpose"] != "setup"]
    assert outputs == [[".cache/from-2", "from-setup"], [".cache/from-3", "from-setup"]]
    assert world.notes(world.run(), "command")[-1]["output"].split() == outputs[1]
    assert not list(world.state.glob("runs/*/homes"))


def test_only_the_base_fills_the_package_caches(world):
    mark = "mkdir -p ~/.cache/pip; touch ~/.cache/pip/{}-$(cat answer.txt 2>/dev/null || echo base)"
    world.configure(setup=[mark.format("setup")],
                    tests=[f"ls ~/.cache/pip; {mark.format('test')}; sh check.sh >/dev/null"])
    world.writer(WRONG_THEN_RIGHT)
    for _ in range(2):
        assert world.notes(world.run(), "command")[-1]["output"].split() == [
            "setup-42", "setup-base", "test-base"]


def test_an_editable_install_tests_the_candidate(world):
    world.commit({".gitignore": ".venv\n__pycache__\n", "src/thing.py": "VALUE = 42\n"})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", world.repo / ".venv"],
                   check=True)
    [packages] = world.repo.glob(".venv/lib/*/site-packages")
    (packages / "thing.pth").write_text(f"{world.repo}/src\n")
    world.configure(tests=[".venv/bin/python -c 'import thing; assert thing.VALUE == 42'"])
    world.writer("echo 'VALUE = 0' > src/thing.py")
    run = world.run("--rounds", 1, expect=1)
    assert [note["ok"] for note in world.notes(run, "command")] == [True, False]


def test_a_link_left_in_the_home_cannot_redirect_a_mount(world):
    outside = world.root / "outside"
    outside.mkdir()
    world.configure(setup=[f"mv ~/.m2 ~/moved && ln -s {outside} ~/.m2"])
    run = world.run(expect=4)
    assert "is a symbolic link" in world.events(run, "failed")[0]["data"]["error"]["message"]
    assert list(outside.iterdir()) == []


@pytest.mark.parametrize("sandbox", ["on", "off"])
def test_no_process_survives_sigkill(world, sandbox):
    marker = f"{world.root}/daemon"
    world.policy(sandbox=sandbox)
    world.writer(f"(setsid sh -c 'trap \"\" TERM; sleep 600; :' {marker} &); sleep 600")
    child = world.spawn("run", world.order(), "--yes", "--workflow", "quick")
    wait_for(lambda: processes_with(marker) or child.poll() is not None)
    assert child.poll() is None
    child.kill()
    wait_for(lambda: not processes_with(str(world.root)), "every process to end")


def test_without_a_sandbox_the_environment_is_still_built(world):
    world.policy(sandbox="off")
    found = survey(world, {"variable": 'test -n "$UNRELATED"', "home": "grep Test ~/.gitconfig",
                           "git": "git log"}, "--workflow", "quick", env={"UNRELATED": "1"})
    assert found == {"variable": [], "home": ROLES[:3], "git": ROLES[:3]}


def test_no_run_starts_without_a_working_sandbox(world):
    programs = world.root / "bin"
    programs.mkdir()
    (programs / "git").symlink_to(shutil.which("git"))
    error = world.run(expect=2, env={"PATH": str(programs)})["error"]
    assert error["code"] == "sandbox" and "apt install bubblewrap" in error["hint"]

    complaint = "bwrap: setting up uid map: Permission denied"
    world.write(programs / "bwrap", f"#!/bin/sh\necho '{complaint}' >&2; exit 1\n", 0o755)
    error = world.run(expect=2, env={"PATH": str(programs)})["error"]
    assert "uid map" in error["message"] and "user namespaces" in error["hint"]
    assert world.events() == []


def test_a_missing_executable_is_named_before_the_run(world):
    world.configure(executables=["sh", "no-such-compiler"])
    assert "no-such-compiler" in world.run(expect=2)["error"]["message"]
    assert world.events() == []


def test_a_bin_on_the_path_brings_its_libraries_but_not_its_neighbours(world):
    kit = world.home / "kit"
    world.write(kit / "lib/answer", "42\n")
    world.write(kit / "notes.txt", "private\n")
    world.write(kit / "bin/answer", f"#!/bin/sh\ncat {kit}/lib/answer {kit}/notes.txt\n", 0o755)
    world.writer("answer > answer.txt; true")
    run = world.run(env={"PATH": f"{kit}/bin:{world.env['PATH']}"})
    assert world.git("show", f"{run['branch']}:answer.txt") == "42"
