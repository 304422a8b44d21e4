"""Finds the kind of a plan."""

from typing import TYPE_CHECKING

from omi_sim.errors import InputError
from omi_sim.kinds.comparison import Comparison
from omi_sim.kinds.duel import Duel
from omi_sim.kinds.kind import Kind
from omi_sim.kinds.review import Review
from omi_sim.kinds.tournament import Tournament
from omi_sim.kinds.training import Train
from omi_sim.kinds.tuning import Tune
from omi_sim.runs.plan import Plan

if TYPE_CHECKING:
    from omi_sim.report.result import Result

KINDS: "tuple[Kind[Result], ...]" = (Tournament(), Comparison(), Duel(), Train(), Review(), Tune())


def kind_of(plan: Plan) -> "Kind[Result]":
    """The object for `plan.kind`."""
    for kind in KINDS:
        if kind.name == plan.kind:
            return kind
    raise InputError(f"a run of the kind {plan.kind!r} needs a newer omi-sim")
