"""The lifecycles in docs/cookbook: each is proved, and some are run to see their text flow."""
import shutil

import pytest

from adapters.forge.standin import PROJECT, GitLab
from workflows.flows import answering, say
from world import RIGHT, SOURCE

BOOK = SOURCE / "docs/cookbook"


@pytest.fixture
def cook(world):
    shutil.copytree(BOOK, world.repo / ".rfsm/workflows")
    world.commit({})
    return world


def heard(words, then, otherwise):
    """A script that does one thing if its prompt has these words, and else another."""
    return f"if grep -qF '{words}'; then\n{then}\nelse\n{otherwise}\nfi"


def asked(world, run, step):
    """The prompts of a step."""
    folder = world.state / "runs" / run["run"]
    return [(folder / f"{call['files']}.prompt.md").read_text()
            for call in world.notes(run, "call") if call["name"] == step]


def test_each_is_proved_and_listed_and_its_scenarios_take_every_row(cook):
    names = {path.name.split(".")[0] for path in BOOK.iterdir()}
    for name in names:
        cook.rfsm("check", name)
        cook.rfsm("test", "--all-rows", name)
    page = (SOURCE / "docs/cookbook.md").read_text()
    listed = {name for name in names if f"\n| [`{name}`](cookbook/{name}.yaml)" in page}
    assert len(listed) == 12 and names - listed == {"part", "sprint"}


def test_deep_dive_digs_again_for_what_the_first_wave_left_open(cook):
    briefs = dict(count=2, first="Read the map.", second="Ask the miller.", third="")
    cook.reviewer(answering(
        outline=say(possible=True, text="Find the gold."),
        lead=heard("Which hill?", say(**{**briefs, "count": 1, "first": "Climb."}), say(**briefs)),
        one=heard("Climb.", say(notes="The north one."), say(notes="It is on a hill.")),
        two=say(notes="He saw a spade."),
        analysis=heard("The north one.", say(next="report", known="North hill.", open=[]),
                       say(next="dig", known="A hill.", open=["Which hill?"])),
        report=say(enough=True, text="Dig on the north hill.", gaps=[])))
    run = cook.run("--workflow", "deep-dive")
    assert run["path"][3:] == ["planning", "digging", "digging", "reporting", "reported"]
    assert [len(asked(cook, run, step)) for step in ("one", "two", "three")] == [2, 1, 0]
    assert "with sources: Ask the miller." in asked(cook, run, "two")[0]
    assert "He saw a spade." in asked(cook, run, "analysis")[0]
    assert "North hill." in asked(cook, run, "report")[0]
    assert run["answer"] == "Dig on the north hill."


def test_two_opinions_stay_apart_when_one_has_to_be_asked_again(cook):
    cook.reviewer(answering(
        left=say(answered=True, text="Forty."), both=say(text="They differ by two."),
        right=heard("Your earlier answers", say(answered=True, text="Forty-two."),
                    say(answered=False, text=""))))
    run = cook.run("--workflow", "two-opinions")
    assert run["path"][3:] == ["asking", "asking", "comparing", "compared"]
    assert not any("Forty." in prompt for prompt in asked(cook, run, "right"))
    assert all(words in asked(cook, run, "both")[0] for words in ("Forty.", "Forty-two."))
    assert run["answer"] == "They differ by two."


ADJUDICATED = dict(
    outline=say(kind="work", text="One case: 42."),
    drafted=say(go_on=True, summary="There is one."),
    built=say(state="done", why="It says so."),
    pick=say(design=False, frontend=False, backend=False, events=False, security=True,
             testing=False),
    shortcuts=say(finished=True, faults=[]),
    security=f"[ -e lock ] && {say(finished=True, faults=[])} || "
             + say(finished=True, faults=["It is not locked."]),
    ruling=f"[ -e lock ] && {say(next='accept', text='')} || "
           + say(next="repair", text="The lock matters."),
    repair=say(enough=True, text="Add a lock and a key."),
    repaired=say(state="done", why="It says so."),
    verified=f"[ -e key ] && {say(state='whole', text='')} || "
             + say(state="partial", text="There is no key."))


def test_adjudicated_carries_a_fault_from_a_specialist_to_a_verified_repair(cook):
    cook.reviewer(answering(**ADJUDICATED))
    cook.writer(f"""case $(cat) in
*'There is no key.'*) touch key;;
*'Add a lock'*) touch lock;;
*'Write only the tests'*) touch cases;;
*) {RIGHT}; echo 'I wrote it down.';;
esac""")
    run = cook.run("--workflow", "adjudicated")
    judged = ["checking", "testing", "picking", "consulting", "adjudicating"]
    assert run["path"][3:] == [
        "planning", "drafting_tests", "implementing", *judged,
        "planning_repair", "repairing", "repairing", *judged, "reviewing", "delivered"]
    assert run["changed"] == ["answer.txt", "cases", "key", "lock"]
    assert "One case: 42." in cook.prompts(run)[0] and not asked(cook, run, "design")
    assert "I wrote it down." in asked(cook, run, "built")[0]
    assert "+42" in asked(cook, run, "security")[0]
    first, second = asked(cook, run, "ruling")
    assert "It is not locked." in first and "It is not locked." not in second
    assert "The lock matters." in asked(cook, run, "repair")[0]


def test_sprints_give_the_critics_notes_to_the_next_try_and_the_scores_to_the_report(cook):
    cook.reviewer(answering(
        spec=say(text="An oracle.", sprints=["Make it speak"]),
        terms=say(list=["It is polite."]),
        critic=f"[ -e please ] && {say(lowest=9, scores=['9: polite enough'])} || "
               + say(lowest=3, scores=["3: it is rude"]),
        report=say(text="The oracle speaks.")))
    cook.writer(heard("3: it is rude", "touch please", RIGHT))
    run = cook.run("--workflow", "sprints")
    assert (run["answer"], run["changed"]) == ("The oracle speaks.", ["answer.txt", "please"])
    first, _ = cook.prompts(run["children"][0])
    assert "An oracle." in first and "It is polite." in first
    assert "9: polite enough" in asked(cook, run, "report")[0]


def test_interview_hands_each_reply_to_the_next_agent_and_all_to_the_writer(cook):
    questions = dict(problem="For whom?", users="Where?", extent="How much?")
    replies = ["For sailors.", "At sea.", "One number."]
    cook.reviewer(answering(**{step: say(notes="", questions=[question])
                               for step, question in questions.items()}))
    run = cook.run("--workflow", "interview", expect=3)
    for question, reply in zip(questions.values(), replies):
        assert question in str(run["pending"])
        run = cook.approve(run, reply, expect=None)
    assert run["state"] == "delivered" and "For sailors." in asked(cook, run, "users")[0]
    assert all(words in cook.prompts(run)[0] for words in [*questions.values(), *replies])


def test_issue_to_request_publishes_twice_and_reports_on_the_request_and_the_issue(cook):
    cook.reviewer(answering(
        issue=say(kind="bug", why="It is wrong."), background=say(notes="See the guide."),
        cause=say(text="The file is missing."),
        pick=say(scope="One file.", errors=True, tests=False, comments=False, docs=False),
        code=say(finished=True, faults=["It has no unit."]), errors="echo No idea.",
        digest=say(faults=["Add the unit."]), report=say(text="It is 42 metres.")))
    cook.writer(heard("Add the unit.", "echo m > unit", RIGHT))
    with GitLab(cook) as forge:
        order = cook.order(source_id=f"{forge.url}/{PROJECT}/-/issues/7")
        run = cook.run("--workflow", "issue-to-request", order=order, expect=3)
        for state in "authorizing", "mending", "authorizing", "reporting":
            assert run["state"] == state
            run = cook.approve(run, expect=None)
    assert (run["state"], run["changed"]) == ("shipped", ["answer.txt", "unit"])
    assert list(forge.branches().values()) == [run["commit"]] and len(forge.requests) == 1
    assert "The file is missing." in cook.prompts(run)[0] and not asked(cook, run, "outline")
    assert "It has no unit." in asked(cook, run, "digest")[0]
    on_request, on_issue = forge.comments
    assert on_request["place"] == "merge_requests/1" and "Add the unit." in on_request["body"]
    assert on_issue["place"] == "issues/7" and "It is 42 metres." in on_issue["body"]
