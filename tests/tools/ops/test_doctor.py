"""`rfsm doctor`: each failure comes with its remedy, and no run is started."""


def checks(world, *args, **options):
    result = world.json("doctor", *args, **options)
    assert result["ok"] == (options.get("expect", 0) == 0)
    assert all(check["hint"] for check in result["checks"] if check["status"] == "failed")
    return {check["name"]: check for check in result["checks"]}


def test_a_healthy_project(world):
    world.configure(setup=["touch made"], tests=["test -e made"])
    found = checks(world)
    assert {name: check["status"] for name, check in found.items()} == dict.fromkeys(
        ["git", "state", "policy", "sandbox", "project", "agent writer", "agent reviewer",
         "setup", "tests"], "ok")
    assert world.events() == [] and not list(world.state.glob("trials/*"))
    assert world.git("status", "--porcelain") == ""
    assert "tests" not in checks(world, "--no-tests")


def test_tests_are_tried_even_with_no_agent(world):
    world.policy(writer=None, reviewer=None, agents=None)
    world.configure(tests=["echo compiling; no-such-runner"])
    found = checks(world, expect=1)
    assert found["agents"]["status"] == "failed"
    assert "compiling" in found["tests"]["output"]
    assert "no-such-runner was not found" in found["tests"]["hint"]


def test_only_an_agent_that_a_run_would_call_can_fail(world):
    missing = {"provider": "command", "argv": ["/no/such/agent"]}
    world.policy(agents={**world.settings["agents"], "spare": missing})
    assert checks(world, "--no-tests")["agent spare"]["status"] == "warning"
    world.policy(reviewer="spare")
    assert checks(world, "--no-tests", expect=1)["agent spare"]["status"] == "failed"


def test_setup_that_changes_a_tracked_file(world):
    world.configure(setup=["echo more >> README.md"])
    assert "README.md" in checks(world, expect=1)["tests"]["detail"]


def test_setup_that_changes_a_submodule_fails_as_in_a_run(world):
    world.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", world.repo, "lib")
    world.configure(setup=["echo more >> lib/README.md"])
    assert "what no tree can hold" in checks(world, expect=1)["tests"]["detail"]


def test_outside_a_project_and_with_a_broken_policy(world):
    assert checks(world, cwd=world.home)["project"]["status"] == "warning"
    world.policy(sandbx="off")
    said = world.rfsm("doctor", expect=1).stdout
    assert "failed  policy:" in said and "did you mean 'sandbox'" in said
