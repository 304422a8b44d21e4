"""Works out what each seat held and could play, by stepping through a log's games again.

Only own metrics and `--per-play` need that, so the hot loop does not pay for it.
"""

import numpy as np

from omi_sim.engine import step
from omi_sim.engine.state import MAX_TRICKS, NOBODY, Arena
from omi_sim.native.kernels import Kernel
from omi_sim.records import Records
from omi_sim.runs.game_log import Details, Log


@Kernel
def fill_details(arenas: Records[Arena], log: Log, details: Details) -> None:
    """Fills in `held` and `legal`."""
    state, row = arenas[0].state, 0
    for game in range(len(log.games)):
        step.start_game(state, log.games[game].first_dealer)
        for _ in range(log.games[game].hands):
            cards = log.cards[row]
            for place in range(52):
                state.deck[place] = cards.deck[place]
            step.deal(state)
            for play in range(cards.plays):
                details.held[row, play], details.legal[row, play] = (
                    step.held_cards(state),
                    state.legal,
                )
                step.play_card(state, cards.history[play])
            row += 1


def details_of(arenas: Records[Arena], log: Log) -> Details:
    """Of a log that has all its cards, and was played under the arena's rules."""
    cards, hands = log.cards, len(log.cards)
    was_played = np.arange(MAX_TRICKS) < cards["tricks"][:, None]
    details = Details(
        cards["plays"].astype(np.int64),
        np.where(was_played, cards["trick_winners"], NOBODY).astype(np.int64),
        cards["history"].astype(np.int64),
        cards["seats"].astype(np.int64),
        np.zeros((hands, 52), np.int64),
        np.zeros((hands, 52), np.int64),
    )
    fill_details(arenas, log, details)
    return details
