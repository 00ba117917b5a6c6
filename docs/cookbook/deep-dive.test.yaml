include: draft

scenarios:
  - name: a second wave
    visits: { digging: [{ lead.count: 3, analysis.next: dig }, {}] }
    path: [sealed, approved, probed, planning, digging, digging, reporting, reported]
  - { name: no plan, facts: { outline.possible: false }, end: blocked, reason: unanswerable }
  - { name: no sources, facts: { analysis.next: give_up }, end: blocked, reason: unanswerable }
  - { name: never enough, facts: { report.enough: false }, end: incomplete }
  - { name: the budget runs out, visits: { digging: { budget.exhausted: true } }, end: blocked, reason: budget_exhausted }
