"""A hand as people see it."""

from omi_sim.cards import card_text, each, rank_of, suit_of


def sorted_cards(cards: int) -> list[int]:
    """By suit, each from high to low, as a player holds them."""
    return sorted(each(cards), key=lambda card: (suit_of(card), -rank_of(card)))


def hand_text(cards: int) -> str:
    """In that order."""
    return " ".join(map(card_text, sorted_cards(cards)))
