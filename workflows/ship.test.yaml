include: standard

scenarios:
  - name: all goes well
    path: [sealed, approved, probed, writing, testing, reviewing, delivered, previewing, authorizing, publishing, awaiting_ci, shipped]
  - name: red CI is mended
    visits:
      awaiting_ci: [{ ci.status: failed }, { ci.status: passed }]
    end: shipped
  - { name: CI stays red, facts: { ci.status: failed }, end: rejected, reason: ci_failed }
  - { name: there is no CI, facts: { ci.status: none }, end: blocked, reason: ci_missing }
  - { name: CI breaks down, facts: { ci.status: errored }, end: blocked, reason: ci_errored }
  - { name: nothing is delivered, facts: { deliver.ok: false }, end: blocked, reason: not_delivered }
  - { name: a secret would go out, facts: { outgoing.secrets: 1 }, end: blocked, reason: secret_found }
  - { name: the scan is cut short, facts: { outgoing.complete: false }, end: blocked, reason: scan_incomplete }
  - { name: the push is declined, facts: { outgoing.granted: false }, end: cancelled, reason: declined }
  - { name: the push has changed, facts: { publish.ok: false }, end: blocked, reason: outgoing_changed }
  - name: a person accepts an unproven criterion
    facts: { review.status: unknown }
    end: shipped
  - { name: a person accepts weakened tests, binding: false, facts: { tests.weakened: 1 }, end: shipped }
  - { name: a person accepts a serious finding, binding: false, facts: { review.serious: 1 }, end: shipped }
  - name: a person sends the change back
    binding: false
    facts: { change.protected: 1 }
    visits:
      confirming: [{ confirm.granted: false, confirm.sent_back: 1 }, {}]
    end: shipped
