include: standard

scenarios:
  - name: all goes well
    path: [sealed, approved, probed, interviewing, researching, scoping, writing, testing, reviewing, delivered]
  - { name: it ends at the first questions, facts: { first.granted: false }, end: cancelled }
  - { name: it ends at the second, facts: { second.granted: false }, end: cancelled }
  - { name: it ends at the third, facts: { third.granted: false }, end: cancelled }
