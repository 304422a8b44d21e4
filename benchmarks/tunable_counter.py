"""Defines `counter` with its weights as parameters that start at 0, for `make counter` to tune.

A weight of `strategies/counter.py` is 32 times the parameter. Only differences in `base` matter, so
the low leads and the discards have none.
"""

from omi_sim import View, strategy
from omi_sim.cards import in_suit
from strategies.counter import Weights, discard, follow, lead


def weights(*values: float) -> Weights:
    """Returns the weights as whole numbers."""
    base, sure, higher, ace_unseen, ace_held, length, unseen = values
    return Weights(
        round(32 * base),
        round(32 * sure),
        round(32 * higher),
        round(32 * ace_unseen),
        round(32 * ace_held),
        round(32 * length),
        round(32 * unseen),
    )


@strategy
def tunable_counter(
    view: View,
    early_high_base: float = 0.0,
    early_high_sure: float = 0.0,
    early_high_higher: float = 0.0,
    early_high_ace_unseen: float = 0.0,
    early_high_ace_held: float = 0.0,
    early_high_length: float = 0.0,
    early_high_unseen: float = 0.0,
    early_low_sure: float = 0.0,
    early_low_higher: float = 0.0,
    early_low_ace_unseen: float = 0.0,
    early_low_ace_held: float = 0.0,
    early_low_length: float = 0.0,
    early_low_unseen: float = 0.0,
    early_discard_sure: float = 0.0,
    early_discard_higher: float = 0.0,
    early_discard_ace_unseen: float = 0.0,
    early_discard_ace_held: float = 0.0,
    early_discard_length: float = 0.0,
    early_discard_unseen: float = 0.0,
    late_high_base: float = 0.0,
    late_high_sure: float = 0.0,
    late_high_higher: float = 0.0,
    late_high_ace_unseen: float = 0.0,
    late_high_ace_held: float = 0.0,
    late_high_length: float = 0.0,
    late_high_unseen: float = 0.0,
    late_low_sure: float = 0.0,
    late_low_higher: float = 0.0,
    late_low_ace_unseen: float = 0.0,
    late_low_ace_held: float = 0.0,
    late_low_length: float = 0.0,
    late_low_unseen: float = 0.0,
    late_discard_sure: float = 0.0,
    late_discard_higher: float = 0.0,
    late_discard_ace_unseen: float = 0.0,
    late_discard_ace_held: float = 0.0,
    late_discard_length: float = 0.0,
    late_discard_unseen: float = 0.0,
) -> int:
    """Plays the standard game as `counter` does, with these weights."""
    suited = in_suit(view.legal, view.led_suit)
    if suited:
        return follow(view, suited)
    if view.stock:
        high = weights(
            early_high_base,
            early_high_sure,
            early_high_higher,
            early_high_ace_unseen,
            early_high_ace_held,
            early_high_length,
            early_high_unseen,
        )
        low = weights(
            0.0,
            early_low_sure,
            early_low_higher,
            early_low_ace_unseen,
            early_low_ace_held,
            early_low_length,
            early_low_unseen,
        )
        spare = weights(
            0.0,
            early_discard_sure,
            early_discard_higher,
            early_discard_ace_unseen,
            early_discard_ace_held,
            early_discard_length,
            early_discard_unseen,
        )
    else:
        high = weights(
            late_high_base,
            late_high_sure,
            late_high_higher,
            late_high_ace_unseen,
            late_high_ace_held,
            late_high_length,
            late_high_unseen,
        )
        low = weights(
            0.0,
            late_low_sure,
            late_low_higher,
            late_low_ace_unseen,
            late_low_ace_held,
            late_low_length,
            late_low_unseen,
        )
        spare = weights(
            0.0,
            late_discard_sure,
            late_discard_higher,
            late_discard_ace_unseen,
            late_discard_ace_held,
            late_discard_length,
            late_discard_unseen,
        )
    return discard(view, spare) if view.position else lead(view, high, low)
