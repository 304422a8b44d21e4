"""Judges every move of a game, each from what its seat could see at the time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from omi_sim.advice.judge import Judge, Worth
from omi_sim.cards import card_text, count
from omi_sim.engine.stepped_game import SteppedGame
from omi_sim.game.rng import subkey
from omi_sim.game.transcript import Transcript
from omi_sim.search import distinct_cards
from omi_sim.stats.intervals import Estimate

_DEALS = 1024  # for each move
_FORCED_SHARE = 4  # a move with no choice gets this many times fewer, only to find the chance


@dataclass(frozen=True)
class Judged:
    """This is one move of a game. `better` is the move itself if the judge finds none better."""

    hand: int
    play: int
    seat: int
    card: str
    better: str
    loss: float
    win_chance: float  # before the move, if the best is played
    low: float
    high: float


class Judgement(NamedTuple):
    """A judgement has a game's moves in order, each with the worth of every legal move."""

    judge: str
    worths: dict[Judged, list[Worth]]


def judge_game(
    judge: Judge, game: Transcript, deals: int | None = None, only_hand: int | None = None
) -> Judgement:
    """Judges each move of a refereed game, or of one of its hands."""
    deals, judgement = deals or judge.usual_deals(_DEALS), Judgement(judge.name, {})
    stepped = SteppedGame(game.rules)
    stepped.start(game.first_dealer)
    hands = game.hands if only_hand is None else game.hands[only_hand : only_hand + 1]
    positions = sum(len(hand.plays) for hand in hands) // 4  # most are quicker than the first
    for number, (seat, move) in enumerate(stepped.follow(game.hands)):
        view = stepped.view()
        if only_hand in (None, view.hand_number):
            has_choice = count(distinct_cards(view)) > 1
            own_deals = deals if has_choice else math.ceil(deals / _FORCED_SHARE)
            worths = judge.worths(view, own_deals, subkey(0, number), positions)
            best, made = worths[0], next(x for x in worths if x.card == card_text(move))
            better = made.card if made.low == made.high else best.card
            where = view.hand_number, view.plays, seat
            figures = made.loss, best.win_chance, made.low, made.high
            judgement.worths[Judged(*where, made.card, better, *figures)] = worths
        stepped.play(move)
    return judgement


class Account(NamedTuple):
    """An account says what became of one side's chance of winning."""

    at_start: float  # at its first move
    given_up: Estimate  # by all its moves together

    @property
    def is_own_fault(self) -> bool:
        """Tells whether a losing side's moves gave up more than half of its chance."""
        return (self.given_up.value or 0) > self.at_start / 2

    @property
    def is_clear(self) -> bool:
        """Tells whether the whole interval agrees with `is_own_fault`."""
        _, low, high = self.given_up
        return not (low or 0) <= self.at_start / 2 < (high or 0)


def account_of(moves: Sequence[Judged]) -> Account:
    """Sums up a side's moves. Their errors are independent, since each had deals of its own."""
    total = sum(move.loss for move in moves)
    error = math.hypot(*(max(move.high - move.loss, move.loss - move.low) for move in moves))
    return Account(moves[0].win_chance, Estimate(total, total - error, total + error))
