"""Several orders at once, runs that outlive their terminal, and being told about them."""
import json
import signal

from world import RIGHT, verdict, wait_for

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
