"""Sealing a plan in a World, and reading it or its refusal."""


def seal(world, *args, order=None, **options):
    """The whole plan of an order, by default the usual one."""
    return world.json("plan", order or world.order(), *args, **options)["sealed"]


def refusal(world, *args, order=None, **options):
    """The message and hint with which sealing fails."""
    error = world.json("plan", order or world.order(), *args, expect=2, **options)["error"]
    return f"{error['message']}\n{error['hint']}"


def runs(plan, key="tests"):
    return [command["run"] for command in plan[key]]


def install(world, *names):
    """Makes a folder that holds git and empty programs of these names the whole PATH."""
    folder = world.root / "bin"
    for name in names:
        world.write(folder / name, "#!/bin/sh\n", 0o755)
    folder.mkdir(exist_ok=True)
    if not (folder / "git").exists():
        (folder / "git").symlink_to("/usr/bin/git")
    world.env["PATH"] = str(folder)
