"""Holds the study's own metrics."""

from omi_sim import Game, metric


@metric
def last_starter_wins(game: Game) -> tuple[int, int]:
    """The share of games won by a player who was alone in last place after the first hand."""
    scores = game.scores[0, : game.players]
    if (scores == scores.min()).sum() > 1:
        return 0, 0
    return int(scores.argmin() == game.winner), 1


def _leaders_tricks(game: Game, hand: int) -> int:
    """Counts the tricks of the team that led first, in a Sri Lankan hand."""
    won = 0
    for trick in range(8):
        won += game.trick_winners[hand, trick] % 2 == game.seats[hand, 0] % 2
    return won


def _hands_with(game: Game, least: int, most: int) -> int:
    hands = 0
    for hand in range(game.hands):
        hands += least <= _leaders_tricks(game, hand) <= most
    return hands


@metric
def leaders_win(game: Game) -> tuple[int, int]:
    """The share of hands in which the team that leads first takes most tricks."""
    return _hands_with(game, 5, 8), game.hands


@metric
def leaders_tricks(game: Game) -> tuple[int, int]:
    """The tricks that the team which leads first takes in a hand."""
    tricks = 0
    for hand in range(game.hands):
        tricks += _leaders_tricks(game, hand)
    return tricks, game.hands


@metric
def all_tricks(game: Game) -> tuple[int, int]:
    """The share of hands in which one team takes every trick."""
    return _hands_with(game, 0, 0) + _hands_with(game, 8, 8), game.hands


@metric
def announced(game: Game) -> tuple[int, int]:
    """The share of hands with an announced Kapothi."""
    return (game.announcers[: game.hands] >= 0).sum(), game.hands


@metric
def second_ties(game: Game) -> tuple[int, int]:
    """The share of hands that are tied straight after a tie."""
    ties = 0
    for hand in range(1, game.hands):
        ties += _leaders_tricks(game, hand - 1) == _leaders_tricks(game, hand) == 4
    return ties, game.hands
