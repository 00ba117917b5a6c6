"""Tests start from the base's build, and end as they would from nothing."""
import random
import subprocess

import pytest

# It forgets every header, and takes whatever sources there are.
SLOPPY = """OBJECTS := $(patsubst %.c,%.o,$(wildcard src/*.c))
test: program
\t./program | cmp - expected
program: $(OBJECTS)
\tcc -o $@ $(OBJECTS)
%.o: %.c
\tcc $(FLAGS) -c -o $@ $<
"""
CAREFUL = SLOPPY + "FLAGS += -MMD\n-include $(OBJECTS:.o=.d)\n"
HALF_CAREFUL = SLOPPY + "FLAGS += -MMD\n-include src/one.d\n"

SOURCES = {
    ".gitignore": "*.o\n*.d\nprogram\n",
    "expected": "3\n",
    "src/value.h": "#ifndef VALUE\n#define VALUE 1\n#endif\n",
    "src/one.c": '#include "value.h"\nint one(void) { return 1; }\n',
    "src/two.c": '#include "value.h"\nint two(void) { return VALUE + 1; }\n',
    "src/main.c": '#include <stdio.h>\nint one(void), two(void);\n'
                  'int main(void) { printf("%d\\n", one() + two()); }\n',
}
COMMENT = "echo '/* more */' >> src/one.c"
BREAK_HEADER = "sed -i 's/VALUE 1/VALUE 2/' src/value.h"


def make(world, makefile, tests=("make",), **keys):
    world.commit({**SOURCES, "Makefile": makefile})
    world.configure(tests=list(tests), **keys)


def run(world, writer, purpose="test"):
    """The note of the first test command on the change, or with another purpose."""
    world.writer(writer)
    done = world.run("--workflow", "quick", "--rounds", 1, expect=None)
    return next(note for note in world.notes(done, "command") if note["purpose"] == purpose)


def compiled(note):
    return sorted(line.split()[-1] for line in note["output"].splitlines() if " -c " in line)


def test_only_the_new_work_is_done_in_a_round_for_the_writer_and_on_a_later_base(world):
    make(world, CAREFUL)
    note = run(world, f"make -q program && {COMMENT}")
    assert (note["ok"], note["warm"], compiled(note)) == (True, True, ["src/one.c"])
    note = run(world, "echo >> src/value.h")
    assert (note["ok"], note["warm"], compiled(note)) == (True, True, ["src/one.c", "src/two.c"])
    world.commit({"src/two.c": "int two(void) { return 2; }\n"})
    assert compiled(run(world, COMMENT, "baseline")) == ["src/two.c"]
    assert compiled(run(world, COMMENT)) == ["src/one.c"]
    note = run(world, "echo 'int three;' > src/three.c; echo text > NEWS.md")
    assert (note["ok"], note["warm"], compiled(note)) == (True, True, ["src/three.c"])


@pytest.mark.parametrize("makefile, writer, cause", [
    (SLOPPY, BREAK_HEADER, "src/value.h"),
    (HALF_CAREFUL, BREAK_HEADER, "src/value.h"),
    (CAREFUL, "rm src/two.c", "src/two.c"),
    (CAREFUL, "echo 'FLAGS += -DVALUE=2' >> Makefile", "Makefile"),
    (CAREFUL + "FLAGS += -Isrc\n", "echo '#error' > src/stdio.h", "stdio.h"),
    (CAREFUL.replace("program: $(OBJECTS)", "program: src/main.o | $(OBJECTS)"),
     "sed -i 's/return 1/return 2/' src/one.c", "src/one.o"),
    (HALF_CAREFUL, f"{BREAK_HEADER}; echo '#include \"value.h\"' > src/new.c", "src/value.h"),
    (CAREFUL + "src/two.o: FLAGS =\n", BREAK_HEADER, "src/value.h"),
    ("program: src/*.c\n\tcc -o $@ $^ && ./$@ | cmp - expected\n", "echo 4 > expected", "expected"),
    ("all: libtwo.so program\nprogram:\n\tcc -o $@ src/main.c src/one.c -L. -ltwo\n"
     "libtwo.so: src/two.c\n\tcc -shared -o $@ $<\n", "echo > src/two.c", "libtwo.so"),
], ids=["header", "header of one", "deleted", "flags", "shadow", "link", "new reader",
        "no dependencies", "test in a recipe", "shared library"])
def test_what_the_build_tool_overlooks_makes_the_build_cold(world, makefile, writer, cause):
    make(world, makefile)
    note = run(world, writer)
    assert (note["ok"], note["cold"], "warm" in note) == (False, cause, False)


def test_a_failure_that_names_no_test_is_confirmed_cold(world):
    make(world, CAREFUL.replace("$@ $(OBJECTS)\n", "$@ $(OBJECTS) && ln -s $@ link.so\n"))
    note = run(world, COMMENT)
    assert (note["ok"], note["cold"]) == (True, ".")


def test_a_red_base_lends_no_build_that_fails_for_another_reason(world):
    make(world, CAREFUL, ["mkdir out && cc -o out/program src/*.c && out/program | grep 4"])
    assert run(world, "sed -i 's/return 1/return 2/' src/one.c")["ok"]


def test_a_command_that_cannot_run_twice_is_run_cold(world):
    make(world, CAREFUL, ["mkdir build && cc -o build/program src/*.c && build/program"])
    for note in run(world, COMMENT), run(world, COMMENT):
        assert note["ok"] and "warm" not in note


def test_a_build_that_passes_only_the_second_time_stays_red(world):
    make(world, CAREFUL, ["test -e program; first=$?; make && exit $first"])
    assert not run(world, COMMENT)["ok"]


def test_no_result_of_the_bases_tests_is_kept(world):
    make(world, CAREFUL.replace("test: program", "passed: program").replace(
        "expected\n", "expected && touch passed\n"))
    assert not run(world, "echo 4 > expected")["ok"]


def test_declared_inputs_take_the_place_of_watching(world):
    world.commit({".gitignore": "out\n", "a.src": "a\n", "b.src": "b\n", "rules": "1\n",
                  "Makefile": "all: out/a out/b\nout/%: %.src\n\tmkdir -p out; cp $< $@\n"})
    world.configure(tests=[{"run": "make", "inputs": ["rules"]}])
    assert run(world, "echo more >> a.src")["output"].count("cp ") == 1
    assert run(world, "echo 2 > rules")["output"].count("cp ") == 2


def test_the_reviewer_sees_no_build_and_the_writer_delivers_none(world):
    make(world, CAREFUL)
    world.commit({".gitignore": "*.d\n"})
    world.reviewer("test ! -e src/one.d || exit 1\n" + (world.root / "agents/reviewer").read_text())
    world.writer(f"test -e src/one.d && {COMMENT}; echo 42 > answer.txt")
    assert world.run()["changed"] == ["answer.txt", "src/one.c"]


@pytest.mark.parametrize("name, test", [
    ("secret.h", "make FLAGS='-include secret.h'"),
    ("secret.py", "python3 -c 'import secret'"),
    ("secret.txt", "cp secret.txt ~/.cache/pip/"),
])
def test_nothing_made_from_a_copied_file_reaches_the_writer(world, name, test):
    make(world, CAREFUL, [test], setup=["true"], copy=[name])
    world.commit({".gitignore": "*.o\nprogram\n__pycache__\nsecret.*\n"})
    world.rfsm("trust", "--yes")
    world.write(name, ("static char *volatile " if name == "secret.h" else "") + 'a = "sesame";\n')
    for _ in range(2):
        assert run(world, f"grep -rs sesame . ~ || {COMMENT}")["ok"]
        world.commit({})


def test_the_bases_build_is_not_delivered_once_git_stops_ignoring_it(world):
    make(world, CAREFUL)
    world.writer("sed -i /program/d .gitignore")
    assert world.run("--workflow", "quick")["changed"] == [".gitignore"]


def test_no_coverage_of_the_bases_tests_is_kept(world):
    make(world, CAREFUL, ['test -z "$(find . -name "*.gcda")" && mkdir -p CMakeFiles && '
                          "cc --coverage -o CMakeFiles/program src/*.c && CMakeFiles/program"])
    note = run(world, "echo more >> README.md")
    assert note["ok"] and note["warm"]


def test_python_does_not_take_its_old_bytecode_for_an_edit_of_the_same_size(world):
    world.commit({".gitignore": "__pycache__\n", "thing.py": "VALUE = 1\n", "gone/a.py": "\n"})
    world.configure(tests=["ls; python3 -c 'import gone.a, thing; assert thing.VALUE == 1'"])
    note = run(world, "echo 'VALUE = 2' > thing.py")
    assert (note["ok"], note["warm"]) == (False, True)
    assert "gone" not in run(world, "rm -r gone")["output"].splitlines()


def test_cmake_builds_one_file_again(world):
    world.commit({**SOURCES, "CMakeLists.txt": """cmake_minimum_required(VERSION 3.16)
project(sum C)
add_library(parts src/one.c src/two.c)
add_executable(program src/main.c)
target_link_libraries(program parts)
enable_testing()
add_test(NAME sum COMMAND sh -c "./program | grep -x 3")
""", ".rfsm/config.yaml": None})
    note = run(world, COMMENT)
    assert (note["ok"], note["warm"], note["output"].count("Building C")) == (True, True, 1)
    note = run(world, BREAK_HEADER)
    assert (note["ok"], note["warm"], note["output"].count("Building C")) == (False, True, 2)


EDITS = [COMMENT, BREAK_HEADER, "echo >> src/value.h", "rm -f src/two.c", "echo 4 > expected",
         "sed -i 's/return 1/return 2/' src/one.c", "echo 'int one;' > src/again.c",
         "mv src/one.c src/first.c", "echo 'FLAGS += -DVALUE=2' >> Makefile", "echo x >> README.md",
         "rm -f src/value.h"]


@pytest.mark.parametrize("seed, makefile", enumerate([SLOPPY, HALF_CAREFUL, CAREFUL]),
                         ids=["sloppy", "half", "careful"])
def test_any_change_ends_as_in_a_fresh_clone(world, seed, makefile):
    choose = random.Random(seed)
    make(world, makefile)
    for step in range(6):
        edit = "; ".join(choose.sample(EDITS, 2)) + f"; echo {step} >> README.md"
        clone = world.root / f"clone-{step}"
        world.git("clone", "-q", ".", clone)
        cold = subprocess.run(f"{edit}; make", shell=True, cwd=clone, capture_output=True)
        assert run(world, edit)["exit"] == cold.returncode, edit
        if cold.returncode == 0:
            subprocess.run(edit, shell=True, cwd=world.repo, capture_output=True)
            world.commit({})
