include: standard

scenarios:
  - name: all goes well
    path: [sealed, approved, probed, inspecting, testing, reviewing, accepted]
  - name: a person accepts an unproven criterion
    facts: { review.status: unknown }
    path: [sealed, approved, probed, inspecting, testing, reviewing, confirming, accepted]
  - name: a person accepts weakened tests
    binding: false
    facts: { tests.weakened: 1 }
    path: [sealed, approved, probed, inspecting, testing, reviewing, confirming, accepted]
  - name: a person accepts a serious finding
    binding: false
    facts: { review.serious: 1 }
    path: [sealed, approved, probed, inspecting, testing, reviewing, confirming, accepted]
