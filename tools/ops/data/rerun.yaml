# What `rfsm verify --rerun` does with a commit.
version: 1
name: rerun
initial: sealed
on_error: blocked
states:
  sealed:
    do: [approve]
    next: [{ to: preparing, when: approval.granted }, { to: blocked }]
  preparing:
    do: [prepare]
    next: [{ to: inspecting, when: workspace.ready }, { to: blocked, reason: setup_failed }]
  inspecting:
    do: [inspect]
    next:
      - { to: rejected, when: not change.complete, reason: change_unreviewable }
      - { to: rejected, when: change.secrets > 0, reason: secret_found }
      - { to: tested }
  tested: { do: [test], end: success }
  rejected: { end: rejected }
  blocked: { end: blocked }
