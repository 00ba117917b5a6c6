"""Reads selections.txt."""
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple


class Entry(NamedTuple):
    marker: str
    file: str
    pattern: str
    every_case: bool

    def matches(self, path, function):
        return fnmatchcase(path.name, self.file) and fnmatchcase(function, f"test_{self.pattern}")


def entries():
    markers = []
    for line in Path(__file__).with_suffix(".txt").read_text().splitlines():
        if line.startswith("["):
            markers = line.strip("[]").split()
        elif line and not line.startswith("#"):
            file, pattern, *rest = line.split()
            assert rest in ([], ["all"]), line
            yield from (Entry(marker, file, pattern, bool(rest)) for marker in markers)
