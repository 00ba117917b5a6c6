"""diff and apply, and runs on a working folder with edits in it."""
import shutil

from world import RIGHT, WRONG_THEN_RIGHT

LINES = "".join(f"{n}\n" for n in range(20))


def test_diff_shows_any_round_and_pipes_into_git_apply(world):
    world.writer(f"{WRONG_THEN_RIGHT}; printf '\\0\\1\\377' > blob; printf 'a\\r\\n' > dos")
    run = world.run()
    assert "+41" in world.rfsm("diff", "--round", "1").stdout
    assert "round 7" in world.rfsm("diff", "--round", "7", expect=2).stderr
    assert "3 files changed" in world.rfsm("diff", "--stat").stdout
    assert "blob" not in world.rfsm("diff", run["run"], "answer.txt").stdout
    assert world.json("diff")["files"][0] == {"path": "answer.txt", "status": "added"}
    with open(world.root / "patch", "w") as patch:
        assert world.spawn("diff", stdout=patch).wait() == 0
    world.git("apply", "--index", world.root / "patch")
    assert world.git("write-tree") == run["tree"]


def test_apply_never_overwrites_an_edit(world):
    world.commit({"lines": LINES, "doomed": "x\n", "folder/x": "x\n", ".gitignore": "*.log\n"})
    world.writer(f"{RIGHT}; echo end >> lines; rm -r doomed folder; echo file > folder\n"
                 "mkdir new.d; echo x > new.d/x")
    run = world.run()
    for path, named in [("answer.txt", "answer.txt"), ("lines", "lines"), ("doomed", "doomed"),
                        ("folder/ignored.log", "folder"), ("new.d", "new.d/x")]:
        world.write(path, "mine\n")
        status = world.git("status", "--porcelain", "--ignored")
        for flags in [], ["--merge"]:
            assert f"edits: {named}\n" in world.rfsm("apply", *flags, expect=1).stderr
        assert (world.repo / path).read_text() == "mine\n"
        assert world.git("status", "--porcelain", "--ignored") == status
        world.git("reset", "-q", "--hard")
        world.git("clean", "-qfdx")

    world.write("lines", "start\n" + LINES, 0o600)
    assert len(world.json("apply", "--merge", "--dry-run")["files"]) == 6
    assert not (world.repo / "answer.txt").exists()
    world.rfsm("apply", "--merge", cwd=world.repo / ".rfsm")
    assert (world.repo / "lines").read_text() == f"start\n{LINES}end\n"
    assert (world.repo / "lines").stat().st_mode & 0o777 == 0o600
    assert (world.repo / "folder").read_text() == "file\n"
    assert world.json("apply", run["run"], "--merge")["files"] == []
    assert not world.git("diff", "--cached")


def test_undelivered_work_is_applied_only_on_request(world):
    world.writer("echo 41 > answer.txt")
    world.run("--rounds", "1", expect=1)
    assert "--undelivered" in world.rfsm("apply", expect=1).stderr
    world.rfsm("apply", "--undelivered")
    assert (world.repo / "answer.txt").read_text() == "41\n"


def test_uncommitted_changes_are_the_base_and_listed_apart(world):
    world.commit({".gitignore": "*.log\n", "gone": "x\n"})
    world.write("README.md", "edited\n")
    world.write("staged.log", "staged\n")
    world.git("add", "-f", "staged.log")
    world.write("untracked", "new\n")
    world.write("ignored.log", "no\n")
    (world.repo / "gone").unlink()
    world.writer(f"grep -q edited README.md && test ! -e ignored.log && {RIGHT}")
    plans = [world.json("plan", world.order(), "--with-uncommitted")["plan"] for _ in range(2)]
    status = world.git("status", "--porcelain")
    run = world.run("--with-uncommitted", "--until", "testing", expect=3)
    assert plans[0] == plans[1] and world.git("status", "--porcelain") == status
    assert world.events(run)[0]["data"]["plan"]["base"]["uncommitted"] == [
        "README.md", "gone", "staged.log", "untracked"]

    world.git("reset", "-q", "--hard")
    world.git("gc", "-q", "--prune=now")
    run = world.json("resume")
    assert run["changed"] == ["answer.txt"]
    assert world.git("rev-parse", f"{run['branch']}~2") == world.git("rev-parse", "HEAD")
    assert world.git("show", f"{run['branch']}:staged.log") == "staged"
    world.git("fsck", "--no-dangling")


def test_what_a_sparse_checkout_leaves_out_is_not_a_deletion(world):
    head = world.commit({"far/away": "x\n"})
    world.git("sparse-checkout", "set", "--sparse-index", ".rfsm")
    assert world.json("plan", world.order(), "--with-uncommitted")["base"] == head


def test_in_place_waits_while_an_edit_is_in_the_way(world):
    world.run("--in-place", "--until", "reviewing", expect=3)
    mine = world.write("answer.txt", "mine\n")
    assert "answer.txt" in world.rfsm("resume", expect=3).stdout
    assert mine.read_text() == "mine\n"
    mine.unlink()
    assert world.json("resume")["branch"] is None
    assert mine.read_text() == "42\n" and not world.git("branch", "--list", "rfsm/*")


def test_a_folder_without_git_is_changed_in_place_and_revised(world):
    shutil.rmtree(world.repo / ".git")
    world.write(".gitattributes", "* text=auto\n")
    world.writer(f"{RIGHT}; rm README.md; printf 'a\\r\\n' > notes; touch spare")
    run = world.run("--in-place")
    assert run["changed"] == ["README.md", "answer.txt", "notes", "spare"]
    assert (world.repo / "notes").read_bytes() == b"a\r\n"
    assert "-A small project." in world.rfsm("diff").stdout

    world.writer("echo b > notes; rm spare")
    world.rfsm("revise", run["run"], "Mend the notes.", "--yes")
    assert (world.repo / "notes").read_text() == "b\n"
    assert sorted(path.name for path in world.repo.iterdir()) == [
        ".gitattributes", ".rfsm", "answer.txt", "check.sh", "notes"]


def test_a_secret_in_the_name_of_a_file_is_masked(world):
    token = "ghp" + "_" + "Zx8Qm2Lr7Vt4Nb9Kc3Hd6Wf1Yp5Gs0Ju2Ae4"
    world.writer(f"{RIGHT}; touch {token}")
    world.run("--rounds", 1, expect=None)
    for args in [["diff"], ["status"], ["evidence"], ["apply", "--undelivered", "--dry-run"]]:
        shown = world.rfsm(*args, "--json").stdout
        assert "answer.txt" in shown and token not in shown, args
