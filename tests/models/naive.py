"""Builds the observation in the simplest way, from its table in the docs."""

import numpy as np


def is_long(view):
    rules = view.rules
    return (rules.teams or rules.trumps_called or rules.tokens) and not view.cards_only


def partnership_values(view, seats, absent):
    sides = view.rules.teams or view.players
    return [
        *(view.rules.trumps == suit for suit in range(4)),
        *(view.legal >> call & 1 for call in range(52, 58)),
        *(seat % sides == view.seat % sides for seat in seats),
        *absent,
        *(seat == (view.dealer + 1) % view.players for seat in seats),
        *absent,
        *(seat == view.announcer for seat in seats),
        *absent,
        view.partner_heads,
        min(view.waiting_tokens / view.rules.target, 2),
    ]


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
            *(partnership_values(view, seats, absent) if is_long(view) else ()),
        ],
        np.float32,
    )


def mask(view):
    has_calls = is_long(view) and (view.rules.trumps_called or view.rules.kapothi_announced)
    return np.array([view.legal >> move & 1 for move in range(58 if has_calls else 52)], np.int8)
