"""check, test, graph, workflows and schema, as an author of workflows meets them."""
import json
import re
import subprocess

import jsonschema
import pytest
import yaml

from large_workflow import workflow as large_workflow
from world import ORDER, SOURCE, tool

BUILT_IN = sorted(p.name.removesuffix(".test.yaml") for p in SOURCE.glob("workflows/*.test.yaml"))
SAMPLES = SOURCE / "tests/engine/samples"
UNTESTED = "extends: standard\nstates:\n  testing:\n    next: [{ to: reviewing }]\n"
ODD = """extends: standard
states:
  testing:
    next:
      - { to: end, when: 'touches("a\\<b>|&#`x`.c")', reason: 'a "b" \\' }
      - { to: second-look, when: tests.status != failed }
      - { to: rejected }
  second-look: { do: [{ action: review, as: more, timeout: 90500ms }], next: [{ to: reviewing }] }
  end: { end: rejected }
"""


def test_built_ins_are_proved_and_every_row_is_taken(world):
    listed = world.json("workflows")
    assert [w["name"] for w in listed] == BUILT_IN
    assert not any(w["error"] for w in listed)
    for name in BUILT_IN:
        assert world.json("check", name) == {"ok": True, "faults": []}
    reports = world.json("test", "--all-rows")["files"]
    assert [(r["workflow"], r["untaken"]) for r in reports] == [(name, []) for name in BUILT_IN]


def test_a_fault_has_its_place_and_path_and_starts_nothing(world):
    world.write("w.yaml", UNTESTED)
    (fault,) = world.json("check", "w.yaml", expect=1)["faults"]
    assert (fault["code"], fault["file"], fault["line"]) == ("floor_violated", "w.yaml", 4)
    assert fault["path"][-3:] == ["testing", "reviewing", "delivered"]
    assert "tests.status == failed" in world.rfsm("check", "w.yaml", expect=1).stdout
    for command in ("plan", "run"):
        error = world.json(command, world.order(), "--workflow", "w.yaml", expect=2)["error"]
        assert "w.yaml:4:" in error["message"]
    assert not world.events()


@pytest.mark.parametrize("text, line, words", [
    ("extends: standard\nstates: [\n", 3, ""),
    ("extends: standard\nextends: quick\n", 2, "extends"),
    ("extends: standard\nstates:\n  probed: { requires: aproval.granted }\n", 3, "approval."),
    ("extends: ./gone.yaml\n", 1, "gone.yaml"),
    ("a: " + "[" * 100000, 1, ""),
    ("a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}, *a{i}]\n" for i in range(25)),
     None, ""),
], ids=["syntax", "twice", "fact", "parent", "deep", "aliases"])
def test_a_file_that_does_not_load_is_a_fault(world, text, line, words):
    world.write("w.yaml", text)
    (fault,) = world.json("check", "w.yaml", expect=1)["faults"]
    assert fault["file"] == "w.yaml" and line in (None, fault["line"]) and fault["path"] == []
    assert words in f"{fault['message']} {fault['hint']}"


def test_nothing_to_check_is_bad_input(world):
    assert "'standard'" in world.json("check", "standrad", expect=2)["error"]["hint"]
    world.rfsm("check", "gone.yaml", expect=2)


def test_check_defaults_to_the_repositorys_workflow_under_the_users_floor(world):
    world.configure(workflow="quick")
    world.rfsm("check")
    world.policy(floor={"deliver": "review.status == proven or confirm.granted"})
    (fault,) = world.json("check", expect=1)["faults"]
    assert fault["code"] == "absent_fact" and "review.status" in fault["message"]
    world.rfsm("check", "standard")


def test_a_large_workflow_is_proved_and_a_deep_fault_found(world):
    text = large_workflow(200)
    world.write("w.yaml", text)
    world.rfsm("check", "w.yaml")
    world.write("w.yaml", text.replace("when: c150.ok and", "when:"))
    (fault,) = world.json("check", "w.yaml", expect=1)["faults"]
    assert fault["code"] == "requires_false" and len(fault["path"]) == 206


def test_scenarios_fail_and_list_untaken_rows(world):
    world.write("s.yaml", """workflow: standard
facts: { change.files: 1 }
scenarios:
  - { name: right, end: delivered }
  - { name: wrong end, facts: { tests.status: failed }, end: delivered }
  - { name: wrong reason, facts: { approval.granted: false }, end: cancelled, reason: bored }
  - { name: wrong path, path: [sealed, delivered] }
  - { name: idle facts, visits: { confirming: { confirm.granted: true } }, end: delivered }
""")
    (report,) = world.json("test", "s.yaml", expect=1)["files"]
    assert [s["ok"] for s in report["scenarios"]] == [True, False, False, False, False]
    assert "reviewing.1" in [row["row"] for row in report["untaken"]]
    said = world.rfsm("test", "s.yaml", expect=1).stdout
    assert "s.yaml:5: 'wrong end' fails: it ends in rejected, and should end in delivered" in said

    world.write("s.yaml", "workflow: quick\nscenarios: [{ name: idle, end: rejected }]\n")
    world.rfsm("test", "s.yaml")
    world.rfsm("test", "s.yaml", "--all-rows", expect=1)


@pytest.mark.parametrize("scenario, words", [
    ("facts: { tests.staus: failed }, end: rejected", "'tests.status'"),
    ("facts: { tests.status: red }, end: rejected", "one of: passed"),
    ("visits: { writing: { tests.status: failed } }, end: rejected", "no step of writing"),
    ("visits: { writing: { fail: test } }, end: blocked", "names no step"),
    ("rounds: 1", "expects nothing"),
])
def test_a_slip_in_a_scenario_is_refused(world, scenario, words):
    world.write("s.yaml", f"workflow: standard\nscenarios:\n  - {{ name: x, {scenario} }}\n")
    said = world.rfsm("test", "s.yaml", expect=2).stderr
    assert "s.yaml:3:" in said and words in said


def test_a_teams_own_standard_extends_and_includes_the_built_in_one(world):
    world.write(".rfsm/workflows/standard.yaml", "extends: standard\ndescription: Ours.\n")
    world.write(".rfsm/workflows/standard.test.yaml", "include: standard\n")
    world.write(world.config / "workflows/mine.yml", "extends: nothing\n")
    listed = {(w["name"], w["origin"]): w for w in world.json("workflows")}
    assert listed["standard", "repository"]["description"] == "Ours."
    assert listed["standard", "built-in"]["hidden"]
    assert "mine.yml:1:" in listed["mine", "user"]["error"]
    assert len(world.json("test", "--all-rows")["files"]) == 1


@pytest.mark.parametrize("name", ["planned", "panel", "odd.yaml"])
def test_a_printed_workflow_loads_to_the_same_thing(world, name):
    world.write("odd.yaml", ODD)
    world.write("flat.yaml", world.rfsm("workflows", name).stdout)
    assert world.json("workflows", "flat.yaml") == world.json("workflows", name)


def test_actions_are_described(world):
    command = {a["name"]: a for a in world.json("workflows", "--actions")}["command"]
    assert [p["name"] for p in command["parameters"] if p["required"]] == ["as", "run"]
    assert [f["name"] for f in command["facts"]] == ["<as>.ok", "<as>.exit", "<as>.output"]
    assert "passed|failed|none" in world.rfsm("workflows", "--actions").stdout


def laid_out(dot):
    done = subprocess.run([tool("dot"), "-Tjson"], input=dot, capture_output=True, text=True)
    assert done.returncode == 0 and not done.stderr, done.stderr
    return json.loads(done.stdout)


def test_graph_keeps_text_as_text(world):
    world.write("odd.yaml", ODD)
    graph = laid_out(world.rfsm("graph", "odd.yaml", "--format", "dot").stdout)
    drawn = [op.get("text") for edge in graph["edges"] for op in edge.get("_ldraw_", [])]
    assert 'touches("a\\<b>|&#`x`.c")' in drawn and '/ a "b" \\' in drawn
    for line in world.rfsm("graph", "odd.yaml").stdout.splitlines()[1:]:
        bare = re.sub(r'"(?:[^"<>|`#]|<br>|#\d+;)+"', "", line)
        assert re.fullmatch(r" +(?!end\b)\w+(\[\]|\(\[\]\)| -->(\|\|)? (?!end\b)\w+)", bare), line


def test_graph_marks_the_path_of_a_run(world):
    run = world.run()
    graph = laid_out(world.rfsm("graph", run["run"], "--format", "dot").stdout)
    names = [node["name"] for node in graph["objects"]]
    marked = {(names[e["tail"]], names[e["head"]]) for e in graph["edges"] if e.get("penwidth")}
    assert marked == set(zip(run["path"], run["path"][1:]))
    assert world.rfsm("graph", "--run", run["run"]).stdout.count(":::taken") == len(run["path"])


def validator(name):
    schema = json.loads((SOURCE / f"schemas/{name}.schema.json").read_text())
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema)


def read_yaml(text):
    """As editors do, by YAML 1.2, in which the key `on` is no truth value."""
    return yaml.safe_load(re.sub(r"\bon:", '"on":', text))


def test_the_schemas_are_fresh(world):
    world.rfsm("schema", "--out", "fresh")
    fresh = {p.name: p.read_text() for p in (world.repo / "fresh").iterdir()}
    stored = {p.name: p.read_text() for p in (SOURCE / "schemas").iterdir()}
    assert fresh == stored, "run `rfsm schema --out schemas`"
    assert world.json("schema", "verdict") == json.loads(stored["verdict.schema.json"])


def test_the_reference_is_fresh(world):
    stored = (SOURCE / "docs/reference.md").read_text()
    assert world.rfsm("schema", "--reference").stdout == stored, \
        "run `rfsm schema --reference > docs/reference.md`"


@pytest.mark.parametrize("sample", sorted(p.name for p in SAMPLES.glob("*.jsonl")))
def test_stored_logs_fit_their_schemas(sample):
    *events, _closing = map(json.loads, (SAMPLES / sample).read_text().splitlines())
    schema = validator("event")
    for event in events:
        schema.validate(event)
    validator("plan").validate(events[0]["data"]["plan"])

    assert not schema.is_valid({**events[0], "type": "entered"})
    noted = next(event for event in events if event["type"] == "noted")
    bare = {"step": "writing.1.0", "name": "write"}
    assert not schema.is_valid({**noted, "data": {**bare, "kind": "candidate"}})
    assert schema.is_valid({**noted, "data": {**bare, "kind": "of_a_later_release"}})


def test_shipped_files_and_real_output_fit_their_schemas(world):
    workflows = validator("workflow")
    for name in BUILT_IN:
        workflows.validate(read_yaml((SOURCE / f"workflows/{name}.yaml").read_text()))
        validator("scenarios").validate(
            read_yaml((SOURCE / f"workflows/{name}.test.yaml").read_text()))
    for step in ("tset", "command", {"action": "test", "rnu": "x"}, {"parallel": ["tset"]}):
        assert not workflows.is_valid({"states": {"a": {"do": [step]}}})

    front = {"source_id": "SHOP-42", "scope": ["*.txt"], "budget": {"call_timeout": "20m"}}
    run = world.run(order=world.order(ORDER, **front))
    validator("order").validate(front)
    validator("run").validate(run)
    validator("policy").validate(world.settings)
    validator("config").validate(read_yaml((world.repo / ".rfsm/config.yaml").read_text()))
    for event in world.events(run):
        validator("event").validate(event)
    validator("plan").validate(world.events(run)[0]["data"]["plan"])
    (reply,) = [n["reply"] for n in world.notes(run, "call") if n["role"] == "reviewer"]
    validator("verdict").validate(json.loads(reply))


def test_a_fact_to_show_must_exist(world):
    flow = """
extends: standard
states:
  confirming:
    do: [{ action: confirm, show: [%s] }]
"""
    done = world.rfsm("check", world.write("typo.yaml", flow % "tests.stauts"), expect=None)
    assert done.returncode and "did you mean 'tests.status'" in done.stdout + done.stderr
    world.configure(protected=["answer.txt"])
    run = world.run("--workflow", world.write("flow.yaml", flow % "tests.status, deliver.ok"),
                    expect=3)
    assert run["pending"]["items"][1:] == ["tests.status: passed", "deliver.ok: (not known yet)"]
