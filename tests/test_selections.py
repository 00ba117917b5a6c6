"""selections.txt keeps up with the tests."""
import re

from selections import entries
from world import SOURCE

TESTS = [(path, function) for path in (SOURCE / "tests").rglob("test_*.py")
         for function in re.findall(r"^def (test_\w+)", path.read_text(), re.MULTILINE)]


def test_every_entry_matches_a_test():
    assert [entry for entry in entries() if not any(entry.matches(*test) for test in TESTS)] == []


def test_every_folder_has_a_quick_test():
    quick = [entry for entry in entries() if entry.marker == "quick"]
    reached = {path.parent for path, name in TESTS if any(e.matches(path, name) for e in quick)}
    assert reached == {path.parent for path, _ in TESTS}
