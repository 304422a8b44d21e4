"""States the study's conclusions. Each function asserts its claims, then returns their text.

`text.md` has only the questions and the method, so no conclusion can outlive its numbers. A
verdict needs both of a quality's measures to agree, in all of its line-ups.
"""

from study.results import (
    CLOSENESS,
    COMEBACKS,
    EQUALS,
    FAIRNESS,
    GAP,
    LENGTH,
    RELEARNING,
    SKILL,
    Quality,
    Results,
    Rule,
    table,
)
from study.runs import (
    ANNOUNCED,
    CATCH_UP,
    CHEAP_ACES,
    DOUBLINGS,
    HOUSE_RULES,
    NO_CALL,
    NO_PILING,
    PENALTIES,
    RULINGS,
    TRUMPS,
    UNDERDOG,
)


def _in_both_forms(results: Results, comparison: str, variants: tuple[str, ...]) -> str:
    rows = [(f"`{name}`", results.of(comparison, name)) for name in variants]
    matched = ((name, results.of(comparison, name, True)) for name in variants)
    return table([*rows, *((f"`{name}`, target {x.target}", x) for name, x in matched)])


# Doubling


def doubling_table(results: Results) -> str:
    return _in_both_forms(results, "doublings", DOUBLINGS)


def doubling_as_printed(results: Results) -> str:
    both = results.of("doublings", "double-points")
    assert [both.verdict(each) for each in (LENGTH, SKILL, CLOSENESS)] == ["less"] * 3
    assert both.verdict(COMEBACKS) == "depends"
    in_tricks = both.row("margin_in_tricks")
    assert in_tricks.high < 0
    return (
        f"**No.** With aces and tricks both doubled, a game goes {both.from_to('cards_per_game')} "
        "cards, skill counts for less, and games are less close: the winner pulls ahead for good "
        f"earlier, and the final gap grows {both.from_to('score_gap')} of the winner's score. "
        f"Counted in tricks, the margin does shrink, from {in_tricks.base:.1f} to "
        f"{in_tricks.value:.1f}, since a shorter game has fewer tricks to win by. "
        "Whether there is more drama depends on the measure. Turnarounds in the last hand go "
        f"{both.from_to('turnaround_rate')}, but comebacks from half time "
        f"{both.from_to('comeback_rate')}."
    )


def doubling_at_equal_length(results: Results) -> str:
    aces, tricks, both = (results.of("doublings", name, True) for name in DOUBLINGS)
    assert both.stays_within(2.5, SKILL, CLOSENESS, COMEBACKS)
    assert (tricks.verdict(SKILL), tricks.verdict(GAP)) == ("more", "less")
    assert aces.verdict(GAP) == "more"
    assert aces.verdict(SKILL.among("weaker", "random", "slips")) == "less"
    assert aces.verdict(SKILL.among("trained_slips")) == "unclear"
    return (
        "**These changes come from the shorter game.** With the target doubled too, skill, "
        "closeness and comebacks move by under 2.5 percentage points, if at all. At equal length, "
        "doubled tricks make skill count a little more and narrow the final gap. Doubled aces "
        "widen it. They lower skill for the fixed bots, but for trained players that is unclear."
    )


# Penalties


def penalty_table(results: Results) -> str:
    return _in_both_forms(results, "penalties", PENALTIES)


def penalty_adds_no_strategy(results: Results) -> str:
    assert all(results.of("penalties", name).stays_within(1, RELEARNING) for name in PENALTIES)
    ace_high = results.of("rulings", "led_ace=high")
    assert ace_high.verdict(RELEARNING) == "more"
    return (
        "**None that these players can find.** With a penalty of 2 or 4, relearning is worth under "
        f"one percentage point. For scale, it is worth {ace_high.points('relearning')} when a led "
        "ace ranks high."
    )


def penalty_lengthens(results: Results) -> str:
    for name in PENALTIES:
        given, matched = (results.of("penalties", name, form) for form in (False, True))
        assert given.verdict(LENGTH) == given.verdict(SKILL) == "more"
        assert given.exceeds(matched, SKILL)
    five, six = (results.of("endless", f"lost_trick_penalty={n}") for n in (5, 6))
    endless = six.row("hands_per_game", "equals").unfinished
    assert five.changes.unfinished.max() == 0
    assert endless > 0.05
    return (
        "A penalty makes the game longer, and skill then counts for more. At equal length that "
        f"gain shrinks. With a penalty of 5, all games still ended. With 6, {endless:.0%} of those "
        "among `counter`s had no winner after 200 hands."
    )


# Rulings


def _rulings(results: Results) -> dict[str, Rule]:
    four = {name: results.of("rulings", name) for name in RULINGS}
    return four | {"leftover=aside": results.of("leftover", "leftover=aside")}


def rulings_table(results: Results) -> str:
    *four, (name, five) = ((f"`{name}`", rule) for name, rule in _rulings(results).items())
    return table([*four, (f"{name}, against five players' standard", five)])


def the_led_ace_matters_most(results: Results) -> str:
    others = _rulings(results)
    for rule in [others.pop(name) for name in ("led_ace=high", "led_ace=free")]:
        assert rule.verdict(SKILL) == "less"
        assert all(rule.exceeds(other, RELEARNING) for other in others.values())
        assert all(other.exceeds(rule, SKILL) for other in others.values())
    return (
        "**The led ace matters most.** If it wins its trick, as under `high` and `free`, there is "
        "more to relearn than under any other ruling, and more skill is lost."
    )


def the_other_rulings(results: Results) -> str:
    rules = _rulings(results)
    sweep, finish, leftover, first = (
        rules[name] for name in ("sweep=any", "finish=trick", "leftover=aside", "sweep=first")
    )
    assert sweep.verdict(LENGTH) == sweep.verdict(CLOSENESS) == "less"
    assert sweep.verdict(SKILL) == finish.verdict(CLOSENESS) == "depends"
    assert leftover.verdict(LENGTH) == leftover.verdict(CLOSENESS) == "more"
    assert first.stays_within(2.5, SKILL, CLOSENESS, COMEBACKS, RELEARNING)
    assert all(rule.stays_within(2.5, FAIRNESS) for rule in rules.values())
    return (
        "`sweep=any` makes games shorter and less close, and its effect on skill depends on the "
        "players. `leftover=aside` makes them longer and closer. Whether `finish=trick` makes them "
        "closer depends on the measure. `sweep=first` changes little. No ruling moves the seats' "
        "chances apart by 2.5 percentage points."
    )


# House rules


def _house_rules(results: Results) -> dict[str, Rule]:
    return {name: results.of("house rules", name, True) for name in HOUSE_RULES}


def house_rules_table(results: Results) -> str:
    rules = _house_rules(results).items()
    return table((f"`{name.rpartition('/')[2]}`, target {x.target}", x) for name, x in rules)


def cheaper_aces_improve_it_most(results: Results) -> str:
    def improves(rule: Rule) -> bool:
        return rule.verdict(SKILL) == rule.verdict(CLOSENESS) == "more"

    rules, again = _house_rules(results), results.of("second opinion", CHEAP_ACES, True)
    assert [name for name, rule in rules.items() if improves(rule)] == [CHEAP_ACES]
    assert improves(again)
    best = rules[CHEAP_ACES]
    for rule in (best, again):
        assert rule.verdict(Quality({"comeback_rate": 1, "lead_changes": 1})) == "less"
        assert rule.stays_within(4, SKILL.among("trained_slips"), CLOSENESS)
    return (
        f"**Aces at 10 points, to a target of {best.target}.** Of these six, it alone raises both "
        "skill and suspense, and narrows the final gap. It did so again with other shuffles and "
        "other trainings. For trained players the gains are small, and they have a price: "
        "comebacks and changes of lead get rarer."
    )


def other_tastes(results: Results) -> str:
    def leads_on(quality: Quality, name: str) -> bool:
        return all(rules[name].exceeds(rules[other], quality) for other in rules if other != name)

    rules = _house_rules(results)
    assert leads_on(COMEBACKS, CATCH_UP)
    assert leads_on(CLOSENESS, CATCH_UP)
    assert leads_on(RELEARNING, TRUMPS)
    assert rules[CATCH_UP].verdict(SKILL) == rules[TRUMPS].verdict(SKILL) == "less"
    return (
        "For the closest games and the most comebacks, let whoever is last score double. For the "
        "most to learn, add trumps. Both cost skill."
    )


# Catching up


def a_strong_catch_up_rule_can_be_abused(results: Results) -> str:
    def sandbagger_wins(rule: str, level: str = "value") -> str:
        edge = getattr(results.of("sandbagging", rule).row("skill", "weaker"), level)
        return f"{0.25 + 0.75 * edge:.0%}"

    for name, pays in ((CATCH_UP, False), (UNDERDOG, True)):
        thrown, trained = results.of("sandbagging", name), results.of("catch-up", name)
        edge, ahead = (thrown.row(metric, "weaker") for metric in SKILL.measures)
        starts = (trained.row("last_starter_wins", line_up) for line_up in EQUALS)
        # Each of these has the two ends of an interval, and then par.
        figures = [
            (edge.value_low, edge.value_high, 0),
            (ahead.base + ahead.low, ahead.base + ahead.high, 0.5),
            *((row.value_low, row.value_high, 0.25) for row in starts),
        ]
        assert all(low > par if pays else high < par for low, high, par in figures)
    mild, strong = (results.of("catch-up", name) for name in (CATCH_UP, UNDERDOG))
    assert strong.verdict(RELEARNING) == "more"
    assert mild.stays_within(1.5, RELEARNING)
    return (
        "**It depends on the rule.** A copy of `counter` that loses the first hand on purpose "
        "wins "
        f"{sandbagger_wins(UNDERDOG, 'base')} of standard games among `counter`s, where par is "
        f"25%. Under `catch_up.py` it wins {sandbagger_wins(CATCH_UP)}, so that abuse does not "
        f"pay. Under `underdog.py` it wins {sandbagger_wins(UNDERDOG)}, so there it pays. Trained "
        "players show a similar pattern: whoever is last after one hand wins "
        f"{mild.row('last_starter_wins').value:.0%} of games under the first rule and "
        f"{strong.row('last_starter_wins').value:.0%} under the second. Relearning is worth less "
        f"than 1.5 percentage points under the first, and {strong.points('relearning')} under the "
        "second."
    )


# The Sri Lankan game


def sri_lankan_table(results: Results) -> str:
    names = NO_CALL, ANNOUNCED, NO_PILING
    return table(((f"`{name}`", results.of("sri-lankan", name)) for name in names), "sri-lankan")


def the_call(results: Results) -> str:
    fixed = results.of("sri-lankan", NO_CALL)
    assert fixed.verdict(Quality({"leaders_win": 1, "leaders_tricks": 1})) == "less"
    assert fixed.verdict(SKILL) == fixed.verdict(LENGTH) == "less"
    return (
        f"**Calling trumps is worth {-fixed.row('leaders_tricks').difference:.1f} tricks a hand** "
        "to the team that leads first. If spades are always trumps, that team's share of the hands "
        f"goes {fixed.from_to('leaders_win')}. Games are then shorter, and skill counts for less."
    )


def the_announced_kapothi(results: Results) -> str:
    rule = results.of("sri-lankan", ANNOUNCED)
    assert all(rule.row("announced", line_up).value_high < 0.02 for line_up in EQUALS)
    assert rule.verdict(LENGTH) == rule.verdict(RELEARNING) == "more"
    assert rule.verdict(SKILL) == "depends"
    return (
        "**An announced Kapothi** comes in under 2% of hands, and makes games a little longer. Its "
        "effect on skill depends on the players. Its large figure for relearning is against "
        "players who have never had that choice."
    )


def piling_ties(results: Results) -> str:
    once = results.of("sri-lankan", NO_PILING)
    assert (once.verdict(LENGTH), once.verdict(GAP)) == ("more", "less")
    assert once.stays_within(3, SKILL, COMEBACKS)
    return (
        f"**Piling ties** is worth little. Without it, a game goes {once.from_to('cards_per_game')}"
        " cards, the final gap is smaller, and skill and comebacks move by under 3 percentage "
        "points."
    )
