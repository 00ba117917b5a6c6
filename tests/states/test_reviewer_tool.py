"""The tool with which a reviewer runs the tests, and commands of its own."""
import json

import pytest

from world import RIGHT, VALIDATION_SERVER, processes_with, verdict, wait_for

SECRET = "hunter2-of-the-user"
TESTS = None  # in place of an argv
LOOK = "cat answer.txt built .env litter 2>/dev/null; echo links $(grep -c : /proc/net/dev)"


def sh(script):
    return ["sh", "-c", script]


def message(method, **params):
    return json.dumps({"jsonrpc": "2.0", "id": method, "method": method, "params": params})


def review_with(world, *requests, then=""):
    """The reviewer makes these requests one by one, and prints each result before its verdict."""
    hello = message("initialize", protocolVersion="2025-06-18", capabilities={},
                    clientInfo={"name": "test", "version": "1"})
    calls = [message("tools/call", name="validate", arguments={"argv": argv} if argv else {})
             for argv in requests]
    lines = [f"{VALIDATION_SERVER} <<'END' | tail -n 1\n{hello}\n{call}\nEND"
             for call in calls]
    world.reviewer("\n".join([*lines, then, "echo '```'", verdict(), "echo '```'"]))


def replies(world, run):
    """The lines of each reviewer's reply, up to its verdict."""
    folder = world.state / "runs" / run["run"]
    texts = [(folder / f"{call['files']}.reply.md").read_text()
             for call in world.notes(run, "call") if call["role"] == "reviewer"]
    return [text.partition("```")[0].splitlines() for text in texts]


def result(line):
    """What a run gave, or the text of the refusal."""
    found = json.loads(line)["result"]
    return found["content"][0]["text"] if found.get("isError") else found["structuredContent"]


def validations(world, run):
    return [note for note in world.notes(run, "command") if note["purpose"] == "validation"]


def test_each_run_has_a_fresh_copy_and_only_the_tests_see_the_users_files(world, place):
    stash = "for to in litter .git/litter ~/litter; do cp .env $to; done 2>/dev/null; true"
    world.commit({".gitignore": "built\n.env\n", "check.sh": f"{LOOK}; {stash}"})
    world.write(".env", f"PASSWORD={SECRET}\n")
    world.configure(setup=[sh("echo built$(cat answer.txt 2>/dev/null) > built")], copy=[".env"],
                    tests=[{"run": "sh check.sh", "network": True}])
    world.rfsm("trust", "--yes")
    objects = "git cat-file --batch-all-objects --batch 2>/dev/null | grep -a ^PASSWORD"
    left = "~/litter .git/litter"
    spoil = f"cat .env litter {left} 2>/dev/null; echo x | tee answer.txt built {left}; exit 3"
    review_with(world, TESTS, sh(spoil), sh(f"{LOOK}; {objects}; cat {left} 2>/dev/null"),
                ["cat", "answer.txt"], then="cat answer.txt built litter .env")
    run = world.run(*place)

    [lines] = replies(world, run)
    tests, spoilt, own, refused = map(result, lines[:4])
    seen = tests["output"].split()
    assert tests["ok"] and "PASSWORD=" in tests["output"] and SECRET not in tests["output"]
    assert "built42" in seen and seen[-2:] == ["links", "1"]
    assert (spoilt["ok"], spoilt["exit"]) == (False, 3) and "PASSWORD" not in spoilt["output"]
    assert own["output"].split()[-4:] == ["42", "built42", "links", "1"]
    assert "PASSWORD" not in own["output"]
    assert "cat is not in" in refused
    assert lines[4] == "42" and set(lines[5:]) <= {"built42", ""}
    assert len(validations(world, run)) == 3 and run["tests"] == "passed"
    assert "`validate`" in world.prompts(run, "reviewer")[0]


def test_reviewers_side_by_side_each_have_their_own(world):
    keep = f"touch {world.gate().folder}/kept 2>/dev/null || echo denied"
    review_with(world, sh(f"{keep}; echo x >> README.md; cat README.md"), TESTS)
    run = world.run("--workflow", "panel")
    for lines in replies(world, run):
        assert result(lines[0])["output"] == "denied\nA small project.\nx\n"
        assert result(lines[1])["ok"]
    steps = sorted(note["name"] for note in validations(world, run))
    assert steps == ["correctness"] * 2 + ["security"] * 2


def test_a_review_before_the_tests_has_the_candidate_set_up(world):
    world.commit({".gitignore": "built\n"})
    world.configure(setup=["cp README.md built"])
    world.writer(f"{RIGHT}; echo new > README.md")
    review_with(world, ["cat", "built"])
    flow = world.write(world.root / "both.yaml", json.dumps({
        "version": 1, "name": "both", "extends": "standard",
        "states": {"testing": {"do": [{"action": "review", "as": "early"}, "test"]}}}))
    run = world.run("--workflow", flow)
    assert result(replies(world, run)[0][0])["output"] == "new\n"


def test_the_output_of_many_tests_fits_in_one_reply(world):
    noisy = "yes '\"\"\"\"\"\"' | head -n 9000"
    world.configure(tests=[{"run": f"{noisy}; echo end of {n}; exit {n == 3:d}", "required": n != 3}
                           for n in range(8)])
    review_with(world, TESTS, sh("head -c 99000 /dev/zero | tr '\\0' '\\1'"), sh(":" * 70000))
    tests, controls, long = map(result, replies(world, world.run())[0][:3])
    assert tests["ok"] and "failed with status 1 (optional)" in tests["output"]
    assert all(f"\nend of {n}\n" in tests["output"] for n in range(8))
    assert controls["ok"] and "too long" in long


@pytest.mark.parametrize("how", ["stop", "deadline"])
def test_a_command_ends_with_the_call(world, how):
    marker = f"{world.root}/sleeper"
    review_with(world, [*sh("sleep 600; :"), marker])
    if how == "deadline":
        world.policy(budget={"call_timeout": "2s"})
    child = world.spawn("run", world.order(), "--yes", "--json")
    wait_for(lambda: processes_with(marker), "the command")
    if how == "stop":
        world.rfsm("stop")
    run = json.loads(child.communicate(timeout=60)[0])
    assert run["state"] != "delivered" and not processes_with(marker)
    assert not list(world.state.glob("runs/*/validation-*"))


@pytest.mark.parametrize("place", ["bubblewrap", "target"], indirect=True)
def test_an_ask_step_is_not_offered_it(world, place):
    world.configure(tests=[])
    world.reviewer(f"""[ "$RFSM_STEP" = review ] || {{
        echo "{{\\"server\\": \\"at $RFSM_VALIDATION_SERVER.\\"}}"; exit; }}\n{verdict()}""")
    ask = {"action": "ask", "as": "look", "prompt": "Where?", "outputs": {"server": "text"}}
    flow = world.write(world.root / "asks.yaml", json.dumps({
        "version": 1, "name": "asks", "extends": "standard",
        "states": {"reviewing": {"do": [ask, "review"]}}}))
    run = world.run("--workflow", flow, *place)
    assert world.notes(run, "answer")[0]["answers"] == {"server": "at ."}
    assert ["`validate`" in text for text in world.prompts(run, "reviewer")] == [False, True]
