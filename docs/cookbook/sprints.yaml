# Grows an application from a short idea: a specification, then up to ten runs of sprint.yaml, in
# each of which a critic tries to break what was built. There is a report even if a sprint fails.
# After Archon's archon-adversarial-dev.
description: Specify an application, and build it in sprints against a critic.
extends: standard

states:
  probed:
    next:
      - { to: building, when: workspace.ready }
      - { to: blocked, reason: setup_failed }
  building:
    do:
      - action: ask
        as: spec
        about: order
        prompt: Specify the product, with its users, features and stack. Cut it into at most ten sprints that each leave it runnable.
        outputs: { text: text, sprints: list }
      - { action: each, as: work, over: spec.sprints, max: 10, workflow: sprint.yaml }
      - action: ask
        as: report
        about: order
        prompt: "Report what was built, how each sprint scored, and how to start it.\n{{work.results}}"
        outputs: { text: text }
      - inspect
    next:
      - { to: rejected, when: not work.ok, reason: children_failed }
      - { to: testing, when: change.files > 0 and change.complete and change.secrets == 0 and change.out_of_scope == 0 }
      - { to: writing }
  delivered: { result: "{{report.text}}" }
  rejected: { result: "{{report.text}}" }
