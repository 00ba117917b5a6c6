include: quick

scenarios:
  - name: all goes well
    end: delivered
