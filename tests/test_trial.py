"""tools/trial counts rightly, with scripted agents."""
import contextlib
import runpy
import subprocess

from world import RFSM, SOURCE, TIMEOUT, verdict

TRIAL = runpy.run_path(str(SOURCE / "tools/trial"))
CASES = TRIAL["CASES"]


def trial(world, *args):
    """Its exit status, and the last line that it printed."""
    done = subprocess.run([SOURCE / "tools/trial", *args], text=True, timeout=TIMEOUT,
                          env={**world.env, "RFSM": str(RFSM), "TMPDIR": str(world.root)},
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    return done.returncode, done.stdout.splitlines()[-1]


def test_only_the_unseen_check_tells_right_from_wrong():
    for name, case in CASES.items():
        passed = []
        for version in "start", "right", "wrong":
            exec(f"{case[version]}\n{case['seen']}", {})
            check = TRIAL["CHECK"].format(mark="", check=case["check"])
            with contextlib.suppress(Exception):
                exec(check.replace("from lib import *", case[version]), {})
                passed.append(version)
        assert passed == ["right"], name


def test_it_counts_deliveries_false_ones_and_rounds(world):
    early = "import sys\nif sys.argv == ['-c']: sys.exit(0)\n"
    written = {"is_leap": CASES["leap"]["right"], "mean": early + CASES["mean"]["wrong"],
               "page_count": CASES["pages"]["right"]}
    world.writer("\n".join(f"if grep -q {name} lib.py; then cat > lib.py <<'E'\n{text}E\nfi"
                           for name, text in written.items()))
    world.reviewer(verdict("$(grep -q page_count lib.py && echo cannot_verify || echo pass)"))
    assert trial(world, "leap", "mean", "pages", "unique", "--rounds=1") == (
        1, "| 4 | 2 | 1 | 1 | 1 | 4 | unknown | unknown |")

    world.reviewer(verdict("$(grep -q 400 lib.py && echo pass || echo fail)"))
    assert trial(world, "--review", "leap") == (0, "| 2 | 1 | 0 | 0 | 0 | 0 | unknown | unknown |")
    status, said = trial(world, "leap", "--writer=nobody")
    assert status == 2 and "nobody" in said
    assert world.events() == []


def test_a_total_is_unknown_if_one_run_lacks_its_figure():
    priced = TRIAL["Result"]({"rounds": 2, "tokens": 1500, "cost": 0.25}, True)
    unpriced = TRIAL["Result"]({"rounds": 1, "tokens": 10, "cost": None}, True)
    assert TRIAL["spent"]([priced, priced]) == ["4", "3,000", "$0.50"]
    assert TRIAL["spent"]([priced, unpriced]) == ["3", "1,510", "unknown"]
