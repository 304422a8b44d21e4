"""`omi_sim.advise` says what each legal card is worth in one position."""

import functools
import json
from typing import Any

from omi_sim.advice.judge import Judge, Worth, read_deals
from omi_sim.engine.stepped_game import rules_behind
from omi_sim.errors import InputError
from omi_sim.game.rules import Rules
from omi_sim.game.values import Number, whole_number
from omi_sim.game.view import View
from omi_sim.plugins.finding import BotLike, bundled_names
from omi_sim.render.advice_text import on_best, worth_table
from omi_sim.render.layout import paragraph
from omi_sim.render.tables import Table

DEALS = 8192

# A bundled bot cannot change, so its judge is kept for the next call.
_bundled_judge = functools.lru_cache(maxsize=8)(lambda bot, rules, _version: Judge(bot, rules))


class Advice:
    """Advice has the table `cards`, with the best card first. `print` it for a report."""

    def __init__(
        self, worths: list[Worth], judge: Judge, view: View, rules: Rules, seed: int
    ) -> None:
        self._worths, self._rules, self._seat = Table(Worth, worths), rules, view.seat
        self.judge, self.warnings, self.seed = judge.name, list(judge.warnings), seed
        self.best = worths[0].card
        self.findings = [on_best(worths)]
        self.cards = self._worths.frame()
        self.tables = {"cards": self.cards}

    def to_dict(self) -> dict[str, Any]:
        """Returns what `omi-sim advise --json` prints."""
        return {
            "format": 1,
            "kind": "advise",
            "seed": self.seed,
            "rules": self._rules.as_dict(),
            "judge": self.judge,
            "seat": self._seat,
            "best": self.best,
            "findings": self.findings,
            "warnings": self.warnings,
            "cards": self._worths.dicts(),
        }

    def to_json(self) -> str:
        return json.dumps(self.to_dict())

    def __repr__(self) -> str:
        how = f"For seat {self._seat}, with {self.judge} in every seat to the end of the hand."
        notes = [how, *(f"Warning: {warning}" for warning in self.warnings)]
        table = str(worth_table(self._worths, self._rules))
        return "\n".join([paragraph(self.findings[0]), "", table, *map(paragraph, notes)])


def _check_scores(view: View) -> None:
    """Refuses scores with which this hand could not have been dealt."""
    rules, at_deal = view.rules, list(view.scores_at_deal[: view.rules.sides])
    best, *others = sorted(at_deal, reverse=True)
    is_due = view.hand_number >= rules.hands if rules.hands else best >= rules.target
    if is_due and best > others[0]:
        raise InputError(
            f"the game would have ended before this hand, with the scores at {at_deal}"
            + (f" after {view.hand_number} hands" if rules.hands else "")
        )
    if min(at_deal) < 0 and not (
        rules.negative_points or rules.lost_trick_penalty or rules.scoring
    ):
        raise InputError(
            f"the scores must include this hand's tricks. Without those they would be {at_deal}"
        )


def advise(
    view: View, judge: BotLike | None = None, seed: Number | None = 0, deals: Number | None = None
) -> Advice:
    """Says what each legal card or call is worth, from what the view's seat can see.

    Each is tried in the same `deals` of the hidden cards, and the bot `judge` plays the hand out in
    every seat. A win model turns the scores after the hand into a chance of winning the game.

    >>> from omi_sim import make_view
    >>> advice = advise(make_view("KH 2H 2C 3C 4C 5C 6C", table="AH 3H 4H"), deals=256)
    >>> list(advice.cards.card), bool(advice.cards.low[1] > 0)
    (['KH', '2H'], True)
    """
    if not isinstance(view, View):
        raise InputError(f"advise takes a view, as from make_view, not {type(view).__name__}")
    if not view.legal:
        raise InputError("this view has no legal card: its seat is not on turn")
    _check_scores(view)
    key = whole_number("seed", seed or 0, 0, 2**63 - 1)
    count = read_deals(deals)
    rules = rules_behind(view.rules, view.scoring)
    if judge is None or (isinstance(judge, str) and judge in bundled_names()):
        version = rules.scoring.code.version if rules.scoring and rules.scoring.code else ""
        seated = _bundled_judge(judge, rules, version)
    else:
        seated = Judge(judge, rules)
    worths = seated.worths(view, count or seated.usual_deals(DEALS), key)
    return Advice(worths, seated, view, rules, key)
