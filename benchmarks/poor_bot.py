"""Defines a bot with eleven weights that all start at zero, for `benchmarks.authoring` to tune."""

from omi_sim import strategy
from omi_sim.cards import ACE, above, contains, count, each, in_suit, rank_of, suit_of


def worth(view, card, w):
    rank, is_ace = rank_of(card) / 12, rank_of(card) == ACE
    higher = count(view.unseen & above(card))
    length = count(in_suit(view.held, suit_of(card)))
    if view.position == 0:
        ace, sure = w[1] if is_ace else 0.0, w[2] if higher == 0 else 0.0
        return w[0] * rank + ace + sure + w[3] * length / 4
    if contains(view.beating, card):
        last = view.position + 1 == view.trick_size
        ace, sure = w[6] if is_ace else 0.0, w[7] if higher == 0 or last else 0.0
        return w[4] + w[5] * rank + ace + sure
    ace = w[9] if is_ace else 0.0
    return w[8] * rank + ace + w[10] * length / 4


@strategy
def poor(
    view,
    lead_rank=0.0,
    lead_ace=0.0,
    lead_sure=0.0,
    lead_length=0.0,
    take=0.0,
    take_rank=0.0,
    take_ace=0.0,
    take_sure=0.0,
    duck_rank=0.0,
    duck_ace=0.0,
    duck_length=0.0,
):
    w = (
        lead_rank,
        lead_ace,
        lead_sure,
        lead_length,
        take,
        take_rank,
        take_ace,
        take_sure,
        duck_rank,
        duck_ace,
        duck_length,
    )
    return max(each(view.legal), key=lambda card: worth(view, card, w))
