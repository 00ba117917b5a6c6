"""Kills, signals, a locked journal and a full disk: each ends clearly, and loses nothing."""
import json
import signal
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

import pytest

from world import RFSM, RIGHT, TIMEOUT, WRONG_THEN_RIGHT, processes_with, tool, wait_for

SHARES = 4


@pytest.fixture
def whole(world):
    """A run of two rounds, and not the project's first, which also tests the base."""
    world.writer(f'{WRONG_THEN_RIGHT}; touch "round$RFSM_ROUND"')
    world.run()
    return world.run()


def run_killed_at(world, sync):
    """Runs an order, with SIGKILL as the journal waits for the disk the nth time."""
    strace = [tool("strace"), "-o", "/dev/null", "-P", world.state / "journal.db-wal",
              "-e", f"inject=fdatasync,fsync:signal=KILL:when={sync}"]
    env = {**world.env, "ASAN_OPTIONS": "detect_leaks=0"}  # that cannot work under a tracer
    return subprocess.run([*strace, RFSM, "run", world.order(), "--yes"], cwd=world.repo, env=env,
                          capture_output=True, timeout=TIMEOUT).returncode


def run_killed_before(world, seq):
    """Runs an order, with SIGKILL while a trigger holds up the write of its nth event."""
    def held_up():
        if len(world.events()) != stored + seq - 1:
            return False
        try:
            db.executescript("BEGIN IMMEDIATE; ROLLBACK")
        except sqlite3.OperationalError:
            return True

    stored = len(world.events())
    with closing(sqlite3.connect(world.state / "journal.db", timeout=0)) as db:
        db.execute(f"""CREATE TRIGGER hold BEFORE INSERT ON events WHEN NEW.seq = {seq} BEGIN
            SELECT (WITH r(n) AS (SELECT 1 UNION ALL SELECT n FROM r) SELECT sum(n) FROM r); END""")
        child = world.spawn("run", world.order(), "--yes")
        wait_for(held_up, f"event {seq}")
        child.kill()
        child.communicate()
        db.execute("DROP TRIGGER hold")


def resume_like(world, whole):
    """Resumes the newest run, which must end as `whole` did."""
    name = world.events(type="sealed")[-1]["run"]
    reached = len(world.events(name))
    run = world.json("resume", name, expect=None)
    if run["status"] == "waiting":
        run = world.approve(run)
    assert (run["tree"], run["path"]) == (whole["tree"], whole["path"]), f"after event {reached}"
    assert world.git("rev-parse", f"{run['branch']}^{{tree}}") == whole["tree"]
    assert Path(run["result"]).exists() and world.json("replay", name)["ok"]
    assert len(world.notes(run, "call")) == 3


@pytest.mark.parametrize("share", range(SHARES))
def test_a_kill_after_every_durable_event_resumes_to_the_same_tree(world, whole, share):
    reached = []
    for sync in range(2 + share, 1000, SHARES):  # the first makes the log's header durable
        if run_killed_at(world, sync) == 0:
            break
        reached.append(world.events()[-1]["seq"])
        resume_like(world, whole)
    durable = [event["seq"] for event in world.events(whole)
               if event["type"] not in ("sealed", "entered", "reported", "resumed")][share::SHARES]
    assert reached[:len(durable)] == durable


@pytest.mark.parametrize("share", range(SHARES))
def test_a_kill_before_every_event_resumes_to_the_same_tree(world, whole, share):
    for event in world.events(whole)[1 + share::SHARES]:
        run_killed_before(world, event["seq"])
        resume_like(world, whole)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP, signal.SIGTERM, signal.SIGKILL],
                         ids=lambda number: number.name)
def test_a_signal_leaves_no_child_and_keeps_the_writers_files(world, number):
    marker = f"600.{abs(hash(str(world.root)))}"
    hang = f"touch draft; setsid sleep {marker} & sleep {marker}"
    world.writer(f"[ -e draft ] || {{ {hang}; }}; {RIGHT}")
    child = world.spawn("run", world.order(), "--yes")
    wait_for(lambda: len(processes_with(marker)) >= 2, "the writer")
    child.send_signal(number)
    said = child.communicate()[1]
    if number != signal.SIGKILL:
        assert child.returncode == 128 + number and "rfsm resume" in said
    wait_for(lambda: not processes_with(marker), "the writer's end")
    assert world.json("status")["status"] == "interrupted"
    run = world.json("resume")
    assert (run["rounds"], run["changed"]) == (1, ["answer.txt", "draft"])


def test_a_locked_journal_is_waited_for_then_given_up_on(world):
    first, second = (world.run("--until", "writing", expect=3)["run"] for _ in range(2))
    with closing(sqlite3.connect(world.state / "journal.db", isolation_level=None)) as db:
        db.execute("BEGIN IMMEDIATE")
        patient = world.spawn("resume", first)
        time.sleep(3)
        db.execute("ROLLBACK")
        assert patient.wait() == 0

        db.execute("BEGIN IMMEDIATE")
        error = world.json("resume", second, expect=3)["error"]
        assert error["code"] == "storage" and "locked" in error["message"]
    assert world.json("resume", second)["state"] == "delivered"


FULL_DISK = """
mount -t tmpfs -o size=16m tmpfs "$XDG_STATE_HOME"
"$RFSM" run "$ORDER" --yes --until writing >/dev/null 2>&1
cat /dev/zero > "$XDG_STATE_HOME/filler" 2>/dev/null
truncate -s "-$ROOM" "$XDG_STATE_HOME/filler"
"$RFSM" resume >/dev/null
echo $?
rm "$XDG_STATE_HOME/filler"
"$RFSM" resume --json 2>/dev/null
"""


@pytest.mark.parametrize("room", ["0", "48K", "96K", "160K", "256K"])
def test_a_full_disk_ends_resumably(world, room):
    disk = world.root / "disk"
    disk.mkdir()
    world.writer(f"set -e; seq 9000 > numbers; {RIGHT}")
    env = {**world.env, "XDG_STATE_HOME": str(disk), "RFSM": str(RFSM), "ROOM": room,
           "ORDER": str(world.order())}
    done = subprocess.run([tool("unshare"), "--map-root-user", "--mount", "sh", "-c", FULL_DISK],
                          cwd=world.repo, env=env, capture_output=True, text=True, timeout=TIMEOUT)
    status, run = done.stdout.split("\n", 1)
    assert status == "3" and "disk space" in done.stderr, done.stderr
    run = json.loads(run)
    assert (run["state"], run["changed"]) == ("delivered", ["answer.txt", "numbers"]), done.stderr


# Runs an order on a small disk, which has 1 MB left from the state $UNTIL on.
FILLING_DISK = """
mount -t tmpfs -o size=16m tmpfs "$DISK"
cp -a repo "$DISK"; cd "$DISK/repo"
"$RFSM" run "$ORDER" --yes --until "$UNTIL" >/dev/null 2>&1
cat /dev/zero > "$DISK/filler" 2>/dev/null
truncate -s -1M "$DISK/filler"
"$RFSM" resume >/dev/null
echo $?
rm "$DISK/filler"
"$RFSM" resume --json 2>/dev/null
"""
FILL = "head -c 2M /dev/zero > big"


@pytest.mark.parametrize("tidy", ["", "|| { rm big; exit 1; }"], ids=["leaves", "tidies"])
@pytest.mark.parametrize("stage, until", [("checkout", "probed"), ("setup", "probed"),
                                          ("writer", "writing"), ("test", "testing"),
                                          ("delivery", "delivered")])
def test_a_disk_that_fills_in_any_step_costs_no_round(world, stage, until, tidy):
    disk = world.root / "disk"
    disk.mkdir()
    fill = f"{FILL} {tidy}"
    world.commit({".gitignore": "big\n", "bulk": "x" * (2 << 20) * (stage == "checkout")})
    world.configure(setup=[fill] * (stage == "setup"),
                    tests=[f"[ ! -e answer.txt ] || {fill}" if stage == "test" else "true"])
    world.writer({"writer": f"set -e; {fill}; {RIGHT}",
                  "delivery": "head -c 2M /dev/urandom > answer.txt"}.get(stage, RIGHT))
    env = {**world.env, "DISK": str(disk), "RFSM": str(RFSM), "UNTIL": until,
           "ORDER": str(world.order())}
    if not (stage == "delivery" and tidy):  # then only the repository's disk is full
        env["XDG_STATE_HOME"] = str(disk)
    done = subprocess.run([tool("unshare"), "--map-root-user", "--mount", "sh", "-c", FILLING_DISK],
                          cwd=world.root, env=env, capture_output=True, text=True, timeout=TIMEOUT)
    status, run = done.stdout.split("\n", 1)
    run = json.loads(run)
    assert (status, run["state"], run["rounds"]) == ("3", "delivered", 1), done.stderr


def test_a_test_that_only_speaks_of_a_full_disk_holds_a_step_up_once(world):
    disk = world.root / "disk"
    disk.mkdir()
    world.configure(tests=["echo No space left on device; sh check.sh"])
    world.writer(WRONG_THEN_RIGHT)
    script = 'mount -t tmpfs -o size=16m tmpfs "$0"; "$1" run "$2" --yes >&2; "$1" resume --json'
    done = subprocess.run(
        [tool("unshare"), "--map-root-user", "--mount", "sh", "-c", script, disk, RFSM,
         world.order()],
        cwd=world.repo, env={**world.env, "XDG_STATE_HOME": str(disk)}, capture_output=True,
        timeout=TIMEOUT)
    assert (done.returncode, json.loads(done.stdout)["rounds"]) == (0, 2), done.stderr


def test_a_result_that_cannot_be_written_is_written_on_resume(world):
    run = world.run("--until", "delivered", expect=3)
    result = Path(run["result"])
    result.unlink()
    result.mkdir()
    assert "result.md" in world.json("resume", expect=3)["error"]["message"]
    result.rmdir()
    events = world.events(run)
    assert world.json("resume")["state"] == "delivered"
    assert "Delivered" in result.read_text() and world.events(run) == events


def test_the_journal_is_private_and_append_only(world):
    world.rfsm("run", world.order(), expect=3)
    world.rfsm("decline", expect=1)
    journal = world.state / "journal.db"
    assert (world.state.stat().st_mode | journal.stat().st_mode) & 0o077 == 0
    with closing(sqlite3.connect(journal)) as db:
        for sql in ("UPDATE events SET type = 'x'", "DELETE FROM events",
                    "INSERT OR REPLACE INTO events SELECT * FROM events WHERE seq = 2",
                    "INSERT INTO events SELECT run, max(seq) + 1, type, event FROM events"):
            with pytest.raises(sqlite3.IntegrityError):
                db.execute(sql)


def test_a_backup_stands_in_for_the_journal(world):
    run = world.run()
    copy = world.root / "copy.db"
    assert world.json("backup", copy)["path"] == str(copy)
    assert "exists" in world.rfsm("backup", copy, expect=2).stderr
    assert world.json("backup", "--restore", copy)["path"] == str(copy)
    assert world.json("status") == run


@pytest.mark.parametrize("state", ["stale log", "damaged", "missing"])
def test_a_restore_gives_exactly_the_backup(world, state):
    journal = world.state / "journal.db"
    first = world.run()
    backup = world.json("backup")["path"]
    gate = world.gate()
    world.writer(gate.script)
    child = world.spawn("run", world.order(), "--yes")
    gate.await_arrival()
    assert "in use" in world.rfsm("backup", "--restore", backup, expect=2).stderr
    child.kill()
    child.wait()
    assert Path(f"{journal}-wal").stat().st_size > 0
    if state == "damaged":
        journal.write_bytes(b"rubbish" * 1000)
    elif state == "missing":
        journal.unlink()
    replaced = world.json("backup", "--restore", backup)["replaced"]
    assert world.json("list") == [first] and world.json("replay")["ok"]
    if state == "stale log":
        world.rfsm("backup", "--restore", replaced)
        assert len(world.json("list")) == 2


def test_only_a_sound_journal_is_restored(world):
    run = world.run()
    whole = Path(world.json("backup")["path"]).read_bytes()
    for content in b"", b"text\n", whole[:len(whole) // 2]:
        bad = world.write(world.root / "bad.db", content)
        assert "no journal" in world.rfsm("backup", "--restore", bad, expect=2).stderr
    world.rfsm("backup", "--restore", world.root / "absent.db", expect=2)
    assert world.json("status") == run


@pytest.mark.parametrize("folder", ["Dropbox", "OneDrive - Company/state", "link"])
def test_state_in_a_synced_folder_is_refused(world, folder):
    (world.root / "Dropbox").mkdir()
    (world.root / "link").symlink_to("Dropbox")
    done = world.rfsm("run", world.order(), "--yes", expect=2,
                      env={"XDG_STATE_HOME": str(world.root / folder)})
    assert "XDG_STATE_HOME" in done.stderr and not list(world.root.rglob("journal.db"))


@pytest.mark.parametrize("damage", ["replace(event, 'writing', 'testing')", "substr(event, 1, 9)"])
def test_a_damaged_log_hides_no_other_run(world, damage):
    sound, damaged = (world.run("--until", "testing", expect=3)["run"] for _ in range(2))
    with closing(sqlite3.connect(world.state / "journal.db")) as db, db:
        db.execute("DROP TRIGGER no_update")
        db.execute(f"UPDATE events SET event = {damage} WHERE run = ? AND seq > 1", (damaged,))
    listed = world.rfsm("list", "--json")
    assert [run["run"] for run in json.loads(listed.stdout)] == [sound]
    assert f"Left out, as the log of run {damaged} does not replay" in listed.stderr
    assert [run["run"] for run in world.json("watch")] == [sound]
    assert damaged in world.json("status", damaged, expect=2)["error"]["message"]
