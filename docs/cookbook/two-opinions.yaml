# Two agents answer the same question without seeing each other, and a third compares the answers.
# Give `left` and `right` an `agent:` each to hear two providers.
# After takt's compound-eye.
description: Two independent answers, and where they differ.
extends: standard

states:
  probed:
    next:
      - { to: asking, when: workspace.ready }
      - { to: blocked, reason: setup_failed }
  asking:
    do:
      - parallel:
          - action: ask
            as: left
            prompt: &question Answer the order from the code. Give your conclusion, the lines that bear it out, and your doubts.
            outputs: &answer { answered: bool, text: text }
            fallback: { answered: false }
          - { action: ask, as: right, prompt: *question, outputs: *answer, fallback: { answered: false } }
    next:
      - { to: comparing, when: left.answered and right.answered }
      - { to: asking, when: visits.asking < 9 }
      - { to: blocked, reason: action_failed }
  comparing:
    do:
      - action: ask
        as: both
        prompt: Say what left.text and right.text share, where they clash, and what only one saw. Then give your own conclusion.
        outputs: { text: text }
    next: [{ to: compared }]
  compared: { end: success, result: "{{both.text}}" }
