"""Seats players in games that go on side by side, and asks the batch bots among them.

`engine/entries.py` explains how a game waits for its answer.
"""

import contextlib
import io
from collections.abc import Sequence
from typing import cast

import numpy as np

from omi_sim.engine import entries
from omi_sim.engine.drivers import new_shuffles
from omi_sim.engine.entries import waiting_occupant
from omi_sim.engine.observation import Inputs, input_sizes, new_inputs
from omi_sim.engine.seats import Occupant
from omi_sim.engine.state import Arena
from omi_sim.game.view import Batch
from omi_sim.plugins.players import Player, key_of_batch
from omi_sim.records import Records, Vector, overlay


class ParallelGames:
    """This holds `size` arenas with the rules of the `watched` one.

    The watched arena is where a fault or a hang is looked for. After a batch bot's fault, it holds
    the game that caused it.
    """

    def __init__(self, watched: Records[Arena], size: int) -> None:
        self.arenas = cast(Records[Arena], np.repeat(np.asarray(watched), size))
        self.shuffles = new_shuffles()
        self._watched_arenas, self._watched = watched, overlay(Arena, watched)
        self._batch_players: dict[int, Player] = {}

    def seat(self, players: Sequence[Player | None], play_in_watched: bool) -> None:
        """Seats each player where the arenas' `entrants` say. The caller answers for None.

        With `play_in_watched`, the caller will copy each game to the watched arena to play it.
        """
        entrants = self.arenas["entrants"][:, : self._watched.state.rules.players]
        for entrant, player in enumerate(players):
            places, seats = np.nonzero(entrants == entrant)
            own, which = np.unique(places, return_inverse=True)
            arenas = [self._watched if play_in_watched else self.arena(place) for place in own]
            occupants = player.join_all(arenas) if player else [waiting_occupant()] * len(own)
            for field, column in zip(Occupant._fields, np.array(occupants).T, strict=False):
                self.arenas["seats"][field][places, seats] = column[which]
            if player and player.bot.batch:
                self._batch_players[entrant] = player

    def arena(self, place: int) -> Arena:
        """Returns one of the arenas, for uncompiled code to read and write."""
        return overlay(Arena, self.arenas[place : place + 1])

    def watch(self, place: int) -> None:
        """Copies a game to the watched arena, so that a fault or a hang is reported for it."""
        entries.copy_to_watched(self._watched_arenas, self.arenas, place)

    def answer_batches(self) -> bool:
        """Asks each batch bot about the games that wait for it. Returns whether any did."""
        has_asked = False
        for entrant, player in self._batch_players.items():
            places, inputs = self._waiting_for(entrant)
            if len(places):
                try:
                    entries.answer_all(self.arenas, places, self._ask(player, places, inputs))
                except (Exception, SystemExit) as error:
                    self.watch(self._place_of_fault(entrant, error))
                    player.batch_error = error
                    raise
                has_asked = True
        return has_asked

    def _waiting_for(self, entrant: int) -> tuple[Vector, Inputs]:
        sizes = input_sizes(self._watched.state.rules, not self._batch_players[entrant].bot.calls)
        places, inputs = np.empty(len(self.arenas), np.int64), new_inputs(len(self.arenas), sizes)
        rows = entries.gather(self.arenas, entrant, places, inputs)
        return places[:rows], Inputs(inputs.observations[:rows], inputs.masks[:rows])

    def _ask(self, player: Player, places: Vector, inputs: Inputs) -> Vector:
        self.watch(places[0])
        state = self._watched.state
        stream = self._watched.seats[state.seat].stream[0]
        key = key_of_batch(stream, state.hand_number, state.plays, state.legal)
        return player.cards_for(Batch(*inputs), key)

    def _place_of_fault(self, entrant: int, error: BaseException) -> int:
        """Finds the game at fault, by halving the batch while a half fails in the same way."""
        places, inputs = self._waiting_for(entrant)  # the bot may have changed the first ones

        def fails(rows: np.ndarray) -> bool:
            try:
                with contextlib.redirect_stdout(io.StringIO()):
                    part = Inputs(inputs.observations[rows], inputs.masks[rows])
                    self._ask(self._batch_players[entrant], places[rows], part)
            except (Exception, SystemExit) as again:
                return type(again) is type(error)
            return False

        rows = np.arange(len(places))
        while len(rows) > 1:
            if (half := next(filter(fails, np.array_split(rows, 2)), None)) is None:
                break
            rows = half
        return int(places[rows[0]])
