"""Picks a few games worth watching, for a tournament's page.

They come from the games whose moves the run has kept, so the engine alone can play them again.
A report therefore still runs no code from the run's folder.
"""

import itertools
from collections.abc import Iterator, Mapping
from html import escape
from typing import NamedTuple

from omi_sim.engine.stepped_game import Recorder, SteppedGame
from omi_sim.game.rng import DEAL_VERSION
from omi_sim.game.transcript import Transcript
from omi_sim.render import page
from omi_sim.render.card_table.pages import ShownGame, watch_page
from omi_sim.render.console import command_line
from omi_sim.render.game_text import Names
from omi_sim.render.layout import Block, Code, Illustration, counted
from omi_sim.runs.plan import Plan
from omi_sim.runs.playing.blocks import seat_game
from omi_sim.runs.progress import Progress

_MOST_CANDIDATES = 48


class _Candidate(NamedTuple):
    number: int
    played: Transcript
    winner: str
    margin: int
    deficit: int  # the most that the winner was behind after a hand


def _candidates(plan: Plan, progress: Progress) -> Iterator[_Candidate]:
    line_up, game = plan.line_ups[0], SteppedGame(plan.rules)
    for kept in progress.line_ups[0].kept_games:
        if not (moves := kept.moves()):
            continue
        entrants, keys = seat_game(plan, line_up, kept.game)
        labels = [plan.bots[line_up.seated[entrant]].label for entrant in entrants]
        game.open(keys)
        recorder, after_hands = Recorder(game, labels, None), []
        for _, move in zip(recorder.turns(), moves, strict=True):
            recorder.play(move)
            if game.seat < 0:
                after_hands.append(game.scores[: plan.rules.sides])
        if (winner := game.winner) is not None:
            best, second, *_rest = sorted(after_hands[-1], reverse=True)
            deficit = max(max(scores) - scores[winner] for scores in after_hands)
            yield _Candidate(kept.game, recorder.finish(), labels[winner], best - second, deficit)


def _picks(
    games: list[_Candidate], win_rates: Mapping[str, float], unit: str
) -> dict[int, tuple[_Candidate, str]]:
    """Returns up to three games by their numbers, each with the reason to watch it."""
    closest = min(games, key=lambda game: game.margin)
    by = f"{closest.winner} wins by {counted(closest.margin, unit)}"
    picks = {closest.number: (closest, f"A close finish: {by}")}
    comeback = max(games, key=lambda game: (game.number not in picks, game.deficit))
    if comeback.deficit:
        behind = f"{comeback.winner} wins from {counted(comeback.deficit, unit)} behind"
        picks.setdefault(comeback.number, (comeback, f"A comeback: {behind}"))

    def favourite_in(game: _Candidate) -> str:
        return max(
            filter(win_rates.__contains__, game.played.seats or ()), key=win_rates.__getitem__
        )

    def surprise(game: _Candidate) -> float:
        return win_rates[favourite_in(game)] - win_rates[game.winner]

    rest = [game for game in games if game.number not in picks and game.winner in win_rates]
    if (upset := max(rest, key=surprise, default=None)) and surprise(upset) > 0:
        picks[upset.number] = upset, f"An upset: {upset.winner} beats {favourite_in(upset)}"
    return picks


def _illustration(game: _Candidate, reason: str) -> Illustration:
    def draw() -> str:
        shown = ShownGame(game.number, game.played, Names(game.played.seats, game.played.rules))
        inner = escape(watch_page(f"Game {game.number}", [shown]))
        frame = f'<iframe title="Game {game.number}" loading="lazy" srcdoc="{inner}"></iframe>'
        return page.folded(f"Watch game {game.number}", frame)

    return Illustration(reason, reason, draw)


def games_to_watch(
    plan: Plan, progress: Progress, win_rates: Mapping[str, float], is_saved: bool
) -> list[Block]:
    """Returns the games, and the command that shows any other. A scoring plugin is code too."""
    blocks: list[Block] = []
    picks = {}
    if not plan.rules.scoring and plan.deal_version <= DEAL_VERSION:
        games = list(itertools.islice(_candidates(plan, progress), _MOST_CANDIDATES))
        if games:
            picks = _picks(games, win_rates, plan.rules.score.removesuffix("s"))
            blocks.append(f"These are picked from {counted(len(games), 'game')} of the run.")
            blocks += [_illustration(*pick) for pick in picks.values()]
    if is_saved:
        command = command_line("replay", ".", next(iter(picks), 0), "--html", "--judge", "expert")
        advice = "To watch any game with a judge's verdicts, run this in the run's folder:"
        blocks += [advice, Code(command)]
    return blocks
