# Unless a scenario says otherwise, a bool is true, an integer is 0 and an enum has its first value.
# Those with `binding: false` are about rows that a team's own workflow need not have.
facts: { change.files: 1 }

scenarios:
  - name: all goes well
    path: [sealed, approved, probed, writing, testing, reviewing, delivered]
    reason: null
  - name: the plan is declined
    facts: { approval.granted: false }
    path: [sealed, cancelled]
    reason: declined
  - name: the reviewer can write
    facts: { probe.read_only: false }
    path: [sealed, approved, blocked]
    reason: reviewer_not_read_only
  - name: an agent cannot meet its policy
    facts: { probe.policy_met: false }
    path: [sealed, approved, blocked]
    reason: worker_policy_unsatisfied
  - name: set-up fails
    facts: { workspace.ready: false }
    path: [sealed, approved, probed, blocked]
    reason: setup_failed

  - name: the writer breaks its policy
    facts: { writer.policy_met: false }
    path: [sealed, approved, probed, writing, blocked]
    reason: worker_policy_unsatisfied
  - name: the writer takes a secret out again
    visits:
      writing: [{ change.secrets: 1 }, { change.secrets: 0 }]
    path: [sealed, approved, probed, writing, writing, testing, reviewing, delivered]
  - name: the change cannot be read whole
    facts: { change.complete: false }
    end: blocked
    reason: change_unreviewable
  - name: a secret stays in
    facts: { change.secrets: 1 }
    end: blocked
    reason: secret_found
  - name: the change stays out of scope
    facts: { change.out_of_scope: 1 }
    end: blocked
    reason: out_of_scope
  - name: the writer keeps failing
    facts: { writer.ok: false }
    path: [sealed, approved, probed, writing, writing, writing, rejected]
    reason: writer_failed
  - name: the order is met already
    binding: false
    facts: { change.files: 0, writer.already_met: 1 }
    path: [sealed, approved, probed, writing, rejected]
    reason: already_met
  - name: nothing changes
    facts: { change.files: 0 }
    end: rejected
    reason: no_change

  - name: a failing test is mended
    visits:
      testing: [{ tests.status: failed }, { tests.status: passed }]
    path: [sealed, approved, probed, writing, testing, writing, testing, reviewing, delivered]
  - name: the tests keep failing
    rounds: 2
    facts: { tests.status: failed }
    path: [sealed, approved, probed, writing, testing, writing, testing, rejected]
    reason: tests_failed
  - name: the writer gives the same failing tree again
    binding: false
    facts: { tests.status: failed }
    visits:
      writing: [{}, { change.repeats: 1 }]
    path: [sealed, approved, probed, writing, testing, writing, testing, rejected]
    reason: tests_failed
  - name: a person accepts weakened tests
    binding: false
    facts: { tests.weakened: 1 }
    path: [sealed, approved, probed, writing, testing, reviewing, confirming, delivered]
  - name: there are no tests
    facts: { tests.status: none }
    end: delivered

  - name: the review is unreadable
    facts: { review.status: invalid }
    end: blocked
    reason: review_invalid
  - name: a failed criterion is mended
    visits:
      reviewing: [{ review.status: failed }, { review.status: proven }]
    path: [sealed, approved, probed, writing, testing, reviewing, writing, testing, reviewing, delivered]
  - name: a criterion keeps failing
    facts: { review.status: failed }
    end: rejected
    reason: criteria_failed
  - name: the writer gives the same refused tree again
    binding: false
    facts: { review.status: failed }
    visits:
      writing: [{}, { change.repeats: 1 }]
    path: [sealed, approved, probed, writing, testing, reviewing, writing, testing, reviewing, rejected]
    reason: criteria_failed
  - name: a person accepts a serious finding that stays
    binding: false
    rounds: 2
    facts: { review.serious: 1 }
    path: [sealed, approved, probed, writing, testing, reviewing, writing, testing, reviewing, confirming, delivered]
  - name: a person accepts an unproven criterion
    facts: { review.status: unknown }
    path: [sealed, approved, probed, writing, testing, reviewing, confirming, delivered]
  - name: a person accepts a protected path
    facts: { change.protected: 1 }
    path: [sealed, approved, probed, writing, testing, reviewing, confirming, delivered]
  - name: a person declines a protected path
    facts: { change.protected: 1, confirm.granted: false }
    end: cancelled
    reason: declined
  - name: a person sends the change back
    binding: false
    facts: { change.protected: 1 }
    visits:
      confirming: [{ confirm.granted: false, confirm.sent_back: 1 }, {}]
    end: delivered
  - name: a person sends it back when no round is left
    binding: false
    rounds: 1
    facts: { change.protected: 1, confirm.granted: false, confirm.sent_back: 1 }
    end: cancelled
    reason: declined

  - name: the budget runs out
    visits:
      testing: { budget.exhausted: true }
    path: [sealed, approved, probed, writing, testing, blocked]
    reason: budget_exhausted
  - name: an action fails
    visits:
      probed: { fail: prepare }
    path: [sealed, approved, probed, blocked]
    reason: action_failed
