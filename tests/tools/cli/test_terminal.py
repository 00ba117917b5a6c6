"""What a person at a terminal sees and types."""
import os
import pty
import select

import pytest

from world import RIGHT, TIMEOUT, verdict


class Terminal:
    def __init__(self, world, *args, **env):
        self.fd, inner = pty.openpty()
        self.child = world.spawn(*args, env={"TERM": "xterm", **env},
                                 stdin=inner, stdout=inner, stderr=inner)
        os.close(inner)
        self.shown = b""

    def expect(self, text):
        while text.encode() not in self.shown:
            assert select.select([self.fd], [], [], TIMEOUT)[0], self.shown
            self.shown += os.read(self.fd, 65536)

    def type(self, text):
        os.write(self.fd, text.encode())


def test_a_person_approves_the_card_watches_and_confirms(world):
    world.writer(f"sleep 1; {RIGHT}")
    world.reviewer(verdict("cannot_verify"))
    terminal = Terminal(world, "run", world.order(), NO_COLOR="1")
    terminal.expect("Start this run? [y/N]")
    assert b"Nothing else changes" in terminal.shown
    terminal.type("y\n\n")  # a stray Enter must not decline the next question
    terminal.expect("writing · round 1 of 3 · ")
    terminal.expect("Approve? [y/N]")
    assert b"AC1 is unknown" in terminal.shown
    terminal.type("yes\n")
    terminal.expect("rfsm apply")
    assert terminal.child.wait() == 0
    assert b"\x1b[1m" not in terminal.shown and b"\x1b[2m" not in terminal.shown
    assert [e["data"]["channel"] for e in world.events(type="answered")] == ["terminal"] * 2


@pytest.mark.parametrize("typed, status, state", [("\n", 1, "cancelled"), ("\x04", 3, "sealed")],
                         ids=["enter-declines", "end-of-input-leaves-it-waiting"])
def test_anything_but_yes_starts_nothing(world, typed, status, state):
    terminal = Terminal(world, "run", world.order())
    terminal.expect("[y/N]")
    terminal.type(typed)
    terminal.expect("Next:")
    assert (terminal.child.wait(), world.json("status")["state"]) == (status, state)
