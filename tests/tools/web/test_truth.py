"""The page shows nothing that is false, and loses nothing that was typed."""
import signal
import sqlite3
from contextlib import closing
from datetime import datetime, timedelta, timezone

import pytest

import logs
from adapters.forge.test_gitea import Gitea
from browser import Browser, serve
from workflows.flows import say
from world import RIGHT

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
    assert f"{lapses:%F %T}" in page.textContent("#plan")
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
