"""What a snapshot leaves out is named, and what is too large or cannot be read is never stored."""
import os

import pytest

from world import RIGHT, WRONG_THEN_RIGHT, verdict


def test_left_out_files_are_named_and_build_output_is_counted(world):
    world.commit({".gitignore": "build/\n*.o\n*.local\nlib/\n", "src/a.c": "\n"})
    world.configure(setup=["mkdir -p vendor build; touch vendor/theirs build/theirs"])
    world.writer(f"""[ $RFSM_ROUND = 1 ] || grep -q 'no test sees them.*lib/helper.py' || exit 1
        {WRONG_THEN_RIGHT}; mkdir -p lib; touch lib/helper.py vendor/mine src/site.local
        for n in $(seq 200); do touch build/$n.x$n src/$n.o; done""")
    world.reviewer(f"grep -q lib/helper.py || exit 1\n{verdict()}")
    done = world.rfsm("run", world.order(), "--yes")
    names = "lib/helper.py, vendor/mine, build/ (200 files), src/site.local, src/*.o (200 files)"
    run = world.json("status")
    assert run["rounds"] == 2 and run["notices"][-1].endswith(f": {names}")
    assert names in done.stdout and "vendor/mine" in open(run["result"]).read()


def test_nothing_is_named_once_it_is_gone(world):
    world.commit({".gitignore": "*.local\n"})
    world.writer(f"{WRONG_THEN_RIGHT}; rm a.local || touch a.local")
    assert world.run()["notices"] == []


@pytest.mark.parametrize("move", ["mv notes/a.txt private/b.txt", "mv notes private/",
                                  "mv notes/a.txt private/b.md; echo more >> private/b.md"])
def test_in_place_deletes_no_file_that_has_only_moved_out_of_sight(world, move):
    world.commit({".gitignore": "private/\n"})
    notes = world.write("notes/a.txt", "my only copy\n")
    world.writer(f"mkdir private; {move}")
    done = world.rfsm("run", world.order(), "--yes", "--in-place", "--rounds", 1, expect=4)
    assert "notes/a.txt has moved to private/" in done.stdout and notes.exists()


def test_in_place_delivers_a_move_that_is_also_built(world):
    world.commit({".gitignore": "dist/\n", "a/util.js": "code\n", "index.js": "old\n"})
    world.writer("mv a b; rm index.js; mkdir dist; cp b/util.js dist/; echo other > dist/index.js")
    assert world.run("--in-place")["changed"] == ["a/util.js", "b/util.js", "index.js"]


def stored_bytes(world):
    return sum(path.stat().st_size for path in world.state.glob("stores/**/*") if path.is_file())


@pytest.mark.parametrize("name", ["large", "README.md"])
def test_an_oversized_change_is_refused_before_it_is_stored(world, name):
    world.writer(f"{RIGHT}; head -c 65M /dev/urandom > {name}")
    run = world.run("--rounds", 1, expect=4)
    assert (run["reason"], run["changed"]) == ("change_unreviewable", ["answer.txt"])
    assert stored_bytes(world) < 1 << 20
    assert name in world.json("clean", expect=1)["kept"][0]["message"]
    world.rfsm("clean", "--force")
    assert not list(world.state.glob("runs/*/work"))


def test_a_large_file_counts_only_if_its_content_has_changed(world):
    world.commit({"large": bytes(65 << 20)})
    world.writer(f"{RIGHT}; touch large")
    world.run()
    world.writer("head -c 65M /dev/urandom > large")
    assert world.run("--rounds", 1, expect=4)["reason"] == "change_unreviewable"
    assert stored_bytes(world) < 1 << 20


def test_a_file_of_many_lines_takes_little_memory(world):
    world.commit({"edited": "a\n" * 3_000_000})
    world.writer("yes | head -c 20000000 > lines; sed -i 1500000s/a/b/ edited")
    done, megabytes = world.weigh("run", world.order(), "--yes")
    assert done.returncode == 0 and megabytes < 300, done.stderr
    assert [(file["added"], file["removed"]) for file in world.notes(None, "candidate")[0]["files"]
            ] == [(1, 1), (10_000_000, 0)]
    assert world.json("replay")["ok"]


@pytest.mark.parametrize("path", [".gitignore", ".gitattributes", "new/.gitignore",
                                  "sub/.gitattributes", "nested/.git/HEAD"])
def test_a_pipe_with_the_name_of_a_git_file_hangs_nothing(world, path):
    world.commit({"sub/file": "x\n"})
    world.writer(f"{RIGHT}; git init -q nested; mkdir new; rm -f {path}; mkfifo {path}\n"
                 "echo y | tee sub/file new/file nested/file")
    assert world.run()["changed"] == ["answer.txt", "nested/file", "new/file", "sub/file"]


def test_such_a_pipe_from_setup_hangs_nothing(world):
    world.configure(setup=["[ ! -e answer.txt ] || mkfifo .gitignore"])
    assert world.run()["tests"] == "passed"


def test_such_a_pipe_in_the_users_folder_is_refused(world):
    world.commit({"sub/file": "x\n"})
    world.writer("echo y > sub/file")
    world.run()
    for name in ".gitattributes", ".gitignore":
        os.mkfifo(world.repo / "sub" / name)
    for args in ["run", world.order()], ["run", world.order(), "--in-place"], ["apply"]:
        assert "is a pipe" in world.rfsm(*args, expect=2).stderr
