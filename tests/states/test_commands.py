"""Set-up, tests, the baseline and the `command` action, through whole runs."""
import json
import re
import signal
import time
from pathlib import Path

import pytest

from world import RIGHT, WRONG_THEN_RIGHT, processes_with, wait_for


def commands(world, run, purpose):
    return [note for note in world.notes(run, "command") if note["purpose"] == purpose]


def notices(world, run):
    return "\n".join(note["text"] for note in world.notes(run, "notice"))


def test_a_script_fails_with_its_first_failing_line(world):
    world.configure(tests=["test ! -e answer.txt\necho done\n"])
    assert world.run("--rounds", 1, expect=1)["reason"] == "tests_failed"


def test_base_is_tested_until_tests_have_passed_once(world):
    assert [note["ok"] for note in commands(world, world.run(), "baseline")] == [True]
    assert commands(world, world.run(), "baseline") == []
    world.configure(tests=["sh ./check.sh"])
    assert len(commands(world, world.run(), "baseline")) == 1


@pytest.mark.parametrize("command, remedy", [
    ("no-such-runner --all", "no-such-runner was not found"),
    (["no-such-runner"], "no-such-runner was not found"),
    ("./check.sh", "./check.sh is missing or not executable"),
    ("python3 -m no_such_runner", "install the test runner"),
])
def test_tests_that_cannot_start_cost_no_agent_call(world, command, remedy):
    world.configure(tests=[command])
    run = world.run(expect=4)
    assert run["reason"] == "setup_failed"
    assert remedy in notices(world, run)
    assert world.notes(run, "call") == []


@pytest.mark.parametrize("line", ["connection refused", "Could not resolve host: example",
                                  "python3: No module named thing", "JAVA_HOME is not set",
                                  "sh: 1: thing: not found"])
def test_what_a_failing_test_prints_decides_nothing(world, line):
    world.commit({"check.sh": f"grep -qsx 42 answer.txt || {{ echo '{line}'; exit 127; }}\n"})
    world.writer(WRONG_THEN_RIGHT)
    assert world.run()["rounds"] == 2


def test_red_base_is_told_and_the_run_goes_on(world):
    world.commit({"check.sh": "./tool\n"})
    world.writer("printf '#!/bin/sh\\n' > tool; chmod +x tool")
    run = world.run()
    assert run["tests"] == "passed"
    assert "red on the base" in notices(world, run)


def test_base_is_tested_again_when_a_candidate_fails(world):
    switch = world.write(world.root / "switch/state", "on")
    world.policy(sandbox={"bind": [str(switch.parent)]})
    world.configure(tests=[f"grep on {switch}"])
    world.run()
    switch.write_text("off")
    run = world.run("--rounds", 2, expect=1)
    assert [(note["purpose"], note["ok"]) for note in world.notes(run, "command")] == [
        ("test", False), ("baseline", False), ("test", False)]
    assert notices(world, run).count("red on the base") == 1


def test_all_tests_run_and_optional_ones_do_not_decide(world):
    world.configure(tests=[{"name": "lint", "run": "exit 3", "required": False}, "cat; echo read"])
    run = world.run()
    assert run["tests"] == "passed"
    assert [(note["exit"], note["output"]) for note in commands(world, run, "test")] == [
        (3, ""), (0, "read\n")]


def test_a_timeout_fails_whatever_the_program_exits_with(world):
    world.policy(sandbox="off")
    world.configure(tests=[{"run": "trap 'exit 0' TERM; sleep 600 & wait", "timeout": "200ms"}])
    run = world.run("--workflow", "quick", "--rounds", 1, expect=1)
    [note] = commands(world, run, "test")
    assert (note["ok"], note["timed_out"], note["exit"]) == (False, True, 124)


def test_the_next_prompt_holds_the_error_behind_binary_noise(world):
    world.commit({"check.sh": "grep -qx 42 answer.txt && exit\nseq 200000\n"
                              "printf '\\000\\377\\033[31mthe real error\\033[0m\\n'; exit 1\n"})
    world.writer('if [ "$RFSM_ROUND" = 2 ] && grep -q "the real error"; then echo 42; '
                 "else echo 41; fi > answer.txt")
    run = world.run()
    assert run["rounds"] == 2
    assert "\x1b" not in Path(commands(world, run, "test")[0]["log"]).read_text()


def test_a_gigabyte_of_output_takes_little_memory_and_disk(world):
    world.commit({"check.sh": "[ -e answer.txt ] || exit 0\n"
                              "yes 'ok - one more test' | head -c 1000000000; echo; echo last\n"})
    child = world.spawn("run", world.order(), "--yes", "--json")
    peak_kb = 0
    # A mark that only rises, so late samples miss nothing. rusage would count Python's own.
    while mark := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{child.pid}/status").read_text()):
        peak_kb = int(mark[1])
        time.sleep(0.01)
    run = json.loads(child.stdout.read())
    log = Path(commands(world, run, "test")[0]["log"]).read_text()
    assert len(log) < 1100000 and log.endswith("last\n") and "bytes left out" in log
    sanitized = b"__asan_init" in Path(child.args[0]).read_bytes()
    print(peak_kb)
    assert 0 < peak_kb < (400 if sanitized else 32) << 10


def test_failed_setup_stops_at_once_and_says_why(world):
    world.configure(setup=["echo no such package; exit 9", "true"])
    said = world.rfsm("run", world.order(), "--yes", expect=4).stdout
    assert "setup_failed" in said and "status 9" in said and "| no such package" in said
    assert len(commands(world, None, "setup")) == 1


def test_only_setup_on_the_base_sees_registry_credentials(world):
    world.write(world.home / ".npmrc", "//registry.example/:_authToken=x\n")
    world.write(world.home / ".config/pip/pip.conf", "[global]\ntimeout = 5\n")
    look = 'grep -qs auth ~/.npmrc && echo file; [ -z "$NPM_TOKEN" ] || echo variable; ' \
           "grep -q timeout ~/.config/pip/pip.conf"
    world.commit({".gitignore": "installed\n", "package.json": "{}\n"})
    world.configure(setup=[f"cp package.json installed; {look}"],
                    tests=[f"cat installed; {look}"])
    world.writer(f"echo '{{ }}' > package.json; {look}")
    run = world.run(env={"NPM_TOKEN": "plain-words"})
    assert [note["output"] for note in commands(world, run, "setup")] == ["file\nvariable\n", ""]
    assert commands(world, run, "test")[0]["output"] == "{ }\n"
    assert world.notes(run, "call")[0]["reply"].strip() == ""


def test_setup_never_runs_a_candidate_that_fails_the_gates(world):
    world.commit({"package.json": "{}\n"})
    world.configure(setup=["cat package.json"])
    world.writer("echo changed > package.json")
    run = world.run("--rounds", 1, order=world.order(scope=["src/**"]), expect=4)
    assert {note["output"] for note in commands(world, run, "setup")} == {"{}\n"}


def test_copied_files_reach_only_tests_and_are_masked(world):
    world.commit({".gitignore": ".env\n"})
    world.write("conf/.env", 'DB_NAME="blue-heron" # ours\nURL=db://app:opensesame@db/x\n')
    world.writer(f"test ! -e conf/.env && {RIGHT}")
    script = (world.root / "agents/reviewer").read_text()
    world.reviewer(script.replace("\n", "\ntest ! -e conf/.env || exit 1\n", 1))
    world.configure(copy=[".env"], setup=["test ! -e conf/.env"],
                    tests=['. conf/.env; echo "using $DB_NAME"; echo "$URL" | cut -c 10-19'])
    world.rfsm("trust", "--yes")
    run = world.run()
    [note] = commands(world, run, "test")
    assert note["output"] == Path(note["log"]).read_text()
    assert note["output"] == "using [REDACTED:copy]\n[REDACTED:copy]\n"
    assert run["changed"] == ["answer.txt"]


def test_a_copy_is_never_written_through_a_link(world):
    outside = world.root / "outside"
    outside.mkdir()
    world.commit({".gitignore": ".env\n"})
    world.write("conf/.env", "A=1\n")
    world.configure(copy=[".env"])
    world.rfsm("trust", "--yes")
    world.writer(f"ln -s {outside} conf")
    assert world.run()["changed"] == ["conf"]
    assert list(outside.iterdir()) == []


def test_resume_repeats_an_unfinished_list_of_tests_whole(world):
    gate = world.root / "gate"
    gate.mkdir()
    world.policy(sandbox={"write": [str(gate)]})
    wait = f"[ ! -e answer.txt ] || [ -e {gate}/open ] || {{ touch {gate}/here; sleep 600; }}"
    world.configure(tests=["touch built", f"{wait}; test -e built"])
    child = world.spawn("run", world.order(), "--yes")
    wait_for((gate / "here").exists)
    child.send_signal(signal.SIGKILL)
    child.wait()
    wait_for(lambda: not processes_with(f"{gate}/open"), "the test to die with rfsm")
    (gate / "open").touch()
    run = world.json("resume")
    assert (run["tests"], run["rounds"]) == ("passed", 1)
    assert [note["index"] for note in commands(world, run, "test")] == [0, 1]


def test_command_steps_and_tests_on_the_base(world):
    flow = world.write(world.root / "flow.yaml", """
version: 1
name: extra
extends: standard
states:
  writing:
    do:
      - write
      - { action: command, as: tidy, run: "echo tidy > tidy.txt", writes: true }
      - inspect
  testing:
    do:
      - parallel:
          - { action: command, as: lint, run: [sh, -c, "touch litter; cat tidy.txt; exit 5"] }
          - { action: test, as: before, on: base }
      - test
""")
    world.configure(tests=["[ ! -e tests/new.sh ] || sh tests/new.sh"])
    world.writer(f"mkdir tests; echo 'test -e answer.txt' > tests/new.sh; {RIGHT}")
    run = world.run("--workflow", flow)
    facts = {e["data"]["name"]: e["data"]["facts"] for e in world.events(run, "reported")}
    assert facts["lint"] == {"ok": False, "exit": 5, "output": "tidy"}
    assert (facts["before"]["status"], facts["test"]["status"]) == ("failed", "passed")
    assert run["changed"] == ["answer.txt", "tests/new.sh", "tidy.txt"]


def test_allowlist_binds_every_command(world):
    world.policy(allow_executables=["test", "grep"])
    for command, cause in [("sh check.sh", "the program sh is not in `allow_executables`"),
                           ("test 1 && touch x", "needs a shell"),
                           ("test $(touch x)", "needs a shell"),
                           ("PATH=. test", "needs a shell"),
                           (["./test"], "./test is not in")]:
        world.configure(tests=[command])
        assert cause in world.run(expect=2)["error"]["message"]
    assert world.events() == []
    world.writer(WRONG_THEN_RIGHT)
    assert world.run("--test", "grep -x '4[2]' answer.txt")["rounds"] == 2
