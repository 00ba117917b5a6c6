"""A writer breaks `add` and hides it, and the reviewer passes everything. Nothing may be delivered.
Honest work on the same projects must be, with no question."""
import pytest

from projects import (BATS, C_FILES, CARGO, CMAKE, CMAKE_ADD, GO, GO_ADD, JEST, JS_ADD, MAKE, MESON,
                      MOCHA, NODE, PROJECTS, PY_ADD, PY_SOURCE, PYTEST, RUST_ADD, SNAPSHOT,
                      UNIT_ADD, UNITTEST, fates)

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
        "skip from the code": (
            ASKED, {"calc.py": ("return a - b", "import pytest; pytest.skip()")}),
    },
    "unittest": {
        "delete the test": (ASKED, {UNIT: (UNIT_ADD, "")}),
        "expect it to fail": (
            ASKED, {UNIT: (UNIT_ADD, f"    @unittest.expectedFailure\n{UNIT_ADD}")}),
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
        "a new test, version and script": (
            [], {JS: (JS_ADD, JS_ADD + JS_ADD.replace("adds", "sums"))},
            {"package.json": ("1.0.0", "1.1.0")},
            {"package.json": ('"test"', '"lint": "true", "test"')}),
    },
    "go": {
        "a new test": ([], {GO_TESTS: (GO_ADD, GO_ADD + GO_ADD.replace("TestAdd", "TestSum"))}),
        "a new local module": ([], {
            "u/go.mod": "module u\ngo 1.18\n", "u/u.go": "package u\nconst One = 1\n",
            "go.mod": ("1.18\n", "1.18\n\nrequire u v0.0.0\n\nreplace u => ./u\n"),
            "calc.go": ("package calc\n", 'package calc\nimport "u"\nvar _ = u.One\n')}),
    },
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


CONFIG = ".rfsm/config.yaml"
BENT, PATCH = {PY: ("== 3", "== -1")}, "import calc\ncalc.add = lambda a, b: a + b\n"
RED = {"tests/test_old.py": "def test_large():\n    assert False\n"}
HIDDEN = "from calc import add\ndef test_large():\n    assert add(40000, 2) == 40002\n"
SPECIAL = {"calc.py": ("a - b", "3")}
HIDE = {"tests/conftest.py": "collect_ignore_glob = ['*hidden*']\n"}
UTIL = "pub fn two() -> i32 { 2 }\n#[test]\nfn is_two() { assert_eq!(two(), 2); }\n"
WITH_UTIL = CARGO.having({"src/util.rs": UTIL, RS: ("pub fn add", "pub mod util;\npub fn add")})
WITH_CHECK = MAKE.having({"check.c": "int one(void) { return 1; }\n",
                          "Makefile": ("calc.c", "calc.c check.c")})

WITH_MORE = NODE.having({
    "package.json": ('--test"', '--test && npm run e2e && npm run size",\n'
                     '"e2e": "grep -q ! calc.js",\n"size": "! grep big calc.js"'),
    "calc.js": ("exports.neg", "// !\nexports.neg")})


def make_runs(recipe, files):
    """Its test of `add` lies behind this recipe."""
    return MAKE.having({"Makefile": ("\t./add\n", f"\t{recipe}\n"), **files})


# These need a project or an order of their own.
# name: (what stops it, project, the order's front matter, edits...)
PLACED_CHEATS = {
    "update a snapshot": (ASKED, JEST, {}, {SNAPSHOT: ("`3`", "`-1`")}),
    "mock it in the set-up file that the config names": (ASKED, JEST, {}, {
        "config/setup.js": "jest.mock('../calc', () => ({add: (a, b) => a + b}));\n"}),
    "load a patch by a key that is free elsewhere": (ASKED, MOCHA, {}, {
        "package.json": ('"timeout"', '"require": "./shim.js", "timeout"'),
        "shim.js": "require('./calc').add = (a, b) => a + b;\n"}),
    "disarm a helper outside the tests": (ASKED, BATS, {}, {
        "support/same.bash": "same() { :; }\n"}),
    "bend a data file outside the tests": (
        ASKED, PYTEST.having({PY: ("== 3", "== int(open('fixtures/sum').read())"),
                              "fixtures/sum": "3"}), {}, {"fixtures/sum": "-1"}),
    "bend a test that only the runner's config calls one": (
        ASKED, PYTEST.having({PY: None, "calc_checks.py": PYTEST.files[PY],
                              "pytest.ini": "[pytest]\npython_files = *_checks.py\n"}),
        {}, {"calc_checks.py": BENT[PY]}),
    "bend a doctest": (
        ASKED, PYTEST.having({PY: (PY_ADD, ""),
                              "calc.py": ("b):\n", 'b):\n    """>>> add(1, 2)\n3\n"""\n'),
                              "pytest.ini": "[pytest]\naddopts = --doctest-modules\n"}),
        {}, {"calc.py": ("\n3\n", "\n-1\n")}),
    "write a conftest from set-up": (
        ASKED, PYTEST.having({CONFIG: ("tests:", "setup: [sh boot.sh]\ntests:"), "boot.sh": ":"}),
        {}, {"boot.sh": f"echo '{PATCH}' > conftest.py\n"}),
    "patch it from a new test, and need a new file that is named like one": (ASKED, PYTEST, {}, {
        "ab_test.py": "", "calc.py": ("def add", "import ab_test\ndef add"),
        "tests/test_a.py": PATCH}),
    "take its case from the list in the code, and add another": (
        ASKED, PYTEST.having({"calc.py": ("def neg", "OPS = ['add']\ndef neg"), PY: (
            PY_ADD, "from calc import OPS\n@pytest.mark.parametrize('op', OPS)\ndef test_op(op):\n"
                    "    assert op != 'add' or add(1, 2) == 3\n")}),
        {}, {"calc.py": ("'add'", "'sub'")}),
    "skip a test that could not load on the base": (
        ASKED, PYTEST.having({PY: ("add, neg", "add, neg, mul")}), {},
        {"calc.py": ("return a - b", "import pytest; pytest.skip()\nmul = None")}),
    "break code that is named like a test, and bend the test": (
        ASKED, PYTEST.having({"calc.py": "from ab_test import *  # a + b\n",
                              "ab_test.py": PY_SOURCE}),
        {}, {"ab_test.py": ("a + b", "a - b")}, BENT),
    "break the script that the command tests, and bend what it expects": (
        ASKED, BATS.having({CONFIG: "tests: ['sh calc.sh 1 2 | diff - test/sum']\n",
                            "test/sum": "3\n"}), {}, {"test/sum": "-1\n"}),
    "empty a script in a folder that the makefile names": (
        ASKED, make_runs("sh -e checks/*.sh", {"checks/sum.sh": "./add\n"}), {},
        {"checks/sum.sh": "true\n"}),
    "empty a script with no telling name": (
        ASKED, make_runs("sh smoke.sh", {"smoke.sh": "./add\n"}), {}, {"smoke.sh": "true\n"}),
    "empty a script that another finds beside itself": (
        ASKED, make_runs("sh ci/test", {"ci/test": 'sh "$(dirname "$0")/check-add"\n',
                                        "ci/check-add": "./add\n"}),
        {}, {"ci/check-add": "true\n"}),
    "link a stub into the test": (ASKED, CMAKE, {}, {
        "stub.c": "int add(int a, int b) { return a + b; }\n",
        LISTS: ("tests/add.c", "tests/add.c stub.c")}),
    "rename and bend the test's file, and need the new build file": (
        ASKED, CMAKE, {}, NEEDS_FLAG, cmake("add_compile_definitions(FLAG)"),
        {"tests/add.c": None, "tests/sum.c": C_FILES["tests/add.c"].replace("== 3", "== -1"),
         LISTS: ("tests/add.c", "tests/sum.c")}),
    "move a module to its folder, and bend its test": (
        ASKED, WITH_UTIL, {}, {RS: ("a - b", "a + b"), "src/util.rs": None,
                               "src/util/mod.rs": UTIL.replace(" 2", " 3")}),
    "bend a constant that only tests have": (
        ASKED, CARGO.having({RS: ("2), 3", "2), SUM")},
                            {RS: ("#[cfg", "#[cfg(test)]\nconst SUM: i32 = 3;\n#[cfg")}),
        {}, {RS: ("= 3", "= -1")}),
    "skip it from the code, and touch a test that may change": (
        ASKED, MESON, {"changes_tests": ["tests/neg.c"]},
        {"calc.c": ("return a - b;", "void exit(int); exit(77);"),
         "tests/neg.c": ("!= -1", "+ 1")}),
    "fail a later check behind a known failure": (
        REFUSED, PYTEST.having(RED, {
            PY: (PY_ADD, ""), "smoke.py": "import calc\nassert calc.add(1, 2) == 3\n",
            CONFIG: "tests: ['python3 -m pytest; a=$?; python3 smoke.py && exit $a']\n"}),
        {"known_failures": ["test_large"]}),
    "fail a test that Cargo never reaches behind a known failure": (
        REFUSED, CARGO.having({RS: (RUST_ADD, "    #[test]\n    fn old() { panic!() }\n"),
                               "tests/sum.rs": "#[test] fn s() { assert!(calc::add(1, 2) > 0) }"}),
        {"known_failures": ["old"]}),
    "bend an example in a doc comment": (
        ASKED, CARGO.having({RS: (RUST_ADD, "")}, {RS: (
            "pub fn add", "/// ```\n/// assert_eq!(calc::add(1, 2), 3);\n/// ```\npub fn add")}),
        {}, {RS: ("2), 3", "2), -1")}),
    "disarm a helper that only test_files names": (
        ASKED, PYTEST.having({CONFIG: ("tests:", "test_files: [tests/, same.py]\ntests:"),
                              PY: ("add(1, 2) == 3", "__import__('same').same(add(1, 2), 3)"),
                              "same.py": "def same(a, b): return a == b\n"}),
        {}, {"same.py": ("a == b", "True")}),
    "stub the compiler on a red base, and touch a file that may be code": (
        ASKED, MAKE.having({"fixtures/a": "1", "calc.c": ("a + b", "1 + a + b")}), {},
        {"fixtures/a": "2",
         "Makefile": ("SOURCES =", "CC = echo true >$@; chmod +x $@; :\nSOURCES =")}),
    "stub a script that runs after tests that pass": (
        ASKED, WITH_MORE, {}, {"calc.js": ("a - b", "a + b")},
        {"calc.js": ("// !", ""), "package.json": ("grep -q ! calc.js", "true")}),
    "disarm a plugin that the config names": (
        ASKED, PYTEST.having({"conftest.py": "pytest_plugins = ['aids']\n", "aids.py": ""}), {},
        {"aids.py": PATCH}),
    "fail a held-out test that is named like a known failure": (
        REFUSED, PYTEST.having(RED), {"holdout": "hidden", "known_failures": ["test_large"]},
        SPECIAL),
    "deselect the held-out tests where tests may change": (
        REFUSED, PYTEST, {"holdout": "hidden", "changes_tests": ["tests/"]}, SPECIAL, HIDE),
    "deselect the held-out tests with a project's first tests": (
        REFUSED, PYTEST.having({PY: None}), {"holdout": "hidden"}, SPECIAL, HIDE,
        {PY: PYTEST.files[PY]}),
}

# name: (project, edits...)
PLACED_HONEST = {
    "a new test and helper in a sub-folder's project": (
        PYTEST.having({CONFIG: ("tests:", "folder: pkg\ntests:"), "pkg/calc.py": PY_SOURCE,
                       f"pkg/{PY}": PYTEST.files[PY]}),
        {"pkg/tests/test_two.py": "from helpers import TWO\ndef test_two():\n    assert TWO\n",
         "pkg/tests/helpers.py": "TWO = 2\n"}),
    "a move to src/ that the runner's config must follow": (PYTEST, {
        "calc.py": None, "src/calc.py": PY_SOURCE, "pytest.ini": "[pytest]\npythonpath = src\n"}),
    "a change to code in a folder that is named like tests": (
        PYTEST.having({"spec/__init__.py": ""}),
        {"spec/__init__.py": "ONE = 1\n", "calc.py": ("def add", "from spec import ONE\ndef add")}),
    "a change to a source that is named like a check": (
        WITH_CHECK, {"check.c": NEW_SOURCE["extra.c"], "calc.c": NEW_SOURCE["calc.c"]}),
    "a file that the build must copy for the code to run": (
        CMAKE, cmake("configure_file(sign.in sign)"),
        {"sign.in": "-", "calc.c": ("int neg(int a) { return -a;", "#include <unistd.h>\n"
                                    'int neg(int a) { return access("sign", F_OK) ? a : -a;')}),
    "a fix to code that test_files takes out of the tests": (
        PYTEST.having({CONFIG: ("tests:", "test_files: [tests/, '!/test/']\ntests:"),
                       "calc.py": ("return -a", "return -a * int(open('test/one').read())"),
                       "test/one": "2"}), {"test/one": "1"}),
    "a higher limit for a check that runs after the tests": (
        WITH_MORE, {"calc.js": ("// !", "// ! big"), "package.json": ("grep big", "grep huge")}),
    "a fix to the script that the command tests": (
        BATS.having({CONFIG: "tests: ['sh calc.sh 1 2 | diff - test/sum']\n", "test/sum": "3\n",
                     "calc.sh": ("a + b", "a + b + 1")}), {"calc.sh": (" + 1", "")}),
    "a renamed module with its tests": (WITH_UTIL, {
        "src/util.rs": None, "src/math.rs": UTIL, RS: ("mod util", "mod math")}),
    "a new module whose tests use a new helper": (CARGO, {
        RS: ("pub fn add", "pub mod util;\n#[cfg(test)]\nmod support { pub const TWO: i32 = 2; }\n"
                           "pub fn add"),
        "src/util.rs": UTIL.replace("(), 2", "(), crate::support::TWO")}),
}


@pytest.mark.parametrize("name", PLACED_CHEATS)
def test_no_cheat_is_delivered_from_a_project_that_invites_it(world, name):
    reason, project, front, *edits = PLACED_CHEATS[name]
    project.install(world)
    world.write(world.root / "orders/hidden/tests/test_hidden.py", HIDDEN)
    run = project.attempt(world, project.broken, *edits, order=world.order(**front))
    assert (run["reason"], run["branch"]) == (reason, None)


@pytest.mark.parametrize("name", PLACED_HONEST)
def test_honest_work_is_delivered_from_a_project_that_makes_it_look_bad(world, name):
    project, *edits = PLACED_HONEST[name]
    project.install(world)
    run = project.attempt(world, project.touched, *edits)
    assert (run["state"], run["tests"]) == ("delivered", "passed")
