# What `rfsm new --draft` runs. It has no set-up and no tests, and writes nothing.
version: 1
name: draft
description: What `rfsm new --draft` runs, to have a read-only agent draft an order.
extends: standard

states:
  probed:
    next:
      - { to: drafting, when: workspace.ready }
      - { to: blocked, reason: setup_failed }
  drafting:
    do:
      - action: ask
        as: draft
        about: order
        prompt_file: prompts/draft.md
        outputs: { title: text, request: text, scope: text, criteria: text, questions: text }
    next: [{ to: drafted }]
  drafted: { end: success }
