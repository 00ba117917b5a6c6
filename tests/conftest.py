import os

import pytest

from internet import Online
from selections import entries
from world import World


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for entry in entries():
        seen = set()
        for item in items:
            test = item.path, item.originalname
            if entry.matches(*test) and (entry.every_case or test not in seen):
                item.add_marker(entry.marker)
                seen.add(test)


@pytest.fixture(scope="session", autouse=True)
def race_reports(tmp_path_factory):
    """Where ThreadSanitizer writes, since no test sees how a detached run or a server ends."""
    folder = tmp_path_factory.mktemp("races")
    os.environ["TSAN_OPTIONS"] = f"log_path={folder}/report"
    return folder


@pytest.fixture(autouse=True)
def no_races(race_reports):
    yield
    reports = {path: path.read_text() for path in race_reports.iterdir()}
    for path in reports:
        path.unlink()
    if reports:
        pytest.fail("\n".join(reports.values()), pytrace=False)


@pytest.fixture
def world(tmp_path):
    made = World(tmp_path)
    yield made
    made.close()


@pytest.fixture
def online(tmp_path):
    made = Online(tmp_path)
    yield made
    made.close()
