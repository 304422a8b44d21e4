"""Holds the game behind `play --web`, and draws for the page only what the person may see."""

import re
import uuid
from collections.abc import Callable
from html import escape

from omi_sim.advice.games import judge_game
from omi_sim.cards import parse_card
from omi_sim.commands.play.human_game import LEVELS, PERSON, HumanGame, Wishes, judge_of
from omi_sim.errors import InputError, OmiError
from omi_sim.plugins.cross_check import LocalCrossChecks
from omi_sim.render.advice_text import on_best
from omi_sim.render.card_table import deck, drawing
from omi_sim.render.card_table.drawing import Viewpoint
from omi_sim.render.card_table.pages import ShownGame, watch_page
from omi_sim.render.card_table.scenes import Scene, Storyboard
from omi_sim.render.console import note

_MILLISECONDS = {"call": 1000, "card": 600, "taken": 1400, "scored": 0}
# This matches a fault's message as far as the kind of fault. What follows could name a card.
_KIND_OF_FAULT = re.compile(r"""[a-z ]+('[^']*'|"[^"]*") [a-z ]*(\w*(Error|Exception)\b)?""")
_SEEDS = 2**63

Json = dict[str, object]


class WebGame:
    """This is one game after another. The page sets the pace, by asking for each next scene."""

    def __init__(self, wishes: Wishes) -> None:
        self._wishes = wishes
        self._human: HumanGame | None = None
        self._board: Storyboard | None = None
        self._token, self._shown = "", 0  # which game this is, and the number of its scene
        self._hint: tuple[int, str] | None = None  # the move, and the advice as HTML
        self._failure = ""
        self.transcript = self.judged_page = ""  # both stay empty until the game is over
        self._actions: dict[str, Callable[[HumanGame, Storyboard, str], str | None]] = {
            "next": self._next,
            "move": self._move,
            "hint": self._advise,
            "judge": self._judge,
        }

    def close(self) -> None:
        if self._human:
            self._human.close()

    def start(self) -> None:
        """Deals the first hand of a new game."""
        self.close()
        self._token, self._shown, self._board, self._hint = uuid.uuid4().hex, 0, None, None
        self._failure = self.transcript = self.judged_page = ""
        try:
            self._human = human = HumanGame(self._wishes)
            human.start()
            board = Storyboard(human.game, human.names, human.labels)
            board.deal()
            self._board = board
        except OmiError as error:
            self._fail(error)

    def act(self, action: str, at: str, choice: str) -> Json:
        """Does what the page asks, unless it shows an earlier point, and returns the new state."""
        problem = None
        if action == "new" and at.partition(":")[0] == self._token:
            level = choice if self._wishes.level and choice in LEVELS else self._wishes.level
            self._wishes = self._wishes._replace(level=level, seed=(self._wishes.seed + 1) % _SEEDS)
            self.start()
        elif action in self._actions and at == self._at and self._human and self._board:
            try:
                problem = self._actions[action](self._human, self._board, choice)
            except OmiError as error:
                self._fail(error)
        return self._state(problem or self._failure)

    def _fail(self, error: OmiError) -> None:
        """The whole message can show the bot's cards, so only the terminal gets it."""
        note(f"error: {error}")
        first, *rest = str(error).splitlines()
        if self._board is not None:  # or else no card has been dealt
            kind = _KIND_OF_FAULT.match(first)
            first = kind[0].rstrip() + " …" if kind else "something went wrong"
        place = [line.partition(": ")[0] for line in rest[:1] if line.startswith("  at ")]
        cause = "\n".join([first, *place])
        self._failure = f"The game cannot go on: {cause}\nThe terminal has the details."

    @property
    def _at(self) -> str:
        return f"{self._token}:{self._shown}"

    def _due(self) -> str:
        if self._failure or not (self._board and self._human):
            return "broken"
        scenes = self._board.scenes
        if self._shown < len(scenes) - 1:
            return "wait"
        if scenes[-1].moment == "scored":
            return "over" if self._human.game.over else "deal"
        return "you" if scenes[-1].turn == PERSON else "wait"

    def _step_on(self, human: HumanGame, board: Storyboard) -> None:
        self._shown, self._hint = self._shown + 1, None
        if self._due() == "over":
            played = board.recorder.finish()
            self.transcript = played.to_line(seed=self._wishes.seed) + "\n"
            LocalCrossChecks().check_scoring(played)

    def _next(self, human: HumanGame, board: Storyboard, _: str) -> None:
        if (due := self._due()) not in ("wait", "deal"):
            return
        if due == "deal":
            board.deal()
        elif self._shown == len(board.scenes) - 1:
            board.play(human.ask_bot(board.recorder.moves))
        self._step_on(human, board)

    def _move(self, human: HumanGame, board: Storyboard, choice: str) -> str | None:
        if self._due() != "you":
            return None
        try:
            move = parse_card(choice)
        except InputError as error:
            return str(error)
        if not (refusal := human.refusal(move)):
            board.play(move)
            self._step_on(human, board)
        return refusal

    def _advise(self, human: HumanGame, board: Storyboard, _: str) -> None:
        if self._due() != "you" or self._hint:
            return
        move, worths = human.hint(board.recorder.moves)
        words = escape(on_best(worths, as_faces=True))
        if self._wishes.hint:
            words = f"<bdi>{escape(self._wishes.hint)}</bdi> chooses {deck.chip(move)}. {words}"
        self._hint = move, f"<h2>Hint</h2><p>{words}</p>{drawing.worths_table(worths, human.names)}"

    def _judge(self, human: HumanGame, board: Storyboard, _: str) -> str | None:
        if self._due() != "over" or self.judged_page:
            return None
        played = board.recorder.finish()
        try:
            judgement = judge_game(judge_of(played.rules), played)
            shown = ShownGame(0, played, human.names, judgement=judgement)
            self.judged_page = watch_page("Your game of Omi, judged", [shown], way_back="/")
        except OmiError as error:
            return f"The judge cannot go through this game: {error}"
        return None

    def _state(self, problem: str) -> Json:
        due = self._due()
        state: Json = {"at": self._at, "due": due, "problem": problem, "level": self._wishes.level}
        state |= {"table": "", "last": "", "advice": "", "news": "", "pause": 0}
        if self._human and self._board:
            state |= self._drawn(self._board.scenes[self._shown], self._human, due)
        return state

    def _drawn(self, scene: Scene, human: HumanGame, due: str) -> Json:
        names, tags = human.names, {self._hint[0]: "hint"} if self._hint else {}
        last = ""
        if (trick := scene.last_trick) and trick.winner is not None:
            leader = f"<bdi>{escape(names.seats[trick.plays[0][0]])}</bdi>"
            line = drawing.trick_line(trick.plays, trick.winner, names)
            last = f"<h2>The last trick</h2><p>Led by {leader}: {line}</p>"
        # The seed would give the cards away, so it is told only at the end.
        ending = f"This game's seed was {self._wishes.seed}." if due == "over" else ""
        prompt = drawing.prompt(scene, names) if due == "you" else ""
        return {
            "table": drawing.table(scene, names, Viewpoint(PERSON, [PERSON], due == "you", tags)),
            "last": last,
            "advice": self._hint[1] if self._hint else "",
            "news": " ".join(filter(None, [scene.news, prompt, ending])),
            "pause": _MILLISECONDS[scene.moment],
        }
