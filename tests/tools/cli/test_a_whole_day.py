"""Three stacked orders, a touch-up, a conflict with a colleague, and the way out to a forge."""
from adapters.forge.delivered import publish
from adapters.forge.test_gitea import Gitea
from second_pass import OBEDIENT, add_signer, commit_on, files_of, order_to, verifies


def test_a_whole_day(world):
    key = add_signer(world)
    world.commit({"news.txt": "old\n"})
    world.configure(commit={"branch": "{{source_id}}-{{slug}}", "subject": "feat: {{title}}",
                            "signoff": True})
    gitea = Gitea(world)
    world.git("remote", "add", "origin", f"{gitea.url}/dev/app.git")
    world.writer(OBEDIENT)
    order_to(world, "1 parser", "echo parse > parser.txt", source_id="APP-1")
    order_to(world, "2 printer", "cp parser.txt printer.txt", source_id="APP-2")
    orders = order_to(world, "3 news", "grep -q ours news.txt || echo ours >> news.txt",
                      source_id="APP-3").parent

    runs = world.json("run", orders, "--stack", "--yes")
    assert [run["branch"] for run in runs] == [
        "APP-1-make-1-parser", "APP-2-make-2-printer", "APP-3-make-3-news"]

    # The only git of the day: the user's touch-up, and a commit that moves the trunk.
    commit_on(world, runs[1]["branch"], {"printer.txt": "print\n"})
    world.commit({"news.txt": "old\ntheirs\n"}, "Tell the news")

    stopped = world.rfsm("land", "APP-3", "--yes", expect=1)
    assert "news.txt" in stopped.stderr and "rfsm revise" in stopped.stderr
    assert files_of(world, "trunk") == {
        "news.txt": "old\ntheirs", "parser.txt": "parse", "printer.txt": "print"}
    last = world.json("revise", "APP-3", "--base", "trunk", "--yes")
    assert world.json("land", "APP-3", "--yes")["runs"] == [last["run"]]
    assert (world.repo / "news.txt").read_text() == "old\ntheirs\nours\n"
    assert world.git("status", "--short") == ""
    assert world.git("log", "-4", "--format=%s").splitlines() == [
        "feat: Make 3 news", "feat: Make 2 printer", "feat: Make 1 parser", "Tell the news"]

    publish(world, last)
    [pull] = gitea.api("/repos/dev/app/pulls")
    assert (pull["head"]["sha"], pull["base"]["ref"]) == (last["commit"], "trunk")
    assert verifies(world, key, last["run"], "trunk")
    for run in world.json("list", "--since", "1d"):
        world.rfsm("replay", run["run"])
    world.rfsm("clean", "--merged")
    assert world.git("branch", "--format=%(refname:short)") == "trunk"
