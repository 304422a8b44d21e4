"""Says in a card player's words how the hand differs after a mistake and after the better move."""

from omi_sim.cards import CALLS, contains
from omi_sim.commands.review.mistakes import Mistake
from omi_sim.game.rules import Rules
from omi_sim.render.layout import face, number, percent

_CLEAR_SHARE = 0.1
_CLEAR_COUNT = 0.15  # of tricks or aces


def compared(mistake: Mistake, rules: Rules, has_chances: bool) -> list[tuple[str, ...]]:
    """Returns rows of a title, a figure after the bot's move, and one after the judge's."""
    both, rows = mistake.outlooks, []
    if not contains(CALLS, mistake.card):
        who = "Its team takes" if rules.teams else "It takes"
        rows.append((f"{who} this trick", *(percent(x.takes_trick, 0) for x in both)))
        kept = "The card that it keeps takes a later trick"
        rows.append((kept, *(percent(x.kept_takes, 0) for x in both)))
    rows.append(("Tricks from here on", *(number(x.tricks) for x in both)))
    if rules.ace_points and not rules.has_tokens:
        rows.append(("Aces in those tricks", *(number(x.aces) for x in both)))
    points = "Tokens, less the other side's" if rules.has_tokens else "Points from here on"
    rows.append((points, *(number(x.points, 2 if rules.has_tokens else 1) for x in both)))
    if has_chances:
        rows.append(("Chance of winning the game", *(percent(x.chance, 1) for x in both)))
    return rows


def reason(mistake: Mistake, rules: Rules) -> str:
    """Returns the clear differences as sentences, or "" for a review that kept no outlooks."""
    if not mistake.outlooks:
        return ""
    (made, better), sentences = mistake.outlooks, []
    card, other = face(mistake.card), face(mistake.better)
    side = "its team" if rules.teams else "it"
    if not contains(CALLS, mistake.card):
        shares = percent(better.takes_trick, 0), percent(made.takes_trick, 0)
        if abs(better.takes_trick - made.takes_trick) >= _CLEAR_SHARE:
            sentences.append(
                f"With {other}, {side} takes this trick in {shares[0]} of deals, and with {card} "
                f"in {shares[1]}."
            )
        if abs(better.kept_takes - made.kept_takes) >= _CLEAR_SHARE:
            sentences.append(
                f"Kept for later, {card} takes a trick in {percent(better.kept_takes, 0)} of "
                f"deals, and {other} in {percent(made.kept_takes, 0)}."
            )
    gains = {"tricks": better.tricks - made.tricks}
    if rules.ace_points and not rules.has_tokens:
        gains["aces"] = better.aces - made.aces
    clear = [
        f"{abs(gain):.1f} {'more' if gain > 0 else 'fewer'} {what}"
        for what, gain in gains.items()
        if abs(gain) >= _CLEAR_COUNT
    ]
    if clear:
        sentences.append(f"In all, {other} brings {' and '.join(clear)}.")
    return " ".join(sentences)
