# Answers a question. Up to three agents dig side by side, an analyst sends them after what is still
# open, and an editor either writes the report or has the search planned anew.
# After takt's deep-research.
description: Research a question in waves, and report.
extends: standard
reasons:
  unanswerable: { means: the question could not be researched }

states:
  probed:
    next:
      - { to: planning, when: workspace.ready }
      - { to: blocked, reason: setup_failed }
  planning:
    do:
      - action: ask
        as: outline
        prompt: Break the question into things to find out, and say where to look. Cover report.gaps, if there are any.
        outputs: { possible: bool, text: text }
    next:
      - { to: digging, when: outline.possible }
      - { to: blocked, reason: unanswerable }
  digging:
    do:
      - action: ask
        as: lead
        prompt: Write one to three briefs that do not overlap, for analysis.open or else for outline.text. Say how many.
        outputs: { count: int, first: text, second: text, third: text }
      - parallel:
          - { action: ask, as: one, validate: true, outputs: { notes: text }, prompt: "Find out, with sources: {{lead.first}}" }
          - { action: ask, as: two, when: lead.count > 1, validate: true, outputs: { notes: text }, prompt: "Find out, with sources: {{lead.second}}" }
          - { action: ask, as: three, when: lead.count > 2, validate: true, outputs: { notes: text }, prompt: "Find out, with sources: {{lead.third}}" }
      - action: ask
        as: analysis
        prompt: Add the new notes to what you knew, with their sources. List the questions that they raise, and say whether to dig on.
        outputs: { next: [report, dig, give_up], known: text, open: list }
    next:
      - { to: blocked, when: analysis.next == give_up, reason: unanswerable }
      - { to: digging, when: analysis.next == dig and visits.digging < 6 }
      - { to: reporting }
  reporting:
    do:
      - action: ask
        as: report
        prompt: Write the report from analysis.known. Does it answer what was asked? If not, list the gaps.
        outputs: { enough: bool, text: text, gaps: list }
    next:
      - { to: reported, when: report.enough }
      - { to: planning, when: visits.planning < 3 }
      - { to: incomplete, reason: unanswerable }
  reported: { end: success, result: "{{report.text}}" }
  incomplete: { end: rejected, result: "{{report.text}}\n\nStill open:\n{{report.gaps}}" }
