# You talk the idea over with an agent, correct its plan, and try the result before it goes out.
# At each stop, `rfsm decline RUN TEXT` replies and `rfsm approve` moves on.
# After Archon's archon-piv-loop.
description: Explore and plan with you, build task by task, and publish when you have tried it.
extends: ship

states:
  probed:
    next:
      - { to: exploring, when: workspace.ready }
      - { to: blocked, reason: setup_failed }
  exploring:
    do:
      - action: ask
        as: talk
        about: order
        prompt: Read the code that this idea touches. Sum up what is settled, and ask what only the person can decide.
        outputs: { settled: text, questions: list }
      - { action: confirm, as: ready, question: "Ready for a plan?", show: [talk.settled, talk.questions] }
    next:
      - { to: planning, when: ready.granted }
      - { to: exploring, when: ready.sent_back > 0 and visits.exploring < 15, reason: sent_back }
      - { to: cancelled, reason: declined }
  planning:
    do:
      - action: ask
        as: outline
        about: order
        prompt: Turn talk.settled into an approach and at most 15 tasks, in order. The tests must pass after each task.
        outputs: { approach: text, tasks: list }
      - { action: confirm, as: agreed, question: "Build this?", show: [outline.approach, outline.tasks] }
    next:
      - { to: building, when: agreed.granted }
      - { to: planning, when: agreed.sent_back > 0 and visits.planning < 10, reason: sent_back }
      - { to: cancelled, reason: declined }
  building:
    do:
      - { action: each, as: work, over: outline.tasks, max: 15, workflow: quick }
      - inspect
    next:
      - { to: rejected, when: not work.ok, reason: children_failed }
      - { to: testing, when: change.files > 0 and change.complete and change.secrets == 0 and change.out_of_scope == 0 }
      - { to: writing }
  reviewing:
    do: [{ action: review, instructions: "Hold the change to outline.tasks too. Their writers report:\n{{work.results}}" }]
  delivered:
    next:
      - { to: trying, when: deliver.ok }
      - { to: blocked, reason: not_delivered }
  trying:
    do: [{ action: confirm, as: tried, question: "Try the branch. Is it ready to publish?" }]
    next:
      - { to: previewing, when: tried.granted }
      - { to: writing, when: tried.sent_back > 0 and visits.trying < 10, reason: sent_back }
      - { to: cancelled, reason: declined }
  publishing:
    next:
      - { to: shipped, when: publish.ok }
      - { to: blocked, reason: outgoing_changed }
  shipped:
    do:
      - { action: ask, as: about, outputs: { text: text }, prompt: "Describe this change for those who will review it." }
      - { action: comment, text: "{{about.text}}" }
