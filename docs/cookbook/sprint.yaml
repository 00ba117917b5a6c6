# A child of sprints.yaml. The terms are fixed before any code, and the critic must score each of
# them 7 or more out of 10. A new writer tries again with its notes, up to three times.
description: One sprint, held to terms that a critic scores.
extends: quick
reasons:
  scored_low: { means: the critic scored a term below 7 }

states:
  probed:
    next:
      - { to: agreeing, when: workspace.ready }
      - { to: blocked, reason: setup_failed }
  agreeing:
    do:
      - action: ask
        as: terms
        about: order
        prompt: Set 5 to 15 terms for this sprint that can be checked by running it. Tighten any that a lazy build would meet.
        outputs: { list: list }
    next: [{ to: writing }]
  writing:
    do:
      - { action: write, fresh: true, instructions: Meet each of terms.list. A critic will run your work and try to break it. }
      - inspect
  testing:
    do:
      - test
      - action: ask
        as: critic
        when: tests.status != failed
        validate: true
        prompt: Run the application and try to break it. Score each of terms.list from 1 to 10, with how to repeat each failure.
        outputs: { lowest: int, scores: list }
        fallback: { lowest: 0 }
    next:
      - { to: writing, when: (tests.status == failed or critic.lowest < 7) and visits.writing < 4 }
      - { to: rejected, when: tests.status == failed, reason: tests_failed }
      - { to: rejected, when: critic.lowest < 7, reason: scored_low }
      - { to: confirming, when: tests.weakened > 0, reason: tests_weakened }
      - { to: confirming, when: change.protected > 0, reason: protected_path }
      - { to: delivered }
  delivered: { result: "{{critic.scores}}" }
  rejected: { result: "{{critic.scores}}" }
