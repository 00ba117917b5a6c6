include: ship
facts: { open.exit: 1 }

scenarios:
  - name: all goes well
    visits: { working: [{ open.exit: 0 }, {}] }
    path: [sealed, approved, probed, loading, working, working, testing, reviewing, delivered, previewing, authorizing, publishing, shipped]
  - { name: there are no stories, facts: { open.ok: false }, end: blocked, reason: no_stories }
  - { name: the stories never end, facts: { open.exit: 0 }, end: rejected, reason: stories_left }
  - { name: a story's writer breaks its policy, visits: { working: { writer.policy_met: false } }, end: blocked }
  - { name: the planner breaks its policy, visits: { loading: { writer.policy_met: false } }, end: blocked }
  - { name: the mender breaks its policy, facts: { tests.status: failed }, visits: { writing: { writer.policy_met: false } }, end: blocked }
