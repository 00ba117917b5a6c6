"""The page shows nothing that is false, and loses nothing that was typed."""
import signal
import sqlite3
from contextlib import closing
from datetime import datetime, timedelta, timezone

import pytest

import logs
from adapters.forge.test_gitea import Gitea
from browser import Browser, serve
from workflows.flows import answering, say
from workflows.test_children import TASKS, by_task
from world import RIGHT, verdict

ASKER = f"""cat > /tmp/prompt
if grep -q Postgres /tmp/prompt; then {say(question="May I drop the table?")}
else {say(question="Which database?")}; fi"""


@pytest.fixture
def page(world):
    with Browser(world) as opened:
        opened.server, opened.url = serve(world)
        yield opened


def test_a_published_run_keeps_its_evidence_and_shows_its_request(world, page):
    gitea = Gitea(world)
    world.git("remote", "add", "origin", f"{gitea.url}/dev/app.git")
    run = world.run()
    world.git("push", "-q", gitea.remote, f"{run['branch']}:early")
    gitea.status(run["commit"], "lint", "failure")
    page.goto(serve(world)[1])
    page.click("#publish")
    page.see(".question", "Publish this?")
    assert page.texts(".figures dd")[:3] == ["2 of 2", "passed", "1"]
    assert "+42" in page.textContent("#changes")
    assert "No reviewer" not in page.textContent("article")
    page.click("#approve")
    page.see("#summary", "Published.")
    page.visit(run)
    page.see("#next .command", "lint")
    assert page.getAttribute("#summary a", "href") == f"{gitea.url}/dev/app/pulls/1"
    assert "Published." in page.textContent("#summary") and page.texts("#publish") == []
    assert "the request is open" in page.textContent("#next") and page.isChecked("[name=from_ci]")
    page.see(f"#run-{run['run']}", "published")
    for name in (run["run"], world.json("list")[0]["run"]):
        report = world.rfsm("report", name).stdout
        assert "Published." in report and "2 of 2" in report and "/pulls/1" in report


def test_drafts_expiry_and_a_silent_server(world, page):
    world.writer(ASKER)
    card, asking = world.json("run", world.order(), expect=3), world.run(expect=3)
    page.goto(page.url)
    page.visit(card)
    expiry = page.each(".facts dt", "it.textContent == 'Expires' && it.nextSibling.textContent")
    assert list(filter(None, expiry)) == ["24 hours after it is approved"]
    assert "24 hours after it is approved" in world.rfsm("status", card["run"]).stdout

    page.visit(asking)
    approved = world.events(asking, "answered")[0]["at"] // 1000
    lapses = datetime.fromtimestamp(approved, timezone.utc) + timedelta(days=1)
    assert page.getAttribute("#plan time", "datetime").startswith(f"{lapses:%FT%T}")
    page.fill("#reply", "Yes, SQLite")
    page.visit(card)
    page.visit(asking)
    page.reload()
    assert page.inputValue("#reply") == "Yes, SQLite"

    stale = page.each(".question [name=digest]", "it.value")[0]
    world.rfsm("steer", asking["run"], "Postgres", expect=3)
    page.see(".question", "May I drop the table?")
    assert page.inputValue("#reply") == "" and "Yes, SQLite" in page.textContent("#orphans")
    # As if the click had come before the page had heard.
    page.each(".question [name=digest]", f"it.value = '{stale}'")
    page.fill("#reply", "Yes")
    page.click("#answer")
    page.see("#toast", "nothing was sent")
    assert [note["text"] for note in world.notes(asking, "steer")] == ["Postgres"]

    page.server.send_signal(signal.SIGSTOP)
    world.rfsm("stop", asking["run"], expect=None)
    page.see("#offline", "not answering")
    assert page.each("form button[name]", "it.disabled") == [True, True]
    page.server.send_signal(signal.SIGCONT)
    page.reach("cancelled")
    assert page.isHidden("#offline")


def test_a_failure_says_why_and_the_diagram_stays_where_it_was_put(world, page):
    gate = world.gate()
    world.writer(f"{gate.script}; echo 'no model is called that' >&2; exit 1")
    run = world.run("--detach", "--rounds", "1")
    page.phone()
    page.goto(page.url)
    page.reach("writing")
    left, right = page.each(".diagram .here", "it.getBoundingClientRect().left")[0], 375 - 60
    assert 0 < left < right
    page.each("#diagram .scroll", "it.scrollLeft = 33")
    page.fill("#advice", "Half a thought")
    page.reload()
    assert page.inputValue("#advice") == "Half a thought"
    page.each("#diagram .scroll", "it.scrollLeft = 33")
    gate.open()
    page.reach("rejected")
    assert page.each("#diagram .scroll", "it.scrollLeft") == [33]
    causes = page.textContent("#causes")
    assert "no model is called that" in causes and causes in world.rfsm("status", run["run"]).stdout

    page.click("#check")
    page.see(".check")
    assert min(page.each(".check div", "it.clientWidth")) > 300 and not page.spills()


def repeat(world, run, count):
    """Stores more runs with the same log, an hour apart, of which the first is `older000`."""
    events = world.events(run)
    with closing(sqlite3.connect(world.state / "journal.db")) as db, db:
        for n in range(count):
            for event in logs.chain([{**e, "at": 1893456000000 + 3600000 * n} for e in events],
                                    f"older{n:03}"):
                db.execute("INSERT INTO events VALUES (?, ?, ?, ?)",
                           (event["run"], event["seq"], event["type"], logs.canonical(event)))


def test_any_run_can_be_found(world, page):
    world.writer("echo 41 > answer.txt")
    rejected = world.run("--rounds", "1", order=world.order(source_id="SHOP-7"), expect=1)
    world.writer(RIGHT)
    world.repo = world.root / "second"
    world.git("clone", "-q", world.root / "repo", world.repo, cwd=world.root)
    repeat(world, world.run(), 56)

    page.goto(page.url)
    page.see("#runs p", "40 of 58 runs")
    page.click("#more")
    page.see("#runs p", "58 of 58 runs")
    assert page.textContent("#run-older000 time") == "Jan 1, 2030, 9:00 AM"
    for act, field, value in [(page.fill, "#search", "shop-7 ANSWER"),
                              (page.selectOption, "#state", "rejected"),
                              (page.selectOption, "#project", str(world.root / "repo"))]:
        act(field, value)
        page.see("#runs p", "1 of ")
        assert page.each("#runs a", "it.hash") == [f"#{rejected['run']}"]
        act(field, "")
        page.see("#runs p", "40 of 58 runs")
    page.click("#figures")
    page.see("#report", "57 of 58, 98%")
    assert "standard testing.3" in page.textContent("#report")


def test_a_childs_change_stands_beside_the_question_about_it(world, page):
    world.configure(protected=["db/"])
    world.reviewer(answering(split=say(tasks=TASKS)))
    world.writer(by_task(one="mkdir -p db; echo DROP $RFSM_ROUND > db/x"))
    child = world.run("--workflow", "stepwise", expect=3)["children"][0]
    page.goto(page.url)
    page.visit(child)
    page.click('#changes [data-new="1"]')
    page.keys("Never drop it")
    page.click(".question a")
    page.see(".question .comments", "db/x:1: Never drop it")
    assert "+DROP 1" in page.textContent("#changes") and page.texts("#revise") == []
    assert f"its child {child['run']}" in page.textContent("#summary")
    page.click("#decline")
    page.see("#changes", "+DROP 2")
    assert "db/x:1: Never drop it" in world.prompts(child)[-1] and page.texts(".comment") == []


def test_a_verdict_does_not_interrupt_a_comment(world, page):
    world.run()
    gate = world.gate()
    finding = {"severity": "low", "path": "big", "line": 9, "claim": "A nit"}
    world.reviewer(f"until [ -e {gate.folder}/open ]; do sleep 0.1; done\n"
                   + verdict(findings=[finding]))
    world.commit({"db/x": "old\n"})
    (world.repo / "link").symlink_to("db")
    world.git("add", "link")
    world.configure(protected=["db/"])
    world.writer(RIGHT + "; seq 5000 > big; ln -sfn big link; printf '%s\\n' "
                 "'a\u3164 \ufe0f b\u200d \u2764\ufe0f\u200d\U0001f525' > db/x")
    run = world.run("--detach")
    page.goto(page.url)
    page.visit(run)
    page.click('#changes [data-path="big"] [data-file]')
    page.click('#changes [data-path="big"] [data-new="3"]')
    page.keys("Please ")
    gate.open()
    page.see('#changes [data-path="big"] .line + .finding', "A nit")
    page.keys("use a major version")
    assert page.texts(".comments p") == ["big:3: Please use a major version Remove"]
    assert page.texts('#changes [data-path="db/x"] .add') == [
        "+a<U+3164> <U+FE0F> b<U+200D> \u2764\ufe0f\u200d\U0001f525"]
    assert "It is a symbolic link" in page.textContent('#changes .file[data-path="link"]')
    page.click("#revise")
    page.see(".card", "a major version")
    assert page.heard()["dialogs"] == ["End this run, and start a revision from its work?"]


def test_only_what_the_gate_protects_is_marked_so(world, page):
    world.commit({"db/old": "kept under a new name\n"})
    world.configure(protected=["db/", "keys/", "deploy/"])
    world.writer(RIGHT + "; mv db/old new; ln -s answer.txt keys; echo a script > deploy")
    run = world.run(expect=3)
    assert world.notes(run, "candidate")[-1]["protected"] == ["db/old", "keys"]
    page.goto(page.url)
    page.visit(run)
    marked = "#changes .files [data-path]:has(.badge.open)"
    assert page.each(marked, "it.dataset.path") == ["keys", "new"]

    # Away from the repository, a report has only the log.
    log = world.write(world.root / "log.jsonl", world.rfsm("export", run["run"]).stdout)
    world.repo.rename(world.root / "elsewhere")
    report = world.write(world.root / "report.html",
                         world.rfsm("report", log, cwd=world.root).stdout)
    page.goto(report.as_uri())
    assert "+a script" not in page.textContent("#changes")
    assert page.each(marked, "it.dataset.path") == ["keys", "new"]


def test_rounds_are_told_as_they_were(world, page):
    world.configure(tests=["for t in tests/*.sh; do sh $t || exit 1; done"])
    world.commit({"tests/test_a.sh": "true\n"})
    world.writer(RIGHT + "; [ $RFSM_ROUND = 1 ] || echo 'grep -qx 42 answer.txt' > tests/test_b.sh")
    run = world.run("--workflow", "tdd")
    world.writer("echo more > more.txt")
    revised = world.json("revise", run["run"], "More.", "--yes")
    page.goto(page.url)
    page.visit(run)
    first, second = page.texts("#rounds > ol > li")
    assert "went back because its tests pass without the change" in first
    assert "red before" in second and "failed" not in page.texts("#rounds .badge, #tests .badge")
    assert len(page.texts("#plan time")) == 1

    page.visit(revised)
    page.click("#round-0 > summary")
    page.see("#round-0 .file")
    assert page.each("#round-0 .file", "it.dataset.path") == ["more.txt"]
    page.fill("#words", "And more")
    page.click("#land")
    page.see("#orphans", "And more")
