# From an order to a merge request with green CI. A person authorizes each tree that goes out.
version: 1
name: ship
description: Deliver, publish on your word, and mend what CI finds.
extends: standard

states:
  delivered:
    end: null
    next:
      - { to: previewing, when: deliver.ok }
      - { to: blocked, reason: not_delivered }
  previewing:
    do: [preview]
    next:
      - { to: blocked, when: outgoing.secrets > 0, reason: secret_found }
      - { to: blocked, when: not outgoing.complete, reason: scan_incomplete }
      - { to: authorizing }
  authorizing:
    do: [authorize]
    next:
      - { to: publishing, when: outgoing.granted }
      - { to: cancelled, reason: declined }
  publishing:
    do: [publish]
    next:
      - { to: awaiting_ci, when: publish.ok }
      - { to: blocked, reason: outgoing_changed }
  awaiting_ci:
    do: [await_ci]
    next:
      - { to: shipped, when: ci.status == passed }
      - { to: blocked, when: ci.status == none, reason: ci_missing }
      - { to: blocked, when: ci.status == errored, reason: ci_errored }
      - { to: writing, when: visits.writing < budget.rounds and change.repeats == 0 }
      - { to: rejected, reason: ci_failed }
  shipped: { end: success }
