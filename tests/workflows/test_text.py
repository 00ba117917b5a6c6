"""Text flows between steps: from commands, to commands, from a person, and out at the end."""
import json
import time
from pathlib import Path

import pytest

import logs
from workflows.flows import answering, ask, command, facts, fault, say, then, workflow
from world import RIGHT, verdict, wait_for

HOSTILE = "$(touch pwned) `id` '; {{order}} \"\n</pre> second line"
KEY = "AKIA" + "Q3ZX7KLM2PWR5TNB"


def test_a_commands_output_reaches_later_prompts_bounded_and_masked(world):
    noisy = f"echo first {KEY}; seq 20000; echo last >&2"
    world.commit({"noisy.sh": noisy.replace("AKIA", "AK''IA")})
    write = {"action": "write", "instructions": "Seen: {{look.output}}; kept: {{.Name}} {{other}}"}
    review = {"action": "review", "prompt": "Judge, knowing {{look.output}}"}
    own = workflow(world, first=then("writing", command("look", "sh noisy.sh", about="order")),
                   writing={"do": [write, "inspect"]}, reviewing={"do": [review]})
    run = world.run(*own)
    [output] = [fact["output"] for fact in facts(world, run, "look")]
    assert output.startswith("first [REDACTED") and output.endswith("20000\nlast")
    assert len(output) < 13_000 and KEY not in str(world.events())
    assert f"Seen: {output}; kept: {{{{.Name}}}} {{{{other}}}}" in world.prompts(run)[0]
    assert f"Judge, knowing {output}" in world.prompts(run, "reviewer")[0]


def covered(world, run, **more):
    outputs = {"percent": "int", "trend": ["up", "down"], "gaps": "list"}
    return workflow(world, testing={
        "do": ["test", command("cover", run, outputs=outputs, **more)],
        "next": [{"to": "rejected", "when": "tests.status == failed"},
                 {"to": "reviewing", "when": "cover.percent >= 80 and cover.trend == up"},
                 {"to": "writing", "when": "visits.writing < budget.rounds"}, {"to": "rejected"}]})


def test_guards_read_what_a_command_prints_as_json(world):
    low, high = (say(percent=n, trend="up", gaps=["a.c", " "], other=1) for n in (-1, 80))
    world.writer(f'{RIGHT}; [ "$RFSM_ROUND" = 1 ] || touch more')
    script = f"echo '> a banner'; echo {{ >&2; if [ -e more ]; then {high}; else {low}; exit 3; fi"
    run = world.run(*covered(world, script))
    assert [(f["percent"], f["exit"], f["gaps"]) for f in facts(world, run, "cover")] == [
        (-1, 3, ["a.c"]), (80, 0, ["a.c"])]
    assert "cover.gaps:\n\n```\n- a.c" in world.prompts(run)[1]


@pytest.mark.parametrize("script, cause", [
    ("echo boom; exit 2", "exited with 2, and its standard output does not end with a JSON object"),
    (say(percent=80.5, trend="up", gaps=[]), "'percent' must be a whole number"),
    (say(percent=80, gaps=[]), "trend"),
])
def test_a_command_with_no_valid_answer_fails_unless_it_has_a_fallback(world, script, cause):
    run = world.run(*covered(world, script), expect=4)
    assert run["reason"] == "action_failed" and cause in run["error"]["message"]
    own = covered(world, script, fallback={"percent": 0, "trend": "down"})
    run = world.run(*own, "--rounds", 1, expect=1)
    assert facts(world, run, "cover")[0]["percent"] == 0 and cause in run["notices"][0]


def test_a_command_reads_answers_the_order_and_the_paths_from_files(world):
    world.reviewer(answering(note=say(text=HOSTILE, items=["one\ntwo", "three"])))
    world.writer(f"{RIGHT}; touch 'a b.txt'")
    script = 'cd "$RFSM_INPUT"; cat note.text note.items paths title tests.status; touch x 2>&-'
    own = workflow(world, first=then("writing", ask("note", {"text": "text", "items": "list"})),
                   reviewing={"do": [command("files", script),
                                     command("all", 'cat "$RFSM_INPUT/json"'), "review"]})
    run = world.run(*own)
    [files], [whole] = facts(world, run, "files"), facts(world, run, "all")
    assert files["output"].split("\n") == [*HOSTILE.split("\n"), "one two", "three", "a b.txt",
                                           "answer.txt", "Give the answer", "passed"]
    assert not files["ok"], "the folder is read-only"
    given = json.loads(whole["output"])
    assert given["facts"]["note"] == {"text": HOSTILE, "items": ["one\ntwo", "three"]}
    assert (given["paths"], given["base"]) == (run["changed"], run["base"])
    assert "should hold the answer" in given["order"] and len(given["criteria"]) == 2
    assert not list(world.root.rglob("pwned"))


@pytest.mark.parametrize("steps, end, said", [
    ([ask("a", {"t": "text"}), command("c", "echo {{a.t}}")], {}, '"$RFSM_INPUT/a.t"'),
    ([command("c", "true", outputs={"ok": "bool"})], {}, "reports 'ok' itself"),
    ([ask("a", {"n": "int", "t": "text"}, fallback={"t": ""})], {}, "in `fallback`, a.n must be"),
    ([ask("a", {"t": "text"}, fallback={"u": ""})], {}, "'u', which is no output"),
    ([ask("a", {"t": "text"}, instructions="{{a.u}}")], {}, "unknown placeholder {{a.u}}"),
    ([ask("a", {"t": "text"})], {"result": "{{a.tt}}"}, "did you mean 'a.t'?"),
    ([ask("a", {"t": "list"}, when="a.t")], {}, "it is free text"),
])
def test_a_slip_is_refused_at_load(world, steps, end, said):
    workflow(world, first=then("done", *steps), done={"end": "success", **end})
    assert said in fault(world)


def test_planned_redrafts_a_plan_that_is_sent_back(world):
    world.reviewer(answering(draft=f"""if grep -q 'Use printf'; then {say(plan="Printf it.")}
else {say(plan="Echo it.")}; fi"""))
    run = world.run("--workflow", "planned", expect=3)
    assert "send it back" in world.rfsm("status", expect=None).stdout
    run = world.json("decline", run["run"], f"Use printf, not {KEY}.", expect=3)
    assert run["state"] == "planning" and "Printf it." in run["pending"]["items"][0]
    second = world.prompts(run, "reviewer")[1]
    assert "Your earlier answers" in second and "Echo it." in second and "said no" in second
    run = world.approve(run, "And be brief.")
    [prompt] = world.prompts(run)
    assert "Printf it." in prompt and "And be brief." in prompt and "Echo it." not in prompt
    assert [(f["sent_back"], f["note"][:10]) for f in facts(world, run, "accepted")] == [
        (1, "Use printf"), (0, "And be bri")]
    assert KEY not in str(world.events())

    events = world.events(run)
    next(e for e in events if e["type"] == "reported" and e["data"]["name"] == "accepted")[
        "data"]["facts"]["note"] = "Words that nobody said."
    forged = world.write(world.root / "forged.jsonl", logs.export(logs.chain(events)))
    assert "no person gave" in world.json("replay", forged, expect=1)["diverged"]["message"]


def test_a_declined_change_goes_back_to_the_writer_while_rounds_remain(world):
    world.reviewer(verdict("cannot_verify"))
    world.writer(f"{RIGHT}; grep -q 'Add a note' && touch note; true")
    run = world.run("--rounds", 2, expect=3)
    run = world.json("decline", "Add a note.", expect=3)
    assert (run["rounds"], run["changed"]) == (2, ["answer.txt", "note"])
    run = world.json("decline", run["run"], "And a second.", expect=1)
    assert (run["state"], run["reason"]) == ("cancelled", "declined")
    revised = world.json("revise", run["run"], "--yes", expect=3)
    assert "And a second." in world.prompts(revised)[0]
    assert world.json("decline", revised["run"], " ", expect=1)["rounds"] == 1


def test_steering_reaches_every_ask_that_is_at_work(world):
    gate = world.gate()
    script = f"""if grep -q 'Think of Paris'; then {say(city="Paris")}
else until [ -e {gate.folder}/open ]; do sleep 0.05; done; {say(city="Rome")}; fi"""
    world.reviewer(answering(a=script, b=script))
    both = {"parallel": [ask("a", {"city": "text"}), ask("b", {"city": "text"})]}
    own = workflow(world, first=then("done", both),
                   done={"end": "success", "result": "{{a.city}} {{b.city}}"})
    process = world.spawn("run", world.order(), "--yes", "--json", *own)
    wait_for(lambda: len(list(world.state.glob("runs/*/calls/*.prompt.md"))) == 2, "both calls")
    world.rfsm("steer", "Think of Paris.")
    gate.open()
    assert json.loads(process.communicate()[0])["answer"] == "Paris Paris"


def test_a_workflow_that_only_asks_has_its_answer_as_a_product(world):
    world.reviewer(answering(study=say(answer=f"\x1b[31m```\n{HOSTILE}", sources=["a", "b"])))
    own = workflow(world, first=then("done", ask("study", {"answer": "text", "sources": "list"})),
                   done={"end": "success", "result": "{{study.answer}}\n{{study.sources}}\n"})
    run = world.run(*own)
    assert run["answer"] == f"```\n{HOSTILE}\n- a\n- b"
    assert "Answer:\n  ```\n  $(touch pwned)" in world.rfsm("status").stdout
    assert f"## Answer\n\n````\n{run['answer']}\n````" in Path(run["result"]).read_text()
    assert "&lt;/pre&gt; second line" in world.rfsm("report").stdout
    assert world.run()["answer"] is None


def test_a_step_in_a_loop_sees_its_own_answers_after_they_were_erased(world):
    world.writer(f"{RIGHT}; echo $RFSM_ROUND > round")
    world.reviewer(answering(critic='echo "{\\"remark\\": \\"remark $RFSM_ROUND\\"}"'))
    critic = {**ask("critic", {"remark": "text"}, "Last: {{critic.remark}}."), "about": "change"}
    count = command("count", 'echo "$(cat "$RFSM_INPUT/count.output" 2>&-)x"')
    run = world.run(*workflow(world, testing={
        "do": ["test", critic, count],
        "next": [{"to": "rejected", "when": "tests.status == failed"},
                 {"to": "writing", "when": "visits.writing < 3"}, {"to": "reviewing"}]}))
    first, _, third = world.prompts(run, "reviewer")[:3]
    assert first.startswith("Last: (not known yet).") and "earlier answers" not in first
    assert third.startswith("Last: remark 2.") and "remark 1" in third
    assert facts(world, run, "count")[-1]["output"] == "xxx"


def test_an_ask_gets_what_the_reviewers_found_and_may_have_a_fallback(world):
    world.reviewer(answering(sum="echo no JSON", review=verdict("fail", "It is off by one.")))
    step = {**ask("sum", {"ok": "bool"}, "Sum up. {{findings}}", fallback={"ok": False}),
            "about": "change"}
    run = world.run(*workflow(world, reviewing={"do": ["review", step]}), "--rounds", 1, expect=1)
    assert "It is off by one." in world.prompts(run, "reviewer")[1]
    assert facts(world, run, "sum") == [{"ok": False}] and run["reason"] == "criteria_failed"


def test_an_ask_gets_the_reviewers_tool_only_if_the_step_says_so(world):
    script = 'echo "{\\"has\\": $([ -n "$RFSM_VALIDATION_SERVER" ] && echo true || echo false)}"'
    world.reviewer(answering(a=script, b=script))
    steps = ask("a", {"has": "bool"}, validate=True), ask("b", {"has": "bool"})
    own = workflow(world, first=then("done", *steps),
                   done={"end": "success", "result": "{{a.has}} {{b.has}}"})
    assert world.run(*own)["answer"] == "true false"


def test_words_with_a_no_do_not_renew_an_approval(world):
    world.commit({".rfsm/workflows/own.yaml": "extends: standard\napproval_lasts: 5s\n"})
    world.reviewer(verdict("cannot_verify"))
    runs = [world.run("--workflow", "own", expect=3)["run"] for _ in range(2)]
    time.sleep(5)
    assert world.json("decline", runs[0], expect=None)["reason"] == "declined"
    run = world.json("decline", runs[1], "Again.", expect=3)
    assert run["pending"]["kind"] == "approval" and len(world.prompts(run)) == 1
    assert "no step would get" in world.rfsm("decline", runs[1], "Stop.", expect=2).stderr
    assert "Again." in world.prompts(world.approve(run, expect=3))[1]


def test_a_command_that_writes_can_have_the_writers_file_ignored(world):
    world.writer(f"{RIGHT}; touch a.tmp")
    tidy = command("tidy", "echo '*.tmp' > .gitignore", writes=True)
    run = world.run(*workflow(world, writing={"do": ["write", tidy, "inspect"]}))
    assert run["changed"] == [".gitignore", "answer.txt"]


def test_a_fallback_is_not_shown_to_an_agent_as_its_own_answer(world):
    world.reviewer("exit 1")
    step = ask("look", {"ok": "bool"}, fallback={"ok": False})
    loop = {"do": [step], "next": [{"to": "first", "when": "visits.first < 2"}, {"to": "done"}]}
    run = world.run(*workflow(world, first=loop, done={"end": "success"}))
    assert len(facts(world, run, "look")) == 2
    assert not any("earlier answers" in prompt for prompt in world.prompts(run, "reviewer"))
