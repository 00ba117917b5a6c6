# For an order that is too large for one sitting. An agent splits it, and each part is a child run
# with a fresh writer and its own tests. That is the first round. The whole is then judged as in
# `standard`, and what is found there goes to the writer.
version: 1
name: stepwise
description: Split the order, do each part in a child run, then test and review the whole.
extends: best-of # for the rows of `writing`

states:
  probed:
    next:
      - { to: splitting, when: workspace.ready }
      - { to: blocked, reason: setup_failed }
  splitting:
    do: [{ action: ask, as: split, about: order, prompt_file: prompts/split.md, outputs: { tasks: list } }]
    next: [{ to: writing }]
  writing:
    do:
      - { action: each, as: work, over: split.tasks, max: 10, workflow: quick, when: visits.writing == 1 }
      - { action: write, when: visits.writing > 1 }
      - inspect
