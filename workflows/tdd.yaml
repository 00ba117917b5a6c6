# A test that passes without the change proves nothing about it. So once the tests pass on the
# candidate, they are run on the base plus the candidate's test files, where they must fail.
version: 1
name: tdd
description: The writer's new tests must fail on the base and pass on the candidate.
extends: standard

states:
  writing:
    do:
      - action: write
        instructions: >-
          Work test first. Add tests that fail without your change, see them fail, then make them
          pass. Keep them in test files, apart from the code: those files alone will be laid over
          the original code, and if the tests pass there, your change is sent back.
      - inspect
  testing:
    next:
      - { to: blocked, when: tests.status == none, reason: no_tests }
      - { to: testing_base, when: tests.status == passed }
      - { to: writing, when: visits.writing < budget.rounds and change.repeats == 0 }
      - { to: rejected, reason: tests_failed }
  testing_base:
    do: [{ action: test, on: base, as: before }]
    next:
      - { to: reviewing, when: before.status == failed }
      - { to: writing, when: visits.writing < budget.rounds and change.repeats == 0 }
      - { to: rejected, reason: no_failing_test }
