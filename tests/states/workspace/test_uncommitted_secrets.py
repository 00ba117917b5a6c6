"""A base that rfsm makes from the user's own files passes the secret gate before a run begins."""
import re
import shutil

import pytest

from world import ORDER, RIGHT

KEY = "gh" + "p_" + "Zq7" * 12


@pytest.fixture(params=["--with-uncommitted", "--in-place", "no git", "no commit"])
def flag(request, world):
    if request.param.startswith("--"):
        return request.param
    shutil.rmtree(world.repo / ".git")
    if request.param == "no commit":
        world.git("init", "-q")
    return "--in-place"


def refusal(world, *args):
    done = world.rfsm(*args, expect=2)
    assert KEY not in done.stdout + done.stderr
    return " ".join(done.stderr.split())


def test_a_secret_is_refused_by_name_and_each_remedy_works(world, flag):
    file = world.write("deploy/.env", f"A=1\nTOKEN={KEY}\n")
    for command in ["plan"], ["run", "--yes"]:
        said = refusal(world, *command, world.order(), flag)
        assert "deploy/.env:2 (github-token" in said and ".gitignore" in said
    assert not world.events() and KEY in file.read_text()
    if (world.repo / ".git").exists():
        assert KEY not in world.git("cat-file", "--batch-all-objects", "--batch")

    config = (world.repo / ".rfsm/config.yaml").read_text()
    fingerprint = re.search(r"fingerprint (\w{16})", said).group(1)
    for allowance in f"fingerprints: ['{fingerprint}']", "allow: [deploy/**]":
        world.write(".rfsm/config.yaml", f"{config}secrets: {{{allowance}}}\n")
        world.rfsm("plan", world.order(), flag)

    world.write(".rfsm/config.yaml", config)
    world.write(".gitignore", ".env\n")
    world.writer(f"git cat-file --batch-all-objects --batch | grep -a TOKEN= || {RIGHT}")
    assert world.run(flag)["changed"] == ["answer.txt"]
    assert KEY in file.read_text()


def test_a_file_behind_a_filter_is_read_as_agents_would_read_it(world):
    world.git("config", "filter.crypt.clean", "base64")
    world.git("config", "filter.crypt.smudge", "base64 -d")
    world.commit({".gitattributes": "*.vault filter=crypt\n", "old.vault": f"TOKEN={KEY}\n"})
    world.write("old.vault", f"TOKEN={KEY}\nA=1\n")
    world.rfsm("plan", world.order(), "--with-uncommitted")
    world.write("new.vault", f"TOKEN={KEY}\n")
    assert "new.vault:1 (github" in refusal(world, "plan", world.order(), "--with-uncommitted")


def test_edits_and_staged_files_count_but_what_is_committed_does_not(world):
    world.commit({"old": f"{KEY}\n", "moved": f"{KEY[:-1]}x\n"})
    world.write("old", f"more\n{KEY}\n")
    world.git("mv", "moved", "elsewhere")
    world.rfsm("plan", world.order(), "--with-uncommitted")
    world.write("README.md", f"{KEY}\n")
    world.write("staged", f"{KEY}\n".encode("utf-16"))
    world.git("add", "staged")
    said = refusal(world, "plan", world.order(), "--with-uncommitted")
    assert re.findall(r"(\S+):\d+ \(", said) == ["README.md", "staged"]
    assert world.run()["changed"] == ["answer.txt"]


def test_a_secret_in_a_name_is_not_printed(world, flag):
    world.write(KEY, "")
    assert "github-token" in refusal(world, "plan", world.order(), flag)


def test_the_limits_of_a_candidate_neither_refuse_a_folder_nor_hide_a_secret(world):
    shutil.rmtree(world.repo / ".git")
    for n in range(10_001):
        world.write(f"many/{n}", "")
    large = world.write("video", bytes(65 << 20))
    world.rfsm("plan", world.order(), "--in-place")
    with large.open("a") as file:
        file.write(f"\n{KEY}\n")
    world.write("z", f"{KEY}\n")
    said = refusal(world, "plan", world.order(), "--in-place")
    assert re.findall(r"(\S+):\d+ \(", said) == ["video", "z"]


def test_a_chain_stops_at_a_secret_that_came_meanwhile(world):
    gate = world.gate()
    world.writer(f"{gate.script}; {RIGHT}")
    orders = [world.order(), world.order(ORDER.replace("Give", "Repeat"), "second.md")]
    child = world.spawn("run", *orders, "--in-place", "--yes")
    gate.await_arrival()
    world.write("late", f"{KEY}\n")
    gate.open()
    said = "".join(child.communicate())
    assert child.returncode == 3 and "late:1" in said and KEY not in said
    assert len(world.events(type="sealed")) == 1
