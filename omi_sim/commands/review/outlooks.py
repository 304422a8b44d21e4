"""Sums up how a hand goes on after each of two moves, so that a report can explain a mistake."""

import numpy as np

from omi_sim.cards import ACES, contains
from omi_sim.commands.review.mistakes import CERTAINTY, Mistake, Outlook
from omi_sim.compilable import inlined
from omi_sim.engine.state import State
from omi_sim.game.view import side_of
from omi_sim.records import Records, overlay
from omi_sim.runs.game_log import LoggedCards


class Ending:
    """This record says how a hand ended, for one side."""

    score: int
    chance: int
    cards: LoggedCards


@inlined
def net_score(state: State, seat: int) -> int:
    """Returns a side's score. Under tokens, that is its own minus the other side's."""
    return state.scores[seat] - (state.scores[seat ^ 1] if state.rules.tokens else 0)


def _outlook_in(ending: Ending, start: State, kept: int) -> Outlook:
    """Returns the outlook of a single deal."""
    log, rules = ending.cards, start.rules
    plays, side = slice(start.trick_start, log.plays), side_of(rules, start.seat)
    cards, winners = (
        list(log.history[plays]),
        list(log.trick_winners[start.tricks_done : log.tricks]),
    )
    is_ours = [side_of(rules, winner) == side for winner in winners]
    tricks = {card: place // rules.players for place, card in enumerate(cards)}
    return Outlook(
        chance=ending.chance / CERTAINTY,
        points=ending.score - net_score(start, start.seat),
        tricks=sum(is_ours),
        aces=sum(is_ours[trick] for card, trick in tricks.items() if contains(ACES, card)),
        takes_trick=is_ours[0],
        kept_takes=kept in tricks and winners[tricks[kept]] == start.seat,
        cards=tuple(cards),
        seats=tuple(log.seats[plays]),
        winners=tuple(winners),
    )


def outlooks_from(endings: Records[Ending], start: State, mistake: Mistake) -> tuple[Outlook, ...]:
    """Returns the outlooks of the bot's move and the judge's, whose endings alternate.

    Both get the same typical deal: the one whose figures are nearest to their means.
    """
    kept, figures = (mistake.better, mistake.card), Outlook._fields.index("cards")
    singles = [
        _outlook_in(overlay(Ending, endings[place : place + 1]), start, kept[place % 2])
        for place in range(len(endings))
    ]
    by_deal = np.array([each[:figures] for each in singles], float).reshape(-1, 2, figures)
    means, spreads = by_deal.mean(axis=0), by_deal.std(axis=0).clip(1e-6)
    typical = int((((by_deal - means) / spreads) ** 2).sum(axis=(1, 2)).round(6).argmin())
    return tuple(
        Outlook._make([*means[move].round(6).tolist(), *singles[2 * typical + move][figures:]])
        for move in range(2)
    )
