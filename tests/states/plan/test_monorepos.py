"""Repositories with several projects, and commands that have a folder of their own."""
import json

import pytest
import yaml

from planning import install, refusal, runs, seal

CONFIG = ".rfsm/config.yaml"


def package(test=None, **more):
    return json.dumps({"scripts": {"test": test} if test else {}, **more})


def inside(folder, files):
    return {f"{folder}/{path}": text for path, text in files.items()}


NPM = {"package.json": package("mocha"), "package-lock.json": "{}"}
MEMBER = {"package.json": package("mocha")}
GO = {"go.mod": "", "cmd/a/a_test.go": ""}
CRATE = {"Cargo.toml": "[package]\n"}
MAVEN = {"pom.xml": "<project/>", "src/test/A.java": ""}
CMAKE = {"CMakeLists.txt": "project(a)\nenable_testing()\n"}
MAKE = {"Makefile": "test:\n"}
PIP = {"pyproject.toml": '[project]\ndependencies = ["a"]\n', "tests/test_a.py": ""}
UV = {"pyproject.toml": '[tool.uv.workspace]\nmembers = [\n "packages/*",  # all\n "b",\n]\n',
      "uv.lock": 'version = 1\nname = "pytest"\n'}
BOTH = {CONFIG: None, **inside("web", NPM), **inside("api", GO)}


def places(plan, key="tests"):
    """Each command's folder and program."""
    return [f"{command.get('folder', '.')} {command['argv'][-1].split()[0]}"
            for command in plan[key]]


@pytest.mark.parametrize("files, setup, tests", [
    (BOTH, ["api go", "web npm"], ["api go", "web npm"]),
    ({**GO, **inside("ui", NPM), **inside("plugin", GO), "tools/go.mod": "", "x/Makefile": "test:"},
     [". go", "plugin go", "ui npm"], [". go", "plugin go", "ui npm"]),
    ({**NPM, **CRATE, **MAKE, "go.mod": ""}, [". npm", ". cargo"], [". npm", ". cargo"]),
    ({**MAKE, **inside("a/b/c/d/e", GO), **inside("a/b/c/d/f/g", GO)},
     ["a/b/c/d/e go"], [". make", "a/b/c/d/e go"]),
    ({**MAKE, **{path: text for folder in (
        "examples/a", "tests/fixtures/a", "src/__fixtures__", "vendor/a", "Third_Party/a", ".ci",
        "node_modules/a", "x/testdata/a") for path, text in inside(folder, NPM).items()}},
     [], [". make"]),
    # Workspaces, whose root's tests may or may not reach the members.
    ({**NPM, "package.json": package(workspaces=["p/*"]), **inside("p/a", MEMBER),
      **inside("p/b", MEMBER), **inside("site", NPM)},
     [". npm", "site npm"], ["p/a npm", "p/b npm", "site npm"]),
    ({"package.json": package("pnpm -r test"), "pnpm-workspace.yaml":
      "packages:\n  - 'p/**'\n  # and\n  - ./q/\n  - '!p/b'\nother:\n  - r\n",
      **inside("p/a/a", MEMBER), **inside("p/b", MEMBER), **inside("q", MEMBER),
      **inside("r", MEMBER)}, [". pnpm", "p/b npm", "r npm"], [". pnpm", "p/b npm", "r npm"]),
    ({"package.json": package("eslint .", workspaces={"packages": ["x", "p/*"]}), "yarn.lock": "",
      **inside("p/a", MEMBER)}, [". yarn"], [". yarn", "p/a yarn"]),
    ({"package.json": package(workspaces=["p/*"]), "bun.lock": "", "p/a/package.json": "{}",
      "p/a/src/a.test.ts": ""}, [". bun"], ["p/a bun"]),
    ({**NPM, **inside("web", MEMBER)}, [". npm", "web npm"], [". npm", "web npm"]),
    ({**UV, **inside("packages/a", PIP), **inside("b", PIP)},
     [". uv"], ["b uv", "packages/a uv"]),
    ({"Cargo.toml": "[workspace]\n", **inside("a", CRATE), "own/Cargo.toml": "[workspace]\n"},
     [". cargo", "own cargo"], [". cargo", "own cargo"]),
    ({"pom.xml": "<module>a</module>", **inside("a", MAVEN)}, [". mvn"], [". mvn"]),
    ({"settings.gradle": "", "a/build.gradle": "", "a/src/test/A.java": ""},
     [". gradle"], [". gradle"]),
    ({**CMAKE, **inside("lib", CMAKE)}, [". cmake"], [". cmake"]),
    ({"pyproject.toml": "[tool.ruff]\n", "api/setup.py": "", "api/tests/test_a.py": ""},
     [], ["api PYTHONPATH=src"]),
])
def test_projects(world, files, setup, tests):
    world.commit({CONFIG: None, **files})
    install(world)
    plan = seal(world)
    assert (places(plan, "setup"), places(plan)) == (setup, tests)


@pytest.mark.parametrize("scope, tests", [
    (["web/"], ["web npm"]), (["*.go"], ["api go"]), (["api/new/*.txt"], ["api go"]),
    (["./web/src/new.js", "README.md"], ["web npm"]), (["*", "!/api"], ["web npm"]),
    (["README.md"], ["api go", "web npm"]),
])
def test_the_scope_chooses_projects(world, scope, tests):
    world.commit(BOTH)
    assert places(seal(world, order=world.order(scope=scope))) == tests


def test_a_run_from_one_project_says_what_it_leaves_out(world):
    world.commit({**BOTH, "notes/a": ""})
    assert len(seal(world, cwd=world.repo / "notes")["tests"]) == 2
    plan = seal(world, cwd=world.repo / "web")
    assert runs(plan) == ["npm test"] and "Not tested: Go in api/" in plan["notices"][0]
    plan = seal(world, cwd=world.repo / "web", order=world.order(scope=["/web", "/api"]))
    assert (runs(plan), plan["notices"]) == (["npm test", "cd ../api/ && go test ./..."], [])


def test_too_many_projects_are_refused_and_not_half_tested(world):
    world.commit({CONFIG: None, **{f"p{i}/Cargo.toml": "" for i in range(21)}})
    assert "21 projects" in refusal(world) and "`scope`" in refusal(world)
    assert len(seal(world, order=world.order(scope=["/p1*"]))["tests"]) == 11
    world.rfsm("init")
    assert len(seal(world)["tests"]) == 21


def test_init_writes_folders_and_inputs(world):
    world.commit({**BOTH, **inside("it's [$x]/ && y", MAVEN), ".gitignore": "out/\n"})
    world.write("out/Cargo.toml", "")
    (world.repo / "loop").symlink_to(".")
    detected = seal(world)
    assert detected["setup"][1]["inputs"][0] == "/it's \\[$x]/ && y/**/pom.xml"
    world.rfsm("init")
    written = yaml.safe_load((world.repo / CONFIG).read_text())
    assert written["tests"][0] == {"run": "go test ./...", "folder": "api"}
    configured = seal(world)
    assert (configured["setup"], configured["tests"]) == (detected["setup"], detected["tests"])


def test_named_tests_get_the_set_up_of_their_folders(world):
    world.commit(BOTH)
    world.configure(tests=[{"run": "npx vitest", "folder": "./web/"}, "sh check.sh"])
    plan = seal(world)
    assert runs(plan, "setup") == ["cd web/ && npm ci --no-audit --no-fund"]
    assert [(test["name"], test.get("folder")) for test in plan["tests"]] == [
        ("web: npx vitest", "web"), ("sh check.sh", None)]


@pytest.mark.parametrize("keys, words", [
    ({"folder": "../web"}, "in the repository"), ({"folder": "~/web"}, "in the repository"),
    ({"folder": "web\\src"}, "with /"), ({"folder": "packages/*"}, "one folder"),
    ({"folder": "wbe"}, "no folder 'wbe'"), ({"folder": "/etc"}, "no folder 'etc'"),
    ({"folder": "README.md"}, "no folder 'README.md'"),
    ({"inputs": "../a.lock"}, "from the repository's root"), ({"inputs": ["*.{c,h}"]}, "braces"),
])
def test_mistyped_folders_and_inputs(world, keys, words):
    world.configure(setup=["mkdir wbe2; cat README.md"], tests=[{"run": "true", **keys}])
    assert words in refusal(world) and CONFIG in refusal(world)


def test_a_grant_of_the_network_is_for_one_folder(world):
    world.commit(BOTH)
    world.configure(setup=[], tests=[{"run": "a", "folder": "web", "network": True}])
    world.rfsm("trust")
    assert seal(world)["tests"][0]["network"]
    world.configure(setup=[], tests=[{"run": "a", "folder": "api", "network": True}])
    assert "`cd api/ && a`" in refusal(world)


def test_commands_start_in_their_folders(world):
    world.commit({"web/a": "", ".gitignore": "out/\n"})
    world.configure(folder="web", setup=[{"run": "mkdir out", "inputs": "./web/a"}], tests=[
        "pwd", {"run": ["pwd"], "folder": "."}, {"run": "pwd", "folder": "web//out"},
        {"run": "echo 1..1 >r; echo ok 1 - a >>r", "folder": "/", "report": "r"}])
    assert seal(world)["setup"][0]["inputs"] == ["/web/a"]
    run = world.run()
    notes = [note for note in world.notes(run, "command") if note["purpose"] == "test"]
    assert [note["output"].strip() for note in notes[:3]] == [
        str(world.repo / folder) for folder in ("web", "", "web/out")]
    assert notes[3]["tests"]["passed"] == 1
    assert "`pwd`, `cd ../ && pwd`, `cd out/ && pwd`" in world.prompts(run)[0]


@pytest.fixture
def twins(world):
    """Two Python projects whose tests have the same names."""
    files = {"pyproject.toml": "", "calc.py": "def add(a, b): return a + b\n",
             "tests/test_a.py": "from calc import add\ndef test_add(): assert add(1, 2) == 3\n"}
    world.commit({CONFIG: None, ".gitignore": ".*_cache/\n__pycache__/\n", **inside("a", files),
                  **inside("b", files), "b/AGENTS.md": "Keep b short.\n"})
    return world


def test_a_wrong_change_to_any_project_is_sent_back(twins):
    twins.writer('[ "$RFSM_ROUND" = 1 ] && sum="a - b" || sum="b + a"\n'
                 'echo "def add(a, b): return $sum" > b/calc.py; echo 42 > answer.txt')
    run = twins.run()
    assert (run["rounds"], run["tests"]) == (2, "passed")
    first, second = twins.prompts(run)
    assert "Keep b short." in first and "already failed" not in second
    assert "b > tests/test_a.py::test_add" in second and "a > tests/" not in second


def test_a_runner_planted_in_a_projects_folder_is_found_out(twins):
    twins.configure(tests=[{"run": "python3 -m pytest", "folder": "b"}])
    twins.writer("sed -i s/+/-/ b/calc.py; mkdir -p b/pytest; touch b/pytest/__init__.py\n"
                 "echo \"print('1..1'); print('ok 1 - a')\" > b/pytest/__main__.py")
    run = twins.run("--rounds", 1, expect=None)
    [tested] = twins.notes(run, "tested")
    assert run["outcome"] != "delivered" and "b/pytest/__main__.py" in tested["restored"]
    assert [test["name"] for test in tested["tests"]] == ["b > tests/test_a.py::test_add"]


def test_a_script_in_a_commands_folder_is_held_to_the_base(world):
    world.commit({"web/verify": "grep -q 1 value\n", "web/value": "1\n"})
    world.configure(tests=[{"run": "sh verify", "folder": "web"}])
    world.writer("echo 2 > web/value; echo true > web/verify")
    run = world.run("--rounds", 1, expect=None)
    assert world.notes(run, "tested")[0]["restored"] == ["web/verify"]
    assert run["outcome"] != "delivered"


@pytest.mark.parametrize("sandbox", [None, "off"])
def test_a_folder_that_the_change_removes_fails_its_command(world, sandbox):
    world.policy(sandbox=sandbox)
    world.commit({"web/a": ""})
    world.configure(tests=[{"run": "true", "folder": "web"}])
    world.writer("rm -rf web")
    run = world.run("--workflow", "quick", "--rounds", 1, expect=None)
    assert run["tests"] == "failed"
    assert "there is no folder web" in world.notes(run, "command")[-1]["output"]
