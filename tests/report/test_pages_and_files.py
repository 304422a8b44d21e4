import csv
import html
import re
import shlex
from html.parser import HTMLParser
from pathlib import Path

import pandas as pd
import pytest

import omi_sim
from tests.helpers import cli, cli_json, read_lines, without_run

LABELS = ["<b>x", "@SUM(1)", "$a_{", "[red]", "NA", "ඕමි", "_x$y$", '=1+1,"q']
BOTS = dict.fromkeys(LABELS, "random")


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.links, self.chart_texts = [], [], []
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name.endswith(("href", "src"))]

    def handle_data(self, data):
        if self.tags and self.tags[-1] == "text":
            self.chart_texts.append(data)


def test_labels_stay_text_everywhere():
    result = omi_sim.tournament(BOTS, 400, seed=1, out="run", html=True, per_game="games.csv")
    page = Page(Path("run/report.html").read_text(encoding="utf-8"))
    assert "b" not in page.tags
    assert set(LABELS) <= set(page.chart_texts)
    assert set(LABELS) == set(omi_sim.load("run").standings.bot)
    assert all(f"  {label}  " in str(result) for label in LABELS)
    for file in ("run/standings.csv", "games.csv"):
        with Path(file).open(encoding="utf-8-sig", newline="") as opened:
            cells = {row["bot"] for row in csv.DictReader(opened)}
        assert cells == {"'" * (label[0] in "@=") + label for label in LABELS}
        assert Path(file).read_bytes().startswith(b"\xef\xbb\xbf")


@pytest.mark.parametrize(
    ("words", "figure"),
    [
        ("tournament a=greedy random --against lowest --rules penalty", "Head to head"),
        ("tournament random --rules max_hands=1", "Game length"),
        ("duel counter greedy --tolerance 3%", "narrowing"),
        ("compare double-aces max_hands=1 players=3 --pilot-games 40", "What double-aces changes"),
        ("compare --vary led_ace=low,high,free --bot greedy --pilot-games 40", "against led_ace"),
        ("compare --vary ace_points=0,50 --vary draw=true,false --pilot-games 40", "equal length"),
    ],
)
def test_a_page_stands_alone_and_ends_with_its_command(words, figure):
    report = cli_json(*words.split(), "--games", 40, "--out", "run", "--html")
    source = Path("run/report.html").read_text(encoding="utf-8")
    page = Page(source)
    assert all(link.startswith("#") for link in page.links)
    assert not {"script", "link", "img"} & set(page.tags)
    assert figure in source
    assert html.escape(omi_sim.load("run").findings[0]) in source.partition("<svg")[0]
    command = html.unescape(re.findall(r"<pre>omi-sim (.*)</pre>", source)[-1])
    assert without_run(cli_json(*shlex.split(command))) == without_run(report)
    Path("run/report.html").unlink()
    assert cli("report", "run").stdout.endswith("report.html\n")
    assert Path("run/report.html").read_text(encoding="utf-8") == source


def test_a_notebook_gets_html_and_the_same_figures():
    result = omi_sim.tournament(games=40)
    assert Page(result._repr_html_()).tags.count("svg") == len(result.figures()) == 7
    result.figures()["win_rates"].savefig("win_rates.png")
    assert Path("win_rates.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("file", ["games.csv", "games.parquet"])
def test_per_game_rows_match_the_transcripts(file):
    omi_sim.compare(
        "penalty", games=30, players=3, pilot_games=30, per_game=file, transcripts="t.jsonl"
    )
    rows = pd.read_csv(file) if file.endswith("csv") else pd.read_parquet(file)
    expected = [
        (
            game["variant"],
            game["length_matched"],
            game["game"],
            seat,
            bot,
            game["scores"][seat],
            game["winner"] == seat,
            len(game["hands"]),
        )
        for game in read_lines("t.jsonl")
        for seat, bot in enumerate(game["seats"])
    ]
    columns = ["variant", "length_matched", "game", "seat", "bot", "score", "won", "hands"]
    assert list(rows[columns].itertuples(index=False, name=None)) == expected
    assert rows.filter(like="_points").sum(axis=1).equals(rows.score)


def test_extending_a_run_renews_its_page():
    omi_sim.tournament("random", 40, out="run", html=True)
    omi_sim.resume("run", 80)
    assert "--games 80" in Path("run/report.html").read_text(encoding="utf-8")
