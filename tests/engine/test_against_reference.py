from hypothesis import given, settings
from hypothesis import strategies as st

from omi_sim.cards import each, each_move
from omi_sim.engine.state import NOBODY
from omi_sim.engine.stepped_game import SteppedGame
from omi_sim.game.rules import Rules
from omi_sim.game.view import ARRAY_SIZES, NUMBER_FIELDS
from tests import reference
from tests.helpers import any_rules

randoms = st.randoms(use_true_random=True)


def shuffled(rules, random):
    cards = [reference.DECK.index(card) for card in reference.Game(rules, 0).cards]
    return random.sample(cards, len(cards))


def fields_of(view):
    numbers = {name: getattr(view, name) for name in NUMBER_FIELDS} | {"trumps": view.rules.trumps}
    return numbers | {name: list(getattr(view, name)) for name in ARRAY_SIZES}


@settings(max_examples=600)
@given(any_rules(), randoms)
def test_engine_and_reference_agree_at_every_play(rules, random):
    dealer = random.randrange(rules["players"])
    engine, game = SteppedGame(Rules(**rules)), reference.Game(rules, dealer)
    engine.start(dealer)
    while not game.over:
        assert not engine.over
        deck = shuffled(rules, random)
        engine.deal(deck)
        game.deal([reference.DECK[card] for card in deck])
        while game.to_play:
            assert fields_of(engine.view()) == game.view()
            card = random.choice(game.legal())
            game.play(card)
            engine.play(reference.MOVES.index(card))
        assert (engine.seat, engine.hand_points) == (NOBODY, game.points)
    assert (engine.over, engine.scores, engine.winner) == (True, game.scores, game.winner)


def redeal_hidden_cards(engine, random):
    """Swaps the cards that the seat on turn cannot see, keeping the size of each hand."""
    state, view = engine.state, engine.view()
    hidden = list(each(view.unseen))
    swap = dict(zip(hidden, random.sample(hidden, len(hidden)), strict=True))
    state.deck[:] = [swap.get(card, card) for card in state.deck]
    for seat in range(view.players):
        state.hands[seat] = sum(1 << swap.get(card, card) for card in each(engine.held(seat)))


@given(any_rules(), randoms)
def test_redealing_the_hidden_cards_never_changes_a_view(rules, random):
    engine = SteppedGame(Rules(**rules))
    engine.start(0)
    engine.deal(shuffled(rules, random))
    while engine.seat != NOBODY:
        before = engine.view()
        redeal_hidden_cards(engine, random)
        after = engine.view()
        assert (fields_of(after), after.arrays) == (fields_of(before), before.arrays)
        engine.play(random.choice(list(each_move(before.legal))))


def test_word_valued_switches_read_as_flags():
    rules = Rules(led_ace="free", leftover="aside", sweep="any", finish="trick").as_view()
    assert (rules.led_ace_low, rules.led_ace_free, rules.leftover_aside) == (0, 1, 1)
    assert (rules.sweep_first, rules.sweep_any, rules.finish_trick, rules.draw) == (0, 1, 1, 1)
