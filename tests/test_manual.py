"""The manual's commands exist and work as typed, its settings load, and its links lead somewhere.
The examples of orders, workflows and attestations are run by the tests of those topics."""
import os
import pty
import re
import subprocess
from contextlib import suppress

import yaml

from adapters.forge.standin import PROJECT, GitLab
from adapters.sandbox.places import Sshd
from team import share
from world import RFSM, RIGHT, SOURCE, TIMEOUT, World, make_key, tool, wait_for

PAGES = [SOURCE / "README.md", SOURCE / "CONTRIBUTING.md", *sorted(SOURCE.glob("docs/*.md"))]


def shell_block(page, heading):
    section = (SOURCE / page).read_text().split(f"# {heading}\n")[1]
    return re.search(r"```sh\n(.*?)```", section, re.S)[1]


def shell(world, script, **streams):
    env = {**world.env, "PATH": f"{RFSM.parent}:{world.env['PATH']}"}
    return subprocess.Popen([tool("timeout"), "--foreground", str(TIMEOUT), "sh", "-c", script],
                            cwd=world.repo, env=env, **streams)


def run_script(world, script):
    child = shell(world, script, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    said = child.communicate()[1]
    assert child.returncode == 0, said


def type_in(world, script):
    """Runs each line at a terminal, and says yes to each question."""
    ours, theirs = pty.openpty()
    child = shell(world, f"set -e\n{script}", stdin=theirs, stdout=theirs, stderr=theirs)
    os.close(theirs)
    shown = b""
    with suppress(OSError), open(ours, "r+b", buffering=0) as terminal:  # until it is hung up
        while part := terminal.read(4096):
            shown += part
            if shown.endswith(b"[y/N] "):
                terminal.write(b"y\n")
    assert child.wait() == 0, shown.decode()


def test_every_command_and_option_that_is_shown_exists(world):
    helps, wrong = {}, []
    for page in PAGES:
        text = page.read_text()
        shown = re.findall(r"`(rfsm [^`]+)`", text) + [
            line for block in re.findall(r"```sh\n(.*?)```", text, re.S)
            for line in re.findall(r"^rfsm [^#|\n]*", block, re.M)]
        for line in shown:
            name = re.match(r"rfsm (mcp \w+|[a-z]+)", line)
            if not name:
                continue
            if name[1] not in helps:
                helps[name[1]] = world.rfsm(*name[1].split(), "--help", expect=None).stdout
            words = ["Usage", *re.findall(r" (--[a-z-]+)", line)]
            wrong += [f"{page.name}: {line}" for word in words
                      if word not in helps[name[1]] + "--help"]
    assert len(helps) > 30 and wrong == []


def test_every_link_leads_to_a_file():
    links = [(page, link) for page in PAGES
             for link in re.findall(r"\]\((?!https?:)([^)#]+)[^)]*\)", page.read_text())]
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
    assert {page.parent / link for page, link in links} >= set(PAGES[1:])


def test_every_setting_that_is_shown_loads(world):
    policy_keys = set(world.json("schema", "policy")["properties"])
    samples = [text for page in PAGES if page.name != "workflows.md"
               for text in re.findall(r"```yaml\n(.*?)```", page.read_text(), re.S)]
    for text in samples:
        keys = set(yaml.safe_load(text))
        if "extends" in keys:
            world.rfsm("check", world.write(world.root / "flow.yaml", text))
        elif keys <= policy_keys and not text.startswith("# .rfsm/"):
            world.write(world.config / "config.yaml", text)
            world.rfsm("check")
        else:
            world.policy()
            if "include" in keys:  # the example's host is not to be asked
                shown = yaml.safe_load(text)["include"]
                for key, value in share(world, {"protected": ["db/"]}).items():
                    text = text.replace(shown[key], value)
            world.write(".rfsm/config.yaml", text)
            world.rfsm("trust", "--yes")
            world.rfsm("plan", world.order())
    assert len(samples) > 15
    world.policy(wirter="claude")
    assert "unknown key" in world.rfsm("check", expect=2).stderr


def test_the_first_order(world):
    type_in(world, shell_block("README.md", "Your first order"))
    assert (world.repo / "answer.txt").read_text() == "42\n"


def test_approving_from_a_script(world):
    world.write("order.md", world.order().read_text())
    run_script(world, shell_block("docs/runs.md", "Approving"))
    assert world.json("status")["state"] == "delivered"


def write_orders(world):
    for name in "ab":
        world.write(f"orders/{name}.md", world.order().read_text())


def test_many_orders(world):
    write_orders(world)
    type_in(world, shell_block("docs/runs.md", "Many orders"))
    wait_for(lambda: len(world.events(type="ended")) == 2, "both runs")
    assert [run["state"] for run in world.json("list")] == ["delivered"] * 2


def test_from_an_issue_to_a_revision(world):
    world.writer(f"{RIGHT}; echo $RFSM_RUN > run.txt")
    with GitLab(world) as forge:
        forge.issue = {"title": "Give the answer", "text": "- [ ] `answer.txt` says 42."}
        forge.on_push = lambda commit: forge.pipeline(
            commit, "failed", {"name": "unit", "status": "failed", "allow_failure": False})
        steps = shell_block("docs/publishing.md", "Publishing")
        steps = steps.replace(f"https://gitlab.example.com/{PROJECT}", f"{forge.url}/{PROJECT}")
        type_in(world, steps.replace("--wait", "--wait || [ $? = 1 ]") + "rfsm publish")
        assert len(forge.requests) == 1
        assert list(forge.branches().values()) == [world.json("status")["commit"]]
    assert "run.txt" in world.git("show", "--stat", world.json("status")["commit"] + "^")


def test_a_target(world):
    world.write("order.md", world.order().read_text())
    (world.root / "lab").mkdir()
    server = Sshd(world.root / "lab")
    try:
        world.policy(targets={"lab": {"host": "lab", "root": str(server.home / "rfsm"),
                                      "ssh_config": str(server.config)}})
        type_in(world, shell_block("docs/remote.md", "SSH targets"))
    finally:
        server.cut()
    assert world.notes(world.json("status"), "command")[-1]["target"] == "lab"


def test_a_fleet(world):
    write_orders(world)
    key = world.write(world.home / ".ssh/config", "").with_name("id_ed25519")
    make_key(key)
    signers = world.write(world.root / "signers", "lead " + key.with_suffix(".pub").read_text())
    world.git("init", "-q", "--bare", world.root / "origin")
    world.git("remote", "add", "origin", world.root / "origin")
    world.git("push", "-qu", "origin", "trunk")
    before, after = shell_block("docs/fleet.md", "A fleet on your own CI").split("\n\n")
    type_in(world, before)

    runner = World(world.root / "runner")
    runner.git("clone", "-qb", "fleet", world.root / "origin", "job")
    runner.rfsm("run", "--packed", "rfsm-pack.json", "--signers", signers,
                "--out", world.repo / "artifacts", cwd=runner.repo / "job")
    type_in(world, after)
    assert [run["state"] for run in world.json("list")] == ["delivered"] * 2


def test_connecting_assistants(world):
    page = (SOURCE / "docs/assistants.md").read_text()
    world.env["PATH"] += ":" + ":".join(os.path.dirname(tool(name)) for name in ["codex", "node"])
    for line in re.findall(r"`((?:claude|codex) mcp add [^`]+)`", page):
        run_script(world, line)
    install, undo = shell_block("docs/assistants.md", "The skill").splitlines()
    type_in(world, install)
    assert len(list(world.home.rglob("SKILL.md"))) == 2
    type_in(world, undo)
    assert not list(world.home.rglob("SKILL.md"))
    assert all("control" in (world.home / name).read_text()
               for name in [".claude.json", ".codex/config.toml"])
