"""Sums up how a hand goes on after each of two moves, so that a report can explain a mistake."""

import numpy as np

from omi_sim.cards import ACES, each
from omi_sim.commands.review.mistakes import CERTAINTY, Mistake, Outlook
from omi_sim.compilable import inlined
from omi_sim.engine.state import State
from omi_sim.game.view import side_of
from omi_sim.records import Records, overlay
from omi_sim.runs.game_log import LoggedCards

# This is indexed by card. NO_CARD, which is -1, reads the extra last entry.
_IS_ACE = np.isin(np.arange(53), list(each(ACES)))


class Ending:
    """This record says how a hand ended, for one side."""

    score: int
    chance: int
    cards: LoggedCards


@inlined
def net_score(state: State, seat: int) -> int:
    """Returns a side's score. Under tokens, that is its own minus the other side's."""
    return state.scores[seat] - (state.scores[seat ^ 1] if state.rules.tokens else 0)


def _figures(endings: Records[Ending], start: State, kept: np.ndarray) -> np.ndarray:
    """Returns a row for each ending, with the figures of an `Outlook` for that single deal."""
    log, rules, plays = endings["cards"], start.rules, np.arange(52)
    cards, winners = log["history"], log["trick_winners"]
    is_to_come = (plays >= start.trick_start) & (plays < log["plays"][:, None])
    takers = winners[:, plays // rules.players]  # the seat that takes each card
    is_ours = is_to_come & (takers % rules.sides == side_of(rules, start.seat))
    is_ace = _IS_ACE[cards]
    return np.column_stack(
        [
            endings["chance"] / CERTAINTY,
            endings["score"] - net_score(start, start.seat),
            is_ours[:, :: rules.players].sum(axis=1),
            (is_ours & is_ace).sum(axis=1),
            is_ours[:, start.trick_start],
            (is_to_come & (cards == kept[:, None]) & (takers == start.seat)).any(axis=1),
        ]
    )


def outlooks_from(endings: Records[Ending], start: State, mistake: Mistake) -> tuple[Outlook, ...]:
    """Returns the outlooks of the bot's move and the judge's, whose endings alternate.

    Both get the same typical deal: the one whose figures are nearest to their means.
    """
    deals = len(endings) // 2
    kept = np.tile([mistake.better, mistake.card], deals)
    by_deal = _figures(endings, start, kept).reshape(deals, 2, -1)
    means, spreads = by_deal.mean(axis=0), by_deal.std(axis=0).clip(1e-6)
    typical = int((((by_deal - means) / spreads) ** 2).sum(axis=(1, 2)).round(6).argmin())

    def outlook_of(move: int) -> Outlook:
        log = overlay(Ending, endings[2 * typical + move :]).cards
        plays, tricks = slice(start.trick_start, log.plays), slice(start.tricks_done, log.tricks)
        shown = log.history[plays], log.seats[plays], log.trick_winners[tricks]
        return Outlook._make([*means[move].round(6).tolist(), *map(tuple, shown)])

    return outlook_of(0), outlook_of(1)
