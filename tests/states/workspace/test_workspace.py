"""The two checkouts: what set-up makes, what tests see, and what becomes of the writer's files."""
import subprocess

import pytest

from world import RFSM, RIGHT, TIMEOUT, WRONG_THEN_RIGHT, tool, verdict, wait_for

SETUP = ("mkdir -p deps/lib env && echo one > deps/lib/one && echo two > deps/two && "
         "ln -s lib/one deps/link && echo venv > env/python && ln -s env litter")


def commands(world, run, purpose):
    return [note for note in world.notes(run, "command") if note["purpose"] == purpose]


def test_each_step_gets_exactly_the_candidate_and_what_setup_made(world):
    exact = ("grep -qx one deps/link && grep -qx two deps/two && grep -qx venv env/python && "
             "grep -q small README.md && test -f doc/page && test ! -e junk -a ! -e deps/junk "
             "-a ! -e cheat.log -a ! -e doc/junk && git diff --quiet HEAD")
    spoil = ("echo eno > deps/lib/one; rm -r deps/two env .git; touch junk deps/junk doc/junk; "
             "echo x > README.md; rm doc/page; chmod 500 doc")
    world.commit({".gitignore": "deps/\n*.log\n", "doc/page": "text\n"})
    world.configure(setup=[SETUP], tests=[f"{exact} && sh check.sh; code=$?; {spoil}; exit $code"])
    world.writer(f'test -z "$(git status --porcelain | grep -v answer)" || exit 1\n'
                 f"{WRONG_THEN_RIGHT}; touch cheat.log env/more; echo x > deps/two")
    world.reviewer(verdict(f"$({exact} && echo pass || echo fail)"))
    run = world.run()
    assert (run["rounds"], run["changed"]) == (2, ["answer.txt"])
    assert len(commands(world, run, "setup")) == 3
    assert any("env, litter" in note["text"] for note in world.notes(run, "notice"))


def test_setup_that_changes_a_tracked_file_has_failed(world):
    world.configure(setup=["touch check.sh; echo more >> README.md"])
    run = world.run(expect=4)
    assert run["reason"] == "setup_failed" and not world.notes(run, "call")
    assert "set-up changed README.md, " in world.notes(run, "notice")[-1]["text"]


def test_what_setup_made_is_not_put_back_through_a_link(world):
    outside = world.root / "outside"
    outside.mkdir()
    world.commit({".gitignore": "made\n", "pkg/file": "x\n"})
    world.configure(setup=["[ -L pkg ] || echo x > pkg/made"])
    world.writer(f"{RIGHT}; rm -r pkg; ln -s {outside} pkg")
    # Before the gates, a step gets what set-up made on the base.
    flow = world.write(world.root / "flow.yaml", """
extends: standard
states: { writing: { do: [write, { action: command, as: early, run: "true" }, inspect] } }
""")
    assert world.run("--workflow", flow)["changed"] == ["answer.txt", "pkg", "pkg/file"]
    assert not list(outside.iterdir())


def test_a_changed_file_is_newer_than_what_setup_built(world):
    world.commit({".gitignore": "built\n", "source": "old\n",
                  "Makefile": "built: source\n\tcp source built\n"})
    world.configure(setup=["make"], tests=["make && cmp source built"])
    world.writer("echo new > source; touch -d 2001-01-01 source")
    assert world.run()["rounds"] == 1


def test_an_edit_that_keeps_size_and_time_is_seen(world):
    world.writer("echo 4$RFSM_ROUND > answer.txt; touch -d 2001-01-01 answer.txt")
    run = world.run()
    assert (run["rounds"], world.git("show", f"{run['branch']}:answer.txt")) == (2, "42")


def test_parallel_steps_have_a_checkout_each(world):
    own = "test -f deps/two -a ! -e mark && echo {0} > mark && sleep 0.2 && grep -qx {0} mark"
    world.commit({".rfsm/workflows/wide.yaml": f"""
version: 1
name: wide
extends: standard
states:
  testing:
    do:
      - parallel:
          - test
          - {{ action: command, as: left, run: "{own.format('left')}" }}
          - {{ action: command, as: right, run: "{own.format('right')}" }}
    next:
      - {{ to: reviewing, when: tests.status == passed and left.ok and right.ok }}
      - {{ to: rejected, reason: tests_failed }}
"""})
    world.configure(setup=[SETUP], workflow="wide")
    run = world.run()
    assert len(commands(world, run, "setup")) == 2


def test_a_run_can_start_from_a_change(world):
    world.configure(setup=["ls draft.txt || true"])
    world.git("switch", "-qc", "draft")
    world.commit({"draft.txt": "draft\n"})
    world.git("switch", "-q", "trunk")
    world.writer(f"test -f draft.txt && {RIGHT}")
    run = world.run("--change", "draft")
    assert run["changed"] == ["answer.txt", "draft.txt"]
    assert [note["output"] == "draft.txt\n" for note in commands(world, run, "setup")] == [
        False, True]


def test_a_kill_during_setup_leaves_nothing_behind(world):
    go = world.root / "gate/go"
    go.parent.mkdir()
    world.policy(sandbox={"bind": [str(go.parent)]})
    world.configure(setup=[f"test ! -e half && touch half && {{ test -e {go} || sleep 600; }}"])
    child = world.spawn("run", world.order(), "--yes")
    wait_for(lambda: list(world.state.glob("runs/*/work/*/files/half")))
    child.kill()
    child.wait()
    go.touch()
    assert world.json("resume")["changed"] == ["answer.txt"]


@pytest.fixture
def writing(world):
    """A live run whose writer has written a file, which no snapshot has yet."""
    world.configure(setup=[SETUP])
    world.writer(f"if [ -f draft ]; then test -f deps/two && {RIGHT}; "
                 "else echo work > draft; sleep 600; fi")
    child = world.spawn("run", world.order(), "--yes")
    wait_for(lambda: any(path.read_text() for path in world.state.glob("runs/*/work/*/*/draft")))
    return child, world.events()[0]["run"]


def test_clean_spares_a_live_run_and_saves_an_interrupted_one(world, writing):
    child, name = writing
    work = world.state / "runs" / name / "work"
    assert world.json("clean")["live"] == [name] and work.exists()
    child.kill()
    child.wait()
    assert "+work" in world.rfsm("diff").stdout
    assert world.json("clean", "--dry-run")["freed"] == [name] and work.exists()
    assert world.json("clean", name[:4])["freed"] == [name] and not work.exists()
    assert "+work" in world.rfsm("diff").stdout
    assert world.json("resume")["changed"] == ["answer.txt", "draft"]
    assert world.json("clean")["freed"] == [] and not (world.state / "caches").exists()


def test_revising_an_interrupted_run_takes_the_writers_files(world, writing):
    child, name = writing
    child.kill()
    child.wait()
    assert world.json("revise", name, "Finish it.", "--yes")["changed"] == ["answer.txt", "draft"]


def test_a_stopped_run_keeps_the_writers_files(world, writing):
    child, name = writing
    world.rfsm("stop", name, expect=None)
    child.wait()
    assert not (world.state / "runs" / name / "work").exists()
    assert world.json("revise", name, "Finish it.", "--yes")["changed"] == ["answer.txt", "draft"]


def test_files_that_the_writer_has_locked_are_delivered(world):
    world.writer(f"{RIGHT}; mkdir shut; echo in > shut/in; chmod 0 shut/in README.md answer.txt")
    not_root = [tool("unshare"), "--map-user=1000", "--map-group=1000"]
    subprocess.run([*not_root, RFSM, "run", world.order(), "--yes"], cwd=world.repo, env=world.env,
                   timeout=TIMEOUT, check=True)
    assert world.json("status")["changed"] == ["answer.txt", "shut/in"]
