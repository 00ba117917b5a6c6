# One agent writes, rfsm runs the gates and the tests, and a second agent reviews. A failure goes
# back to the writer while rounds remain and it gives something new. Weakened tests, serious findings
# and what the reviewer cannot prove go to a person, who can send the change back with a few words.
version: 1
name: standard
description: Write, test, have a second agent review, and deliver a branch.
initial: sealed
on_error: blocked
always:
  - { to: blocked, when: budget.exhausted, reason: budget_exhausted }

states:
  sealed:
    do: [approve]
    next:
      - { to: approved, when: approval.granted }
      - { to: cancelled, reason: declined }
  approved:
    do: [probe]
    next:
      - { to: blocked, when: not probe.read_only, reason: reviewer_not_read_only }
      - { to: blocked, when: not probe.policy_met, reason: worker_policy_unsatisfied }
      - { to: probed }
  probed:
    do: [prepare]
    next:
      - { to: writing, when: workspace.ready }
      - { to: blocked, reason: setup_failed }
  writing:
    do: [write, inspect]
    next:
      - { to: blocked, when: not writer.policy_met, reason: worker_policy_unsatisfied }
      - to: testing
        when: writer.ok and change.files > 0 and change.complete and change.secrets == 0 and change.out_of_scope == 0
      - { to: rejected, when: change.files == 0 and change.complete and writer.already_met > 0, reason: already_met }
      - { to: writing, when: visits.writing < budget.rounds and change.repeats == 0 }
      - { to: blocked, when: not change.complete, reason: change_unreviewable }
      - { to: blocked, when: change.secrets > 0, reason: secret_found }
      - { to: blocked, when: change.out_of_scope > 0, reason: out_of_scope }
      - { to: rejected, when: not writer.ok, reason: writer_failed }
      - { to: rejected, reason: no_change }
  testing:
    do: [test]
    next:
      - { to: reviewing, when: tests.status != failed }
      - { to: writing, when: visits.writing < budget.rounds and change.repeats == 0 }
      - { to: rejected, reason: tests_failed }
  reviewing:
    do: [review]
    next:
      - { to: blocked, when: review.status == invalid, reason: review_invalid }
      - to: writing
        when: (review.status == failed or review.serious > 0) and visits.writing < budget.rounds and change.repeats == 0
      - { to: rejected, when: review.status == failed, reason: criteria_failed }
      - { to: confirming, when: tests.weakened > 0, reason: tests_weakened }
      - { to: confirming, when: review.serious > 0, reason: serious_findings }
      - { to: confirming, when: review.status == unknown, reason: criteria_unproven }
      - { to: confirming, when: change.protected > 0, reason: protected_path }
      - { to: delivered }
  confirming:
    do: [confirm]
    next:
      - { to: delivered, when: confirm.granted }
      - { to: writing, when: confirm.sent_back > 0 and visits.writing < budget.rounds, reason: sent_back }
      - { to: cancelled, reason: declined }
  delivered:
    requires: review.status == proven or confirm.granted
    do: [deliver]
    end: success
  rejected: { end: rejected }
  blocked: { end: blocked }
  cancelled: { end: cancelled }
