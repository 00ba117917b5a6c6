# Works through a checklist of stories that is kept in the repository, and writes one if there is none.
# Each story gets a writer with no memory: only the files carry over.
# After Archon's archon-ralph-dag.
description: One fresh writer for each story of a checklist, then a merge request.
extends: ship
reasons:
  no_stories: { means: stories.md has no open story }
  stories_left: { means: stories are still open after 15 turns }

states:
  probed:
    next:
      - { to: loading, when: workspace.ready }
      - { to: blocked, reason: setup_failed }
  loading:
    do:
      - action: ask
        as: source
        about: order
        prompt: Does the order name a folder with a stories.md, a document of requirements, or only an idea? Give the folder to use.
        outputs: { kind: [idea, document, stories], folder: text }
      - action: write
        when: source.kind != stories
        instructions: >-
          Write no code yet. In {{source.folder}}, put the requirements in goals.md, and in stories.md a line
          "- [ ] ..." for each small story, with its priority, what it waits for and how to check it.
      - &open
        action: command
        as: open
        about: order
        run: grep -F -e '- [ ]' -- "$(cat "$RFSM_INPUT/source.folder")/stories.md"
    next:
      - { to: blocked, when: source.kind != stories and not writer.policy_met, reason: worker_policy_unsatisfied }
      - { to: working, when: open.ok }
      - { to: blocked, reason: no_stories }
  working:
    do:
      - action: write
        fresh: true
        instructions: |
          Read goals.md and lessons.md in {{source.folder}}. Do one story: the most urgent that waits for no other.
          Tick it in stories.md once its checks pass, and add to lessons.md what the next writer should know.
          {{open.output}}
      - inspect
      - { action: test, when: change.complete }
      - *open
    next:
      - { to: blocked, when: not writer.policy_met, reason: worker_policy_unsatisfied }
      # grep exits with 1 if no story is open, and with 2 if the file has gone.
      - { to: working, when: open.exit != 1 and visits.working < 15 }
      - { to: rejected, when: open.exit != 1, reason: stories_left }
      - to: testing
        when: writer.ok and change.files > 0 and change.complete and change.secrets == 0 and change.out_of_scope == 0
      - { to: writing }
  publishing:
    next:
      - { to: shipped, when: publish.ok }
      - { to: blocked, reason: outgoing_changed }
  shipped:
    do:
      - { action: ask, as: report, outputs: { text: text }, prompt: "From the files in {{source.folder}}, sum up what was built and learnt." }
      - { action: comment, text: "{{report.text}}" }
    result: "{{report.text}}"
