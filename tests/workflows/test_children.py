"""`each` and `best`: child runs under one approval and one budget."""
import json
import signal

import pytest

import logs
from workflows.flows import answering, ask, command, facts, fault, say, then, workflow
from world import RIGHT, SOURCE, processes_with, verdict, wait_for

TASKS = ["Make one\nIt is the first.", "Make two", "Make the answer"]
STEPWISE = "--workflow", "stepwise"
ASKS = f"grep -q 'Say blue' /tmp/prompt && touch two || {say(question='Hue?')}"


def by_task(**scripts):
    """A writer with a script for each of TASKS, by its last word."""
    scripts = {"one": "echo 1 > one; rm README.md", "two": "cat one > two", "answer": RIGHT,
               **scripts}
    cases = "".join(f"*{word})\n{script}\n;;\n" for word, script in scripts.items())
    return f"""cat > /tmp/prompt
case $(grep -A2 -m1 '^# Work order' /tmp/prompt | tail -1) in\n{cases}esac"""


@pytest.fixture
def split(world):
    world.reviewer(answering(split=say(tasks=TASKS)))
    world.writer(by_task())
    return world


def children(world, run):
    return [world.json("status", child["run"], expect=None) for child in run["children"]]


def each(world, child="quick", **more):
    step = {"action": "each", "as": "work", "over": "split.tasks", "workflow": child, **more}
    return workflow(world, first=then("done", ask("split", {"tasks": "list"}), step),
                    done={"end": "success", "result": "{{work.results}}"})


def test_stepwise_does_each_part_from_the_last_ones_tree(split):
    world = split
    card = world.rfsm("plan", world.order(), *STEPWISE).stdout
    assert "work: up to 10 runs of quick" in card
    run = world.run(*STEPWISE)
    assert run["changed"] == ["README.md", "answer.txt", "one", "two"] and run["rounds"] == 1
    assert world.git("show", f"{run['branch']}:two") == "1"
    assert world.git("rev-parse", f"{run['branch']}~") == run["base"]
    assert world.git("branch", "--format=%(refname:short)").split() == [run["branch"], "trunk"]
    assert [(f["ok"], f["delivered"]) for f in facts(world, run, "work")] == [(True, 3)]
    assert run["spending"]["children"]["calls"] == 3 and world.json("status")["run"] == run["run"]

    parts = children(world, run)
    assert [(p["title"], p["changed"], p["parent"], p["branch"]) for p in parts] == [
        ("Make one", ["README.md", "one"], run["run"], None),
        ("Make two", ["two"], run["run"], None),
        ("Make the answer", ["answer.txt"], run["run"], None)]
    [prompt] = world.prompts(parts[1])
    assert "should hold the answer" in prompt and "1. Make one" in prompt
    assert world.events(parts[1], "answered")[0]["data"]["channel"] == "parent"
    assert "+1" in world.rfsm("diff", parts[1]["run"]).stdout
    for verb in ["revise", "More."], ["recheck"], ["land"], ["publish"], ["attest"]:
        refused = world.rfsm(verb[0], parts[0]["run"], *verb[1:], expect=None)
        assert refused.returncode and f"child of run {run['run']}" in refused.stderr, verb

    again = world.json("recheck", run["run"], "--yes")
    assert again["tree"] == run["tree"] and "children" not in again


def test_export_and_replay_cover_the_family(split):
    world = split
    run = world.run(*STEPWISE)
    own, *others = [world.events(member) for member in [run, *run["children"]]]
    export = world.rfsm("export").stdout

    def replay(text, expect=1):
        return world.json("replay", world.write(world.root / "log.jsonl", text), expect=expect)

    assert world.json("replay")["children"] == replay(export, 0)["children"] == 3
    assert replay(export.replace("\n", "\r\n"), 0)["children"] == 3
    short = "".join(map(logs.export, [own, *others[:2]]))
    assert "is missing" in replay(short)["diverged"]["message"]
    assert replay(export[:-200])["diverged"]["kind"] == "child"
    for place, said in (-1, "lacks the event"), (0, "does not start from"):
        forged = json.loads(json.dumps(others[1]))
        forged[place]["at"] += 1
        if place == 0:
            forged[0]["data"]["parent"]["hash"] = "0" * 64
        text = "".join(map(logs.export, [own, others[0], logs.chain(forged), others[2]]))
        assert said in replay(text)["diverged"]["message"]


def test_the_parents_own_tests_and_review_judge_the_whole(split):
    world = split
    world.reviewer(answering(split=say(tasks=TASKS[:2]),
                             review=verdict("$([ -e answer.txt ] && echo pass || echo fail)")))
    world.writer(f"{by_task()}\ngrep -q 'AC1 is not met' /tmp/prompt && {RIGHT}; true")
    run = world.run(*STEPWISE)
    assert run["path"][4:] == ["writing", "testing", "reviewing"] * 2 + ["delivered"]
    assert len(run["children"]) == 2 and run["changed"] == ["README.md", "answer.txt", "one", "two"]


def test_a_child_that_fails_ends_the_step_and_the_work_so_far_is_kept(split):
    world = split
    world.writer(by_task(two="echo 41 > answer.txt"))
    run = world.run(*STEPWISE, "--rounds", 1, expect=1)
    assert (run["reason"], run["changed"]) == ("children_failed", ["README.md", "one"])
    assert [c["reason"] for c in run["children"]] == [None, "tests_failed"]
    assert "(rejected: tests_failed) Make two" in world.rfsm("status", expect=None).stdout

    run = world.run(*each(world, keep_going=True), "--rounds", 1)
    assert [(f["ok"], f["delivered"]) for f in facts(world, run, "work")] == [(False, 2)]
    assert "+42" in world.rfsm("diff").stdout
    world.writer(by_task(two=say(already_met="It is there.")))
    run = world.run(*each(world))
    assert [(f["ok"], f["delivered"]) for f in facts(world, run, "work")] == [(True, 2)]
    run = world.run(*each(world, max=2))
    assert not facts(world, run, "work")[0]["ok"] and "children" not in run
    assert "has 3 items" in run["notices"][0]


def test_parts_that_are_green_only_together_are_handed_over_and_judged_whole(split):
    world = split
    world.commit({".rfsm/workflows/part.yaml": (SOURCE / "docs/cookbook/part.yaml").read_text()})
    step = {"action": "each", "as": "work", "over": "split.tasks", "workflow": "part",
            "when": "visits.writing == 1"}
    own = workflow(world, extends="stepwise", writing={
        "do": [step, {"action": "write", "when": "visits.writing > 1"}, "inspect"]})
    world.writer(by_task(one="echo 41 > answer.txt", two="touch two"))
    assert world.run(*own)["changed"] == ["answer.txt", "two"] and world.json("replay")["ok"]
    world.writer(by_task(one="echo 41 > answer.txt", two="touch two", answer="touch three"))
    assert world.run(*own, "--rounds", 1, expect=1)["reason"] == "tests_failed"

    alone = world.run("--workflow", "part", expect=4)
    assert "has no parent" in alone["error"]["message"] and not alone["branch"]
    workflow(world, "rash", extends="part", writing={"next": [{"to": "testing"}]})
    assert "the floor of `hand_over`" in fault(world, "rash")


def test_children_that_only_ask_give_their_answers_to_the_parent(world):
    part = "# Look\n\nAt it.\n\n## Acceptance\n- It is seen.\n- It is told.\n"
    world.reviewer(answering(split=say(tasks=["Dig", part]), dig=say(found="Gold.")))
    workflow(world, "digging", first=then("done", ask("dig", {"found": "text"})),
             done={"end": "success", "result": "{{dig.found}}"})
    run = world.run(*each(world, "digging"))
    assert run["answer"].count("Gold.") == 2 and "2. Look" in run["answer"]
    assert [len(child["criteria"]) for child in children(world, run)] == [1, 2]


def test_what_a_child_asks_is_asked_by_the_parent(split):
    world = split
    world.configure(protected=["one"])
    world.writer(by_task(one="echo 1 > one; grep -q 'Add a note' /tmp/prompt && touch note; true",
                         two=ASKS))
    run = world.run(*STEPWISE, expect=3)
    [child] = children(world, run)
    assert child["run"] in run["pending"]["message"] and "protected path one" in str(run["pending"])
    assert "child of run" in world.approve(child, expect=2)["error"]["message"]
    run = world.json("decline", run["run"], "Add a note.", expect=3)
    run = world.approve(run, expect=3)
    assert (run["pending"]["kind"], run["pending"]["hint"]) == (
        "question", f"answer with: rfsm steer {run['run']} TEXT")
    run = world.json("steer", run["run"], "Say blue.", expect=3)
    assert run["state"] == "confirming", "the parent asks about the whole, and no later child does"
    assert world.approve(run)["changed"] == ["answer.txt", "note", "one", "two"]
    assert world.json("replay")["children"] == 3


def start(world, *args):
    return world.spawn("run", world.order(), "--yes", "--json", *args)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT, "stop"])
def test_the_family_is_ended_and_resumed_as_one(split, how):
    world, gate = split, split.gate()
    world.writer(by_task(two=f"touch begun; {gate.script}; cat one > two"))
    process = start(world, *STEPWISE)
    gate.await_arrival()
    run = world.json("status", expect=None)
    if how == "stop":
        world.rfsm("stop", expect=None)
    else:
        process.send_signal(how)
    process.wait()
    wait_for(lambda: not processes_with(str(world.root / "agents")), "the writer to be ended")
    if how == "stop":
        assert [c["state"] for c in children(world, run)] == ["delivered", "cancelled"]
        assert "+1" in world.rfsm("diff").stdout
        assert "begun" in world.rfsm("diff", run["children"][1]["run"]).stdout
    else:
        gate.open()
        done = world.json("resume")
        assert done["changed"] == ["README.md", "answer.txt", "begun", "one", "two"]
        assert [c["run"] for c in done["children"][:2]] == [c["run"] for c in run["children"]]
        assert [c["rounds"] for c in children(world, done)] == [1, 1, 1]
    assert world.json("replay", "--all")["ok"]
    assert not list(world.state.glob("runs/*/work"))


def test_steering_reaches_the_child_at_work_and_those_after_it(split):
    world, gate = split, split.gate()
    world.writer(by_task(one=f"{gate.script}; echo 1 > one") +
                 "\ngrep -q 'Sign it' /tmp/prompt && echo x >> signed; true")
    process = start(world, *STEPWISE)
    gate.await_arrival()
    world.rfsm("steer", "Sign it, please.")
    wait_for(lambda: any(note["heard"] for note in world.notes(None, "child")), "the relay")
    gate.open()
    run = json.loads(process.communicate()[0])
    assert world.git("show", f"{run['branch']}:signed").split() == ["x"] * 3


@pytest.mark.parametrize("name", ["stepwise", "best-of"])
def test_steering_that_is_too_late_for_the_last_child_gets_one_more(split, name):
    world, gate = split, split.gate()
    world.configure(tests=[f"sh check.sh && if [ -e answer.txt ]; then {gate.script}; fi"])
    world.reviewer(answering(split=say(tasks=TASKS[2:]), work=say(choice=1, why="Short.")))
    world.writer(f"grep -q 'Sign it' && touch signed; {RIGHT}")
    process = start(world, "--workflow", name)
    gate.await_arrival()
    run = world.json("status", expect=None)
    wait_for(lambda: all(c["state"] == "testing" for c in children(world, run)), "the writers")
    world.rfsm("steer", "Sign it, please.")
    gate.open()
    run = json.loads(process.communicate()[0])
    assert (run["state"], run["changed"]) == ("delivered", ["answer.txt", "signed"])
    assert run["children"][-1]["title"] == "Sign it, please." and world.json("replay")["ok"]


def test_in_place_no_child_may_lose_the_only_copy_of_a_file(split):
    world = split
    world.commit({".gitignore": "build/\n"})
    world.write("notes.txt", "my only copy\n")
    world.writer(by_task(two="mkdir -p build; mv notes.txt build/; touch two"))
    run = world.run(*STEPWISE, "--in-place", "--rounds", 1, expect=1)
    assert run["children"][1]["reason"] == "change_unreviewable"
    assert (world.repo / "notes.txt").exists()


def test_the_parent_tells_of_files_that_a_child_has_left_behind(split):
    world = split
    world.commit({".gitignore": "*.log\n"})
    world.writer(by_task(one="touch one b.log"))
    run = world.run(*STEPWISE)
    assert any(run["children"][0]["run"] in text and "b.log" in text for text in run["notices"])
    workflow(world, "idle", extends="quick", delivered={"do": None, "requires": None})
    run = world.run(*each(world, "idle"))
    assert not facts(world, run, "work")[0]["ok"] and "without `deliver`" in run["notices"][-1]


def test_a_child_lives_on_its_parents_approval(split):
    world = split
    world.commit({".rfsm/workflows/hasty.yaml": "extends: quick\napproval_lasts: 1ms\n"})
    world.writer(by_task(one=ASKS, two="touch more"))
    run = world.run(*each(world, "hasty"), expect=3)
    for how in [], ["--detach"]:
        refused = world.rfsm("resume", run["children"][0]["run"], *how, expect=2)
        assert "child of run" in refused.stderr
    run = world.json("steer", run["run"], "Say blue.")
    assert [len(world.events(child, "answered")) for child in run["children"]] == [1, 1, 1]
    [later] = world.prompts(run["children"][1])
    assert "Hue?" in later and "Say blue." in later


def rivals(world, **scripts):
    for name, script in scripts.items():
        world.agent(name, script)
    step = {"action": "best", "as": "work", "of": list(scripts), "workflow": "quick",
            "when": "visits.writing == 1"}
    return workflow(world, extends="best-of", writing={
        "do": [step, {"action": "write", "when": "visits.writing > 1"}, "inspect"]})


def test_the_card_names_a_rival_once_who_is_also_the_usual_writer(world):
    own = rivals(world, writer=RIGHT, plain=RIGHT)
    assert world.rfsm("plan", world.order(), *own).stdout.count("writer (command)") == 1


def test_best_runs_side_by_side_and_the_reviewer_chooses_among_those_that_delivered(world):
    shared = world.gate().folder
    meet = (f"touch {shared}/$RFSM_RUN; "
            f"until [ $(ls {shared} | wc -l) = 3 ]; do sleep 0.05; done; ")
    own = rivals(world, wrong=meet + "echo 41 > answer.txt", plain=meet + RIGHT,
                 ample=meet + RIGHT + "; echo why > notes")
    world.reviewer(answering(work=say(choice=2, why="It says why.")))
    card = world.rfsm("plan", world.order(), *own).stdout
    assert all(name in card for name in ["wrong", "plain", "ample"])
    run = world.run(*own, "--rounds", 1)
    assert run["changed"] == ["answer.txt", "notes"]
    assert [(c["title"], c["outcome"], c.get("chosen")) for c in run["children"]] == [
        ("wrong", "rejected", None), ("plain", "success", None), ("ample", "success", True)]
    assert [(f["ok"], f["delivered"]) for f in facts(world, run, "work")] == [(True, 2)]
    prompt = world.prompts(run, "reviewer")[0]
    assert "# Change 2" in prompt and "+41" not in prompt and "ample" not in prompt
    budgets = [world.events(c)[0]["data"]["plan"]["budget"]["tokens"] for c in run["children"]]
    assert sum(budgets) <= world.events(run)[0]["data"]["plan"]["budget"]["tokens"]

    world.reviewer(answering(work=say(choice=3, why="No such.")))
    run = world.run(*rivals(world, plain=RIGHT, ample=RIGHT + "; touch notes"))
    assert run["changed"] == ["answer.txt"]
    assert "no valid choice" in world.notes(run, "choice")[0]["why"]


def test_best_of_calls_no_judge_for_one_tree_and_keeps_none_that_failed(world):
    run = world.run("--workflow", "best-of")
    assert [note["name"] for note in world.notes(run, "call")] == ["review"]
    world.writer("echo 41 > answer.txt")
    run = world.run("--workflow", "best-of", "--rounds", 1, expect=1)
    assert (run["reason"], run["changed"]) == ("children_failed", [])


def test_one_contender_can_be_stopped_alone(world):
    gate = world.gate()
    process = start(world, *rivals(world, slow=gate.script, quick=RIGHT))
    gate.await_arrival()
    world.rfsm("stop", world.json("status", expect=None)["children"][0]["run"], expect=None)
    run = json.loads(process.communicate()[0])
    assert (run["state"], run["children"][0]["reason"]) == ("delivered", "stopped")


def test_an_answer_goes_only_to_the_question_that_was_shown(world):
    own = rivals(world, **{name: f"grep -q 'Yes, do' && {RIGHT} || {say(question=f'{name} it?')}"
                           for name in ("keep", "delete")})
    run = world.run(*own, expect=3)
    assert "keep it?" in run["pending"]["message"]
    world.rfsm("stop", run["children"][0]["run"], expect=None)
    run = world.json("steer", run["run"], "Yes, do.", expect=3)
    assert "delete it?" in run["pending"]["message"]
    assert world.json("steer", run["run"], "Yes, do that.")["state"] == "delivered"


def test_check_proves_the_children_and_refuses_recursion(world):
    workflow(world, "careless", extends="quick", testing={"next": [{"to": "delivered"}]})
    each(world, "careless")
    assert "in the children's workflow careless, the floor of `deliver`" in fault(world)
    assert "fails its check" in world.run("--workflow", "own", expect=2)["error"]["message"]
    each(world, "own")
    assert "'own' would start itself" in fault(world)
    world.commit({".rfsm/workflows/alike.yaml": "extends: own\n"})
    each(world, "alike")
    assert "'alike' would start itself" in fault(world)
    for child, said in ("ship", "which no child run can take"), ("quik", "did you mean 'quick'"):
        each(world, child)
        assert said in fault(world)
    each(world, over="probe.read_only")
    assert "which is no list" in fault(world)
    step = {"action": "each", "as": "work", "over": "split.tasks", "workflow": "quick"}
    workflow(world, first=then("blocked", step, ask("split", {"tasks": "list"})))
    assert "`work` in 'first' reads split.tasks, which no step has reported" in fault(world)
    workflow(world, first=then("done", ask("split", {"tasks": "list"}), step),
             done={"do": ["deliver"], "end": "success"})
    assert "the floor of `deliver`" in fault(world)


def test_the_card_shows_the_childrens_commands_and_a_pack_is_refused(world):
    workflow(world, "linted", extends="quick",
             writing={"do": ["write", command("tidy", "sh tidy.sh", writes=True), "inspect"]})
    own = each(world, "linted")
    assert "sh tidy.sh  (writes)" in world.rfsm("plan", world.order(), *own).stdout
    refused = world.rfsm("pack", world.order(), *own, "--yes", expect=2)
    assert "cannot start child runs" in refused.stderr
