"""What goes into a plan, from whom, and what is refused."""
import hashlib
import json

import pytest
import yaml

from planning import install, refusal, runs, seal
from world import ORDER

CONFIG = ".rfsm/config.yaml"
TOKEN = "ghp" + "_" + "Zx8Qm2Lr7Vt4Nb9Kc3Hd6Wf1Yp5Gs0Ju2Ae4"


def test_digest_is_of_the_plan_and_follows_only_its_inputs(world):
    order = world.write("job.md", ORDER)
    first = world.json("plan", order)
    canonical = json.dumps(first["sealed"], sort_keys=True, separators=(",", ":"),
                           ensure_ascii=False)
    assert first["plan"] == hashlib.sha256(canonical.encode()).hexdigest()
    world.write("stray.txt", "x")
    world.write("job.md", b"\xef\xbb\xbf" + ORDER.replace("\n", "\r\n").encode())
    assert world.json("plan", "./job.md")["plan"] == first["plan"]
    assert world.json("plan", order, "--rounds", 2)["plan"] != first["plan"]
    world.write("job.md", ORDER + "- More.\n")
    assert world.json("plan", order)["plan"] != first["plan"]


def test_commands_in_their_three_forms(world):
    world.configure(setup="true", tests=[
        "make test", ["make", "two words"],
        {"name": "lint", "run": ["lint"], "required": False, "timeout": "5m"}])
    plan = seal(world)
    assert [(c["name"], c["argv"], c["required"], c["timeout"]) for c in plan["tests"]] == [
        ("make test", ["sh", "-c", "make test"], True, 600000),
        ("make 'two words'", ["make", "two words"], True, 600000),
        ("lint", ["lint"], False, 300000)]
    assert plan["setup"][0]["network"] and not any(c["network"] for c in plan["tests"])
    assert runs(seal(world, "--test", "a", "--test", "b")) == ["a", "b"]


def test_budget_precedence_and_ceilings(world):
    world.configure(budget={"rounds": 4, "tokens": 9000000},
                    tests=[{"run": "true", "timeout": "2h"}])
    assert seal(world)["budget"] == {
        "rounds": 4, "tokens": 4000000, "tokens_per_call": None, "cost": None,
        "call_timeout": 900000, "test_timeout": 600000, "run_timeout": 21600000}
    order = world.order(name="big.md", budget={"rounds": 6, "tokens": 9000000, "cost": 3})
    assert seal(world, order=order)["budget"]["tokens"] == 9000000
    assert seal(world, "--rounds", 9, order=order)["budget"]["rounds"] == 9
    world.policy(budget={"rounds": 5, "cost": 1.5, "test_timeout": "1m"})
    plan = seal(world, "--rounds", 9, order=order)
    assert (plan["budget"]["rounds"], plan["budget"]["cost"]) == (5, 1.5)
    assert plan["tests"][0]["timeout"] == 60000
    assert "rounds is held to its ceiling of 5, not 9" in " ".join(plan["notices"])


def test_protected_lists_add_up_and_cannot_be_taken_back(world):
    world.configure(protected=["./db", ".rfsm/", "!.rfsm/", "!AGENTS.md"])
    world.policy(protected=["*.pem"])
    protected = seal(world)["protected"]
    assert protected[0] == "/db" and "*.pem" in protected
    assert {".rfsm/", "AGENTS.md", ".gitmodules"} <= set(protected[protected.index("!AGENTS.md"):])


def test_rules_come_from_the_base_but_for_the_users_own_edits(world):
    old = world.configure(tests=["old"])
    world.configure(tests=["new"])
    assert seal(world)["notices"] == []
    world.write(CONFIG, "tests: [edited]\n")
    plan = seal(world)
    assert runs(plan) == ["edited"]
    assert plan["notices"] == [f"Sealed with your uncommitted edits to {CONFIG}."]
    plan = seal(world, "--base", old)
    assert runs(plan) == ["old"] and "Rules come from the base" in plan["notices"][0]
    (world.repo / CONFIG).unlink()
    plan = seal(world)
    assert runs(plan) == [] and "uncommitted edits" in plan["notices"][0]


def test_rules_outside_a_sparse_checkout_still_bind(world):
    world.git("sparse-checkout", "set", "elsewhere")
    assert not (world.repo / CONFIG).exists()
    assert runs(seal(world)) == ["sh check.sh"]


def test_an_ignored_config_is_the_users_own(world):
    world.commit({CONFIG: None, ".gitignore": ".rfsm/\n"})
    world.write(CONFIG, "tests: [mine]\n")
    assert runs(seal(world)) == ["mine"]


def test_the_config_can_name_the_base(world):
    world.git("branch", "stable")
    world.configure(base="stable", tests=["on trunk"])
    plan = seal(world)
    assert (plan["base"]["ref"], runs(plan)) == ("stable", ["sh check.sh"])
    assert runs(seal(world, "--base", "HEAD")) == ["on trunk"]


def test_uncommitted_work_is_mentioned_or_taken(world):
    world.write("README.md", "Edited.\n")
    assert "--with-uncommitted" in seal(world)["notices"][0]
    base = seal(world, "--with-uncommitted")["base"]
    assert (base["mode"], base["uncommitted"]) == ("uncommitted", ["README.md"])
    assert "--base cannot go with" in refusal(world, "--with-uncommitted", "--base", "HEAD")


@pytest.mark.parametrize("text, expected", [
    ("version: 1\ntest: [a]\n", f"{CONFIG}:2: unknown key 'test'\ndid you mean 'tests'?"),
    ("tests: [a]\ntests: [b]\n", f"{CONFIG}:2"),
    ("version: 2\nnew_key: 1\n", "only version 1"),
    ("sandbox: off\n", "a repository cannot set 'sandbox'"),
    ("agents: {x: {argv: [y]}}\n", "a repository cannot set 'agents'"),
    ("tests:\n  - a\n  - ''\n", f"{CONFIG}:3: an empty command"),
    ("tests: [{run: a, timeout: 30}]\n", "with a unit"),
    ("protected: [../x]\n", "would match no file"),
    ("protected: db/** ci/**\n", "would match no file"),
    ("protected: [“db/**”]\n", "would match no file"),
    ("base: nowhere\n", "rules name 'nowhere' as the base"),
    ("folder: nowhere\n", "no folder 'nowhere'"),
    ("workflow: ../flow.yaml\n", "outside the repository"),
])
def test_bad_config(world, text, expected):
    world.commit({CONFIG: text})
    assert expected in refusal(world)


@pytest.mark.parametrize("keys, expected", [
    ({"reviewer": {"agent": "reviewer", "modle": "x"}}, "did you mean 'model'?"),
    ({"writer": "clade"}, "did you mean 'claude'?"),
    ({"sandbox": {"bind": ["here"]}}, "not an absolute path"),
    ({"pass_env": ["A=b"]}, "not the name of a variable"),
    ({"floor": {"deliver": "tests.statsu == passed"}}, "tests.status"),
])
def test_bad_policy(world, keys, expected):
    world.policy(**keys)
    assert expected in refusal(world)


def test_a_misnamed_config_is_not_passed_over(world):
    world.commit({CONFIG: None, ".rfsm/config.yml": "protected: [a]\n"})
    assert f"rename it to {CONFIG}" in refusal(world)


def test_a_config_below_the_root_is_not_passed_over_in_silence(world):
    world.commit({f"web/{CONFIG}": "tests: [a]\n", "web/src/a": ""})
    assert f"web/{CONFIG} is not read" in seal(world, cwd=world.repo / "web/src")["notices"][0]


def test_a_secret_is_refused_without_being_shown(world):
    order = world.order(f"{ORDER}\nUse {TOKEN}.\n", source_id="A-1")
    said = refusal(world, order=order)
    assert "order.md:12: this holds a secret" in said and TOKEN not in said
    assert "holds a secret" in refusal(world, "--test", f"T={TOKEN} make",
                                       order=world.order(name="b.md"))
    world.configure(secrets={"fingerprints": [said.split("add ")[1].split()[0]]})
    assert TOKEN in seal(world, order=order)["order"]["text"]


def test_limits_of_an_order(world):
    filler = "Some words about the job.\n" * 12000
    assert len(seal(world, order=world.order(filler + ORDER))["order"]["text"]) > 300000
    assert "larger than" in refusal(world, order=world.order(filler * 14 + ORDER))


def test_workflow_files_are_rules_too(world):
    flow = "version: 1\nextends: standard\nname: {}\n"
    world.configure(workflow="ci/flow.yaml")
    old = world.commit({"ci/flow.yaml": flow.format("old")})
    world.commit({"ci/flow.yaml": flow.format("new")})
    plan = seal(world, "--base", old)
    assert plan["workflow"]["name"] == "old" and "/ci/flow.yaml" in plan["protected"]
    world.write(world.config / "workflows/mine.yaml", flow.format("mine"))
    world.policy(workflow="mine")
    assert seal(world)["workflow"]["name"] == "mine"
    assert seal(world, "--base", old, "--workflow", "ci/flow.yaml")["workflow"]["name"] == "new"
    assert "did you mean 'testing'?" in refusal(world, "--until", "testin")


def test_a_committed_link_cannot_lead_a_prompt_out_of_the_repository(world):
    world.write(world.home / "diary.md", "private")
    (world.repo / ".rfsm/workflows").mkdir()
    (world.repo / ".rfsm/workflows/p.md").symlink_to(world.home / "diary.md")
    world.commit({".rfsm/workflows/standard.yaml": yaml.safe_dump({
        "version": 1, "extends": "standard",
        "states": {"reviewing": {"do": [{"action": "review", "prompt_file": "p.md"}]}}})})
    assert "link" in refusal(world)


def roles(world, *args, **options):
    plan = seal(world, *args, **options)
    return plan["writer"]["name"], plan["reviewer"]["name"]


def test_agents_by_what_is_installed(world):
    world.policy(writer=None, reviewer=None)
    install(world)
    assert "no coding agent is installed" in refusal(world)
    install(world, "copilot")
    assert roles(world) == ("copilot", "copilot")
    install(world, "codex")
    assert roles(world) == ("codex", "copilot")
    install(world, "claude")
    assert roles(world) == ("claude", "codex")
    assert "No project graph" in seal(world)["notices"][0]


def test_agents_by_precedence(world):
    install(world, "claude", "codex")
    world.policy(writer=None, reviewer=None)
    world.configure(writer=["copilot", "codex-cli"], reviewer="copilot")
    assert roles(world) == ("codex", "claude")
    assert "prefers 'copilot' as reviewer" in seal(world)["notices"][0]
    world.policy(writer={"agent": "claude", "model": "opus"})
    assert seal(world)["writer"]["model"] == "opus"
    order = world.order(name="b.md", writer="codex", priority="urgent", reviewer={"effort": "low"})
    plan = seal(world, order=order)
    assert [plan["writer"][key] for key in ("name", "model", "effort")] == ["codex", None, "high"]
    assert plan["reviewer"]["effort"] == "low"
    assert roles(world, "--agent", "writer", order=order)[0] == "writer"


def test_only_the_agents_that_steps_need(world):
    world.policy(reviewer="missing")
    flow = world.write(world.root / "flow.yaml", yaml.safe_dump({
        "version": 1, "extends": "standard",
        "states": {"reviewing": {"do": [{"action": "review", "agent": "reviewer"}]}}}))
    plan = seal(world, "--workflow", flow)
    assert plan["reviewer"] is None and list(plan["agents"]) == ["reviewer"]


def test_the_card_names_files_that_the_run_will_not_find(world):
    def notes(*args, **options):
        return " ".join(world.json("plan", *args, **options)["notices"])

    world.commit({"pkg/src/a.c": ""})
    assert "pkg/src/**?" in notes(world.order(scope=["src/**"]), cwd=world.repo / "pkg")
    world.write("new.sh", "")
    world.write("specs/cart.md", "")
    assert "new.sh is not committed" in notes("-m", "x", "--test", "sh ./new.sh")
    assert "specs/cart.md is not committed" in notes("-m", "Follow `specs/cart.md`.")
    assert not notes("-m", "Write specs/other.md, as in README.md.")
    assert not notes("-m", "Mend new.sh.", "--with-uncommitted")


def test_trust_is_for_one_request(world):
    world.configure(tests=[{"run": "a", "network": True}])
    assert "asks for the network for `a`" in refusal(world)
    assert seal(world, "--network")["tests"][0]["network"]
    assert [r["granted"] for r in world.json("trust", "--list")] == [False]
    assert "Granted" in world.rfsm("trust").stdout
    assert seal(world)["tests"][0]["network"]
    world.git("worktree", "add", "-q", world.root / "linked")
    assert seal(world, cwd=world.root / "linked")["tests"][0]["network"]
    world.git("clone", "-q", ".", world.root / "clone")
    assert "rfsm trust" in refusal(world, cwd=world.root / "clone")

    world.configure(tests=[{"run": "a", "network": True}], copy=[".env"])
    assert "`.env`" in refusal(world, "--network")
    assert [r["granted"] for r in world.json("trust", "--yes")] == [True, True]
    assert seal(world)["copy"] == [".env"]
    world.rfsm("trust", "--revoke")
    assert "rfsm trust" in refusal(world)


def test_dropping_an_exception_from_copy_is_a_new_request(world):
    world.configure(copy=[".env*", "!.env.production"])
    world.rfsm("trust")
    world.configure(copy=[".env*"])
    assert "rfsm trust" in refusal(world)


def test_a_revision_keeps_the_rules_and_what_was_asked_before(world):
    first = world.run()
    world.configure(tests=["false"])
    assert "holds a secret" in world.rfsm("revise", first["run"], TOKEN, expect=2).stderr
    second = world.json("revise", first["run"], "One.", "--yes")
    third = world.json("revise", second["run"], "Two.", expect=3)
    plan = world.events(third, "sealed")[0]["data"]["plan"]
    assert plan["revision"] == {
        "run": second["run"], "text": "Two.", "earlier": ["One."],
        "branch": {"name": second["branch"], "commit": second["commit"], "base": second["base"]}}
    assert (plan["base"]["commit"], plan["start"]) == (first["base"], second["tree"])
    assert runs(plan) == ["sh check.sh"]


def test_a_secret_in_any_setting_is_refused(world):
    flow = world.write(world.root / "flow.yaml", "version: 1\nname: flow\nextends: standard\n"
                       "states:\n  testing:\n    do:\n      - test\n"
                       f"      - {{ action: command, as: lint, run: lint --token {TOKEN} }}\n")
    assert "`workflow` holds a secret" in refusal(world, "--workflow", flow)
    world.run()
    world.agent("writer", "true", argv=["/bin/true", "--token", TOKEN])
    assert "`writer` holds a secret" in world.rfsm("revise", "Once more.", expect=2).stderr
    said = refusal(world)
    assert "`writer` holds a secret" in said and "pass_env" in said and TOKEN not in said
