"""Defines each streamed file. Its option, checks, writing and resuming follow from that.

The command line reads this file, so it imports NumPy only inside functions.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from omi_sim.cards import KAPOTHI, trump_call
from omi_sim.engine.state import NOBODY
from omi_sim.game.rules import SOURCES, Rules
from omi_sim.game.transcript import Hand, Results, Transcript

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike

    from omi_sim.runs.game_log import Details, Log
    from omi_sim.runs.plan import Match, Plan

_WHICH_RULES = ("variant", "length_matched")


class LoggedGames(NamedTuple):
    """Holds some consecutive games of one match of the plan's first line-up."""

    plan: "Plan"
    match_index: int
    first_game: int
    log: "Log"
    details: "Details | None"  # None unless some stream needs them

    @property
    def match(self) -> "Match":
        return self.plan.line_ups[0].matches[self.match_index]

    @property
    def numbers(self) -> "np.ndarray":
        """Returns the number of each game within the run."""
        import numpy as np

        return self.first_game + np.arange(len(self.log.games))


@dataclass(frozen=True)
class Stream:
    """Defines a file that has either a line of text for each game, or rows in CSV or Parquet.

    `rows` returns the columns, `game` among them, as arrays that broadcast together. A run keeps
    the columns that it began with, so a new column can be added at the end at any time.
    Cells are integers, and `RowFormat` names the columns that are written as text.
    """

    name: str  # the name of its keyword argument and its command-line option
    help: str
    noun: str
    needs_cards: bool = False
    needs_details: bool = False
    lines: Callable[[LoggedGames], Iterator[str]] | None = None
    rows: Callable[[LoggedGames], Mapping[str, "ArrayLike"]] | None = None
    columns: tuple[str, ...] = ()
    partnership_columns: tuple[str, ...] = ()  # more, under teams, called trumps or tokens

    def columns_for(self, rules: Sequence[Rules]) -> tuple[str, ...]:
        """Returns the columns for a new run. A comparison's rows also name their rules."""
        which = _WHICH_RULES if len(rules) > 1 and self.rows else ()
        more = self.partnership_columns if any(x.has_partnership_rules for x in rules) else ()
        return tuple(dict.fromkeys(which + self.columns + more))


def _transcript_lines(logged: LoggedGames) -> Iterator[str]:
    import numpy as np

    plan, log, rules = logged.plan, logged.log, logged.match.rules
    labels, start = plan.seated_labels(plan.line_ups[0]), 0
    fields = (log.games[name].tolist() for name in ("hands", "winner", "first_dealer", "entrants"))
    for number, length, winner, dealer, entrants in zip(logged.numbers, *fields, strict=True):
        rows = slice(start, start + length)
        start = rows.stop
        scores = log.scores[rows, : rules.players]
        points = np.diff(scores, axis=0, prepend=0).tolist()
        names = "deck", "history", "plays", "trick_winners", "tricks", "calls"
        cards = (log.cards[name][rows].tolist() for name in names)
        hands = []
        for deck, history, plays, winners, tricks, calls, made in zip(*cards, points, strict=True):
            outcome: Results = {"trick_winners": winners[:tricks], "points": made}
            hands.append(Hand(deck[: rules.deck], history[:plays], outcome, calls))
        seats = [labels[entrant] for entrant in entrants[: rules.players]]
        winner = None if winner == NOBODY else winner
        results: Results = {"scores": scores[-1].tolist(), "winner": winner}
        transcript = Transcript(rules, dealer, hands, seats, results)
        yield transcript.to_line(game=int(number), **plan.match_keys(logged.match)) + "\n"


def _game_rows(logged: LoggedGames) -> dict[str, "ArrayLike"]:
    """Returns the per-game columns, as arrays indexed by [game, seat]."""
    import numpy as np

    players, games = logged.match.rules.players, logged.log.games
    number, seat, sides = logged.numbers[:, None], np.arange(players), logged.match.rules.sides
    earned = games["earned"][:, :, seat % sides]
    return {
        "block": number // sides,
        "game": number,
        "seat": seat,
        "bot": games["entrants"][:, :players],
        "first_dealer": games["first_dealer"][:, None],
        "hands": games["hands"][:, None],
        "finished": games["winner"][:, None] != NOBODY,
        "won": games["winner"][:, None] == seat % sides,
        "side": seat % sides,
        "score": earned.sum(axis=1),
        **{f"{source}_points": earned[:, index] for index, source in enumerate(SOURCES)},
    }


def _hands_of(logged: LoggedGames) -> tuple["np.ndarray", "np.ndarray"]:
    """Returns each logged hand's game, as an index into the log, and its number in that game."""
    import numpy as np

    lengths = logged.log.games["hands"]
    places = np.repeat(np.arange(len(lengths)), lengths)
    return places, np.arange(len(places)) - (lengths.cumsum() - lengths)[places]


def _trumps_of(logged: LoggedGames) -> "np.ndarray":
    """Returns each logged hand's trump suit, or -1."""
    import numpy as np

    calls = logged.log.cards["calls"]
    was_called = [calls >> trump_call(suit) & 1 == 1 for suit in range(4)]
    return np.select(was_called, range(4), logged.match.rules.as_view().trumps)


def _hand_rows(logged: LoggedGames) -> dict[str, "ArrayLike"]:
    """Returns the per-hand columns, as arrays indexed by [hand, seat]."""
    import numpy as np

    log, rules = logged.log, logged.match.rules
    seat, calls = np.arange(rules.players), log.cards["calls"]
    places, hand = _hands_of(logged)
    scores, winners = log.scores[:, seat], log.cards["trick_winners"]
    was_played = np.arange(winners.shape[1]) < log.cards["tricks"][:, None]
    announcer = np.full(len(calls), NOBODY)
    rows = np.flatnonzero(calls >> KAPOTHI & 1)
    announcer[rows] = log.cards["seats"][rows, log.cards["last_call_at"][rows]]
    return {
        "game": logged.numbers[places, None],
        "hand": hand[:, None],
        "seat": seat,
        "bot": log.games["entrants"][places][:, seat],
        "tricks": ((winners[..., None] == seat) & was_played[..., None]).sum(axis=1),
        "points": scores - np.where(hand[:, None] > 0, np.roll(scores, 1, axis=0), 0),
        "score": scores,
        "side": seat % rules.sides,
        "caller": log.cards["seats"][:, :1] == seat,
        "trumps": _trumps_of(logged)[:, None],
        "announced": announcer[:, None] == seat,
    }


def _play_rows(logged: LoggedGames) -> dict[str, "ArrayLike"]:
    """Returns the per-play columns, as arrays with one item for each card played."""
    import numpy as np

    details, (places, hand) = logged.details, _hands_of(logged)
    assert details is not None
    row, play = np.nonzero(details.cards >= 0)
    seat, (trick, position) = details.seats[row, play], np.divmod(play, logged.match.rules.players)
    return {
        "game": logged.numbers[places[row]],
        "hand": hand[row],
        "trick": trick,
        "position": position,
        "seat": seat,
        "bot": logged.log.games["entrants"][places[row], seat],
        "card": details.cards[row, play],
        "held": details.held[row, play],
        "legal": details.legal[row, play],
        "won_trick": details.trick_winners[row, trick] == seat,
        "side": seat % logged.match.rules.sides,
        "trumps": details.trumps[row],
    }


_DEFINITIONS = (
    Stream(
        "transcripts",
        "Write every game, as JSON Lines.",
        "transcripts",
        needs_cards=True,
        lines=_transcript_lines,
    ),
    Stream(
        "per_game",
        "Write a row for each game and seat: CSV or .parquet.",
        "per-game rows",
        rows=_game_rows,
        columns=(
            *_WHICH_RULES,
            *("block", "game", "seat", "bot", "first_dealer", "hands", "finished", "won", "score"),
            *(f"{source}_points" for source in SOURCES),
            "side",
        ),
    ),
    Stream(
        "per_hand",
        "Write a row for each hand and seat: CSV or .parquet.",
        "per-hand rows",
        needs_cards=True,
        rows=_hand_rows,
        columns=("game", "hand", "seat", "bot", "tricks", "points", "score"),
        partnership_columns=("side", "caller", "trumps", "announced"),
    ),
    Stream(
        "per_play",
        "Write a row for each card played: CSV or .parquet.",
        "per-play rows",
        needs_details=True,
        rows=_play_rows,
        columns=(
            *("game", "hand", "trick", "position", "seat", "bot"),
            *("card", "held", "legal", "won_trick"),
        ),
        partnership_columns=("side", "trumps"),
    ),
)
STREAMS = {stream.name: stream for stream in _DEFINITIONS}
