"""Plays some of a run's games again in a worker, and cross-checks a plugin in their positions."""

import copy
import itertools
import random
from collections.abc import Iterator

import numpy as np

from omi_sim.cards import CALLS, count
from omi_sim.game.view import View
from omi_sim.plugins.cross_check import (
    MOST_STEPS,
    STEPS_FOR_A_PLUGIN,
    BotCrossCheck,
    CrossCheck,
    DifferenceError,
    TooSlowError,
    position_lines,
    trick_lines,
)
from omi_sim.plugins.decorator import BOT, SCORING
from omi_sim.plugins.plugin import Plugin
from omi_sim.runs.playing.blocks import details_of, seat_game
from omi_sim.runs.playing.matches import LoadedPlan, MatchInPlay
from omi_sim.runs.playing.rerunning import unobserved
from omi_sim.runs.playing.single_game import SingleGame
from omi_sim.runs.tasks import CrossCheckOutcome, PlayFaultError

_MOST_GAMES = 16


class _UnrepeatableError(Exception):
    """A game did not go as it did in the run, so a bot in it is not repeatable."""


class MatchCrossCheck:
    """Cross-checks one of the plan's plugins in some games of one match."""

    def __init__(
        self, loaded: LoadedPlan, index: int, where: tuple[int, int], games: range
    ) -> None:
        self._loaded, self._index, self._where, self._games = loaded, index, where, games
        self._plugin: Plugin = loaded.plan.plugins[index]
        self._line_up = loaded.plan.line_ups[where[0]]
        self._rules = self._line_up.matches[where[1]].rules
        self._position: list[str] = []  # lines that say what is being compared
        self._view: View | None = None  # a bot's position, which is put into words only if needed

    def run(self, share: float) -> CrossCheckOutcome:
        """Takes this share of a full check's steps, but always compares at least one position."""
        if self._plugin.role == BOT:
            check: CrossCheck = (bot_check := BotCrossCheck(self._plugin))
            comparisons = self._compare_plays(bot_check)
        else:
            check = CrossCheck(self._plugin.load()[0])
            is_scoring = self._plugin.role == SCORING
            comparisons = self._compare_tricks(check) if is_scoring else self._compare_games(check)
        try:
            with unobserved():
                for _ in comparisons:
                    if check.steps >= share * STEPS_FOR_A_PLUGIN:
                        break
        except DifferenceError as difference:
            rules = f"under: {self._rules.as_text()}"
            cards = position_lines(self._view) if self._view else []
            warning = difference.warning(self._plugin, *self._position, *cards, rules)
            return CrossCheckOutcome(warning, is_too_slow=isinstance(difference, TooSlowError))
        except (_UnrepeatableError, PlayFaultError):
            return CrossCheckOutcome()
        return CrossCheckOutcome(has_passed=check.compared > 0)

    def _turns(self, number: int) -> Iterator[tuple[SingleGame, View | None, int]]:
        """Yields each play of a game before it is made, with its view if it is the plugin's."""
        single = self._loaded.single_game(self._where, number)
        game = single.game
        for seat in game.turns():
            is_own = self._line_up.seated[game.arena.entrants[seat]] == self._index
            view = copy.copy(game.view()) if is_own else None
            try:
                card = game.ask()
            except Exception:
                raise _UnrepeatableError from None
            yield single, view, card
            game.play(card)

    def _compare_plays(self, check: BotCrossCheck) -> Iterator[None]:
        plan, entrant = self._loaded.plan, self._line_up.seated.index(self._index)
        seated = (x for x in self._games if entrant in seat_game(plan, self._line_up, x)[0])
        for number in itertools.islice(seated, _MOST_GAMES):
            views = (view for _, view, _ in self._turns(number) if view)
            for hand, in_hand in itertools.groupby(views, lambda view: view.hand_number):
                for view in _in_order_of_checking(list(in_hand)):
                    where = f"in game {number}, hand {hand}, play {view.plays}, in seat {view.seat}"
                    self._position, self._view = [where], view
                    # Only the first position is worth a long wait.
                    check.compare_play(view, STEPS_FOR_A_PLUGIN if check.compared else MOST_STEPS)
                    yield

    def _compare_tricks(self, check: CrossCheck) -> Iterator[None]:
        for number in self._games[:_MOST_GAMES]:
            for single, _, card in self._turns(number):
                if single.game.ends_trick:
                    self._position = [f"in game {number}", *trick_lines(single.game, card)]
                    check.compare_trick(single.game, card)
                    yield

    def _compare_games(self, check: CrossCheck) -> Iterator[None]:
        index = self._index - len(self._loaded.plan.bots)
        match = MatchInPlay(self._loaded, *self._where)
        sides, metric = self._line_up.sides, self._loaded.metric(index)
        blocks = np.ones(len(self._games[:_MOST_GAMES]) // sides, np.int64)
        for first, log in match.logs(self._games.start // sides, blocks, small=True):
            details = details_of(match.arenas, log)
            values = match.measure(index, first, log, details).tolist()
            for place, (top, bottom, _) in enumerate(values):
                self._position = [f"in game {first + place}"]
                game = metric.uncompiled_game(match.arenas, log, details, place)
                check.compare_call(game, self._plugin.parameters, (top, bottom))
                yield


def _in_order_of_checking(views: list[View]) -> list[View]:
    """Shuffles a hand's positions, so that a slow bot's few are of all sorts.

    The hand's last real choice comes first, since a search is cheapest there. Any calls follow it.
    """
    first = max(views, key=lambda view: (count(view.legal) > 1, view.plays))
    others = [view for view in views if view is not first]
    random.Random(len(others)).shuffle(others)
    return [first, *sorted(others, key=lambda view: not view.legal & CALLS)]
