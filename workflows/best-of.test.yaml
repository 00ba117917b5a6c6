include: standard

# The writer comes in with the second round, so these take the place of those of `standard`.
scenarios:
  - name: all goes well
    path: [sealed, approved, probed, writing, testing, reviewing, delivered]
  - name: the children fail
    facts: { work.ok: false }
    end: rejected
    reason: children_failed
  - name: the writer breaks its policy
    facts: { tests.status: failed, writer.policy_met: false }
    end: blocked
    reason: worker_policy_unsatisfied
  - name: the writer keeps failing
    facts: { tests.status: failed, writer.ok: false }
    end: rejected
    reason: writer_failed
