"""Holds the game behind `play --web`, and draws for the page only what the person may see."""

import contextlib
import re
import uuid
from html import escape

from omi_sim.advice.games import judge_game
from omi_sim.cards import parse_card
from omi_sim.commands.play.human_game import LEVELS, PERSON, HumanGame, PlaySettings, judge_of
from omi_sim.errors import InputError, OmiError
from omi_sim.plugins.cross_check import LocalCrossChecks
from omi_sim.render.advice_text import on_best
from omi_sim.render.card_table import deck, drawing
from omi_sim.render.card_table.drawing import Viewpoint
from omi_sim.render.card_table.pages import ShownGame, watch_page
from omi_sim.render.card_table.scenes import Scene, SceneCollector
from omi_sim.render.console import note

_MILLISECONDS = {"call": 1000, "card": 600, "taken": 1400, "scored": 0}
# This matches a fault's message as far as the kind of fault. What follows could name a card.
_KIND_OF_FAULT = re.compile(r"""[a-z ]+('[^']*'|"[^"]*") [a-z ]*(\w*(Error|Exception)\b)?""")
_SEEDS = 2**63

Json = dict[str, object]


class WebGame:
    """This is one game after another. The page sets the pace, by asking for each next scene."""

    _human: HumanGame
    _collector: SceneCollector

    def __init__(self, settings: PlaySettings) -> None:
        self._settings, self._to_close = settings, contextlib.ExitStack()
        self._is_dealt = False  # until then, there is no `_human` or `_collector` for this game
        self._token, self._shown = "", 0  # which game this is, and the number of its scene
        self._hint: tuple[int, str] | None = None  # the move, and the advice as HTML
        self._failure = ""
        self.transcript = self.judged_page = ""  # both stay empty until the game is over

    def close(self) -> None:
        self._to_close.close()

    def start(self) -> None:
        """Deals the first hand of a new game."""
        self.close()
        self._token, self._shown, self._is_dealt, self._hint = uuid.uuid4().hex, 0, False, None
        self._failure = self.transcript = self.judged_page = ""
        try:
            self._human = human = HumanGame(self._settings)
            self._to_close.callback(human.close)
            human.start()
            self._collector = SceneCollector(human.game, human.names, human.labels)
            self._collector.deal()
            self._is_dealt = True
        except OmiError as error:
            self._fail(error)

    def act(self, action: str, at: str, choice: str) -> Json:
        """Does what the page asks, unless it shows an earlier point, and returns the new state."""
        problem = ""
        if action == "new" and at.partition(":")[0] == self._token:
            level = choice if self._settings.level and choice in LEVELS else self._settings.level
            self._settings = self._settings._replace(
                level=level, seed=(self._settings.seed + 1) % _SEEDS
            )
            self.start()
        elif at == self._at:
            try:
                problem = self._perform(action, choice)
            except OmiError as error:
                self._fail(error)
        return self._state(problem or self._failure)

    def _perform(self, action: str, choice: str) -> str:
        """Does the action if it is possible now. Returns why it was refused, or else ""."""
        match action, self._due():
            case "next", "deal":
                self._collector.deal()
                self._show_next_scene()
            case "next", "wait":
                if self._shown == len(self._collector.scenes) - 1:
                    self._collector.play(self._human.ask_bot(self._collector.recorder.moves))
                self._show_next_scene()
            case "move", "you":
                return self._move(choice)
            case "hint", "you" if not self._hint:
                self._advise()
            case "judge", "over" if not self.judged_page:
                return self._judge()
        return ""

    def _fail(self, error: OmiError) -> None:
        """The whole message can show the bot's cards, so only the terminal gets it."""
        note(f"error: {error}")
        first, *rest = str(error).splitlines()
        if self._is_dealt:
            kind = _KIND_OF_FAULT.match(first)
            first = kind[0].rstrip() + " …" if kind else "something went wrong"
        place = [line.partition(": ")[0] for line in rest[:1] if line.startswith("  at ")]
        cause = "\n".join([first, *place])
        self._failure = f"The game cannot go on: {cause}\nThe terminal has the details."

    @property
    def _at(self) -> str:
        return f"{self._token}:{self._shown}"

    def _due(self) -> str:
        if self._failure or not self._is_dealt:
            return "broken"
        scenes = self._collector.scenes
        if self._shown < len(scenes) - 1:
            return "wait"
        if scenes[-1].moment == "scored":
            return "over" if self._human.game.over else "deal"
        return "you" if scenes[-1].turn == PERSON else "wait"

    def _show_next_scene(self) -> None:
        self._shown, self._hint = self._shown + 1, None
        if self._due() == "over":
            played = self._collector.recorder.finish()
            self.transcript = played.to_line(seed=self._settings.seed) + "\n"
            LocalCrossChecks().check_scoring(played)

    def _move(self, choice: str) -> str:
        try:
            move = parse_card(choice)
        except InputError as error:
            return str(error)
        if not (refusal := self._human.refusal(move)):
            self._collector.play(move)
            self._show_next_scene()
        return refusal

    def _advise(self) -> None:
        move, worths = self._human.hint(self._collector.recorder.moves)
        words = escape(on_best(worths, as_faces=True))
        if self._settings.hint:
            words = f"<bdi>{escape(self._settings.hint)}</bdi> chooses {deck.chip(move)}. {words}"
        table = drawing.worths_table(worths, self._human.names)
        self._hint = move, f"<h2>Hint</h2><p>{words}</p>{table}"

    def _judge(self) -> str:
        played = self._collector.recorder.finish()
        try:
            judgement = judge_game(judge_of(played.rules), played)
            shown = ShownGame(0, played, self._human.names, judgement=judgement)
            self.judged_page = watch_page("Your game of Omi, judged", [shown], way_back="/")
        except OmiError as error:
            return f"The judge cannot go through this game: {error}"
        return ""

    def _state(self, problem: str) -> Json:
        due = self._due()
        state: Json = {
            "at": self._at,
            "due": due,
            "problem": problem,
            "level": self._settings.level,
        }
        state |= {"table": "", "last": "", "advice": "", "news": "", "pause": 0}
        if self._is_dealt:
            state |= self._drawn(self._collector.scenes[self._shown], due)
        return state

    def _drawn(self, scene: Scene, due: str) -> Json:
        names, tags = self._human.names, {self._hint[0]: "hint"} if self._hint else {}
        last = ""
        if (trick := scene.last_trick) and trick.winner is not None:
            leader = f"<bdi>{escape(names.seats[trick.plays[0][0]])}</bdi>"
            line = drawing.trick_line(trick.plays, trick.winner, names)
            last = f"<h2>The last trick</h2><p>Led by {leader}: {line}</p>"
        # The seed would give the cards away, so it is told only at the end.
        ending = f"This game's seed was {self._settings.seed}." if due == "over" else ""
        prompt = drawing.prompt(scene, names) if due == "you" else ""
        return {
            "table": drawing.table(scene, names, Viewpoint(PERSON, [PERSON], due == "you", tags)),
            "last": last,
            "advice": self._hint[1] if self._hint else "",
            "news": " ".join(filter(None, [scene.news, prompt, ending])),
            "pause": _MILLISECONDS[scene.moment],
        }
