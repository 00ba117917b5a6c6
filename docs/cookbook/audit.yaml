# Reads a whole repository for security faults, three shares at a time. A supervisor has the gaps
# read again, and after three such rounds a judge says whether more would help.
# After takt's audit-security.
description: Audit every file for security faults, and report.
extends: standard
reasons:
  stalled: { means: the audit stopped short of the whole repository }

states:
  probed:
    next:
      - { to: planning, when: workspace.ready }
      - { to: blocked, reason: setup_failed }
  planning:
    do:
      - { action: command, as: files, run: git ls-files }
      - action: ask
        as: outline
        prompt: "Map the entry points and trust boundaries, and rank the files by risk.\n{{files.output}}"
        outputs: { text: text }
    next: [{ to: auditing }]
  auditing:
    do:
      - action: ask
        as: lead
        prompt: Deal the files of outline.text that nobody has read into three shares.
        outputs: { first: list, second: list, third: list }
      - parallel:
          - { action: ask, as: one, outputs: { faults: list }, prompt: "Read each whole. Give security faults by line.\n{{lead.first}}" }
          - { action: ask, as: two, outputs: { faults: list }, prompt: "Read each whole. Give security faults by line.\n{{lead.second}}" }
          - { action: ask, as: three, outputs: { faults: list }, prompt: "Read each whole. Give security faults by line.\n{{lead.third}}" }
      - action: ask
        as: merged
        prompt: Add these faults to your report, worst first, with the files read so far. Have all been dealt?
        outputs: { all_dealt: bool, report: text }
    next:
      - { to: auditing, when: not merged.all_dealt and visits.auditing < 5 }
      - { to: supervising }
  supervising:
    do:
      - action: ask
        as: check
        prompt: >-
          Hold the latest report (again.report, else merged.report) against the files below. Name those
          that were skipped or skimmed, and give the report as it should stand.

          {{files.output}}
        outputs: { complete: bool, gaps: list, report: text }
    next:
      - { to: audited, when: check.complete }
      - { to: rereading, when: visits.rereading < 3 }
      - { to: judging }
  rereading:
    do:
      - { action: ask, as: again, outputs: { report: text }, prompt: "Audit these, and rewrite check.report with what you find.\n{{check.gaps}}" }
    next: [{ to: supervising }]
  judging:
    do:
      - action: ask
        as: judge
        prompt: The audit has been sent back several times. Is it good enough, still gaining ground, or stuck?
        outputs: { state: [enough, gaining, stuck] }
    next:
      - { to: audited, when: judge.state == enough }
      - { to: rereading, when: judge.state == gaining and visits.rereading < 6 }
      - { to: incomplete, reason: stalled }
  audited: { end: success, result: "{{check.report}}" }
  incomplete: { end: rejected, result: "{{check.report}}\n\nNot covered:\n{{check.gaps}}" }
