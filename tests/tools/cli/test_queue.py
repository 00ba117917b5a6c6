"""Several orders at once, runs that outlive their terminal, and being told about them."""
import json
import shutil
import signal
import subprocess

import pytest

from world import RFSM, RIGHT, verdict, wait_for

# Each order names a file, which the writer finds in its prompt.
WRITE_NAMED_FILE = 'name=$(grep -o "file-[a-z0-9]*" | head -1); [ $name = file-bad ] || :>$name'


def order_for(world, name):
    return world.order(f"# Make file-{name}\n\n## Acceptance\n- It exists.\n", f"{name}.md")


def test_fifty_orders_survive_a_kill_and_none_is_delivered_twice(world):
    world.writer(WRITE_NAMED_FILE)
    folder = [order_for(world, number) for number in range(1, 51)][0].parent
    child = world.spawn("run", folder, "--yes", "--jobs", 8)
    wait_for(lambda: len(world.events(type="ended")) >= 10, "ten deliveries")
    child.send_signal(signal.SIGKILL)
    child.communicate()
    wait_for(lambda: all(run["status"] != "running" for run in world.json("list")), "the workers")

    done = world.rfsm("run", folder, "--yes", "--jobs", 8, "--json")
    runs = json.loads(done.stdout)
    assert 10 <= done.stderr.count("Skipping") < 50
    assert [run["changed"] for run in runs] == [[f"file-{number}"] for number in range(1, 51)]
    assert world.git("branch", "--list", "rfsm/*").split() == sorted(run["branch"] for run in runs)


def test_a_queue_shares_one_card_and_goes_on_past_a_failure(world):
    world.writer(WRITE_NAMED_FILE)
    orders = [order_for(world, name) for name in ("good", "bad")]
    waiting = world.rfsm("run", *orders, expect=3).stdout
    assert "file-bad" in waiting and "file-good" in waiting and waiting.count("sh check.sh") == 1
    runs = world.json("run", *orders, "--yes", expect=1)
    assert [run["state"] for run in runs] == ["rejected", "delivered"]
    assert len(world.json("list")) == 2


def test_one_bad_order_starts_none(world):
    folder = order_for(world, "good").parent
    world.order("# No criteria\n", "later.md")
    assert "later.md" in world.rfsm("run", folder, "--yes", expect=2).stderr
    assert world.events() == []


def test_a_detached_run_goes_on_and_notifies(world):
    told = world.root / "told"
    world.policy(notify=["sh", "-c", f"cat >> {told}"])
    world.writer(f"sleep 1; {RIGHT}")
    world.reviewer(verdict("cannot_verify"))
    name = world.rfsm("run", world.order(), "--yes", "--detach").stdout.strip()
    assert f"{name}  Waiting in 'confirming'" in world.rfsm("watch").stdout
    assert world.rfsm("list").stdout.splitlines()[1].split()[:2] == [name, "waiting"]

    wait_for(told.exists, "the first notice")
    world.approve(world.json("status"), "--detach")
    wait_for(lambda: told.read_text().count("\n") == 2, "the second notice")
    assert [json.loads(line)["state"] for line in told.read_text().splitlines()] == [
        "confirming", "delivered"]


def test_a_detached_queue_runs_every_order(world):
    world.writer(WRITE_NAMED_FILE)
    orders = [order_for(world, number) for number in range(3)]
    assert len(world.json("run", *orders, "--yes", "--detach")) == 3
    world.rfsm("watch")
    assert [run["state"] for run in world.json("list")] == ["delivered"] * 3


def test_one_order_with_a_missing_agent_starts_none(world):
    world.agent("gone", "true", argv=["/no/such/agent"])
    orders = [world.order(name="1.md"), world.order(name="2.md", writer="gone")]
    assert "not installed" in world.json("run", *orders, "--yes", expect=2)["error"]["message"]
    assert world.events() == []


def test_an_order_is_skipped_only_where_it_was_delivered(world):
    def skipped(*flags):
        return world.rfsm("run", *orders, "--yes", *flags).stderr.count("Skipping")

    world.writer(WRITE_NAMED_FILE)
    orders = [order_for(world, number) for number in range(2)]
    world.git("branch", "release")
    world.commit({"later": "x\n"})
    assert [skipped(), skipped(), skipped("--base", "release")] == [0, 2, 0]
    world.commit({"later": "y\n"})
    assert [skipped(), skipped("--base", "release")] == [2, 2]
    assert [skipped("--in-place"), skipped("--in-place")] == [0, 2]
    (world.repo / "file-1").unlink()
    assert skipped("--in-place") == 1 and (world.repo / "file-1").exists()


@pytest.mark.parametrize("flags", [[], ["--jobs", 3], ["--detach"]], ids=str)
def test_an_in_place_queue_tests_each_order_on_those_before_it(world, flags):
    world.writer(WRITE_NAMED_FILE)
    world.configure(tests=["test ! -e file-0 -o ! -e file-1"])
    orders = [order_for(world, number) for number in range(3)]
    world.rfsm("run", *orders, "--yes", "--in-place", *flags, expect=int("--detach" not in flags))
    wait_for(lambda: len(world.events(type="ended")) == 3, "the queue")
    assert [run["state"] for run in world.json("list")] == ["delivered", "rejected", "delivered"]
    assert sorted(path.name for path in world.repo.glob("file-*")) == ["file-0", "file-2"]


def test_an_in_place_order_is_skipped_only_while_the_folder_has_its_lines(world):
    world.writer('grep -o "file-[0-9]" | head -1 >> README.md')
    command = ["run", order_for(world, 0), order_for(world, 1), "--in-place", "--yes"]
    assert [world.rfsm(*command).stderr.count("Skipping") for _ in range(2)] == [0, 2]
    world.commit({"README.md": "A small project.\nIt has moved on.\n"})
    assert "Skipping" not in world.rfsm(*command).stderr


def test_an_in_place_queue_stops_at_a_run_that_waits(world):
    world.writer(WRITE_NAMED_FILE)
    world.configure(protected=["file-0"])
    command = ["run", order_for(world, 0), order_for(world, 1), "--in-place"]
    assert world.json(*command, expect=3)[0]["pending"]["kind"] == "approval"
    [waiting] = world.json(*command, "--yes", expect=3)
    world.approve(waiting)
    assert [run["changed"] for run in world.json(*command, "--yes")] == [["file-0"], ["file-1"]]
    assert len(world.json("list")) == 2


def test_two_in_place_runs_deliver_no_untested_combination(world):
    world.writer(WRITE_NAMED_FILE)
    slow = world.run("--in-place", "--until", "testing", order=order_for(world, 0), expect=3)
    quick = world.run("--in-place", order=order_for(world, 1))
    assert quick["run"] in world.json("resume", slow["run"], expect=3)["pending"]["message"]
    assert not (world.repo / "file-0").exists()


def test_a_queue_outlives_the_file_of_its_program(world):
    gate = world.gate()
    world.writer(f"{gate.script}; {WRITE_NAMED_FILE}")
    program = shutil.copy(RFSM, world.root / "rfsm")
    orders = [order_for(world, number) for number in range(3)]
    with subprocess.Popen([program, "run", *orders, "--yes"], cwd=world.repo,
                          env=world.env) as child:
        try:
            gate.await_arrival()
            world.write(world.root / "new", "#!/bin/sh\nexit 1\n", 0o755).replace(program)
        finally:
            gate.open()
    assert child.returncode == 0
