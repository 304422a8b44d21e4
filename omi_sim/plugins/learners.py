"""Finds which rules a learned player was trained on, and reads its weights."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from omi_sim.errors import InputError
from omi_sim.game.rules import Rules, settings_text
from omi_sim.plugins.plugin import Plugin
from omi_sim.plugins.scoring import plugin_of

if TYPE_CHECKING:
    from omi_sim.learning.network import Network

_MOST_NAMED = 3
_HASH_HINT = " After @ comes a hash of the scoring plugin's text. Any edit changes it."


def rules_signature(rules: Rules) -> str:
    """Returns the rules as text that is the same on any machine, with a plugin as `name@hash`."""
    settings = {"players": rules.players} | rules.differences()
    for key in ("max_hands", "target", "finish") if rules.hands else ("max_hands",):
        settings.pop(key, None)  # these do not affect how to play
    if plugin := plugin_of(rules):
        settings["scoring"] = f"{plugin.name}@{plugin.text_hash[:8]}"
    return settings_text(settings)


def usual_judge(rules: Rules) -> str:
    """Names `expert`, or `counter` under rules that reverse what `expert` has learned."""
    shown = rules.as_view()
    is_unsuited = shown.negative_points or (shown.teams and not shown.trumps_called)
    return "counter" if is_unsuited else "expert"


def player_with(weights: str, label: str, calls: bool) -> Plugin:
    """Returns a learned player that has these weights and no file."""
    return Plugin(label, "trained", True, {}, "trained", "", {}, weights=weights, calls=calls)


def _listed(signatures: Iterable[str]) -> str:
    distinct = [x if "," in x else f"standard,{x}" for x in dict.fromkeys(signatures)]
    if len(distinct) > _MOST_NAMED:
        distinct[_MOST_NAMED:] = [f"{len(distinct) - _MOST_NAMED} more"]
    return "; ".join(distinct)


def _network_key(signature: str) -> tuple[str, bool]:
    """Returns what picks one of a player's networks: the size, and whether teams call trumps."""
    return signature.partition(",")[0], "teams=" in signature and "trumps=called" in signature


def unlearned_rules(bots: Sequence[Plugin], played: Iterable[Rules]) -> list[str]:
    """Returns a warning for each learned player that plays under rules which it did not learn."""
    # A player that is entered several times gets one warning, under its first label.
    learners = {(bot.file, bot.name): bot for bot in reversed(bots) if bot.learned}
    signatures = list(map(rules_signature, played)) if learners else []
    warnings = []
    for bot in reversed(learners.values()):
        learned = bot.learned
        if others := [rules for rules in signatures if rules not in learned]:
            keys = set(map(_network_key, others))
            nearest = [rules for rules in learned if _network_key(rules) in keys] or learned
            warning = (
                f"{bot.title} learned other rules ({_listed(nearest)}) than it plays here "
                f"({_listed(others)}), and has not adapted. `omi-sim train` makes a player for "
                "these rules."
            )
            if any("@" in rules for rules in learned):
                warning += _HASH_HINT
            warnings.append(warning)
    return warnings


def networks_of(definition: object) -> "tuple[Network, ...] | None":
    """Returns the weights in the file of a bot's function, if it has any."""
    from omi_sim.learning.network import Network

    networks = getattr(definition, "__globals__", {}).get("NETWORKS")
    is_learned = isinstance(networks, tuple) and all(isinstance(x, Network) for x in networks)
    return networks if is_learned else None


def network_of(bot: Plugin, rules: Rules) -> "Network":
    """Returns the weights with which a learned player plays under these rules."""
    from omi_sim.learning.network import network_for

    if not (networks := networks_of(bot.load()[0]) if bot.learned else None):
        raise InputError(
            f"{bot.title} is not a learned player, so there are no weights to start from. Name "
            "expert or a file that `omi-sim train` wrote; to learn to beat a bot, use --against"
        )
    return network_for(rules.as_view(), networks)
