"""Estimates what each legal move is worth, from what one seat can see."""

import array
import math
import time
import warnings
from dataclasses import dataclass

import numpy as np

from omi_sim import search
from omi_sim.advice.rollouts import Totals, Trial, try_moves
from omi_sim.advice.win_models import WinModelFitter, own_win_model
from omi_sim.cards import CALLS, card_text, count, each_move, suit_of
from omi_sim.engine.seats import take_seat
from omi_sim.engine.state import Arena
from omi_sim.engine.step import cards_dealt, plays_in_a_hand
from omi_sim.engine.stepped_game import new_arenas
from omi_sim.engine.view import blame_scoring
from omi_sim.engine.worlds import WorldData
from omi_sim.errors import InputError, OmiWarning
from omi_sim.game.rng import subkey
from omi_sim.game.rules import Rules
from omi_sim.game.values import Number, whole_number
from omi_sim.game.view import View
from omi_sim.learning.network import MOVES
from omi_sim.learning.win_chance import WinModel
from omi_sim.plugins.cross_check import LocalCrossChecks
from omi_sim.plugins.finding import BotLike, find_bots
from omi_sim.plugins.learners import unlearned_rules, usual_judge
from omi_sim.plugins.players import InProcessBots, Player
from omi_sim.records import new_records, overlay
from omi_sim.rl.loaded_bots import error_of
from omi_sim.stats.intervals import t_quantile, unseen_share

CONFIDENCE = 0.95
# The deals of one belief are alike, so each belief is one observation. The first few
# choose the best move, and the rest measure all the moves.
BELIEFS, _CHOOSING = 32, 12
_UNCOMPILED_SHARE = 32  # an uncompiled judge gets this many times fewer deals, unless told
_MOST_DEALS = 10**9
_SLOW_SECONDS = 20
_POINTS_SHARE = 1e-4  # just enough for points to choose the card, in a game that is decided


@dataclass(frozen=True)
class Worth:
    """This says how one card or call is expected to turn out, for the seat that plays it."""

    card: str
    win_chance: float
    points: float  # in the whole of this hand
    loss: float  # the chance that it gives up against the best
    low: float
    high: float


def read_deals(deals: Number | None) -> int | None:
    return None if deals is None else whole_number("deals", deals, 1, _MOST_DEALS)


def _equivalent_move(view: View, move: int) -> int:
    """Returns the one of `distinct_cards` that is equal in effect to a legal move."""
    if view.legal & CALLS:
        return move
    points = view.rules.card_points
    lower = each_move(search.distinct_cards(view) & (2 << move) - 1)
    return max(x for x in lower if suit_of(x) == suit_of(move) and points[x] == points[move])


def _on_hand_size(view: View) -> str:
    """Says how many cards the seat should hold, if it holds another number."""
    rules, tricks = view.rules, view.plays // view.players
    each, uneven = divmod(plays_in_a_hand(rules) - view.stock, view.players)
    due = cards_dealt(rules) + each - rules.hand_size - tricks
    if uneven or due == count(view.held):
        return ""
    return (
        f"the seat holds {due} cards at this point, not {count(view.held)}. If the hand is further "
        "on, give its earlier tricks as `played`"
    )


class Judge:
    """A judge is a bot that plays hands out in this process, under one set of rules."""

    def __init__(self, bot: BotLike | None, rules: Rules) -> None:
        (found,) = find_bots([], [usual_judge(rules) if bot is None else bot], in_process=True)
        if found.is_bundled and found.name == "master":  # judging is itself a search on expert
            (found,) = find_bots("expert")
        self.name, self.warnings = found.shown, unlearned_rules([found], [rules])
        self._player, self._arenas = Player(found), new_arenas(rules)
        self._arena, self._in_process = overlay(Arena, self._arenas), InProcessBots([self._player])
        self._model = own_win_model(self._player, rules) or self._fitted_model()
        occupant = self._player.join(self._arena)
        for seat in range(rules.players):
            take_seat(self._arena, seat, 0, occupant)
        try_moves.load()
        self._has_warned, self._checks = False, LocalCrossChecks()

    def _fitted_model(self) -> WinModel:
        fitter = WinModelFitter(self._arenas)
        try:
            return fitter.fit()
        except Exception as error:
            raise blame_scoring(self._arena.state, error) from None

    def usual_deals(self, if_compiled: int) -> int:
        return if_compiled if self._player.compiled else if_compiled // _UNCOMPILED_SHARE

    def worths(self, view: View, deals: int, seed: int, positions: int = 1) -> list[Worth]:
        """Returns the worth of each legal move, the best first and the rest by their losses.

        `positions` is how many such calls the caller will make, to warn it of a long wait.
        """
        self._checks.check_play(self._player.bot, view)
        each, moves = math.ceil(deals / BELIEFS), search.distinct_cards(view)
        trial, found = Trial(moves, each, self._model), []
        for number in range(BELIEFS):
            started = time.process_time()
            found.append(self._totals(view, trial, subkey(seed, number)))
            if number == 1:  # the first may have loaded some code
                self._warn_if_slow((time.process_time() - started) * BELIEFS * positions)
        chances, points = np.array(found).swapaxes(0, 1) / each
        merits = (chances + _POINTS_SHARE * points / self._model.pace.spread)[:_CHOOSING]
        best = max(each_move(moves), key=lambda move: merits[:, move].sum())
        chances, points, beliefs = chances[_CHOOSING:], points[_CHOOSING:], BELIEFS - _CHOOSING

        def worth_of(move: int) -> Worth:
            same = _equivalent_move(view, move)
            losses = chances[:, best] - chances[:, same]
            error = t_quantile(CONFIDENCE, beliefs) * losses.std(ddof=1) / math.sqrt(beliefs)
            # A kind of deal that never came up could still be this common, and decide the game.
            error = 0.0 if same == best else max(error, unseen_share(CONFIDENCE, beliefs * each))
            loss, means = losses.mean(), (chances[:, same].mean(), points[:, same].mean())
            ends = max(loss - error, -1), min(loss + error, 1)
            return Worth(card_text(move), *map(float, (*means, loss, *ends)))

        others = (worth_of(move) for move in each_move(view.legal) if move != best)
        return [worth_of(best), *sorted(others, key=lambda worth: (worth.loss, -worth.points))]

    def _totals(self, view: View, trial: Trial, key: int) -> Totals:
        try:
            belief = search.new_belief(view._replace(stream=array.array("q", [key]), cards_only=0))
        except ValueError as error:
            raise InputError(_on_hand_size(view) or str(error)) from None
        totals = Totals(np.zeros(MOVES), np.zeros(MOVES))
        with self._in_process.playing():
            try:
                try_moves(self._arenas, belief, new_records(WorldData), trial, totals)
            except Exception as error:
                where = "in a deal that it played out as the judge, "
                raise error_of(self._player, self._arena, view, error, where) from None
        return totals

    def _warn_if_slow(self, seconds: float) -> None:
        if seconds > _SLOW_SECONDS and not self._has_warned:
            self._has_warned = True
            message = (
                f"{self.name} plays every hand out, which may take {seconds:,.0f} seconds. "
                "Choose a faster judge, or ask for fewer with --deals"
            )
            warnings.warn(message, OmiWarning, stacklevel=1)
