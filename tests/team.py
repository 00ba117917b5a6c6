"""People with keys, who share a remote."""
import base64
import json
import subprocess

import yaml

import logs
from world import make_key, tool


def enrol(world, *names):
    """Gives each a key, `world.keys[name]`. Returns the text of their allowed signers file."""
    world.keys = {name: make_key(world.root / f"{name}.key") for name in names}
    return "".join(f'{name} namespaces="rfsm" {key.with_suffix(".key.pub").read_text()}'
                   for name, key in world.keys.items())


def add_remote(world):
    world.git("clone", "-q", "--bare", world.repo, world.root / "origin")
    world.git("remote", "add", "origin", world.root / "origin")


def statement_of(path):
    return json.loads(base64.b64decode(json.loads(path.read_text())["payload"]))


def sign(world, statement, key):
    """An envelope made with no help from rfsm."""
    kind, payload = "application/vnd.in-toto+json", json.dumps(statement)
    signature = subprocess.run(
        [tool("ssh-keygen"), "-q", "-Y", "sign", "-n", "rfsm", "-f", key], check=True,
        input=f"DSSEv1 {len(kind)} {kind} {len(payload)} {payload}".encode(),
        capture_output=True).stdout
    return world.write(world.root / "made.json", json.dumps({
        "payloadType": kind, "payload": base64.urlsafe_b64encode(payload.encode()).decode(),
        "signatures": [{"sig": "AAAA"}, {"sig": base64.b64encode(signature).decode()}]}))


def lie(world, path, key, change):
    """The attestation at `path`, signed anew after `change` has edited its plan."""
    statement = statement_of(path)
    events = logs.parse(statement["predicate"]["log"])
    plan = events[0]["data"]["plan"]
    change(plan)
    statement["predicate"]["log"] = logs.forge(events)
    statement["predicate"]["plan"]["digest"]["sha256"] = logs.digest(plan)
    return sign(world, statement, key)


def share(world, config, beside=None):
    """Commits a config, and files beside it, in a repository of rules. Returns its `include`."""
    folder = world.root / "shared"
    for name, text in {"config.yaml": yaml.safe_dump(config), **(beside or {})}.items():
        world.write(folder / "rules" / name, text)
    for args in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Rules"]):
        world.git(*args, cwd=folder)
    return {"git": str(folder), "commit": world.git("rev-parse", "HEAD", cwd=folder),
            "path": "rules/config.yaml"}
