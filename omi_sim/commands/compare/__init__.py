"""`omi-sim compare`."""

from typing import Any

import click

from omi_sim.commands import options


@click.command(epilog=f"RULES: {options.RULES_HELP}\n\n{options.BOT_HELP}")
@click.argument("variants", metavar="[RULES]...", nargs=-1)
@click.option(
    "--bot",
    "bots",
    metavar="BOT",
    shell_complete=options.complete_bot,
    multiple=True,
    help="Who plays at the mixed tables.  [default: the fast bots]",
)
@click.option("--vary", metavar="KEY=V1,V2", multiple=True, help="A curve; twice, a grid.")
@click.option(
    "--skill",
    metavar="BOT BOT",
    **options.ONCE,
    shell_complete=options.complete_bot,
    nargs=2,
    help="The stronger and the weaker bot of the panel.  [default: counter greedy]",
)
@options.tolerance_option("1% for rates, 2% of the base value for the rest")
@click.option(
    "--length-match/--no-length-match",
    default=True,
    help="Also play each variant at the target that restores the length.  [default: yes]",
)
@click.option(
    "--match-length",
    metavar="LENGTH",
    help="Restore this length instead, for the base too: so many hands, or cards as in 200cards.",
)
@click.option("--pilot-games", metavar="N", help="For each target tried.  [default: 2000]")
@click.option(
    "--train",
    is_flag=True,
    help="Add players who learn each set of rules, which takes minutes. The seed is then 0 unless "
    "given, so that later runs can reuse them.",
)
@click.option("--trainings", metavar="N", help="Players for each set of rules.  [default: 6]")
@click.option("--budget", metavar="HANDS", help="For each of them to learn from.  [default: 750k]")
@options.detail_option
@options.run_options("For each variant, such as 250k or 2M.  [default: 100k]")
def compare(as_json: bool, detail: bool, **arguments: Any) -> None:
    """Show what each variant of the rules changes.

    Each RULES is one variant, applied on top of --rules, and played on the same shuffles.
    """
    from omi_sim.commands.compare.plan import compare

    options.run_and_show(lambda: compare(**arguments), as_json, detail)
