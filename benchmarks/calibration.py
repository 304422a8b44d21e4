"""Checks the statistics by seeded simulation: `python -m benchmarks.calibration [REPEATS]`.

Blocks are independent, so each range of blocks of one plan is a run of its own. The truth that an
interval should cover comes from one much longer range. The tests run a quick form of this.
"""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from omi_sim.commands.compare.effects import Effect, all_effects, panel_effects
from omi_sim.commands.compare.panel import with_bots
from omi_sim.commands.compare.plan import ComparePlan
from omi_sim.commands.compare.variants import read_variants
from omi_sim.metrics.panel import PANEL
from omi_sim.metrics.standard import LENGTH, METRICS, POINTS_PER_HAND, WIN_RATE
from omi_sim.plugins.finding import find_bots
from omi_sim.plugins.scoring import ScoringFinder, read_rules
from omi_sim.runs.plan import Plan, next_look, only_line_up
from omi_sim.runs.playing.matches import LoadedPlan
from omi_sim.runs.progress import LineUpProgress, Progress
from omi_sim.runs.schedule import StopRule
from omi_sim.runs.tallies import Tally, add_tallies, in_base
from omi_sim.runs.tasks import Chunk
from omi_sim.stats import differences, intervals, sequential
from omi_sim.stats.intervals import Estimate, Ratio
from omi_sim.stats.matches import MatchSums
from omi_sim.stats.rankings import gap_between
from omi_sim.stats.ratings import elo_ratings

CONFIDENCE = 0.95
NEAR_BOTS = ("expert", "expert,slips=0.02", "expert,slips=0.05", "counter")
TRUTH_START = 10**9
_PIECE = 4096


class Simulation:
    """Plays ranges of a plan's blocks in this process."""

    def __init__(
        self,
        bots: Sequence[str],
        rules: str = "standard",
        variant: str = "",
        against: bool = False,
        has_partner: bool = False,
    ) -> None:
        base, entrants = read_rules(rules), tuple(find_bots(bots))
        line_ups = only_line_up(len(entrants), base, against, has_partner)
        self.plan = Plan("tournament", 1, base, 1, entrants, line_ups)
        self._per_deal = self.plan.blocks_per_deal(line_ups[0])
        if variant:
            variants = read_variants(base, variant, None, "off", ScoringFinder())
            comparison = ComparePlan("compare", 1, base, 1, (), (), variants=variants)
            self.plan = with_bots(comparison, entrants, *find_bots(["counter", "greedy"]))
        self._loaded = LoadedPlan(self.plan)

    def tally(self, start: int, blocks: int, line_up: int = 0) -> Tally:
        """Plays and tallies some deals. With `against`, a deal has a block for each entrant."""
        total: Tally = {}
        for first in range(start, start + blocks, _PIECE):
            stop = min(first + _PIECE, start + blocks)
            chunk = Chunk(line_up, first * self._per_deal, stop * self._per_deal)
            result = chunk.run(self._loaded)
            total = add_tallies(total, result.tally)
        return total

    def match(self, tally: Tally) -> MatchSums:
        return MatchSums(tally, 0, len(self.plan.line_ups[0].bots))

    def standings(self, start: int, blocks: int) -> dict[str, list[Estimate]]:
        match = self.match(self.tally(start, blocks))
        entrants = range(match.entrants)
        points = (Ratio(match.entrant(entrant), "points", "hands") for entrant in entrants)
        roles = (match.sums("roles")[each] for each in entrants if self.plan.rules.has_roles)
        as_caller = [
            intervals.rate(Ratio(x, "caller_won", "caller_hands"), CONFIDENCE) for x in roles
        ]
        return ({"as caller": as_caller} if as_caller else {}) | {
            "win rate": [intervals.rate(match.win_rate(each), CONFIDENCE) for each in entrants],
            "points": [intervals.mean(ratio, CONFIDENCE) for ratio in points],
            "Elo": elo_ratings(match, CONFIDENCE),
            "first seat": [intervals.rate(Ratio(match.games, "seat_wins_1", "games"), CONFIDENCE)],
            "difference": [gap_between(match, 0, 1, CONFIDENCE)],
        }

    def effects(self, start: int, blocks: int, of_panel: bool = False) -> dict[object, Effect]:
        """Returns the rows of `effects` or `panel` by key, since a short run may lack some."""
        needed = {each.purpose for each in (PANEL if of_panel else METRICS)}
        progress = Progress(
            tuple(
                LineUpProgress(
                    blocks, self.tally(start, blocks if each.purpose in needed else 0, number)
                )
                for number, each in enumerate(self.plan.line_ups)
            )
        )
        rows = (panel_effects if of_panel else all_effects)(self.plan, progress)
        return {
            (*(each.purpose for each in line_up), effect.metric.name, effect.entrant): effect
            for _, *line_up, effect in rows
        }

    def play_until(self, rule: StopRule, start: int, budget: int) -> Tally:
        tally: Tally = {}
        blocks = 0
        while blocks < budget:
            more = min(next_look(blocks), budget) - blocks
            tally, blocks = add_tallies(tally, self.tally(start + blocks, more)), blocks + more
            if rule.look(tally)[0] >= 1:
                break
        return tally


class Coverage(NamedTuple):
    """Counts the runs whose interval held the truth, missed it, or was absent."""

    covered: int
    missed: int
    absent: int

    @classmethod
    def of(cls, outcomes: Iterable[bool | None]) -> "Coverage":
        counts = Counter(outcomes)
        return cls(counts[True], counts[False], counts[None])

    @property
    def given(self) -> int:
        return self.covered + self.missed

    @property
    def rate(self) -> float | None:
        """Returns the share that held the truth, among the runs that gave an interval."""
        return self.covered / self.given if self.given else None

    def __str__(self) -> str:
        rate = "none" if self.rate is None else f"{self.rate:.1%}"
        return f"{rate} ({self.absent:,} without)" if self.absent else rate


def covers(estimate: Estimate, truth: Estimate) -> bool | None:
    """Tells whether the interval holds the truth, or returns None if there is no interval."""
    assert truth.value is not None
    if estimate.low is None or estimate.high is None:
        return None
    return estimate.low <= truth.value <= estimate.high


def all_cover(estimates: Iterable[Estimate], truths: Iterable[Estimate]) -> bool | None:
    """Returns False if any interval misses, otherwise None if any is absent, and otherwise True."""
    outcomes = set(map(covers, estimates, truths))
    return False if False in outcomes else None if None in outcomes else True


def true_for(name: str, run: list[Estimate], truths: list[Estimate]) -> list[Estimate]:
    """Returns what a run's figures estimate. Its ratings are centred on those with intervals."""
    rated = [true.value for own, true in zip(run, truths, strict=True) if own.low is not None]
    if name != "Elo" or not rated:
        return truths
    return [Estimate(true.value - fmean(rated)) for true in truths]


def standings_coverage(
    simulation: Simulation, sizes: Sequence[int], repeats: int, truth_blocks: int
) -> Iterator[tuple[int, dict[str, list[Coverage]]]]:
    """Measures how often each entrant's intervals cover the truth, for each number of blocks."""
    truth = simulation.standings(TRUTH_START, truth_blocks)
    for blocks in sizes:
        runs = [simulation.standings(repeat * blocks, blocks) for repeat in range(repeats)]
        yield (
            blocks,
            {
                name: [
                    Coverage.of(
                        covers(run[name][entrant], true_for(name, run[name], truths)[entrant])
                        for run in runs
                    )
                    for entrant in range(len(truths))
                ]
                for name, truths in truth.items()
            },
        )


def joint_coverage(
    simulation: Simulation,
    sizes: Sequence[int],
    repeats: int,
    truth_blocks: int,
    of_panel: bool = False,
) -> Iterator[tuple[int, Coverage]]:
    """Measures how often all intervals of `effects` or `panel` cover at once, for each size."""
    truth = simulation.effects(TRUTH_START, truth_blocks, of_panel)

    def holds(run: dict[object, Effect]) -> bool | None:
        return all_cover(
            (run[key].difference for key in run), (truth[key].difference for key in run)
        )

    for blocks in sizes:
        runs = (simulation.effects(repeat * blocks, blocks, of_panel) for repeat in range(repeats))
        yield blocks, Coverage.of(map(holds, runs))


def false_win_rate_claims(simulation: Simulation, blocks: int, repeats: int) -> float:
    """Measures how often a comparison of equal bots finds a changed win rate, at no tolerance."""
    return fmean(
        any(
            differences.verdict(effect.difference, 0) != "inconclusive"
            for effect in simulation.effects(repeat * blocks, blocks).values()
            if effect.metric.name == "win_rate"
        )
        for repeat in range(repeats)
    )


def false_duel_claims(simulation: Simulation, tolerance: float, budget: int, repeats: int) -> float:
    """Measures how often a duel between equal bots calls one of them better."""
    rule = sequential.DuelRule(CONFIDENCE, tolerance)
    claims = 0
    for repeat in range(repeats):
        pair = simulation.match(simulation.play_until(rule, repeat * budget, budget)).together(0, 1)
        difference = sequential.duel_difference(pair)
        estimate = sequential.confidence_sequence(difference, CONFIDENCE, tolerance)
        if differences.verdict(estimate, tolerance) in ("higher", "lower"):
            claims += 1
    return claims / repeats


def precision_coverage(simulation: Simulation, precision: float, repeats: int) -> Coverage:
    """Measures how often the first of some equal bots' intervals covers par under --precision."""
    rule = sequential.PrecisionRule(CONFIDENCE, precision, len(simulation.plan.bots))
    tallies = (simulation.play_until(rule, repeat * 10**6, 10**6) for repeat in range(repeats))
    rates = (intervals.rate(simulation.match(tally).win_rate(0), CONFIDENCE) for tally in tallies)
    return Coverage.of(covers(rate, Estimate(1 / simulation.plan.rules.sides)) for rate in rates)


def pairing_gain(variant: str, bots: Sequence[str], blocks: int) -> dict[str, float]:
    """Returns the variance of some differences without pairing, divided by that with pairing."""
    simulation = Simulation(bots, variant=variant)
    tally = simulation.tally(0, blocks)
    gains = {}
    for metric in (WIN_RATE, POINTS_PER_HAND, LENGTH):
        shared = tally[f"1/paired_{metric.tally}"][0]
        names = *metric.measures, *map(in_base, metric.measures)
        first, second = Ratio(shared, *names[:2]), Ratio(shared, *names[2:])
        paired = differences.Difference(
            first, second, intervals.covariance(first, second, shared, names)
        )
        gains[metric.name] = (first.variance + second.variance) / paired.variance
    return gains


def main(repeats: int) -> None:
    fast = ["counter", "greedy", "lowest", "random"]
    print(f"Coverage over {repeats:,} runs, for the worst-covered entrant")
    for name, simulation in {
        "fast bots": Simulation(fast),
        "counter, random; 2 players": Simulation(["counter", "random"], "players=2"),
        "counter, greedy; 3 players": Simulation(["counter", "greedy"], "players=3"),
        "8 entrants": Simulation(fast * 2),
        "3 near bots against counter": Simulation(NEAR_BOTS, against=True),
        "sri-lankan, fast bots": Simulation(fast, "sri-lankan"),
        "sri-lankan, a partner": Simulation(fast[:3], "sri-lankan", has_partner=True),
        "three teams": Simulation(fast[:3], "players=6,teams=3"),
    }.items():
        for blocks, rates in standings_coverage(simulation, (3, 20, 500), repeats, 300_000):
            cells = (
                f"{key} {min(own, key=lambda each: each.rate or 0)}" for key, own in rates.items()
            )
            print(f"  {name}, {blocks} blocks: {', '.join(cells)}", flush=True)
    comparison = Simulation(fast, variant="double-aces")
    for table in ("effects", "panel"):
        sizes, of_panel = (3, 20, 500), table == "panel"
        for blocks, rate in joint_coverage(comparison, sizes, repeats // 2, 200_000, of_panel):
            print(f"All intervals of {table} at once, {blocks} blocks: {rate}", flush=True)
    equal = Simulation(["random"] * 4, variant="double-aces")
    print(
        f"False claims, compare, 500 blocks: {false_win_rate_claims(equal, 500, repeats // 2):.1%}"
    )
    twins = Simulation(["random"] * 2, "target=100")
    print(f"False claims, duel: {false_duel_claims(twins, 0.01, 500_000, repeats // 2):.1%}")
    print(f"Coverage after --precision 1%: {precision_coverage(twins, 0.01, repeats)}")
    for variant in ("ace_points=26", "double-aces", "penalty", "ace-high"):
        gains = (f"{name} {gain:.1f}" for name, gain in pairing_gain(variant, fast, 20_000).items())
        print(f"Variance saved by pairing, {variant}: {', '.join(gains)}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 2000)
