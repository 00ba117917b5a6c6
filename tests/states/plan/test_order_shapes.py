"""Another tool's task file, from the disk to the card. test_order.c has each shape."""
from planning import refusal, seal

TASK = """---
id: task-4
title: Give the answer
status: To Do
assignee: @ann
reviewer: bob
scope: [answer.txt]
---
## Acceptance Criteria
<!-- AC:BEGIN -->
- [ ] #1 `answer.txt` says 42
<!-- AC:END -->
"""


def test_a_task_keeps_its_own_keys_beside_rfsms(world):
    task = world.write("task.md", TASK)
    order = seal(world, order=task)["order"]
    assert (order["title"], order["source_id"]) == ("Give the answer", "task-4")
    assert [c["text"] for c in order["criteria"]] == ["`answer.txt` says 42"]
    shown = world.rfsm("plan", task)
    card = " ".join((shown.stdout + shown.stderr).split())
    assert "Scope answer.txt" in card and "status, assignee" in card and "'reviewer'" in card

    slip = world.write("slip.md", TASK.replace("scope", "scopes"))
    assert "slip.md:7: unknown key 'scopes'\ndid you mean 'scope'?" in refusal(world, order=slip)
