"""Programs that run beside the tests."""
import json
import socket
from pathlib import Path

import pytest

from world import RIGHT, WRONG_THEN_RIGHT, processes_with, wait_for

# It needs no more than busybox.
FLAG = {"name": "flag", "run": "sleep 0.1; touch $RFSM_SERVICE_FOLDER/up flag; sleep 600; :",
        "ready": "test -e $RFSM_SERVICE_FOLDER/up && :"}


def commands(world, run, *purposes):
    return [note for note in world.notes(run, "command") if note["purpose"] in purposes]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def listener(port):
    serve = f"import socket, time; s = socket.create_server(('127.0.0.1', {port})); time.sleep(600)"
    return {"name": "listener", "run": f'python3 -c "{serve}"', "ready": connect(port)}


def connect(port):
    return f"python3 -c \"import socket; socket.create_connection(('127.0.0.1', {port}))\""


def test_three_runs_at_once_each_have_a_postgresql_on_one_port(world):
    programs = sorted(Path("/usr/lib/postgresql").glob("*/bin"))
    assert programs, "PostgreSQL is not installed: run tools/setup --tests"
    world.env["PATH"] = f"{programs[-1]}:{world.env['PATH']}"
    gate = world.gate()
    port = free_port()
    manual = (Path(__file__).parents[2] / "docs/services.md").read_text()
    config = manual.split("```yaml\n")[1].split("```")[0].replace("5432", str(port))
    # Each candidate's tests go on only once all three have their table.
    world.commit({".rfsm/config.yaml": config.replace("make test", "sh check.sh"), "check.sh": f"""
        set -e
        sql() {{ psql -h 127.0.0.1 -p {port} -U postgres -qAt -c "$1"; }}
        sql 'create table answers (n int)'
        [ -e answer.txt ] || exit 0
        sql "insert into answers values ($(cat answer.txt))"
        mktemp -p {gate.folder} >/dev/null
        until [ "$(ls {gate.folder} | wc -l)" -ge 3 ]; do sleep 0.05; done
        sql 'select count(*), sum(n) from answers'
    """})
    children = [world.spawn("run", world.order(name=f"{n}.md"), "--yes", "--json") for n in "abc"]
    for child in children:
        run = json.loads(child.communicate(timeout=180)[0])
        assert run["state"] == "delivered", run
        assert [note["output"] for note in commands(world, run, "test")] == ["1|42\n"]
    assert not processes_with(f"-p\0{port}\0")


def test_every_run_of_the_tests_has_them_wherever_it_is(world, place):
    world.commit({"tests/old": "\n", "check.sh": "set -e; test -e flag; echo served\n"
                  "[ ! -e tests/hidden ] || . tests/hidden\n"})
    world.write(world.root / "orders/hidden/tests/hidden", "grep -qx 42 answer.txt\n")
    world.configure(setup=["test ! -e flag && :"], services=[FLAG])
    world.writer(f"{RIGHT}; echo >> tests/old")
    run = world.run(*place, order=world.order(holdout="hidden"))
    notes = commands(world, run, "baseline", "test", "held", "holdout")
    assert {note["purpose"] for note in notes} == {"baseline", "test", "held", "holdout"}
    assert {Path(note["log"]).read_text() for note in notes} == {"served\n"}
    assert run["changed"] == ["answer.txt", "tests/old"]


def test_one_that_dies_says_why_wherever_it_is(world, place):
    world.configure(services=[FLAG, {"name": "db", "run": "echo no room >&2; exit 7",
                                     "ready": "false || false"}])
    run = world.run(*place, expect=4)
    assert (run["reason"], world.notes(run, "call")) == ("setup_failed", [])
    assert "the service `db` exited with status 7 before it was ready" in run["notices"][-1]
    assert "no room" in commands(world, run, "baseline")[0]["output"]


@pytest.mark.parametrize("ready, said", [
    ("echo not yet; false", "was not ready after"),
    ("sleep 600", "was not ready after"),
    ("no-such-program", "has a `ready` command that was not found")])
def test_the_wait_is_bounded(world, ready, said):
    world.configure(services=[{"name": "db", "run": "echo starting; sleep 600", "ready": ready,
                               "timeout": "1s"}])
    [check] = [c for c in world.json("doctor", expect=1)["checks"] if c["name"] == "tests"]
    assert f"the service `db` {said}" in check["detail"] and "`services`" in check["hint"]
    assert ("not yet" in check["output"]) == ("not yet" in ready)


def test_a_candidate_that_breaks_one_is_told_with_its_log(world):
    world.configure(services=[{**FLAG, "run": f"sh check.sh && {{ {FLAG['run']}; }}"}],
                    tests=["true"])
    world.writer(WRONG_THEN_RIGHT)
    run = world.run()
    assert (run["state"], run["rounds"]) == ("delivered", 2)
    assert "The service `flag` exited with status 1" in world.prompts(run)[1]
    assert "not 42" in world.prompts(run)[1]


def test_one_that_dies_during_the_tests_fails_them(world):
    crash = "until [ -e asked ]; do sleep 0.02; done; echo crashed; exit 3"
    world.configure(services=[{"name": "db", "run": crash, "ready": "true"}],
                    tests=["touch asked; sleep 0.7"])
    run = world.run(expect=3)
    assert "exited with status 3 during the tests" in json.dumps(run["pending"])
    assert world.notes(run, "call") == []


@pytest.mark.parametrize("sandbox", [{}, "off"], ids=["sandbox", "none"])
@pytest.mark.parametrize("end", ["finish", "stop", "timeout", "kill"])
def test_they_end_with_the_step(world, sandbox, end):
    marker = f"{world.root}/daemon"
    world.policy(sandbox=sandbox)
    world.commit({"daemon.sh": f"setsid sh -c 'trap : TERM; touch up; sleep 600; :' {marker} &"})
    test = {"run": "sleep 0.5" if end == "finish" else "sleep 600",
            "timeout": "2s" if end == "timeout" else "10m"}
    world.configure(services=[{"name": "d", "run": "sh daemon.sh", "ready": "test -e up"}],
                    tests=[test])
    run = ["run", world.order(), "--yes", "--workflow", "quick"]
    child = world.spawn(*(run if end in ("stop", "kill") else ["doctor"]))
    wait_for(lambda: processes_with(marker) or child.poll() is not None)
    assert child.poll() is None
    if end == "stop":
        world.rfsm("stop")
    elif end == "kill":
        child.kill()
    child.wait()
    wait_for(lambda: not processes_with(marker), "the service to end")


def test_on_a_shared_loopback_runs_take_turns_and_use_no_other_server(world):
    port = free_port()
    world.policy(sandbox="off")
    world.configure(services=[listener(port)], tests=[f"sleep 0.2; {connect(port)}"])
    children = [world.spawn("run", world.order(name=f"{n}.md"), "--yes", "--workflow", "quick")
                for n in "abc"]
    assert [child.wait() for child in children] == [0, 0, 0]
    with socket.create_server(("127.0.0.1", port)):
        assert "seemed ready before it was started" in world.rfsm("doctor", expect=1).stdout


@pytest.mark.parametrize("key", ["run", "ready"])
def test_the_allowlist_binds_them(world, key):
    world.policy(allow_executables=["true"])
    world.configure(services=[{"name": "db", "run": "true", "ready": "true", key: "sleep 1"}],
                    tests=["true"])
    message = world.run(expect=2)["error"]["message"]
    assert "the service `db`" in message and "sleep is not in `allow_executables`" in message
    assert world.events() == []


def test_a_target_with_no_sandbox_refuses_them(world):
    world.policy(targets={"lab": {"host": "127.0.0.1", "root": str(world.root / "lab"),
                                  "sandbox": "off"}})
    world.configure(services=[FLAG])
    assert "could outlive their step" in world.run("--target", "lab", expect=2)["error"]["message"]


@pytest.mark.parametrize("services, said", [
    ([FLAG, FLAG], "two services are named 'flag'"),
    ([{**FLAG, "ready": " "}], "a service's 'ready' is empty")])
def test_a_bad_list_is_refused_with_its_line(world, services, said):
    world.configure(services=services)
    message = world.run(expect=2)["error"]["message"]
    assert said in message and "config.yaml:" in message
