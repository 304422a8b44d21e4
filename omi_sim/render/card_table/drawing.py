"""Draws a scene as HTML. Every text that comes from a user is escaped here."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape

from omi_sim.advice.judge import Worth
from omi_sim.cards import (
    KAPOTHI,
    card_text,
    contains,
    count,
    each_call,
    in_suit,
    parse_card,
    trump_call,
)
from omi_sim.engine.state import NOBODY
from omi_sim.game.values import SUITS
from omi_sim.render.card_table.deck import BACK_PICTURE, card_picture, chip, is_red
from omi_sim.render.card_table.scenes import Scene
from omi_sim.render.game_text import Names
from omi_sim.render.layout import SUIT_SIGNS, counted, number, percent, sorted_cards, span

_ON_LOSSES = (
    "A loss is how much less often a move wins than the judge's pick, in percentage points, with "
    "its 95% interval. The judge picks on other deals, so by luck a move can seem to beat it."
)


@dataclass(frozen=True)
class Viewpoint:
    """A viewpoint says whose cards are face up. `seat` sits at the bottom."""

    seat: int
    open_seats: Container[int]
    can_move: bool = False  # whether its cards and calls are buttons
    tags: Mapping[int, str] = field(default_factory=dict)  # a word to pin on some of the cards


def paragraphs(texts: Iterable[str]) -> str:
    return "".join(f"<p>{escape(text)}</p>" for text in texts)


def suit_name(suit: int) -> str:
    colour = "red" if is_red(suit) else ""
    sign = f'<span class="chip {colour}" aria-hidden="true">{SUIT_SIGNS[suit]}\ufe0e</span>'
    return f"{sign} {SUITS[suit]}"


def _facts(scene: Scene, names: Names) -> str:
    rules, facts = names.rules, [f"Hand {scene.hand}"]
    if scene.moment != "scored":
        taken = sum(scene.tricks)
        facts[0] += f", trick {taken if scene.moment == 'taken' else taken + 1}"
    if scene.trumps >= 0:
        facts.append(f"Trumps: {suit_name(scene.trumps)}")
    if rules.draw:
        facts.append(f"Stock: {scene.stock}")
    if scene.waiting_tokens:
        facts.append(f"Waiting tokens: {scene.waiting_tokens}")
    facts.append(
        f"A game of {counted(rules.hands, 'hand')}"
        if rules.hands
        else f"Game to {rules.target:,} {rules.score}"
    )
    teams = "".join(
        f'<li data-side="{side}"><b>{escape(names.team(side))}</b> '
        f"{_standing(scene.scores[side], sum(scene.tricks[side :: rules.teams]), names)}</li>"
        for side in range(rules.teams)
    )
    items = "".join(f"<li>{fact}</li>" for fact in facts)
    return f'<ul class="facts">{items}</ul>' + (f'<ul class="teams">{teams}</ul>' if teams else "")


def _standing(score: int, tricks: int, names: Names) -> str:
    points = counted(score, names.rules.score.removesuffix("s"))
    return f"<span>{points}</span> <span>{counted(tricks, 'trick')}</span>"


def _name_plate(scene: Scene, names: Names, seat: int) -> str:
    rules, badges = names.rules, []
    if seat == scene.dealer:
        badges.append("dealer")
    if rules.trumps == "called" and seat == (scene.dealer + 1) % rules.players:
        badges.append("caller")
    if seat == scene.announcer:
        badges.append("Kapothi")
    standing = _standing(scene.scores[seat], scene.tricks[seat], names)
    if rules.teams:
        team = escape(names.team(seat % rules.teams))
        standing = f"<span>{team}</span> <span>{counted(scene.tricks[seat], 'trick')}</span>"
    name = escape(names.seats[seat])
    return (
        f'<div class="plate" data-side="{seat % rules.sides}"><bdi title="{name}">{name}</bdi> '
        + "".join(f"<i>{badge}</i> " for badge in badges)
        + f'<span class="standing">{standing}</span></div>'
    )


def _held_card(scene: Scene, seat: int, card: int, viewpoint: Viewpoint) -> str:
    picture, kind = card_picture(card), ""
    if seat == scene.turn:
        is_legal = contains(scene.legal, card)
        if tag := viewpoint.tags.get(card):
            picture += f'<span class="tag {tag}">{tag}</span>'
        if scene.moment == "card":
            kind = ' class="legal"' if is_legal else ' class="illegal"'
        if viewpoint.can_move and scene.moment == "card":
            # A refused card can still be pressed, to hear why.
            why = "" if is_legal else ' aria-description="not legal now"'
            picture = f'<button data-move="{card_text(card)}"{why}>{picture}</button>'
    return f"<li{kind}>{picture}</li>"


def _seat(scene: Scene, names: Names, seat: int, viewpoint: Viewpoint) -> str:
    cards, held = sorted_cards(scene.held[seat]), counted(count(scene.held[seat]), "card")
    if seat in viewpoint.open_seats:
        items = "".join(_held_card(scene, seat, card, viewpoint) for card in cards)
        hand = f'<ul class="cards" aria-label="{held}">{items}</ul>'
    else:
        backs = f"<span>{BACK_PICTURE}</span>" * len(cards)
        hand = f'<div class="cards backs" role="img" aria-label="{held}, face down">{backs}</div>'
    # Empty places for a full hand keep the table the same height while cards are played.
    room = f'<div class="cards room">{"<span></span>" * names.rules.hand_size}</div>'
    on_turn = seat == scene.turn
    label = escape(names.seats[seat]) + (", on turn" if on_turn else "")
    return (
        f'<div class="seat{" on-turn" if on_turn else ""}" {_place(names, seat, viewpoint)} '
        f'role="group" aria-label="{label}">{_name_plate(scene, names, seat)}'
        f'<div class="hand">{hand}{room}</div></div>'
    )


def _place(names: Names, seat: int, viewpoint: Viewpoint) -> str:
    """Places count clockwise from the bottom."""
    return f'data-seat="{seat}" data-place="{(seat - viewpoint.seat) % names.rules.players}"'


def _call_button(call: int) -> str:
    words = {trump_call(suit): suit_name(suit) for suit in range(len(SUITS))}
    text = words.get(call, "Announce Kapothi" if call == KAPOTHI else "Pass")
    return f'<button data-move="{card_text(call)}">{text}</button>'


def _middle(scene: Scene, names: Names, viewpoint: Viewpoint) -> str:
    if scene.moment == "scored":
        return f'<div class="notice">{paragraphs(scene.outcome)}</div>'
    if scene.moment == "call":
        if not viewpoint.can_move:
            return f'<div class="notice">{paragraphs([prompt(scene, names)])}</div>'
        buttons = "".join(map(_call_button, each_call(scene.legal)))
        return f'<div class="calls" role="group" aria-label="Your call">{buttons}</div>'
    plays = ""
    for seat, card in scene.trick:
        heads = seat == scene.heading
        kind = ("taker" if scene.moment == "taken" else "heads") if heads else ""
        said = escape(names.seats[seat]) + (", heading the trick" if heads else "")
        led = '<span class="tag">led</span>' if seat == scene.trick[0][0] else ""
        plays += (
            f'<li class="{kind}" {_place(names, seat, viewpoint)}>'
            f'<span class="unseen">{said}: </span>{card_picture(card)}{led}</li>'
        )
    return f'<ol class="trick" aria-label="The trick">{plays}</ol>'


def prompt(scene: Scene, names: Names) -> str:
    """Says what move is due, if any."""
    if scene.turn == NOBODY:
        return ""
    if scene.moment == "card":
        due = "play" if scene.trick else "lead"
    else:
        due = "call trumps" if scene.is_trump_call_due else "announce Kapothi, or pass"
    is_person = scene.turn == names.person
    return f"Your turn to {due}." if is_person else f"{names.seats[scene.turn]} is to {due}."


def table(scene: Scene, names: Names, viewpoint: Viewpoint) -> str:
    """Returns the table. It holds nothing of the cards that the viewpoint may not see."""
    players = names.rules.players
    seats = "".join(_seat(scene, names, seat, viewpoint) for seat in range(players))
    return (
        f'<div class="card-table" data-seats="{players}">{_facts(scene, names)}<div class="felt">'
        f'<div class="middle">{_middle(scene, names, viewpoint)}</div>{seats}</div></div>'
    )


def trick_line(plays: Iterable[tuple[int, int]], winner: int, names: Names) -> str:
    """Returns a trick's cards in the order of play, and who took it."""
    cards = "".join(chip(card, "taker" if seat == winner else "") for seat, card in plays)
    return f'<span class="chips">{cards}</span> to <bdi>{escape(names.seats[winner])}</bdi>'


def by_suit(cards: int) -> str:
    """Returns a set of cards as a list with a line for each suit."""
    lines = (
        f'<dt>{SUITS[suit]}</dt><dd class="chips">'
        f"{''.join(map(chip, sorted_cards(in_suit(cards, suit)))) or 'none'}</dd>"
        for suit in range(len(SUITS))
    )
    return f'<dl class="suits">{"".join(lines)}</dl>'


def worths_table(worths: Sequence[Worth], names: Names, played: str = "") -> str:
    """Returns what each legal move is worth. `played` is the one that was made, as text."""
    rules, rows = names.rules, ""
    for place, worth in enumerate(worths):
        loss = "judge's pick" if place == 0 else "equal"
        if worth.low != worth.high:
            size = number(100 * worth.loss) if worth.low > 0 else "unclear"
            loss = f"{size} <small>{span(worth.low, worth.high, 100, 1)}</small>"
        note = " <small>chosen</small>" if worth.card == played else ""
        rows += (
            f'<tr><th scope="row">{chip(parse_card(worth.card))}{note}</th>'
            f'<td class="bar" style="--share:{worth.win_chance:.3f}">'
            f"{percent(worth.win_chance, 1)}</td>"
            f"<td>{number(worth.points, 2 if rules.has_tokens else 0)}</td><td>{loss}</td></tr>"
        )
    header = "Move", "Wins the game", f"{rules.score.capitalize()} this hand", "Loss"
    head = "".join(f'<th scope="col">{cell}</th>' for cell in header)
    grid = f'<table class="worths"><thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table>'
    return grid + (f'<p class="note">{_ON_LOSSES}</p>' if len(worths) > 1 else "")
