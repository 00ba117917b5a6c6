# What holds for a workflow that does not say otherwise. None of this is sealed into a plan.
approval_lasts: 24h # a workflow can only shorten it

# Logs name a kind of failure by its word here, so these words cannot change.
failures:
  error: action_failed
  policy_breach: worker_policy_unsatisfied

reasons:
  declined: { means: "a person declined" }
  sent_back: { means: "a person sent it back" }
  stopped: { means: "a person stopped it" }
  budget_exhausted: { means: "the budget of tokens, cost or working time is spent" }
  rounds_exhausted: { means: "the rounds that you allow are used up" }
  children_failed: { means: "the child runs did not bring the work to an end" }
  not_merged: { means: "the merge request was not merged" }
  reviewer_not_read_only: { means: "the reviewer could not be proven read-only" }
  worker_policy_unsatisfied: { means: "an agent cannot run, or did not run, as its policy asks" }
  setup_failed: { means: "the project's set-up failed, or its tests cannot start" }
  change_unreviewable: { means: "the change cannot be reviewed whole" }
  secret_found: { means: "the change holds a secret" }
  out_of_scope: { means: "the change goes outside the order's scope" }
  writer_failed: { means: "the writer did not finish" }
  no_change: { means: "nothing was changed" }
  already_met: { means: "the writer finds the order already met, which nobody has checked" }
  tests_weakened: { means: "tests of the base no longer pass as they were written" }
  tests_failed: { means: "the tests fail, and no round is left" }
  no_tests: { means: "the workflow needs tests, and none are configured" }
  no_failing_test: { means: "no new test fails on the base, and no round is left" }
  review_invalid: { means: "the reviewer gave no valid verdict" }
  criteria_failed: { means: "the reviewer failed a criterion, and no round is left" }
  criteria_unproven: { means: "the reviewer could not verify every criterion" }
  serious_findings: { means: "the reviewer found a serious fault" }
  protected_path: { means: "the change touches a protected path" }
  not_delivered: { means: "there is no delivery to publish" }
  scan_incomplete: { means: "the outgoing commits could not all be scanned" }
  outgoing_changed: { means: "what would be pushed changed after it was authorized" }
  ci_failed: { means: "CI fails, and no round is left" }
  ci_missing: { means: "no CI ran for the published commit" }
  ci_errored: { means: "CI was cancelled, or its runner broke" }
  action_failed: { means: "a step failed" }
  absent_fact: { means: "a rule read a fact that no step had reported" }
  requires_false: { means: "a state's `requires` did not hold" }
  floor_violated: { means: "a rule of the floor did not hold" }
