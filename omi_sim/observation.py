"""A view as arrays, for learning. It works in compiled bots too, and needs no extra."""

import numpy as np

from omi_sim.cards import each
from omi_sim.compilable import for_bots
from omi_sim.game.view import MAX_SEATS, View
from omi_sim.native import compiling as compiling  # so that a user's own @njit can call these

__all__ = ["OBSERVATION_SIZE", "action_mask", "observe"]

# The layout, which docs/learning.md describes. Seats count clockwise from the observer.
_PLAYED_BY = 5 * 52
_SCORES = _PLAYED_BY + MAX_SEATS * 52
_TRICKS = _SCORES + MAX_SEATS
_POSITION = _TRICKS + MAX_SEATS
_LED_SUIT = _POSITION + MAX_SEATS
_STOCK = _LED_SUIT + 4
OBSERVATION_SIZE = _STOCK + 1
LARGEST_VALUE = 2.0


@for_bots
def observe(view: View) -> np.ndarray:
    """OBSERVATION_SIZE float32 values from -2 to 2."""
    values = np.zeros(OBSERVATION_SIZE, np.float32)
    for plane, cards in enumerate((view.held, view.legal, view.beating, view.table, view.unseen)):
        for card in each(cards):
            values[52 * plane + card] = 1
    cards_played, seats, scores, tricks = (
        view.history_card,
        view.history_seat,
        view.scores,
        view.tricks,
    )
    for play in range(view.plays):
        values[
            _PLAYED_BY + 52 * ((seats[play] - view.seat) % view.players) + cards_played[play]
        ] = 1
    for offset in range(view.players):
        seat = (view.seat + offset) % view.players
        share = scores[seat] / view.rules.target
        values[_SCORES + offset] = max(-LARGEST_VALUE, min(LARGEST_VALUE, share))
        values[_TRICKS + offset] = tricks[seat] / 26
    if view.legal:
        values[_POSITION + view.position] = 1
    if view.position:
        values[_LED_SUIT + view.led_suit] = 1
    values[_STOCK] = view.stock / 52
    return values


@for_bots
def action_mask(view: View) -> np.ndarray:
    """52 int8 values: 1 for each legal card. An action is a card."""
    mask = np.zeros(52, np.int8)
    for card in each(view.legal):
        mask[card] = 1
    return mask
