# From an order made by `rfsm new --issue` to a merge request. Reviewers are picked for what it
# touches, their faults are mended and the code is tidied, and the issue gets a report.
# After Archon's archon-fix-github-issue.
description: Diagnose or plan an issue, publish, review, mend, and report on the issue.
extends: ship

states:
  probed:
    next:
      - { to: studying, when: workspace.ready }
      - { to: blocked, reason: setup_failed }
  studying:
    do:
      - action: ask
        as: issue
        about: order
        prompt: What kind of issue is this, and why?
        outputs: { kind: [bug, feature, enhancement, refactor, chore, docs], why: text }
      - action: ask
        as: background
        about: order
        prompt: Gather what the libraries' documentation and other sources within your reach say about it. Name each source.
        outputs: { notes: text }
      - { action: ask, as: cause, about: order, when: issue.kind == bug, outputs: { text: text }, prompt: Trace the fault to its cause. Say what to change. }
      - { action: ask, as: outline, about: order, when: issue.kind != bug, outputs: { text: text }, prompt: Plan the change file by file. Name its tests. }
    next: [{ to: writing }]
  publishing:
    next:
      - { to: blocked, when: not publish.ok, reason: outgoing_changed }
      - { to: consulting, when: visits.consulting == 0 }
      - { to: reporting }
  consulting:
    do:
      - action: ask
        as: pick
        prompt: "Sum up what this change touches, and say which further reviews it needs."
        outputs: { scope: text, errors: bool, tests: bool, comments: bool, docs: bool }
      - parallel:
          - { action: ask, as: code, outputs: &faults { finished: bool, faults: list }, fallback: &none { finished: false }, prompt: "Find bugs." }
          - { action: ask, as: errors, when: pick.errors, outputs: *faults, fallback: *none, prompt: "Find failures that go unnoticed." }
          - { action: ask, as: coverage, when: pick.tests, outputs: *faults, fallback: *none, prompt: "Find what no test covers." }
          - { action: ask, as: comments, when: pick.comments, outputs: *faults, fallback: *none, prompt: "Find comments that mislead." }
          - { action: ask, as: docs, when: pick.docs, outputs: *faults, fallback: *none, prompt: "Find docs that are now wrong." }
    next:
      - to: mending
        when: >-
          code.finished or pick.errors and errors.finished or pick.tests and coverage.finished
          or pick.comments and comments.finished or pick.docs and docs.finished
      - { to: blocked, reason: review_invalid }
  mending:
    do:
      - { action: ask, as: digest, about: order, outputs: { faults: list }, prompt: Merge the reviewers' faults into one list. Put the worst first. }
      - { action: comment, as: reviewed, text: "The review found:\n\n{{digest.faults}}" }
      - { action: write, fresh: true, instructions: Mend each of digest.faults. Say why if you leave one. }
      - action: write
        when: writer.ok and writer.policy_met
        fresh: true
        instructions: Make the changed code simpler where you can. Keep its behaviour.
      - inspect
    next:
      - { to: blocked, when: not writer.policy_met, reason: worker_policy_unsatisfied }
      - to: testing
        when: writer.ok and change.files > 0 and change.complete and change.secrets == 0 and change.out_of_scope == 0
      - { to: writing }
  reporting:
    do:
      - action: ask
        as: report
        prompt: "Tell the issue's author what was done, what became of digest.faults, and what is left."
        outputs: { text: text }
      - { action: comment, as: told, on: issue, text: "{{report.text}}" }
    next: [{ to: shipped }]
  shipped: { result: "{{report.text}}" }
