"""Turns a game into scenes: one before each move, one for each trick and one for each hand."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from omi_sim.cards import CALLS, TRUMP_CALLS, contains
from omi_sim.engine.state import NOBODY
from omi_sim.engine.stepped_game import (
    Called,
    Dealt,
    Event,
    HandEnded,
    Recorder,
    SteppedGame,
    Trick,
)
from omi_sim.game.transcript import Transcript
from omi_sim.render.card_table.deck import spoken
from omi_sim.render.game_text import Names

Moment = Literal["call", "card", "taken", "scored"]


@dataclass(frozen=True)
class Scene:
    """A scene is all that lies on the table at one moment, hidden cards included."""

    moment: Moment
    hand: int
    plays: int
    dealer: int
    turn: int  # NOBODY unless a call or a card is due
    legal: int
    held: tuple[int, ...]
    trick: tuple[tuple[int, int], ...]  # as (seat, card)
    heading: int  # the seat whose card heads the trick, or NOBODY
    scores: tuple[int, ...]
    tricks: tuple[int, ...]
    stock: int
    trumps: int  # a suit, or -1
    announcer: int
    waiting_tokens: int
    news: str = ""  # what has just happened, with no word of any hidden card
    last_trick: Trick | None = None
    outcome: tuple[str, ...] = ()  # of the hand, once it is scored

    @classmethod
    def of(cls, game: SteppedGame) -> "Scene":
        """Returns the scene before the move that is due."""
        view, seats = game.view(), range(game.rules.players)
        trick = slice(view.plays - view.position, view.plays)
        return cls(
            "call" if view.legal & CALLS else "card",
            view.hand_number,
            view.plays,
            view.dealer,
            view.seat,
            view.legal,
            tuple(map(game.held, seats)),
            tuple(zip(view.history_seat[trick], view.history_card[trick], strict=True)),
            view.winning_seat if view.position else NOBODY,
            tuple(game.scores),
            tuple(view.tricks[seat] for seat in seats),
            view.stock,
            view.rules.trumps,
            view.announcer,
            view.waiting_tokens,
        )

    @property
    def address(self) -> str:
        """This names the scene in a link. `hand` and `play` are those of the table `judged`."""
        address = f"hand={self.hand}&play={self.plays}"
        return address if self.moment == "card" else f"{address}&at={self.moment}"

    @property
    def is_trump_call_due(self) -> bool:
        return bool(self.legal & TRUMP_CALLS)


class SceneCollector:
    """A collector makes the moves of a game that has been started, and keeps its scenes."""

    def __init__(self, game: SteppedGame, names: Names, labels: list[str] | None) -> None:
        self.scenes: list[Scene] = []
        self._game, self._names, self._events = game, names, list[Event]()
        self._last_trick: Trick | None = None
        self.recorder = Recorder(game, labels, self._events.append)

    def deal(self, deck: Sequence[int] | None = None) -> None:
        self.recorder.deal(deck)
        self._add_scenes("")

    def play(self, move: int) -> None:
        """Makes a legal move."""
        says = self._names.does(self._game.seat, "play")
        self.recorder.play(move)
        self._add_scenes("" if contains(CALLS, move) else f"{says} the {spoken(move)}.")

    def _add_scenes(self, news: str) -> None:
        names = self._names
        for event in self._events:
            if isinstance(event, Dealt):
                self._last_trick = None
                news = f"{names.does(event.dealer, 'deal')} hand {event.number}."
            elif isinstance(event, Called):
                news = f"{names.calls(event.seat, event.call)}."
            elif isinstance(event, Trick):
                self.scenes.append(self._taken(event, news))
                self._last_trick, news = event, ""
            else:
                self.scenes.append(self._scored(event))
        self._events.clear()
        if self._game.seat != NOBODY:
            scene = Scene.of(self._game)
            self.scenes.append(replace(scene, news=news, last_trick=self._last_trick))

    def _taken(self, trick: Trick, news: str) -> Scene:
        """Returns the whole trick, still on the table. Nobody has drawn yet."""
        before, (seat, card), winner = self.scenes[-1], trick.plays[-1], trick.winner
        assert winner is not None
        held, tricks = list(before.held), list(before.tricks)
        held[seat] ^= 1 << card
        tricks[winner] += 1
        has_tokens = self._game.rules.has_tokens  # which are paid for the whole hand
        worth = "" if has_tokens else f", for {trick.points[winner]} points"
        return replace(
            before,
            moment="taken",
            plays=before.plays + 1,
            turn=NOBODY,
            legal=0,
            held=tuple(held),
            trick=tuple(trick.plays),
            heading=winner,
            scores=before.scores if has_tokens else tuple(self._game.scores),
            tricks=tuple(tricks),
            news=f"{news} {self._names.does(winner, 'take')} the trick{worth}.",
            last_trick=trick,
        )

    def _scored(self, ended: HandEnded) -> Scene:
        before, outcome = self.scenes[-1], [self._names.outcome(ended) + "."]
        if self._game.over:
            outcome.append(self._names.ending(self._game.winner))
        return replace(
            before,
            moment="scored",
            trick=(),
            heading=NOBODY,
            scores=tuple(ended.scores),
            waiting_tokens=ended.waiting_tokens,
            news=" ".join(outcome),
            outcome=tuple(outcome),
        )


def scenes_of(played: Transcript, names: Names) -> list[Scene]:
    """Returns the scenes of a refereed game."""
    game = SteppedGame(played.rules)
    game.start(played.first_dealer)
    collector = SceneCollector(game, names, played.seats)
    for _, move in game.follow(played.hands, collector.deal):
        collector.play(move)
    return collector.scenes
