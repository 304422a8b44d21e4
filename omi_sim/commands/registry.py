"""Finds the kind of a plan."""

import pkgutil
from typing import Any

from omi_sim.errors import InputError
from omi_sim.runs.plan import Plan

KINDS = {"tournament": "Tournament", "compare": "Comparison", "duel": "Duel", "train": "Train"}
KINDS |= {"review": "Review", "tune": "Tune"}


def kind_of(plan: Plan) -> Any:
    """The object for `plan.kind`."""
    if plan.kind not in KINDS:
        raise InputError(f"a run of the kind {plan.kind!r} needs a newer omi-sim")
    return pkgutil.resolve_name(f"omi_sim.commands.{plan.kind}.plan:{KINDS[plan.kind]}")()
