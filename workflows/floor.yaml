# What must hold before an action, in any workflow. `rfsm check` proves each rule, and the runner
# tests it again. A user's policy and a repository's config can add rules; neither can remove one.
probe:    approval.granted
prepare:  approval.granted
write:    approval.granted and probe.read_only and probe.policy_met and workspace.ready
inspect:  workspace.ready
command:  workspace.ready
ask:      workspace.ready and probe.read_only
test:     change.complete
review:   probe.read_only and change.complete and change.secrets == 0
deliver: >-
  change.complete and change.secrets == 0 and change.out_of_scope == 0 and tests.status != failed
  and (change.protected == 0 or confirm.granted)
  and (not plan.reviewed or review.status == proven or confirm.granted)
preview:  deliver.ok
authorize: outgoing.complete and outgoing.secrets == 0
publish:  deliver.ok and outgoing.complete and outgoing.secrets == 0 and outgoing.granted
await_ci: publish.ok
each:     approval.granted and probe.read_only and probe.policy_met and workspace.ready
best:     approval.granted and probe.read_only and probe.policy_met and workspace.ready
hand_over: >-
  change.complete and change.secrets == 0 and change.out_of_scope == 0
  and (change.protected == 0 or confirm.granted)
comment:  approval.granted
merge:    outgoing.granted and publish.ok and ci.status == passed
