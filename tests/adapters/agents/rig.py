"""A World whose agents are the real programs, talking to a scripted model."""
import json
import os
import threading
from pathlib import Path

from scripted_model import Call, Json, ScriptedModel, Text, Write, cli_env, steps
from world import TIMEOUT, TOOLS, tool, wait_for

BACKENDS = ["claude", "codex", "codex-desktop", "copilot"]
ACP = ["opencode", "gemini", "qwen"]
ACP_PATH = f"{TOOLS}/node22/bin:{TOOLS}/acp/node_modules/.bin"
# Each takes seconds to start. One run holds it to most of the contract; this adds the rest.
SLOW = ACP if os.environ.get("RFSM_TEST_ALL_AGENTS") else []
PER_REQUEST = 120  # tokens

PASS = {"criteria": [{"id": f"AC{n}", "verdict": "pass", "evidence": "answer.txt:1"}
                     for n in (1, 2)], "findings": []}
WRITES = steps(Write("answer.txt", "42\n"), Text("done"))
PASSES = steps(Json(PASS))


def is_review(request):
    return any("independent reviewer" in prompt for prompt in request.prompts)


def mcp_call(backend, server, name, **args):
    form = {"copilot": "{}-{}", "opencode": "{}_{}", "gemini": "mcp_{}_{}"}
    return Call(form.get(backend, "mcp__{}__{}").format(server, name), args)


class Rig:
    """The model answers a reviewer's requests by `review`, and all others by `write`."""

    def __init__(self, world, cache):
        self.world = world
        self.write, self.review = WRITES, PASSES
        self.released = threading.Event()
        self.model = ScriptedModel(lambda r: (self.review if is_review(r) else self.write)(r))
        programs = Path(tool("claude")).parent
        world.env.update(cli_env(self.model.url, world.home, programs, cache))

    def use(self, writer=None, reviewer=None, **settings):
        """Puts real programs in roles; a role that is left out keeps its shell script."""
        roles = {role: name for role, name in [("writer", writer), ("reviewer", reviewer)] if name}
        agents = {name: {"graph": False, **settings} for name in roles.values()}
        if set(agents) & set(ACP):
            self.world.env["PATH"] = f"{ACP_PATH}:{self.world.env['PATH']}"
        self.world.policy(agents={**self.world.settings["agents"], **agents}, **roles)

    def hang(self, request):
        """A script step that answers only when the test lets it, or ends."""
        self.released.wait(TIMEOUT)
        return Text("late")

    def requests(self, role):
        return [r for r in self.model.requests if is_review(r) == (role == "reviewer")]

    def calls(self, run, role):
        return [note for note in self.world.notes(run, "call") if note["role"] == role]

    def start(self, *args, **streams):
        """Starts a run in the background. Returns its process and its id, once it is approved."""
        child = self.world.spawn("run", self.world.order(), "--yes", "--json", *args, **streams)
        return child, wait_for(lambda: self.world.events(type="resumed"), "the run")[0]["run"]

    @staticmethod
    def finish(child):
        return json.loads(child.communicate(timeout=TIMEOUT)[0])
