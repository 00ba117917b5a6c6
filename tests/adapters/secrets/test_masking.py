"""Masking hides free text and nothing that a run goes by; `rfsm scan` reads files of any size."""
import json

import pytest

from world import RIGHT, WRONG_THEN_RIGHT, verdict

TOKEN = "ghp" + "_" + "Zx8Qm2Lr7Vt4Nb9Kc3Hd6Wf1Yp5Gs0Ju2Ae4"


def with_password(world, value):
    world.policy(pass_env=["DB_PASSWORD"])
    world.env["DB_PASSWORD"] = value


@pytest.mark.parametrize("value", ["testing", "passed", "candidate", "writer", "proven", "answer",
                                   "delivery", "baseline", "modified", "confirm"])
def test_a_password_that_is_a_plain_word_changes_no_run(world, value):
    world.configure(protected=["answer.txt"])
    world.writer(f'{WRONG_THEN_RIGHT}; echo more >> README.md; echo "it is $DB_PASSWORD"')
    plain = world.approve(world.run(expect=3))
    with_password(world, value)
    waiting = world.run(expect=3)
    assert waiting["pending"]["items"] == ["It changes the protected path answer.txt"]
    run = world.approve(waiting)
    for key in "path", "tree", "tests", "changed", "rounds":
        assert run[key] == plain[key]
    assert [criterion["decision"] for criterion in run["criteria"]] == ["proven"] * 2
    assert world.notes(run, "call")[0]["reply"] == "it is [REDACTED:value]"
    assert world.json("replay")["recomputed"] == 2


@pytest.mark.parametrize("path, pattern", [("postgres/schema", "postgres/**"),
                                           ("a\x1b]b.sql", "*.sql")])
def test_guards_see_real_paths_and_answers(world, path, pattern):
    with_password(world, "postgres")
    flow = world.write(world.root / "flow.yaml", f"""
extends: standard
states:
  testing:
    do: [test, {{ action: ask, as: kind, prompt: Which, outputs: {{ text: [other, postgres] }} }}]
    next:
      - {{ to: blocked, when: 'touches("{pattern}") and kind.text == postgres', reason: database }}
      - {{ to: rejected }}
""")
    world.writer(f"mkdir postgres; touch '{path}'; {RIGHT}")
    world.reviewer("""echo '{"text": "postgres"}'""")
    assert world.run("--workflow", flow, expect=4)["reason"] == "database"
    assert world.json("replay")["ok"] and "\x1b" not in world.rfsm("log").stdout


def test_what_agents_say_is_still_masked(world):
    with_password(world, "plain-words")
    world.writer(f'{RIGHT}; echo "$DB_PASSWORD"; echo "$DB_PASSWORD" >&2')
    world.reviewer(verdict(evidence="$DB_PASSWORD"))
    run = world.run()
    assert run["criteria"][0]["evidence"] == "[REDACTED:value]"
    assert "plain-words" not in json.dumps(world.events())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
def test_scan_finds_secrets_wherever_a_piece_of_the_file_ends(world, encoding):
    width = len("x".encode(encoding))
    for edge in (4 << 20) - (64 << 10), 4 << 20:
        for shift in -44, -20, 0, 4:
            lines, rest = divmod((edge + shift) // width, 100)
            text = ("." * 99 + "\n") * lines + " " * rest + TOKEN + "\n" * 200000
            found = world.json("scan", world.write("big", text.encode(encoding)), expect=1)
            assert [finding["line"] for finding in found] == [lines + 1]


def test_scan_takes_little_memory(world):
    with open(world.repo / "big", "w") as big:
        for _ in range(200):
            big.write(("." * 1023 + "\n") * 1024)
        big.write(TOKEN)
    done, megabytes = world.weigh("scan", "big")
    assert done.stdout.startswith("big:204801: ") and megabytes < 100
