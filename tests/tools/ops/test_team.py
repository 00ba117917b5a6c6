"""A team on a real Gitea, each member with a home and a clone of their own."""
import copy
import urllib.error

import yaml

from adapters.forge.delivered import publish
from adapters.forge.test_gitea import Gitea
from team import enrol, share
from world import wait_for


def join(world, gitea, name):
    """Someone who has only their key, git's login and a fresh clone."""
    member = copy.copy(world)
    member.env = {**world.env, "HOME": str(world.root / name)}
    member.repo = world.root / name / "app"
    login = gitea.remote.removesuffix("dev/app.git")
    world.write(world.root / name / ".gitconfig",
                f"[user]\nname = {name}\nemail = {name}@example.invalid\n"
                f"signingKey = {world.keys.get(name)}\n[gpg]\nformat = ssh\n"
                "[credential]\nhelper = store\n")
    world.write(world.root / name / ".git-credentials", login + "\n")
    member.git("clone", "-q", f"{gitea.url}/dev/app.git", member.repo, cwd=world.root)
    return member


def squash(gitea, number):
    try:
        gitea.api(f"/repos/dev/app/pulls/{number}/merge", Do="squash",
                  delete_branch_after_merge=True)
    except urllib.error.HTTPError as refusal:  # it has yet to try the merge
        assert refusal.code == 405
    return gitea.api(f"/repos/dev/app/pulls/{number}")["merged"]


def test_only_the_commit_pushed_by_hand_is_named(world):
    gitea = Gitea(world)
    signers = enrol(world, "author", "second")
    include = share(world, {"tests": ["sh check.sh"], "workflow": "team",
                            "floor": {"deliver": "tests.status == passed"}},
                    {"allowed_signers": signers, "workflows/team.yaml": (
                        "version: 1\nextends: standard\nstates:\n  testing:\n    next:\n"
                        "      - { to: reviewing, when: tests.status == passed }\n"
                        "      - { to: rejected, reason: tests_failed }\n")})
    gitea.api("/user/repos", name="rules")
    world.git("push", "-q", gitea.remote.replace("app.git", "rules.git"), "HEAD:refs/heads/main",
              cwd=include["git"])
    include["git"] = f"{gitea.url}/dev/rules.git"
    start = world.commit({".rfsm/config.yaml": yaml.safe_dump({"include": include})})
    world.git("remote", "add", "origin", f"{gitea.url}/dev/app.git")
    world.git("push", "-q", gitea.remote, "trunk")

    world.rfsm("trust")
    run = world.run()
    number = publish(world, run)["publication"]["number"]
    world.rfsm("attest", run["run"], "--push", "--key", world.keys["author"])

    second = join(world, gitea, "second")
    second.rfsm("trust")
    request = ["--commit", f"origin/{run['branch']}", "--target", "trunk", "--signatures", 2]
    assert second.json("verify", *request, expect=1)["fault"]["code"] == "signature"
    second.rfsm("attest", "--countersign", f"origin/{run['branch']}", "--push")
    assert second.json("verify", *request)["signers"] == ["author", "second"]

    by_hand = second.commit({"README.md": "A quick fix.\n"}, "Mend the README")
    second.git("push", "-q")
    wait_for(lambda: squash(gitea, number), "the merge")

    auditor = join(world, gitea, "auditor")
    audit = ["verify", "--range", f"{start}..trunk", "--signatures", 2]
    assert "rfsm trust" in auditor.rfsm(*audit, expect=2).stderr
    auditor.rfsm("trust")
    result = auditor.json(*audit, "--rerun", expect=1)
    assert result["skipped"] == [by_hand]
    squashed = result["commits"][0]
    assert squashed["commit"] != run["commit"] and len(result["commits"]) == 2
    assert (squashed["run"], squashed["signers"]) == (run["run"], ["author", "second"])
