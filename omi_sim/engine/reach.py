"""Finds rules under which no score can reach the target, however well a side plays."""

from omi_sim.cards import each
from omi_sim.engine.scores import has_target, tokens_for
from omi_sim.engine.state import AWARDS
from omi_sim.engine.step import plays_in_a_hand
from omi_sim.game.rules import Rules
from omi_sim.game.view import RulesView

_ADVICE = "Give the game a fixed number of hands, as in hands=7."


def _most_in_a_hand(rules: RulesView, with_sweep: bool) -> int:
    """Returns a bound on what a hand can add to a score: that of the best cards in any tricks."""
    if rules.tokens:
        most = max(tokens_for(rules, award) for award in range(len(AWARDS)))
        return max(most, rules.tie_tokens)
    plays = plays_in_a_hand(rules)
    tricks, missing = -(-plays // rules.players), -plays % rules.players  # from the last trick
    cards = sorted((rules.card_points[card] for card in each(rules.deck_cards)), reverse=True)
    # Under `finish=trick`, the game may end before the tricks that the side loses.
    penalty = 0 if rules.finish_trick else rules.lost_trick_penalty
    sweep = rules.hand_size if rules.sweep_first or rules.sweep_any else tricks

    def most_from(won: int) -> int:
        for_cards = max(sum(cards[: won * rules.players - short]) for short in (0, missing))
        bonuses = max(rules.last_trick_bonus, 0) + (
            rules.sweep_bonus if with_sweep and won >= sweep else 0
        )
        lost = max(tricks - won - bool(missing), 0)
        return won * rules.trick_points + for_cards + bonuses - lost * penalty

    return max(0, *map(most_from, range(1, tricks + 1)))


def on_target_out_of_reach(rules: Rules, name: str = "these rules") -> list[str]:
    """Returns a warning if the target cannot be reached. What a plugin pays cannot be known."""
    view = rules.as_view()
    if rules.scoring or not has_target(view):
        return []
    goal = f"the target of {rules.target:,}"
    if _most_in_a_hand(view, with_sweep=True) * rules.max_hands < rules.target:
        limit = f" within max_hands={rules.max_hands}" if _most_in_a_hand(view, True) else ""
        return [
            f"under {name}, no score can ever reach {goal}{limit}, so no game can be won. {_ADVICE}"
        ]
    if not _most_in_a_hand(view, with_sweep=False):
        return [
            f"under {name}, no score can reach {goal} except by sweeps, which are rare. {_ADVICE}"
        ]
    return []
