"""The built-in workflows and the manual's examples of workflows, run end to end."""
import re
import shlex
from pathlib import Path

import pytest

from world import RIGHT, SOURCE, WRONG_THEN_RIGHT, verdict

START = ["sealed", "approved", "probed"]
MANUAL = "".join((SOURCE / f"docs/{page}.md").read_text()
                 for page in ["workflows", "text", "children"])


def needs(words, script):
    """A script that fails unless its prompt has these words."""
    return f"grep -q {shlex.quote(words)} || exit 1\n{script}"


def when_asked(words, reply, otherwise):
    return f"if grep -q {shlex.quote(words)}; then\n{reply}\nelse\n{otherwise}\nfi"


def test_quick_calls_no_reviewer_and_says_so(world):
    world.writer(WRONG_THEN_RIGHT)
    card = world.rfsm("plan", world.order(), "--workflow", "quick").stdout
    assert re.search(r"Reviewer +none", card), card
    run = world.run("--workflow", "quick")
    assert run["path"] == START + ["writing", "testing"] * 2 + ["delivered"]
    assert {note["role"] for note in world.notes(run, "call")} == {"writer"}


def test_planned_waits_for_a_person_and_gives_the_writer_the_plan(world):
    world.reviewer(when_asked("Draft a plan", """echo '{"plan": "Echo it."}'""", verdict()))
    world.writer(needs("Echo it.", RIGHT))
    run = world.run("--workflow", "planned", expect=3)
    assert run["state"] == "planning" and "Echo it." in world.rfsm("status", expect=None).stdout
    run = world.approve(run)
    assert run["path"] == START + ["planning", "writing", "testing", "reviewing", "delivered"]


def test_tdd_sends_back_a_change_whose_tests_pass_without_it(world):
    world.commit({"tests/run.sh": "for t in tests/test_*; do sh $t || exit; done\n",
                  "tests/test_old.sh": "true\n"})
    world.configure(tests=["sh tests/run.sh"])
    world.writer(f"""{RIGHT}
if grep -q "no test shows"; then echo grep -q 42 answer.txt; else echo :; fi > tests/test_new.sh""")
    run = world.run("--workflow", "tdd")
    assert run["path"] == START + ["writing", "testing", "testing_base"] * 2 + [
        "reviewing", "delivered"]
    assert world.run("--workflow", "tdd", "--rounds", 1, expect=1)["reason"] == "no_failing_test"


def test_panel_needs_both_reviewers(world):
    assert world.run("--workflow", "panel")["outcome"] == "success"
    world.reviewer(when_asked("You review for security", verdict("fail"), verdict()))
    run = world.run("--workflow", "panel", "--rounds", 1, expect=1)
    assert run["reason"] == "criteria_failed"
    assert {n["name"]: n["status"] for n in world.notes(run, "verdict")} == {
        "correctness": "proven", "security": "failed"}


def test_review_only_judges_a_branch_by_the_bases_rules(world):
    world.git("switch", "-qc", "good")
    world.commit({"answer.txt": "42\n"})
    world.git("switch", "-qc", "lax")
    world.commit({"answer.txt": "41\n", ".rfsm/config.yaml": "version: 1\ntests: ['true']\n"})
    world.git("switch", "-q", "trunk")
    world.commit({"later.txt": "The branches lack this, and must not be seen to delete it.\n"})
    run = world.run("--workflow", "review-only", "--change", "good")
    assert run["path"] == START + ["inspecting", "testing", "reviewing", "accepted"]
    assert (run["changed"], run["branch"]) == (["answer.txt"], None)
    run = world.run("--workflow", "review-only", "--change", "lax", expect=1)
    assert run["reason"] == "tests_failed"
    assert "undoes" in world.json("plan", "-m", "x", "--change", "HEAD~")["notices"][0]
    world.commit({"answer.txt": "43\n"})
    clash = world.run("--change", "good", expect=2)["error"]
    assert clash["message"] == "the change clashes with the base in answer.txt"


def test_a_failure_of_git_is_not_taken_for_unrelated_histories(world):
    world.git("switch", "-qc", "good")
    world.commit({"answer.txt": "42\n"})
    world.git("switch", "-q", "trunk")
    world.commit({"later.txt": "A change from `good` must not undo this.\n"})
    git = world.write(world.root / "bin/git", """#!/bin/sh
case " $* " in *" merge-base "*) echo "fatal: out of memory" >&2; exit 128 ;; esac
exec /usr/bin/git "$@"
""", 0o755)
    refused = world.json("plan", "-m", "x", "--change", "good", expect=2,
                         env={"PATH": f"{git.parent}:{world.env['PATH']}"})
    assert "out of memory" in refused["error"]["message"]


@pytest.fixture
def examples(world):
    files = {path: text for text, path in re.findall(r"```yaml\n(# (\S+)\n.*?)```", MANUAL, re.S)}
    assert len(files) == MANUAL.count("```yaml")
    world.commit({**files, "lint.sh": "! grep -H TODO *.txt\n",
                  "Makefile": "format:\n\tsed -i 's/ //g' answer.txt\n"})
    return world


def test_the_manuals_commands_print_what_it_shows(examples):
    sessions = re.findall(r"```console\n\$ rfsm (.*?)\n(.*?)```", MANUAL, re.S)
    assert len(sessions) == MANUAL.count("```console")
    for command, output in sessions:
        assert examples.rfsm(*command.split(), expect=None).stdout == output


def test_the_lint_example_tells_the_writer(examples):
    examples.writer(RIGHT + "\nif grep -q notes.txt:TODO; then rm notes.txt; "
                    "else echo TODO > notes.txt; fi")
    run = examples.run("--workflow", "linted")
    assert (run["rounds"], run["changed"]) == (2, ["answer.txt"])


def test_the_explained_example_passes_its_scenarios_and_prints_back(examples):
    examples.write(".rfsm/workflows/explained.test.yaml", """scenarios:
  - {name: a, visits: {reviewing: {breach: review}}, end: blocked, reason: reviewer_strayed}
  - {name: b, visits: {writing: {stop: write}}, end: abandoned, reason: stopped}
facts: {change.files: 1}
""")
    assert "2 of 2" in examples.rfsm("test", "explained").stdout
    flat = examples.rfsm("workflows", "explained").stdout
    assert "approval_lasts: 2h" in flat.replace('"', "")
    examples.write("flat.yaml", flat)
    assert examples.rfsm("workflows", "flat.yaml").stdout == flat


def test_a_workflows_words_for_a_reason_stay_text(world):
    world.commit({"w.yaml": r"""extends: standard
reasons: {no_change: {means: "idle <b>\e[31m\nhands", next: "Ask <i>Kim</i>\n# now"}}"""})
    world.writer("true")
    run = world.run("--workflow", "w.yaml", "--rounds", 1, expect=1)
    status, page = world.rfsm("status").stdout, world.rfsm("report").stdout
    assert "Rejected: idle <b> hands (no_change)." in status
    assert "  # Ask <i>Kim</i> # now\n" in status
    assert "idle &lt;b&gt; hands" in page and "Ask &lt;i&gt;Kim" in page
    result = Path(run["result"]).read_text()
    assert "hands" in result and "idle <b>" not in result and "Kim" in result


def test_the_format_example_delivers_what_was_formatted(examples):
    examples.writer("echo 4 2 > answer.txt")
    run = examples.run("--workflow", "formatted")
    assert examples.git("show", f"{run['branch']}:answer.txt") == "42"


def test_the_triage_example_routes_on_the_answer(examples):
    for risk, state, status in (("low", "delivered", 0), ("high", "consulting", 3)):
        reply = f"""echo '{{"risk": "{risk}", "why": "It drops a table."}}'"""
        examples.reviewer(when_asked("Could this change lose", reply, verdict()))
        assert examples.run("--workflow", "triaged", expect=status)["state"] == state


def test_the_second_reviewer_example_comes_in_only_for_db(examples):
    examples.reviewer(when_asked("rolled back", verdict("fail"), verdict()))
    run = examples.run("--workflow", "schema-review")
    assert [note["name"] for note in examples.notes(run, "verdict")] == ["review"]
    assert "review | dba?" in examples.rfsm("graph", "schema-review", "--format", "dot").stdout
    examples.writer(RIGHT + "; mkdir -p db; echo 'DROP TABLE t' > db/007.sql")
    run = examples.run("--workflow", "schema-review", "--rounds", 1, expect=1)
    assert run["reason"] == "criteria_failed"


def test_the_coverage_example_tells_the_writer_the_gaps(examples):
    examples.commit({"coverage.sh": """[ -e gap.txt ] && n=90 || n=50
echo "{\\"percent\\": $n, \\"gaps\\": [\\"gap.txt\\"]}"
"""})
    examples.writer(RIGHT + "; grep -q -e '- gap.txt' && touch gap.txt; true")
    assert examples.run("--workflow", "covered")["rounds"] == 2


def test_the_research_example_prints_its_answer(examples):
    examples.reviewer("""echo '{"answer": "It is 42."}'""")
    done = examples.rfsm("run", "-m", "What is it?", "--yes", "--workflow", "research")
    assert "Answer:\n  It is 42." in done.stdout
    assert "ok: " in examples.rfsm("check", "rivals").stdout
