"""States the rules in force in a few sentences, for someone who is about to play."""

from collections.abc import Iterator

from omi_sim.game.rules import Rules
from omi_sim.render.layout import counted

_LED_ACES = {
    "low": "Aces are high, but an ace that leads a trick ranks lowest.",
    "high": "Aces are high.",
    "free": "Aces are high, and the player after a led ace need not follow suit.",
}


def _on_ending(rules: Rules) -> str:
    if rules.hands:
        return f"The most {rules.score} after {counted(rules.hands, 'hand')} win. A tie plays on."
    when = "trick" if rules.as_view().finish_trick else "hand"
    return (
        f"The game ends after the {when} in which someone reaches {rules.target:,} {rules.score}, "
        "and the highest score wins."
    )


def _on_play(rules: Rules) -> Iterator[str]:
    if rules.teams:
        yield f"There are {rules.teams} teams. Partners share a score, but not their cards."
    deck = f", from a deck of {rules.deck}" if rules.deck < 52 else ""
    has_stock = rules.draw and rules.players * rules.hand_size < rules.deck
    enough = " has a card for everyone" if rules.leftover == "aside" else " lasts"
    draws = f", and draws one after each trick while the stock{enough}" if has_stock else ""
    yield f"Each player gets {counted(rules.hand_size, 'card')}{deck}{draws}."
    if rules.trumps == "called":
        seen = counted(min(rules.call_after, rules.hand_size), "card")
        yield f"The first leader sees {seen} and calls trumps, which beat all other suits."
    elif rules.trumps != "none":
        yield f"{rules.trumps.capitalize()} are trumps, which beat all other suits."
    best = "card" if rules.trumps == "none" else "trump, or else the highest card"
    yield (
        f"Follow suit if you can. The highest {best} of the led suit takes the trick, and its "
        "player leads next."
    )
    yield _LED_ACES[rules.led_ace]
    if rules.must_beat:
        yield "You must head the trick if you can."


def _on_tokens(rules: Rules) -> Iterator[str]:
    yield (
        f"The side with more tricks wins {counted(rules.caller_tokens, 'token')} if it led first, "
        f"and otherwise {rules.defender_tokens}."
    )
    kapothi = f"Taking every trick is a Kapothi, worth {counted(rules.kapothi_tokens, 'token')}"
    if rules.kapothi == "announced":
        kapothi += (
            " if you announce it before the last two. If you then lose one, the others get "
            f"{rules.failed_kapothi_tokens}"
        )
    yield f"{kapothi}."
    piling = ", for each tie in a row" if rules.ties == "pile" else ""
    yield f"After a tie, the next hand's winner gets {rules.tie_tokens} more{piling}."


def _on_points(rules: Rules) -> Iterator[str]:
    aces = f", and each ace in it {rules.ace_points}" if rules.ace_points else ""
    yield f"A trick scores {rules.trick_points}{aces}."
    for name, points in rules.points:
        yield f"Each {name.removesuffix('s')} in a trick adds {points:+}."
    if rules.last_trick_bonus:
        yield f"The last trick adds {rules.last_trick_bonus:+}."
    if rules.sweep_bonus:
        tricks = counted(rules.hand_size, "trick")
        sweeps = {"all": "every trick", "first": f"the first {tricks}", "any": f"any {tricks}"}
        yield f"Taking {sweeps[rules.sweep]} of a hand adds {rules.sweep_bonus}."
    if rules.lost_trick_penalty:
        yield f"Losing a trick costs {rules.lost_trick_penalty}."
    if rules.scoring:
        yield f"Then {rules.scoring.name} decides what a trick pays."


def rule_summary(rules: Rules) -> list[str]:
    scoring = _on_tokens(rules) if rules.has_tokens else _on_points(rules)
    return [*_on_play(rules), *scoring, _on_ending(rules)]
