"""Accounts for a contest's entrants: the moves that they failed, and who did not play."""

import itertools
from dataclasses import dataclass
from pathlib import Path

from omi_sim.plugins.faults import Fault
from omi_sim.render.console import command_line, where_to_run
from omi_sim.render.layout import MOST_NAMED, Block, Code, Illustration, listed
from omi_sim.render.page import html_of
from omi_sim.render.result import Section
from omi_sim.render.tables import Table
from omi_sim.runs.plan import Disqualified, Plan
from omi_sim.runs.progress import Progress

_RUN = Path("RUN")


@dataclass(frozen=True)
class FaultRow:
    bot: str
    game: int
    hand: int
    play: int
    seat: int
    kind: str
    problem: str
    source: str | None


def faults(plan: Plan, progress: Progress, folder: Path | None, command: str) -> Section:
    """Returns a section on the faults that the run went on after. `command` plays the run."""
    if not (plan.options.forgives or progress.faults):
        return Section()
    in_order = sorted(
        progress.faults, key=lambda fault: (fault.bot, *fault.move[:3], not fault.is_call)
    )
    rows = (
        FaultRow(bot.label, x.game, x.hand, x.play, x.seat, x.kind, x.problem, bot.source or None)
        for x, bot in ((fault, plan.bots[fault.bot]) for fault in in_order)
    )

    def about(first: Fault) -> Illustration:
        count = progress.fault_counts[str(first.bot)]
        how_many = "one fault. It" if count == 1 else f"{count:,} faults. The first time, it"
        what = (
            f"Bot {plan.bots[first.bot].shown!r} had {how_many} {first.problem}\n"
            f"  in game {first.game}, hand {first.hand}, play {first.play}, in seat {first.seat}. "
        )

        def commands(run: Path | str) -> str:
            replay = command_line("replay", run, first.game, "--hand", first.hand)
            return f"  {replay}" if folder else f"  {command} --out {_RUN}\n  {replay}"

        where = "in the run's folder" if folder else where_to_run(plan.plugins)
        on_page = f"{what}To watch it, run this {where}:\n{commands('.' if folder else _RUN)}"
        in_terminal = f"{what}To watch it:\n{commands(folder or _RUN)}"
        return Illustration(in_terminal, "", lambda: html_of(Code(on_page)))

    def text() -> list[Block]:
        return [about(next(own)) for _, own in itertools.groupby(in_order, lambda x: x.bot)]

    return Section({"faults": Table(FaultRow, rows)}, text=text)


def _on_disqualified(entrant: Disqualified) -> Block:
    if not entrant.command:
        return f"Disqualified: {entrant.reason}"
    again = "To see that again, run this in the folder where the run was started:"
    return Code(f"Disqualified: {entrant.reason}\n{again}\n  {entrant.command}")


def absentees(plan: Plan) -> Section:
    """Returns a section on the bots that were dropped, and a folder's files that do not play."""

    def text() -> list[Block]:
        by_reason: dict[str, list[str]] = {}
        for file in plan.left_out:
            by_reason.setdefault(file.reason, []).append(file.source)
        left_out = (
            f"Left out: {listed(files, len(files) if '.py' in files[0] else MOST_NAMED)}. "
            f"{'The reason' if len(files) == 1 else 'The reason for each'}: {reason}."
            for reason, files in by_reason.items()
        )
        return [*map(_on_disqualified, plan.disqualified), *left_out]

    files = [{"source": file.source, "reason": file.reason} for file in plan.left_out]
    warnings = [str(file) for file in plan.left_out if file.may_be_a_bot]
    return Section(keys=lambda: {"left_out": files}, warnings=warnings, text=text)
