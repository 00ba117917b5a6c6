include: draft

scenarios:
  - name: two batches, and a gap
    visits:
      auditing: [{ merged.all_dealt: false }, {}]
      supervising: [{ check.complete: false }, {}]
    path: [sealed, approved, probed, planning, auditing, auditing, supervising, rereading, supervising, audited]
  - { name: the judge is content, facts: { check.complete: false }, end: audited }
  - { name: it gains too slowly, facts: { check.complete: false, judge.state: gaining }, end: incomplete, reason: stalled }
  - { name: the budget runs out, visits: { auditing: { budget.exhausted: true } }, end: blocked, reason: budget_exhausted }
