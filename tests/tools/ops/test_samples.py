"""Files that earlier builds wrote. Every later build must read them, so never regenerate one."""
import json
import shutil
import sqlite3
from contextlib import closing

import logs
from world import SOURCE

SAMPLES = SOURCE / "tests/engine/samples"


def test_the_stored_export_replays(world):
    assert world.json("replay", SAMPLES / "export-1.jsonl")["state"] == "delivered"
    assert world.json("replay", SAMPLES / "export-1-rejected.jsonl")["state"] == "rejected"


def test_the_stored_journal_opens_and_replays(world):
    world.state.mkdir(parents=True)
    shutil.copy(SAMPLES / "journal-1.db", world.state / "journal.db")
    export = (SAMPLES / "export-1.jsonl").read_text()
    run = json.loads(export.splitlines()[-1])["run"]
    assert world.json("replay", run)["ok"]
    assert world.json("status", run)["state"] == "delivered"
    assert logs.parse(world.rfsm("export", run).stdout) == logs.parse(export)
    assert not world.json("evidence", run)["complete"]
    assert "are not here" in world.rfsm("report", run).stdout
    assert world.run()["state"] == "delivered"


def test_a_newer_journal_is_refused_untouched(world):
    world.state.mkdir(parents=True)
    path = shutil.copy(SAMPLES / "journal-1.db", world.state / "journal.db")
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 999")
    before = path.read_bytes()
    assert "upgrade" in world.json("replay", "--all", expect=2)["error"]["hint"]
    assert path.read_bytes() == before
