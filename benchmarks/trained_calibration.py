"""Checks `compare --train` where nothing changes: `python -m benchmarks.trained_calibration`.

The variant is the standard game in other units, so every true effect is 0, relearning too.
Trainings are slow, so one comparison makes many, and each simulated one draws a few at random.
"""

import dataclasses
import random
import tempfile
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import omi_sim
from omi_sim.commands.compare.effects import panel_effects
from omi_sim.commands.compare.plan import BUDGET, TRAININGS, ComparePlan
from omi_sim.commands.running import read_run
from omi_sim.runs.progress import Progress
from omi_sim.stats import differences


class FalseClaims(NamedTuple):
    """Holds the shares of comparisons that claim a change, and of 95% intervals that miss 0."""

    any_change: float
    any_change_at_no_tolerance: float
    single_misses: float


def many_trainings(
    count: int, budget: int, games_each: int, target: int = 500
) -> tuple[ComparePlan, Progress]:
    with tempfile.TemporaryDirectory() as scratch:
        omi_sim.compare(
            f"double-points,sweep_bonus=200,target={2 * target}",
            "random",
            count * games_each,
            rules={"target": target},
            skill=("random", "random"),
            length_match=False,
            train=True,
            trainings=count,
            budget=budget,
            out=Path(scratch, "run"),
            quiet=True,
        )
        run = read_run(Path(scratch, "run"))
    assert isinstance(run.plan, ComparePlan)
    return run.plan, run.progress


def _drawn(
    plan: ComparePlan, progress: Progress, count: int, chance: random.Random
) -> tuple[ComparePlan, Progress]:
    """Returns the comparison with only `count` random trainings for each set of rules."""
    kept = {0}  # the salt of line-ups that have no trained player
    for match in plan.matches:
        kept.update(
            chance.sample([x.salt for x in plan.trainings if x.match == match.title], count)
        )
    pairs = [
        pair for pair in zip(plan.line_ups, progress.line_ups, strict=True) if pair[0].salt in kept
    ]
    line_ups, tallies = zip(*pairs, strict=True)
    return dataclasses.replace(plan, line_ups=line_ups), Progress(tallies)


def false_claims(plan: ComparePlan, progress: Progress, count: int, repeats: int) -> FalseClaims:
    """Measures false claims over comparisons with `count` trainings for each set of rules."""
    chance, outcomes = random.Random(1), []

    def claims(plan: ComparePlan, progress: Progress) -> list[tuple[bool, bool]]:
        return [
            tuple(
                differences.verdict(effect.difference, tolerance) in ("higher", "lower")
                for tolerance in (effect.tolerance, 0)
            )
            for _, line_up, effect in panel_effects(plan, progress)
            if line_up.is_trained
        ]

    # At this level for the whole family, each single interval is one of 95%.
    loose = dataclasses.replace(
        plan.options, confidence=1 - 0.05 * len([*panel_effects(plan, progress)])
    )
    for _ in range(repeats):
        few, tallies = _drawn(plan, progress, count, chance)
        singly = claims(dataclasses.replace(few, options=loose), tallies)
        together = map(any, zip(*claims(few, tallies), strict=True))
        outcomes.append((*together, fmean(missed for _, missed in singly)))
    return FalseClaims(*map(fmean, zip(*outcomes, strict=True)))


def main() -> None:
    for pool, budget, games_each in ((100, 10_000, 2000), (18, BUDGET, 100_000 // TRAININGS)):
        run = many_trainings(pool, budget, games_each)
        for count in (2, TRAININGS):
            rates = false_claims(*run, count, 1000)._asdict()
            cells = ", ".join(f"{name} {rate:.1%}" for name, rate in rates.items())
            print(f"{count} of {pool} trainings of {budget:,} hands: {cells}", flush=True)


if __name__ == "__main__":
    main()
