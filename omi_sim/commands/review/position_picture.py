"""Draws one of a review's worst positions, with all that is needed to see why it is a mistake."""

import dataclasses
import re
from collections.abc import Sequence
from html import escape

from omi_sim.cards import CALLS, contains, each
from omi_sim.commands.review.mistakes import ANNOUNCEMENT, TRUMP_CALL, Mistake, Outlook
from omi_sim.commands.review.reasons import compared
from omi_sim.engine.stepped_game import SteppedGame
from omi_sim.game.rules import Rules
from omi_sim.plugins.make_view import Position, set_up
from omi_sim.render.card_table import drawing
from omi_sim.render.card_table.deck import chip
from omi_sim.render.card_table.drawing import Viewpoint
from omi_sim.render.card_table.scenes import Scene
from omi_sim.render.game_text import Names

_FIRST_TRICKS = 2  # of a typical deal, besides the one in which the kept card falls


def _game_at(mistake: Mistake, rules: Rules) -> SteppedGame:
    """The scores are given, so no scoring plugin is needed. A report must not run one."""
    game = SteppedGame(dataclasses.replace(rules, scoring=None))
    dealer = rules.players - 1 if mistake.dealer is None else mistake.dealer

    def turn_of(seat: int) -> int:  # a mistake counts seats from the first leader
        return (seat - dealer - 1) % rules.players

    seats, start = range(rules.players), len(mistake.history) - mistake.position
    announcer = next((seat for seat in seats if turn_of(seat) == mistake.announcer), -1)
    position = Position(
        held=list(each(mistake.held)),
        table=list(mistake.history[start:]),
        played=list(mistake.history[:start]),
        scores=[mistake.scores[turn_of(seat)] for seat in seats],
        seed=0,
        trumps=mistake.trumps,
        hand_number=mistake.hand,
        waiting_tokens=mistake.waiting_tokens,
        announcer=None if mistake.kind in (TRUMP_CALL, ANNOUNCEMENT) else announcer,
        dealer=dealer,
        # Under `finish=trick`, points that a plugin would not have paid must not end the game.
        scores_at_deal=[-(10**9)] * rules.players,
    )
    set_up(game, position)
    game.replace_hand(mistake.held)
    return game


def _comparison(mistake: Mistake, rules: Rules, has_chances: bool) -> str:
    rows = "".join(
        f'<tr><th scope="row">{escape(what)}</th><td class="right">{made}</td>'
        f'<td class="right">{better}</td></tr>'
        for what, made, better in compared(mistake, rules, has_chances)
    )
    moves = "".join(
        f'<th scope="col" class="right">After {chip(x)}</th>'
        for x in (mistake.card, mistake.better)
    )
    return f"<table><thead><tr><td></td>{moves}</tr></thead><tbody>{rows}</tbody></table>"


def _typical_line(move: int, kept: int, outlook: Outlook, first: int, names: Names) -> str:
    players, plays = names.rules.players, list(zip(outlook.seats, outlook.cards, strict=True))
    tricks = ""
    for number, winner in enumerate(outlook.winners):
        trick = plays[number * players : (number + 1) * players]
        if number < _FIRST_TRICKS or any(card == kept for _, card in trick):
            line = drawing.trick_line(trick, winner, names)
            tricks += f'<li value="{first + number}">{line}</li>'
    return f"<div><p>After {chip(move)}</p><ol>{tricks}</ol></div>"


def picture(mistake: Mistake, rules: Rules, labels: Sequence[str], has_chances: bool) -> str:
    """Returns the position as HTML. `labels` are the bot's and the opponent's."""
    game = _game_at(mistake, rules)
    scene, seat = Scene.of(game), game.seat
    # The seats' numbers tell namesakes apart, so the labels need none of their own.
    bot, opponent = (re.sub(r"#\d+$", "", label) for label in labels)
    seats = [opponent if (other - seat) % rules.sides else bot for other in range(rules.players)]
    names = Names(seats, rules)
    tags = {mistake.card: "chosen", mistake.better: "better"}
    table = drawing.table(scene, names, Viewpoint(seat, [seat], tags=tags))
    out = f"<h4>Still out, in other hands{' or the stock' if scene.stock else ''}</h4>"
    if contains(CALLS, mistake.card) and not scene.plays:
        out = "<h4>Not yet seen</h4>"
    out += drawing.by_suit(game.view().unseen)
    ahead = ""
    if mistake.outlooks:  # an older review has none
        moves, first = (mistake.card, mistake.better), sum(scene.tricks) + 1
        lines = "".join(
            _typical_line(move, kept, outlook, first, names)
            for move, kept, outlook in zip(moves, reversed(moves), mistake.outlooks, strict=True)
        )
        ahead = (
            f"<h4>How the hand goes on, in {mistake.costs[0]} possible deals</h4>"
            f"{_comparison(mistake, rules, has_chances)}"
            f'<h4>Some tricks of one typical deal</h4><div class="lines">{lines}</div>'
        )
    return f'<div class="position">{table}<div>{out}{ahead}</div></div>'
