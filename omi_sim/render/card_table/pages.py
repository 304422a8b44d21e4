"""Puts together the page for watching games, and the page for playing one. Both need no network."""

import base64
import gzip
import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from importlib import resources

from omi_sim.advice.games import Judged, Judgement
from omi_sim.cards import parse_card
from omi_sim.engine.state import NOBODY
from omi_sim.errors import InputError
from omi_sim.game.rules import Rules
from omi_sim.game.transcript import Transcript
from omi_sim.render import page
from omi_sim.render.advice_text import accounts, largest_mistakes
from omi_sim.render.card_table import deck, drawing
from omi_sim.render.card_table.drawing import Viewpoint, paragraphs
from omi_sim.render.card_table.graph import graph
from omi_sim.render.card_table.scenes import Scene, scenes_of
from omi_sim.render.game_text import Names
from omi_sim.render.layout import counted, number
from omi_sim.render.rule_summary import rule_summary

MOST_HANDS = 200  # of one game on a page, since each takes about 6 kB
_PACE = (
    '<label>Pace <select id="pace"><option value="2">slow</option><option value="1" selected>'
    'normal</option><option value="0.2">fast</option></select></label>'
)
_STEPS = {"hand": "|\u2039", "trick": "\u00ab", "card": "\u2039"}
_MIRRORED = str.maketrans("\u2039\u00ab", "\u203a\u00bb")
_KEYS = (
    "The left and right arrows step by a card, and with Shift by a trick. Page Up and Page Down "
    "step by a hand. Home and End go to either end, and Space plays or pauses. The page's address "
    "always leads back to the position that it shows."
)


def _asset(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text(encoding="utf-8")


def table_style() -> str:
    """Returns what a page must hold once, to show any number of tables."""
    return f"<style>{_asset('table.css')}</style>{deck.definitions()}"


def _document(title: str, body: str, script_name: str) -> str:
    """Returns a page that can run no script but its own, and reach no server but its own."""
    script = _asset(script_name)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = (
        "default-src 'none'; style-src 'unsafe-inline'; img-src data:; connect-src 'self'; "
        f"script-src 'sha256-{digest}'"
    )
    head = (
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        f'<link rel="icon" href="data:,">\n<style>{_asset("page.css")}</style>\n'
    )
    no_script = "<noscript><p>This page needs JavaScript.</p></noscript>"
    whole = f'{table_style()}{no_script}\n{body}\n<script type="module">{script}</script>\n'
    return page.document(title, whole, head)


def _rules_panel(rules: Rules, is_open: bool) -> str:
    items = "".join(f"<li>{escape(sentence)}</li>" for sentence in rule_summary(rules))
    return (
        f"<details{' open' if is_open else ''}><summary>The rules: {escape(rules.as_text())}"
        f'</summary><ul class="rules">{items}</ul></details>'
    )


def play_page(rules: Rules, levels: Sequence[str]) -> str:
    """Returns the page of `play --web`. It asks the server for all that belongs to a game."""
    options = "".join(f"<option>{level}</option>" for level in levels)
    select = f'<select id="level">{options}</select>'
    chooser = f"<label>Opponents in the next game {select}</label>" if levels else ""
    body = f"""<main><h1>Omi</h1><div class="columns"><div>
<div id="table"></div>
<p id="problem" role="alert"></p>
<p id="news" role="status">Seating the bots. The very first game has to compile them.</p>
<div class="controls">
<button id="hint" data-when="you" hidden>Hint</button>
<button id="deal" data-when="deal" class="main" hidden>Next hand</button>
<button id="again" data-when="over broken" class="main" hidden>Play again</button>
<button id="judge" data-when="over" hidden>Go through it with the judge</button>
<a id="save" data-when="over" href="/transcript" download hidden>Save the transcript</a>
<button id="retry" data-when="lost" hidden>Try again</button>
</div></div><aside><div id="advice" aria-live="polite"></div><div id="last"></div>
{_rules_panel(rules, is_open=True)}
<div class="controls">{chooser}<button id="new">New game</button>{_PACE}</div>
<p class="note">The arrow keys choose a card, Enter plays it, and ? asks for a hint.</p>
</aside></div></main>"""
    return _document("Play Omi", body, "play.js")


@dataclass(frozen=True)
class ShownGame:
    """This is a refereed game, with all that the page for watching says about it."""

    number: int
    played: Transcript
    names: Names
    only_hand: int | None = None
    judgement: Judgement | None = None
    # A note on a move is found by its hand, its play, and whether it is a call.
    notes: Mapping[tuple[int, int, bool], str] = field(default_factory=dict)
    remarks: Sequence[str] = ()  # on the whole game

    def scenes(self) -> list[Scene]:
        hands = len(self.played.hands)
        if (self.only_hand or 0) >= hands:
            raise InputError(f"game {self.number} has no hand {self.only_hand or 0} to show")
        if self.only_hand is None and hands > MOST_HANDS:
            raise InputError(
                f"game {self.number} has {hands:,} hands, and a page holds at most {MOST_HANDS}. "
                "Choose one with --hand"
            )
        return [x for x in scenes_of(self.played, self.names) if self.only_hand in (None, x.hand)]


def _scene_data(scene: Scene, move: Judged | None, game: ShownGame) -> dict[str, object]:
    names, tags, worths = game.names, {}, ""
    if move and game.judgement:
        values = game.judgement.worths[move]
        tags = {parse_card(move.better): "better"} if move.low > 0 else {}
        tags |= {parse_card(move.card): "chosen"} if len(values) > 1 else {}
        title = f"<h2>What each move is worth to <bdi>{escape(names.seats[move.seat])}</bdi></h2>"
        worths = title + drawing.worths_table(values, names, move.card)
    viewpoint = Viewpoint(0, range(names.rules.players), tags=tags)
    note = game.notes.get((scene.hand, scene.plays, scene.moment == "call"))
    news = scene.news, drawing.prompt(scene, names), note if scene.legal else ""
    return {
        "address": scene.address,
        "moment": scene.moment,
        "hand": scene.hand,
        "turn": scene.turn,
        "table": drawing.table(scene, names, viewpoint),
        "news": " ".join(filter(None, news)),
        "worths": worths,
    }


def _tricks_taken(scenes: Sequence[Scene], names: Names) -> dict[int, str]:
    """Returns each hand's list of tricks. The script hides those that are still to come."""
    hands = dict.fromkeys((scene.hand for scene in scenes), "")
    for place, scene in enumerate(scenes):
        if scene.moment == "taken" and scene.last_trick:
            line = drawing.trick_line(scene.trick, scene.heading, names)
            if not names.rules.has_tokens:
                line += f" <b>{scene.last_trick.points[scene.heading]:+}</b>"
            hands[scene.hand] += f'<li><button data-scene="{place}">{line}</button></li>'
    return hands


def _verdict(scenes: Sequence[Scene], moves: dict[int, Judged], game: ShownGame) -> str:
    """Returns the graph, the list of mistakes and a sentence on each side."""
    assert game.judgement is not None
    names, winner = game.names, game.played.winner if game.only_hand is None else None
    largest = largest_mistakes(list(moves.values()))
    mistakes = {place: move for place, move in moves.items() if move in largest}
    items = "".join(
        f'<li><button data-scene="{place}">Hand {move.hand}, trick '
        f"{move.play // names.rules.players + 1}: <bdi>{escape(names.seats[move.seat])}</bdi> "
        f"chose {deck.chip(parse_card(move.card))} over {deck.chip(parse_card(move.better))}, and "
        f"lost {number(100 * move.loss)} percentage points</button></li>"
        for place, move in mistakes.items()
    )
    sides = [
        x.capitalize()[0] + x[1:] if side == names.person else x
        for side, x in enumerate(names.sides)
    ]
    judge = escape(game.judgement.judge)
    listed = f'<ul class="jumps">{items}</ul>' if items else "<p>It finds no clear mistake.</p>"
    return (
        graph(scenes, moves, mistakes, names, winner)
        + f"<h2>The largest mistakes, as <bdi>{judge}</bdi> judges</h2>{listed}"
        + paragraphs(accounts(list(moves.values()), sides, names.rules, winner))
    )


def _game_data(game: ShownGame) -> dict[str, object]:
    scenes, names, remarks = game.scenes(), game.names, list(game.remarks)
    if scenes[-1].turn != NOBODY and not remarks:
        remarks.append("The recorded plays stop before the end of the game.")
    decisions = [place for place, scene in enumerate(scenes) if scene.turn != NOBODY]
    # A game that stops short has one last decision with no move.
    moves = dict(zip(decisions, game.judgement.worths if game.judgement else (), strict=False))
    return {
        "number": game.number,
        "seats": names.seats,
        "scenes": [_scene_data(x, moves.get(place), game) for place, x in enumerate(scenes)],
        "tricks": _tricks_taken(scenes, names),
        "verdict": paragraphs(remarks) + (_verdict(scenes, moves, game) if moves else ""),
        "rules": _rules_panel(names.rules, is_open=False),
    }


def _step_buttons() -> str:
    def button(unit: str, sign: str, direction: int) -> str:
        label = f"{'Next' if direction > 0 else 'Previous'} {unit}"
        return (
            f'<button data-step="{unit}" data-direction="{direction}" aria-label="{label}" '
            f'title="{label}"><b>{sign}</b><small>{unit}</small></button>'
        )

    back = [button(unit, sign, -1) for unit, sign in _STEPS.items()]
    on = [button(unit, sign[::-1].translate(_MIRRORED), 1) for unit, sign in _STEPS.items()]
    return "".join([*back, '<button id="play" class="main">Play</button>', *reversed(on)])


def watch_page(title: str, games: Sequence[ShownGame], way_back: str = "") -> str:
    """Returns a page that steps through these games. `way_back` is an address to link to."""
    data = json.dumps(list(map(_game_data, games)), separators=(",", ":"))
    # Scenes differ so little that this makes them some fifty times smaller.
    packed = base64.b64encode(gzip.compress(data.encode(), mtime=0)).decode()
    options = "".join(
        f'<option value="{game.number}">{game.number}: '
        f"{counted(len(game.played.hands), 'hand')}</option>"
        for game in games
    )
    back = f'<a href="{way_back}">Back to the table</a>' if way_back else ""
    body = f"""<main><h1>{escape(title)}</h1><div class="columns watch"><div>
<div id="table"></div>
<div class="steps" role="group" aria-label="Steps">{_step_buttons()}</div>
<p id="news" role="status"></p>
</div><div id="worths"></div><div id="verdict"></div><aside><div class="controls">{back}
<label{"" if len(games) > 1 else " hidden"}>Game <select id="game">{options}</select></label>
<label>Show <select id="seat"></select></label>{_PACE}</div>
<h2>Tricks taken in this hand</h2><ol id="tricks" class="jumps"></ol>
<div id="rules"></div><details><summary>Keys</summary><p>{_KEYS}</p></details>
</aside></div></main>
<script id="games" type="application/gzip">{packed}</script>"""
    return _document(title, body, "watch.js")
