"""A user's metric as a definition like ours."""

from omi_sim.metrics.definition import Metric, Wording

# For each game: its two integers, and whether the first lay outside 0 to the second.
OWN_MEASURES = ("top", "bottom", "no_share")


def tally_of(label: str) -> str:
    """The name of the tally that holds a user's metric."""
    return f"metric:{label}"


def own_metric(label: str, is_rate: bool) -> Metric:
    """It is a rate if it was a share from 0 to 1 in every game."""
    wording = Wording(
        label,
        "A metric of your own, from --metric",
        directions=(f"{label} is higher", f"{label} is lower"),
        percent=is_rate,
        rank=-1,  # it is what the user asked about
        in_curves=True,
        chart=-1,
        in_grids=True,
    )
    return Metric(
        label, OWN_MEASURES[0], OWN_MEASURES[1], wording, is_rate=is_rate, tally=tally_of(label)
    )
