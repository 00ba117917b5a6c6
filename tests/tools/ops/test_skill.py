"""`rfsm init --agents`."""

import hashlib
import re

import yaml

PLACES = [".claude/skills/rfsm/SKILL.md", ".agents/skills/rfsm/SKILL.md"]


def statuses(world, *args, **options):
    return [row["status"] for row in world.json("init", "--agents", *args, **options)]


def test_installs_once_and_can_be_undone(world):
    assert statuses(world) == ["installed"] * 2
    assert statuses(world) == ["unchanged"] * 2
    for place in PLACES:
        assert yaml.safe_load((world.home / place).read_text().split("---")[1])["name"] == "rfsm"
    assert world.git("status", "--porcelain") == ""
    mine = world.write((world.home / PLACES[0]).with_name("notes.md"), "mine")
    assert statuses(world, "--undo") == ["removed"] * 2
    assert statuses(world, "--undo") == ["absent"] * 2
    assert mine.exists() and not (world.home / PLACES[1]).parent.exists()


def test_never_touches_a_file_that_the_user_wrote_or_edited(world):
    own = world.write(world.home / PLACES[0], "my own skill")
    assert statuses(world) == ["kept", "installed"]
    edited = world.home / PLACES[1]
    text = edited.read_text().replace("once\na minute", "once an hour")
    edited.write_text(text)
    assert statuses(world) == statuses(world, "--undo") == ["kept"] * 2
    assert (own.read_text(), edited.read_text()) == ("my own skill", text)


def test_updates_its_own_older_file_where_claude_is_configured(world):
    env = {"CLAUDE_CONFIG_DIR": str(world.root / "claude")}
    statuses(world, env=env)
    path = world.root / "claude/skills/rfsm/SKILL.md"
    current = path.read_text()
    seal = current.splitlines()[-1]
    digest = hashlib.sha256(b"older\n").hexdigest()[:16]
    path.write_text(f"older\n{re.sub('[0-9a-f]{16}', digest, seal)}\n")
    assert statuses(world, env=env) == ["updated", "unchanged"]
    assert path.read_text() == current


def test_what_it_teaches_works(world):
    statuses(world)
    text = (world.home / PLACES[0]).read_text()
    order = world.order(re.search(r"```markdown\n(.*?)```", text, re.S)[1])
    assert len(world.json("plan", order)["criteria"]) == 2
    waiting = world.rfsm("run", order, "--detach", expect=3)
    assert "Reject negative quantities" in waiting.stdout + waiting.stderr
    for command, rest in set(re.findall(r"(?:`|^)rfsm ([a-z]+)([^`\n]*)", text.split("---", 2)[2])):
        usage = world.rfsm(command, "--help").stdout
        assert all(option in usage for option in re.findall(r"--[a-z-]+", rest)), command
