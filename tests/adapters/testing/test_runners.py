"""Each test's result from real runners, through whole runs."""
import json
import os
import subprocess
from pathlib import Path
from textwrap import dedent

import pytest

from adapters.sandbox.places import IMAGE, Podman, Sshd
from world import TOOLS, tool

MODULES = TOOLS / "runners/node_modules"


def program(name, environment):
    """tools/setup installs it only on a machine that has none."""
    path = TOOLS / environment / "bin" / name
    return path if path.exists() else tool(name)


class Told:
    """What one command's note and report say."""

    def __init__(self, note):
        self.note, self.output = note, Path(note["log"]).read_text()
        self.report = note.get("results") and json.loads(Path(note["results"]).read_text())
        self.problem = self.report and self.report.get("problem")
        self.cases = {case["name"]: case for case in (self.report or {}).get("cases", [])}

    def has(self, passed=(), failed=(), skipped=(), whole=(), problem=None):
        assert self.report, self.output
        wanted = dict(passed=passed, failed=failed, skipped=skipped, whole=whole)
        assert {name: "whole" if case.get("whole") else case["result"]
                for name, case in self.cases.items()} == {
            name: result for result, names in wanted.items() for name in names}, self.output
        assert problem in (self.problem or "") if problem else not self.problem, self.output


def tell(world, files, *commands, folders=()):
    """Runs each command once, on a candidate. `folders` are put on PATH."""
    world.env["PATH"] = os.pathsep.join([*map(str, folders), world.env["PATH"]])
    world.commit({path: dedent(text).lstrip("\n") for path, text in files.items()})
    tests = [command if isinstance(command, dict) else {"run": command} for command in commands]
    world.configure(setup=[], tests=["true"] + [
        {**test, "run": f"test -e answer.txt || exit 0; {test['run']}", "required": False}
        for test in tests])
    run = world.run("--workflow", "quick", "--rounds", 1, expect=None)
    notes = [note for note in world.notes(run, "command") if note["purpose"] == "test"]
    assert len(notes) > len(tests), run
    return [Told(note) for note in notes[1:len(tests) + 1]]


PYTEST = {
    "tests/test_a.py": """
        import subprocess, sys, pytest
        class TestA:
            @pytest.mark.parametrize("n", [1, 2])
            def test_b(self, n):
                print("printed", n)
                assert n == 1
        @pytest.mark.parametrize("thing", [object()], ids=repr)
        def test_address(thing): pass
        @pytest.mark.skip
        def test_skip(): pass
        @pytest.mark.xfail
        def test_xfail(): assert False
        def test_nested():
            assert subprocess.call([sys.executable, "-m", "pytest", "other/test_red.py"]) == 1
        """,
    "other/test_red.py": "def test_red(): assert False",
    "other/test_green.py": "def test_green(): print('not ok 1 - stray')",
    "other/test_exit.py": "import os\ndef test_a(): pass\ndef test_b(): os._exit(0)",
    "other/test_broken.py": "import no_such_module",
}


def test_pytest(world):
    plain, spread, twice, exits, broken, none, bare = tell(
        world, PYTEST, "pytest tests", "PYTHONPATH=src:. pytest -n 1 tests",
        "pytest -qs other/test_green.py --junitxml=own.xml && test -s own.xml && "
        "pytest other/test_red.py",
        "pytest other/test_exit.py", "pytest other/test_broken.py other/test_green.py",
        "pytest tests -k nothing",
        "PYTHONPATH=src python3 -s -m pytest other/test_red.py")
    at = "tests/test_a.py::"
    for told in plain, spread:
        told.has([at + "TestA::test_b[1]", at + "test_address[<object object at 0x>]",
                  at + "test_nested"], [at + "TestA::test_b[2]"],
                 [at + "test_skip", at + "test_xfail"])
        case = told.cases[at + "TestA::test_b[2]"]
        assert (case["family"], case["file"]) == (at + "TestA::test_b", "tests/test_a.py")
        assert "printed 2" in case["output"] and "printed 1" not in case["output"]
        assert "rfsm-" not in told.output
    twice.has(["other/test_green.py::test_green"], ["other/test_red.py::test_red"])
    exits.has(["other/test_exit.py::test_a"], problem="pytest ended before")
    broken.has(["other/test_green.py::test_green"], whole=["other/test_broken.py"])
    none.has()
    bare.has(failed=["other.test_red.test_red"])


def test_unittest(world):
    files = {
        "src/sitecustomize.py": "import os; os.environ['OWN'] = 'loaded'",
        "test_a.py": """
            import os, unittest
            class A(unittest.TestCase):
                def test_case(self):
                    "A docstring."
                    self.assertEqual(os.environ["OWN"], "loaded")
                def test_parts(self):
                    for n in 1, 2:
                        with self.subTest(n=n):
                            self.assertEqual(n, 2)
                @unittest.skip("")
                def test_skip(self): pass
            """,
        "test_broken.py": "import no_such_module",
        "exits.py": """
            import os, unittest
            class A(unittest.TestCase):
                def test_exit(self): os._exit(0)
            """,
        "Makefile": "export PYTHONPATH ?= src\ntest:\n\tpython3 -m unittest test_a.A.test_case\n",
    }
    replaced, default, exits = tell(world, files, "PYTHONPATH=src python3 -m unittest", "make test",
                                    "python3 -m unittest exits")
    replaced.has(["test_a.A.test_case"], ["test_a.A.test_parts"], ["test_a.A.test_skip"],
                 ["test_broken"])
    assert "1 != 2" in replaced.cases["test_a.A.test_parts"]["output"]
    assert replaced.cases["test_a.A.test_case"]["file"] == "test_a.py"
    default.has(["test_a.A.test_case"])
    exits.has(problem="unittest ended before")


def test_pythonpath_with_no_user_site(world):
    """`-s` does what a virtual environment does."""
    world.commit({"src/sitecustomize.py": "print('own')", "test_a.py": "def test_a(): pass"})
    world.configure(tests=["PYTHONPATH=src python3 -s -m pytest"])
    told = Told(world.notes(world.run("--workflow", "quick"), "command")[-1])
    told.has(["test_a.py::test_a"])
    assert told.output.startswith("own\n")


NODE = {
    "package.json": '{"scripts": {"test": "node lint.js && node --test test/*.js"}}',
    "lint.js": "console.log('linted')",
    "test/a.js": """
        const { describe, it, test } = require('node:test');
        const { spawnSync } = require('child_process');
        describe('suite', () => {
          it('passes', () => console.log('not ok 1 - stray'));
          it('fails', () => { throw new Error('the reason'); });
          it.skip('skips');
          it('passes', () => {});
        });
        test('nested', () => {
          const env = { ...process.env, NODE_TEST_CONTEXT: undefined };
          if (!spawnSync(process.execPath, ['--test', 'red.js'], { env }).status) throw 1;
        });
        """,
    "test/broken.js": "require('no-such-module')",
    "red.js": "require('node:test')('red', () => { throw 1; })",
    "exits.js": """
        const { describe, it } = require('node:test');
        describe('suite', () => it('passes', () => {}));
        it('exits', () => new Promise(() => setTimeout(() => process.exit(0), 50)));
        """,
}


def test_node(world):
    wrapped, own, direct, exits, none = tell(
        world, NODE, "npm test", "node --test --test-reporter=spec red.js", "node red.js",
        "node --test exits.js", "mkdir empty && cd empty && node --test",
        folders=[TOOLS / "node22/bin"])
    at = "test/a.js > "
    wrapped.has([at + "suite > passes", at + "suite > passes #2", at + "nested"],
                [at + "suite > fails"], [at + "suite > skips"], ["test/broken.js"])
    assert "the reason" in wrapped.cases[at + "suite > fails"]["output"]
    assert "no-such-module" in wrapped.cases["test/broken.js"]["output"]
    own.has(failed=["red.js > red"])
    direct.has(failed=["red.js > red"])
    exits.has(["exits.js > suite > passes"], problem="node ended before")
    none.has()


SUITE = """
    describe('suite', () => {
      it('passes', () => {});
      it('fails', () => { throw new Error('the reason'); });
      it.skip('skips', () => {});
    });
    """


@pytest.mark.parametrize("command, config, nothing", [
    ("jest", {"jest.config.js": "module.exports = { reporters: ['default', './own.js'] }",
              "own.js": "module.exports = class { onRunComplete() { console.log('OWN') } }"},
     "--passWithNoTests nothing"),
    ("vitest run --globals", {
        "vitest.config.mjs": "export default { test: { reporters: "
                             "['default', { onInit() { console.log('OWN') } }] } }"},
     "--passWithNoTests nothing"),
    ("mocha", {".mocharc.json": '{"require": "./own.js"}', "own.js": "console.log('OWN')"},
     "a.test.js --grep nothing"),
], ids=["jest", "vitest", "mocha"])
def test_node_frameworks(world, command, config, nothing):
    assert MODULES.is_dir(), "run tools/setup --tests"
    world.policy(sandbox={"bind": [str(MODULES.resolve())]})
    files = {"package.json": "{}", "a.test.js": SUITE, **config,
             "exit.test.js": "it('exits', () => process.kill(process.pid, 'SIGKILL'))"}
    plain, exits, none = tell(world, files, f"{command} a.test.js", f"{command} exit.test.js",
                              f"{command} {nothing}",
                              folders=[TOOLS / "node22/bin", MODULES / ".bin"])
    at = "a.test.js > suite > "
    plain.has([at + "passes"], [at + "fails"], [at + "skips"])
    assert "the reason" in plain.cases[at + "fails"]["output"]
    assert plain.cases[at + "fails"]["file"] == "a.test.js"
    assert "the reason" in plain.output and "OWN" in plain.output
    assert "before it had" in exits.problem
    none.has()


def test_a_patched_fs_and_a_stray_node_test(world):
    world.policy(sandbox={"bind": [str(MODULES.resolve())]})
    files = {"a.js": "require('node:test').describe('x', () => {});\n"
                     "it('a', (done) => setTimeout(done, 200));\n"
                     "after(() => process.removeAllListeners('beforeExit'))",
             # As Yarn's Plug'n'Play has done, ahead of rfsm's hook.
             "pnp.js": "const fs = require('fs'), open = fs.openSync;\n"
                       "fs.openSync = (path, ...more) => open(path.copy ? 0 : path, ...more)"}
    [told] = tell(world, files, 'NODE_OPTIONS="-r ./pnp.js $NODE_OPTIONS" mocha --exit a.js',
                  folders=[TOOLS / "node22/bin", MODULES / ".bin"])
    assert "TAP version" in told.output and "1..1" not in told.output
    told.has(["a.js > a"])


def test_a_command_may_use_colours(world):
    [told] = tell(world, {}, r"printf '\033[32mok 1 - %s\033[0m\n1..1\n' ${NO_COLOR-unset}")
    told.has(["unset"])
    assert "\033" not in told.output


def test_go(world):
    files = {
        "go.mod": "module example.test/m\ngo 1.19\n",
        "a/a_test.go": """
            //go:build own
            package a
            import ("fmt"; "os"; "os/exec"; "testing")
            func TestPass(t *testing.T) { fmt.Print("--- FAIL: TestStray (0.00s)\\nno newline") }
            func TestSkip(t *testing.T) { t.Skip() }
            func TestParts(t *testing.T) {
                t.Run("good", func(t *testing.T) { t.Parallel(); t.Log("other") })
                t.Run("bad", func(t *testing.T) { t.Parallel(); t.Error("the reason") })
            }
            func TestNested(t *testing.T) {
                inner := exec.Command("go", "test", "-vet=off", "../red")
                inner.Stdout = os.Stdout
                if inner.Run() == nil { t.Fail() }
            }
            """,
        "red/a_test.go": 'package red\nimport "testing"\nfunc TestRed(t *testing.T) { t.Fail() }',
        "broken/a_test.go": "package broken\nvar x int = undefined\n",
        "exit/a_test.go": """
            package exit
            import ("syscall"; "testing")
            func TestExit(t *testing.T) { syscall.Exit(0) }
            """,
        "none/a.go": "package none\n",
        "Makefile": "test:\n\tgo build $(GOFLAGS) ./none && go test -vet=off ./none\n",
    }
    # The standard library takes long to compile, so its cache outlives the test.
    cache = TOOLS / "go-cache"
    cache.mkdir(exist_ok=True)
    world.policy(sandbox={"write": [str(cache.resolve())]})
    go = f"export GOCACHE={cache.resolve()} CGO_ENABLED=0; "
    plain, exits, none, terse = tell(
        world, files, go + 'go env -w GOFLAGS="$(go env GOFLAGS) -tags=own" && '
        "go test -vet=off ./a ./broken ./none", go + "go test -vet=off ./exit", go + "make test",
        go + "GOFLAGS=-tags=own go test -vet=off -run Skip ./a ./none",
        folders=[Path(program("go", "go")).parent])
    at = "example.test/m/a.Test"
    plain.has([at + "Pass", at + "Parts/good", at + "Nested"], [at + "Parts", at + "Parts/bad"],
              [at + "Skip"], ["example.test/m/broken"])
    bad = plain.cases[at + "Parts/bad"]
    assert bad["family"] == at + "Parts"
    assert "the reason" in bad["output"] and "other" not in bad["output"]
    assert "undefined" in plain.cases["example.test/m/broken"]["output"]
    exits.has(failed=["example.test/m/exit.TestExit"], problem="no result for")
    none.has()
    assert not terse.report


def test_cargo(world):
    files = {
        "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
        "src/lib.rs": """
            /// ```
            /// calc::add();
            /// ```
            pub fn add() {}
            #[test] fn passes() {}
            #[test] fn fails() { println!("test fails ... ok"); panic!("the reason") }
            #[test] #[ignore] fn skips() {}
            #[test] #[should_panic] fn panics() { panic!() }
            """,
        "tests/exit.rs": "#[test] fn exits() { std::process::exit(0) }",
    }
    rustc = program("rustc", "rust")
    root = subprocess.check_output([rustc, "--print", "sysroot"], text=True).strip()
    plain, noisy, exits = tell(
        world, files, "cargo test --offline --lib; cargo test --offline --doc",
        "cargo test --offline --lib -- --nocapture --test-threads=1",
        "cargo test --offline --test exit -- --test-threads=2", folders=[f"{root}/bin"])
    at = "calc src/lib.rs > "
    plain.has([at + "passes", at + "panics", "calc doc > src/lib.rs - add"], [at + "fails"],
              [at + "skips"])
    assert "the reason" in plain.cases[at + "fails"]["output"]
    noisy.has([at + "passes", at + "panics"], [at + "fails"], [at + "skips"])
    exits.has(problem="Cargo ended before")


SCRIPTS = {"pass.sh": "#!/bin/sh\necho 1..1; echo not ok 1 - stray\n",
           "fail.sh": "#!/bin/sh\necho the reason; exit 1\n", "skip.sh": "#!/bin/sh\nexit 77\n"}


def test_build_systems(world):
    files = {
        **SCRIPTS, "test_red.py": "def test_red(): assert False",
        "CMakeLists.txt": """
            cmake_minimum_required(VERSION 3.20)
            project(p NONE)
            enable_testing()
            foreach(name pass fail skip)
              add_test(NAME ${name} COMMAND sh ${CMAKE_SOURCE_DIR}/${name}.sh)
            endforeach()
            add_test(NAME nested COMMAND pytest ${CMAKE_SOURCE_DIR}/test_red.py)
            set_tests_properties(skip PROPERTIES SKIP_RETURN_CODE 77)
            set_tests_properties(nested PROPERTIES WILL_FAIL ON)
            """,
        "meson.build": """
            project('p')
            foreach name : ['pass', 'fail', 'skip']
              test(name, find_program('sh'), args: files(name + '.sh'))
            endforeach
            """,
        "old/meson-logs/testlog.junit.xml": '<testsuite><testcase name="forged"/></testsuite>',
        "configure.ac": "AC_INIT([p], [1])\nAM_INIT_AUTOMAKE([foreign])\n"
                        "AC_CONFIG_FILES([Makefile sub/Makefile])\nAC_OUTPUT\n",
        "Makefile.am": "SUBDIRS = sub\nTESTS = pass.sh fail.sh skip.sh\nLOG_COMPILER = sh\n",
        "sub/Makefile.am": "TESTS = pass.sh\nLOG_COMPILER = sh\n", "sub/pass.sh": "",
    }
    ctest, none, meson, automake = tell(
        world, files, "cmake -B c >/dev/null && ctest --test-dir c --output-on-failure",
        "ctest --test-dir c -R nothing", "meson setup m >/dev/null && meson test -C m",
        "autoreconf -i && ./configure -q && make check -k VERBOSE=1")
    ctest.has(["pass", "nested"], ["fail"], ["skip"])
    none.has()
    meson.has(["pass"], ["fail"], ["skip"])
    automake.has(["pass.sh", "sub/pass.sh"], ["fail.sh"], ["skip.sh"])
    for case in ctest.cases["fail"], meson.cases["fail"], automake.cases["fail.sh"]:
        assert "the reason" in case["output"]


def test_phpunit(world):
    files = {
        "ATest.php": """
            <?php
            class ATest extends PHPUnit\\Framework\\TestCase {
                static function numbers() { return [[1], [2]]; }
                /** @dataProvider numbers */
                function testOne($n) { $this->assertSame(1, $n, 'the reason'); }
                function testSkip() { $this->markTestSkipped(); }
            }
            """,
        "ExitTest.php": "<?php class ExitTest extends PHPUnit\\Framework\\TestCase "
                        "{ function testExit() { exit(0); } }",
    }
    plain, exits, version = tell(
        world, files, {"run": "phpunit --log-junit out/own.xml ATest.php", "report": "out/*.xml"},
        "phpunit ExitTest.php", "phpunit --version")
    at = "ATest::testOne with data set "
    plain.has([at + "#0"], [at + "#1"], ["ATest::testSkip"])
    case = plain.cases[at + "#1"]
    assert (case["family"], case["file"]) == ("ATest::testOne", "ATest.php")
    assert "the reason" in case["output"]
    exits.has(problem="PHPUnit ended before")
    assert not version.report


def test_tap_on_the_console(world):
    world.policy(sandbox={"bind": [str(MODULES.resolve())]})
    files = {
        "a.bats": """
            @test "passes" { true; }
            @test "fails" { echo the reason; false; }
            @test "skips" { skip; }
            """,
        "a.js": f"""
            const test = require('{MODULES.resolve()}/tape');
            test('sums', (t) => {{ t.equal(1, 1); t.equal(1, 2, 'two'); t.end(); }});
            """,
    }
    bats, tape, short, stray = tell(
        world, files, "bats a.bats", "node a.js", "echo 1..2; echo ok 1 - one",
        "echo not ok; echo not ok 1 - a; echo '--- FAIL: TestA (0.00s)'; echo 'FAIL: a'; "
        "echo running 3 tests; printf end", folders=[TOOLS / "node22/bin"])
    bats.has(["passes"], ["fails"], ["skips"])
    assert "the reason" in bats.cases["fails"]["output"]
    tape.has(["sums > should be strictly equal"], ["sums > two"])
    short.has(["one"], problem="plans 2 tests, and has 1")
    assert not stray.report and stray.output.endswith("tests\nend")


def junit(name):
    return f'<testsuite><testcase classname="a.B" name="{name}"/></testsuite>'


@pytest.mark.parametrize("sandbox", [None, "off"])
def test_report_files(world, sandbox):
    (world.root / "tmp").mkdir()
    world.env["TMPDIR"] = str(world.root / "tmp")
    world.policy(sandbox=sandbox)
    files = {"one.txt": junit("one"), "out/forged.xml": junit("forged"), "pom.xml": "",
             "m/target/surefire-reports/TEST-old.xml": junit("old"), "build.gradle": "",
             "a.sln": "", "trx.txt": '<TestRun><Results><UnitTestResult testName="N.C.M" '
                                     'outcome="Passed"/></Results></TestRun>',
             "test_a.py": "def test_a(): pass"}
    deep, missing, linked, empty, copy, found, slow = tell(
        world, files,
        {"run": "mkdir -p 'out/a b/c' && cp one.txt 'out/a b/c/x.xml' && "
                "printf 'ok - two\\n1..1\\n' > out/tap.xml", "report": "out/**/*.xml"},
        {"run": "true", "report": "out/**"},
        {"run": "ln -s one.txt link.xml", "report": "link.xml"},
        {"run": ": > empty.xml", "report": "empty.xml"},
        {"run": "pytest --junitxml=own.xml", "report": "own.xml"},
        "mkdir -p build/test-results/test t/TestResults && cp trx.txt t/TestResults/a.trx && "
        "cp one.txt m/target/surefire-reports/TEST-a.xml && "
        "cp one.txt build/test-results/test/TEST-a.xml",
        {"run": "echo 1..1; echo ok 1 - one; sleep 600", "timeout": "2s"})
    deep.has(["a.B.one", "two"])
    missing.has(problem="no file that matches `out/**`")
    linked.has(problem="no file that matches")
    empty.has(problem="empty.xml is empty")
    copy.has(["test_a.py::test_a"])
    found.has(["a.B.one", "a.B.one #2", "N.C.M"])
    slow.has(["one"], problem="was stopped")
    assert list((world.root / "tmp").glob("rfsm-*")) == []


@pytest.mark.parametrize("place", ["container", "target"])
def test_other_places(world, tmp_path_factory, place):
    podman = Podman(tmp_path_factory.mktemp("pod"))
    world.env.update(podman.env)
    (world.root / "lab").mkdir()
    sshd = Sshd(world.root / "lab", {})
    target = {"host": "lab", "root": str(sshd.home / "it's"), "ssh_config": str(sshd.config)}
    world.policy(targets={"lab": target},
                 container={"image": IMAGE, "allow": ["sh"]} if place == "container" else None)
    # The image has busybox, with few of its names.
    world.commit({"one.txt": junit("one"), "test_a.py": "def test_a(): pass", "check.sh": """
        cat one.txt > a.xml; echo 1..1 >&2; echo ok 1 - two; ! command -v pytest || pytest"""})
    world.configure(tests=[{"run": "sh check.sh", "report": "**/*.xml"}])
    try:
        run = world.run("--workflow", "quick", *(["--target", "lab"] if place == "target" else []))
    finally:
        sshd.cut()
    Told(world.notes(run, "command")[-1]).has(
        ["a.B.one", "two"] + ["test_a.py::test_a"] * (place == "target"))
