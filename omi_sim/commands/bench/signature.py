"""Pins behaviour with a signature of fixed-seed play."""

import hashlib
import tempfile
from pathlib import Path

from omi_sim.cards import ACES, highest, lowest
from omi_sim.commands.tournament.plan import tournament
from omi_sim.game.transcript import read_transcripts
from omi_sim.game.values import Number
from omi_sim.game.view import View
from omi_sim.plugins.decorator import strategy
from omi_sim.plugins.finding import BotLike


def _first_greedy() -> BotLike:
    """Returns a fixed copy of `greedy`. It is local, so workers get its code like a user's bot."""

    @strategy
    def greedy(view: View) -> int:
        if view.position == 0:
            return highest(view.legal & ~ACES or view.legal)
        return highest(view.beating) if view.beating else lowest(view.legal)

    return greedy


# These bots never change, so only the engine, the seating or the dealing can change the signature.
_SIGNATURE_BOTS: tuple[BotLike, ...] = ("random", "lowest", _first_greedy())
_SIGNATURE_RULES = (
    "standard",
    "players=2,led_ace=free,sweep=any,finish=trick",
    "players=3,led_ace=high,leftover=aside,sweep=first,hand_size=3",
    "players=5,penalty,hand_size=10",
    "players=6,seven-tricks,double-points",
)


def signature(jobs: Number | None = None, quiet: bool = True) -> str:
    """Returns a digest of every seating, deck, play and score in a fixed set of games."""
    digest = hashlib.sha256()
    with tempfile.TemporaryDirectory() as folder:
        for number, rules in enumerate(_SIGNATURE_RULES):
            file = Path(folder, f"{number}.jsonl")
            tournament(
                _SIGNATURE_BOTS, 60, rules=rules, seed=1, jobs=jobs, transcripts=file, quiet=quiet
            )
            for _, game in read_transcripts(file):
                hands = [(hand.deck, hand.plays) for hand in game.hands]
                digest.update(repr((game.seats, game.first_dealer, hands, game.results)).encode())
    return digest.hexdigest()[:16]
