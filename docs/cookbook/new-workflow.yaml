# Writes a workflow from a description, and has `rfsm check` prove it; a fault goes back to the writer.
# Commands must find `rfsm` on their PATH.
# After Archon's archon-workflow-builder.
description: Write a new workflow, and prove it.
extends: quick
reasons:
  unproved: { means: the new workflow fails its check }

states:
  probed:
    next:
      - { to: designing, when: workspace.ready }
      - { to: blocked, reason: setup_failed }
  designing:
    do:
      - { action: command, as: known, about: order, run: rfsm workflows && rfsm workflows standard }
      - { action: command, as: actions, about: order, run: rfsm workflows --actions }
      - action: ask
        as: design
        about: order
        prompt: "Give the wanted workflow a new file name, with no extension, and outline its states.\n{{known.output}}"
        outputs: { name: text, purpose: text, states: list }
    next: [{ to: writing }]
  writing:
    do:
      - action: write
        instructions: "Write .rfsm/workflows/{{design.name}}.yaml for design.states.\n{{known.output}}\n{{actions.output}}"
      - inspect
  testing:
    do:
      - test
      - { action: command, as: proof, run: rfsm check ".rfsm/workflows/$(cat "$RFSM_INPUT/design.name").yaml" }
    next:
      - { to: writing, when: (tests.status == failed or not proof.ok) and visits.writing < budget.rounds }
      - { to: rejected, when: tests.status == failed, reason: tests_failed }
      - { to: rejected, when: not proof.ok, reason: unproved }
      - { to: confirming, when: tests.weakened > 0, reason: tests_weakened }
      - { to: confirming, when: change.protected > 0, reason: protected_path }
      - { to: delivered }
  delivered:
    result: "{{design.purpose}}\nOnce this is merged: rfsm run ORDER --workflow {{design.name}}"
