include: quick

scenarios:
  - { name: a fault is mended, visits: { testing: [{ proof.ok: false }, {}] }, end: delivered }
  - { name: a fault stays, facts: { proof.ok: false }, end: rejected, reason: unproved }
