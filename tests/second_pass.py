"""Orders that say in shell what to do, and a user who works beside their runs."""
from world import make_key

# It does what the order's last `do:` line says; then it keeps both sides of any conflict.
OBEDIENT = r"""sed -n 's/^.*do: //p' | tail -1 > /tmp/deed; sh /tmp/deed
grep -rlE '^<{7} ' --exclude-dir=.git . | xargs -r sed -i -E '/^\|{7} /,/^={7}$/d; /^[<>]{7} /d'"""


def order_to(world, name, deed=None, **front):
    """An order for OBEDIENT. By default it makes NAME.txt."""
    deed = deed or f"echo {name} > {name}.txt"
    return world.order(f"# Make {name}\n\ndo: {deed}\n\n## Acceptance\n- It is done.\n",
                       f"{name}.md", **front)


def commit_on(world, branch, files, *options):
    """The user's own commit on a branch that is not checked out. Returns it."""
    folder = world.root / "aside"
    world.git("worktree", "add", "-q", folder, branch)
    for path, content in files.items():
        world.write(folder / path, content)
    world.git("add", "-A", cwd=folder)
    world.git("commit", "-q", "-m", "Touch up", *options, cwd=folder)
    world.git("worktree", "remove", folder)
    return world.git("rev-parse", branch)


def files_of(world, revision):
    """Its .txt files, by name."""
    names = world.git("ls-tree", "-r", "--name-only", revision).splitlines()
    return {name: world.git("show", f"{revision}:{name}") for name in names if ".txt" in name}


def parents_of(world, revision):
    return world.git("log", "-1", "--format=%P", revision).split()


def add_remote(world):
    remote = world.root / "remote.git"
    world.git("clone", "-q", "--bare", world.repo, remote)
    world.git("remote", "add", "origin", remote)
    world.git("fetch", "-q", "origin")
    return remote


def add_signer(world):
    """Returns a key that the repository trusts."""
    key = make_key(world.root / "key")
    line = f'dev@example.invalid namespaces="rfsm" {key.with_suffix(".pub").read_text()}'
    world.commit({".rfsm/allowed_signers": line})
    return key


def verifies(world, key, run, commit, *args):
    signed = world.write(world.root / "signed.json", world.rfsm("attest", run, "--key", key).stdout)
    return world.rfsm("verify", signed, "--commit", commit, "--signers", ".rfsm/allowed_signers",
                      *args, expect=None).returncode == 0
