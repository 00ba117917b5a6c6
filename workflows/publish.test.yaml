scenarios:
  - name: all goes well
    path: [inheriting, previewing, authorizing, publishing, published]
  - { name: nothing is delivered, facts: { deliver.ok: false }, end: blocked, reason: not_delivered }
  - { name: a secret would go out, facts: { outgoing.secrets: 1 }, end: blocked, reason: secret_found }
  - { name: the scan is cut short, facts: { outgoing.complete: false }, end: blocked, reason: scan_incomplete }
  - { name: the push is declined, facts: { outgoing.granted: false }, end: cancelled, reason: declined }
  - { name: the push has changed, facts: { publish.ok: false }, end: blocked, reason: outgoing_changed }
