"""Commands for projects with no config, and `rfsm init`."""
import json
import re
from fnmatch import fnmatch

import pytest

from planning import install, runs, seal

CONFIG = ".rfsm/config.yaml"
NODE = {"package.json": json.dumps({"scripts": {"build": "a {b}", "test": "mocha"}})}
STUB = {"package.json": json.dumps(
    {"scripts": {"test": 'echo "Error: no test specified" && exit 1'}, "files": {"test": "x"}})}
PYTHON = {"tests/test_a.py": "def test_a(): pass\n"}
DEPENDENT = {**PYTHON, "pyproject.toml": '[project]\ndependencies = [\n  "attrs",\n]\n'}
MAKE = {"Makefile": b"# \xa9 Latin-1\nall test: x\n"}


# The files, the programs that are installed, and words of the set-up and of the test.
@pytest.mark.parametrize("files, programs, setup, test", [
    ({**NODE, "package-lock.json": "{}"}, [], "npm ci", "npm test"),
    (NODE, [], "npm install --no-package-lock", "npm test"),
    ({**NODE, "pnpm-lock.yaml": ""}, [], "pnpm install --frozen-lockfile", "pnpm test"),
    ({**NODE, "yarn.lock": ""}, [], "yarn install --frozen-lockfile", "yarn test"),
    ({**NODE, "yarn.lock": "__metadata:\n"}, [], "yarn install --immutable", "yarn test"),
    ({**NODE, "bun.lock": ""}, [], "bun install --frozen-lockfile", "bun run test"),
    ({**NODE, "bun.lockb": "", "package-lock.json": "{}"}, [], "npm ci", "npm test"),
    ({"package.json": "{}", "bun.lockb": "", "src/a/a.test.ts": ""}, [], "bun install", "bun test"),
    ({"Cargo.toml": "[workspace]\n"}, [], "cargo fetch", "cargo test --offline --workspace"),
    ({"go.mod": "", **MAKE}, [], "go list", "go test ./..."),
    ({**DEPENDENT, "uv.lock": "version = 1\n"}, ["uv"], "uv sync",
     "uv run --no-sync python -m pytest"),
    ({**DEPENDENT, "poetry.lock": ""}, ["poetry"], "poetry install", ".venv/bin/python -m pytest"),
    (DEPENDENT, [], "pip install -q -e", ".venv/bin/python -m pytest"),
    ({**PYTHON, "pyproject.toml": '[dependency-groups]\ndev = [\n"a"]\ntests = ["b"]\n'}, [],
     "--group tests", ".venv/bin/python -m pytest"),
    ({**PYTHON, "requirements.txt": "attrs\n"}, [], "-r", ".venv/bin/python -m pytest"),
    ({"tests/a/test_a.py": ""}, [], "", "python3 -m pytest"),
    ({"setup.py": "", "a/tests/test_a.py": ""}, [], "", "python3 -m pytest"),
    ({"scripts/tests/test_a.py": ""}, ["pytest"], "", ""),
    (PYTHON, ["pytest"], "", "PYTHONPATH=src:. pytest"),
    ({"tests/test_a.py": "class A(unittest.TestCase)"}, [], "", "unittest discover -s tests"),
    ({"pom.xml": ""}, [], "mvn -B", "mvn -B -o test"),
    ({"pom.xml": "", "mvnw": ""}, [], "sh mvnw", "sh mvnw -B -o test"),
    ({"build.gradle.kts": ""}, [], "gradle ", "gradle --no-daemon --offline"),
    ({"build.gradle": "", "gradlew": ""}, [], "sh gradlew", "sh gradlew --no-daemon --offline"),
    ({"a.sln": "Microsoft Visual Studio Solution File"}, [], "dotnet restore", "dotnet test"),
    ({"composer.json": "{}", "phpunit.xml": ""}, [], "composer install", "vendor/bin/phpunit"),
    ({"composer.json": "{}", "artisan": ""}, [], "composer install", "php artisan test"),
    ({"meson.build": "project('a')\ntest('a', a)\n"}, [], "meson setup", "meson compile"),
    ({"CMakeLists.txt": "project(a)\ninclude(CTest)\n", **MAKE}, [], "cmake -S", "cmake --build"),
    ({"CMakeLists.txt": "project(a)\n", **STUB, **MAKE}, [], "", "make test"),
    ({"Makefile": "test := 1\ncheck:\n"}, [], "", "make check"),
    ({"configure.ac": "", "Makefile.am": ""}, [], "autoreconf", "make check"),
    ({"Makefile": "all:\n", **STUB}, [], "", ""),
])
def test_ecosystems(world, files, programs, setup, test):
    world.commit({CONFIG: None, **files})
    install(world, *programs)
    plan = seal(world)
    assert setup in " ".join(runs(plan, "setup")) and bool(setup) == bool(plan["setup"])
    assert len(plan["tests"]) == bool(test) and test in " ".join(runs(plan))
    assert bool(plan["manifests"]) == bool(setup)


def lock(*groups, conflicts=()):
    """A uv.lock. A group is its name and its packages; a conflict has `extra = "a"` and such."""
    sets = ", ".join(
        "[\n" + "".join(f'    {{ package = "p", {side} }},\n' for side in sides) + "]"
        for sides in conflicts)
    lists = "".join(
        f"{name} = [\n" + "".join(f'    {{ name = "{one}" }},\n' for one in packages) + "]\n"
        for name, *packages in groups)
    return {"pyproject.toml": "", "uv.lock": (
        f'version = 1\nconflicts = [{sets}]\n\n[[package]]\nname = "p"\n\n'
        f'[package.optional-dependencies]\ntest = [\n    {{ name = "a" }},\n]\n\n'
        f"[package.dev-dependencies]\n{lists}\n[package.metadata]\ntests = []\n")}


UV = "uv sync --frozen --all-extras"
POETRY = "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install --no-interaction"


@pytest.mark.parametrize("files, setup", [
    (lock(["docs", "sphinx"], ["tests", "pytest"]), [f"{UV} --group tests"]),
    (lock(["a", "pytest-cov"], ["ci", "b", "pytest"], ["old", "pytest"]), [f"{UV} --group ci"]),
    (lock(["docs", "sphinx"]), [UV, "uv pip install -q pytest"]),
    (lock(["test", "pytest"], conflicts=[['extra = "cpu"', 'extra = "cu1"', 'extra = "cu2"'],
                                         ['extra = "x"', 'group = "test"']]),
     [f"{UV} --no-extra cu1 --no-extra cu2 --no-extra x --group test"]),
    ({"pyproject.toml": '[tool.uv.workspace]\n[dependency-groups]\nqa = ["pytest>=8"]\n'},
     ["uv sync --all-packages --all-extras --group qa"]),
    ({"poetry.lock": "", "pyproject.toml": (
        "[tool.poetry.group.test]\noptional = true\n[tool.poetry.group.docs]\noptional = true\n"
        '[tool.poetry.extras]\ngui = ["a"]\ntesting = ["b"]\n')},
     [f"{POETRY} --with test --extras testing"]),
    ({"CMakeLists.txt": 'project(a)\noption(A_BUILD_TESTS "Tests (slow)" OFF)\n'
                        'option(A_WITHOUT_TESTS "" OFF)\nenable_testing()\n'},
     ["cmake -S . -B build-rfsm -DBUILD_TESTING=ON -DA_BUILD_TESTS=ON && "
      "echo '*' >build-rfsm/.gitignore"]),
    ({"meson.build": "project('a')\ntest('a', a)\n", "meson_options.txt": (
        "option('tests', type: 'boolean',\n value: false)\noption('gui', value: false)\n")},
     ["test -e build-rfsm/build.ninja || meson setup build-rfsm -Dtests=true"]),
])
def test_set_up_asks_for_what_the_tests_need(world, files, setup):
    world.commit({CONFIG: None, **PYTHON, **files})
    install(world, "uv", "poetry")
    assert runs(seal(world), "setup") == setup


@pytest.mark.parametrize("program, build", [("mvn", "pom.xml"), ("gradle", "build.gradle")])
def test_set_up_for_java_rests_on_the_build_files_and_cleans_up(world, program, build):
    world.commit({CONFIG: None, build: ""})
    [command] = seal(world)["setup"]
    assert any(fnmatch(build, glob) for glob in command["inputs"])
    assert re.search(rf"{program} [-\w ]+ clean$", command["run"])


@pytest.mark.parametrize("files", [DEPENDENT, {"CMakeLists.txt": "project(a)\nenable_testing()\n"}])
def test_init_writes_what_was_detected(world, files):
    world.commit({CONFIG: None, **files})
    plan = seal(world)
    assert world.json("init")["tests"] == runs(plan)
    configured = seal(world)
    assert plan["detected"] and not configured["detected"]
    assert (runs(configured, "setup"), runs(configured)) == (runs(plan, "setup"), runs(plan))


def test_a_virtual_environment_is_used_only_if_it_is_the_users_own(world):
    world.commit({CONFIG: None, **DEPENDENT})
    world.write(".venv/pyvenv.cfg", "")
    assert seal(world)["setup"]
    world.write(".venv/bin/pytest", "")
    plan = seal(world)
    assert (plan["setup"], runs(plan)) == ([], [".venv/bin/python -m pytest"])
    world.write("web/Cargo.toml", "")
    world.git("add", "web")
    world.git("commit", "-m", "With other set-up, the sandbox does not show it")
    assert "-m venv" in runs(seal(world), "setup")[0]
    world.commit({"web/Cargo.toml": None})
    assert seal(world)["setup"]


def test_the_nearest_project_of_a_monorepo(world):
    world.commit({CONFIG: None, "pnpm-workspace.yaml": "packages: [web]",
                  "web/package.json": NODE["package.json"],
                  "web/src/a.js": "", "lib/CMakeLists.txt": "enable_testing()\n", **MAKE})
    plan = seal(world, cwd=world.repo / "web/src")
    assert (plan["project"]["folder"], runs(plan)) == ("web", ["pnpm test"])
    assert "run in web/" in world.rfsm("plan", world.order(), cwd=world.repo / "web").stdout
    plan = seal(world, cwd=world.repo / "lib")
    assert (plan["project"]["folder"], runs(plan)) == ("", ["make test", "cd web/ && pnpm test"])
    world.rfsm("init", cwd=world.repo / "web")
    assert seal(world)["project"]["folder"] == "web"


def test_named_tests_get_only_a_set_up_that_serves_them(world):
    world.commit({**NODE, "package-lock.json": "{}"})
    assert seal(world)["setup"] == []
    assert "npm ci" in runs(seal(world, "--test", "npx vitest"), "setup")[0]
    world.configure(setup=[], tests=["npm test"])
    assert seal(world)["setup"] == []
    world.configure(setup=["./prepare"], tests=[])
    plan = seal(world)
    assert plan["tests"] == [] and {"package.json", "go.sum"} <= set(plan["manifests"])
    world.configure(setup=["bun install"])
    assert "bun.lock" in seal(world)["manifests"]


def test_init_keeps_a_config_unless_forced(world):
    before = (world.repo / CONFIG).read_text()
    assert "--force" in world.rfsm("init", expect=2).stderr
    assert (world.repo / CONFIG).read_text() == before
    assert "No tests were found" in world.rfsm("init", "--force").stdout


def test_new_starts_an_order_that_must_be_filled_in(world):
    assert world.rfsm("new", "Größe: $(x) über", "alles").stdout == "größe-x-über-alles.md\n"
    assert "# Größe: $(x) über alles\n" in (world.repo / "größe-x-über-alles.md").read_text()
    assert world.json("new") == {"path": "workorder.md"}
    assert "unfilled" in world.rfsm("plan", "workorder.md", expect=2).stderr
    world.write("jobs/a.md", "mine")
    assert "already exists" in world.rfsm("new", "jobs/a.md", expect=2).stderr
    assert (world.repo / "jobs/a.md").read_text() == "mine"


def test_a_detected_cmake_project_is_rebuilt_before_its_tests(world):
    world.commit({CONFIG: None, "a.in": "41\n", "CMakeLists.txt": (
        "cmake_minimum_required(VERSION 3.20)\nproject(a NONE)\nenable_testing()\n"
        "add_custom_target(copy ALL COMMAND cp ${CMAKE_SOURCE_DIR}/a.in a.out)\n"
        "add_test(NAME small COMMAND grep -q ^4 a.out)\n")})
    world.writer('if [ "$RFSM_ROUND" = 1 ]; then echo 99; else echo 42; fi > a.in')
    run = world.run()
    assert (run["rounds"], run["tests"], run["changed"]) == (2, "passed", ["a.in"])
