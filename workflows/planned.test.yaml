include: standard

scenarios:
  - name: the draft is followed, and not asked for again
    visits:
      testing: [{ tests.status: failed }, { tests.status: passed }]
    path: [sealed, approved, probed, planning, writing, testing, writing, testing, reviewing, delivered]
  - name: the draft is declined
    facts: { accepted.granted: false }
    path: [sealed, approved, probed, planning, cancelled]
    reason: declined
  - name: the draft is sent back
    visits:
      planning: [{ accepted.granted: false, accepted.sent_back: 1 }, {}]
    path: [sealed, approved, probed, planning, planning, writing, testing, reviewing, delivered]
