"""Going on from a run over MCP. The model lands nothing by itself."""
from second_pass import OBEDIENT, commit_on, files_of, order_to
from test_mcp_control import NO, YES, approve, connect, settled
from tools.cli.test_getting_orders import drafter


def finish(client, run):
    done = settled(client, approve(client, run))
    assert done["outcome"] == "success"
    return done


def test_a_stack_is_revised_rechecked_and_landed(world):
    world.writer(OBEDIENT)
    first = world.run(order=order_to(world, "a"))
    with connect(world, elicit=lambda _: YES) as client:
        second = finish(client, client.call("start", order=order_to(world, "b").read_text(),
                                            base=first["run"], acceptance=["It is short."]))
        third = finish(client, client.call("revise", run=second["run"], rounds=1,
                                           acceptance=["do: echo c > c.txt"]))
        commit_on(world, third["branch"], {"mine.txt": "mine\n"})
        last = finish(client, client.call("recheck", run=third["run"]))
        world.commit({"other.txt": "other\n"})
        while (step := client.call("land", run=last["run"]))["next"]:
            finish(client, step["recheck"])
    assert set(files_of(world, "trunk")) == {"a.txt", "b.txt", "c.txt", "mine.txt", "other.txt"}


def test_nothing_lands_without_the_users_yes(world):
    run = world.run()
    for elicit, words in [(None, "rfsm land"), (lambda _: NO, "said no")]:
        with connect(world, elicit=elicit) as client:
            assert words in client.call("land", run=run["run"])["next"]
    assert world.git("rev-parse", "trunk") == run["base"]


def test_an_agent_drafts_an_order(world):
    drafter(world)
    with connect(world, elicit=lambda _: YES) as client:
        run = finish(client, client.call("draft_by_agent", text="answer it"))
        order = client.call("draft_by_agent", run=run["run"])["order"]
        assert "It has one line." in client.call("plan", order=order)["card"]
