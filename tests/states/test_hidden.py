"""What the user has and the sandbox hides: it is shown, or the run stops and says how."""
import json
import socket

import pytest

from world import RIGHT


def held_up(world, **options):
    """Why the run waits, with no agent called."""
    run = world.run(expect=3, **options)
    assert world.notes(run, "call") == []
    return json.dumps(run["pending"])


@pytest.mark.parametrize("test", [
    ". ./.env",
    "python3 -c \"open('.env')\"",
    "python3 -c \"import os, sys; os.path.exists('.env') or os.environ['DB_NAME']\""])
def test_an_ignored_file_names_copy(world, test):
    world.commit({".gitignore": ".env\n"})
    world.write(".env", "DB_NAME=blue-heron\n")
    world.configure(tests=[test])
    said = held_up(world)
    assert "git ignores your .env" in said and "`copy:`" in said and "heron" not in said
    world.configure(tests=[test], copy=[".env"])
    world.rfsm("trust", "--yes")
    assert world.run()["tests"] == "passed"


@pytest.mark.parametrize("complaint", [
    "Cannot connect to the Docker daemon at $DOCKER_HOST. Is the docker daemon running?",
    "Could not find a valid Docker environment."])
def test_dockers_socket_names_bind(world, complaint, monkeypatch):
    monkeypatch.chdir(world.home)  # a socket's path must be short
    path = world.home / "docker.sock"
    world.env["DOCKER_HOST"] = f"unix://{path}"
    world.policy(pass_env=["DOCKER_HOST"])
    connect = "import socket; socket.socket(socket.AF_UNIX).connect('docker.sock')"
    world.commit({"check.sh": f'cd; python3 -c "{connect}" 2>&- || ! echo "{complaint}"'})
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(path.name)
        server.listen()
        said = held_up(world)
        assert f"the sandbox hides {path}" in said and "bind" in said
        world.policy(sandbox={"bind": [str(path)]})
        assert world.run()["tests"] == "passed"


def test_a_file_in_the_home_names_bind(world):
    path = world.write(world.home / "data/set.csv", "1\n")
    world.configure(tests=["cat ~/data/set.csv"])
    assert f"the sandbox hides {path}" in held_up(world)
    world.policy(sandbox={"bind": [str(path)]})
    assert world.run()["tests"] == "passed"


def test_a_server_on_this_machine_names_services(world):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        world.configure(tests=[f"bash -c ': </dev/tcp/127.0.0.1/{port}'"])
        assert f"port {port} answers on your machine" in held_up(world)


@pytest.mark.parametrize("value, cure", [("db", "`pass_env`"), ("pg://me:sesame@db/x", "`copy:`")])
def test_a_variable_names_its_cure(world, value, cure):
    world.configure(tests=["python3 -c \"import os; os.environ['DATABASE_URL']\""])
    said = held_up(world, env={"DATABASE_URL": value})
    assert "DATABASE_URL" in said and cure in said and "sesame" not in said


def test_the_user_can_go_on(world):
    world.commit({".gitignore": ".env\n", "check.sh": "test -e answer.txt || . ./.env\n"})
    world.write(".env", "A=1\n")
    held_up(world)
    assert world.json("resume")["state"] == "delivered"


@pytest.mark.parametrize("complaint", [
    "cat answer.txt",
    "cat conf/.env",
    "cat ~/absent.txt",
    "python3 -c \"import os; os.environ['UNSET_HERE']\"",
    "echo 'warning: .env not found'; false",
    "echo 'connect ECONNREFUSED 127.0.0.1:1'; false",
    "mkdir out; cat out/built"])
def test_a_base_that_is_merely_red_goes_on(world, complaint):
    world.commit({".gitignore": ".env\nout\n",
                  "check.sh": f"[ -e answer.txt ] && exit; {complaint}"})
    world.write(".env", "A=1\n")
    world.write("out/built", "\n")
    assert world.run()["state"] == "delivered"


def test_a_candidate_learns_nothing_of_what_the_user_has(world):
    world.write(world.home / "private.txt", "\n")
    world.commit({"check.sh": "[ ! -e answer.txt ] || cat ~/private.txt\n"})
    run = world.run("--rounds", 2, expect=None)
    assert "private.txt" in world.prompts(run)[1] and "hides" not in world.prompts(run)[1]


def install_tool(world):
    """As Nix does: in a store, with its data beside it."""
    package = world.home / "store/tool-1"
    world.write(package / "lib/words", "from the store\n")
    world.write(package / "bin/tool", '#!/bin/sh\ncat "$(dirname "$(realpath "$0")")/../lib/words"',
                0o755)
    world.commit({".gitignore": "result\n.direnv\n"})
    return package


@pytest.mark.parametrize("bound", [False, True])
@pytest.mark.parametrize("link, to, folder", [
    ("result", "", "result/bin"),
    (".direnv/profile", "", ".direnv/profile/bin"),
    (".direnv/bin/tool", "bin/tool", ".direnv/bin")])
def test_a_tool_behind_an_ignored_link_works(world, link, to, folder, bound):
    package = install_tool(world)
    (world.repo / link).parent.mkdir(parents=True, exist_ok=True)
    (world.repo / link).symlink_to(package / to)
    world.env["PATH"] = f"{world.repo / folder}:{world.env['PATH']}"
    if bound:
        world.policy(sandbox={"bind": [str(world.repo / folder)]})
    world.configure(tests=["tool | grep store"])
    world.writer(f"tool | grep store && {RIGHT}")
    script = (world.root / "agents/reviewer").read_text()
    world.reviewer(script.replace("\n", "\ntool | grep -q store || exit 1\n", 1))
    run = world.run()
    assert (run["tests"], run["changed"]) == ("passed", ["answer.txt"])


@pytest.mark.parametrize("tracked", [False, True])
def test_a_bind_through_a_link_in_the_repository_works(world, tracked):
    package = install_tool(world)
    (world.repo / "result").symlink_to(package)
    if tracked:
        world.git("add", "-f", "result")
    world.configure(tests=["result/bin/tool"])
    if not tracked:
        assert "{bind: [...]}" in world.run(expect=4)["notices"][-1]
    # The repository itself must stay covered by the checkout.
    world.policy(sandbox={"bind": [str(world.repo / "result"), str(world.repo)]})
    run = world.run()
    assert (run["tests"], run["changed"]) == ("passed", ["answer.txt"])


@pytest.mark.parametrize("moved", [False, True])
def test_browsers_are_shown_and_their_profiles_are_not(world, moved):
    programs = ["ms-playwright/chromium_headless_shell-1200/chrome", "Cypress/13.1.0/Cypress/run",
                "puppeteer/chrome/linux-131.0/chrome"]
    cache = world.home / ("elsewhere" if moved else ".cache")
    if moved:
        world.env["XDG_CACHE_HOME"] = str(cache)
    for name in [*programs, "ms-playwright/mcp-chrome-profile/Cookies"]:
        world.write(cache / name, "#!/bin/sh\n", 0o755)
    look = f"cd ~/.cache && ./{' && ./'.join(programs)} && ! ls ms-playwright/mcp* && " \
           f"! touch {programs[0]}"
    world.configure(setup=[f"{look} && mkdir -p ms-playwright/firefox-1"],
                    tests=[f"{look} && test -d ms-playwright/firefox-1"])
    world.writer(f"({look}) && {RIGHT}")
    assert world.run()["tests"] == "passed"
    assert not (cache / "ms-playwright/firefox-1").exists()
