"""Prints a workflow with N added states and twice as many facts, for timing `rfsm check`.

Every state runs a command, retries it on one exit status and otherwise sends a failure back to the
writer. The last one reads every fact again, so none can be forgotten on the way.
"""
import sys


def workflow(count):
    text = """extends: standard
states:
  testing:
    next:
      - { to: s0, when: tests.status != failed }
      - { to: rejected }
"""
    for i in range(count):
        text += f"""  s{i}:
    do: [{{ action: command, as: c{i}, run: make check-{i} }}]
    next:
      - {{ to: s{i + 1}, when: c{i}.ok and c{i}.exit == 0 }}
      - {{ to: s{i}, when: c{i}.exit == 75 and visits.s{i} < 3 }}
      - {{ to: writing, when: visits.writing < budget.rounds }}
      - {{ to: rejected }}
"""
    every = " and ".join(f"c{i}.ok and c{i}.exit == 0" for i in range(count))
    return text + f"  s{count}: {{ requires: {every}, next: [{{ to: reviewing }}] }}\n"


if __name__ == "__main__":
    print(workflow(int(sys.argv[1])), end="")
