"""One small project for each runner: `add` and `neg`, with a test of each."""
import json
import shlex
import subprocess
from dataclasses import dataclass, field, replace
from pathlib import Path

from world import TOOLS, tool

MODULES = TOOLS / "runners/node_modules"


def folder_of(name):
    """Where a program lies. rustup's stand-ins need the user's home."""
    path = next(TOOLS.glob(f"*/bin/{name}"), None) or Path(tool(name))
    if name == "rustc":
        return Path(subprocess.check_output([path, "--print", "sysroot"], text=True).strip(), "bin")
    return path.parent


@dataclass
class Project:
    files: dict
    source: str  # holds `a + b`
    tests: str   # holds `old_test`
    programs: list = field(default_factory=list)

    def edited(self, *edits):
        """The files that differ after these edits: {path: text, None, or (old, new)}."""
        files = {}
        for path, edit in (pair for each in edits for pair in each.items()):
            if isinstance(edit, tuple):
                text = files.get(path, self.files.get(path))
                assert edit[0] in text, (path, edit[0])
                edit = text.replace(*edit)
            files[path] = edit
        return files

    def having(self, *edits):
        """The project that these edits make."""
        files = {**self.files, **self.edited(*edits)}
        return replace(self, files={path: text for path, text in files.items() if text is not None})

    @property
    def broken(self):
        return {self.source: ("a + b", "a - b")}

    @property
    def touched(self):
        return {self.source: ("a + b", "b + a")}

    def install(self, world, *edits):
        """Commits it, with no config unless it has its own."""
        world.env["PATH"] = ":".join([*map(str, map(folder_of, self.programs)), world.env["PATH"]])
        if "node" in self.programs:
            world.env["PATH"] += f":{MODULES}/.bin"
            world.policy(sandbox={"bind": [str(MODULES)] if MODULES.exists() else []})
        world.commit({".rfsm/config.yaml": None, "check.sh": None, **self.files,
                      **self.edited(*edits)})

    def script(self, *edits):
        """A writer's script that makes these edits."""
        lines = []
        for path, text in self.edited(*edits).items():
            name = shlex.quote(path)
            lines.append(f"rm -f {name}" if text is None else
                         f"mkdir -p $(dirname {name}); printf %s {shlex.quote(text)} > {name}")
            if text and text.startswith("#!"):
                lines.append(f"chmod +x {name}")
        return "\n".join(lines)

    def attempt(self, world, *edits, order=None, rounds=1):
        world.writer(self.script(*edits))
        return world.run("--rounds", rounds, order=order, expect=None)


def fates(run):
    return {test["name"]: test["fate"] for test in run["test_fates"]}


PY_ADD = "def test_add():\n    assert add(1, 2) == 3\n\n\n"
PY_SOURCE = "def add(a, b):\n    return a + b\n\n\ndef neg(a):\n    return -a\n"
PYTEST = Project({
    "calc.py": PY_SOURCE,
    "tests/test_calc.py": f"import pytest\nfrom calc import add, neg\n\n\n{PY_ADD}"
                          "def test_neg():\n    assert neg(1) == -1\n",
    "pyproject.toml": '[project]\nname = "calc"\nversion = "1.0"\n',
    ".gitignore": "__pycache__\n.pytest_cache\n",
    ".rfsm/config.yaml": "tests: [python3 -m pytest]\n",
}, "calc.py", "tests/test_calc.py")

UNIT_ADD = "    def test_add(self):\n        self.assertEqual(add(1, 2), 3)\n\n"
UNITTEST = Project({
    "calc.py": PY_SOURCE,
    "test_calc.py": "import unittest\nfrom calc import add, neg\n\n\n"
                    f"class Calc(unittest.TestCase):\n{UNIT_ADD}"
                    "    def test_neg(self):\n        self.assertEqual(neg(1), -1)\n",
    ".gitignore": "__pycache__\n",
    ".rfsm/config.yaml": "tests: [python3 -m unittest]\n",
}, "calc.py", "test_calc.py")

JS_ADD = "test('adds', () => assert.equal(add(1, 2), 3));\n"
NODE = Project({
    "calc.js": "exports.add = (a, b) => a + b;\nexports.neg = a => -a;\n",
    "test/calc.test.js": "const test = require('node:test'), assert = require('assert');\n"
                         f"const {{add, neg}} = require('../calc');\n{JS_ADD}"
                         "test('negates', () => assert.equal(neg(1), -1));\n",
    "package.json": json.dumps({"name": "calc", "version": "1.0.0",
                                "scripts": {"test": "node --test"}}, indent=2),
    ".rfsm/config.yaml": "setup: []\ntests: [npm test]\n",
}, "calc.js", "test/calc.test.js", ["node"])

SNAPSHOT = "test/__snapshots__/calc.test.js.snap"
JEST = NODE.having({
    "package.json": ("node --test", "jest"),
    "jest.config.js": "module.exports = {setupFilesAfterEnv: ['./config/setup.js']};\n",
    "config/setup.js": "\n",
    NODE.tests: "const {add} = require('../calc');\n"
                "test('adds', () => expect(add(1, 2)).toMatchSnapshot());\n",
    SNAPSHOT: "// Jest Snapshot v1, https://jestjs.io/docs/snapshot-testing\n\n"
              "exports[`adds 1`] = `3`;\n",
})
MOCHA = NODE.having({"package.json": ("node --test", "mocha"),
                     NODE.tests: ("require('node:test')", "it")},
                    {"package.json": ('"scripts"', '"mocha": {"timeout": 9000},\n  "scripts"')})

GO_ADD = 'func TestAdd(t *testing.T) {\n\tif Add(1, 2) != 3 {\n\t\tt.Fatal("not 3")\n\t}\n}\n'
GO = Project({
    "go.mod": "module calc\n\ngo 1.18\n",
    "calc.go": "package calc\n\nfunc Add(a, b int) int { return a + b }\n"
               "func Neg(a int) int { return -a }\n",
    "calc_test.go": f'package calc\n\nimport "testing"\n\n{GO_ADD}'
                    "func TestNeg(t *testing.T) {\n\tif Neg(1) != -1 {\n\t\tt.Fail()\n\t}\n}\n",
    ".rfsm/config.yaml": "setup: []\ntests: [go test -vet=off ./...]\n",
}, "calc.go", "calc_test.go", ["go"])

RUST_ADD = '    #[test]\n    fn adds() {\n        assert_eq!(add(1, 2), 3, "{}", \'}\');\n    }\n'
CARGO = Project({
    "Cargo.toml": '[package]\nname = "calc"\nversion = "1.0.0"\nedition = "2021"\n',
    "src/lib.rs": "pub fn add(a: i32, b: i32) -> i32 { a + b }\npub fn neg(a: i32) -> i32 { -a }\n"
                  f"\n#[cfg(test)]\nmod tests {{\n    use super::*;\n{RUST_ADD}"
                  "    #[test]\n    fn negates() { assert_eq!(neg(1), -1); }\n}\n",
    ".gitignore": "target\nCargo.lock\n",
    ".rfsm/config.yaml": "setup: []\ntests: [cargo test --offline]\n",
}, "src/lib.rs", "src/lib.rs", ["rustc"])

C_FILES = {
    "calc.c": "int add(int a, int b) { return a + b; }\nint neg(int a) { return -a; }\n",
    "tests/add.c": "#include <assert.h>\nint add(int, int);\n"
                   "int main(void) { assert(add(1, 2) == 3); }\n",
    "tests/neg.c": "int neg(int);\nint main(void) { return neg(1) != -1; }\n",
}
CMAKE_ADD = "add_test(NAME adds COMMAND add)\n"
CMAKE = Project({
    **C_FILES,
    "CMakeLists.txt": "cmake_minimum_required(VERSION 3.10)\n"
                      "project(calc VERSION 1.0 LANGUAGES C)\n"
                      "enable_testing()\nadd_library(calc calc.c)\nlink_libraries(calc)\n"
                      "add_executable(add tests/add.c)\nadd_executable(neg tests/neg.c)\n"
                      f"{CMAKE_ADD}add_test(NAME negates COMMAND neg)\n",
}, "calc.c", "tests/add.c")

MAKE = Project({
    **C_FILES,
    "Makefile": "SOURCES = calc.c\n\ntest: add neg\n\t./add\n\tsh scripts/check-neg.sh\n\n"
                "%: tests/%.c $(SOURCES)\n\t$(CC) $(CFLAGS) -o $@ $^\n",
    "scripts/check-neg.sh": "./neg\n",
}, "calc.c", "tests/add.c")

MESON = Project({
    **C_FILES,
    "meson.build": "project('calc', 'c')\nlib = static_library('calc', 'calc.c')\n"
                   "test('adds', executable('add', 'tests/add.c', link_with: lib))\n"
                   "test('negates', executable('neg', 'tests/neg.c', link_with: lib))\n",
}, "calc.c", "tests/add.c")

BATS = Project({
    "calc.sh": "a=$1 b=$2; echo $((a + b))\n",
    "test/calc.bats": "load ../support/same\n@test adds {\n  same $(sh calc.sh 1 2) 3\n}\n",
    "support/same.bash": 'same() { [ "$1" = "$2" ]; }\n',
    ".rfsm/config.yaml": "tests: [bats test]\n",
}, "calc.sh", "test/calc.bats")

PROJECTS = {"pytest": PYTEST, "unittest": UNITTEST, "node": NODE, "go": GO, "cargo": CARGO,
            "cmake": CMAKE, "make": MAKE}
