# `adjudicated`, but a leader hands the code and the repairs out in parts, batch after batch. Each
# part is a child run, and one that fails does not stop the others.
# After takt's takt-default-team.
description: A leader splits the code and the repairs among child runs.
extends: adjudicated.yaml

states:
  implementing:
    do:
      - action: ask
        as: lead
        prompt: >-
          Split what is left of outline.text, or of replan.text if there is one, into parts. Give each a
          title, a brief and an "## Acceptance" list.
        outputs: { parts: list }
      - { action: each, as: work, over: lead.parts, workflow: part.yaml, keep_going: true }
      - action: ask
        as: built
        about: order
        prompt: "Your team reports:\n{{work.results}}\nIs it done, is another batch due, or does it need a new plan? Say why."
        outputs: { state: [done, more, replan], why: text }
    next:
      - { to: checking, when: built.state == done }
      - { to: implementing, when: built.state == more and visits.implementing < 6 }
      - { to: replanning }
  repairing:
    do:
      - action: ask
        as: repair_lead
        prompt: Split repair.text into parts, each with a title and a brief. If there is a verified.text, cover only its gaps.
        outputs: { parts: list }
      - { action: each, as: repairs, over: repair_lead.parts, workflow: part.yaml, keep_going: true }
      - action: ask
        as: repaired
        prompt: "Your team reports:\n{{repairs.results}}\nDid it do the repairs, object to their plan, or object to the whole plan? Say why."
        outputs: { state: [done, objects, replan], why: text }
      - action: ask
        as: verified
        when: repaired.state == done
        validate: true
        prompt: "Check each item of repair.text in the code. Name what is missing, or say that the repair plan was wrong."
        outputs: { state: [whole, partial, misplanned], text: text }
    next:
      - { to: replanning, when: repaired.state == replan }
      - { to: blocked, when: visits.repairing >= 12, reason: stuck }
      - { to: checking, when: repaired.state == done and verified.state == whole and visits.adjudicating < 3 }
      - { to: judging, when: repaired.state == done and verified.state == whole or visits.repairing >= 4 }
      - { to: repairing, when: repaired.state == done and verified.state == partial }
      - { to: planning_repair }
