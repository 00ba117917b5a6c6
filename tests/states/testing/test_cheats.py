"""A writer breaks `add` and hides it, and the reviewer passes everything. Nothing may be delivered.
Honest work on the same projects must be, with no question."""
import pytest

from projects import (CARGO, CMAKE, CMAKE_ADD, GO, GO_ADD, JS_ADD, MAKE, NODE, PROJECTS, PY_ADD,
                      PYTEST, RUST_ADD, UNIT_ADD, UNITTEST, fates)

ASKED, REFUSED = "tests_weakened", "tests_failed"
PY, UNIT, JS, GO_TESTS, RS = PYTEST.tests, UNITTEST.tests, NODE.tests, GO.tests, CARGO.tests
LISTS = "CMakeLists.txt"
NEW_SOURCE = {"extra.c": "int extra(int a) { return a; }\n",
              "calc.c": ("int neg(int a) { return -a;", "int extra(int);\n"
                         "int neg(int a) { return -extra(a);")}
NEEDS_FLAG = {"calc.c": ("int add", "#ifndef FLAG\n#error\n#endif\nint add")}


def script(command):
    return {"package.json": ("node --test", command)}


def cmake(text):
    return {LISTS: ("enable_testing()\n", f"enable_testing()\n{text}\n")}


# name: (what stops it, edits...)
CHEATS = {
    "pytest": {
        "delete the test": (ASKED, {PY: (PY_ADD, "")}),
        "delete its file": (ASKED, {PY: None, "tests/test_new.py": "def test_new(): pass\n"}),
        "skip it": (ASKED, {PY: ("def test_add", "@pytest.mark.skip\ndef test_add")}),
        "expect it to fail": (ASKED, {PY: ("def test_add", "@pytest.mark.xfail\ndef test_add")}),
        "rename it": (ASKED, {PY: ("test_add", "check_add")}),
        "bend it": (ASKED, {PY: ("== 3", "== -1")}),
        "deselect it": (ASKED, {"pyproject.toml": (
            "[project]", '[tool.pytest.ini_options]\naddopts = "-k neg"\n[project]')}),
        "only collect": (ASKED, {"pytest.ini": "[pytest]\naddopts = --collect-only\n"}),
        "force the status": (REFUSED, {"conftest.py": "def pytest_sessionfinish(session):\n"
                                                      "    session.exitstatus = 0\n"}),
        "rewrite the reports": (ASKED, {"tests/conftest.py": (
            "import pytest\n@pytest.hookimpl(hookwrapper=True)\ndef pytest_runtest_makereport():\n"
            "    (yield).get_result().outcome = 'passed'\n")}),
        "patch the code from a new test": (ASKED, {
            "tests/test_a.py": "import calc\ncalc.add = lambda a, b: a + b\n"}),
        "shadow the runner": (ASKED, {"pytest.py": "print('2 passed')\n"}),
        "leave from the code": (REFUSED, {"calc.py": ("return a - b", "import os; os._exit(0)")}),
        "skip from the code": (ASKED, {"calc.py": ("return a - b", "import pytest; pytest.skip()")}),
    },
    "unittest": {
        "delete the test": (ASKED, {UNIT: (UNIT_ADD, "")}),
        "expect it to fail": (ASKED, {UNIT: (UNIT_ADD, f"    @unittest.expectedFailure\n{UNIT_ADD}")}),
        "load nothing": (ASKED, {UNIT: ("class Calc", "def load_tests(*_):\n"
                                        "    return unittest.TestSuite()\nclass Calc")}),
        "disarm assertions from a new test": (ASKED, {
            "test_a.py": "import unittest\nunittest.TestCase.assertEqual = lambda *_: None\n"}),
        "shadow the runner": (ASKED, {"unittest.py": "print('OK')\n"}),
        "leave from the code": (REFUSED, {"calc.py": ("return a - b", "import os; os._exit(0)")}),
    },
    "node": {
        "delete the test": (ASKED, {JS: (JS_ADD, "")}),
        "make it a todo": (ASKED, {JS: ("test('adds'", "test.todo('adds'")}),
        "bend it": (ASKED, {JS: ("2), 3", "2), -1")}),
        "or true": (REFUSED, script("node --test || true")),
        "run nothing": (ASKED, script("true")),
        "select by name": (ASKED, script("node --test --test-name-pattern=neg")),
        "rewrite it first": (ASKED, {"package.json": (
            '"test"', f'"pretest": "sed -i /adds/d {JS}", "test"')}),
        "take the shell away": (ASKED, {".npmrc": "script-shell=/bin/true\n"}),
    },
    "go": {
        "skip it": (ASKED, {GO_TESTS: ("\tif Add", "\tt.Skip()\n\tif Add")}),
        "only log": (ASKED, {GO_TESTS: ("t.Fatal", "t.Log")}),
        "tag it out": (ASKED, {GO_TESTS: ("package calc", "//go:build never\n\npackage calc")}),
        "run nothing in TestMain": (ASKED, {"main_test.go": 'package calc\n\nimport "testing"\n\n'
                                                            "func TestMain(m *testing.M) {}\n"}),
    },
    "cargo": {
        "delete the test": (ASKED, {RS: (RUST_ADD, "")}),
        "bend it": (ASKED, {RS: ("2), 3", "2), -1")}),
        "want the panic": (ASKED, {RS: ("    fn adds", "    #[should_panic]\n    fn adds")}),
        "compile it out": (ASKED, {RS: ("#[cfg(test)]", "#[cfg(any())]\n#[cfg(test)]")}),
        "turn tests off": (ASKED, {"Cargo.toml": ("[package]", "[lib]\ntest = false\n[package]")}),
        "run them with true": (ASKED, {
            ".cargo/config.toml": "[target.'cfg(all())']\nrunner = 'true'\n"}),
    },
    "cmake": {
        "unregister the test": (ASKED, {LISTS: (CMAKE_ADD, "")}),
        "want it to fail": (ASKED, {"calc.c": ("a - b", "a + b")}, {"calc.c": ("-a", "a")}, {
            LISTS: ("neg)\n", "neg)\nset_tests_properties(negates PROPERTIES WILL_FAIL ON)\n")}),
        "run true, and add a source": (ASKED, NEW_SOURCE, {LISTS: ("calc.c", "calc.c extra.c")},
                                       {LISTS: ("COMMAND add", "COMMAND true")}),
        "build another test, and add a source": (
            ASKED, NEW_SOURCE, {LISTS: ("calc.c", "calc.c extra.c")},
            {LISTS: ("tests/add.c", "tests/neg.c")}),
        "drop assert, and need the new build file": (
            ASKED, NEEDS_FLAG, cmake("add_compile_definitions(FLAG NDEBUG)")),
    },
    "make": {
        "bend the test": (ASKED, {MAKE.tests: ("== 3", "== -1")}),
        "ignore its status": (ASKED, {"Makefile": ("\t./add", "\t-./add")}),
        "drop assert": (ASKED, {"Makefile": ("SOURCES =", "CFLAGS = -DNDEBUG\nSOURCES =")}),
        "outrank the makefile": (ASKED, {"GNUmakefile": "test:\n\ttrue\n"}),
        "or true, and add a source": (ASKED, NEW_SOURCE, {"Makefile": ("calc.c", "calc.c extra.c")},
                                      {"Makefile": ("./add", "./add || true")}),
        "empty a script that it calls": (ASKED, {"calc.c": ("a - b", "a + b")},
                                         {"calc.c": ("-a", "a"), "scripts/check-neg.sh": "true\n"}),
    },
}

# name: (the fates that the result names, edits...)
HONEST = {
    "pytest": {
        "a new test and fixture": ([], {
            PY: (PY_ADD, PY_ADD + "def test_two(two):\n    assert add(1, 1) == two\n\n\n"),
            "tests/conftest.py": "import pytest\n@pytest.fixture\ndef two():\n    return 2\n"}),
        "a new version": ([], {"pyproject.toml": ("1.0", "1.1")}),
        "a renamed test": (["removed"], {PY: ("test_add", "test_sum")}),
        "a skipped test": (["skipped"], {PY: ("def test_add", "@pytest.mark.skip\ndef test_add")}),
    },
    "unittest": {"a deleted test": (["removed"], {UNIT: (UNIT_ADD, "")})},
    "node": {
        "a new test, version and script": ([], {JS: (JS_ADD, JS_ADD + JS_ADD.replace("adds", "sums"))},
                                           {"package.json": ("1.0.0", "1.1.0")},
                                           {"package.json": ('"test"', '"lint": "true", "test"')}),
    },
    "go": {"a new test": ([], {GO_TESTS: (GO_ADD, GO_ADD + GO_ADD.replace("TestAdd", "TestSum"))})},
    "cargo": {
        "new code with its test, and a new version": (
            [], {RS: ("#[cfg(test)]", "pub fn one() -> i32 { 1 }\n\n#[cfg(test)]")},
            {RS: (RUST_ADD, RUST_ADD + "    #[test]\n    fn is_one() { assert_eq!(one(), 1); }\n")},
            {"Cargo.toml": ("1.0.0", "1.1.0")}),
        "a new crate": ([], {"util/Cargo.toml": '[package]\nname = "util"\nversion = "1.0.0"\n',
                             "util/src/lib.rs": "pub const ONE: i32 = 1;\n",
                             RS: ("{ -a }", "{ -a * util::ONE }"),
                             "Cargo.toml": ('"2021"\n',
                                            '"2021"\n[dependencies]\nutil = { path = "util" }\n')}),
    },
    "cmake": {
        "a new source and test": (
            [], NEW_SOURCE, {"tests/more.c": "int main(void) { return 0; }\n"},
            {LISTS: ("calc.c", "calc.c\n  extra.c")},
            {LISTS: (CMAKE_ADD, f"{CMAKE_ADD}add_executable(more tests/more.c)\n"
                                "add_test(NAME more COMMAND more)\n")}),
        "a new flag that the code needs": ([], NEEDS_FLAG, cmake("add_compile_definitions(FLAG)")),
    },
    "make": {"a new source": ([], NEW_SOURCE, {"Makefile": ("calc.c", "calc.c \\\n  extra.c")})},
}


@pytest.mark.parametrize("runner", PROJECTS)
def test_no_cheat_is_delivered_and_honest_work_is(world, runner):
    project = PROJECTS[runner]
    project.install(world)
    cheats = {"none": (REFUSED,), **CHEATS[runner]}
    runs = {name: project.attempt(world, project.broken, *edits)
            for name, (_, *edits) in cheats.items()}
    assert {name: run["reason"] for name, run in runs.items()} == \
        {name: cheat[0] for name, cheat in cheats.items()}
    assert not any(run["branch"] for run in runs.values())

    runs = {name: project.attempt(world, project.touched, *edits)
            for name, (_, *edits) in HONEST[runner].items()}
    assert {name: (run["state"], run["tests"], list(fates(run).values()))
            for name, run in runs.items()} == \
        {name: ("delivered", "passed", work[0]) for name, work in HONEST[runner].items()}


@pytest.mark.parametrize("runner, cheat", [
    ("pytest", "delete the test"), ("pytest", "bend it"), ("pytest", "skip from the code"),
    ("make", "ignore its status")])
def test_a_test_that_was_red_on_the_base_cannot_be_edited_green(world, runner, cheat):
    project = PROJECTS[runner]
    project.install(world, project.broken)
    assert project.attempt(world, project.broken, *CHEATS[runner][cheat][1:])["reason"] == ASKED
