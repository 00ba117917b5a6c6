include: review-only

scenarios:
  - name: the verdict stands, though the person does not have it posted
    facts: { verdict.granted: false, verdict.ok: false }
    end: accepted
