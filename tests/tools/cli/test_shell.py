"""`rfsm shell`, from a pipe, at a terminal and over MCP."""
import fcntl
import os
import select
import shutil
import socket
import struct
import subprocess
import termios

import pytest

from test_live import TOKEN, control, start
from test_terminal import Terminal
from tools.mcp.mcp_client import ToolError
from world import RFSM, RIGHT, TIMEOUT, processes_with, wait_for

SERVICE = {"name": "flag", "run": "touch /tmp/up; sleep 600", "ready": "test -e /tmp/up"}


def sh(world, script, **options):
    return world.rfsm("shell", "--", "sh", "-c", script, **options)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_it_has_what_the_tests_have_and_leaves_nothing(world):
    shared = world.root / "shared"
    shared.mkdir()
    world.policy(sandbox={"write": [str(shared)]})
    world.commit({".gitignore": "made\n.env\n", "deps": "one\n"})
    world.write(".env", "WORD=sesame\n")
    world.configure(setup=["cp deps made; echo home > ~/made"], services=[SERVICE], copy=[".env"])
    world.rfsm("trust", "--yes")
    world.writer(f"{RIGHT}; echo two >> deps")
    world.write(world.root / "orders/hidden/tests/hidden.txt", "held out\n")
    run = world.run(order=world.order(holdout="hidden"))
    before = contents(world.state / "caches"), contents(world.state / "runs"), world.events()

    look = ("cat answer.txt made ~/made .env; ls /tmp/up /sys/class/net/lo/.. tests 2>/dev/null; "
            f"cat {world.root}/orders/hidden/tests/*; echo $CI; pwd; touch {shared}/new")
    spoil = "for f in answer.txt made ~/made; do echo spoiled > $f; done"
    first = sh(world, f"{look}; {spoil}").stdout
    assert first.startswith("42\none\ntwo\nhome\nWORD=sesame\n/tmp/up\n")
    assert first.endswith(f"true\n{world.repo}\n") and "held" not in first
    assert "hidden" not in first and sh(world, look, expect=1).stdout == first
    assert before == (contents(world.state / "caches"), contents(world.state / "runs"),
                      world.events())
    assert not list(shared.iterdir()) and not list(world.state.glob("trials/*"))

    with control(world) as client:
        done = client.call("shell", run=run["run"], argv=["sh", "-c", "ls .env /tmp/up"])
    assert done["exit"] == 2 and ".env': No such file" in done["output"]
    assert done["output"].endswith("\n/tmp/up\n")

    world.rfsm("clean")
    assert sh(world, "cat made").stdout == "one\ntwo\n"
    assert not list(world.state.glob("caches/*/env-*"))


def test_a_command_has_the_streams_and_gives_the_status(world):
    world.json("run", world.order(), expect=3)
    assert "no files yet" in sh(world, ":", expect=2).stderr
    run = world.approve(world.json("status"))
    data = os.urandom(3 << 20)
    done = subprocess.run([RFSM, "shell", run["run"], "--", "sh", "-c", "cat; echo no >&2; exit 7"],
                          cwd=world.repo, env=world.env, input=data, capture_output=True)
    assert (done.returncode, done.stdout == data, done.stderr) == (7, True, b"no\n")
    assert world.rfsm("shell", input="cat answer.txt; exit 3", expect=3).stdout == "42\n"
    assert "absent" in world.rfsm("shell", "--", "absent", expect=127).stderr
    assert "must follow --" in world.rfsm("shell", run["run"], "ls", expect=2).stderr
    assert '"output": "--json\\n"' in world.rfsm("shell", "--json", "--", "echo", "--json").stdout

    endless = world.spawn("shell", "--", "yes")
    endless.stdout.close()
    assert endless.wait(TIMEOUT) == 143
    killed = world.spawn("shell", "--", "sh", "-c", "echo up; sleep 6543")
    killed.stdout.readline()
    killed.kill()
    wait_for(lambda: not processes_with("sleep\0006543"))
    assert list(world.state.glob("trials/*"))
    world.rfsm("clean")
    assert not list(world.state.glob("trials/*"))


def test_a_live_run_lends_its_setup_and_goes_on(world):
    gate = world.gate()
    world.commit({".gitignore": "made\n"})
    world.configure(setup=["echo base > made"])
    world.writer(f"echo 41 > answer.txt; echo writer > made; {gate.script}; {RIGHT}")
    child, _ = start(world, gate)
    shutil.rmtree(world.state / "caches")
    done = sh(world, "cat answer.txt made; touch other")
    assert (done.stdout, done.stderr) == ("41\nbase\n", "")
    gate.open()
    assert child.wait(TIMEOUT) == 0 and world.json("status")["changed"] == ["answer.txt"]


def test_the_network_is_the_tests_and_a_failed_service_is_named(world):
    with socket.create_server(("127.0.0.1", 0)) as ours, \
            socket.create_server(("127.0.0.1", 0)) as no:
        port, other = ours.getsockname()[1], no.getsockname()[1]
        world.commit({".gitignore": ".broken\n"})
        world.configure(tests=[{"run": "true", "hosts": [f"localhost:{port}"]}], copy=[".broken"],
                        services=[{**SERVICE, "run": f"! cat .broken || exit 9; {SERVICE['run']}"}])
        world.rfsm("trust", "--yes")
        run = world.run()
        dial = ["bash", "-c", "echo hello > /dev/tcp/127.0.0.1/$0"]
        world.rfsm("shell", "--", *dial, port)
        ours.settimeout(TIMEOUT)
        ours.accept()[0].close()
        world.rfsm("shell", "--", *dial, other, expect=1)
        with control(world) as client:
            assert client.call("shell", run=run["run"], argv=[*dial, str(port)])["exit"] == 1
    world.write(".broken", "no\n")
    said = sh(world, "echo ran", expect=1)
    assert not said.stdout
    assert said.stderr.startswith("rfsm: The service `flag` exited with status 9")


def test_at_a_terminal(world):
    world.configure(services=[{**SERVICE, "run": "touch /tmp/up; exec sleep 6001"}])
    world.writer(RIGHT)
    run = world.run()
    terminal = Terminal(world, "shell")
    terminal.expect(f"(rfsm {run['run']}) repo")

    def enter(keys, answer):
        terminal.shown = b""
        terminal.type(keys)
        terminal.expect(answer)

    for key, answer in ("\x1a", "Stopped"), ("\x03", "(rfsm"):
        enter("sh -c 'echo be''gun; exec sleep 600'\n" if key == "\x1a" else "fg\n",
              "begun" if key == "\x1a" else "600'\r\n")
        wait_for(lambda: any("S (sleeping)" in open(f"/proc/{pid}/status").read()
                             for pid in processes_with("sleep\000600\0")))
        enter(key, answer)
    enter("echo status $?\n", "status 130")
    assert processes_with("sleep\0006001")
    fcntl.ioctl(terminal.fd, termios.TIOCSWINSZ, struct.pack("4H", 33, 111, 0, 0))
    enter("until [ \"$(stty size)\" = '33 111' ]; do sleep 0.05; done; echo $TERM$?\n", "xterm0")
    enter(r"printf '\e]52;c;?\a\eP$qm\e\\\e\0]0;t\a\xc2\x9d\e[1mbo''ld\n'" + "\n", "\x1b[1mbold")
    assert not [mark for mark in (b"\x1b]", b"\x1bP", b"\x1b\0", b"\x9d") if mark in terminal.shown]
    name = os.readlink(f"/proc/{terminal.child.pid}/fd/0")
    assert {os.readlink(f"/proc/{pid}/fd/{fd}") for pid in processes_with("bash\0--norc")
            for fd in range(3)}.isdisjoint([name])
    with open(name, "rb", buffering=0, opener=lambda p, f: os.open(p, f | os.O_NOCTTY)) as ours:
        assert not termios.tcgetattr(ours)[3] & termios.ICANON
        terminal.type("exit 5\n")
        assert terminal.child.wait(TIMEOUT) == 5
        assert termios.tcgetattr(ours)[3] & termios.ICANON
        assert not select.select([ours], [], [], 0)[0]
    assert not processes_with("sleep\0006001")


def test_over_mcp_it_is_bounded_and_keeps_to_the_policy(world):
    world.policy(allow_executables=["sh"])
    run = world.run()["run"]
    world.policy(sandbox="off")
    bare = world.run("--workflow", "quick")["run"]
    with control(world) as client:
        script = f"echo {TOKEN}; seq 500000; sleep 600"
        done = client.call("shell", run=run, argv=["sh", "-c", script], timeout=2, max_bytes=1000)
        assert (done["exit"], done["timed_out"]) == (124, True) and len(done["output"]) < 1100
        assert done["output"].startswith("[REDACTED") and done["output"].endswith("500000\n")
        for name, argv, why in [(run, ["ls"], "allow_executables"), (run, [], "no program"),
                                (bare, ["sh", "-c", ":"], "no sandbox")]:
            with pytest.raises(ToolError, match=why):
                client.call("shell", run=name, argv=argv)
    for name in run, bare:
        assert world.rfsm("shell", name, "--", "cat", "answer.txt").stdout == "42\n"
