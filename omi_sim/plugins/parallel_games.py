"""Seats players in games that go on side by side, and asks the batch bots among them.

A batch bot is a model or a program. `engine/entries.py` explains how a game waits for its answer.
"""

import contextlib
import io
from collections import Counter
from collections.abc import Sequence
from typing import cast

import numpy as np

from omi_sim.cards import NO_CARD
from omi_sim.engine import entries
from omi_sim.engine.drivers import new_shuffles
from omi_sim.engine.entries import waiting_occupant
from omi_sim.engine.observation import input_sizes, new_inputs
from omi_sim.engine.seats import IllegalPlayError, Occupant
from omi_sim.engine.state import Arena
from omi_sim.engine.stepped_game import rules_behind
from omi_sim.engine.view import rules_view_of, scoring_of
from omi_sim.game.rng import key_of_move
from omi_sim.game.view import Batch
from omi_sim.plugins.faults import SLIP
from omi_sim.plugins.programs import Program
from omi_sim.plugins.supervising import Supervisor, cpu_clock
from omi_sim.records import Records, Vector, overlay

_TRIES_IN_A_RERUN = 3  # at a request that a program answered when the game was first played
_MOST_RESTARTS = 1000  # without a single answer between them


class ParallelGames:
    """This holds `size` arenas with the rules of the `watched` one.

    The watched arena is where a fault or a hang is looked for. After a batch bot's fault, it holds
    the game that caused it.
    """

    def __init__(self, watched: Records[Arena], size: int) -> None:
        self.arenas = cast(Records[Arena], np.repeat(np.asarray(watched), size))
        self.shuffles = new_shuffles()
        self._watched_arenas, self._watched = watched, overlay(Arena, watched)
        self._batch_bots: dict[int, Supervisor] = {}
        self._restarts: Counter[int] = Counter()  # by entrant, since its last answer

    def seat(self, bots: Sequence[Supervisor | None], play_in_watched: bool) -> None:
        """Seats each bot where the arenas' `entrants` say. The caller answers for None.

        With `play_in_watched`, the caller will copy each game to the watched arena to play it.
        """
        state = self._watched.state
        self._rules = rules_behind(rules_view_of(state), scoring_of(state))
        entrants = self.arenas["entrants"][:, : state.rules.players]
        for entrant, bot in enumerate(bots):
            places, seats = np.nonzero(entrants == entrant)
            own, which = np.unique(places, return_inverse=True)
            arenas = [self._watched if play_in_watched else self.arena(place) for place in own]
            occupants = bot.player.join_all(arenas) if bot else [waiting_occupant()] * len(own)
            if bot and bot.player.bot.batch:
                self._batch_bots[entrant] = bot
            elif bot:
                occupants = [bot.around(each, self._watched) for each in occupants]
            for field, column in zip(Occupant._fields, np.array(occupants).T, strict=False):
                self.arenas["seats"][field][places, seats] = column[which]

    def arena(self, place: int) -> Arena:
        """Returns one of the arenas, for uncompiled code to read and write."""
        return overlay(Arena, self.arenas[place : place + 1])

    def watch(self, place: int) -> None:
        """Copies a game to the watched arena, so that a fault or a hang is reported for it."""
        entries.copy_to_watched(self._watched_arenas, self.arenas, place)

    def answer_batches(self) -> bool:
        """Asks each batch bot about the games that wait for it. Returns whether any did."""
        has_asked, waiting = False, np.empty(len(self.arenas), np.int64)
        for entrant, bot in self._batch_bots.items():
            places = waiting[: entries.gather(self.arenas, entrant, waiting)]
            if len(places):
                if bot.player.program:
                    moves = self._moves_of_program(entrant, bot.player.program, places)
                else:
                    moves = self._moves_of_model(bot, places)
                for row in self._known_rows(bot, places, slips=True):
                    moves[row] = bot.replace_move(self.arena(places[row]))
                entries.answer_all(self.arenas, places, moves)
                has_asked = True
        return has_asked

    def _known_rows(self, bot: Supervisor, places: Vector, slips: bool) -> list[int]:
        """Returns the rows that are known to have a slip, or else a fault of another kind."""
        if not bot.known_games:
            return []
        games = self.arenas["game"][places].tolist()
        rows = (row for row, game in enumerate(games) if game in bot.known_games)
        faults = ((row, bot.known_fault(self.arena(places[row]))) for row in rows)
        return [row for row, fault in faults if fault and (fault.kind == SLIP) == slips]

    def _on_fault(
        self, bot: Supervisor, place: int, move: int = NO_CARD, error: BaseException | None = None
    ) -> int:
        """Returns the move to make for a failed one, or raises the fault if the run stops at it."""
        if not bot.forgives:
            self.watch(place)
            self._watched.offered, bot.player.batch_error = move, error
            raise error or IllegalPlayError
        known = bot.known_fault(arena := self.arena(place))
        if known and known.kind == SLIP:
            return NO_CARD  # `answer_batches` replaces it
        bot.player.batch_error = error
        return bot.replace_move(arena, move)

    # Models

    def _moves_of_model(self, bot: Supervisor, places: Vector) -> Vector:
        if self._known_rows(bot, places[:1], slips=False):  # a hang or a crash costs the batch
            return bot.replace_batch(list(map(self.arena, places)))
        try:
            moves = self._ask_model(bot, places)
        except (Exception, SystemExit) as error:
            if len(places) == 1 or not bot.forgives:
                place = self._game_at_fault(bot, places, error)
                return np.array([self._on_fault(bot, place, error=error)])
            return np.concatenate([self._moves_of_model(bot, x) for x in np.array_split(places, 2)])
        if bot.forgives:
            legal = self.arenas["state"]["legal"][places]
            for row in np.flatnonzero((moves >> 6 != 0) | (legal >> (moves & 63) & 1 == 0)):
                moves[row] = self._on_fault(bot, places[row], int(moves[row]))
        return moves

    def _ask_model(self, bot: Supervisor, places: Vector) -> Vector:
        self.watch(places[0])
        state, player = self._watched.state, bot.player
        inputs = new_inputs(len(places), input_sizes(state.rules, not player.bot.calls))
        entries.observe_turns(self.arenas, places, inputs)
        stream = self._watched.seats[state.seat].stream[0]
        key = key_of_move(stream, state.hand_number, state.plays, state.legal)
        started = cpu_clock()
        moves = player.cards_for(Batch(*inputs), key)
        bot.add_time(cpu_clock() - started, len(places))
        return moves

    def _game_at_fault(self, bot: Supervisor, places: Vector, error: BaseException) -> int:
        """Finds the game at fault, by halving the batch while a half fails in the same way."""

        def fails(part: Vector) -> bool:
            try:
                with contextlib.redirect_stdout(io.StringIO()):
                    self._ask_model(bot, part)
            except (Exception, SystemExit) as again:
                return type(again) is type(error)
            return False

        while len(places) > 1:
            if (half := next(filter(fails, np.array_split(places, 2)), None)) is None:
                break
            places = half
        return int(places[0])

    # Programs

    def _moves_of_program(self, entrant: int, program: Program, places: Vector) -> Vector:
        """Asks about all the games at once, and after a failure about those that are left."""
        bot, moves, done = self._batch_bots[entrant], np.empty(len(places), np.int64), 0
        known = [*self._known_rows(bot, places, slips=False), len(places)]
        self.watch(places[0])  # which tells the parent that a program is on turn
        while done < len(places):
            if done == known[0]:
                moves[done] = bot.replace_move(self.arena(places[known.pop(0)]))
                self._clear_memories(entrant)
                done += 1
                continue
            answers = program.answers(self.arenas, places[done : known[0]], self._rules)
            moves[done : done + len(answers.moves)] = answers.moves
            for row in np.flatnonzero(~answers.is_legal):
                program.row_at_fault = int(row)
                moves[done + row] = self._on_fault(bot, places[done + row], int(answers.moves[row]))
            done += len(answers.moves)
            if len(answers.moves):
                self._restarts[entrant] = 0
            if answers.error and not self._tries_again(entrant):
                program.row_at_fault = len(answers.moves)
                moves[done] = self._on_fault(bot, places[done], error=answers.error)
                done += 1
        return moves

    def _tries_again(self, entrant: int) -> bool:
        """Notes that a program must be started again, and says whether to repeat its request."""
        bot = self._batch_bots[entrant]
        self._clear_memories(entrant)
        self._restarts[entrant] += 1
        if self._restarts[entrant] > _MOST_RESTARTS:
            bot.forgives = False
        return bot.forgives and bot.is_rerun and self._restarts[entrant] <= _TRIES_IN_A_RERUN

    def _clear_memories(self, entrant: int) -> None:
        """Makes `first` true in the next request for each of a program's slots."""
        self.arenas["seats"]["fresh"][self.arenas["entrants"] == entrant] = 1
