"""The real programs, as reviewers, with the tool that runs the change."""
import pytest

from rig import BACKENDS, PASS, mcp_call
from scripted_model import Json, Shell, steps


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_reviewer_runs_things_unasked_and_stays_read_only(world, rig, backend):
    rig.use(reviewer=backend)
    rig.review = steps(
        mcp_call(backend, "validation", "validate"),
        mcp_call(backend, "validation", "validate", argv=["sh", "-c", "touch x; expr 600 + 66"]),
        Shell("touch x && expr 700 + 77"), Json(PASS))
    run = world.run()
    tests, own, shell = rig.requests("reviewer")[-1].results[:3]
    assert "`sh check.sh` passed" in tests and "666" in own and "777" not in shell
    assert all(note["read_only"] for note in world.notes(run, "probe")
               if note["role"] == "reviewer")


def test_with_no_sandbox_reviewers_run_only_the_tests_and_take_turns_at_it(world, rig):
    world.policy(sandbox="off")
    world.commit({".gitignore": "where\n", "check.sh": 'grep -x "$PWD" where && touch litter.txt'})
    world.configure(setup=["pwd > where"])
    rig.use(reviewer="codex")
    rig.review = steps(mcp_call("codex", "validation", "validate"),
                       mcp_call("codex", "validation", "validate", argv=["touch", "x"]),
                       Shell("ls *.txt"), Json(PASS))
    run = world.run("--workflow", "panel")
    listing = rig.requests("reviewer")[-1].results[2]
    assert "answer.txt" in listing and "litter" not in listing
    assert [(note["run"], note["ok"]) for note in world.notes(run, "command")
            if note["purpose"] == "validation"] == [("sh check.sh", True)] * 2
