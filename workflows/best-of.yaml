# For an order that a writer gets right only some of the time. Three child runs try it side by
# side, and the reviewer chooses among those that pass their tests. That is the first round. The
# choice is then judged as in `standard`, and what is found there goes to the writer.
version: 1
name: best-of
description: Three tries side by side; the best that passes its tests is reviewed.
extends: standard

states:
  writing:
    do:
      - { action: best, as: work, of: 3, workflow: quick, when: visits.writing == 1 }
      - { action: write, when: visits.writing > 1 }
      - inspect
    next:
      - { to: blocked, when: visits.writing > 1 and not writer.policy_met, reason: worker_policy_unsatisfied }
      - { to: rejected, when: not work.ok, reason: children_failed }
      - to: testing
        when: >-
          (visits.writing == 1 or writer.ok) and change.files > 0 and change.complete
          and change.secrets == 0 and change.out_of_scope == 0
      - to: rejected
        when: visits.writing > 1 and change.files == 0 and change.complete and writer.already_met > 0
        reason: already_met
      - { to: writing, when: visits.writing < budget.rounds and change.repeats == 0 }
      - { to: blocked, when: not change.complete, reason: change_unreviewable }
      - { to: blocked, when: change.secrets > 0, reason: secret_found }
      - { to: blocked, when: change.out_of_scope > 0, reason: out_of_scope }
      - { to: rejected, when: visits.writing > 1 and not writer.ok, reason: writer_failed }
      - { to: rejected, reason: no_change }
