"""Reading a large change of three rounds in Chromium, and deciding on it."""
import re

from browser import Browser, serve
from workflows.flows import answering
from world import verdict, wait_for

OLD = "".join(f"line {n} of the old file\n" for n in range(1, 201))
KEY = ("-----BEGIN PRIVATE" + " KEY-----\n" + ("MIIEvQ" * 10 + "\n") * 9
       + "-----END PRIVATE KEY-----\n")
WRITER = r"""
case $RFSM_ROUND in
1) echo 41 > answer.txt
   seq -f 'first %.0f' 60000 > a-large.txt; seq -f 'last %.0f' 60000 > z-large.txt
   mkdir db many; echo 'DROP TABLE users;' > db/guarded.sql; printf '\0\1' > db/blob
   for n in $(seq 192); do echo "part $n" > many/$n.txt; done; seq 2500 > many/1.txt
   mv old.txt new.txt; sed -i 's/^line \(50\|51\) of/edited \1 of/' new.txt
   sed -i 's/^after$/later\xe2\x80\xae/' key.txt; chmod +x README.md;;
2) echo 42 > answer.txt;;
*) cat > /tmp/prompt; grep -A3 'Comments on the change' /tmp/prompt > heard.txt
   echo "Round $RFSM_ROUND";;
esac"""


def review(word, severity, claim):
    finding = {"severity": severity, "path": "./new.txt", "line": 150, "claim": claim}
    return verdict(word, findings=[finding])


def check_change(page):
    """What the page and the report have alike."""
    names = page.each("#changes .file", "it.dataset.path")
    assert names[:3] == ["db/blob", "db/guarded.sql", "new.txt"] and len(names) == 201
    assert page.each("#changes .files [data-path]", "it.dataset.path") == names
    assert "201 files" in page.textContent("#changes p") and "201" in page.texts(".figures dd")

    def file(name):
        return page.textContent(f'#changes .file[data-path="{name}"]')
    assert "+DROP TABLE users;" in file("db/guarded.sql") and "binary" in file("db/blob")
    for name in ("a-large.txt", "z-large.txt"):
        assert "Not shown: it is large" in file(name) and "+60000 −0" in file(name)
    assert "old.txt → new.txt renamed" in file("new.txt") and "+2 −2" in file("new.txt")
    assert "now an executable file" in file("README.md")
    assert "+later<U+202E>" in file("key.txt") and "MIIE" not in file("key.txt")
    assert page.each('#changes [data-path="key.txt"] .add [data-new]', "it.dataset.new") == ["12"]
    assert page.each("#changes .finding", "it.previousElementSibling.textContent") == [
        " line 150 of the old file"]

    first, second, third = page.texts("#rounds > ol > li")
    assert "not 42" in first and "went back because the tests failed" in first
    assert "It is slow" in second and "AC1" in second
    assert "because the reviewer failed a criterion, and the reviewer found a serious" in second
    assert "went back" not in third

    page.phone()
    page.click("#rounds .command summary")
    assert not page.spills()
    assert min(page.each("#rounds .command pre, #changes .line", "it.clientWidth")) > 290
    assert page.each(".path li:last-child", "[it.textContent, it.checkVisibility()]") == [
        ["confirming", True]]
    page.setViewportSize({"width": 1440, "height": 1000})


def test_a_large_change_is_read_commented_on_revised_and_landed(world):
    world.write("old.txt", OLD)
    world.write("key.txt", KEY + "after\n")
    world.configure(protected=["db/"])
    world.writer(WRITER)
    world.reviewer(answering(review=f"if [ -e heard.txt ]; then {review('pass', 'low', 'A nit')}\n"
                                    f"else {review('fail', 'high', 'It is slow')}\nfi"))
    run = world.run(expect=3)
    assert re.search(r"201 files changed, \+122696 -3", world.rfsm("log").stdout)
    report = world.write(world.root / "report.html", world.rfsm("report").stdout)
    with Browser(world) as page:
        page.goto(report.as_uri())
        check_change(page)
        assert "+42" in page.texts("#rounds .round")[1]
        assert "+2500" in page.texts('#changes [data-path="many/1.txt"] .add')

        page.goto(serve(world)[1])
        page.see("#changes")
        check_change(page)
        assert "The protected file db/blob is not shown" in page.textContent(".question")
        assert "No round is left" in page.getAttribute("#words", "placeholder")
        page.click("#round-1 > summary")
        page.see("#round-1 .add", "+42")
        assert page.texts("#round-1 .line") == ["-41", "+42"]
        page.click('#changes [data-path="new.txt"] [data-whole]')
        page.see('#changes [data-path="new.txt"] [data-new="200"]')
        page.fill("#sift", "GUARD")
        assert page.each("#changes .file:not([hidden])", "it.dataset.path") == ["db/guarded.sql"]
        page.fill("#sift", "")

        page.click('#changes [data-path="new.txt"] .del [data-old="50"]')
        page.keys("Keep this, j and k")
        page.click('#changes [data-path="db/guarded.sql"] [data-new="1"]')
        page.keys("Not the <b>users</b>")
        page.reload()
        page.see(".question .comments", "db/guarded.sql:1: Not the <b>users</b>")
        assert page.each(".comment", "it.previousElementSibling.textContent") == [
            "+DROP TABLE users;", "-line 50 of the old file"]
        world.writer(WRITER.replace("$RFSM_ROUND in", "3 in"))
        page.click("#revise")
        page.see(".card", "new.txt, removed line 50: Keep this, j and k")
        page.see("#family", f"revises {run['run']}")
        page.click("#approve")
        page.see('#changes [data-path="heard.txt"]', "Not the <b>users</b>")
        assert world.json("status", run["run"])["reason"] == "declined"

        page.see(".question", "protected path")
        assert page.texts(".comments p") == []
        page.click("#approve")
        page.see("#land")
        world.commit({"other.txt": "It has moved on.\n"})
        page.click("#land")
        page.see("#family", "rechecks")
        for question in ("needs your approval", "protected path"):
            page.see(".question", question)
            page.click("#approve")
        page.click("#land")
        page.see("#next", "trunk has its work")
        assert page.texts("#land") == [] and "trunk" in page.heard()["dialogs"][1]
        assert page.heard()["complaints"] == []
    wait_for((world.repo / "heard.txt").exists)
    assert world.git("status", "--short") == "" and (world.repo / "other.txt").exists()
