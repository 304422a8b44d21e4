"""Results do not depend on what else the process, its workers or its packages have done."""

import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import omi_sim
from omi_sim.commands.running import read_run
from omi_sim.native import linking
from omi_sim.runs.playing.matches import LoadedPlan
from omi_sim.runs.streams import run_streams, stream_file
from omi_sim.runs.tasks import Chunk
from tests.helpers import cli, cli_json, plays_of, run_script, write_bot


def install(name, entry_points="", **modules):
    """Makes an installed package in the folder `site`."""
    info = Path(f"site/{name}-1.0.dist-info")
    info.mkdir(parents=True, exist_ok=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[omi_sim.strategies]\n{entry_points}\n")
    for module, source in modules.items():
        write_bot(f"site/{module}.py", source)


def test_a_live_opponent_sees_the_users_own_modules():
    Path("model.py").write_text("VERSION = 0")
    script = """
        import model, omi_sim
        model.VERSION = 7
        def note():
            import model
            print(model.VERSION)
        @strategy(batch=True)
        def many(batch): return note() or batch.masks.argmax(axis=1)
        @strategy(compiled=False)
        def one(view): return note() or lowest(view.legal)
        omi_sim.vector_env(4, [many, one]).reset(seed=1)
        omi_sim.load_bot(one)(omi_sim.make_view("2C"))
    """
    assert set(run_script(script)) == {"7"}


def test_a_kept_worker_does_not_run_an_old_installed_helper(monkeypatch):
    monkeypatch.syspath_prepend(Path("site").absolute())
    source = "import kit\n@strategy(compiled=False)\ndef bot(view): return kit.pick(view)"
    bot = write_bot("bot.py", source)
    install("kit", kit="def pick(view): return highest(view.legal)")
    assert plays_of(bot, jobs=1) != plays_of("lowest", jobs=1)
    install("kit", kit="def pick(view): return lowest(view.legal)")
    assert plays_of(bot, jobs=1) == plays_of("lowest", jobs=1)


def test_players_are_trained_again_when_a_rules_installed_helper_changes(monkeypatch):
    monkeypatch.syspath_prepend(Path("site").absolute())
    source = "import omi_sim, pay\n@omi_sim.scoring\ndef rule(t): return pay.points(t.points)"
    arguments = {"games": 8, "rules": "hands=1", "train": True, "trainings": 2, "budget": 500}

    def players(body, out):
        install("pay", pay=f"def points(usual): return {body}")
        omi_sim.compare(write_bot("rule.py", source), out=out, **arguments)
        trainings = read_run(Path(out)).progress.trainings
        return [state for name, state in trainings.items() if "rule" in name]

    first, again, changed = players("usual", "a"), players("usual", "b"), players("-usual", "c")
    assert [state.is_reused for state in again] == [True, True]
    assert not {state.player for state in first} & {state.player for state in changed}


def test_the_environments_hash_seed_changes_nothing(monkeypatch):
    source = """
        @strategy(compiled=False)
        def bot(view): return parse_card(next(iter({card_text(c) for c in each(view.legal)})))
    """
    before = plays_of(write_bot("bot.py", source), jobs=1)
    monkeypatch.setenv("PYTHONHASHSEED", "6640")  # as Dask sets it
    assert plays_of("bot.py", jobs=1) == before


def test_installed_bots_with_one_name_can_both_play(monkeypatch):
    for package, pick in (("north", "lowest"), ("south", "highest")):
        source = f"@strategy\ndef bot(view): return {pick}(view.legal)"
        install(package, f"twin = {package}_bots:bot", **{f"{package}_bots": source})
    monkeypatch.syspath_prepend(Path("site").absolute())
    assert {"north:twin", "south:twin"} <= {bot["source"] for bot in cli_json("bots")["bots"]}
    assert plays_of("north:twin") == plays_of("lowest") != plays_of("south:twin")
    assert "'twin' is ambiguous" in cli("tournament", "twin", "--games", 4).stderr


@pytest.mark.parametrize(
    "command",
    [
        "tournament --against greedy --against random",
        "review greedy --judge lowest --judge random",
        "train new.py --from expert --from expert",
        "compare penalty --skill lowest random --skill greedy random",
    ],
)
def test_a_second_bot_for_one_place_is_refused(command):
    done = cli(*command.split())
    assert (done.exit_code, "is given 2 times" in done.stderr) == (2, True)


def test_resuming_elsewhere_names_the_missing_file(monkeypatch):
    source = """
        @strategy(compiled=False)
        def bot(view): return open("w.txt").close() or lowest(view.legal)
    """
    Path("w.txt").touch()
    run = omi_sim.tournament(write_bot("bots/bot.py", source), 4, out="run").folder
    monkeypatch.chdir("bots")
    with pytest.raises(omi_sim.InputError, match=r"FileNotFoundError.*w\.txt"):
        omi_sim.resume(run, 8)


def test_new_weights_take_over_the_memory_of_old_ones_but_never_of_live_ones():
    weights, view = np.zeros(200_000), omi_sim.make_view("2C 3C")

    @omi_sim.strategy(cross_check=False)
    def net(view):
        return int(weights[view.plays])

    def places():
        return sum(map(len, linking._places.values()))

    kept, before = omi_sim.load_bot(net), places()
    for step in range(1, 6):
        weights[:2] = step % 2, step
        assert (omi_sim.load_bot(net)(view), kept(view)) == (step % 2, 0)
    assert places() == before + 1


@pytest.mark.parametrize("file", ["rows.csv", "rows.parquet"])
def test_rows_are_the_same_when_made_in_small_compressed_pieces(file, monkeypatch):
    omi_sim.compare("penalty", games=8, length_match=False, per_play=file, out="run", seed=1)
    plan = read_run(Path("run")).plan

    def rows():
        return Chunk(0, 0, 2).run(LoadedPlan(plan)).streams["per_play"]

    whole = b"".join(rows())
    monkeypatch.setattr(run_streams, "_HANDS_AT_ONCE", 3)
    monkeypatch.setattr(run_streams, "_ROWS_AT_ONCE", 100)
    monkeypatch.setattr(stream_file, "_MOST_UNCOMPRESSED", 20_000)
    monkeypatch.setattr(stream_file, "_PIECE_BYTES", 16)
    pieces = list(rows())
    assert (b"".join(pieces), len(pieces) > 20) == (whole, True)


def test_control_characters_never_reach_the_terminal():
    omi_sim.tournament("greedy", 4, transcripts="games.jsonl")
    hostile = Path("games.jsonl").read_text().replace("greedy", r"a\u001b[2J\u009b\nb")
    Path("games.jsonl").write_text(hostile)
    bot = write_bot("bot.py", '@strategy\ndef bot(view):\n    "Hi\\x1b]0;x\\x07"\n    return 0')
    assert r"(a\u001b[2J\u009b\u000ab)" in cli("replay", "games.jsonl", 0).stdout
    assert r"Hi\u001b]0;x\u0007" in cli("bots", bot).stdout


@pytest.mark.parametrize("label", ["-v", "--games", "a,b=1", "it's $HOME", "x=y/z", "#1 ♠"])
def test_a_printed_command_runs_whatever_the_labels(label):
    bot = write_bot("-low.py", "@strategy\ndef low(view): return lowest(view.legal)")
    result = omi_sim.tournament([(label, "greedy"), Path(bot)], 8, seed=1)
    again = cli_json(*shlex.split(result.command)[1:])["standings"]
    assert [row["wins"] for row in again] == list(result.standings.wins)
    assert label.replace(",", ";") in [row["bot"] for row in again]


@pytest.mark.usefixtures("no_charts")
def test_the_page_of_an_unfinished_run_says_so_first():
    omi_sim.tournament(games=4, out="run")
    saved = read_run(Path("run"))
    page = replace(saved.plan, games=8).result(saved.progress, None).to_html()
    assert "</h1>\n<p>Results so far: the run is not finished.</p>" in page
