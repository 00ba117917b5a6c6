scenarios:
  - name: an order is drafted
    path: [sealed, approved, probed, drafting, drafted]
  - name: the card is declined
    facts: { approval.granted: false }
    end: cancelled
    reason: declined
  - name: the agent could write
    facts: { probe.read_only: false }
    reason: reviewer_not_read_only
  - name: the agent will not keep to its policy
    facts: { probe.policy_met: false }
    reason: worker_policy_unsatisfied
  - name: there is no checkout
    facts: { workspace.ready: false }
    reason: setup_failed
  - name: the budget runs out
    visits:
      drafting: { budget.exhausted: true }
    reason: budget_exhausted
