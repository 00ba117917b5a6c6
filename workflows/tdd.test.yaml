include: standard
facts: { before.status: failed }

scenarios:
  - name: all goes well
    path: [sealed, approved, probed, writing, testing, testing_base, reviewing, delivered]
  - name: there are no tests
    facts: { tests.status: none }
    end: blocked
    reason: no_tests
  - name: the tests keep passing without the change
    rounds: 2
    facts: { before.status: passed }
    path: [sealed, approved, probed, writing, testing, testing_base, writing, testing, testing_base, rejected]
    reason: no_failing_test
