scenarios:
  - name: an order is drafted
    path: [sealed, approved, probed, drafting, drafted]
  - name: the card is declined
    facts: { approval.granted: false }
    end: cancelled
    reason: declined
  - name: the agent could write
    facts: { probe.read_only: false }
    end: blocked
    reason: reviewer_not_read_only
  - name: the agent will not keep to its policy
    facts: { probe.policy_met: false }
    end: blocked
    reason: worker_policy_unsatisfied
  - name: there is no checkout
    facts: { workspace.ready: false }
    end: blocked
    reason: setup_failed
  - name: the budget runs out
    visits:
      drafting: { budget.exhausted: true }
    end: blocked
    reason: budget_exhausted
