include: draft

scenarios:
  - name: one fails, and both are asked again
    visits: { asking: [{ right.answered: false }, {}] }
    path: [sealed, approved, probed, asking, asking, comparing, compared]
  - { name: one never answers, facts: { left.answered: false }, end: blocked, reason: action_failed }
  - { name: the budget runs out, visits: { asking: { budget.exhausted: true } }, end: blocked, reason: budget_exhausted }
