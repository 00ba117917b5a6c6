"""`rfsm serve`. With RFSM_SCREENSHOT=docs/serve.png, the browser test retakes that picture."""

import http.client
import json
import os
import signal
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from browser import Browser, serve
from workflows.flows import answering, say
from world import TIMEOUT, processes_with, verdict, wait_for

CART = """def add_item(cart, name, quantity):
%s    cart[name] = cart.get(name, 0) + quantity
"""
GUARD = '    if quantity < %d:\n        raise ValueError("quantity must be at least 1")\n'
CHECK = """grep -q ValueError cart.py || exit 0
grep -q 'quantity < 1' cart.py || { echo 'FAIL: add_item took a quantity of 0'; exit 1; }
"""
WRITER = f"""grep -q discount && exec sleep 600
cat > cart.py <<END
{CART % (GUARD.replace("%d", "$((RFSM_ROUND - 1))"))}END
"""
PLANNER = f"""if grep -q 'Just keep it short'; then {say(plan="The second plan")}
else {say(plan="The first plan")}; fi"""
WANTED = """# Reject quantities below one

`add_item` accepts any quantity, so a total can go negative.

## Acceptance
- `add_item` raises `ValueError` for 0 and for -1.
- A refused quantity leaves the cart as it was.
"""
MARKUP = "<img class=injected src=x onerror=alert(1)>\"'&amp;{{nonce}}</script>"


def order(world, title, text="It is covered by a test."):
    return world.order(f"# {title}\n\n{text}\n\n## Acceptance\n- {text}\n", f"{len(title)}.md")


def use(page, runs):
    page.see(".question h3")
    assert (page.title(), page.texts("#runs h2")) == ("(4) rfsm", ["Needs you", "Running"])

    page.click(f"#run-{runs['marked']['run']}")
    page.see("article", "onerror")
    assert MARKUP in page.textContent("article") and page.texts(".injected, u") == []
    page.click("#decline")
    page.reach("cancelled")

    page.visit(runs["planned"])
    page.focus("#words")
    page.keys("Just keep it short")  # `j` and `k` also move between runs
    page.click("#decline")
    page.see(".question", "The second plan")

    page.visit(runs["wanted"])
    assert "sh check.sh" in page.textContent(".card") and "negative" in page.textContent(".card")
    # By keyboard alone: past the order's text, to the first button.
    page.see("#approve:enabled")
    page.focus("#skip")
    for key in ["Enter", "Tab", "Tab", "Enter"]:
        page.key(key)
    page.see("#publish")
    for part in ["+    if quantity < 1:", "FAIL: add_item took", "cart.py:2 raises", "unmetered"]:
        assert part in page.textContent("article")
    if picture := os.environ.get("RFSM_SCREENSHOT"):
        page.waitForSelector("#toast:empty", {"state": "attached"})
        page.screenshot({"path": os.path.abspath(picture)})
    page.click("#publish")
    page.see(".question", "remote.git")
    page.click("#approve")
    page.see("#summary .badge", "success")

    page.visit(runs["slow"])
    page.see(".activity", "writing")
    page.fill("#advice", "Keep the <b>old</b> name")
    page.key("Enter")
    page.see("#toast", "Sent")
    page.click("#stop")
    page.reach("cancelled")

    assert len(set(page.backgrounds())) == 2
    page.click("#check")
    page.see("#report .check", "sandbox")
    assert page.heard()["complaints"] == []


def test_a_person_approves_publishes_steers_and_stops_in_chromium(world):
    world.repo = world.repo.rename(world.root / "shop")
    world.commit({"cart.py": CART % "", "check.sh": CHECK})
    remote = world.root / "remote.git"
    world.git("clone", "-q", "--bare", world.repo, remote)
    world.git("remote", "add", "origin", remote)
    world.writer(WRITER)
    judge = verdict(evidence="cart.py:2 raises before the cart is touched")
    world.reviewer(answering(draft=PLANNER, review=judge))
    runs = {
        "other": world.json("run", order(world, "Round totals to whole cents"), expect=3),
        "marked": world.json("run", order(world, "Escape <u> in item names", MARKUP), expect=3),
        "planned": world.run("--workflow", "planned", order=order(world, "Cache it"), expect=3),
        "slow": world.run("--detach", order=order(world, "Add discount codes")),
        "wanted": world.json("run", world.order(WANTED), expect=3),
    }
    try:
        with Browser(world) as page:
            page.goto(serve(world)[1])
            use(page, runs)
    finally:
        world.rfsm("stop", runs["slow"]["run"], expect=None)

    run = world.json("status", runs["wanted"]["run"])
    assert run["state"] == "delivered"
    assert world.git("rev-parse", run["branch"], cwd=remote) == run["commit"]
    for name, type in [("wanted", "answered"), ("marked", "answered"), ("slow", "stopped")]:
        assert [event["data"]["channel"] for event in world.events(runs[name], type)] == ["web"]


def send(url, method, path, body=None, **headers):
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=TIMEOUT)
    connection.request(method, path, body and json.dumps(body), headers)
    return connection.getresponse()


def test_needs_the_token_its_own_host_and_its_own_origin(world):
    run = world.json("run", world.order(), expect=3)
    server, url = serve(world)
    token = parse_qs(urlsplit(url).query)["token"][0]
    port = urlsplit(url).port
    good = {"Authorization": f"Bearer {token}"}
    form = {"action": "approve", "run": run["run"], "digest": run["plan"]}
    for headers, status in [
        ({}, 401),
        ({"Authorization": f"Bearer {token[:-1]}"}, 401),
        ({"Authorization": f"Bearer {token[::-1]}"}, 401),
        ({"Cookie": f"token={token}"}, 401),
        ({**good, "Host": f"example.invalid:{port}"}, 403),
        ({**good, "Host": "127.0.0.1.example.invalid"}, 403),
        ({**good, "Origin": "http://example.invalid"}, 403),
        ({**good, "Origin": f"http://127.0.0.1:{port + 1}"}, 403),
        ({**good, "Origin": "null"}, 403),
    ]:
        for method, path in [("GET", "/"), ("GET", "/view"), ("GET", "/none"), ("POST", "/act")]:
            assert send(url, method, path, **headers).status == status
    for wrong in [{"digest": None}, {"digest": "0" * 64}, {"action": "merge"}, {"run": "none"}]:
        assert send(url, "POST", "/act", {**form, **wrong}, **good).status == 400
    assert world.events(run, "answered") == []

    page = send(url, "GET", f"/?token={token}")
    assert "default-src 'none'" in page.getheader("Content-Security-Policy")
    assert send(url, "POST", "/act", form, **good).status == 200
    wait_for(lambda: world.json("status", run["run"], expect=None)["result"])

    assert processes_with(token) == []
    assert token.encode() not in Path(f"/proc/{server.pid}/environ").read_bytes()
    assert not [path for path in world.root.rglob("*") if token.encode() in read_if_there(path)]
    listening = [row.split()[1] for row in Path("/proc/net/tcp").read_text().splitlines()[1:]
                 if row.split()[3] == "0A" and row.split()[1].endswith(f":{port:04X}")]
    assert listening == [f"0100007F:{port:04X}"]

    assert "--port" in world.rfsm("serve", "--port", port, expect=2).stderr
    server.send_signal(signal.SIGINT)
    assert server.wait(TIMEOUT) == 0


def read_if_there(path):
    try:
        return path.read_bytes()
    except OSError:  # a folder, or a file that the run has just removed
        return b""
