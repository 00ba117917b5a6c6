# What `rfsm publish` runs, as a child of the run that delivered. Anywhere else it ends at once.
version: 1
name: publish
description: What `rfsm publish` runs on a delivered run.
initial: inheriting
on_error: blocked

states:
  inheriting:
    do: [inherit]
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
      - { to: published, when: publish.ok }
      - { to: blocked, reason: outgoing_changed }
  published: { end: success }
  blocked: { end: blocked }
  cancelled: { end: cancelled }
