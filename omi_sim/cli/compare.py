"""`omi-sim compare`."""

from typing import Any

import click

from omi_sim.cli.options import (
    BOT_HELP,
    RULES_HELP,
    complete_bot,
    run_and_show,
    run_options,
    tolerance_option,
)


@click.command(epilog=f"RULES: {RULES_HELP}\n\n{BOT_HELP}")
@click.argument("variants", metavar="[RULES]...", nargs=-1)
@click.option(
    "--bot",
    "bots",
    metavar="BOT",
    shell_complete=complete_bot,
    multiple=True,
    help="Who plays.  [default: the fast bots]",
)
@click.option("--vary", metavar="KEY=V1,V2", multiple=True, help="A curve; twice, a grid.")
@click.option(
    "--skill",
    metavar="BOT BOT",
    shell_complete=complete_bot,
    nargs=2,
    help="The stronger and the weaker bot that measure skill.  [default: counter greedy]",
)
@tolerance_option("1% for rates, 2% of the base value for the rest")
@click.option(
    "--length-match/--no-length-match",
    default=True,
    help="Also play each variant at the target that restores the length.  [default: yes]",
)
@click.option("--pilot-games", metavar="N", help="For each target tried.  [default: 2000]")
@run_options("For each variant, such as 250k or 2M.  [default: 100k]")
def compare(as_json: bool, **arguments: Any) -> None:
    """Show what each variant of the rules changes.

    Each RULES is one variant, applied on top of --rules, and played on the same shuffles.
    """
    from omi_sim.api.compare import compare

    run_and_show(lambda: compare(**arguments), as_json)
