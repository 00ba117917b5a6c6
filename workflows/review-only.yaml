# For a change that exists already: `rfsm run ORDER --workflow review-only --change REV`. Rules,
# tests and protected paths are the base's, not that revision's. Nothing is written or delivered.
version: 1
name: review-only
description: Gates, tests and review of an existing change (--change REV).
extends: standard

states:
  probed:
    next:
      - { to: inspecting, when: workspace.ready }
      - { to: blocked, reason: setup_failed }
  inspecting:
    do: [inspect]
    next:
      - { to: blocked, when: not change.complete, reason: change_unreviewable }
      - { to: blocked, when: change.secrets > 0, reason: secret_found }
      - { to: blocked, when: change.out_of_scope > 0, reason: out_of_scope }
      - { to: rejected, when: change.files == 0, reason: no_change }
      - { to: testing }
  testing:
    next:
      - { to: reviewing, when: tests.status != failed }
      - { to: rejected, reason: tests_failed }
  reviewing:
    next:
      - { to: blocked, when: review.status == invalid, reason: review_invalid }
      - { to: rejected, when: review.status == failed, reason: criteria_failed }
      - { to: confirming, when: tests.weakened > 0, reason: tests_weakened }
      - { to: confirming, when: review.serious > 0, reason: serious_findings }
      - { to: confirming, when: review.status == unknown, reason: criteria_unproven }
      - { to: confirming, when: change.protected > 0, reason: protected_path }
      - { to: accepted }
  confirming:
    next:
      - { to: accepted, when: confirm.granted }
      - { to: cancelled, reason: declined }
  accepted:
    # No `deliver` brings its floor here, so the state asks for the same itself.
    requires: >-
      change.complete and change.secrets == 0 and change.out_of_scope == 0 and tests.status != failed
      and (review.status == proven and change.protected == 0 or confirm.granted)
    end: success
