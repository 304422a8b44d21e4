"""Makes a view from text, for testing one decision of a bot."""

from collections.abc import Sequence

from omi_sim.cards import card_text, contains, each, only, parse_card_list
from omi_sim.engine.seats import GameKeys
from omi_sim.engine.state import NOBODY
from omi_sim.engine.stepped_game import SteppedGame
from omi_sim.errors import InputError
from omi_sim.game.rule_text import RulesLike
from omi_sim.game.rules import Rules
from omi_sim.game.values import whole_number
from omi_sim.game.view import View
from omi_sim.plugins.scoring import read_rules


def make_view(
    held: str,
    table: str = "",
    played: str = "",
    *,
    players: int | None = None,
    rules: RulesLike = None,
    scores: Sequence[int] | None = None,
    seed: int = 0,
) -> View:
    """Returns the view of a seat that holds `held`, when `table` has been played to the trick.

    `played` is the hand's earlier tricks. All are card text, such as "AH 10d 2C", in the order of
    play. Seat 0 leads the first trick, and the engine works out the rest, such as the view's seat.

    >>> from omi_sim.cards import cards_text
    >>> view = make_view("AH 9H 2C", table="QH 3H")
    >>> view.seat, cards_text(view.legal), cards_text(view.beating)
    (2, '9H AH', 'AH')
    """
    game = SteppedGame(read_rules(rules, players))
    own, trick, earlier = map(parse_card_list, (held, table, played))
    _check_cards(own, trick, earlier, game.rules)
    game.open(GameKeys(0, whole_number("seed", seed, 0, 2**63 - 1)))
    game.start(first_dealer=game.rules.players - 1)
    game.deal(list(each(game.rules.cards)))
    for card in earlier + trick:
        _force(game, card)
    if scores is not None:
        if len(scores) != game.rules.players:
            raise InputError(f"scores needs a number for each of the {game.rules.players} seats")
        game.state.scores[: len(scores)] = [int(score) for score in scores]
    game.replace_hand(sum(map(only, own)))
    return game.view()


def _check_cards(own: list[int], trick: list[int], earlier: list[int], rules: Rules) -> None:
    everything, players = own + trick + earlier, rules.players
    for place, card in enumerate(everything):
        if card in everything[:place]:
            raise InputError(f"{card_text(card)} is there twice")
        if not contains(rules.cards, card):
            raise InputError(f"{card_text(card)} is not in a deck of {rules.deck}")
    if not own:
        raise InputError("the seat must hold a card")
    if len(trick) >= players:
        raise InputError(f"with {players} players, the table has at most {players - 1} cards")
    if len(earlier) % players:
        message = f"played must be whole tricks of {players} cards, not {len(earlier)} cards"
        raise InputError(message)


def _force(game: SteppedGame, card: int) -> None:
    """Plays a card for the seat on turn, which first swaps one of its own for it."""
    state = game.state
    own = next(each(game.held(game.seat)))
    swap = {own: card, card: own}
    state.deck[:] = [swap.get(other, other) for other in state.deck]
    for seat in range(game.rules.players):
        state.hands[seat] = sum(only(swap.get(other, other)) for other in each(game.held(seat)))
    state.legal = only(card)
    game.play(card)
    if game.seat == NOBODY:
        raise InputError(f"under these rules the hand is over after {card_text(card)}")
