"""Whatever befalls `apply`, each file is the old one or the new one, and a second try finishes."""
import os
import signal
import stat
import subprocess

import pytest

from world import RFSM, TIMEOUT, Gate, tool

BEFORE = {"edited": "old\n", "doomed": "x\n", "deep/er/moved": "moves\n", "becomes-folder": "x\n",
          "becomes-file/inner": "x\n", "script": "#!/bin/sh\n"}
WRITER = """echo new > edited; rm doomed; mkdir -p far/away; mv deep/er/moved far/away/
rm -r becomes-*; mkdir becomes-folder; echo in > becomes-folder/in; echo file > becomes-file
chmod +x script; ln -s edited link"""
NOT_ROOT = ["unshare", "--map-user=1000", "--map-group=1000"]


def contents(folder, temporary=True):
    found = {}
    for path in folder.rglob("*"):
        name = str(path.relative_to(folder))
        if name.split("/")[0] == ".git" or path.is_dir() or (not temporary and ".rfsm-new" in name):
            continue
        found[name] = os.readlink(path) if path.is_symlink() else (path.read_bytes(),
                                                                   path.stat().st_mode)
    return found


def put_back(world):
    world.git("clean", "-qfdx")
    world.git("reset", "-q", "--hard")


def under(world, wrapper, *args):
    env = {**world.env, "ASAN_OPTIONS": "detect_leaks=0"}  # that cannot work under a tracer
    return subprocess.run([*wrapper, RFSM, *args], cwd=world.repo, env=env, capture_output=True,
                          text=True, timeout=TIMEOUT)


@pytest.fixture
def change(world):
    """A delivered change with every kind of step in it. Gives the folder before and after."""
    world.commit(BEFORE)
    world.writer(WRITER)
    run = world.run()
    before = contents(world.repo)
    world.git("checkout", "-q", run["branch"])
    after = contents(world.repo)
    world.git("checkout", "-q", "trunk")
    return before, after


@pytest.mark.parametrize("fault", ["error=ENOSPC", "signal=KILL", "signal=INT"])
@pytest.mark.parametrize("call", ["sendfile", "mkdir", "symlink", "fsync", "rename", "unlink"])
def test_a_fault_at_every_write(world, change, call, fault):
    before, after = change
    trace = world.root / "trace"
    for nth in range(1, 1000):
        done = under(world, [tool("strace"), "-o", trace, "-e", f"trace=/^{call}",
                             "-e", f"inject=/^{call}:{fault}:when={nth}"], "apply")
        now = contents(world.repo, temporary=fault != "signal=KILL" and call != "unlink")
        for name in {*before, *after, *now}:
            assert now.get(name) in (before.get(name), after.get(name)), (nth, name, done.stderr)
        assert now == after if done.returncode == 0 else "deleted" not in done.stdout
        if fault == "signal=INT" or "nothing was applied" in done.stderr:
            assert now in (before, after), (nth, done.stderr)
        world.rfsm("apply")
        assert contents(world.repo) == after, nth
        if sum(line.startswith(call) for line in trace.read_text().splitlines()) < nth:
            break
        put_back(world)
    assert nth > 1


@pytest.mark.parametrize("folder, mode", [("deep/er", 0o555), (".", 0o555), ("deep", 0o000)])
def test_a_folder_that_cannot_be_written_to_changes_nothing(world, change, folder, mode):
    (world.repo / folder).chmod(mode)
    done = under(world, NOT_ROOT, "apply")
    (world.repo / folder).chmod(0o755)
    assert done.returncode == 2 and "nothing was applied" in done.stderr and not done.stdout
    assert contents(world.repo) == change[0]
    assert under(world, NOT_ROOT, "apply").returncode == 0 and contents(world.repo) == change[1]


def test_permissions_stay_but_for_who_may_run_the_file(world):
    world.write("program", "x\n", 0o755)
    world.commit({"private": "x\n", "shared": "x\n", "moves": "secret\n"})
    world.writer("chmod +x private; chmod -x program; echo y > shared; mv moves moved")
    world.run()
    for name, mode in ("private", 0o600), ("program", 0o750), ("shared", 0o664), ("moves", 0o600):
        (world.repo / name).chmod(mode)
    world.rfsm("apply")
    assert [stat.S_IMODE((world.repo / name).stat().st_mode)
            for name in ("private", "program", "shared", "moved")] == [0o700, 0o640, 0o664, 0o600]


@pytest.fixture
def filtered(world):
    """`b.nb` goes through a filter that drops its outputs. Gives the script that smudges it."""
    smudge = world.write(world.root / "smudge", "#!/bin/sh\ncat\n", 0o755)
    world.git("config", "filter.nb.clean", "sed /^output/d")
    world.git("config", "filter.nb.smudge", smudge)
    world.commit({".gitattributes": "*.nb filter=nb\n", "a": "old\n", "b.nb": "old\n",
                  "c": "old\n"})
    world.writer("echo new | tee a b.nb c")
    return smudge


@pytest.mark.parametrize("required", ["true", "false"])
def test_a_failing_smudge_filter_changes_nothing(world, filtered, required):
    world.git("config", "filter.nb.required", required)
    world.run("--in-place", "--until", "delivered", expect=3)
    before = contents(world.repo)
    filtered.write_text("#!/bin/sh\nexit 1\n")
    assert "nothing was applied" in world.json("resume", expect=3)["pending"]["message"]
    assert contents(world.repo) == before
    filtered.write_text("#!/bin/sh\ncat\n")
    assert world.json("resume")["state"] == "delivered"
    assert (world.repo / "b.nb").read_text() == "new\n"


@pytest.mark.parametrize("how", ["stop", "edit", "kill"])
def test_what_happens_during_a_slow_filter_loses_nothing(world, filtered, how):
    world.run("--in-place", "--until", "delivered", expect=3)
    gate = Gate(world.root / "gate")
    filtered.write_text(f"#!/bin/sh\n{gate.script}; cat\n")
    child = world.spawn("resume")
    gate.await_arrival()
    if how == "edit":
        world.write("c", "mine\n")
    before = contents(world.repo, temporary=False)
    if how == "stop":
        world.rfsm("stop")
    elif how == "kill":
        child.send_signal(signal.SIGKILL)
    gate.open()
    assert child.wait() != 0 and contents(world.repo) == before
    assert sorted(before) == sorted(world.git("ls-files").split())


@pytest.mark.parametrize("writer", ["echo new > b.nb", "rm b.nb"])
def test_what_a_clean_filter_hides_is_an_edit(world, filtered, writer):
    world.writer(writer)
    world.run()
    mine = world.write("b.nb", "old\noutput: an hour of work\n")
    assert not world.git("diff")
    for flags in [], ["--merge"]:
        assert "b.nb (it holds what" in world.rfsm("apply", *flags, expect=1).stderr
    assert "hour" in mine.read_text()
    mine.write_text("old\n")
    assert len(world.json("apply")["files"]) == 1


def test_files_are_written_as_the_new_attributes_say(world):
    world.commit({"sub/.gitattributes": "*.cmd eol=crlf\n"})
    world.writer("echo '*.bat eol=crlf' > .gitattributes; echo x | tee sub/a.bat sub/a.cmd")
    world.approve(world.run(expect=3))
    world.rfsm("apply")
    assert {path.read_bytes() for path in world.repo.glob("sub/a.*")} == {b"x\r\n"}


def test_large_files_arrive_whole(world):
    tool("git-lfs")
    world.git("lfs", "install", "--local")
    world.commit({".gitattributes": "*.bin filter=lfs -text\n", "a.bin": "old\n"})
    world.writer("echo new | tee a.bin b.bin")
    world.run()
    world.rfsm("apply")
    assert [path.read_text() for path in world.repo.glob("*.bin")] == ["new\n"] * 2
