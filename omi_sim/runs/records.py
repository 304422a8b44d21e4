"""What is written of single games: their transcripts."""

from collections.abc import Iterator

import numpy as np

from omi_sim.engine.state import NOBODY
from omi_sim.game.transcript import Hand, Transcript
from omi_sim.runs.games import Log
from omi_sim.runs.plan import Match, Plan


def transcript_lines(plan: Plan, match: Match, log: Log, first_game: int) -> Iterator[str]:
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
