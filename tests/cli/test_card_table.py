"""Tests what the card table is given, and its server. tests/browser has the rest."""

import http.client
import json
import re
import signal
import socket
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest

import omi_sim
from omi_sim.cards import card_text, cards_text, parse_cards
from omi_sim.commands.play.human_game import PlaySettings
from omi_sim.commands.play.web_game import WebGame
from omi_sim.commands.running import read_run
from omi_sim.game.transcript import parse_transcript
from omi_sim.render.card_table.scenes import scenes_of
from omi_sim.render.game_text import Names
from tests import reference
from tests.helpers import (
    ROOT,
    VECTORS,
    cli,
    have_ended,
    read_lines,
    spoken,
    table_server,
    wait_until,
    write_bot,
)


@pytest.mark.parametrize("file", ["games", "house", "teams"])
def test_scenes_agree_with_the_vectors(file):
    for stated in read_lines(VECTORS / f"{file}.jsonl")[::3]:
        game = parse_transcript(json.dumps(stated))
        scenes = scenes_of(game, Names(None, game.rules))
        assert len({scene.address for scene in scenes}) == len(scenes)
        assert list(scenes[-1].scores) == stated["scores"]
        for number, hand in enumerate(stated["hands"]):
            own = [scene for scene in scenes if scene.hand == number]
            taken = [scene for scene in own if scene.moment == "taken"]
            assert [scene.heading for scene in taken] == hand["trick_winners"]
            assert [card_text(x) for scene in taken for _, x in scene.trick] == hand[
                "plays"
            ].split()
            seats = range(game.rules.players)
            assert list(own[-1].tricks) == list(map(hand["trick_winners"].count, seats))
            before_cards = (scene for scene in own if scene.moment == "card")
            for scene, card in zip(before_cards, hand["plays"].split(), strict=True):
                assert card in cards_text(scene.legal & scene.held[scene.turn])
            for scene in own:
                assert not any(sum(scene.held) >> card & 1 for _, card in scene.trick)


@pytest.fixture
def web_game():
    games = []

    def start(*bots, rules=None, level=None, hint=None, move_timeout=None):
        games.append(WebGame(PlaySettings.read(bots, level, hint, None, rules, "1", move_timeout)))
        games[-1].start()
        return games[-1]

    yield start
    for game in games:
        game.close()


def states_of(game):
    """Plays the first legal move each time, and yields every answer that the page would get."""
    state = game.act("state", "", "")
    while state["due"] not in ("over", "broken"):
        yield state
        move = re.search(r'(?:class="legal"|"Your call")><button data-move="(\w+)"', state["table"])
        state = game.act("move" if move else "next", state["at"], move[1] if move else "")
    yield state


@pytest.mark.parametrize("rules", ["sri-lankan,hands=2", "players=3,hands=1,leftover=aside"])
def test_the_page_is_never_sent_a_card_that_the_person_may_not_see(web_game, rules):
    game, states = web_game("lowest", rules=rules), []
    for state in states_of(game):
        assert bool(game.transcript) == (state["due"] == "over")
        states.append(state)
    played = parse_transcript(game.transcript)
    scenes, gone = scenes_of(played, Names(None, played.rules)), 0
    for scene, state in zip(scenes, states, strict=True):
        gone = sum(1 << card for card in played.hands[scene.hand].plays[: scene.plays])
        text = " ".join(state[key] for key in ("table", "last", "advice", "news", "problem"))
        sent = " ".join(
            x for x in reference.DECK if spoken(x) in text or re.search(rf"\b{x}\b", text)
        )
        assert parse_cards(sent) & ~gone == scene.held[0]
        assert ("seed" in text) == (state["due"] == "over")


def test_a_stale_tab_and_a_wrong_card_change_nothing(web_game):
    game = web_game("lowest")
    state = next(state for state in states_of(game) if state["due"] == "you")
    held = re.findall(r'data-move="(\w+)"', state["table"])
    other = next(card for card in reference.DECK if card not in held)
    assert game.act("move", "elsewhere", held[0]) == game.act("next", state["at"], "") == state
    for choice, why in (
        (other, "you do not hold it"),
        ("hearts", "is a call"),
        ("x", "not a card"),
    ):
        answer = game.act("move", state["at"], choice)
        assert (answer["at"], why in answer["problem"]) == (state["at"], True)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("return lowest(view.unseen)", "played the illegal card"),
        ("raise KeyError(view.held)", "raised KeyError …\n  at bot.py, line 5\n"),
        ("import os; os._exit(3)", "crashed its process"),
        ("while True: pass", "took more than"),
    ],
)
def test_a_broken_bot_is_a_message_that_shows_no_card(web_game, capsys, body, cause):
    bot = write_bot("bot.py", f"@strategy(compiled=False)\ndef bot(view):\n    {body}")
    game = web_game(bot, move_timeout="0.5")
    *_, last = states_of(game)
    assert (last["due"], cause in last["problem"]) == ("broken", True)
    assert not re.search(r"\b[2-9TJQKA][CDHS]\b", last["problem"])
    assert "held: " in capsys.readouterr().err
    assert game.act("new", "an earlier game", "")["due"] == "broken"
    assert game.act("new", last["at"], "")["due"] in ("you", "wait")


@pytest.mark.parametrize(
    ("words", "opening"),
    [
        ("lowest", "you: 0, lowest#1: 0, lowest#2: 0, lowest#3: 0"),
        ("lowest random", "you: 0, lowest#1: 0, random: 0, lowest#3: 0"),
        ("lowest lowest lowest random", "lowest#3: 0, random: 0"),
        ("--level easy --rules sri-lankan", "you and counter: 0, random#1 and random#3: 0"),
    ],
)
def test_who_is_seated(words, opening):
    assert opening in cli("play", *words.split(), "--seed", 1, typed="q\n").stdout


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("greedy --level hard", "cannot go with a BOT"),
        ("--level harder", "Did you mean 'hard'"),
        ("--port 80", "--port needs --web"),
        ("--web --port 70000", "port"),
        ("--web nobody", "nobody"),
    ],
)
def test_bad_options_of_play(words, cause):
    done = cli("play", *words.split())
    assert (done.exit_code, done.stdout, cause in done.stderr) == (2, "", True)


def test_the_server_answers_only_its_own_page_and_stops_cleanly():
    with table_server("lowest", "--seed", 1) as (address, process):
        port = urlsplit(address).port
        assert address == f"http://127.0.0.1:{port}/"

        def status(path, body=None, **headers):
            connection = http.client.HTTPConnection("127.0.0.1", port, timeout=240)
            headers = {name.replace("_", "-"): value for name, value in headers.items()}
            headers.setdefault("Content-Type", "application/json")
            connection.request("POST" if body else "GET", path, body, headers)
            with connection.getresponse() as response:
                return response.status

        asked = json.dumps({"at": "", "choice": ""})
        with socket.create_connection(("127.0.0.1", port)):  # a silent client holds nobody up
            assert status("/") == status("/state", asked, Origin=address[:-1]) == 200
        assert status("/", Host=f"localhost:{port}") == 200
        assert status("/", Host=f"example.test:{port}") == 403
        for origin in ("http://example.test", "null", f"http://127.0.0.1:{port + 1}"):
            assert status("/new", asked, Origin=origin) == 403
        assert status("/new", asked, Content_Type="text/plain") == 415
        for length in ("2000", "-1", "9" * 5000):
            assert status("/new", asked, Content_Length=length) == 413
        assert {status("/move", body) for body in ("{", "[]", "{}", b"\xff", "[" * 1000)} == {400}
        assert {status(path) for path in ("/transcript", "/judged", "/../README.md")} == {404}

        server = psutil.Process(process.pid)
        listening = [x.laddr for x in server.net_connections() if x.status == psutil.CONN_LISTEN]
        assert listening == [("127.0.0.1", port)]
        assert "Try another --port" in cli("play", "--web", "--port", port).stderr
        workers = server.children(recursive=True)
        process.send_signal(signal.SIGINT)
        assert (process.wait(30), "Traceback" in process.stderr.read()) == (0, False)
        wait_until(lambda: have_ended(workers))


def test_a_page_is_written_beside_its_source_and_its_path_comes_last():
    omi_sim.tournament("lowest", 12, rules="hands=2", out="run", transcripts="all/games.jsonl")
    for words, path in {
        "run 3": "run/game-3.html",
        "run 3 --hand 1": "run/game-3-hand-1.html",
        "all/games.jsonl 11": "all/games.game-11.html",
        "all/games.jsonl": "all/games.games.html",
    }.items():
        done = cli("replay", *words.split(), "--html")
        assert Path(done.stdout.splitlines()[-1]) == Path(path)
        assert not re.search("https?:", Path(path).read_text(encoding="utf-8"))
    assert "the first 10 games" in done.stderr
    assert "no hand 9" in cli("replay", "run", 3, "--hand", 9, "--html").stderr
    assert json.loads(cli("replay", "run", 3, "--html", "--json").stdout)["game"] == 3


def test_a_game_that_a_bot_broke_can_be_watched_up_to_there():
    source = "@strategy(compiled=False)\ndef bot(v):\n    return lowest(v.legal) // (v.plays < 9)"
    assert (
        cli("tournament", write_bot("bot.py", source), "--games", 4, "--out", "run").exit_code == 1
    )
    done = cli("replay", "run", 0, "--html")
    assert (done.exit_code, Path(done.stdout.strip()).is_file()) == (1, True)


def test_play_and_replay_name_hands_and_cards_alike():
    typed = "\n".join(reference.DECK * 20)
    shown = cli("play", "lowest", "--rules", "hands=1", "--seed", 1, typed=typed).stdout
    replayed = cli("replay", VECTORS / "games.jsonl", 0, "--hand", 0).stdout
    for text in (shown, replayed):
        assert re.search(r"Hand \d+", text)[0] == "Hand 0"
        assert "10♥" in text
        assert "TH" not in text


def test_the_games_worth_watching_are_what_the_page_says():
    page = omi_sim.tournament(games=32, seed=2, transcripts="games.jsonl").to_html()
    games = read_lines("games.jsonl")
    found = r">A {}: (\w+) wins \w+ (\d+) points.*\n<details><summary>Watch game (\d+)"
    winner, margin, number = re.search(found.format("close finish"), page).groups()
    game = games[int(number)]
    assert game["seats"][game["winner"]] == winner
    assert max(game["scores"]) - sorted(game["scores"])[-2] == int(margin)
    _, deficit, number = re.search(found.format("comeback"), page).groups()
    game, scores, behind = games[int(number)], [0] * 4, []
    for hand in game["hands"]:
        scores = [sum(both) for both in zip(scores, hand["points"], strict=True)]
        behind.append(max(scores) - scores[game["winner"]])
    assert max(behind) == int(deficit)


@pytest.mark.parametrize(
    "rules", ["hands=2", "sri-lankan,kapothi=announced", f"{ROOT}/examples/catch_up.py"]
)
def test_a_mistakes_outlooks_add_up_to_its_cost_and_follow_the_rules(rules):
    result = omi_sim.review("lowest", 40, rules=rules, judge="counter", seed=1, out="run")
    assert result.to_html().count('class="card-table"') == str(result).count(" is better\n") > 0
    for mistake in read_run(Path("run")).progress.mistakes:
        made, better = mistake.outlooks
        deals, points, _, chances, _ = mistake.costs
        assert better.points - made.points == pytest.approx(points / deals, abs=1e-5)
        assert better.chance - made.chance == pytest.approx(chances / deals / 1e6, abs=1e-5)
        for move, outlook in ((mistake.card, made), (mistake.better, better)):
            assert move >= 52 or outlook.cards[mistake.position] == move
            if rules == "hands=2":  # but for a rare sweep
                paid = 10 * outlook.tricks + 25 * outlook.aces
                assert outlook.points == pytest.approx(paid, abs=0.5)
            if mistake.position == 3:  # the last card of a trick leaves no doubt
                assert outlook.takes_trick in (0, 1)
