"""A checkout with enough folders to be walked by several threads."""
from world import RIGHT


def test_a_change_is_found_in_each_of_many_folders(world):
    paths = [f"d{number:03}/inner/file" for number in range(150)]
    world.commit(dict.fromkeys(paths, "old\n"))
    world.writer(f"{RIGHT}; for file in d*/inner/file; do echo new > $file; done")
    branch = world.run()["branch"]
    assert world.git("diff", "--name-only", "trunk", branch).split() == ["answer.txt", *paths]
