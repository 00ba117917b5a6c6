include: ship

scenarios:
  - name: all goes well
    path: [sealed, approved, probed, studying, writing, testing, reviewing, delivered, previewing, authorizing, publishing,
           consulting, mending, testing, reviewing, delivered, previewing, authorizing, publishing, reporting, shipped]
  - { name: one reviewer fails, facts: { code.finished: false }, end: shipped }
  - name: the only reviewer fails
    facts: { code.finished: false, pick.errors: false, pick.tests: false, pick.comments: false, pick.docs: false }
    end: blocked
    reason: review_invalid
  - { name: the mending adds a secret, visits: { mending: { change.secrets: 1 } }, end: shipped }
  - { name: the mender breaks its policy, visits: { mending: { writer.policy_met: false } }, end: blocked }
