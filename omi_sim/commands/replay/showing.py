"""Shows a run's game, or the games of a file: as text, as JSON or as a page."""

import contextlib
import dataclasses
import re
import signal
from collections.abc import Iterator, Mapping
from pathlib import Path

from omi_sim.advice.games import Judgement, judge_game
from omi_sim.advice.judge import Judge, read_deals
from omi_sim.engine.referee import check_and_tell
from omi_sim.errors import BotError, InputError, RefereeError
from omi_sim.game.rules import Rules
from omi_sim.game.transcript import Transcript
from omi_sim.game.values import whole_number
from omi_sim.plugins.cross_check import LocalCrossChecks
from omi_sim.plugins.faults import Fault
from omi_sim.plugins.origins import short_path
from omi_sim.plugins.scoring import transcripts_with
from omi_sim.render.advice_text import accounts, mistakes_table
from omi_sim.render.card_table.pages import ShownGame, watch_page
from omi_sim.render.console import note, say, warn
from omi_sim.render.game_text import Names, Narrator
from omi_sim.render.layout import paragraph
from omi_sim.render.progress import announce_compiling
from omi_sim.runs.files import write_atomically
from omi_sim.runs.plan import BASE

_MOST_GAMES = 10  # on one page


class Viewer:
    """A viewer shows games in the form that the options of `omi-sim replay` ask for."""

    def __init__(
        self,
        as_json: bool,
        html: bool,
        cards: bool,
        hand: str | None,
        judge: str | None,
        deals: str | None,
    ) -> None:
        self._hand = None if hand is None else whole_number("hand", hand, 0, 2**62)
        if deals is not None and judge is None:
            raise InputError("--deals needs --judge")
        self._as_json, self._html = as_json, html
        self._judge_bot, self._deals = judge, read_deals(deals)
        self._judges: dict[Rules, Judge] = {}
        as_text = not (as_json or html)
        self._narrator = Narrator(say if as_text else lambda _: None, cards, self._hand)
        self._listener = self._narrator.tell if as_text else None

    def show_file(self, path: Path, only: int | None, plugins: tuple[str, ...]) -> None:
        """Referees a file's games, or `only` one of them."""
        number, checks, first_hand = 0, LocalCrossChecks(), self._hand or 0
        on_page: list[ShownGame] = []
        for number, (line, stated) in enumerate(transcripts_with(path, plugins)):
            if only not in (None, number):
                continue
            if len(on_page) == _MOST_GAMES:
                note(f"The page has the first {_MOST_GAMES} games. For another, give its number.")
                break
            gap = "\n" if number > 0 and only is None else ""
            judge = self._judge_for(stated.rules)
            self._narrator.begin(f"{gap}Game {number}", stated.rules, stated.seats)
            try:
                true, ended = check_and_tell(stated, self._listener)
            except RefereeError as error:
                raise RefereeError(f"{path}, line {line}: game {number}, {error}") from None
            self._narrator.end(ended)
            checks.check_scoring(true)
            judgement = self._finish(true, judge, {"game": number})
            if self._html and only is None and len(true.hands) <= first_hand:
                note(f"Game {number} has no hand {first_hand}, so the page leaves it out.")
            elif self._html:
                names = Names(true.seats, true.rules)
                on_page.append(ShownGame(number, true, names, self._hand, judgement))
            if only is not None:
                break
        if only is not None and number < only:
            raise InputError(f"{path} has games 0 to {number:,}, and no game {only:,}")
        if self._html:
            if not on_page:
                raise InputError(f"no game of {path} has a hand {first_hand} to show")
            games = "games" if only is None else f"game-{only}"
            title = f"Omi: {games.replace('-', ' ')} of {path.name}"
            self._save_page(path.parent, f"{path.stem}.{games}", title, on_page)

    def show_run(self, folder: Path, game: int, variant: str, python: bool, edited: bool) -> None:
        """Plays one game of a run again."""
        from omi_sim.commands.replay.saved_game import Replay, read_for_replay

        saved, faults = read_for_replay(folder, edited), {}
        with announce_compiling():
            replay = Replay(saved, game, variant, python)

        def on_fault(fault: Fault, move: int) -> None:
            self._narrator.tell_fault(fault, move)
            faults[fault.move[1:]] = f"Here it {fault.problem}, so the engine moves for it."

        def save_page(remarks: list[str], judgement: Judgement | None) -> None:
            played, names = replay.so_far(), Names(replay.names, replay.game.rules)
            shown = ShownGame(game, played, names, self._hand, judgement, faults, remarks)
            which = "" if variant == BASE else f" {variant}"
            name = re.sub(r"\W+", "-", f"game {game}{which}")[:80].strip("-")
            title = f"Omi: game {game} of {folder.resolve().name}" + (which and f", under{which}")
            self._save_page(folder, name, title, [shown])

        judge = self._judge_for(replay.game.rules)
        with contextlib.nullcontext() if python else _ending_at_ctrl_c():
            self._narrator.begin(f"Game {game}", replay.game.rules, replay.names)
            try:
                played = replay.play(self._listener, on_fault)
            except BotError as error:
                if self._html:
                    save_page([f"The game stops early: {error.reason.splitlines()[0]}."], None)
                raise
            self._narrator.end(replay.game)
            judgement = self._finish(played, judge, replay.keys)
        problems = [*replay.cross_check(edited), *([] if edited else replay.warnings())]
        warn(*problems)
        if self._html:
            save_page([f"Warning: {problem}" for problem in problems], judgement)

    def _judge_for(self, rules: Rules) -> Judge | None:
        """Returns any judge. Call this before a game is shown, so that a bad one fails first."""
        if self._judge_bot is not None and rules not in self._judges:
            with announce_compiling():
                self._judges[rules] = Judge(self._judge_bot, rules)
            warn(*self._judges[rules].warnings)
        return self._judges.get(rules)

    def _finish(
        self, game: Transcript, judge: Judge | None, keys: Mapping[str, object]
    ) -> Judgement | None:
        """Prints what follows a game's moves: any verdicts, or its JSON with these `keys`."""
        if judge is None:
            if self._as_json:
                say(game.to_line(**keys))
            return None
        if (self._hand or 0) >= len(game.hands):
            raise InputError(f"this game has no hand {self._hand or 0} to judge")
        judgement = judge_game(judge, game, self._deals, self._hand)
        moves = list(judgement.worths)
        if self._as_json:
            rows = list(map(dataclasses.asdict, moves))
            say(game.to_line(**keys, judge=judge.name, judged=rows))
            return judgement
        sides = [side[0].upper() + side[1:] for side in self._narrator.sides]
        sentences = accounts(moves, sides, game.rules, game.winner if self._hand is None else None)
        table = mistakes_table(moves, judge.name, game.rules)
        say(f"\n{table}\n\n" + "\n".join(map(paragraph, sentences)))
        return judgement

    def _save_page(self, folder: Path, name: str, title: str, games: list[ShownGame]) -> None:
        """Each form of a game has its own name, so a plain page never replaces a judged one."""
        hand = "" if self._hand is None else f"-hand-{self._hand}"
        path = folder / f"{name}{hand}{'-judged' if self._judge_bot else ''}.html"
        write_atomically(path, watch_page(title, games).encode(errors="backslashreplace"))
        (note if self._as_json else say)(short_path(path.absolute()))


@contextlib.contextmanager
def _ending_at_ctrl_c() -> Iterator[None]:
    """Lets Ctrl-C end the process, since Python cannot handle it while a compiled bot loops."""
    before = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
