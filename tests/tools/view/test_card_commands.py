"""What the card says of commands, services and variables is what a run does."""
from world import RIGHT


def card(world):
    return world.rfsm("plan", world.order()).stdout


def test_it_shows_folders_inputs_and_services(world):
    forged = "db\n  Sandbox    strong\x1b[2J"
    world.commit({"web/package.json": "{}\n"})
    world.configure(setup=[{"run": "true", "folder": "web", "inputs": ["web/*.json"]}],
                    services=[{"name": "db", "run": "serve\n--fast\n", "ready": "ask"},
                              {"name": forged, "run": forged, "ready": forged}])
    text = card(world)
    assert "true  (in web/)  (inputs: web/*.json)" in text
    assert "Services db: serve --fast ready when: ask" in " ".join(text.split())
    assert "\x1b" not in text and text.count("\n  Sandbox") == 1


def test_it_says_who_gets_each_variable(world):
    world.env.update(DATABASE_URL="pg://me:sesame@db/x", FLAVOUR="mint", MY_TOKEN="plain-words")
    world.policy(pass_env=["DATABASE_URL", "FLAVOUR", "MY_TOKEN", "ABSENT"])
    text = card(world)
    assert "FLAVOUR: to agents, set-up and tests\n" in text and "ABSENT: not set here" in text
    assert "DATABASE_URL, MY_TOKEN: to agents and set-up on the base, not to tests" in text
    look = "echo ${DATABASE_URL:+url} ${FLAVOUR:+flavour} ${MY_TOKEN:+token}"
    world.configure(setup=[look], tests=[look])
    world.writer(f"{RIGHT}; {look}")
    run = world.run()
    seen = {note["purpose"]: note["output"] for note in reversed(world.notes(run, "command"))}
    assert (seen["setup"], seen["test"]) == ("url flavour token\n", "flavour\n")
    assert world.notes(run, "call")[0]["reply"].strip() == "url flavour token"
