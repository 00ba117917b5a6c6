"""The gates judge the tree that would ship, whatever the writer did on the way."""
import hashlib

from world import RIGHT, tool

KEYS = ["gh" + "p_" + hashlib.sha256(bytes([n])).hexdigest()[:36] for n in range(5)]


def blocked(world, reason, **options):
    run = world.run("--rounds", "1", expect=4, **options)
    assert run["reason"] == reason
    return world.notes(run, "candidate")[-1]


def assert_nowhere_in_repository(world, key):
    assert key not in world.git("cat-file", "--batch-all-objects", "--batch")


def test_the_writers_own_git_counts_for_nothing(world):
    world.writer(f"""set -e; echo {KEYS[0]} > key; git add key; git commit -qm key
        git rm -q key; git commit -qm gone; git checkout -q --detach; {RIGHT}
        git config core.fsmonitor false; echo answer.txt >> .git/info/exclude""")
    assert world.run()["changed"] == ["answer.txt"]
    assert_nowhere_in_repository(world, KEYS[0])


def test_a_secret_is_found_however_it_is_stored(world):
    tool("git-lfs")
    world.git("lfs", "install", "--local")
    world.commit({".gitattributes": "*.dat -diff\n*.bin filter=lfs -text\n"})
    world.writer(f"""echo {KEYS[0]} > hidden.dat; printf '\\0 {KEYS[1]}' > binary
        echo {KEYS[2]} | iconv -t UTF-16 > wide.txt; echo {KEYS[3]} > large.bin; touch {KEYS[4]}""")
    note = blocked(world, "secret_found")
    paths = {secret["path"] for secret in note["secrets"]}
    assert len(paths) == 5 and paths > {"hidden.dat", "binary", "wide.txt", "large.bin"}
    shown = str(world.events()) + world.rfsm("diff").stdout
    assert not any(key in shown for key in KEYS)
    assert KEYS[0] in world.rfsm("diff", "--raw").stdout
    assert_nowhere_in_repository(world, KEYS[0])
    assert not list(world.repo.glob(".git/lfs/objects/*/*/*"))


def test_secrets_of_the_base_may_stay_move_or_go(world):
    world.commit({name: key + "\n" for name, key in zip(["stays", "moves", "goes"], KEYS)})
    world.configure(secrets={"allow": ["fixtures/**"]})
    world.writer(f"echo more >> stays; mv moves moved; echo more >> moved; rm goes\n"
                 f"mkdir fixtures; echo {KEYS[3]} > fixtures/key")
    assert world.run()["state"] == "delivered"


def test_both_ends_of_a_move_count(world):
    world.commit({"db/1.sql": "one\n", "db/2.sql": "two\n", "src/a": "a\n"})
    world.configure(protected=["db/**"])
    world.writer("mv db/1.sql src/; rm db/2.sql; mv src/a a")
    note = blocked(world, "out_of_scope", order=world.order(scope=["src/**", "db/**"]))
    assert (note["protected"], note["out_of_scope"]) == (["db/1.sql", "db/2.sql"], ["a"])


def test_a_link_cannot_stand_in_for_a_protected_folder(world):
    world.commit({".rfsm/config.yaml": None})
    world.writer("mkdir rules; echo 'version: 1' > rules/config.yaml; ln -s rules .rfsm")
    run = world.run("--test", "true", expect=3)
    assert world.notes(run, "candidate")[0]["protected"] == [".rfsm"]


def test_changed_tests_and_drivers_are_named(world):
    world.commit({"tests/test_red.py": "a\n", "tests/test_other.py": "a\nb\n",
                  "Makefile": "test:\n\tfalse\n"})
    world.configure(tests=["make test && sh -e ./check.sh README.md"])
    world.writer("""rm tests/test_red.py; printf 'a\\nc\\nd\\n' > tests/test_other.py
        echo 'test: ; true' > Makefile; : > check.sh; touch tests/test_new.py; : > README.md""")
    note = world.notes(world.run(expect=3), "candidate")[0]
    assert [(test["path"], test["status"]) for test in note["tests_touched"]] == [
        ("Makefile", "modified"), ("check.sh", "modified"), ("tests/test_other.py", "modified"),
        ("tests/test_red.py", "deleted")]
    assert {"path": "tests/test_other.py", "status": "modified", "added": 2,
            "removed": 1} in note["files"]


def test_a_change_past_the_limits_is_unreviewable(world):
    world.writer("#!/usr/bin/python3\nimport os\nopen('0', 'w').close()\n"
                 "for n in range(10000):\n    os.link('0', str(n + 1))")
    assert "10001 files" in blocked(world, "change_unreviewable")["incomplete"][0]
    world.writer("truncate -s 65M large")
    assert "64 MB" in blocked(world, "change_unreviewable")["incomplete"][0]


def test_a_file_that_git_cannot_store_is_reported(world):
    world.writer(f"{RIGHT}; touch git~1")
    assert "git~1" in blocked(world, "change_unreviewable")["incomplete"][0]
