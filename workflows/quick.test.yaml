include: standard

scenarios:
  - name: all goes well
    path: [sealed, approved, probed, writing, testing, delivered]
  - name: a person accepts a protected path
    facts: { change.protected: 1 }
    path: [sealed, approved, probed, writing, testing, confirming, delivered]
  - name: a person accepts weakened tests
    binding: false
    facts: { tests.weakened: 1 }
    path: [sealed, approved, probed, writing, testing, confirming, delivered]
