"""Reads a request into the view that it describes, and refuses one that no game could have."""

import dataclasses
import difflib
import json
from typing import Any, NamedTuple

from omi_sim.cards import PASS, cards_text, count, moves_text, only, parse_card, parse_card_list
from omi_sim.engine.state import NOBODY
from omi_sim.engine.stepped_game import SteppedGame
from omi_sim.errors import InputError
from omi_sim.game.rules import Rules
from omi_sim.game.transcript import parse_rules
from omi_sim.game.values import whole_number
from omi_sim.game.view import View, with_trumps
from omi_sim.plugins.make_view import Position, set_up

_LARGEST = 2**53  # which every language's numbers can hold
_KINDS: dict[str, tuple[type, str]] = {
    **dict.fromkeys(("held", "legal", "table", "history", "trumps"), (str, "text")),
    **dict.fromkeys(("history_seats", "scores", "tricks"), (list, "a list")),
    "first": (bool, "true or false"),
    "rules": (dict, "an object"),
}
_KEYS = {*_KINDS, "slot", "seed", "seat", "dealer", "hand_number", "stock"}
_KEYS |= {"waiting_tokens", "announcer"}


class Request(NamedTuple):
    slot: int
    is_first: bool
    view: View


def _fields_of(line: bytes) -> dict[str, Any]:
    """Returns a request's keys, without those that are null."""
    try:
        stated = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise InputError(f"the request is not JSON: {error}") from None
    if not isinstance(stated, dict):
        raise InputError("a request must be a JSON object")
    for key in stated.keys() - _KEYS:  # an app may add keys of its own, but not by a slip
        if meant := difflib.get_close_matches(key[:40].lower(), _KEYS - stated.keys(), 1, 0.75):
            raise InputError(f'unknown key {json.dumps(key[:40])}. Did you mean "{meant[0]}"?')
    return {key: value for key, value in stated.items() if value is not None}


def _position_in(fields: dict[str, Any], players: int) -> Position:
    if "held" not in fields:
        raise InputError('the request has no "held", with the cards of the seat on turn')
    history = parse_card_list(fields.get("history", fields.get("table", "")))
    trick_start = len(history) - len(history) % players
    scores = fields.get("scores")
    may_announce = "legal" not in fields or _moves_in(fields["legal"]) >> PASS
    return Position(
        held=parse_card_list(fields["held"]),
        table=history[trick_start:],
        played=history[:trick_start],
        scores=scores and [whole_number("a score", each, -_LARGEST, _LARGEST) for each in scores],
        seed=fields.get("seed", 0),
        trumps=fields.get("trumps"),
        hand_number=fields.get("hand_number", 0),
        waiting_tokens=fields.get("waiting_tokens", 0),
        announcer=fields.get("announcer", None if may_announce else NOBODY),
        dealer=fields.get("dealer"),
    )


def _moves_in(text: str) -> int:
    return sum({1 << parse_card(word) for word in text.replace(",", " ").split()})


def _check_derived_keys(fields: dict[str, Any], view: View) -> None:
    """Compares the keys that follow from the others with what the engine makes of those."""
    stated = dict(fields)
    if "legal" in stated:
        stated["legal"] = moves_text(_moves_in(stated["legal"]))
    if "table" in stated:
        stated["table"] = cards_text(_moves_in(stated["table"]))
    true = {
        "table": cards_text(view.table),
        "history_seats": view.history_seat[: view.plays].tolist(),
        "seat": view.seat,
        "legal": moves_text(view.legal),
        "tricks": view.tricks[: view.players].tolist(),
        "stock": view.stock,
    }
    for key, value in true.items():
        if stated.get(key, value) != value:
            raise InputError(
                f'"{key}" is {json.dumps(fields[key])}, but the rules, the dealer and the cards '
                f"give {json.dumps(value)}"
                + ("" if "dealer" in fields else '. Without "dealer", the last seat deals')
            )


class RequestReader:
    """This reads one process's requests. `given` has the first rules, and any scoring plugin."""

    def __init__(self, given: Rules) -> None:
        self._plugin = given.scoring
        self._use(given)

    def _use(self, rules: Rules) -> None:
        self._rules, self._shown, self._rules_error = rules, rules.as_view(), ""
        # The scores of the tricks so far are not known, so they must not end the game.
        self._game = SteppedGame(dataclasses.replace(rules, scoring=None, finish="hand"))

    def _change_rules(self, stated: object) -> None:
        rules = parse_rules(json.dumps(stated))
        if named := rules.scoring:
            if not (self._plugin and self._plugin.name == named.name):
                named.load()  # which says how to supply it
            assert self._plugin is not None
            scoring = self._plugin.with_parameters(dict(named.parameters))
            rules = dataclasses.replace(rules, scoring=scoring)
        self._use(rules)

    def read(self, line: bytes) -> Request:
        """Returns the request on a line, or raises InputError."""
        fields = _fields_of(line)
        for key, (kind, noun) in _KINDS.items():
            if not isinstance(fields.get(key, kind()), kind):
                raise InputError(f'"{key}" must be {noun}')
        if "rules" in fields:
            try:
                self._change_rules(fields["rules"])
            except InputError as error:
                self._rules_error = str(error)  # later requests rely on these rules too
        if self._rules_error:
            raise InputError(f"the rules cannot be used: {self._rules_error}")
        slot = whole_number("slot", fields.get("slot", 0), 0, _LARGEST)
        return Request(slot, fields.get("first", "slot" not in fields), self._view_of(fields))

    def _view_of(self, fields: dict[str, Any]) -> View:
        game, position = self._game, _position_in(fields, self._rules.players)
        set_up(game, position)
        due = count(game.held(game.seat))
        game.replace_hand(sum(map(only, position.held)))
        view = game.view()
        _check_derived_keys(fields, view)
        if len(position.held) != due:
            raise InputError(
                f'the seat holds {due} cards here, but "held" has {len(position.held)}'
            )
        rules = with_trumps(self._shown, view.rules.trumps)
        return view._replace(rules=rules, scoring=self._rules.scoring)
