"""`diff` and `log --follow` while a run works, and `list --since`."""
import datetime
import time

from tools.mcp.mcp_client import Client
from world import RFSM, RIGHT, TIMEOUT, wait_for

TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


def control(world):
    return Client([RFSM, "mcp", "control"], env=world.env, cwd=world.repo)


def start(world, gate):
    child = world.spawn("run", world.order(), "--yes")
    gate.await_arrival()
    return child, world.events()[0]["run"]


def stamps(folder):
    return {path: (status.st_ino, status.st_mode, status.st_ctime_ns)
            for path in folder.rglob("*") for status in [path.lstat()]}


def test_diff_shows_a_working_writers_files_and_touches_nothing(world):
    gate = world.gate()
    world.writer(f"echo 41 > answer.txt; echo {TOKEN} > key; rm README.md; chmod 500 .rfsm\n"
                 f"{gate.script}; rm key; chmod 755 .rfsm; git checkout -q README.md; {RIGHT}")
    child, run = start(world, gate)
    work = world.state / "runs" / run / "work"
    before, events = stamps(work), world.events()
    patch = world.rfsm("diff").stdout
    assert "+41" in patch and "-A small project." in patch
    assert TOKEN not in patch and "[REDACTED" in patch
    with control(world) as client:
        assert client.call("diff", run=run)["text"] == patch
        assert client.call("read_file", run=run, path="answer.txt")["text"] == "41\n"
    assert (stamps(work), world.events()) == (before, events)
    assert not list(world.state.rglob("index-*"))

    child.kill()
    child.wait()
    assert world.json("status")["status"] == "interrupted"
    assert world.rfsm("diff").stdout == patch
    gate.open()
    assert world.json("resume")["changed"] == ["answer.txt"]


def test_diff_keeps_up_with_files_that_come_and_go(world):
    gate = world.gate()
    world.writer(f"{RIGHT}; touch {gate.folder}/here; until [ -e {gate.folder}/open ]; do\n"
                 "mkdir -p tmp/a; for n in 1 2 3 4 5 6 7 8; do seq 3000 > tmp/a/$n; done\n"
                 "rm -r tmp; done")
    child, _ = start(world, gate)
    for _ in range(15):
        assert "answer.txt" in world.rfsm("diff", "--stat").stdout
    gate.open()
    assert child.wait(TIMEOUT) == 0 and world.json("status")["changed"] == ["answer.txt"]


def test_follow_tells_what_an_agent_prints_as_it_comes(world):
    gate = world.gate()
    body = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
    world.env["MY_KEY"] = "plain words here"
    world.policy(pass_env=["MY_KEY"])
    world.writer(
        f"echo {TOKEN} $MY_KEY >&2; printf '\\033]0;title\\007\\033[2Jlook\\rended: success\\n'\n"
        f"echo -----BEGIN PRIVATE' 'KEY-----; sleep 0.3; echo {body}; sleep 0.3\n"
        f"echo -----END PRIVATE KEY-----; echo thinking; {gate.script}; {RIGHT}; printf done")
    child, run = start(world, gate)
    follower, early = world.spawn("log", "--follow"), ""
    while "write | thinking" not in early:
        early += follower.stdout.readline() or "write | thinking, but the log has ended"
    assert follower.poll() is None
    with control(world) as client:
        first = client.call("log", run=run)
        assert (first["text"], first["more"]) == (early, True)
        gate.open()
        text, piece = first["text"], first
        while piece["more"]:
            piece = client.call("log", run=run, cursor=piece["next_cursor"], wait=20)
            text += piece["text"]
    assert early + follower.stdout.read() == text and follower.wait() == 0
    assert text == world.rfsm("log", "--follow").stdout
    places = [text.index(words) for words in (
        "write begins", "write | look\n", "write | ended: success", "write | done\n",
        "review begins", 'review | {"criteria"')]
    assert places == sorted(places) and text.endswith("   ended: success\n")
    kept = text + (world.state / "runs" / run / "remarks.jsonl").read_text()
    assert not [text for text in (TOKEN, body, "plain words", "\x1b", "title") if text in kept]
    assert " | " not in world.rfsm("log").stdout


def test_follow_ends_when_the_run_waits(world):
    gate = world.gate()
    world.writer(f"""{gate.script}; echo '{{"question": "Which answer?"}}'""")
    start(world, gate)
    follower = world.spawn("log", "--follow")
    follower.stdout.readline()
    gate.open()
    assert "waits (question)" in follower.stdout.read() and follower.wait() == 0


def test_list_since(world):
    old = world.run()
    wait_for(lambda: time.time() > old["started"] / 1000 + 1)
    between = datetime.datetime.now(datetime.timezone.utc)
    new = world.json("run", world.order(), "--base", world.commit({}), expect=3)
    env = {"TZ": "XXX-9"}
    local = between + datetime.timedelta(hours=9)

    def since(text):
        return [run["run"] for run in world.json("list", "--since", text, env=env)]

    assert since("2d") == since(f"{local - datetime.timedelta(days=1):%F}") == [
        new["run"], old["run"]]
    assert since(f"{local:%F %T}") == since(f"{between:%FT%TZ}") == [new["run"]]
    assert since(f"{local + datetime.timedelta(minutes=2):%F %H:%M}") == []
    started = time.gmtime(old["started"] / 1000 + 9 * 3600)
    assert time.strftime("%F %H:%M", started) in world.rfsm("list", env=env).stdout
    assert "not a time" in world.rfsm("list", "--since", "2", expect=2).stderr
    with control(world) as client:
        [row] = client.call("list_runs", since=f"{between:%FT%TZ}")["runs"]
    assert row["run"] == new["run"]
