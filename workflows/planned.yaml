# For work where the approach matters. A read-only agent drafts a plan, and nothing is written
# until a person has accepted it; `rfsm decline RUN TEXT` has it drafted again, up to five times in
# all. The writer and the reviewer are both given the plan.
version: 1
name: planned
description: An agent drafts a plan, a person accepts it, then the writer follows it.
extends: standard

states:
  probed:
    next:
      - { to: planning, when: workspace.ready }
      - { to: blocked, reason: setup_failed }
  planning:
    do:
      # `about: order` keeps the answer when the writer changes the workspace.
      - { action: ask, as: draft, about: order, prompt_file: prompts/plan.md, outputs: { plan: text } }
      - { action: confirm, as: accepted, question: "Follow this plan?", show: [draft.plan] }
    next:
      - { to: writing, when: accepted.granted }
      - { to: planning, when: accepted.sent_back > 0 and visits.planning < 5, reason: sent_back }
      - { to: cancelled, reason: declined }
  writing:
    do:
      - action: write
        instructions: >-
          A person has read and accepted draft.plan. Follow it. If a part of it proves wrong, depart
          from it as little as you can, and say in your reply where and why.
      - inspect
