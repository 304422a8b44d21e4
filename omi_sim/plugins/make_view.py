"""Makes a view from text, for testing one decision of a bot."""

from collections.abc import Sequence
from typing import NamedTuple

from omi_sim.cards import (
    KAPOTHI,
    PASS,
    card_text,
    contains,
    each,
    only,
    parse_card_list,
    trump_call,
)
from omi_sim.engine.seats import GameKeys
from omi_sim.engine.state import NOBODY
from omi_sim.engine.step import cards_dealt
from omi_sim.engine.stepped_game import SteppedGame
from omi_sim.errors import InputError
from omi_sim.game.rule_text import RulesLike
from omi_sim.game.rules import Rules
from omi_sim.game.values import SUITS, read_suit, whole_number
from omi_sim.game.view import View
from omi_sim.plugins.scoring import read_rules

_MOST_WAITING = 10**9
_MOST_SCORE = 10**15


class Position(NamedTuple):
    """This holds `make_view`'s arguments, with lists of cards. By default the last seat deals."""

    held: list[int]
    table: list[int]
    played: list[int]
    scores: Sequence[int] | None
    seed: int
    trumps: str | int | None
    hand_number: int
    waiting_tokens: int
    announcer: int | None
    dealer: int | None = None
    scores_at_deal: Sequence[int] | None = None


def make_view(
    held: str,
    table: str = "",
    played: str = "",
    *,
    players: int | None = None,
    rules: RulesLike = None,
    scores: Sequence[int] | None = None,
    seed: int = 0,
    trumps: str | int | None = None,
    hand_number: int = 0,
    waiting_tokens: int = 0,
    announcer: int | None = None,
    scores_at_deal: Sequence[int] | None = None,
) -> View:
    """Returns the view of a seat that holds `held`, when `table` has been played to the trick.

    `played` is the hand's earlier tricks. All are card text, such as "AH 10d 2C", in the order of
    play. Seat 0 leads the first trick, and the engine works out the rest, such as the view's seat.

    >>> from omi_sim.cards import cards_text, moves_text
    >>> view = make_view("AH 9H 2C", table="QH 3H")
    >>> view.seat, cards_text(view.legal), cards_text(view.beating)
    (2, '9H AH', 'AH')

    `trumps` is the suit that was called. `announcer` is the seat that announced Kapothi, or -1 if
    nobody did. Leave either out to get the view at that call.

    >>> moves_text(make_view("AH 9H 7H KC", rules="sri-lankan").legal)
    'clubs diamonds hearts spades'

    `scores` are the scores now. Either they or `scores_at_deal` give the other, but a scoring
    plugin that reads the scores needs `scores_at_deal`.
    """
    game = SteppedGame(read_rules(rules, players))
    own, trick, earlier = map(parse_card_list, (held, table, played))
    position = Position(
        own, trick, earlier, scores, seed, trumps, hand_number, waiting_tokens, announcer
    )
    set_up(game, position._replace(scores_at_deal=scores_at_deal))
    game.replace_hand(sum(map(only, own)))
    return game.view()


def set_up(game: SteppedGame, position: Position) -> None:
    """Plays a hand up to the position. The seat on turn then holds as many cards as it would."""
    own, trick, earlier, _, seed, trumps, hand_number, waiting_tokens, announcer, *_ = position
    last_seat, dealer = game.rules.players - 1, position.dealer
    _check_cards(own, trick, earlier, game.rules)
    game.open(GameKeys(0, whole_number("seed", seed, 0, 2**63 - 1)))
    game.start(last_seat if dealer is None else whole_number("dealer", dealer, 0, last_seat))
    game.deal(list(each(game.rules.cards)))
    state = game.state
    state.hand_number = whole_number("hand_number", hand_number, 0, game.rules.max_hands - 1)
    state.waiting_tokens = whole_number("waiting_tokens", waiting_tokens, 0, _MOST_WAITING)
    if state.waiting_tokens and not game.rules.has_tokens:
        raise InputError("waiting_tokens needs score=tokens")
    if position.scores_at_deal is not None:
        at_deal = _by_seat(position.scores_at_deal, game.rules)
        state.scores[: len(at_deal)] = state.scores_at_deal[: len(at_deal)] = at_deal
    _call_trumps(game, trumps, len(own), has_begun=bool(earlier or trick))
    if announcer is not None:
        announcer = whole_number("announcer", announcer, NOBODY, last_seat)
        if announcer != NOBODY and not state.rules.kapothi_announced:
            raise InputError("announcer needs kapothi=announced")
    for card in earlier + trick:
        _announce(game, NOBODY if announcer is None else announcer)
        game.force(card)
        if game.seat == NOBODY:
            raise InputError(f"under these rules the hand is over after {card_text(card)}")
    if announcer is not None:
        _announce(game, announcer)
        if state.announcer != announcer:
            raise InputError(f"seat {announcer} cannot have announced Kapothi after these cards")
    if position.scores is not None:
        now, gained = _by_seat(position.scores, game.rules), game.hand_points
        state.scores[: len(now)] = now
        if position.scores_at_deal is None:
            state.scores_at_deal[: len(now)] = [a - b for a, b in zip(now, gained, strict=True)]


def _by_seat(scores: Sequence[int], rules: Rules) -> list[int]:
    """Returns each seat's score, from a score for each seat or for each team."""
    if len(scores) not in (rules.players, rules.sides):
        raise InputError(f"scores needs a number for each of the {rules.players} seats")
    given = [
        whole_number("a score", x, -_MOST_SCORE, _MOST_SCORE) if isinstance(x, str) else int(x)
        for x in scores
    ]
    by_seat = [given[seat % rules.sides] for seat in range(rules.players)]
    if by_seat[: len(given)] != given:
        raise InputError(f"partners always have the same score, and {given} differ")
    return by_seat


def _call_trumps(game: SteppedGame, trumps: str | int | None, held: int, has_begun: bool) -> None:
    if trumps is None or trumps == -1:
        seen = cards_dealt(game.state.rules)
        if game.is_call_due and (has_begun or held > seen):
            raise InputError(
                f'say which suit was called, as in trumps="hearts". Before the call, nobody has '
                f"played, and the caller holds only {seen} cards"
            )
        return
    is_text = isinstance(trumps, str)
    suit = read_suit("trumps", trumps) if is_text else whole_number("trumps", trumps, 0, 3)
    if game.is_call_due:
        game.play(trump_call(suit))
    elif game.rules.trumps != SUITS[suit]:
        raise InputError(f"trumps are not called under these rules: trumps={game.rules.trumps}")


def _announce(game: SteppedGame, announcer: int) -> None:
    """Makes the call that is due before the last two tricks, if one is."""
    if game.legal >> PASS & 1:
        game.play(KAPOTHI if announcer == game.seat else PASS)


def _check_cards(own: list[int], trick: list[int], earlier: list[int], rules: Rules) -> None:
    everything, players = own + trick + earlier, rules.players
    for place, card in enumerate(everything):
        if everything.index(card) < place:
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
