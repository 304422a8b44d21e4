"""Answers requests on standard input with a bot's moves."""

import contextlib
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import BinaryIO

import click
import numpy as np

from omi_sim.cards import card_text
from omi_sim.commands.serve.requests import RequestReader
from omi_sim.engine.entries import Policy
from omi_sim.errors import InputError, OmiError, without_controls
from omi_sim.game.rule_text import RulesLike
from omi_sim.game.rules import Rules
from omi_sim.game.view import MEMORY_SLOTS
from omi_sim.plugins.finding import find_bots
from omi_sim.plugins.players import Player, ViewPlayer
from omi_sim.plugins.plugin import Plugin
from omi_sim.plugins.scoring import read_rules
from omi_sim.render.console import encodable
from omi_sim.rl.loaded_bots import error_of

_LONGEST_LINE = 1 << 20
_LONGEST_REFUSAL = 1000
_MOST_SLOTS = 100_000  # the one that has waited longest is then forgotten


@dataclass
class _Slot:
    """This is what a bot remembers of one seat of one game."""

    memory: np.ndarray = field(default_factory=lambda: np.zeros(MEMORY_SLOTS, np.int64))
    policy: Policy | None = None  # for a class, the method of this slot's own instance


class _SlotPlayer(Player):
    """This player is seated afresh for each request, and goes on with that `slot`'s instance."""

    slot: _Slot

    def as_python(self) -> Policy:
        self.slot.policy = self.slot.policy or super().as_python()
        return self.slot.policy


class Server:
    def __init__(self, bot: Plugin, rules: Rules) -> None:
        self._reader, self._player = RequestReader(rules), _SlotPlayer(bot)
        self._view_player = ViewPlayer(self._player)
        self._slots: dict[int, _Slot] = {}

    def answer(self, line: bytes) -> str:
        """Returns the line that answers a request, without its end."""
        try:
            return card_text(self._move_for(line))
        except OmiError as error:
            return "error: " + without_controls(" ".join(str(error).split()))[:_LONGEST_REFUSAL]

    def _move_for(self, line: bytes) -> int:
        if len(line) >= _LONGEST_LINE:
            raise InputError(f"the request is longer than {_LONGEST_LINE:,} bytes")
        number, is_first, view = self._reader.read(line)
        known = self._slots.pop(number, None)
        slot = known if known and not is_first else _Slot()
        self._player.slot = self._slots[number] = slot
        if len(self._slots) > _MOST_SLOTS:
            del self._slots[next(iter(self._slots))]
        view = view._replace(memory=slot.memory)  # type: ignore[arg-type]
        try:
            return self._view_player.ask(view, afresh=True)
        except Exception as error:
            raise error_of(self._player, self._view_player.arena, view, error) from None


def _lines_of(stream: BinaryIO) -> Iterator[bytes]:
    """Yields each line, or the start of one that is too long."""
    while line := stream.readline(_LONGEST_LINE):
        rest = line
        while len(rest) == _LONGEST_LINE and not rest.endswith(b"\n"):
            rest = stream.readline(_LONGEST_LINE)
        yield line


def serve_bot(bot: str, players: str | None, rules: RulesLike) -> None:
    """Answers until the input ends."""
    (found,), first_rules = find_bots([], [bot]), read_rules(rules, players)
    if found.command:  # it speaks the protocol itself
        if first_rules.differences():
            raise InputError("a program takes its rules from the requests, and not from --rules")
        raise click.exceptions.Exit(subprocess.call(found.command))
    requests, answers = sys.stdin, sys.stdout
    with contextlib.redirect_stdout(sys.stderr):  # for what the bot prints
        server = Server(found, first_rules)
        for line in _lines_of(requests.buffer):
            print(encodable(server.answer(line), answers), file=answers, flush=True)
