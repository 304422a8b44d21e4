"""Reads and writes transcripts, which are JSON Lines with one game a line: see docs/formats.md."""

import functools
import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from omi_sim.cards import (
    KAPOTHI,
    TRUMP_CALLS,
    card_text,
    contains,
    each,
    each_call,
    only,
    parse_card_list,
    trump_call,
)
from omi_sim.errors import InputError
from omi_sim.game.rules import Rules
from omi_sim.game.scoring import Scoring
from omi_sim.game.text_files import decode, numbered_lines, read_bytes
from omi_sim.game.values import Parameter, flag, plain_name, read_suit, whole_number

TRANSCRIPT_FORMAT = 1
MAX_LINE_CHARACTERS = 1 << 27  # a game of 100,000 hands takes about a third of this
HAND_RESULTS = ("trick_winners", "points")
GAME_RESULTS = ("scores", "winner")

Results = dict[str, list[int] | int | None]
JsonObject = Mapping[str, object]
Expected = TypeVar("Expected")

CARD_NAMES = [card_text(card) for card in range(52)]
_INVALID_PART = 100
# These tables map a character's code to what it adds to a card's number, as a rank and as a suit.
_RANK_PARTS, _SUIT_PARTS = (
    bytes(parts.get(chr(code), _INVALID_PART) for code in range(256))
    for parts in (
        {CARD_NAMES[card][0]: card for card in range(13)},
        {CARD_NAMES[card][1]: card for card in range(0, 52, 13)},
    )
)
_ALL_NUMBERS = bytes(range(52))


@dataclass
class Hand:
    """A hand is one deal and its plays. `results` holds those of HAND_RESULTS that are known."""

    deck: list[int]
    plays: list[int]
    results: Results = field(default_factory=dict)
    calls: int = 0  # the set of its calls, which may leave out a pass


@dataclass
class Transcript:
    """A transcript records one game. `results` holds those of GAME_RESULTS that are known."""

    rules: Rules
    first_dealer: int
    hands: list[Hand]
    seats: list[str] | None = None
    results: Results = field(default_factory=dict)

    @property
    def winner(self) -> int | None:
        winner = self.results.get("winner")
        return winner if isinstance(winner, int) else None

    def to_line(self, **extra: object) -> str:
        """Returns the game as one line of JSON, without its newline."""
        hands = [
            {
                "deck": _in_order(hand.deck),
                **_call_keys(hand.calls),
                "plays": _in_order(hand.plays),
                **hand.results,
            }
            for hand in self.hands
        ]
        game = {
            "format": TRANSCRIPT_FORMAT,
            **extra,
            "rules": self.rules.as_short_dict(),
            **({} if self.seats is None else {"seats": self.seats}),
            "first_dealer": self.first_dealer,
            "hands": hands,
            **self.results,
        }
        return json.dumps(game, separators=(",", ":"))


def _call_keys(calls: int) -> dict[str, object]:
    keys: dict[str, object] = {}
    if calls & TRUMP_CALLS:
        keys["trumps"] = card_text(max(each_call(calls & TRUMP_CALLS)))
    if calls >> KAPOTHI & 1:
        keys["kapothi"] = True
    return keys


def _in_order(cards: list[int]) -> str:
    return " ".join([CARD_NAMES[card] for card in cards])


def read_transcripts(path: Path) -> Iterator[tuple[int, Transcript]]:
    """Yields each game of a file, with the number of the line on which it starts."""
    empty = True
    for number, text in _games_in(path):
        try:
            transcript = parse_transcript(text)
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
        empty = False
        yield number, transcript
    if empty:
        raise InputError(f"{path} holds no game")


def _games_in(path: Path) -> Iterator[tuple[int, str]]:
    """Yields each game's line number and text. Only JSON Lines are read one line at a time."""
    lines = numbered_lines(path, MAX_LINE_CHARACTERS)
    first = next(lines, None)
    if first and (first[1] == "{" or first[1].startswith("[")):
        yield from _games_in_document(path, decode(read_bytes(path, MAX_LINE_CHARACTERS)))
    elif first:
        yield first
        yield from lines


def _games_in_document(path: Path, text: str) -> Iterator[tuple[int, str]]:
    is_array = text.lstrip().startswith("[")
    try:
        if is_array:
            json.loads(text)  # so that below, only commas and its brackets lie between games
        end, line, start = text.find("[") + 1 if is_array else 0, 1, 0
        while found := re.compile(r"[^\s,\]]").search(text, end):
            line, start = line + text.count("\n", start, found.start()), found.start()
            end = json.JSONDecoder().raw_decode(text, start)[1]
            yield line, text[start:end]
    except (ValueError, RecursionError) as error:
        reason = getattr(error, "msg", "too deep or too long")
        form = "a JSON array" if is_array else "JSON"
        where = f"{path}, line {getattr(error, 'lineno', 1)}"
        raise InputError(f"{where}: it starts as {form}, but is not valid ({reason})") from None


def parse_transcript(line: str) -> Transcript:
    """Parses one game and checks its form. The referee checks whether its plays are legal."""
    try:
        game = json.loads(line)
    except (ValueError, RecursionError) as error:
        reason = getattr(error, "msg", "too deep or too long")
        raise InputError(f"not JSON ({reason}). A transcript has one whole game a line") from None
    _expect(game, dict, "a game", "a JSON object")
    version = whole_number("format", game.get("format", 1), 1, 10**9)
    if version > TRANSCRIPT_FORMAT:
        raise InputError(f"format {version} needs a newer omi-sim")
    settings = _expect(_optional(game, "rules", {}), dict, "rules", "an object")
    rules = parse_rules(json.dumps(settings))
    hands = _expect(_required(game, "hands"), list, "hands", "a list")
    return Transcript(
        rules,
        whole_number("first_dealer", _required(game, "first_dealer"), 0, rules.players - 1),
        [_parse_hand(number, hand, rules) for number, hand in enumerate(hands)],
        _parse_seats(game.get("seats"), rules.players),
        _parse_results(game, GAME_RESULTS),
    )


@functools.lru_cache(64)  # most games in a file have the same rules
def parse_rules(text: str) -> Rules:
    """Parses a game's rules. A scoring plugin is only named, since reading must never run code."""
    settings = {
        key: _parse_scoring(value) if plain_name(key) == "scoring" else value
        for key, value in json.loads(text).items()
    }
    return Rules().changed(settings)


def _parse_scoring(stated: object) -> Scoring | None:
    if stated is None:
        return None
    named = _expect(stated, dict, "scoring", "an object")
    name = _expect(_required(named, "name"), str, "scoring's name", "text")
    file = _expect(_optional(named, "file", f"{name}.py"), str, "scoring's file", "text")
    parameters = _expect(_optional(named, "parameters", {}), dict, "parameters", "an object")
    if not all(isinstance(value, Parameter) for value in parameters.values()):
        raise InputError("a scoring plugin's parameters must be numbers, true or false")
    return Scoring(name, file, tuple(parameters.items()))


def _parse_seats(seats: object, players: int) -> list[str] | None:
    if seats is None:
        return None
    if not isinstance(seats, list) or [type(seat) for seat in seats] != [str] * players:
        raise InputError(f"seats must be a list of {players} names")
    return seats


def _parse_hand(number: int, stated: object, rules: Rules) -> Hand:
    try:
        hand = _expect(stated, dict, "a hand", "an object")
        deck = _parse_cards("deck", _required(hand, "deck"))
        if len(deck) != rules.deck or set(deck) != _members(rules.cards):
            raise InputError(_why_no_deck(deck, rules))
        plays = _parse_cards("plays", _optional(hand, "plays", ""))
        return Hand(deck, plays, _parse_results(hand, HAND_RESULTS), _parse_calls(hand, rules))
    except InputError as error:
        raise InputError(f"hand {number}: {error}") from None


def _parse_calls(hand: JsonObject, rules: Rules) -> int:
    """Returns a hand's calls. Under rules that have none, its keys may mean something else."""
    calls = 0
    if rules.trumps == "called" and hand.get("trumps") is not None:
        calls |= only(trump_call(read_suit("trumps", hand["trumps"])))
    if rules.has_tokens and flag("kapothi", _optional(hand, "kapothi", False)):
        calls |= only(KAPOTHI)
    return calls


@functools.cache
def _members(cards: int) -> frozenset[int]:
    return frozenset(each(cards))


def _why_no_deck(deck: list[int], rules: Rules) -> str:
    if repeated := [card for card, times in Counter(deck).items() if times > 1]:
        return f"the deck has {card_text(repeated[0])} twice"
    if foreign := [card for card in deck if not contains(rules.cards, card)]:
        return f"{card_text(foreign[0])} is not in a deck of {rules.deck}"
    absent = card_text(min(_members(rules.cards) - set(deck)))
    return f"the deck has {len(deck)} cards, not {rules.deck}: {absent} is missing"


def _parse_cards(key: str, cards: object) -> list[int]:
    if isinstance(cards, list) and all(isinstance(card, str) for card in cards):
        cards = " ".join(cards)
    text = _expect(cards, str, key, 'text such as "AH KH 2D"')
    return _quickly_parsed(text) or parse_card_list(text)


def _quickly_parsed(text: str) -> list[int] | None:
    """Parses cards that are written exactly as `to_line` writes them, or else returns None.

    The ranks and the suits each become one long integer with a byte for each card. Adding the two
    gives every card's number at once, which is faster than a Python loop over the cards.
    """
    if not text.isascii() or len(text) % 3 != 2 or text[2::3].strip(" "):
        return None
    data = text.encode()
    ranks, suits = data[::3].translate(_RANK_PARTS), data[1::3].translate(_SUIT_PARTS)
    cards = (int.from_bytes(ranks) + int.from_bytes(suits)).to_bytes(len(ranks))
    return None if cards.translate(None, _ALL_NUMBERS) else list(cards)


def _parse_results(source: JsonObject, keys: tuple[str, ...]) -> Results:
    results: Results = {}
    for key in filter(source.__contains__, keys):
        if key == "winner":
            results[key] = None if source[key] is None else _integer(key, source[key])
        elif source[key] is not None:
            items = _expect(source[key], list, key, "a list")
            are_plain = set(map(type, items)) <= {int}
            results[key] = items if are_plain else [_integer(key, item) for item in items]
    return results


def _integer(key: str, value: object) -> int:
    return value if type(value) is int else whole_number(key, value, -(2**63), 2**63)


def _required(source: JsonObject, key: str) -> object:
    if key not in source:
        raise InputError(f"the key {key!r} is missing")
    return source[key]


def _optional(source: JsonObject, key: str, default: object) -> object:
    return default if source.get(key) is None else source[key]


def _expect(value: object, kind: type[Expected], name: str, description: str) -> Expected:
    if not isinstance(value, kind):
        raise InputError(f"{name} must be {description}")
    return value
