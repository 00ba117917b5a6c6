"""What git knows in a sandbox: the history of its own HEAD, and nothing else."""
import json
import os
import signal
import subprocess

import pytest

from world import RIGHT, TIMEOUT, verdict, wait_for

KEY = "gh" + "p_" + "Zq7" * 12

# Prints a line for each thing that it finds. `private` is in whatever no sandbox may read.
LOOK = """
look() {
    git cat-file --batch-all-objects --batch | grep -ao 'privat[e]-[a-z]*' | sed 's/^/=read /'
    git fsck --unreachable --no-reflogs --no-progress 2>&1 | grep -v '^notice' | sed 's/^/=fsck /'
    git for-each-ref --format='=ref %(refname)'
}
look
[ ! -e lib/.git ] || (cd lib && look | grep -v '^=ref')
# Nothing lies beside the packs that git reads.
find /run/rfsm-git -type f ! -path '/run/rfsm-git/*/objects/pack/pack-*' | sed 's/^/=file /'
for index in /run/rfsm-git/*/objects/pack/*.pack; do
    [ -e "${index%.pack}.idx" ] || echo "=file $index"
done
echo "=describe $(git describe --abbrev=0 --exclude '*-again' 2>/dev/null)"
git log -p >/dev/null && git blame README.md >/dev/null && git status >/dev/null && echo =works
"""


def watch(world, writer=RIGHT):
    world.commit({"look.sh": LOOK + "exit 0\n"})
    world.configure(setup=["sh look.sh"], tests=["sh look.sh"])
    world.writer(f"sh look.sh; {writer}")
    world.reviewer(f"sh look.sh >&2\n{verdict()}")


def findings(world, run):
    """What look.sh found, once it is seen to be the same in every step of all four roles."""
    said = [(note["purpose"], note["output"]) for note in world.notes(run, "command")]
    said += [(note["role"], f"{note['reply']}\n{note['stderr']}")
             for note in world.notes(run, "call")]
    assert {who for who, _ in said} >= {"setup", "writer", "test", "reviewer"}
    found = [(who, {line[1:].strip() for line in text.split("\n") if line.startswith("=")})
             for who, text in said]
    assert all(lines == found[0][1] for _, lines in found), found
    return found[0][1]


def grow(world, count, branch="trunk"):
    """Adds commits to the branch, which is checked out."""
    commit = "commit refs/heads/{}\ncommitter T <t@example.invalid> {} +0000\ndata 1\n.\n{}" \
             "M 644 inline count\ndata <<.\n{}\n.\n"
    start = int(world.git("log", "-1", "--format=%ct"))
    stream = "".join(commit.format(branch, start + n, "" if n else f"from {branch}^0\n", n)
                     for n in range(count))
    subprocess.run(["git", "fast-import", "--quiet"], input=stream.encode(), cwd=world.repo,
                   env=world.env, check=True)
    world.git("reset", "-q", "--hard")


def kept_packs(world):
    """{name: inode} of the packs that are kept for later runs."""
    return {path.name: path.stat().st_ino
            for path in world.state.glob("caches/*/ancestry*/objects/pack/*.pack")}


def seen_by_writer(world, *args, **options):
    world.writer(f"git fsck >&2 && {RIGHT}\n"
                 "git cat-file --batch-all-objects --batch-check='%(objectname)' | sort | cksum")
    run = world.run(*args, **options)
    assert run["state"] == "delivered"
    return world.notes(run, "call")[0]["reply"].strip()


def history(world, revision="HEAD", cwd=None):
    ids = world.git("rev-list", "--objects", "--no-object-names", revision, cwd=cwd).split()
    return subprocess.run("cksum", input="\n".join(sorted(ids)) + "\n", text=True,
                          capture_output=True).stdout.strip()


@pytest.mark.parametrize("packed", [False, True])
def test_no_role_reads_an_object_outside_its_history(world, packed):
    world.git("tag", "-a", "-m", "One", "v1")
    world.git("branch", "older")
    watch(world, f'if [ "$RFSM_ROUND" = 1 ]; then echo private-refused {KEY}; else echo 42; fi '
                 "> answer.txt")
    world.git("tag", "-a", "-m", "Nested", "v1-again", "v1")
    world.git("switch", "-qc", "other")
    world.commit({"README.md": "A small project.\nprivate-branch\n"})
    world.git("tag", "-a", "-m", "private-tag", "v2")
    world.git("switch", "-q", "trunk")
    world.git("notes", "add", "-m", "private-note")
    world.write("README.md", "private-stash\n")
    world.git("stash")
    world.git("hash-object", "-w", world.write(world.root / "loose", "private-unreachable\n"))
    world.write("staged", "private-staged\n")
    world.git("add", "staged")
    if packed:
        world.git("repack", "-adk")
    assert world.run("--rounds", "1", expect=4)["reason"] == "secret_found"
    world.rfsm("clean")

    run = world.run()
    assert (run["state"], run["rounds"]) == ("delivered", 2)
    assert findings(world, run) == {"works", "describe v1", "ref refs/heads/trunk",
                                    "ref refs/heads/older", "ref refs/tags/v1",
                                    "ref refs/tags/v1-again"}


def test_a_trunk_that_has_moved_on_stands_where_the_base_left_it(world):
    world.git("switch", "-qc", "feature")
    world.commit({"mine": "\n"})
    world.git("switch", "-q", "trunk")
    world.git("update-ref", "refs/remotes/origin/main", world.commit({"later": "private-later\n"}))
    world.git("switch", "-q", "feature")
    watch(world, f"git diff --name-only origin/main...HEAD | grep -x mine && {RIGHT}")
    assert findings(world, world.run()) == {
        "works", "describe", "ref refs/heads/trunk", "ref refs/heads/feature",
        "ref refs/remotes/origin/main"}


def test_so_does_one_of_a_shallow_clone(world):
    grow(world, 3)
    clone = world.root / "clone"
    world.git("clone", "-q", "--depth=1", f"file://{world.repo}", clone)
    world.git("commit", "-q", "--allow-empty", "-m", "Mine", cwd=clone)
    world.commit({"later": "\n"})
    world.git("fetch", "-q", cwd=clone)
    world.writer(f"[ $(git rev-parse origin/trunk) = $(git rev-parse HEAD~) ] && {RIGHT}")
    assert world.run(cwd=clone)["outcome"] == "success"


def test_nor_one_of_a_submodule(world):
    lib = world.root / "lib"
    world.git("init", "-q", lib)
    world.git("commit", "-q", "--allow-empty", "-m", "First", cwd=lib)
    world.git("-c", "protocol.file.allow=always", "submodule", "add", lib)
    watch(world)
    world.write("lib/new", "private-stash\n")
    world.git("stash", "-u", cwd=world.repo / "lib")
    assert findings(world, world.run()) == {"works", "describe", "ref refs/heads/trunk"}


@pytest.mark.parametrize("flag", ["--with-uncommitted", "--in-place"])
def test_nor_an_earlier_snapshot_of_the_users_folder(world, flag):
    watch(world)
    world.write("draft", "private-draft\n")
    assert "read private-draft" in findings(world, world.run("--with-uncommitted"))
    world.write("draft", "another\n")
    assert findings(world, world.run(flag)) == {"works", "describe", "ref refs/heads/trunk"}


def test_a_folder_without_git_has_one_commit(world):
    watch(world)
    subprocess.run(["rm", "-rf", world.repo / ".git"], check=True)
    world.write("draft", "private-draft\n")
    world.run("--in-place")
    for name in "draft", "answer.txt":
        (world.repo / name).unlink()
    assert findings(world, world.run("--in-place")) == {"works", "describe"}


def test_a_writer_that_starts_from_a_change_has_its_files_but_not_its_commits(world):
    world.git("switch", "-qc", "other")
    world.commit({"new": "private-earlier\n"})
    world.commit({"new": "later\n"})
    world.git("switch", "-q", "trunk")
    world.writer("set -e; git diff HEAD | grep -qx +later; git commit -qm mine; git fsck\n"
                 f"git cat-file --batch-all-objects --batch | grep -a private- || {RIGHT}")
    assert world.run("--change", "other")["changed"] == ["answer.txt", "new"]


def test_a_checkout_cannot_spoil_the_objects_that_it_is_given(world):
    world.configure(tests=["find .git/objects /run/rfsm-git -type f -exec sh -c "
                           "'chmod u+w $0; : > $0' {} ';'"])
    world.reviewer(f"git fsck >&2 && git show | grep -qx +42 || exit\n{verdict()}")
    for _ in range(2):
        assert world.git("show", world.run()["branch"] + ":answer.txt") == "42"


def test_packs_serve_later_bases_as_far_as_the_history_is_shared(world):
    grow(world, 1100)
    assert seen_by_writer(world) == history(world)
    first = kept_packs(world)
    assert len(first) == 3
    assert seen_by_writer(world) == history(world)
    assert kept_packs(world) == first

    world.commit({"new": "new\n"})
    assert seen_by_writer(world) == history(world)
    assert kept_packs(world).items() > first.items()

    world.git("reset", "-q", "--hard", "HEAD~3")
    world.commit({"new": "rewritten\n"})
    assert seen_by_writer(world) == history(world)
    assert len(kept_packs(world).items() & first.items()) == 2
    for base in "HEAD~100", "HEAD~1090", "HEAD":
        assert seen_by_writer(world, "--base", base) == history(world, base)

    world.rfsm("clean")
    assert not list(world.state.glob("**/ancestry*/"))


def test_a_base_that_git_has_collected_leaves_nothing_in_the_packs(world):
    world.commit({"new": "amended away\n"})
    seen_by_writer(world)
    world.git("reset", "-q", "--hard", "HEAD~")
    refs = world.git("for-each-ref", "--format=%(refname)", "refs/rfsm", "refs/heads/rfsm")
    for ref in refs.split():
        world.git("update-ref", "-d", ref)
    world.git("reflog", "expire", "--expire=now", "--all")
    world.git("gc", "-q", "--prune=now")
    assert seen_by_writer(world) == history(world)


def test_the_packs_stay_few(world):
    for n in range(18):
        world.commit({"count": f"{n}\n"})
        assert seen_by_writer(world) == history(world)
        assert 1 <= len(kept_packs(world)) <= 16


def test_a_shallow_clone_that_is_deepened_shows_more(world):
    grow(world, 5)
    clone = world.root / "clone"
    world.git("clone", "-q", "--depth=1", f"file://{world.repo}", clone)
    for more in "--deepen=2", "--unshallow", "--depth=2", "--quiet":
        assert seen_by_writer(world, cwd=clone) == history(world, cwd=clone)
        world.git("fetch", more, cwd=clone)


def test_a_partial_clone_has_every_file_of_the_base(world):
    world.commit({"back": "again\n"})
    grow(world, 40)
    world.commit({"back": None})
    world.git("config", "uploadpack.allowFilter", "true")
    clone = world.root / "clone"
    world.git("clone", "-q", "--filter=blob:none", f"file://{world.repo}", clone)
    world.run(cwd=clone)
    world.writer(f"git show HEAD:back | grep -qx again && {RIGHT}")
    assert world.run("--base", "HEAD~32", cwd=clone)["changed"] == ["answer.txt"]


def test_tags_follow_the_repository(world):
    world.writer(f"git tag | xargs; {RIGHT}")
    for change, tags in [("-am. v1", "v1"), ("-am. v2", "v1 v2"), ("-d v1", "v2")]:
        world.git("tag", *change.split())
        assert world.notes(world.run(), "call")[0]["reply"].strip() == tags


def test_a_run_that_is_killed_while_it_packs_holds_up_no_other(world):
    packing = world.root / "packing"
    world.write(world.root / "bin/git", f"""#!/bin/sh
        case "$*" in *pack-objects*ancestry*)
            for last; do :; done; echo half > "$last-half.pack"; touch {packing}; exec sleep 600
        esac
        exec /usr/bin/git "$@"
    """, 0o755)
    world.writer(f"git fsck && ! ls /run/rfsm-git/*/objects/pack/*half* && {RIGHT}")
    first = world.spawn("run", world.order(), "--yes",
                        env={"PATH": f"{world.root}/bin:/usr/bin:/bin"})
    wait_for(packing.exists)
    [killed] = world.json("list")
    second = world.spawn("run", world.order(), "--yes", "--json")
    os.kill(first.pid, signal.SIGKILL)
    assert json.loads(second.communicate(timeout=TIMEOUT)[0])["changed"] == ["answer.txt"]
    first.wait()
    assert world.json("resume", killed["run"])["changed"] == ["answer.txt"]


def test_cleaning_takes_no_history_from_a_live_run(world):
    gate = world.gate()
    world.writer(f"{gate.script}; git fsck && git log -p && {RIGHT}")
    child = world.spawn("run", world.order(), "--yes", "--json")
    gate.await_arrival()
    world.rfsm("clean")
    assert not kept_packs(world)
    gate.open()
    assert json.loads(child.communicate(timeout=TIMEOUT)[0])["changed"] == ["answer.txt"]
