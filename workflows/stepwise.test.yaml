include: best-of

scenarios:
  - name: all goes well
    path: [sealed, approved, probed, splitting, writing, testing, reviewing, delivered]
