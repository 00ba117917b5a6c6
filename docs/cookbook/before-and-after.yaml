# For `--change BRANCH`: shows the fault on the base and its absence on the branch, by reading and,
# where that can be done, by running both. The verdict goes on the merge request.
# After Archon's archon-validate-pr.
description: Compare the base with a branch, and post the evidence on its merge request.
extends: review-only
reasons:
  not_shown: { means: the comparison does not show that the change works }

states:
  testing:
    next: [{ to: comparing }]
  comparing:
    do:
      - { action: command, as: base, run: cat "$RFSM_INPUT/base" }
      - parallel:
          - action: ask
            as: before
            validate: true
            prompt: "Is the order's problem really in the code before this change? Cite the lines."
            outputs: { notes: text }
            fallback: {}
          - action: ask
            as: trial
            prompt: "Would a user of the running application see this change? If so, give the steps that show it."
            outputs: { runnable: bool, steps: list }
            fallback: { runnable: false }
      - { action: review, instructions: "Another reader found this in the base:\n{{before.notes}}" }
      - action: ask
        as: old
        when: trial.runnable
        validate: true
        prompt: "In one command, unpack the base with `git archive`, start it and follow trial.steps. What happens? The base is {{base.output}}"
        outputs: { seen: text }
        fallback: {}
      - action: ask
        as: new
        when: trial.runnable
        validate: true
        prompt: In one command, start the application as it is now and follow trial.steps. How does that differ from old.seen?
        outputs: { seen: text }
        fallback: {}
    next: [{ to: reviewing }]
  reviewing:
    do:
      - action: ask
        as: report
        prompt: "Set before and after side by side, and say what could not be checked. Does the change work?\n{{findings}}\n{{tests}}"
        outputs: { works: bool, text: text }
      - { action: comment, as: verdict, text: "{{report.text}}\n\n{{summary}}" }
    next:
      - { to: blocked, when: review.status == invalid, reason: review_invalid }
      - { to: rejected, when: tests.status == failed, reason: tests_failed }
      - { to: rejected, when: review.status == failed, reason: criteria_failed }
      - { to: rejected, when: not report.works, reason: not_shown }
      - { to: confirming, when: tests.weakened > 0 or review.serious > 0 or review.status == unknown or change.protected > 0 }
      - { to: accepted }
  accepted: { result: "{{report.text}}" }
  rejected: { result: "{{report.text}}" }
