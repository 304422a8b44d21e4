import csv
import html
import io
import re
import shlex
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote

import pandas as pd
import pytest

import omi_sim
from omi_sim.game.rules import Rules
from omi_sim.metrics.panel import PANEL_METRICS
from omi_sim.metrics.standard import METRICS
from omi_sim.render.canvas import Chart
from tests.helpers import ROOT, cli, cli_json, read_lines, without_run, write_bot

LABELS = ["<b>x", "@SUM(1)", "$a_{", "[red]", "NA", "ඕමි", "_x$y$", '=1+1,"q']
# A spreadsheet would run a cell that starts with @ or =, so such a label gets a quote in front.
IN_CSV = {f"'{label}" if label[0] in "@=" else label for label in LABELS}
BOTS = dict.fromkeys(LABELS, "random")


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.links, self.chart_texts = [], [], []
        self.ids = set()
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.ids.add(dict(attributes).get("id"))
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
        assert cells == IN_CSV
        assert Path(file).read_bytes().startswith(b"\xef\xbb\xbf")


@pytest.mark.parametrize(
    ("words", "figure"),
    [
        ("tournament a=greedy random --against lowest --rules penalty", "Head to head"),
        ("tournament random --rules max_hands=1", "Game length"),
        ("duel counter greedy --tolerance 3%", "the only look"),
        ("compare double-aces max_hands=1 players=3 --pilot-games 40", "What double-aces changes"),
        ("compare --vary led_ace=low,high,free --bot greedy --pilot-games 40", "against led_ace"),
        ("compare --vary ace_points=0,50 --vary draw=true,false --pilot-games 40", "equal length"),
    ],
)
def test_a_page_stands_alone_and_ends_with_its_command(words, figure, monkeypatch):
    if words.startswith("compare"):  # its many charts are slow to draw, so each is drawn only once
        draw, drawn = Chart.to_svg, {}

        def draw_once(chart):
            key = chart.title, chart.data.to_csv()
            return drawn.get(key) or drawn.setdefault(key, draw(chart))

        monkeypatch.setattr(Chart, "to_svg", draw_once)
    report = cli_json(*words.split(), "--games", 40, "--out", "run", "--html")
    source = Path("run/report.html").read_text(encoding="utf-8")
    page = Page(source)
    data = [link for link in page.links if not link.startswith("#")]
    assert [link.partition(";")[0] for link in data] == ["data:text/csv"] * page.tags.count("svg")
    assert {link[1:] for link in page.links if link not in data} <= page.ids
    assert not {"script", "link", "img"} & set(page.tags)
    assert figure in source
    assert html.escape(omi_sim.load("run").findings[0]) in source.partition("<svg")[0]
    command = html.unescape(re.findall(r"<pre>omi-sim (.*)</pre>", source)[-1])
    # Drawing is slow, so one more page checks both the repeated run and `report`.
    words_again = shlex.split(command)
    words_again.remove("--html")
    again = cli_json(*words_again, "--out", "again")
    assert without_run(again) == without_run(report)
    assert not Path("again/report.html").exists()
    assert cli("report", "again").stdout.endswith("report.html\n")
    assert Path("again/report.html").read_text(encoding="utf-8") == source


def test_a_charts_data_are_the_figures_that_it_draws():
    result = omi_sim.tournament(BOTS, 400, seed=1)
    links = [link for link in Page(result.to_html()).links if link.startswith("data:")]
    text = unquote(links[0].partition(",")[2]).removeprefix("\ufeff")
    data = pd.read_csv(io.StringIO(text), keep_default_na=False)
    assert list(data.win_rate) == pytest.approx(list(result.standings.win_rate))
    assert set(data.bot) == IN_CSV


@pytest.mark.usefixtures("no_charts")
def test_a_page_has_every_pair_of_30_bots_by_name():
    result = omi_sim.tournament({f"bot{n}": "random" for n in range(30)}, 8000, rules="target=1")
    table = result.to_html().rpartition(">Head to head: how often each")[2].partition("</table>")[0]
    header, *rows = (re.findall(r">([^<>]+)</(?:div|td)>", x) for x in table.split("<tr>")[1:])
    opponents = [cell.split()[-1] for cell in header[1:]]
    shown = {
        (row[0].split()[1], x): cell
        for row in rows
        for x, cell in zip(opponents, row[1:], strict=True)
    }
    assert len(result.head_to_head) == 30 * 29
    for row in result.head_to_head.itertuples():
        assert shown[row.bot, row.opponent] == f"{row.ahead_rate:.1%}"


def test_a_comparisons_page_explains_itself_and_drops_no_series():
    names = ["double-aces", "double-tricks", "penalty", "seven-tricks", "<i>"]
    variants = {name: name for name in names[:-1]} | {"<i>": ROOT / "examples" / "catch_up.py"}
    result = omi_sim.compare(variants, games=200, pilot_games=200, seed=1)
    source = result.to_html()
    assert "i" not in Page(source).tags
    assert "double-aces, double-tricks, penalty and 2 more (standard, seed 1)</title>" in source
    assert source.index("new strategy") < source.index("Contents") < source.index("<svg")
    assert "ace_points (points for each ace in a trick won) is 50 in place of 25" in source
    assert "Whoever is last scores double" in source
    for metric in (*METRICS, *PANEL_METRICS):
        assert (html.escape(metric.wording.meaning) in source) == metric.applies(Rules())
    drawn = set(result.figures()["game_length"].data["of"])
    assert drawn == {
        f"{row.variant} at equal length (target {row.target:,})"
        if row.length_matched
        else row.variant
        for row in result.variants.itertuples()
    }


def test_a_curves_ticks_fall_on_the_values_tested():
    result = omi_sim.compare(vary={"ace_points": [70, 3, 25]}, games=40, pilot_games=100, seed=1)
    chart = result.figures()["curve:skill"]
    assert [list(axes.get_xticks()) for axes in chart.axes] == [[3, 25, 70]] * 3
    low, high = sorted(result.variants.query("length_matched").target)
    assert chart.legends[0].get_texts()[1].get_text().endswith(f"(targets {low}, 500, {high})")


@pytest.mark.parametrize("bots", [("counter", "random"), ("random", "counter")])
def test_a_duel_says_who_is_better_and_draws_its_only_look(bots):
    result = omi_sim.duel(*bots, seed=1)
    assert result.findings[0] == "counter is better than random."
    assert result.verdict not in str(result)
    (axes,) = result.figures()["looks"].axes
    left, right = axes.get_xlim()
    assert len(result.looks) == 1
    assert left < min(result.low, 0) < max(result.high, 0) < right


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


@pytest.mark.usefixtures("no_charts")
def test_extending_a_run_renews_its_page():
    omi_sim.tournament("random", 40, out="run", html=True)
    omi_sim.resume("run", 80)
    assert "--games 80" in Path("run/report.html").read_text(encoding="utf-8")


def test_a_duel_opens_with_the_two_rates_that_make_its_difference():
    result = omi_sim.duel("greedy", "lowest", games=400, seed=1)
    first, second = re.search(
        r"is (\S+)% for greedy and (\S+)% for lowest", result.findings[1]
    ).groups()
    assert float(first) - float(second) == pytest.approx(100 * result.difference, abs=0.011)


@pytest.mark.parametrize(
    "words",
    [
        "tournament bots/flaky.py greedy --on-fault random --rules target=100",
        "review greedy --judge counter",
        "train pupil.py --budget 1k",
    ],
)
@pytest.mark.usefixtures("no_charts")
def test_every_command_on_a_page_runs_where_it_says(words, monkeypatch):
    write_bot("bots/flaky.py", "@strategy\ndef flaky(view):\n    return lowest(view.held)")
    cli_json(*words.split(), "--games", 8, "--seed", 1, "--out", "deep/run", "--html")
    start, source = Path.cwd(), Path("deep/run/report.html").read_text(encoding="utf-8")
    text = html.unescape(re.sub("<iframe.*?</iframe>|</?(p|pre)>", "", source, flags=re.DOTALL))
    shown = re.findall(r"un this (in .*):\s+omi-sim (.*)", text)
    assert len(shown) == len(re.findall(r"^ *omi-sim ", text, re.MULTILINE)) > 0
    Path("elsewhere").mkdir()
    folders = {"in the run's": "deep/run", "in any": "elsewhere", "in the": "."}
    for where, command in dict(shown).items():
        monkeypatch.chdir(start / folders[where.partition(" folder")[0]])
        done = cli(*shlex.split(command, comments=True))
        assert done.exit_code == 0, done.stderr


@pytest.mark.usefixtures("no_charts")
def test_a_page_shows_no_command_for_a_bot_that_has_no_file():
    @omi_sim.strategy(compiled=False)
    def local(view):
        return omi_sim.cards.lowest(view.legal)

    source = omi_sim.tournament([local, "random"], 4, rules="hands=1", seed=5).to_html()
    assert "Make the same call again, with seed=5" in source
    assert "<pre>omi-sim" not in source


def test_a_table_is_written_as_pandas_would_write_its_frame():
    bots = ["greedy", "lowest"]
    omi_sim.tournament({'a,"b"': "greedy", "c d": "lowest"}, 4, rules="max_hands=1", out="one")
    omi_sim.compare(["players=3", "penalty"], bots, 8, length_match=False, out="two")
    for run in ("one", "two"):
        for name, frame in omi_sim.load(run).tables.items():
            expected = frame.to_csv(index=False, lineterminator="\n")
            assert Path(run, f"{name}.csv").read_text(encoding="utf-8-sig") == expected
