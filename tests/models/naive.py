"""Builds the observation in the simplest way, from its table in the docs."""

import numpy as np


def observation(view):
    sets = view.held, view.legal, view.beating, view.table, view.unseen
    seats = [(view.seat + turn) % view.players for turn in range(view.players)]
    plays = set(zip(view.history_seat, view.history_card, strict=True))
    absent = [0] * (6 - view.players)
    return np.array(
        [
            *(cards >> card & 1 for cards in sets for card in range(52)),
            *((seat, card) in plays for seat in seats for card in range(52)),
            *absent * 52,
            *(np.clip(view.scores[seat] / view.rules.target, -2, 2) for seat in seats),
            *absent,
            *(view.tricks[seat] / 26 for seat in seats),
            *absent,
            *(view.legal != 0 and view.position == position for position in range(6)),
            *(view.position != 0 and view.led_suit == suit for suit in range(4)),
            view.stock / 52,
        ],
        np.float32,
    )


def mask(view):
    return np.array([view.legal >> card & 1 for card in range(52)], np.int8)
