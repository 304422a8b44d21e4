"""Reviews the games of a chunk, in the worker that has played them."""

from collections.abc import Iterator

import numpy as np

from omi_sim.commands.review.costs import (
    Notes,
    Position,
    Sampling,
    cost_in_fresh_deals,
    go_over_games,
)
from omi_sim.commands.review.mistakes import (
    ALL_KINDS,
    REVIEW,
    REVIEW_MEASURES,
    Mistake,
    most_suspect,
)
from omi_sim.engine.search.worlds import Places, WorldData
from omi_sim.errors import InputError
from omi_sim.game.rng import subkey
from omi_sim.records import Records, new_records, overlay
from omi_sim.runs.game_log import Log
from omi_sim.runs.playing.matches import LoadedPlan, MatchInPlay
from omi_sim.runs.playing.seating import seating_plan_of
from omi_sim.runs.tallies.moments import moments
from omi_sim.runs.tallies.sums import Tally

SEARCHED_GAMES = 2000  # the worst positions are looked for in this many games at the start
_MOST_POSITIONS = 256  # from one game
# A game's positions are sifted in passes: the deals for each position, and how many are kept.
_PASSES = ((4, 8), (20, 2), (80, 2))
_FINAL_DEALS = 500


def prepare(loaded: LoadedPlan) -> None:
    """Loads all that a review needs, and refuses a bot whose plays cannot be taken back."""
    for bot in loaded.plan.line_ups[loaded.plan.number_of("judge")].bots:
        if isinstance((player := loaded.player(bot)).definition, type):
            raise InputError(
                f"{player.bot.title} is a class, and a review cannot take back what it remembers. "
                "The judge and the opponent must be functions"
            )
    go_over_games.load()
    cost_in_fresh_deals.load()


class Reviewer:
    """A reviewer goes over the main line-up's logs. No other match may be in play meanwhile."""

    def __init__(self, loaded: LoadedPlan) -> None:
        plan, number = loaded.plan, loaded.plan.number_of("judge")
        self._match = MatchInPlay(loaded, number, 0)
        self._occupants = self._match.occupants()
        self._seating = seating_plan_of(plan, plan.line_ups[0])
        self._key = plan.key_of(plan.line_ups[number])
        self._sampling = Sampling(new_records(WorldData, 2), new_records(Places, 2))
        self._pair = new_records(Position, 2)
        self._totals: list[np.ndarray] = []
        self._suspects: dict[Mistake, Records[Position]] = {}

    def add(self, first_game: int, log: Log) -> None:
        """Reviews the next log."""
        totals = np.zeros((len(log.games), ALL_KINDS, len(REVIEW_MEASURES)), np.int64)
        starts = np.cumsum([0, *log.games["hands"]])
        searched = min(max(SEARCHED_GAMES - first_game, 0), len(log.games))
        positions = new_records(Position, _MOST_POSITIONS if searched else 1, zeroed=False)

        def go_over(start: int, stop: int, room: int) -> int:
            part = Log(log.games[start:stop], log.scores, log.cards[starts[start] :])
            notes = Notes(totals[start:stop], positions[:room], np.zeros(1, np.int64))
            go_over_games(
                self._match.arenas, self._occupants, self._seating, first_game + start, part, notes
            )
            return int(notes.found[0])

        with self._match.blamed(can_replay=False):
            for number in range(searched):
                found = go_over(number, number + 1, _MOST_POSITIONS)
                self._suspects.update(self._sifted(first_game + number, positions[:found]))
            go_over(searched, len(log.games), 1)
        with_all = np.concatenate([totals, totals.sum(axis=1, keepdims=True)], axis=1)
        with_all[:, :, REVIEW_MEASURES.index("hands")] = log.games["hands"][:, None]
        self._totals.append(with_all)

    def _costs(
        self, position: Records[Position], game: int, sifting: int, deals: int
    ) -> tuple[int, ...]:
        """Returns the sum of a position's costs and of their squares, or () if a bot raised.

        A bot that remembers its true cards may well raise in a fresh deal, which is not its fault.
        """
        self._pair[:1] = position  # type: ignore[index]
        key = subkey(subkey(self._key, game), sifting)
        try:
            return cost_in_fresh_deals(self._match.arenas, self._pair, self._sampling, key, deals)
        except Exception:
            return ()

    def _sifted(
        self, game: int, positions: Records[Position]
    ) -> Iterator[tuple[Mistake, Records[Position]]]:
        suspicion = dict.fromkeys(range(len(positions)), 0)
        for sifting, (deals, kept) in enumerate(_PASSES):
            suspicion = {
                index: so_far + sums[0]
                for index, so_far in suspicion.items()
                if (sums := self._costs(positions[index : index + 1], game, sifting, deals))
            }
            suspicion = dict(sorted(suspicion.items(), key=lambda item: -item[1])[:kept])
        for index, total in suspicion.items():
            position = positions[index : index + 1].copy()
            yield _mistake(overlay(Position, position), game, total), position

    def tally(self) -> Tally:
        """Returns the review's tally, with one observation for each block."""
        by_game = np.concatenate(self._totals)
        blocks = by_game.reshape(-1, self._seating.players, *by_game.shape[1:]).sum(axis=1)
        kinds = np.tile(np.arange(ALL_KINDS + 1), len(blocks))
        return {REVIEW: moments(REVIEW_MEASURES, kinds, blocks.reshape(len(kinds), -1))}

    def mistakes(self) -> tuple[Mistake, ...]:
        """Returns the most suspect positions, each measured again in more deals."""

        def measured(mistake: Mistake) -> Mistake:
            sums = self._costs(self._suspects[mistake], mistake.game, len(_PASSES), _FINAL_DEALS)
            return mistake._replace(costs=(_FINAL_DEALS, *sums) if sums else ())

        with self._match.blamed(can_replay=False):
            return tuple(map(measured, most_suspect(self._suspects)))


def _mistake(position: Position, game: int, suspicion: int) -> Mistake:
    state = position.arena.state
    seats = ((state.dealer + 1 + turn) % state.rules.players for turn in range(state.rules.players))
    return Mistake(
        suspicion,
        game,
        state.hand_number,
        position.kind,
        position.card,
        position.better,
        state.hands[state.seat],
        tuple(state.history_card[: state.plays]),
        state.plays - state.trick_start,
        tuple(state.scores[seat] for seat in seats),
    )
