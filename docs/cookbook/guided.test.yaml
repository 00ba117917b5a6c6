include: ship

scenarios:
  - name: all goes well
    visits:
      exploring: [{ ready.granted: false, ready.sent_back: 1 }, {}]
      planning: [{ agreed.granted: false, agreed.sent_back: 1 }, {}]
      trying: [{ tried.granted: false, tried.sent_back: 1 }, {}]
    path: [sealed, approved, probed, exploring, exploring, planning, planning, building, testing, reviewing, delivered, trying,
           writing, testing, reviewing, delivered, trying, previewing, authorizing, publishing, shipped]
  - { name: the idea is dropped, facts: { ready.granted: false }, end: cancelled }
  - { name: the tasks are declined, facts: { agreed.granted: false }, end: cancelled }
  - { name: the branch is declined, facts: { tried.granted: false }, end: cancelled }
  - { name: a task fails, facts: { work.ok: false }, end: rejected, reason: children_failed }
  - { name: the writer breaks its policy, facts: { tests.status: failed, writer.policy_met: false }, end: blocked }
  - { name: the writer keeps failing, facts: { tests.status: failed, writer.ok: false }, end: rejected, reason: writer_failed }
