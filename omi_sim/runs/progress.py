"""How far a run has come."""

import dataclasses
from dataclasses import dataclass, field
from typing import NamedTuple

from omi_sim.commands.review.mistakes import Mistake, most_suspect
from omi_sim.learning.checkpoint import Checkpoint
from omi_sim.runs.kept_games import KeptGame
from omi_sim.runs.plan import Plan
from omi_sim.runs.streams.stream_file import Extent
from omi_sim.runs.tallies.sums import Tally, add_tallies, extend_tally
from omi_sim.runs.tasks import Chunk, ChunkResult, Marks


@dataclass(frozen=True)
class LineUpProgress:
    """The tally of a line-up's first `blocks` blocks, with no gap in them."""

    blocks: int = 0
    tally: Tally = field(default_factory=dict)
    samples: tuple[KeptGame, ...] = ()


class Round(NamedTuple):
    """The outcome of a round (see `rounds.py`), or how far it has come."""

    outcome: object = None
    unfinished: "Progress | None" = None


class Evaluation(NamedTuple):
    """A point of a learning curve: how a learner did after learning from so many hands."""

    hands: int
    games: int
    wins: int


@dataclass(frozen=True)
class TrainingProgress:
    """How far a training has come. It has a `checkpoint`, or at its end a packed `player`."""

    method: int
    per_point: float | None = None  # what the survey found
    rounds: int = 0
    hands: int = 0
    seconds: float = 0.0
    curve: tuple[Evaluation, ...] = ()
    checkpoint: Checkpoint | None = None
    player: str | None = None

    @property
    def is_reused(self) -> bool:
        """Whether an earlier run trained this player."""
        return self.player is not None and not self.rounds


class Generation(NamedTuple):
    """Candidates of a tuning that played the same games. One that made a fault has no marks."""

    digest: int  # of their parameters
    games: int  # for each
    marks: tuple[Marks | None, ...]
    fault: str = ""  # the first, in words


@dataclass(frozen=True)
class Progress:
    """A consistent point in a run. It is replaced whole, so an interrupt cannot tear it."""

    line_ups: tuple[LineUpProgress, ...]
    hands: int = 0
    seconds: float = 0.0  # of play, without starting workers and compiling
    workers: int = 0
    streams: dict[str, Extent] = field(default_factory=dict)
    # Of each compiled plugin's code and data, by index. They notice changed data on resuming.
    fingerprints: dict[str, str] = field(default_factory=dict)
    stopped: bool = False  # by its stop rule, before its games ran out
    rounds: dict[str, Round] = field(default_factory=dict)
    files_unfinished: bool = False  # whether the streams may go on past this point
    unrepeatable: tuple[str, ...] = ()  # bots that played one game in two ways
    trainings: dict[str, TrainingProgress] = field(default_factory=dict)  # by name
    cut_floats: dict[str, list[str]] = field(default_factory=dict)  # as in `ChunkResult`
    mistakes: tuple[Mistake, ...] = ()
    generations: tuple[Generation, ...] = ()

    @classmethod
    def at_start(cls, plan: Plan) -> "Progress":
        """Nothing played yet."""
        return cls(tuple(LineUpProgress() for _ in plan.line_ups))

    def settled(self, plan: Plan) -> "Progress":
        """For the plan that its rounds and trainings have led to, with no game played yet."""
        return dataclasses.replace(
            self.at_start(plan),
            rounds=self.rounds,
            trainings=self.trainings,
            generations=self.generations,
        )

    @property
    def holds_work(self) -> bool:
        """Whether there is anything that it would be a pity to lose."""
        has_trained = any(each.hands for each in self.trainings.values())
        return self.hands > 0 or has_trained or bool(self.generations)

    def after(self, chunk: Chunk, result: ChunkResult, seconds: float) -> "Progress":
        """With the next chunk of a line-up added."""
        line_ups = list(self.line_ups)
        done = line_ups[chunk.line_up]
        assert done.blocks == chunk.start
        line_ups[chunk.line_up] = LineUpProgress(
            chunk.stop, extend_tally(done.tally, result.tally), done.samples + result.samples
        )
        return dataclasses.replace(
            self,
            line_ups=tuple(line_ups),
            hands=self.hands + result.hands,
            seconds=self.seconds + seconds,
            streams={name: self.written(name).after(data) for name, data in result.streams.items()}
            or self.streams,
            mistakes=most_suspect(self.mistakes + result.mistakes),
            cut_floats=self.cut_floats
            | {
                label: sorted({*lines, *self.cut_floats.get(label, ())})
                for label, lines in result.cut_floats.items()
            },
        )

    def on_cut_floats(self) -> list[str]:
        """What to tell of each bot that loses a part of what it stores."""
        return [
            f"bot {label!r} stores a float in view.memory, which holds integers and drops the "
            f"fraction ({'; '.join(lines)}). Store a whole number, such as int(1000 * x)."
            for label, lines in sorted(self.cut_floats.items())
        ]

    def written(self, stream: str) -> Extent:
        """How much of a stream the tallies cover."""
        return self.streams.get(stream, Extent())

    def after_look(self, record: Tally, stopped: bool) -> "Progress":
        """With what a stop rule made of the first line-up."""
        first = dataclasses.replace(
            self.line_ups[0], tally=add_tallies(self.line_ups[0].tally, record)
        )
        return dataclasses.replace(self, line_ups=(first, *self.line_ups[1:]), stopped=stopped)

    def games(self, plan: Plan) -> tuple[int, int]:
        """The games played and planned, over all line-ups and matches."""
        played = planned = 0
        for line_up, done in zip(plan.line_ups, self.line_ups, strict=True):
            played += done.blocks * line_up.players * len(line_up.matches)
            planned += line_up.blocks_for(plan.games) * line_up.players * len(line_up.matches)
        return played, planned

    def is_complete(self, plan: Plan) -> bool:
        """Whether nothing is left to play."""
        played, planned = self.games(plan)
        return self.stopped or played >= planned
