"""The card that a person approves."""
from world import ORDER


def card(world, *args, order=None):
    return world.rfsm("plan", order or world.order(), *args).stdout


def test_it_says_everything_on_one_screen(world):
    world.configure(setup=["true"], protected=["db/"])
    world.policy(reviewer={"agent": "claude", "model": "opus"}, sandbox=False)
    order = world.order(scope=["answer.txt"], priority="low")
    text = card(world, "--until", "testing", order=order)
    assert text.startswith("Give the answer\n") and len(text.splitlines()) <= 24
    for part in ["AC2  Nothing else changes.", f"trunk at {world.git('rev-parse', 'HEAD')[:12]}",
                 "Scope      answer.txt", "Protected  db/\n", "Tests      sh check.sh",
                 "writer (command), low effort; unmetered", "claude, model opus, low effort",
                 "3 rounds, 4M tokens, 15m a call", "pauses in 'testing'", "Sandbox    off",
                 world.json("plan", order, "--until", "testing")["plan"], "Expires"]:
        assert part in text


def test_it_says_when_no_tests_will_run(world):
    world.configure(tests=[])
    assert "no tests will run" in card(world)


def test_long_lists_are_cut_but_commands_never(world):
    command = "true " + "x" * 400 + "; echo end"
    text = card(world, "--test", command, order=world.order(ORDER + "- More.\n" * 50))
    assert "and 44 more in the order" in text and command in text


def test_outside_text_cannot_pose_as_a_row(world):
    forged = "a\n  Sandbox    strong\x1b[2J"
    world.configure(tests=[forged], protected=[forged], instructions=[forged])
    text = card(world, order=world.order(source_id=forged, title=forged))
    assert "\x1b" not in text and text.count("\n  Sandbox") == 1


def test_several_orders_share_one_card(world):
    orders = [world.order(name="1.md"), world.order(name="2.md", budget={"rounds": 1})]
    done = world.rfsm("run", *orders, expect=3)
    text = done.stdout + done.stderr
    assert (text.count("Budget"), text.count("Criteria"), text.count("Writer")) == (2, 2, 1)
