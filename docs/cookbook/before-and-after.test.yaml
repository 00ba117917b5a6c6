include: review-only

scenarios:
  - { name: all goes well, path: [sealed, approved, probed, inspecting, testing, comparing, reviewing, accepted] }
  - { name: there is nothing to run, facts: { trial.runnable: false }, end: accepted }
  - { name: the fault is still there, facts: { report.works: false }, end: rejected, reason: not_shown }
