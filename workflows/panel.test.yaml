include: standard

scenarios:
  - name: security alone sends the change back
    visits:
      reviewing: [{ security.status: failed }, {}]
    path: [sealed, approved, probed, writing, testing, reviewing, writing, testing, reviewing, delivered]
  - name: correctness alone rejects it
    facts: { correctness.status: failed }
    end: rejected
    reason: criteria_failed
  - name: one is unsure
    facts: { security.status: unknown }
    path: [sealed, approved, probed, writing, testing, reviewing, confirming, delivered]
  - name: one is unreadable
    facts: { correctness.status: invalid, security.status: failed }
    end: blocked
    reason: review_invalid
  - name: one finds a serious fault that stays
    binding: false
    rounds: 1
    facts: { security.serious: 1 }
    path: [sealed, approved, probed, writing, testing, reviewing, confirming, delivered]
