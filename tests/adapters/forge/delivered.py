"""A world with a delivered run, made once and put back before each test."""
import copy
import functools
import shutil

import pytest

from world import World, verdict

SOURCE_ID = "https://tracker.example.invalid/issues/7"
EVIDENCE = "answer.txt:1 @everyone <b>"


def publish(world, run, *args, **options):
    """Previews, then publishes with that digest. Returns the child run."""
    digest = world.json("publish", run["run"], "--dry-run", *args)["digest"]
    return world.json("publish", run["run"], "--digest", digest, *args, **options)


@functools.cache
def original(folder):
    made = World(folder / "delivered")
    made.configure(merge_request={"title_prefix": "[app] ", "draft": True})
    made.reviewer(verdict(evidence=EVIDENCE))
    made.delivered = made.run(order=made.order(source_id=SOURCE_ID))
    saved = folder / "delivered-saved"
    shutil.copytree(made.root, saved, symlinks=True)
    return made, saved


@pytest.fixture
def ready(tmp_path_factory):
    """The world; its run is `ready.delivered`."""
    made, saved = original(tmp_path_factory.getbasetemp())
    shutil.rmtree(made.root)
    shutil.copytree(saved, made.root, symlinks=True)
    world = copy.deepcopy(made)
    yield world
    world.close()
