include: standard

scenarios:
  - { name: all goes well, path: [sealed, approved, probed, building, testing, reviewing, delivered] }
  - { name: a sprint fails, facts: { work.ok: false }, end: rejected, reason: children_failed }
  - { name: the writer breaks its policy, facts: { tests.status: failed, writer.policy_met: false }, end: blocked }
  - { name: the writer keeps failing, facts: { tests.status: failed, writer.ok: false }, end: rejected, reason: writer_failed }
