"""The study's tables. Each cell is a figure with its interval, ready for Markdown."""

import json
from collections.abc import Iterable
from typing import Any

import pandas as pd
from scipy import stats

from omi_sim.report.terminal.layout import number, span
from study import runs
from study.runs import DOUBLINGS, PENALTIES, RULINGS, SEARCH, SIZES

_RARE = 0.001


def cell(
    value: float, low: float, high: float, scale: int = 100, sign: str = "", places: int = 1
) -> str:
    return f"{number(scale * value, places, sign)} ({span(low, high, scale, places, sign)})"


def win_rate(row: Any) -> str:
    return cell(row.win_rate, row.win_rate_low, row.win_rate_high)


def standing(result: Any, bot: str) -> Any:
    return result.standings.set_index("bot").loc[bot]


def effect(result: Any, variant: str, metric: str, matched: bool = False, bot: str = "") -> Any:
    rows = result.effects.fillna({"bot": ""}).set_index(
        ["variant", "length_matched", "metric", "bot"]
    )
    return rows.loc[variant, matched, metric, bot]


def _scale(row: Any) -> dict[str, int]:
    plain = row.name[2] in ("hands_per_game", "lead_changes", "points_per_hand")
    return {"scale": 1, "places": 2} if plain else {}


def change(row: Any) -> str:
    return cell(row.difference, row.low, row.high, sign="+", **_scale(row))


def level(row: Any, side: str = "base") -> str:
    style = _scale(row) or (
        {"places": 3} if abs(row[side]) < _RARE and row.name[2] == "sweep_rate" else {}
    )
    return cell(row[side], row[f"{side}_low"], row[f"{side}_high"], **style)


def mean_of(values: Any, **style: Any) -> str:
    """For independent values, such as one from each block."""
    return cell(values.mean(), *stats.ttest_1samp(values, 0).confidence_interval(), **style)


def frame(corner: str, rows: dict[Any, Iterable[str]], columns: Iterable[Any]) -> pd.DataFrame:
    table = pd.DataFrame({key: list(cells) for key, cells in rows.items()}, index=list(columns)).T
    return table.rename_axis(corner).reset_index()


def fast_bots() -> pd.DataFrame:
    bots = "counter", "greedy", "lowest", "random"
    rows = {n: [win_rate(standing(runs.fast_bots(n), bot)) for bot in bots] for n in SIZES}
    return frame("players", rows, bots)


def search_bots() -> pd.DataFrame:
    bots = "pimc", "ismcts"
    rows = {
        n: [
            f"{100 / n:.1f}",
            *(win_rate(standing(runs.among_counters(bot, n), bot)) for bot in bots),
        ]
        for n in SIZES
    }
    return frame("players", rows, ["par", *bots])


def search_head_to_head() -> pd.DataFrame:
    rows = {
        n: [
            cell(
                *(getattr(runs.search_duel(n), key) for key in ("difference", "low", "high")),
                sign="+",
            )
        ]
        for n in SIZES
    }
    return frame("players", rows, ["pimc minus ismcts"])


_COMPETITION = {
    "hands_per_game": "hands",
    "skill": "skill",
    "margin": "margin",
    "comeback_rate": "comebacks",
    "lead_changes": "lead changes",
}


def _forms(result: Any, variants: Iterable[str]) -> pd.DataFrame:
    rows = {
        "standard": [level(effect(result, result.variants.variant[1], m)) for m in _COMPETITION]
    }
    for form in result.variants[result.variants.variant.isin(list(variants))].itertuples():
        name = form.variant + f", target {form.target}" * bool(form.length_matched)
        rows[name] = [
            change(effect(result, form.variant, m, form.length_matched)) for m in _COMPETITION
        ]
    return frame("rules", rows, _COMPETITION.values())


def doublings() -> pd.DataFrame:
    return _forms(runs.doublings(), DOUBLINGS)


def searched_doublings() -> pd.DataFrame:
    result = runs.searched_doublings()
    variants = list(result.variants.variant[1:])
    metrics = {"win_rate": "pimc", "hands_per_game": "", "margin": ""}
    rows = {
        "standard": [level(effect(result, variants[0], m, bot=bot)) for m, bot in metrics.items()]
    }
    for variant in variants:
        rows[variant] = [change(effect(result, variant, m, bot=bot)) for m, bot in metrics.items()]
    return frame("rules", rows, ["pimc's win rate", "hands", "margin"])


def penalty() -> pd.DataFrame:
    return _forms(runs.penalty(), ["penalty", "trick_points=12"])


def _hands_under(rules: str) -> pd.DataFrame:
    rows = []
    for line in (runs.searched_hands(rules).folder / "games.jsonl").read_text().splitlines():
        game = json.loads(line)
        (hand,), seat = game["hands"], game["seats"].index(SEARCH)
        plays = hand["plays"].split()
        won = [plays[4 * n : 4 * n + 4] for n, by in enumerate(hand["trick_winners"]) if by == seat]
        aces = sum(card[0] == "A" for trick in won for card in trick)
        rows.append(
            {"block": game["game"] // 4, "plays": hand["plays"], "tricks": len(won), "aces": aces}
        )
    return pd.DataFrame(rows)


def play_under_penalties() -> pd.DataFrame:
    standard, rows = _hands_under("standard"), {}
    for rules in ("penalty", "trick_points=12", "lost_trick_penalty=10"):
        hands = _hands_under(rules)
        changes = hands[["tricks", "aces"]] - standard[["tricks", "aces"]]
        blocks = changes.assign(other=hands.plays != standard.plays).groupby(hands.block).mean()
        rows[rules] = [
            mean_of(blocks.other),
            *(mean_of(blocks[name], scale=1, places=3, sign="+") for name in ("tricks", "aces")),
        ]
    return frame("rules", rows, ["hands played otherwise, %", "its tricks", "its aces"])


def hands_that_a_penalty_plays_unlike_dearer_tricks() -> int:
    return int((_hands_under("penalty").plays != _hands_under("trick_points=12").plays).sum())


def unfinished(players: int, amount: int) -> tuple[float, float, float]:
    """Each of these games has shuffles of its own, so the exact binomial interval holds."""
    result = runs.endless(players, amount)
    return result.unfinished / result.games, *stats.binomtest(
        result.unfinished, result.games
    ).proportion_ci()


def endless() -> pd.DataFrame:
    rows = {}
    for players in SIZES:
        first = next(amount for amount in PENALTIES if unfinished(players, amount)[0] > 0.01)
        tricks = -(-52 // players)
        rows[players] = [
            f"{(10 * tricks + 100) / (52 - tricks):.1f}",
            str(first),
            *(cell(*unfinished(players, amount)) for amount in (first - 1, first, first + 1)),
        ]
    columns = [
        "break-even penalty",
        "first to stall",
        "unfinished at one less",
        "at it",
        "at one more",
    ]
    return frame("players", rows, columns)


def _above_par(players: int, leftover: str, seat: int) -> str:
    row = runs.equal_seats(players, leftover).seats.iloc[seat]
    ends = (row[name] - 1 / players for name in ("win_rate", "win_rate_low", "win_rate_high"))
    return cell(*ends, sign="+", places=2)


def points_by_seat(bot: str, players: int, leftover: str, games: int) -> pd.DataFrame:
    """Each hand's points less their mean, with a column for each seat from the dealer."""
    rows = pd.read_csv(runs.single_hands(bot, players, leftover, games).folder / "games.csv")
    rows["place"] = (rows.seat - rows.first_dealer) % players
    points = rows.pivot(index="game", columns="place", values="score")
    return points.sub(points.mean(axis=1), axis=0)


def first_lead() -> pd.DataFrame:
    rows = {}
    for players in SIZES:
        for leftover in ("play", "aside") if 52 % players else ("play",):
            points = points_by_seat("counter", players, leftover, 200_000)
            rows[f"{players}" + ", leftover aside" * (leftover == "aside")] = [
                *(mean_of(points[place], scale=1, places=2, sign="+") for place in (1, 0)),
                *(_above_par(players, leftover, seat) for seat in (1, 0)),
            ]
    return frame(
        "players",
        rows,
        ["leader's points", "dealer's points", "first leader's wins", "first dealer's wins"],
    )


def searched_first_lead() -> str:
    return mean_of(points_by_seat(SEARCH, 4, "play", 4000)[1], scale=1, sign="+")


def sweeps() -> pd.DataFrame:
    rows = {}
    for players in SIZES:
        first, some = (
            effect(runs.rulings(players), f"sweep={s}", "sweep_rate") for s in ("first", "any")
        )
        rows[players] = [level(first), level(first, "value"), level(some, "value")]
    return frame("players", rows, ["sweep=all", "sweep=first", "sweep=any"])


def rulings() -> pd.DataFrame:
    rows = {}
    for ruling in RULINGS:
        players = 5 if ruling == "leftover=aside" else 4  # at four it changes nothing
        skill, lead = (
            effect(runs.rulings(players), ruling, m) for m in ("skill", "first_lead_advantage")
        )
        reordered = [
            n
            for n in SIZES
            if runs.rulings(n).variants.set_index("variant").ranking_changed[ruling]
        ]
        rows[ruling + f", {players} players" * (players != 4)] = [
            change(skill),
            change(lead),
            ", ".join(map(str, reordered)) or "none",
        ]
    return frame(
        "ruling", rows, ["skill", "first-lead advantage", "table sizes with a new ranking"]
    )


def doublings_under_rulings() -> pd.DataFrame:
    rows = {
        ruling: [
            *(
                change(effect(runs.doublings(ruling), variant, "skill", True))
                for variant in DOUBLINGS[:2]
            ),
            win_rate(standing(runs.searched_ruling(ruling), SEARCH)),
        ]
        for ruling in ("standard", *RULINGS)
        if ruling != "leftover=aside"
    }
    return frame(
        "ruling", rows, ["skill, double-aces", "skill, double-tricks", "pimc among counters"]
    )
