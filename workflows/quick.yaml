# For small jobs with good tests. The gates and the tests still bind, but nobody judges the
# criteria, and the card says so. A weakened test or a protected path still needs a person.
version: 1
name: quick
description: Write, test and deliver, with no review.
extends: standard

states:
  testing:
    next:
      - { to: writing, when: tests.status == failed and visits.writing < budget.rounds and change.repeats == 0 }
      - { to: rejected, when: tests.status == failed, reason: tests_failed }
      - { to: confirming, when: tests.weakened > 0, reason: tests_weakened }
      - { to: confirming, when: change.protected > 0, reason: protected_path }
      - { to: delivered }
  delivered:
    requires: null
