"""Reviews the games of a chunk, in the worker that has played them.

The judge takes the bot's side for the rest of the hand. So over a hand, the costs add up to exactly
how much more the judge would have scored than the bot. Under tokens, a side scores its own minus
the other side's, or losing a hand would cost no more than a tie.

Each cost is also taken in chances of winning the game, which the worst positions are chosen by.
"""

from typing import NamedTuple

import numpy as np

from omi_sim.bits import count_bits
from omi_sim.commands.review.mistakes import (
    ALL_KINDS,
    ANNOUNCEMENT,
    CERTAINTY,
    KEYS,
    REVIEW,
    REVIEW_MEASURES,
    TRUMP_CALL,
    Mistake,
    costliest,
)
from omi_sim.commands.review.outlooks import Ending, net_score, outlooks_from
from omi_sim.compilable import inlined, shared
from omi_sim.engine import step
from omi_sim.engine.drivers import follow_hand, play_on
from omi_sim.engine.generators import mark_generators, rewind_generators
from omi_sim.engine.seats import ask_for_move, copy_game, occupant_in, open_game, take_seat
from omi_sim.engine.state import Arena
from omi_sim.engine.view import view_on
from omi_sim.engine.worlds import Places, WorldData, sample_into
from omi_sim.errors import InputError
from omi_sim.game.rng import subkey
from omi_sim.game.view import side_of
from omi_sim.learning.network import NO_WIN_MODEL
from omi_sim.learning.player_file import from_text, win_model_from
from omi_sim.learning.win_chance import WinModel, chances_after
from omi_sim.native.compiling import Kernel
from omi_sim.records import Cube, Matrix, Records, Vector, bytes_of, new_records, overlay
from omi_sim.runs.game_log import Log, log_cards, recorded, rows_of
from omi_sim.runs.playing.blocks import SeatingPlan, keys_of, seating_plan_of
from omi_sim.runs.playing.matches import LoadedPlan, MatchInPlay
from omi_sim.runs.playing.summing import moments
from omi_sim.runs.tallies import Tally

_JUDGE = 0  # the judge's entrant number, which in the log is the bot's
_LOST, _DECISIONS, _DIFFERENCES, _HANDS, _CHANCE_LOST, _GAMES = range(len(REVIEW_MEASURES))
_SEARCHED_GAMES = 2000  # the worst positions are looked for in this many games at the start
_MOST_POSITIONS = 256  # from one game
# Each screening of a game's positions tries each one in so many deals, and keeps so many of them.
_SCREENINGS = ((4, 8), (20, 2), (80, 2))
_FINAL_DEALS = 500


class Position:
    """A position is a game at a decision on which the bot and the judge differ."""

    arena: Arena
    kind: int
    card: int
    better: int


class Results(NamedTuple):
    """Holds the totals and positions that `judge_games` finds."""

    totals: Cube  # [game, kind, REVIEW_MEASURES]
    positions: Records[Position]  # the last is scratch space, for those that do not fit
    found: Vector  # one number: how many of `positions` have been filled
    model: WinModel
    endings: Records[Ending]  # scratch space


class Sampling(NamedTuple):
    """This is scratch space for fresh deals. The second record of each array holds zeros."""

    worlds: Records[WorldData]
    places: Records[Places]
    model: WinModel
    endings: Records[Ending]  # two for each deal: after the bot's move, and after the judge's


@shared
def _play_out(arena: Arena, move: int, model: WinModel, ending: Ending) -> None:
    """Makes the move, plays the rest of the hand, and records how it ends for the move's side."""
    state, seat = arena.state, arena.state.seat
    step.make_move(state, move)
    play_on(state, ask_for_move, arena)
    ending.score = net_score(state, seat)
    ending.chance = round(CERTAINTY * chances_after(model, state)[side_of(state.rules, seat)])
    log_cards(state, ending.cards)


@shared
def _cost(
    arena: Arena, start: Position, model: WinModel, endings: Records[Ending]
) -> tuple[int, int]:
    """Returns what `better` gains over `card` in points and chance, with the same random numbers.

    `arena` must be a copy of the start's, and is one again afterwards. So are the bots' generators.
    """
    seats = range(arena.state.rules.players)
    for seat in seats:
        if arena.seats[seat].generators:
            mark_generators(arena.seats[seat].generators)
    for is_better in range(2):
        _play_out(arena, start.better if is_better else start.card, model, endings[is_better])
        copy_game(arena, start.arena)
        for seat in seats:
            if arena.seats[seat].generators:
                rewind_generators(arena.seats[seat].generators)
    return endings[1].score - endings[0].score, endings[1].chance - endings[0].chance


@inlined
def _kind_of(arena: Arena) -> int:
    """Returns the key in KINDS of the decision that is due."""
    state = arena.state
    if step.is_call_due(state):
        return ANNOUNCEMENT if state.plays else TRUMP_CALL
    follows = step.held_cards(state) & state.led_cards
    kind = 0 if state.plays == state.trick_start else 1 if follows else 2
    return 2 * kind + (state.stock == 0)


@shared
def _judge_play(context: tuple[Arena, Results, int], card: int) -> None:
    """Records what the bot's card or call cost, if the judge would have made another."""
    arena, out, game = context
    better = ask_for_move(arena)  # every seat is asked, so that its memory keeps up with the game
    if arena.entrants[arena.state.seat] != _JUDGE or count_bits(arena.state.legal) == 1:
        return
    kind = _kind_of(arena)
    out.totals[game, kind, _DECISIONS] += 1
    if better != card:
        position = out.positions[out.found[0]]
        position.kind, position.card, position.better = kind, card, better
        copy_game(position.arena, arena)
        points, chance = _cost(arena, position, out.model, out.endings)
        out.totals[game, kind, _LOST] += points
        out.totals[game, kind, _CHANCE_LOST] += chance
        out.totals[game, kind, _DIFFERENCES] += 1
        out.found[0] = min(out.found[0] + 1, len(out.positions) - 1)


@Kernel
def judge_games(
    arenas: Records[Arena], occupants: Matrix, plan: SeatingPlan, first: int, log: Log, out: Results
) -> None:
    """Follows logged games with the judge in the bot's seat, and fills in `out`."""
    arena, hand = arenas[0], 0
    for number in range(len(log.games)):
        game, arena.game = log.games[number], first + number
        for seat in range(arena.state.rules.players):
            entrant = game.entrants[seat]
            take_seat(arena, seat, entrant, occupant_in(occupants, entrant))
        open_game(arena, keys_of(plan, arena.game // plan.sides, arena.game % plan.sides))
        for _ in range(game.hands):
            follow_hand(arena.state, recorded(log.cards[hand]), _judge_play, (arena, out, number))
            hand += 1


@Kernel
def cost_in_fresh_deals(
    arenas: Records[Arena], positions: Records[Position], sampling: Sampling, key: int, deals: int
) -> tuple[int, int, int, int]:
    """Sums the first position's costs and their squares over fresh deals: in points, then chances.

    Each deal redraws the cards that the seat cannot see. The second position is scratch space.
    """
    arena, position, start = arenas[0], positions[0], positions[1]
    start.card, start.better = position.card, position.better
    total = squares = chances = chance_squares = 0
    for deal in range(deals):
        copy_game(arena, position.arena)
        for seat in range(arena.state.rules.players):
            arena.seats[seat].stream[0] = subkey(subkey(key, deal), seat)
            arena.seats[seat].fresh = 1  # so the global generators are seeded from that stream
        sampling.worlds[0], sampling.places[0] = sampling.worlds[1], sampling.places[1]  # type: ignore[index]
        view = view_on(arena.state, arena.seats[arena.state.seat])
        sample_into(sampling.worlds[0], sampling.places[0], view)
        arena.state = sampling.worlds[0].state
        copy_game(start.arena, arena)
        cost, chance = _cost(arena, start, sampling.model, sampling.endings[2 * deal :])
        total, squares = total + cost, squares + cost * cost
        chances, chance_squares = chances + chance, chance_squares + chance * chance
    return total, squares, chances, chance_squares


def prepare(loaded: LoadedPlan) -> None:
    """Loads all that a review needs, and refuses a bot whose plays cannot be taken back."""
    for bot in loaded.plan.line_ups[loaded.plan.number_of("judge")].bots:
        if isinstance((player := loaded.player(bot)).definition, type):
            raise InputError(
                f"{player.bot.title} is a class, and a review cannot take back what it remembers. "
                "The judge and the opponent must be functions"
            )
    judge_games.load()
    cost_in_fresh_deals.load()


class Reviewer:
    """A reviewer judges the main line-up's logs. No other match may be in play meanwhile."""

    def __init__(self, loaded: LoadedPlan, win_model: str) -> None:
        plan, number = loaded.plan, loaded.plan.number_of("judge")
        self._match = MatchInPlay(loaded, number, 0)
        self._occupants = self._match.occupants()
        self._seating = seating_plan_of(plan, plan.line_ups[0])
        self._key = plan.key_of(plan.line_ups[number])
        self._model = win_model_from(from_text(win_model)) if win_model else NO_WIN_MODEL
        self._has_model = bool(win_model)
        self._endings = new_records(Ending, 2 * _FINAL_DEALS)
        scratch = new_records(WorldData, 2), new_records(Places, 2)
        self._sampling = Sampling(*scratch, self._model, self._endings)
        self._pair = new_records(Position, 2)
        self._totals: list[np.ndarray] = []
        self._candidates: dict[Mistake, Records[Position]] = {}
        self._players = list(map(loaded.player, plan.line_ups[number].bots))
        self.failures: dict[str, str] = {}  # as in `ReviewProgress`

    def add(self, first_game: int, log: Log) -> None:
        totals = np.zeros((len(log.games), KEYS, len(REVIEW_MEASURES)), np.int64)
        arenas, starts = self._match.arenas, np.cumsum([0, *log.games["hands"]])
        searched = min(max(_SEARCHED_GAMES - first_game, 0), len(log.games))
        positions = new_records(Position, _MOST_POSITIONS if searched else 1, zeroed=False)

        def judge(start: int, stop: int, room: int) -> int:
            part = rows_of(log, slice(start, stop), slice(starts[start], None))
            found = np.zeros(1, np.int64)
            out = Results(totals[start:stop], positions[:room], found, self._model, self._endings)
            judge_games(arenas, self._occupants, self._seating, first_game + start, part, out)
            return int(found[0])

        with self._match.blamed(can_replay=False):
            for number in range(searched):
                found = judge(number, number + 1, _MOST_POSITIONS)
                self._screen(first_game + number, positions[:found])
            judge(searched, len(log.games), 1)
        totals[:, ALL_KINDS] = totals.sum(axis=1)
        totals[:, :, _HANDS], totals[:, :, _GAMES] = log.games["hands"][:, None], 1
        self._totals.append(totals)

    def _costs(
        self, position: Records[Position], game: int, screening: int, deals: int
    ) -> tuple[int, ...]:
        """Returns sums as in `Mistake.costs`, which end with those that rank it, or () on an error.

        A bot that remembers its true cards may well raise in a fresh deal, which is not its fault.
        """
        bytes_of(self._pair[:1])[:] = bytes_of(position)  # NumPy would copy field by field
        key = subkey(subkey(self._key, game), screening)
        try:
            sums = cost_in_fresh_deals(self._match.arenas, self._pair, self._sampling, key, deals)
        except Exception as error:
            fault = self._match.fault_of(error, can_replay=False)
            if fault.turn.is_scoring:
                raise fault from None
            player = self._players[fault.turn.entrant]
            player.forget_error()
            self.failures.setdefault(player.bot.label, f"{fault.problem}\n  at {fault.place}")
            return ()
        return sums if self._has_model else sums[:2]

    def _screen(self, game: int, positions: Records[Position]) -> None:
        """Keeps those of a game's positions that cost most in a few fresh deals."""
        costs = dict.fromkeys(range(len(positions)), 0)
        for screening, (deals, kept) in enumerate(_SCREENINGS):
            costs = {
                index: so_far + sums[-2]
                for index, so_far in costs.items()
                if (sums := self._costs(positions[index : index + 1], game, screening, deals))
            }
            costs = dict(sorted(costs.items(), key=lambda item: -item[1])[:kept])
        for index, total in costs.items():
            position = positions[index : index + 1].copy()
            self._candidates[_mistake(overlay(Position, position), game, total)] = position

    def tally(self) -> Tally:
        """Returns the review's tally, with one observation for each block."""
        by_game = np.concatenate(self._totals)
        blocks = by_game.reshape(-1, self._seating.sides, *by_game.shape[1:]).sum(axis=1)
        kinds = np.tile(np.arange(KEYS), len(blocks))
        return {REVIEW: moments(REVIEW_MEASURES, kinds, blocks.reshape(len(kinds), -1))}

    def worst(self) -> tuple[Mistake, ...]:
        """Returns the costliest candidates, each measured again in more deals."""

        def measured(mistake: Mistake) -> Mistake:
            sums = self._costs(
                self._candidates[mistake], mistake.game, len(_SCREENINGS), _FINAL_DEALS
            )
            if not sums:
                return mistake
            state = overlay(Position, self._candidates[mistake]).arena.state
            outlooks = outlooks_from(self._endings, state, mistake)
            return mistake._replace(costs=(_FINAL_DEALS, *sums), outlooks=outlooks)

        with self._match.blamed(can_replay=False):
            return tuple(map(measured, costliest(self._candidates)))


def _mistake(position: Position, game: int, screening_cost: int) -> Mistake:
    state, rules = position.arena.state, position.arena.state.rules
    seats = [(state.dealer + 1 + turn) % rules.players for turn in range(rules.players)]
    return Mistake(
        screening_cost,
        game,
        state.hand_number,
        position.kind,
        position.card,
        position.better,
        state.hands[state.seat],
        tuple(state.history_card[: state.plays]),
        state.plays - state.trick_start,
        tuple(state.scores[seat] for seat in seats),
        trumps=rules.trumps if rules.trumps_called else -1,
        announcer=seats.index(state.announcer) if state.announcer in seats else -1,
        waiting_tokens=state.waiting_tokens,
        scores_at_deal=tuple(state.scores_at_deal[seat] for seat in seats if rules.scoring),
        dealer=state.dealer,
    )
