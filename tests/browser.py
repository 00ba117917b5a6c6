"""A page in Chromium, whose zone is Tokyo's, and which says yes to every dialog."""
import json
import subprocess

from world import NODE_MODULES, SOURCE, TIMEOUT, TOOLS, tool


class Browser:
    """Has the methods of Playwright's page, and those that browser.cjs adds."""

    def __init__(self, world):
        self.process = subprocess.Popen(
            [TOOLS / "node22/bin/node", SOURCE / "tests/browser.cjs", tool("chromium")], text=True,
            env={**world.env, "NODE_PATH": str(NODE_MODULES)}, stdin=subprocess.PIPE,
            stdout=subprocess.PIPE)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.communicate(timeout=TIMEOUT)

    def __getattr__(self, method):
        def call(*args):
            print(json.dumps([method, *args]), file=self.process.stdin, flush=True)
            reply = json.loads(self.process.stdout.readline())
            assert "error" not in reply, f"{reply['error']}\n{self.innerText('body')[-1500:]}"
            return reply.get("value")
        return call

    def each(self, selector, expression):
        """The value of JavaScript in which `it` is each element that fits."""
        return self.evaluate(
            f"[...document.querySelectorAll({json.dumps(selector)})].map((it) => {expression})")

    def visit(self, run):
        self.evaluate(f"location.hash = '{run['run']}'")
        self.see("#summary", f"Run {run['run']}")

    def reach(self, state):
        self.see(".diagram .here", state)

    def phone(self):
        self.setViewportSize({"width": 375, "height": 700})

    def spills(self):
        return self.evaluate("document.documentElement.scrollWidth > innerWidth")

    def backgrounds(self):
        """The page's colour in the light scheme and in the dark one."""
        found = []
        for scheme in ("light", "dark"):
            self.emulateMedia({"colorScheme": scheme})
            found.append(self.evaluate("getComputedStyle(document.body).backgroundColor"))
        return found


def serve(world, *args):
    """`rfsm serve`, and its address."""
    server = world.spawn("serve", *args)
    return server, server.stdout.readline().strip()
