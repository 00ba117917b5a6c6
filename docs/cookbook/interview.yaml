# Turns an idea into a document of requirements, through three rounds of questions. Answer each with
# `rfsm approve RUN TEXT`. What the document says of the code is then checked, and put right.
# After Archon's archon-interactive-prd.
description: Interview you, and write the requirements down.
extends: standard

states:
  probed:
    next:
      - { to: interviewing, when: workspace.ready }
      - { to: blocked, reason: setup_failed }
  interviewing:
    do:
      - action: ask
        as: problem
        about: order
        prompt: Say the idea back in your own words. Ask who needs it, what hurts today, and how success would be measured.
        outputs: &turn { notes: text, questions: list }
      - { action: confirm, as: first, question: "Your answers?", show: [problem.notes, problem.questions] }
    next:
      - { to: researching, when: first.granted }
      - { to: cancelled, reason: declined }
  researching:
    do:
      - action: ask
        as: users
        about: order
        prompt: Find what already meets this need, here or elsewhere. Ask about the main user, their task and the constraints.
        outputs: *turn
      - { action: confirm, as: second, question: "Your answers?", show: [users.notes, users.questions] }
    next:
      - { to: scoping, when: second.granted }
      - { to: cancelled, reason: declined }
  scoping:
    do:
      - action: ask
        as: extent
        about: order
        prompt: Work out from the code what it would take, and cite the files. Ask what the first version needs, and what it leaves out.
        outputs: *turn
      - { action: confirm, as: third, question: "Your answers?", show: [extent.notes, extent.questions] }
    next:
      - { to: writing, when: third.granted }
      - { to: cancelled, reason: declined }
  writing:
    do:
      - { action: write, instructions: Write the requirements as one Markdown file. Mark what the person left open. Change no code. }
      - inspect
  reviewing:
    do:
      - action: review
        instructions: Look up every path, interface and table that the document names. One that is wrong is a finding of high severity.
