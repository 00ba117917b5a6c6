"""A throw-away home and repository in which to drive the built rfsm with scripted agents."""
import json
import os
import shutil
import signal
import sqlite3
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path

import yaml

SOURCE = Path(__file__).resolve().parent.parent
RFSM = Path(os.environ.get("RFSM", SOURCE / "build/dev/rfsm")).resolve()
TOOLS = Path(os.environ.get("RFSM_TOOLS", SOURCE / "build/tools")).resolve()
NODE_MODULES = TOOLS / "npm/node_modules"
TIMEOUT = 180

ORDER = """# Give the answer

`answer.txt` should hold the answer.

## Acceptance
- `answer.txt` says 42.
- Nothing else changes.
"""

# The project's test passes on the base, and fails on any answer but 42.
PROJECT = {
    "README.md": "A small project.\n",
    "check.sh": '[ ! -e answer.txt ] || grep -qx 42 answer.txt || { echo "not 42"; exit 1; }\n',
    ".rfsm/config.yaml": "version: 1\ntests:\n  - sh check.sh\n",
}

# ThreadSanitizer cannot follow GLib's own allocator, and a sandbox drops the variable.
VALIDATION_SERVER = 'G_SLICE=always-malloc "$RFSM_VALIDATION_SERVER"'

RIGHT = "echo 42 > answer.txt"
WRONG_THEN_RIGHT = 'if [ "$RFSM_ROUND" = 1 ]; then echo 41; else echo 42; fi > answer.txt'


def verdict(word="pass", evidence="answer.txt:1", findings=()):
    """A reviewer's script that gives every criterion the same verdict; `word` may be $(shell)."""
    row = f'{{\\"id\\": &, \\"verdict\\": \\"{word}\\", \\"evidence\\": \\"{evidence}\\"}}'
    found = json.dumps(findings).replace('"', '\\"')
    return (f"rows=$(grep -o '\"AC[0-9]*\"' \"$RFSM_REQUEST\" | sort -u | sed \"s|.*|{row}|\" "
            "| paste -sd,)\n"
            f'echo "{{\\"criteria\\": [$rows], \\"findings\\": {found}}}"')


def tool(name):
    """The path of a program that tools/setup installs. A missing one fails the test."""
    folders = [NODE_MODULES / ".bin", TOOLS / "conda/bin", os.environ["PATH"], "/usr/sbin"]
    path = shutil.which(name, path=os.pathsep.join(map(str, folders)))
    assert path, f"{name} is not installed: run tools/setup --tests"
    return path


def make_key(path):
    """A new SSH key with no passphrase. Its public half is beside it."""
    subprocess.run([tool("ssh-keygen"), "-qt", "ed25519", "-N", "", "-f", path], check=True)
    return path


def wait_for(condition, what="the condition"):
    """Polls until `condition()` is true, and returns its value."""
    deadline = time.monotonic() + TIMEOUT
    while True:
        with suppress(FileNotFoundError):  # a folder went while the condition looked through it
            if value := condition():
                return value
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)


def processes_with(marker):
    """The ids of live processes whose command line holds `marker`."""
    found = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError):  # it has just ended
            if marker.encode() in Path(f"/proc/{name}/cmdline").read_bytes():
                found.append(int(name))
    return found


class Gate:
    """Its `script` waits until the test opens it."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        self.script = f"touch {folder}/here; until [ -e {folder}/open ]; do sleep 0.05; done"

    def await_arrival(self):
        wait_for((self.folder / "here").exists, "the gate to be reached")

    def open(self):
        (self.folder / "open").touch()


class World:
    """`repo` holds PROJECT in one commit. The agents `writer` and `reviewer` do ORDER well."""

    def __init__(self, root):
        self.root = Path(root).resolve()
        self.home = self.root / "home"
        self.repo = self.root / "repo"
        self.state = self.home / ".local/state/rfsm"
        self.config = self.home / ".config/rfsm"
        self.env = {
            "HOME": str(self.home), "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1", "G_SLICE": "always-malloc", "G_DEBUG": "fatal-criticals",
            "ASAN_OPTIONS": "exitcode=99", "UBSAN_OPTIONS": "exitcode=99:print_stacktrace=1",
            "TSAN_OPTIONS": os.environ.get("TSAN_OPTIONS", ""),
        }
        self.settings = {"version": 1, "writer": "writer", "reviewer": "reviewer", "agents": {}}
        self.children = []
        self.write(self.home / ".gitconfig", "[user]\nname = Test\nemail = test@example.invalid\n")
        self.repo.mkdir()
        self.git("init", "-q", "-b", "trunk")
        self.commit(PROJECT)
        self.writer(RIGHT)
        self.reviewer(verdict())

    def write(self, path, content, mode=None):
        """Writes text or bytes; a relative path is in the repository."""
        path = self.repo / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        if mode:
            path.chmod(mode)
        return path

    def replace(self, path, content, mode=None):
        """Writes in one step, so that an rfsm that is running never reads half a file."""
        return self.write(path.with_name(".next"), content, mode).replace(path)

    def argv(self, *words):
        """How git and rfsm are started."""
        return list(map(str, words))

    def git(self, *args, cwd=None):
        done = subprocess.run(self.argv("git", *args), cwd=cwd or self.repo, env=self.env,
                              capture_output=True, text=True, errors="surrogateescape")
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def commit(self, files, message="Change"):
        """Commits {path: content}, where None removes the file. Returns the commit."""
        for path, content in files.items():
            if content is None:
                (self.repo / path).unlink()
            else:
                self.write(path, content)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def policy(self, **keys):
        """Sets top-level keys of the user's policy; None removes one."""
        self.settings = {k: v for k, v in {**self.settings, **keys}.items() if v is not None}
        self.replace(self.config / "config.yaml", yaml.safe_dump(self.settings))

    def configure(self, **keys):
        """Commits a repository config with these keys, and the usual test unless one is given."""
        config = {"version": 1, "tests": ["sh check.sh"], **keys}
        return self.commit({".rfsm/config.yaml": yaml.safe_dump(config)})

    def agent(self, name, script, **settings):
        """Defines a `command` agent that runs a shell script (or one with its own #! line)."""
        text = script if script.startswith("#!") else f"#!/bin/sh\n{script}\n"
        path = self.replace(self.root / "agents" / name, text, 0o755)
        agent = {"provider": "command", "argv": [str(path)], **settings}
        self.policy(agents={**self.settings.get("agents", {}), name: agent})

    def writer(self, script):
        self.agent("writer", script)

    def reviewer(self, script):
        self.agent("reviewer", script)

    def order(self, text=ORDER, name="order.md", **front):
        """Writes an order outside the repository, with `front` as its front matter."""
        head = f"---\n{yaml.safe_dump(front)}---\n" if front else ""
        return self.replace(self.root / "orders" / name, head + text if head else text)

    def rfsm(self, *args, expect=0, cwd=None, env=None, input=""):
        """Runs rfsm to its end. `expect` is its exit status, or None for any."""
        done = subprocess.run(self.argv(RFSM, *args), cwd=cwd or self.repo, input=input,
                              env={**self.env, **(env or {})}, capture_output=True, text=True,
                              errors="surrogateescape", timeout=TIMEOUT)
        said = f"rfsm {args} exited {done.returncode}\n{done.stdout[-3000:]}\n{done.stderr[-5000:]}"
        assert done.returncode != 99 and done.returncode >= 0, said
        assert expect in (None, done.returncode), said
        return done

    def weigh(self, *args):
        """Runs rfsm. Gives how it ended, and the most memory in MB that it or a child took."""
        peak = self.root / "peak"
        done = subprocess.run([tool("time"), "-qo", peak, "-f", "%M", RFSM, *args], cwd=self.repo,
                              env={**self.env, "ASAN_OPTIONS": "quarantine_size_mb=1"},
                              capture_output=True, text=True, timeout=TIMEOUT)
        return done, int(peak.read_text()) >> 10

    def gate(self):
        """A Gate that the sandbox can reach."""
        gate = Gate(self.root / "gate")
        self.policy(sandbox={"write": [str(gate.folder)]})
        return gate

    def json(self, *args, **options):
        return json.loads(self.rfsm(*args, "--json", **options).stdout)

    def run(self, *args, order=None, **options):
        """`rfsm run ORDER --yes`, by default of ORDER above. Returns the run."""
        return self.json("run", order or self.order(), "--yes", *args, **options)

    def approve(self, run, *args, **options):
        """Approves what a waiting run asks for. Returns the run."""
        digest = run["pending"]["digest"]
        return self.json("approve", run["run"], "--digest", digest, *args, **options)

    def spawn(self, *args, cwd=None, env=None, **options):
        """Starts rfsm in the background. It is killed when the test ends."""
        streams = dict(stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        child = subprocess.Popen(self.argv(RFSM, *args), cwd=cwd or self.repo, text=True,
                                 env={**self.env, **(env or {})}, **{**streams, **options})
        self.children.append(child)
        return child

    def events(self, run=None, type=None):
        """Stored events of a run (its id, or its JSON), or of all runs."""
        name = run["run"] if isinstance(run, dict) else run
        try:
            with closing(sqlite3.connect(f"file:{self.state}/journal.db?mode=rw", uri=True)) as db:
                rows = db.execute("SELECT event FROM events ORDER BY rowid").fetchall()
        except sqlite3.OperationalError:  # not made yet
            return []
        events = (json.loads(row[0]) for row in rows)
        return [e for e in events if name in (None, e["run"]) and type in (None, e["type"])]

    def notes(self, run, kind):
        return [e["data"] for e in self.events(run, "noted") if e["data"]["kind"] == kind]

    def prompts(self, run, role="writer"):
        folder = self.state / "runs" / run["run"]
        return [(folder / f"{call['files']}.prompt.md").read_text()
                for call in self.notes(run, "call") if call["role"] == role]

    def close(self):
        for child in self.children:
            if child.poll() is None:
                child.send_signal(signal.SIGKILL)
            child.wait()
