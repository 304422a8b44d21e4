"""Progress is how far a run has come. A command saves its own state in a subclass of it."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple, Self

from omi_sim.plugins.faults import MOST_SLIPS_KEPT, SLIP, Fault, Thinking
from omi_sim.processes.printing import Printed
from omi_sim.runs.game_log import KeptGame
from omi_sim.runs.plan import Plan
from omi_sim.runs.streams.stream_file import Extent, StreamData
from omi_sim.runs.tallies import Tally, add_tallies, extend_tally


class ChunkResult(NamedTuple):
    tally: Tally
    hands: int
    seconds: float
    overhead: float  # the seconds among those that went on neither games nor their records
    kept_games: tuple[KeptGame, ...]
    streams: dict[str, StreamData]  # what to append, by the name of the stream
    cut_floats: dict[str, list[str]]  # by a bot's label: see `Player.cut_floats`
    extra: Any = None  # what a command's own kind of chunk adds, for its own kind of progress
    faults: tuple[Fault, ...] = ()
    fault_counts: Mapping[str, int] = {}  # by a bot's index, as text
    thinking: Mapping[str, Thinking] = {}  # likewise
    printed: tuple[Printed, ...] = ()  # only from a cluster, which cannot send it as it comes


def _kept(faults: Iterable[Fault]) -> tuple[Fault, ...]:
    slips: Counter[int] = Counter()
    kept = []
    for fault in faults:
        slips[fault.bot] += fault.kind == SLIP
        if fault.kind != SLIP or slips[fault.bot] <= MOST_SLIPS_KEPT:
            kept.append(fault)
    return tuple(kept)


@dataclass(frozen=True)
class LineUpProgress:
    """The tally covers a line-up's first `blocks` blocks, with no gap in them."""

    blocks: int = 0
    tally: Tally = field(default_factory=dict)
    kept_games: tuple[KeptGame, ...] = ()


@dataclass(frozen=True)
class Progress:
    """This is a consistent point in a run. It is replaced whole, so Ctrl-C cannot tear it."""

    line_ups: tuple[LineUpProgress, ...]
    hands: int = 0
    seconds: float = 0.0  # of play, without starting workers and compiling
    workers: int = 0
    streams: dict[str, Extent] = field(default_factory=dict)
    # Hashes of each compiled plugin's code and data, by its index, to notice changes on resuming.
    fingerprints: dict[str, str] = field(default_factory=dict)
    stopped: bool = False  # whether a stop rule ended it before its games ran out
    files_unfinished: bool = False  # whether the streams may go on past this point
    unrepeatable: tuple[str, ...] = ()  # bots that played one game in two ways
    # A warning for each plugin whose compiled code differs from its Python, by the plugin's title.
    differences: dict[str, str] = field(default_factory=dict)
    cut_floats: dict[str, list[str]] = field(default_factory=dict)  # as in `ChunkResult`
    faults: tuple[Fault, ...] = ()  # of those that were forgiven, all but a bot's later slips
    fault_counts: dict[str, int] = field(default_factory=dict)
    thinking: dict[str, Thinking] = field(default_factory=dict)

    @classmethod
    def at_start(cls, plan: Plan) -> Self:
        return cls(tuple(LineUpProgress() for _ in plan.line_ups))

    def without_games(self, plan: Plan) -> Self:
        """Returns the start of a new plan's games. A subclass's own fields are kept."""
        start = Progress.at_start(plan)
        return replace(self, **{each.name: getattr(start, each.name) for each in fields(start)})

    @property
    def holds_work(self) -> bool:
        """A run that holds no work may be removed or overwritten."""
        return self.hands > 0

    def after(self, line_up: int, blocks: int, result: ChunkResult, seconds: float) -> Self:
        """Returns the progress once a chunk has brought a line-up to this number of blocks."""
        line_ups, done = list(self.line_ups), self.line_ups[line_up]
        line_ups[line_up] = LineUpProgress(
            blocks, extend_tally(done.tally, result.tally), done.kept_games + result.kept_games
        )
        streams = {
            name: self.written(name).after_all(data) for name, data in result.streams.items()
        }
        cut_floats = {
            label: sorted({*lines, *self.cut_floats.get(label, ())})
            for label, lines in result.cut_floats.items()
        }
        thinking = {
            bot: more.plus(self.thinking.get(bot, Thinking()))
            for bot, more in result.thinking.items()
        }
        return replace(
            self,
            line_ups=tuple(line_ups),
            hands=self.hands + result.hands,
            seconds=self.seconds + seconds,
            streams=self.streams | streams,
            cut_floats=self.cut_floats | cut_floats,
            faults=_kept((*self.faults, *result.faults)) if result.faults else self.faults,
            fault_counts=dict(Counter(self.fault_counts) + Counter(result.fault_counts)),
            thinking=self.thinking | thinking,
        )

    def after_look(self, record: Tally, stopped: bool) -> Self:
        """Returns the progress with a stop rule's decision, and the sums that the rule keeps."""
        first = replace(self.line_ups[0], tally=add_tallies(self.line_ups[0].tally, record))
        return replace(self, line_ups=(first, *self.line_ups[1:]), stopped=stopped)

    def cut_float_warnings(self) -> list[str]:
        """Returns a warning for each bot that loses a part of a number that it stores."""
        return [
            f"bot {label!r} stores a float in view.memory, which holds integers and drops the "
            f"fraction ({'; '.join(lines)}). Store a whole number, such as int(1000 * x)."
            for label, lines in sorted(self.cut_floats.items())
        ]

    def written(self, stream: str) -> Extent:
        """Returns how much of a stream the tallies cover."""
        return self.streams.get(stream, Extent())

    def games(self, plan: Plan) -> tuple[int, int]:
        """Returns the games played and the games planned, over all line-ups and matches."""
        played = planned = 0
        for line_up, done in zip(plan.line_ups, self.line_ups, strict=True):
            played += done.blocks * line_up.sides * len(line_up.matches)
            planned += plan.blocks_of(line_up) * line_up.sides * len(line_up.matches)
        return played, planned

    def is_complete(self, plan: Plan) -> bool:
        played, planned = self.games(plan)
        return self.stopped or played >= planned
