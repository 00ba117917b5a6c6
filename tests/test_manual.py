"""The manual's commands exist, its links lead somewhere, and its first steps work as typed."""
import re
import subprocess

from world import RFSM, SOURCE, TIMEOUT, wait_for

PAGES = [SOURCE / "README.md", SOURCE / "CONTRIBUTING.md", *sorted(SOURCE.glob("docs/*.md"))]


def shell_block(page, heading):
    section = (SOURCE / page).read_text().split(f"## {heading}\n")[1]
    return re.search(r"```sh\n(.*?)```", section, re.S)[1]


def type_in(world, script):
    env = {**world.env, "PATH": f"{RFSM.parent}:{world.env['PATH']}"}
    done = subprocess.run(["sh", "-c", script], cwd=world.repo, env=env, timeout=TIMEOUT,
                          stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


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


def test_the_first_order(world):
    steps = shell_block("README.md", "Your first order").replace("rfsm run", "rfsm run --yes")
    type_in(world, f"set -e\n{steps}")
    assert (world.repo / "answer.txt").read_text() == "42\n"


def test_approving_from_a_script(world):
    world.write("order.md", world.order().read_text())
    type_in(world, shell_block("docs/runs.md", "Approving"))
    assert world.json("status")["state"] == "delivered"


def test_many_orders(world):
    for name in "ab":
        world.write(f"orders/{name}.md", world.order().read_text())
    type_in(world, shell_block("docs/runs.md", "Many orders"))
    wait_for(lambda: len(world.events(type="ended")) == 2, "both runs")
    assert [run["state"] for run in world.json("list")] == ["delivered"] * 2
