"""What the tests of a team's own workflows share."""
import json
import re
import shlex

import yaml

from world import SOURCE, verdict

MERGED = re.search(r"```yaml\n(# \S+merged.yaml\n.*?)```",
                   (SOURCE / "docs/publishing.md").read_text(), re.S).group(1)
PREPARED = {"next": [{"to": "first", "when": "workspace.ready"}, {"to": "blocked"}]}


def workflow(world, name="own", extends="standard", **states):
    """Commits a workflow with these states. With one called `first`, that follows the set-up."""
    states = {"probed": PREPARED, **states} if "first" in states else states
    text = yaml.safe_dump({"extends": extends, "states": states}, sort_keys=False)
    world.commit({f".rfsm/workflows/{name}.yaml": text})
    return "--workflow", name


def then(state, *steps):
    return {"do": list(steps), "next": [{"to": state}]}


def ask(name, outputs, prompt="Answer.", **more):
    return {"action": "ask", "as": name, "about": "order", "prompt": prompt, "outputs": outputs,
            **more}


def command(name, run, **more):
    return {"action": "command", "as": name, "run": run, **more}


def say(**answer):
    """A script that prints this object."""
    return f"printf '%s\\n' {shlex.quote(json.dumps(answer))}"


def answering(**scripts):
    """A reviewer with a script for each of these steps. For any other, it passes the change."""
    cases = "".join(f"{step})\n{script}\n;;\n" for step, script in scripts.items())
    return f'case $RFSM_STEP in\n{cases}*)\n{verdict()}\n;;\nesac'


def facts(world, run, step):
    """What each use of a step has reported."""
    return [e["data"]["facts"] for e in world.events(run, "reported") if e["data"]["name"] == step]


def fault(world, name="own"):
    return world.rfsm("check", name, expect=1).stdout
