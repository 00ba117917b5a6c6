# Plan, write tests, then the code. Specialists read it, an adjudicator decides which of their
# complaints count, and each repair is planned and verified. Judges step in when a loop drags on.
# After takt's default.
description: Tests first, specialist reviews, and repairs that are planned and verified.
extends: standard
reasons:
  unclear: { means: the order is too vague to plan, next: Say more in the order. }
  stuck: { means: the agents see no way forward }

states:
  probed:
    next:
      - { to: planning, when: workspace.ready }
      - { to: blocked, reason: setup_failed }
  planning:
    do:
      - action: ask
        as: outline
        about: order
        prompt: >-
          Plan this work as cases that a test could check, with the files that each touches. If the
          order only asks a question, answer it instead. If it is too vague, say what is missing.
        outputs: { kind: [work, question, unclear], text: text }
    next:
      - { to: answered, when: outline.kind == question }
      - { to: blocked, when: outline.kind == unclear, reason: unclear }
      - { to: drafting_tests }
  answered: { end: success, result: "{{outline.text}}" }
  drafting_tests:
    do:
      - { action: write, fresh: true, instructions: Write only the tests for the cases in outline.text. They may fail for now. }
      - action: ask
        as: drafted
        about: order
        prompt: "Can the work go on, or is the plan at fault? Sum up the tests.\n{{claims}}"
        outputs: { go_on: bool, summary: text }
    next:
      - { to: blocked, when: not writer.policy_met, reason: worker_policy_unsatisfied }
      - { to: implementing, when: drafted.go_on }
      - { to: planning, when: visits.planning < 3 }
      - { to: blocked, reason: stuck }
  implementing:
    do:
      - { action: write, fresh: true, instructions: "Carry out outline.text, or replan.text if there is one. Make the new tests pass." }
      - action: ask
        as: built
        prompt: "Is the writer done, is there more to do, or does it need a new plan? Say why.\n{{claims}}"
        outputs: { state: [done, more, replan], why: text }
    next:
      - { to: blocked, when: not writer.policy_met, reason: worker_policy_unsatisfied }
      - { to: checking, when: built.state == done }
      - { to: implementing, when: built.state == more and visits.implementing < 6 }
      - { to: replanning }
  replanning:
    do:
      - action: ask
        as: replan
        about: order
        prompt: >-
          The work has stalled. Give an approach that has not been tried, and how to check it. Or say
          that the code is ready for review as it is, or that nothing in this project can help.
        outputs: { next: [implement, review, give_up], text: text }
    next:
      - { to: blocked, when: replan.next == give_up or visits.replanning > 3, reason: stuck }
      - { to: checking, when: replan.next == review }
      - { to: implementing }

  # What the gates or the tests refuse goes to `writing`, as in `standard`.
  checking:
    do: [inspect]
    next:
      - to: testing
        when: writer.ok and change.files > 0 and change.complete and change.secrets == 0 and change.out_of_scope == 0
      - { to: writing }
  testing:
    next:
      - { to: picking, when: tests.status != failed }
      - { to: writing, when: visits.writing < budget.rounds and change.repeats == 0 }
      - { to: rejected, reason: tests_failed }
  picking:
    do:
      - action: ask
        as: pick
        prompt: "Which specialists does this change need? Keep any whose complaint in ruling.text is open."
        outputs: { design: bool, frontend: bool, backend: bool, events: bool, security: bool, testing: bool }
    next: [{ to: consulting }]
  consulting:
    do:
      - parallel:
          - action: ask
            as: shortcuts
            prompt: "Look for invented APIs, dead code and errors that are swallowed."
            outputs: &faults { finished: bool, faults: list }
            fallback: &none { finished: false }
          - { action: ask, as: design, when: pick.design, outputs: *faults, fallback: *none, prompt: "Judge the module boundaries." }
          - { action: ask, as: frontend, when: pick.frontend, outputs: *faults, fallback: *none, prompt: "Judge the user interface." }
          - { action: ask, as: backend, when: pick.backend, outputs: *faults, fallback: *none, prompt: "Judge the server's logic." }
          - { action: ask, as: events, when: pick.events, outputs: *faults, fallback: *none, prompt: "Judge the events and read models." }
          - { action: ask, as: security, when: pick.security, outputs: *faults, fallback: *none, prompt: "Follow untrusted input." }
          - { action: ask, as: coverage, when: pick.testing, outputs: *faults, fallback: *none, prompt: "Find what the tests would miss." }
      - { action: command, as: all, run: '! grep -x false "$RFSM_INPUT"/*.finished' }
    next:
      - { to: adjudicating, when: all.ok }
      - { to: consulting, when: visits.consulting < 10 }
      - { to: blocked, reason: review_invalid }
  adjudicating:
    do:
      - action: ask
        as: ruling
        about: order
        prompt: "Check each specialist's faults. Keep those that are real and within the order, and say why the rest go.\n{{diff}}"
        outputs: { next: [accept, repair, replan], text: text }
    next:
      - { to: reviewing, when: ruling.next == accept }
      - { to: replanning, when: ruling.next == replan }
      - { to: planning_repair }
  reviewing:
    next:
      - { to: blocked, when: review.status == invalid, reason: review_invalid }
      - { to: planning_repair, when: (review.status == failed or review.serious > 0) and visits.reviewing < 6 }
      - { to: rejected, when: review.status == failed, reason: criteria_failed }
      - { to: replanning, when: review.status == unknown and visits.replanning == 0 }
      - { to: confirming, when: tests.weakened > 0, reason: tests_weakened }
      - { to: confirming, when: review.serious > 0, reason: serious_findings }
      - { to: confirming, when: review.status == unknown, reason: criteria_unproven }
      - { to: confirming, when: change.protected > 0, reason: protected_path }
      - { to: delivered }

  planning_repair:
    do:
      - action: ask
        as: repair
        about: order
        prompt: "Plan repairs, by cause, for ruling.text and these findings. Say if the whole plan must change.\n{{findings}}"
        outputs: { enough: bool, text: text }
    next:
      - { to: repairing, when: repair.enough }
      - { to: replanning }
  repairing:
    do:
      - { action: write, fresh: true, instructions: "Carry out repair.text. If there is a verified.text, close the gaps that it names." }
      - action: ask
        as: repaired
        prompt: "Did the writer do the repairs, object to their plan, or object to the whole plan? Say why.\n{{claims}}"
        outputs: { state: [done, objects, replan], why: text }
      - action: ask
        as: verified
        when: repaired.state == done
        validate: true
        prompt: "Check each item of repair.text in the code. Name what is missing, or say that the repair plan was wrong."
        outputs: { state: [whole, partial, misplanned], text: text }
    next:
      - { to: blocked, when: not writer.policy_met, reason: worker_policy_unsatisfied }
      - { to: replanning, when: repaired.state == replan }
      - { to: blocked, when: visits.repairing >= 12, reason: stuck }
      - { to: checking, when: repaired.state == done and verified.state == whole and visits.adjudicating < 3 }
      - { to: judging, when: repaired.state == done and verified.state == whole or visits.repairing >= 4 }
      - { to: repairing, when: repaired.state == done and verified.state == partial }
      - { to: planning_repair }
  judging:
    do:
      - action: ask
        as: judge
        about: order
        prompt: Reviews and repairs have gone round several times. Are they converging? Choose what comes next, and say why.
        outputs: { next: [review, retry, plan_repair, give_up], why: text }
    next:
      - { to: checking, when: judge.next == review }
      - { to: repairing, when: judge.next == retry }
      - { to: planning_repair, when: judge.next == plan_repair }
      - { to: blocked, reason: stuck }
