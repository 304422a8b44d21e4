"""States the study's conclusions.

Each function asserts its claims, then returns their text.

`text.md` has only the questions and the method, so no conclusion can outlive its numbers.
"""

from study.results import SKILL, Results, Rule
from study.runs import CATCH_UP, CHEAP_ACES, DOUBLINGS, HOUSE_RULES, PENALTIES, RULINGS, TRUMPS


def _in_both_forms(results: Results, comparison: str, variants: tuple[str, ...]) -> str:
    rows = [(f"`{name}`", results.of(comparison, name)) for name in variants]
    matched = ((name, results.of(comparison, name, True)) for name in variants)
    return results.table([*rows, *((f"`{name}`, target {x.target}", x) for name, x in matched)])


def doubling_table(results: Results) -> str:
    return _in_both_forms(results, "doublings", DOUBLINGS)


def doubling_as_printed(results: Results) -> str:
    for rule in (results.of("doublings", name) for name in DOUBLINGS):
        assert rule.goes("lower", "hands_per_game")
        assert rule.goes("lower", "margin_in_tricks")
        assert rule.goes("higher", "turnaround_rate")
        assert rule.goes("lower", "skill", "trained_slips", "slips", "random")
    both = results.of("doublings", "double-points")
    assert both.goes("lower", "skill")
    return (
        "**As printed, yes: finishes are closer, but at the price of skill.** Every doubling "
        "shortens the game, narrows the margin in tricks, and makes a turnaround in the last hand "
        "commoner, for trained players and for `counter` alike. With both doubled, the margin goes "
        f"{both.from_to('margin_in_tricks')} tricks and turnarounds "
        f"{both.from_to('turnaround_rate')}, while skill falls in all four line-ups."
    )


def doubling_by_other_metrics(results: Results) -> str:
    both = results.of("doublings", "double-points")
    assert both.goes("higher", "margin", "trained_equals", "equals", "mixed")
    assert both.goes("lower", "lead_changes")
    assert both.goes("lower", "comeback_rate")
    assert both.goes("higher", "comeback_rate", "mixed")
    return (
        "Other metrics point the other way. With both doubled, the margin grows as a share of the "
        "target, and the lead changes less often in so short a game. Comebacks from half time get "
        "rarer among equals, and commoner only at tables of unequal bots."
    )


def doubling_at_equal_length(results: Results) -> str:
    aces, tricks, both = (results.of("doublings", name, True) for name in DOUBLINGS)
    assert both.goes("equivalent", "margin_in_tricks")
    assert both.stays_within(1.5, "turnaround_rate")
    assert both.stays_within(1.5, "skill")
    assert aces.goes("lower", "skill")
    assert aces.goes("higher", "margin_in_tricks")
    assert tricks.goes("higher", "skill", "trained_slips", "weaker")
    assert tricks.answer("skill") == "higher"
    assert tricks.goes("lower", "margin_in_tricks")
    for rule in (aces, tricks):
        assert abs(rule.row("skill", "weaker").difference) > 4 * abs(rule.row("skill").difference)
    return (
        "**It is the shorter game that does it.** At equal length, doubling both leaves the margin "
        "as it is, and moves skill and turnarounds by under 1.5 points. What is left is the worth "
        "of an ace against a trick. Dearer aces give wider wins and less skill, and dearer tricks "
        "the reverse. How much depends on the players: double aces takes "
        f"{aces.points('skill', 'weaker')} points off `counter`'s edge over `greedy`, and "
        f"{aces.points('skill')} off a trained player's edge over its slipping copies."
    )


def penalty_table(results: Results) -> str:
    return _in_both_forms(results, "penalties", PENALTIES)


def penalty_adds_no_strategy(results: Results) -> str:
    for name in PENALTIES:
        assert results.of("penalties", name).goes("equivalent", "relearning")
        assert results.of("penalties", name, True).row("relearning").high < 0.01
    ace_high = results.of("rulings", "led_ace=high")
    assert ace_high.row("relearning").low > 0.05
    return (
        "**No new strategy that these players can find.** A player trained under a penalty of 2 or "
        "4 gains under one point of win rate among players who have never met it. The same test "
        f"finds {ace_high.points('relearning')} points when a led ace ranks high."
    )


def penalty_lengthens(results: Results) -> str:
    for name in PENALTIES:
        given, matched = (results.of("penalties", name, form) for form in (False, True))
        assert given.goes("higher", "hands_per_game")
        assert given.goes("higher", "skill")
        assert given.goes("higher", "margin_in_tricks")
        assert given.goes("lower", "turnaround_rate")
        assert matched.row("skill").high < given.row("skill").low
    five, six = (results.of("endless", f"lost_trick_penalty={n}") for n in (5, 6))
    endless = six.row("hands_per_game", "equals").unfinished
    assert five.changes.unfinished.max() == 0
    assert endless > 0.05
    return (
        "A penalty makes the game longer, with wider wins, fewer turnarounds and more skill. Some "
        "of that skill is the length, and goes at the matched target. At 5 points a trick, all "
        f"games still ended. At 6, {endless:.0%} of those among `counter`s had no winner after 200 "
        "hands."
    )


def _rulings(results: Results) -> dict[str, Rule]:
    four = {name: results.of("rulings", name) for name in RULINGS}
    return four | {"leftover=aside": results.of("leftover", "leftover=aside")}


def rulings_table(results: Results) -> str:
    *four, (name, five) = ((f"`{name}`", rule) for name, rule in _rulings(results).items())
    return results.table([*four, (f"{name}, against five players' standard", five)])


def the_led_ace_matters_most(results: Results) -> str:
    others = _rulings(results)
    aces = [others.pop(name) for name in ("led_ace=high", "led_ace=free")]
    for rule in aces:
        assert rule.goes("lower", "skill")
        assert all(
            rule.row("relearning").low > 2 * x.row("relearning").high for x in others.values()
        )
        assert all(rule.row("skill").high < x.row("skill").low for x in others.values())
    return (
        "**The led ace matters most.** If it wins its trick, good play changes far more than under "
        "any other ruling, and skill falls in all four line-ups: by "
        f"{aces[0].points('skill')} points for trained players."
    )


def the_other_rulings(results: Results) -> str:
    rules = _rulings(results)
    sweep, finish, leftover, first = (
        rules[name] for name in ("sweep=any", "finish=trick", "leftover=aside", "sweep=first")
    )
    assert sweep.goes("lower", "hands_per_game")
    assert sweep.goes("higher", "margin_in_tricks")
    assert sweep.answer("skill") == "depends"
    assert sweep.goes("higher", "skill", "weaker")
    assert sweep.goes("lower", "skill", "trained_slips")
    assert finish.goes("lower", "turnaround_rate")
    assert leftover.goes("higher", "hands_per_game")
    assert leftover.goes("lower", "margin_in_tricks")
    assert all(first.stays_within(1.5, x) for x in ("skill", "turnaround_rate", "relearning"))
    assert not any(rule.answers.ranking_changed.any() for rule in rules.values())
    assert all(rule.stays_within(1.5, "first_lead_advantage") for rule in rules.values())
    return (
        "- `sweep=any` shortens the game and widens wins. Its effect on skill depends on the "
        "players: up for `counter` among `greedy`, and down for trained players.\n"
        "- `finish=trick` makes turnarounds rarer.\n"
        "- `leftover=aside` makes five-player games longer and closer.\n"
        "- `sweep=first` moves skill, turnarounds and relearning by under 1.5 points.\n"
        "- No ruling moves the worth of the first lead by 1.5 points, or is seen to change the "
        "fast bots' ranking."
    )


def _house_rules(results: Results) -> dict[str, Rule]:
    return {name: results.of("house rules", name, True) for name in HOUSE_RULES}


def house_rules_table(results: Results) -> str:
    rules = _house_rules(results).items()
    return results.table(
        (f"`{name.rpartition('/')[2]}`, target {x.target}", x) for name, x in rules
    )


def cheaper_aces_improve_it_most(results: Results) -> str:
    def improves(rule: Rule) -> bool:
        return (rule.answer("skill"), rule.answer("closeness")) == ("higher", "lower")

    rules, again = _house_rules(results), results.of("second opinion", CHEAP_ACES, True)
    assert [name for name, rule in rules.items() if improves(rule)] == [CHEAP_ACES]
    assert improves(again)
    assert improves(results.of("doublings", "double-tricks", True))
    for rule in (rules[CHEAP_ACES], again):
        assert rule.goes("higher", "turnaround_rate")
        assert rule.goes("lower", "comeback_rate")
    best = rules[CHEAP_ACES]
    assert best.row("skill").high < 0.04
    return (
        f"**Aces at 10 points, to a target of {best.target}.** Of these six, it alone gives both "
        "more skill and closer finishes, and it did so again with other shuffles and other "
        f"trainings. The gain is modest: {best.points('skill')} points of skill for trained "
        f"players, and turnarounds {best.from_to('turnaround_rate')}. Comebacks from half time get "
        "a little rarer. Double tricks at equal length is nearly this rule, and passes too."
    )


def other_tastes(results: Results) -> str:
    def leads_on(metric: str, name: str) -> bool:
        others = (rule for other, rule in rules.items() if other != name)
        return all(rules[name].row(metric).low > rule.row(metric).high for rule in others)

    rules = _house_rules(results)
    assert leads_on("comeback_rate", CATCH_UP)
    assert leads_on("turnaround_rate", CATCH_UP)
    assert leads_on("relearning", TRUMPS)
    assert all(rules[name].goes("lower", "skill", *SKILL) for name in (CATCH_UP, TRUMPS))
    return (
        "For drama, let whoever is last score double: comebacks go "
        f"{rules[CATCH_UP].from_to('comeback_rate')}. For something new to learn, add trumps: "
        f"relearning is worth {rules[TRUMPS].points('relearning')} points. Both cost skill in all "
        "four line-ups."
    )
