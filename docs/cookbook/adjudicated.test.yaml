include: standard

scenarios:
  - name: all goes well
    path: [sealed, approved, probed, planning, drafting_tests, implementing, checking, testing, picking, consulting, adjudicating, reviewing, delivered]
  - { name: it is only a question, facts: { outline.kind: question }, end: answered }
  - { name: the order is vague, facts: { outline.kind: unclear }, end: blocked, reason: unclear }
  - { name: no plan can be tested, facts: { drafted.go_on: false }, end: blocked, reason: stuck }
  - { name: the writer never finishes, facts: { built.state: more }, end: blocked, reason: stuck }
  - { name: the planner finds it ready, facts: { built.state: replan, replan.next: review }, end: delivered }
  - { name: a specialist never answers, facts: { all.ok: false }, end: blocked, reason: review_invalid }
  - { name: the adjudicator wants a new plan, visits: { adjudicating: [{ ruling.next: replan }, {}] }, end: delivered }
  - { name: no repair would do, facts: { ruling.next: repair, repair.enough: false }, end: blocked, reason: stuck }
  - name: a repair takes four tries
    visits:
      adjudicating: [{ ruling.next: repair }, {}]
      repairing: [{ verified.state: partial }, { repaired.state: objects }, { verified.state: misplanned }, {}]
    end: delivered
  - { name: the repairer wants a new plan, facts: { ruling.next: repair, repaired.state: replan }, end: blocked, reason: stuck }
  - { name: repairs never end, facts: { ruling.next: repair }, end: blocked, reason: stuck }
  - name: the judge tries all, and gives up
    facts: { ruling.next: repair, verified.state: partial }
    visits: { judging: [{ judge.next: retry }, { judge.next: plan_repair }, { judge.next: give_up }] }
    end: blocked
    reason: stuck
  - { name: the coder breaks its policy, visits: { implementing: { writer.policy_met: false } }, end: blocked }
  - { name: the repairer breaks its policy, facts: { ruling.next: repair }, visits: { repairing: { writer.policy_met: false } }, end: blocked }
  - { name: the mender breaks its policy, facts: { tests.status: failed }, visits: { writing: { writer.policy_met: false } }, end: blocked }
