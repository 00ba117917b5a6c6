"""Set-up runs once for a base, and again only where a change bears on it."""
import json
import os
import subprocess

import pytest

from world import RFSM, RIGHT, TIMEOUT, tool

FILES = {".gitignore": "out/\n", "lock": "one\n", "src/code": "1\n", "parts/one": "1\n",
         "web/lock": "one\n", "web/src/page": "1\n"}
INSTALL = "mkdir -p out; cp lock out/; echo installed > ~/mark"
EDIT = "echo more >> src/code"


def setups(world, run):
    """The place in the config of each set-up command that the run started."""
    return [note["index"] for note in world.notes(run, "command") if note["purpose"] == "setup"]


def run(world, writer=EDIT, *args, **options):
    world.writer(writer)
    return world.run("--workflow", "quick", "--rounds", 1, *args, **options)


def kept(world, prefix=""):
    return sorted(path.name.split("~")[0] for path in world.state.glob(f"caches/*/{prefix}*~*"))


@pytest.fixture
def project(world):
    world.commit(FILES)
    world.configure(setup=[INSTALL], tests=["cmp lock out/lock && grep installed ~/mark"])
    return world


def test_one_setup_serves_the_writer_the_tests_and_later_runs(project):
    writer = f"cmp lock out/lock && grep installed ~/mark && {EDIT}"
    assert setups(project, run(project, writer)) == [0]
    again = run(project, writer)
    assert [note["purpose"] for note in project.notes(again, "command")] == ["test"]


def test_a_later_base_starts_from_the_last_one(project):
    run(project)
    project.commit({"src/code": "2\n"})
    assert setups(project, run(project)) == []
    project.commit({"lock": "two\n"})
    assert setups(project, run(project)) == [0]


@pytest.mark.parametrize("setup, writer, again", [
    ("cp lock out/", "echo two > lock", True),
    ("cp lock out/", "echo new > src/new; rm web/src/page", False),
    ("cp parts/* out/", "echo 2 > parts/two", True),
    ("cp -r parts out/", "mkdir parts/a; echo 2 > parts/a/two", True),
    ("[ ! -e src/extra ] || touch out/extra", "touch src/extra", True),
    ("cp web/patches/* out/ || true", "mkdir web/patches; touch web/patches/a", True),
    ("test ! -e src/code.js", "mkdir src/a; touch src/a/code.js NEWS.md", False),
    ("ln src/code out/", EDIT, True),
    ("test -x src/code || touch out/plain", "chmod +x src/code", True),
    ("git log -1 > out/version", EDIT, True),
    ({"run": "cat src/code", "inputs": ["/lock"]}, EDIT, False),
    ({"run": "true", "inputs": ["src/**"]}, EDIT, True),
])
def test_a_command_runs_again_if_the_change_bears_on_it(world, setup, writer, again):
    world.commit(FILES)
    world.configure(setup=["mkdir out", setup], tests=["true"])
    assert setups(world, run(world, writer)).count(1) == 1 + again


def test_a_command_that_makes_the_same_spares_those_after_it(world):
    world.commit(FILES)
    world.configure(setup=["mkdir out; head -1 src/code > out/first", "cp out/first out/second"],
                    tests=["head -1 src/code | cmp - out/second"])
    assert setups(world, run(world)) == [0, 1, 0]
    assert setups(world, run(world, "echo 2 > src/code")) == [0, 1]


def test_empty_and_unreadable_files_are_kept_as_they_are(world):
    world.commit(FILES)
    files = "out/empty out/shut ~/.cache/pip/empty"
    world.configure(setup=[f"mkdir out; touch {files}; chmod 444 {files}; echo x > out/x; "
                           "mv -f out/x out/shut; chmod 0 out/shut"],
                    tests=[f"stat -c %a {files}"])
    world.writer(EDIT)
    subprocess.run([tool("unshare"), "--map-user=1000", "--map-group=1000", RFSM, "run",
                    world.order(), "--yes", "--workflow", "quick"], cwd=world.repo, env=world.env,
                   timeout=TIMEOUT, check=True)
    assert world.notes(None, "command")[-1]["output"].split() == ["444", "0", "444"]


def test_a_change_in_a_cache_reaches_the_commands_after_it(world):
    world.commit(FILES)
    world.configure(setup=["cp src/code ~/.cache/pip/", "mkdir out; cp ~/.cache/pip/code out/"],
                    tests=["cmp src/code out/code"])
    assert run(world)["tests"] == "passed"


def test_nothing_that_an_agent_or_a_candidate_leaves_reaches_a_later_run(project):
    spoil = ("for d in . out src ~ ~/.cache ~/.cache/pip .git; do mkdir -p $d; touch $d/poison; "
             "done; chmod 777 src; cp -p out/lock old; echo two > out/lock; "
             "touch -r old out/lock; rm old")
    clean = ('cmp lock out/lock && test -z "$(find . ~ -name poison)" && '
             "grep -qx 1 parts/one && test $(stat -c %a src) != 777")
    project.commit({".gitignore": "out/\npoison\n", "test.sh": f"{clean}\n"})
    project.configure(setup=[INSTALL], tests=["sh test.sh"])
    run(project, f"echo '{spoil}' >> test.sh; echo 2 > parts/two; {spoil}", expect=None)
    assert not list(project.state.glob("caches/**/poison"))
    project.reviewer(f"{clean} || exit 1\n" + (project.root / "agents/reviewer").read_text())
    project.writer(f"{clean} && test ! -e parts/two && {RIGHT}")
    assert project.run("--rounds", 1)["changed"] == ["answer.txt"]


def test_unchanged_files_keep_their_times_and_changed_ones_are_newer(world):
    world.commit(FILES)
    world.configure(setup=[INSTALL], tests=["stat -c %.9Y lock out/lock src/code"])
    times = [[float(word) for word in note["output"].split()]
             for _ in range(2) for note in world.notes(run(world), "command")
             if note["purpose"] != "setup"]
    assert len(times) == 3 and len({(lock, made) for lock, made, _ in times}) == 1
    assert [code > made for _, made, code in times] == [False, True, True]


def test_a_new_tool_or_setting_makes_it_anew(project):
    tools = project.write(project.home / "bin/tool", "").parent
    project.env["PATH"] += f":{tools}"
    assert [setups(project, run(project)) for _ in range(2)] == [[0], []]
    project.write(tools / "another", "")
    assert setups(project, run(project)) == [0]
    assert setups(project, run(project, env={"CFLAGS": "-O1"})) == [0]


def test_an_environment_lasts_a_week(project):
    run(project)
    [path] = project.state.glob("caches/*/env-*/record")
    record = json.loads(path.read_text())
    path.write_text(path.read_text().replace(str(record["born"]), str(record["born"] - 7 * 86400)))
    assert setups(project, run(project)) == [0]


def test_an_environment_that_a_crash_has_left_short_is_not_used(project):
    run(project)
    for path in project.state.glob("caches/*/env-*/*/files/*.data"):
        os.truncate(path, 0)
    assert setups(project, run(project)) == [0]


def test_nor_is_one_that_lacks_only_an_empty_file(world):
    def empty():
        return [path for path in world.state.glob("caches/*/env-*/**/*")
                if path.is_file() and not path.stat().st_size]
    world.run()
    count = len([path.unlink() for path in empty()])
    assert world.run()["outcome"] == "success" and len(empty()) == count > 0


def test_runs_that_start_together_set_up_once(project):
    project.writer(EDIT)
    children = [project.spawn("run", project.order(), "--yes", "--workflow", "quick")
                for _ in range(3)]
    assert [child.wait() for child in children] == [0] * 3
    assert setups(project, None) == [0]


def test_files_are_converted_anew_once_the_rules_for_that_change(world):
    world.commit({"text": "line\n"})
    world.configure(tests=["wc -c < text"])
    sizes = [world.notes(run(world, RIGHT), "command")[-1]["output"]]
    world.commit({".gitattributes": "text eol=crlf\n"})
    sizes.append(world.notes(run(world, RIGHT), "command")[-1]["output"])
    world.write(".git/info/attributes", "text -text\n")
    sizes.append(world.notes(run(world, RIGHT), "command")[-1]["output"])
    assert sizes == ["5\n", "6\n", "5\n"]


def test_the_policy_caps_what_is_kept_and_clean_frees_it(world):
    world.commit(FILES)
    world.configure(setup=["mkdir out; { cat lock; head -c 3000000 /dev/zero; } > out/big"])
    world.policy(keep=0.011)
    for lock in "abc":
        world.commit({"lock": lock})
        run(world)
        sizes = [int(path.name.split("~")[-1]) for path in world.state.glob("caches/*/*~*")]
        assert 3e6 < sum(sizes) <= 11e6
    assert setups(world, run(world)) == []
    assert world.json("clean")["caches"] and not kept(world)
    world.policy(keep=0)
    assert setups(world, run(world)) == [0] and not kept(world)


def test_a_file_that_setup_wrote_a_credential_in_is_made_again_without(world):
    world.env["MY_TOKEN"] = "open-sesame-1234"
    world.policy(pass_env=["MY_TOKEN"])
    world.commit(FILES)
    whole = "grep -x 'settings ' out/settings"
    world.configure(setup=['mkdir out; echo "settings $MY_TOKEN" > out/settings'], tests=[whole])
    first = run(world, f"{whole} && {EDIT}")
    assert (setups(world, first), first["notices"]) == ([0], [])
    assert setups(world, run(world, f"{whole} && {EDIT}")) == []
