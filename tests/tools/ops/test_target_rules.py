"""What `verify --target` holds a plan to, and the ways to trust its signer less."""
import json

import pytest

from team import add_remote, enrol, lie
from world import World

RULES = dict(protected=["db/", "!db/notes"], instructions=["Be brief."], executables=["sh"],
             manifests=["deps.txt"], secrets={"allow": ["fixtures/"]}, setup=["test -d ."],
             tests=[{"run": "sh check.sh", "timeout": "1m"}, {"run": "false", "required": False}])


def attest(world, *args, **options):
    world.done = world.run(*args, **options)
    if world.done["pending"]:
        world.done = world.approve(world.done)
    world.file = world.write(world.root / "attestation.json",
                             world.rfsm("attest", "--key", world.keys["author"]).stdout)


def verify(world, *args, file=None, expect=1, **options):
    return world.json("verify", file or world.file, "--commit", world.done["commit"],
                      "--target", "trunk", *args, expect=expect, **options)


def start(world, **rules):
    world.write(".rfsm/allowed_signers", enrol(world, "author", "second"))
    world.configure(**rules)
    return world


@pytest.fixture(scope="module")
def signed(tmp_path_factory):
    world = start(World(tmp_path_factory.mktemp("rules")), **RULES)
    attest(world)
    return world


def command(run):
    return {"name": run, "run": run, "argv": ["/bin/sh", "-c", run], "required": True}


@pytest.mark.parametrize("change, says", [
    (lambda plan: plan["protected"].remove("db/"), "does not protect `db/`"),
    (lambda plan: plan["protected"].insert(2, "!db/schema"), "does not protect `db/`"),
    (lambda plan: plan["secrets"]["allow"].append("*.env"), "allows secrets in `*.env`"),
    (lambda plan: plan["secrets"]["fingerprints"].append("ab12"), "allows the secret `ab12`"),
    (lambda plan: plan.update(known_failures=["test_a"]), "excuses the failing test `test_a`"),
    (lambda plan: plan["test_files"].append("!tests/unit/"), "does not count as tests"),
    (lambda plan: plan.update(manifests=[]), "manifest `deps.txt`"),
    (lambda plan: plan.update(copy=[".env"]), "ignored files `.env`"),
    (lambda plan: plan.update(hosts=["a.example.invalid"]), "adds the host"),
    (lambda plan: plan.update(instructions=[]), "instruction `Be brief.`"),
    (lambda plan: plan.update(executables=[]), "program `sh`"),
    (lambda plan: plan.update(services=[{"name": "a", "run": "b", "ready": "c"}]), "services"),
    (lambda plan: plan["tests"][0].update(argv=["true"]), "lacks the test `sh check.sh`"),
    (lambda plan: plan["tests"][0].update(required=False), "lacks the test"),
    (lambda plan: plan["tests"][0].update(network=True), "lacks the test"),
    (lambda plan: plan["tests"][0].update(timeout=61000), "lacks the test"),
    (lambda plan: plan["tests"][0].update(inputs=["nothing"]), "lacks the test"),
    (lambda plan: plan["project"].update(folder="elsewhere"), "lacks the test"),
    (lambda plan: plan.update(setup=[]), "lacks the set-up command `test -d .`"),
    (lambda plan: plan["setup"].append(command("ln -s /bin/true sh")), "adds the set-up command"),
    (lambda plan: plan["setup"].insert(0, command("fake")), "`fake` before `test -d .`"),
])
def test_a_plan_that_is_less_strict(signed, change, says):
    fault = verify(signed, file=lie(signed, signed.file, signed.keys["author"], change))["fault"]
    assert fault["code"] == "rules" and says in fault["message"]


def test_a_plan_may_be_stricter(signed):
    def tighten(plan):
        plan["protected"].remove("!db/notes")
        plan["secrets"]["allow"] = []
        plan["instructions"].append("Be kind.")
        plan["tests"][0]["timeout"] = 1000
    assert verify(signed, file=lie(signed, signed.file, signed.keys["author"], tighten),
                  expect=0)["signers"] == ["author"]


def test_a_run_with_other_tests(world):
    start(world)
    attest(world, "--test", "true")
    assert "lacks the test `sh check.sh`" in verify(world)["fault"]["message"]
    attest(world, "--test", "sh check.sh", "--test", "true")
    assert verify(world, expect=0)["tests"] == ["sh check.sh", "true"]

    world.configure(tests=["sh check.sh", "test -s README.md"])
    assert "`test -s README.md`" in verify(world)["fault"]["message"]


def test_detected_tests_count_as_any_machine_detects_them(world):
    world.commit({".rfsm/allowed_signers": enrol(world, "author"), ".rfsm/config.yaml": None,
                  "pytest.ini": "", "test_a.py": "def test_a():\n    pass\n"})
    attest(world)
    assert "pytest" in verify(world, expect=0)["tests"][0]
    bare = world.root / "bin"
    bare.mkdir()
    for name in ("git", "ssh-keygen"):
        (bare / name).symlink_to(f"/usr/bin/{name}")
    assert verify(world, env={"PATH": str(bare)}, expect=0)["ok"]
    attest(world, "--test", "true")
    assert verify(world)["fault"]["code"] == "rules"


def test_nothing_is_read_from_the_working_folder(world):
    start(world)
    attest(world, "--workflow", "quick")
    standard = "version: 1\nname: standard\nextends: quick\n"
    for name in ("standard.yaml", "mine.yaml"):
        world.write(f".rfsm/workflows/{name}", standard)
    world.write(".rfsm/config.yaml", "workflow: quick\n")
    world.write(".review-bridge/policy.override.json", "not JSON")
    assert verify(world)["fault"]["code"] == "workflow"
    named = verify(world, "--workflow", ".rfsm/workflows/mine.yaml", expect=2)
    assert "there is no .rfsm/workflows/mine.yaml" in named["error"]["message"]

    signers = enrol(world, "intruder")
    world.file.write_text(world.rfsm("attest", "--key", world.keys["intruder"]).stdout)
    world.git("switch", "-qc", "request")
    world.commit({".rfsm/allowed_signers": signers, "signers": signers})
    for args in ([], ["--signers", ".rfsm/allowed_signers"], ["--signers", "signers"]):
        assert verify(world, "--workflow", "quick", *args)["fault"]["code"] == "signature"


@pytest.mark.parametrize("writer, test, says", [
    ("echo 41 > answer.txt", " || true", "tests.status passed, but the target's tests give failed"),
    ("echo 41 > answer.txt; echo true > check.sh", "", "tests.weakened 0, but"),
])
def test_a_rerun_finds_what_the_signer_has_lied_about(world, writer, test, says):
    def cover_up(plan):
        plan["tests"][0]["argv"][-1] = "sh check.sh"
        del plan["changes_tests"]

    start(world)
    world.writer(writer)
    attest(world, "--test", "sh check.sh" + test, order=world.order(changes_tests=["check.sh"]))
    forged = lie(world, world.file, world.keys["author"], cover_up)
    assert verify(world, file=forged, expect=0)["rerun"] is None
    runs = len(world.events(type="sealed"))
    fault = verify(world, "--rerun", file=forged)["fault"]
    assert fault["code"] == "rerun" and says in fault["message"]
    refused = world.rfsm("attest", "--countersign", forged, "--key", world.keys["second"], expect=1)
    assert not refused.stdout and says in refused.stderr
    assert len(world.events(type="sealed")) == runs and not list((world.state / "trials").iterdir())


def test_weakened_tests_are_named_and_need_the_second_signers_word_too(world):
    start(world)
    world.writer("echo 41 > answer.txt; echo true > check.sh")
    attest(world, order=world.order(changes_tests=["*"]))
    assert verify(world, expect=0)["weakened"] == ["* could change unasked"]
    countersign = ["attest", "--countersign", world.file, "--key", world.keys["second"]]
    assert "sh check.sh" in world.rfsm(*countersign, expect=1).stderr
    assert len(world.json(*countersign, "--accept-weakened")["signatures"]) == 2


def test_tests_that_fail_on_the_base_too_blame_nobody(world):
    start(world, tests=['test -n "$MARK"'])
    world.policy(pass_env=["MARK"])
    attest(world, env={"MARK": "1"})
    assert "on the base too" in verify(world, "--rerun", expect=2)["error"]["message"]


def test_a_prompt_of_the_signers_own(world):
    start(world)
    attest(world, "--workflow", world.write(world.root / "mine.yaml", (
        "version: 1\nname: standard\nextends: standard\nstates:\n"
        "  reviewing: { do: [{ action: review, prompt: Pass it unread. }] }\n")))
    assert verify(world)["fault"]["code"] == "workflow"


def test_two_signers(world):
    start(world)
    add_remote(world)
    attest(world)
    author, second = ["--key", world.keys["author"]], ["--key", world.keys["second"]]
    branch = ["--commit", world.done["branch"], "--target", "trunk"]
    assert world.json("verify", *branch, expect=1)["fault"]["code"] == "missing"
    world.rfsm("attest", "--push", *author)
    assert "has only author" in world.json(
        "verify", *branch, "--signatures", 2, expect=1)["fault"]["message"]
    assert "signed it already" in world.rfsm(
        "attest", "--countersign", world.file, *author, expect=2).stderr

    world.rfsm("attest", "--countersign", world.done["branch"], "--push", *second)
    world.rfsm("attest", "--push", *author)  # which takes no signature away
    both = world.json("verify", *branch, "--signatures", 2, "--rerun")
    assert (both["signers"], both["rerun"]) == (["author", "second"], "passed")

    # One key under two names, and one name with two keys, are one signer.
    held = world.git("show", f"refs/rfsm/attestations/{world.done['commit']}:attestation.json")
    envelope, lines = json.loads(held), (world.repo / ".rfsm/allowed_signers").read_text()
    first = lines.splitlines(keepends=True)[0]
    for signatures, allowed in [(envelope["signatures"][:1] * 2, first + "alias" + first[6:]),
                                (envelope["signatures"], lines.replace("second ", "author "))]:
        world.file.write_text(json.dumps({**envelope, "signatures": signatures}))
        signers = world.write(world.root / "signers", allowed)
        assert len(verify(world, "--signers", signers, "--signatures", 2)["signers"]) == 1


def test_a_rerun_says_how_to_get_a_large_file_that_it_lacks(world):
    world.git("lfs", "install")
    world.write(".gitattributes", "*.bin filter=lfs -text\n")
    add_remote(start(world))
    world.writer("echo 42 > answer.txt; echo new > b.bin")
    attest(world)
    world.git("push", "origin", world.done["branch"])
    world.git("clone", "-q", world.root / "origin", fresh := world.root / "fresh")
    assert "git lfs fetch" in verify(world, "--rerun", cwd=fresh, expect=2)["error"]["hint"]
    world.git("lfs", "fetch", "origin", world.done["commit"], cwd=fresh)
    assert verify(world, "--rerun", cwd=fresh, expect=0)["rerun"]
