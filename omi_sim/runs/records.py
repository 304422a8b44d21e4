"""What is written of single games: their transcripts, and their rows for --per-game."""

from collections.abc import Iterator

import numpy as np

from omi_sim.engine.state import NOBODY, SOURCES
from omi_sim.game.transcript import Hand, Transcript
from omi_sim.runs.games import Log
from omi_sim.runs.per_game import COLUMNS, encode_rows
from omi_sim.runs.plan import Match, Plan


def _transcript_lines(plan: Plan, match: Match, log: Log, first_game: int) -> Iterator[str]:
    """A line for each game of the log."""
    rules, labels, start = match.rules, plan.labels(plan.parts[0]), 0
    for number, game in enumerate(log.games, first_game):
        rows = slice(start, start + int(game["hands"]))
        start = rows.stop
        scores = log.scores[rows, : rules.players]
        points = np.diff(scores, axis=0, prepend=0).tolist()
        hands = [
            Hand(
                deck.tolist(),
                history[:plays].tolist(),
                {"trick_winners": winners[:tricks].tolist(), "points": made},
            )
            for (plays, tricks, deck, history, winners), made in zip(
                log.cards[rows].tolist(), points, strict=True
            )
        ]
        seats = [labels[entrant] for entrant in game["entrants"][: rules.players]]
        winner = None if game["winner"] == NOBODY else int(game["winner"])
        results = {"scores": scores[-1].tolist(), "winner": winner}
        transcript = Transcript(rules, int(game["first_dealer"]), hands, seats, results)
        yield transcript.to_line(game=number, **plan.match_keys(match)) + "\n"


def _rows(match_index: int, match: Match, log: Log, first_game: int) -> np.ndarray:
    """[game, seat, COLUMNS]."""
    players, games = match.rules.players, log.games
    number, seat = first_game + np.arange(len(games))[:, None], np.arange(players)
    earned = games["earned"][:, :, :players]
    columns = {
        "variant": match_index,
        "length_matched": match.length_matched,
        "block": number // players,
        "game": number,
        "seat": seat,
        "bot": games["entrants"][:, :players],
        "first_dealer": games["first_dealer"][:, None],
        "hands": games["hands"][:, None],
        "finished": games["winner"][:, None] != NOBODY,
        "won": games["winner"][:, None] == seat,
        "score": earned.sum(axis=1),
        **{f"{source}_points": earned[:, index] for index, source in enumerate(SOURCES)},
    }
    return np.stack(np.broadcast_arrays(*(columns[name] for name in COLUMNS)), axis=-1)


class Records:
    """Collects a chunk's records match by match, and gives them out game by game.

    So their order does not depend on where chunks begin. Only the plan's first part has records.
    """

    def __init__(self, plan: Plan, part: int) -> None:
        self._plan = plan
        self.wants_cards = part == 0 and bool(plan.options.transcripts)
        self._wants_rows = part == 0 and bool(plan.options.per_game)
        self._lines: list[list[str]] = [[] for _ in plan.parts[part].matches]
        self._rows: list[list[np.ndarray]] = [[] for _ in plan.parts[part].matches]

    def add(self, match_index: int, log: Log, first_game: int) -> None:
        """Takes a batch of games."""
        if self.wants_cards:
            match = self._plan.parts[0].matches[match_index]
            self._lines[match_index] += _transcript_lines(self._plan, match, log, first_game)
        if self._wants_rows:
            match = self._plan.parts[0].matches[match_index]
            self._rows[match_index].append(_rows(match_index, match, log, first_game))

    def streams(self) -> dict[str, bytes]:
        """What to append to each file."""
        streams = {}
        if self.wants_cards:
            lines = (line for game in zip(*self._lines, strict=True) for line in game)
            streams["transcripts"] = "".join(lines).encode()
        if self._wants_rows:
            rows = np.stack([np.concatenate(batches) for batches in self._rows], axis=1)
            streams["per_game"] = encode_rows(self._plan, rows.reshape(-1, len(COLUMNS)))
        return streams
