"""Tests see what a fresh clone of the candidate would see, with a private registry too."""
import json
import subprocess
import sysconfig

import pytest

from registry import PASSWORD, Registry
from world import RIGHT, TOOLS, WRONG_THEN_RIGHT

SITE = sysconfig.get_path("purelib", vars={"base": "."})


def status(world, writer):
    world.writer(writer)
    return world.run("--rounds", 1, "--workflow", "quick", expect=None)["tests"]


@pytest.mark.parametrize("setup, test, breaks", [
    ("mkdir -p out; cp source out/", "grep good out/source", "echo bad > source"),
    ("[ -d out ] || { mkdir out; cp source out/; }", "grep good out/source", "echo bad > source"),
    ("mkdir -p out; cp parts/* out/", "test -e out/two", "rm parts/two"),
    ("sh install.sh", "true", "echo 'exit 1' > install.sh"),
    ("mkdir -p ~/.cache; cp -n source ~/.cache/ || true", "grep good ~/.cache/source",
     "echo bad > source"),
    ("cp -n source ~/ || true", "grep good ~/source", "echo bad > source"),
    (None, "mkdir -p ~/.cache; cp -n source ~/.cache/; grep good ~/.cache/source",
     "echo bad > source"),
    # As uv keeps the wheel of a local package, by the time of its pyproject.toml.
    ("mkdir -p ~/.cache/pip out; kept=~/.cache/pip/$(stat -c %.9Z README.md); "
     "[ -e $kept ] || cp source $kept; cp $kept out/source",
     "grep good out/source", "echo bad > source"),
], ids=["built", "skipped", "removed", "script", "cache", "home", "tests-cache", "timed"])
def test_nothing_made_from_the_base_passes_a_candidate(world, setup, test, breaks):
    world.commit({".gitignore": "out/\n", "source": "good\n", "parts/one": "1\n",
                  "parts/two": "2\n", "install.sh": "true\n"})
    world.configure(setup=[setup] if setup else [], tests=[test])
    assert (status(world, RIGHT), status(world, breaks)) == ("passed", "failed")


@pytest.mark.parametrize("setup, told", [("sh check.sh", "not 42"),
                                         ("! grep 41 answer.txt || echo x > README.md", "README")])
def test_the_writer_is_told_why_setup_failed(world, setup, told):
    world.configure(setup=[setup], tests=["true"])
    world.writer(f"[ $RFSM_ROUND = 1 ] || sed '1,/# Feedback/d' | grep -q '{told}' || exit 1\n"
                 + WRONG_THEN_RIGHT)
    run = world.run()
    assert run["rounds"] == 2
    assert [notice for notice in run["notices"] if "failed on the change of round 1:" in notice]


def test_an_outage_between_rounds_costs_no_round(world):
    service = world.write(world.root / "service/up", "")
    world.policy(sandbox={"bind": [str(service.parent)]})
    world.configure(setup=[f"test -e {service}"])
    world.run("--until", "testing", expect=3)
    service.unlink()
    assert "on the base too" in world.json("resume", expect=3)["pending"]["message"]
    service.touch()
    assert world.json("resume")["rounds"] == 1


def test_what_setup_made_for_earlier_rounds_is_freed(world):
    world.configure(setup=["true"])
    world.writer(WRONG_THEN_RIGHT)
    run = world.run("--until", "reviewing", expect=3)
    assert {path.name.split(".")[0] for path in world.state.glob("runs/*/work/env-*")} == {
        "env-base", f"env-{run['tree']}"}


@pytest.fixture
def registry():
    server = Registry()
    yield server
    server.close()


# It looks at the history, so it runs on every candidate.
SPY = "git log >/dev/null; grep -rs sesame ~/.npmrc ~/.config ~/.m2 /proc/self/environ | wc -l"


def pass_token(world):
    world.env["MY_TOKEN"] = PASSWORD
    world.policy(pass_env=["MY_TOKEN"])


def assert_no_candidate_saw_the_password(world):
    trees = {note["tree"] for note in world.notes(None, "candidate")}
    counts = [note["output"] for note in world.notes(None, "command")
              if note["run"] == SPY and note["tree"] in trees]
    assert counts and set(counts) == {"0\n"}


@pytest.mark.parametrize("locked", [True, False])
def test_npm_builds_the_candidate_with_private_packages(world, registry, locked):
    world.env["PATH"] += f":{TOOLS}/node22/bin"
    world.write(world.home / ".npmrc", f"registry=http://{registry.address}/\n"
                f"//{registry.address}/:_authToken={PASSWORD}\n")
    package = {"dependencies": {"inhouse": "1"}, "scripts": {"prepare": "cp -rT src dist"}}
    world.commit({".gitignore": "dist\nnode_modules\n", "package.json": json.dumps(package),
                  "src/index.js": "require('inhouse')\n"})
    quiet = "--no-audit --no-fund --no-update-notifier"
    if locked:
        subprocess.run(f"npm install {quiet}", shell=True, cwd=world.repo, env=world.env,
                       check=True)
    world.configure(setup=[SPY, f"npm {'ci' if locked else 'install --no-package-lock'} {quiet}"],
                    tests=["node dist/index.js"])
    assert status(world, "echo '// more' >> src/index.js") == "passed"
    assert not [note for note in world.notes(None, "command") if not note["ok"]]
    assert status(world, "echo 'throw 1' >> src/index.js") == "failed"
    assert status(world, """sed -i 's/"inhouse": "1"//' package*.json""") == "failed"
    assert_no_candidate_saw_the_password(world)


@pytest.mark.parametrize("writer, expected", [
    ("echo '# more' >> app.py", "passed"),
    ("echo '# more' >> schema; touch new.py", "passed"),
    ("echo 'raise SystemExit(1)' >> schema", "failed"),
    ("rm schema", "failed"),
    ("echo spare > requirements.txt", "failed"),
])
def test_pip_keeps_its_private_packages_and_nothing_stale(world, registry, writer, expected):
    world.write(world.home / ".config/pip/pip.conf",
                f"[global]\nindex-url = http://me:{PASSWORD}@{registry.address}/simple\n")
    world.commit({".gitignore": "deps\ngenerated.py\n__pycache__\n", "schema": "\n",
                  "requirements.txt": "inhouse\nspare\n", "app.py": "import inhouse, generated\n"})
    world.configure(setup=[SPY, "python3 -m pip install -q --disable-pip-version-check "
                                "--prefix deps -r requirements.txt", "cp schema generated.py"],
                    tests=["python3 app.py"])
    world.policy(pass_env=["PYTHONPATH"])
    world.env["PYTHONPATH"] = f"{world.repo}/deps/{SITE}"
    assert status(world, writer) == expected
    assert_no_candidate_saw_the_password(world)


@pytest.mark.parametrize("writer, expected", [
    ("echo more >> README.md", "passed"),
    (RIGHT, "passed"),
    ("echo bad > parts/two", "failed"),
    ("echo bad > parts/one", "failed"),
    ("echo 'cp README.md fetched' >> fetch.sh", "failed"),
])
def test_a_command_that_always_needs_a_token_runs_on_the_base(world, writer, expected):
    pass_token(world)
    world.commit({".gitignore": "fetched\nall\n", "parts/one": "good\n",
                  "fetch.sh": '[ -n "$MY_TOKEN" ] || { echo 401; exit 1; }; echo ok > fetched\n'})
    world.configure(setup=[SPY, "sh fetch.sh", "cat parts/* > all"],
                    tests=["grep ok fetched && ! grep bad all"])
    assert status(world, writer) == expected
    assert_no_candidate_saw_the_password(world)


NEEDS_TOKEN = '[ -e fetched ] || [ -n "$MY_TOKEN" ] && touch fetched'


@pytest.mark.parametrize("setup, writer", [
    ([NEEDS_TOKEN, "mkdir -p out; for n in $(cat list); do touch out/$n; done"],
     "echo one > list; touch NEWS"),
    (['[ -n "$MY_TOKEN" ] && mkdir out && touch out/two && cp parts/* out/'], "touch parts/bad"),
], ids=["later command", "same command"])
def test_a_new_file_lets_no_stale_output_through(world, setup, writer):
    pass_token(world)
    world.commit({".gitignore": "fetched\nout\n", "list": "one two\n", "parts/one": "\n"})
    world.configure(setup=setup, tests=["test -e out/two -a ! -e out/bad"])
    assert (status(world, RIGHT), status(world, writer)) == ("passed", "failed")


def test_a_command_that_needs_a_token_runs_again_over_its_own_output(world):
    pass_token(world)
    world.commit({".gitignore": "fetched\nbuilt\n", "source": "good\n"})
    world.configure(setup=[f"{NEEDS_TOKEN} && cp source built"], tests=["grep good built"])
    assert status(world, "echo more >> source") == "passed"
    assert "ran again over" in world.json("status")["notices"][-1]
    assert status(world, "echo bad > source") == "failed"


@pytest.mark.parametrize("needs", ["true", NEEDS_TOKEN])
def test_no_credential_that_setup_wrote_down_reaches_a_candidate(world, needs):
    pass_token(world)
    world.commit({".gitignore": "fetched\n.login\n"})
    look = "grep -rs ses[a]me ~/ . | wc -l"
    note = '[ -z "$MY_TOKEN" ] || echo "$MY_TOKEN" | tee ~/.netrc ~/.cache/pip/log .login'
    world.configure(setup=["mkdir -p ~/.cache/pip", note, needs, look], tests=[look])
    notes = [note for note in world.notes(world.run(), "command") if note["run"] == look]
    assert notes[0]["output"] != "0\n" and [note["output"] for note in notes[-2:]] == ["0\n"] * 2


def test_a_candidate_sees_where_packages_come_from_and_no_login(world):
    files = {
        ".npmrc": "@a:registry=https://a.example/\n//a.example/:_authToken=sesame\nname=sesame\n",
        ".yarnrc.yml": 'npmScopes:\n  a:\n    npmRegistryServer: "https://b.example"\n'
                       "    npmAuthToken: >\n      sesame\n",
        ".config/pip/pip.conf": "[global]\nindex-url = https://me:sesame@c.example/simple\n",
        ".m2/settings.xml": "<settings><servers><server><password>\nsesame\n</password></server>"
                            "</servers><mirrors><mirror><url>https://d.example</url></mirror>"
                            "</mirrors></settings>",
        ".gradle/init.gradle": "maven { url 'https://e.example'; password 'sesame' }",
    }
    for name, text in files.items():
        world.write(world.home / name, text)
    world.configure(setup=[f"cd; cat {' '.join(files)}; echo $UV_INDEX_URL"])
    run = world.run(env={"UV_INDEX_URL": "https://me:sesame@f.example/"})
    seen = [note["output"] for note in world.notes(run, "command")
            if note["purpose"] == "setup"][-1]
    assert "sesame" not in seen and "REDACTED" not in seen
    assert [host for host in "abcdef" if f"https://{host}.example" in seen] == list("abcdf")
