"""Measures each bundled bot's strength, alone among others: `python -m benchmarks.strength`."""

import omi_sim

# Each row has the bot, its opponents, the number of players and the number of games.
ROWS = (
    ("counter", "random", 4, 200_000),
    ("counter", "greedy", 4, 200_000),
    ("pimc", "counter", 4, 4000),
    ("pimc", "counter", 2, 400),
    ("ismcts", "counter", 4, 2000),
    *((bot, other, 4, 240) for bot in ("pimc", "ismcts") for other in ("random", "greedy")),
    *((f"pimc,worlds={worlds}", "counter", 4, 2000) for worlds in (4, 32)),
    *((f"ismcts,iterations={iterations}", "counter", 4, 2000) for iterations in (10, 60)),
)
# These play the Sri Lankan game, as one team against another.
TEAM_ROWS = (
    ("greedy", "random", 4, 200_000),
    ("counter", "random", 4, 200_000),
    ("counter", "greedy", 4, 200_000),
    ("pimc", "counter", 4, 1000),
    ("ismcts", "counter", 4, 1000),
)


def show(rules: str, rows: tuple[tuple[str, str, int, int], ...]) -> None:
    print(rules)
    print("| Bot | Against | Players | Games | Wins, % | Points per hand | ms a game |")
    print("|---|---|---|---|---|---|---|")
    for bot, against, players, games in rows:
        result = omi_sim.tournament(bot, games, players, rules, against=against, seed=2, quiet=True)
        row, run = result.standings.iloc[0], result.to_dict()["run"]
        ends = (100 * row[f"win_rate{end}"] for end in ("", "_low", "_high"))
        wins = "{:.1f} ({:.1f} to {:.1f})".format(*ends)
        points = f"{row.points_per_hand:.2f} ± {row.points_per_hand_high - row.points_per_hand:.2f}"
        cost = f"{1000 * run['seconds'] * run['jobs'] / games:.2g}"
        cells = f"`{bot}`", f"`{against}`", players, f"{games:,}", wins, points, cost
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)


if __name__ == "__main__":
    show("standard", ROWS)
    show("sri-lankan", TEAM_ROWS)
