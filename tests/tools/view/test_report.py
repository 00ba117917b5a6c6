import json

import pytest

from browser import Browser
from world import World

ATTACK = "</pre></title><script>document.title='owned'</script><img src=x onerror=alert(1)>"
TOKEN = "gh" + "p_" + "Zq7" * 12

ORDER = f"""# Answer `{ATTACK}`

## Acceptance
- `answer.txt` says 42, not `{ATTACK}`.
"""

WRITER = f"""
echo "{ATTACK}" | tee '<b>.txt'
if [ "$RFSM_ROUND" = 1 ]; then echo gh"p_{TOKEN[4:]}" > answer.txt
elif [ "$RFSM_ROUND" = 2 ]; then printf '41 \\033]0;title\\007\\n' > answer.txt
else echo 42 > answer.txt; seq 20000 > long.txt; fi
"""

REVIEW = {"criteria": [{"id": "AC1", "verdict": "pass", "evidence": f"line 1 {ATTACK}"}],
          "findings": [{"severity": "low", "path": "<b>.txt", "line": 1, "claim": ATTACK}]}


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    """A run in which the order, the agents, the files and the tests all try to be markup."""
    world = World(tmp_path_factory.mktemp("report"))
    world.configure(tests=["cat ./*.txt; sh check.sh"])
    world.writer(WRITER)
    world.reviewer(f"cat <<'END'\n{json.dumps(REVIEW)}\nEND")
    world.result = world.run(order=world.order(ORDER, source_id="SHOP-42"))
    return world


def test_the_pack_is_whole(done):
    text = done.rfsm("evidence", "SHOP-42").stdout
    pack = json.loads(text)
    assert (pack["complete"], pack["cut"]) == (True, [])
    assert pack["run"]["state"] == "delivered" and ORDER.strip() in pack["task"]["text"]
    assert [call["role"] for call in pack["attempts"]] == ["writer"] * 3 + ["reviewer"]
    assert [file["path"] for file in pack["change"]["files"]] == done.result["changed"]
    assert "+20000\n" in pack["diff"] and pack["tests"][-1]["ok"]
    assert pack["verdicts"][-1]["status"] == "proven" and pack["policy"]["budget"]["rounds"] == 3
    assert TOKEN not in text


def test_the_pack_is_bounded_and_says_what_it_cut(done):
    text = done.rfsm("evidence", "--max-bytes", "20000").stdout
    pack = json.loads(text)
    assert 12000 < len(text.encode()) <= 20000
    assert not pack["complete"] and "diff" in [cut["path"] for cut in pack["cut"]]
    assert pack["run"]["plan"] == done.result["plan"]
    done.rfsm("evidence", "--max-bytes", "10", expect=2)


def test_no_escape_reaches_the_terminal(done):
    for command in ["replay", "report", "evidence"]:
        assert "\033" not in done.rfsm(command).stdout


def test_a_run_that_has_only_begun(world):
    world.json("run", world.order(), expect=3)
    assert world.json("evidence")["diff"] is None
    assert "No reviewer has judged" in world.rfsm("report").stdout
    assert world.json("replay")["outcome"] is None


def test_the_report_in_chromium(done):
    html = done.rfsm("report").stdout
    assert TOKEN not in html
    address = done.write(done.root / "report.html", html).as_uri()
    with Browser(done) as page:
        page.goto(address)
        assert ATTACK in page.title() and page.texts("script, img") == []
        assert (page.heard()["requests"], page.heard()["complaints"]) == ([address], [])
        for part in ["summary", "criteria", "changes", "rounds", "tests", "plan"]:
            assert ATTACK in page.textContent(f"#{part}"), part
        assert "[REDACTED:github-token]" in page.textContent("#rounds")
        assert "tests.status" in page.textContent("#timeline")
        assert "reviewer" in page.textContent("#spending")
        path = done.result["path"]
        assert set(page.texts(".diagram .visited .name")) == set(path)
        assert len(page.texts(".diagram .edge.taken")) == len(set(zip(path, path[1:])))
        assert not any(page.each(
            ".diagram text", "it.getBBox().width > it.parentNode.children[1].getBBox().width"))
        assert len(set(page.backgrounds())) == 2
        page.phone()
        assert not page.spills()
