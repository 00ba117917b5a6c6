"""Runs in the repositories that people really have."""
import hashlib
import json
import os

import pytest

from world import RIGHT, TIMEOUT, make_key, tool


def delivered(world, run, cwd=None):
    """The paths that the run's branch changes, once the repository is seen to be whole."""
    assert run["state"] == "delivered"
    world.git("fsck", "--connectivity-only", "--no-dangling", cwd=cwd)
    assert world.git("rev-parse", run["branch"] + "^{tree}", cwd=cwd) == run["tree"]
    assert world.git("rev-parse", run["branch"] + "^", cwd=cwd) == run["base"]
    names = world.git("diff", "--name-only", "--no-renames", "-z", run["base"], run["branch"],
                      cwd=cwd)
    return names.rstrip("\0").split("\0")


def fingerprint(folder):
    return {path.relative_to(folder).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
            for path in folder.rglob("*") if path.is_file()}


def test_a_run_adds_only_objects_two_refs_and_its_name(world):
    world.write("README.md", "stashed\n")
    world.git("stash")
    world.write("staged.txt", "staged\n")
    world.git("add", "staged.txt")
    world.write("README.md", "edited\n")
    for hook in "post-checkout post-index-change reference-transaction pre-commit".split():
        world.write(f".git/hooks/{hook}", f"#!/bin/sh\ntouch {world.repo}/hook-ran\n", 0o755)
    before = fingerprint(world.repo)
    run = world.run()
    after = fingerprint(world.repo)
    assert {path: after[path] for path in before} == before
    assert {path for path in after.keys() - before if not path.startswith(".git/objects/")} == {
        f".git/refs/heads/{run['branch']}", f".git/logs/refs/heads/{run['branch']}",
        f".git/refs/rfsm/{run['base']}", ".git/rfsm-runs"}
    assert delivered(world, run) == ["answer.txt"]
    assert run["branch"] == f"rfsm/give-the-answer-{run['run']}"
    assert not (world.state / "runs" / run["run"] / "work").exists()


def clone(*flags):
    def make(world, path):
        world.git("config", "uploadpack.allowFilter", "true")
        world.git("clone", "-q", "-o", "upstream", *flags, f"file://{world.repo}", path)
    return make


def linked_worktree(world, path):
    world.git("config", "extensions.worktreeConfig", "true")
    world.git("worktree", "add", "-q", "--detach", path)


def worktree_of_bare_clone(world, path):
    world.git("clone", "-q", "--bare", world.repo, world.root / "bare.git")
    world.git("worktree", "add", "-q", path, "trunk", cwd=world.root / "bare.git")


def shared_clone_of_hidden_repository(world, path):
    world.git("clone", "-q", "--bare", world.repo, world.home / "mirror.git")
    world.git("clone", "-q", "--shared", world.home / "mirror.git", path)


def sparse_partial_clone(world, path):
    clone("--filter=blob:none", "--sparse")(world, path)
    world.git("sparse-checkout", "set", "--sparse-index", "nothing", cwd=path)
    assert not (path / ".rfsm").exists()


@pytest.mark.parametrize("make", [
    linked_worktree, worktree_of_bare_clone, shared_clone_of_hidden_repository,
    sparse_partial_clone, pytest.param(clone("--depth=1"), id="shallow"),
    pytest.param(clone("--filter=tree:0"), id="treeless")])
def test_layout(world, make):
    world.commit({"lib/deep.txt": "deep\n"})
    world.git("tag", "-a", "-m", "One", "v1")
    path = world.root / "other 'copy' é"
    make(world, path)
    # Git must work inside the sandbox, where the checkout covers the repository.
    world.writer(f"set -e; git describe | grep -qx v1; git log >/dev/null; test -f lib/deep.txt\n"
                 f'test -z "$(git status --porcelain 2>&1)"; {RIGHT}; git add .; git commit -qm x')
    run = world.run(cwd=path, env={"XDG_STATE_HOME": str(world.root / 'state: "é"')})
    assert (delivered(world, run, path), run["tests"]) == (["answer.txt"], "passed")


def test_commands_run_in_the_subfolder_and_gates_cover_the_root(world):
    world.commit({"pkg/check.sh": "test -f answer.txt\n", ".rfsm/config.yaml": None})
    world.writer(f"echo more >> README.md; cd pkg; {RIGHT}")
    run = world.run("--test", "sh check.sh", cwd=world.repo / "pkg")
    assert delivered(world, run) == ["README.md", "pkg/answer.txt"]


def test_any_file_name_and_kind(world):
    names = ["-rf", "a b", 'q"uote', "new\nline", "tab\t", "*", ":(top)x", "é/日本", "back\\slash",
             os.fsdecode(b"latin\xe9")]
    world.commit({**{name: "old\n" for name in names}, "was_file": "x", "was_folder/x": "x",
                  "linked/x": "x"})
    world.writer(f"""{RIGHT}
        find . -type f ! -path './.git/*' -exec grep -qx old {{}} ';' -exec sh -c \
            'echo new > "$1"; echo new > "$1.2"' - {{}} ';'
        rm -r was_file was_folder; mkdir was_file; echo x > was_file/x; echo x > was_folder
        mv linked moved; ln -s moved linked; chmod +x README.md; mkfifo pipe""")
    run = world.run()
    expected = [*names, *(name + ".2" for name in names), "README.md", "answer.txt", "was_file",
                "was_file/x", "was_folder", "was_folder/x", "linked", "linked/x", "moved/x"]
    assert sorted(delivered(world, run)) == sorted(expected)
    world.rfsm("apply")
    world.git("add", "-A")
    assert world.git("write-tree") == run["tree"]


def test_settings_and_variables_of_the_user_do_not_mislead(world):
    world.write("kept.log", "tracked, though ignored\n")
    world.git("add", "kept.log")
    world.commit({".gitignore": "*.log\n!wanted.log\n", "dos.txt": "a\n"})
    world.write(".git/info/exclude", "*.mine\n")
    for setting in ["core.autocrlf=true", "core.splitIndex=true", "core.ignoreStat=true",
                    "core.fileMode=false", "diff.noprefix=true", "diff.external=false",
                    "core.fsmonitor=false", "color.ui=always", "user.useConfigOnly=true"]:
        world.git("config", *setting.split("="))
    (world.home / ".gitconfig").unlink()
    world.git("init", "-q", world.root / "decoy")
    world.writer("printf '42\\r\\n' > answer.txt; grep -q \"$(printf '\\r')\" dos.txt || exit 1\n"
                 "touch a.log a.mine wanted.log; chmod +x check.sh")
    hook = {"GIT_DIR": str(world.root / "decoy/.git"), "GIT_INDEX_FILE": str(world.root / "index")}
    run = world.run("--test", "true", env=hook)
    assert delivered(world, run) == ["answer.txt", "check.sh", "wanted.log"]
    assert world.git("cat-file", "-s", f"{run['branch']}:answer.txt") == "3"
    assert world.git("log", "-1", "--format=%an", run["branch"]) == "rfsm"
    assert "+++ b/answer.txt" in world.rfsm("diff", env=hook).stdout
    assert not (world.root / "index").exists()


def test_the_base_may_move_during_a_run(world):
    base = world.git("rev-parse", "HEAD")
    run = world.run("--until", "testing", expect=3)
    world.git("commit", "-q", "--amend", "-m", "Rewritten")
    world.git("reflog", "expire", "--expire=now", "--all")
    world.git("gc", "-q", "--prune=now")
    run = world.json("resume", run["run"])
    assert (run["base"], delivered(world, run)) == (base, ["answer.txt"])


def test_a_run_waits_for_a_project_that_was_moved(world):
    name = world.run("--until", "testing", expect=3)["run"]
    world.repo.rename(world.root / "moved")
    assert "no longer at" in world.rfsm("resume", name, cwd=world.root, expect=3).stdout
    (world.root / "moved").rename(world.repo)
    assert delivered(world, world.json("resume")) == ["answer.txt"]


def test_repositories_that_cannot_be_used_are_refused_by_name(world):
    world.git("init", "-q", world.root / "empty")
    world.git("init", "-q", "--object-format=sha256", world.root / "sha256")
    world.git("clone", "-q", "--bare", world.repo, world.root / "bare")
    (world.root / "plain").mkdir()
    for folder, words in [("empty", "no commit yet"), ("sha256", "SHA-1"), ("plain", "--in-place"),
                          ("bare", "working folder")]:
        assert words in world.rfsm("run", world.order(), "--yes", cwd=world.root / folder,
                                   expect=2).stderr
    distrust = {"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"}
    assert "safe.directory" in world.rfsm("run", world.order(), "--yes", "--in-place",
                                          env=distrust, expect=2).stderr
    for revision in ["nowhere", "--all", "HEAD..HEAD", "HEAD:README.md"]:
        assert "not a commit" in world.rfsm("plan", world.order(), f"--base={revision}",
                                            expect=2).stderr
    assert not world.events()


@pytest.fixture
def submodules(world):
    """vendor/lib, which has a submodule of its own."""
    add = ["-c", "protocol.file.allow=always", "submodule"]
    for name in ["inner", "lib"]:
        world.write(world.root / name / f"{name}.txt", f"{name}\n")
        world.git("init", "-q", cwd=world.root / name)
        if name == "lib":
            world.git(*add, "add", world.root / "inner", cwd=world.root / name)
        world.git("add", "-A", cwd=world.root / name)
        world.git("commit", "-qm", name, cwd=world.root / name)
    world.git(*add, "add", world.root / "lib", "vendor/lib")
    world.git(*add, "update", "--init", "--recursive")
    world.configure(tests=["grep -x inner vendor/lib/inner/inner.txt && git -C vendor/lib log -1"
                           " && echo spoilt > vendor/lib/inner/inner.txt"])


def test_submodules_are_populated_and_put_back(world, submodules):
    world.git("worktree", "add", "-q", "--detach", world.root / "linked")
    world.writer(f"grep -qx lib vendor/lib/lib.txt && {RIGHT}")
    run = world.run(cwd=world.root / "linked")
    assert (delivered(world, run), run["tests"]) == (["answer.txt"], "passed")


def test_an_edit_inside_a_submodule_is_reported_and_kept(world, submodules):
    world.writer(f"{RIGHT}; echo edit > vendor/lib/inner/inner.txt")
    run = world.run("--rounds", "1", expect=4)
    assert run["reason"] == "change_unreviewable"
    assert "vendor/lib/inner/inner.txt" in world.notes(run, "candidate")[0]["incomplete"][0]
    edit = world.state / "runs" / run["run"] / "work/writer/files/vendor/lib/inner/inner.txt"
    assert world.json("clean", expect=1)["kept"][0]["run"] == run["run"]
    assert edit.read_text() == "edit\n"
    assert world.json("clean", "--force")["freed"] == [run["run"]]
    assert not edit.exists()


def test_a_submodule_that_the_user_has_not_got_is_named(world, submodules):
    world.git("submodule", "deinit", "-f", "--all")
    run = world.run("--test", "true")
    assert delivered(world, run) == ["answer.txt"]
    assert any("vendor/lib" in note["text"] for note in world.notes(run, "notice"))


def test_files_of_a_nested_repository_are_delivered(world):
    world.writer(f"""{RIGHT}; git init -q new; git init -q new/deeper
        echo a > new/a; echo b > new/deeper/b; git -C new add a; git -C new commit -qm a""")
    assert delivered(world, world.run()) == ["answer.txt", "new/a", "new/deeper/b"]


def test_large_files_are_real_in_checkouts_and_pointers_on_the_branch(world):
    tool("git-lfs")
    world.git("lfs", "install", "--local")
    world.commit({".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n", "a.bin": "big"})
    world.writer("grep -qx big a.bin && echo bigger > b.bin")
    run = world.run("--test", "grep -x big a.bin && { ! test -e b.bin || grep -x bigger b.bin; }")
    assert delivered(world, run) == ["b.bin"]
    assert world.git("show", f"{run['branch']}:b.bin").startswith("version https://git-lfs")
    world.git("switch", "-q", run["branch"])
    assert (world.repo / "b.bin").read_text() == "bigger\n"


def test_a_candidate_cannot_choose_where_large_files_come_from(world):
    world.git("lfs", "install", "--local")
    world.commit({".gitattributes": "*.bin filter=lfs -text\n", ".rfsm/config.yaml": None})
    digest = hashlib.sha256(b"big").hexdigest()
    elsewhere = world.root / "elsewhere.git"
    world.git("init", "-q", "--bare", elsewhere)
    world.write(elsewhere / f"lfs/objects/{digest[:2]}/{digest[2:4]}/{digest}", "big")
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize 3"
    world.writer(f"git config -f .lfsconfig lfs.url file://{elsewhere}; echo '{pointer}' > z.bin")
    assert "git lfs fetch" in world.run(expect=4)["error"]["hint"]
    assert not list(world.state.glob(f"stores/**/{digest}"))


def test_a_filter_runs_from_the_users_folder(world):
    world.write("rot13", "#!/bin/sh\nexec tr a-zA-Z n-za-mN-ZA-M\n", 0o755)
    for key, value in [("clean", "./rot13"), ("smudge", "./rot13"), ("required", "true")]:
        world.git("config", f"filter.rot.{key}", value)
    world.commit({".gitattributes": "*.rot filter=rot\n", "a.rot": "hello\n"})
    world.writer("grep -qx hello a.rot && echo abc > b.rot; printf '#!/bin/sh\\necho no' > rot13")
    run = world.run()
    assert world.git("show", f"{run['branch']}:b.rot") == "nop"

    world.git("config", "filter.rot.smudge", "no-such-filter")
    done = world.rfsm("run", world.order(), "--yes", expect=4)
    assert "no-such-filter" in done.stdout + done.stderr
    assert len(world.events(type="sealed")) == 2 and len(world.notes(None, "call")) == 2


def test_commits_are_signed_or_the_run_waits(world):
    key = world.root / "key"
    make_key(key)
    stuck = world.write(world.root / "stuck-signer", "#!/bin/sh\nexit 1\n", 0o755)
    for name, value in [("commit.gpgSign", "true"), ("gpg.format", "ssh"), ("user.signingKey", key),
                        ("gpg.ssh.program", stuck)]:
        world.git("config", name, value)
    run = world.run(order=world.order(budget={"call_timeout": "3s"}), expect=3)
    world.write(stuck, "#!/bin/sh\nsleep 600\n")
    world.rfsm("resume", run["run"], expect=3)
    said = [event["data"]["request"]["message"] for event in world.events(run, "paused")[-2:]]
    assert all("stuck-signer" in text for text in said) and "did not finish" in said[1]
    assert not world.git("branch", "--list", "rfsm/*")
    world.git("config", "--unset", "gpg.ssh.program")
    run = world.json("resume", run["run"])
    assert "gpgsig" in world.git("cat-file", "commit", run["branch"])
    assert len(world.notes(run, "call")) == 2


def test_a_branch_in_the_way_pauses_the_run(world):
    world.git("branch", "rfsm")
    run = world.run(order=world.order("# 日本語\n\n## Acceptance\n- It is done.\n"), expect=3)
    world.git("branch", "-m", "rfsm", "mine")
    assert world.json("resume", run["run"])["branch"] == f"rfsm/change-{run['run']}"


def test_32_runs_at_once_deliver_their_own_changes(world):
    world.writer('echo "$RFSM_RUN" > "$RFSM_RUN.txt"')
    order = world.order()
    children = [world.spawn("run", order, "--yes", "--json") for _ in range(32)]
    results = [child.communicate(timeout=TIMEOUT) for child in children]
    assert [child.returncode for child in children] == [0] * 32, [said for _, said in results]
    runs = [json.loads(out) for out, _ in results]
    assert len({run["branch"] for run in runs}) == 32
    for run in runs:
        assert world.git("diff", "--name-only", "HEAD", run["branch"]) == f"{run['run']}.txt"
    world.git("fsck", "--no-dangling")
