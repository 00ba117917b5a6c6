# For an order that is too large for one sitting. An agent splits it, and each part is a child run
# with a fresh writer and its own tests. That is the first round. The whole is then judged as in
# `standard`, and what is found there goes to the writer.
version: 1
name: stepwise
description: Split the order, do each part in a child run, then test and review the whole.
extends: standard

states:
  probed:
    next:
      - { to: splitting, when: workspace.ready }
      - { to: blocked, reason: setup_failed }
  splitting:
    do: [{ action: ask, as: split, about: order, prompt_file: prompts/split.md, outputs: { tasks: list } }]
    next: [{ to: writing }]
  writing:
    do:
      - { action: each, as: work, over: split.tasks, max: 10, workflow: quick, when: visits.writing == 1 }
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
