"""Makes the plain-Python helpers callable from compiled code. Import it for that effect."""

from omi_sim import cards
from omi_sim.game import rng, view
from omi_sim.native import bits as bits
from omi_sim.native.compiling import inlined

for _helper in (
    cards._ranks_in,
    cards.above,
    cards.below,
    cards.contains,
    cards.count,
    cards.first,
    cards.highest,
    cards.in_suit,
    cards.last,
    cards.lowest,
    cards.of_rank,
    cards.only,
    cards.rank_of,
    cards.suit_of,
    rng._scramble,
    rng.advance,
    rng.first_dealer_of,
    rng.number_below,
    rng.shuffle_deck,
    rng.subkey,
    rng.word_at,
    view.draw_below,
    view.random_below,
    view.random_card,
):
    inlined(_helper)
