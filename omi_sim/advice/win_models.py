"""Finds a win model for any rules: a learned judge's own, or else one fitted to quick games."""

from typing import NamedTuple

from omi_sim.engine.drivers import Shuffle, hand_loop, new_shuffles, play_next_hand_fast
from omi_sim.engine.seats import GameKeys, open_game, take_seat
from omi_sim.engine.state import Arena
from omi_sim.engine.view import rules_view_of
from omi_sim.game.rng import subkey
from omi_sim.game.rules import Rules
from omi_sim.learning.network import NO_WIN_MODEL, has_race_facts, network_for
from omi_sim.learning.player_file import win_model_bytes, win_model_from
from omi_sim.learning.rewards import points_gained
from omi_sim.learning.win_chance import WinModel, best_score, first_model, fit_to_hand, pace_of
from omi_sim.native import cache
from omi_sim.native.compiling import Kernel
from omi_sim.native.settings import key_for
from omi_sim.plugins.finding import DEFAULT_BOT, find_bots
from omi_sim.plugins.learners import networks_of, rules_signature
from omi_sim.plugins.players import Player
from omi_sim.records import Records, overlay
from omi_sim.version import source_digest

_PACE_HANDS = 2000
_FITTING_HANDS = 200_000
_FITTING_RATE = 0.15  # it falls in a straight line, to 0 at the end


class _Fitting(NamedTuple):
    """A fitting says which games to play, and how fast to learn from them."""

    key: int
    hands: int
    rate: float
    hand_entry: int


@Kernel
def _play_and_fit(
    arenas: Records[Arena], shuffles: Records[Shuffle], model: WinModel, fitting: _Fitting
) -> tuple[int, float, int]:
    """Fits the model to games between the seated bots. Returns the sums that `pace_of` needs."""
    arena, state = arenas[0], arenas[0].state
    games = hands = best_scores = 0
    squares = 0.0
    while hands < fitting.hands:
        open_game(
            arena, GameKeys(subkey(fitting.key, 2 * games), subkey(fitting.key, 2 * games + 1))
        )
        waiting_tokens = 0
        while hands < fitting.hands and play_next_hand_fast(arena, shuffles, fitting.hand_entry):
            fit_to_hand(model, state, waiting_tokens, fitting.rate * (1 - hands / fitting.hands))
            squares += float(points_gained(state, 0)) ** 2
            hands, waiting_tokens = hands + 1, state.waiting_tokens
        games, best_scores = games + 1, best_scores + best_score(state.rules, state.scores)
    return hands, squares, best_scores


def own_win_model(judge: Player, rules: Rules) -> WinModel | None:
    """Returns the model that a judge fitted in its training, if that was under these rules."""
    networks = networks_of(judge.definition)
    if not networks or rules_signature(rules) not in judge.bot.learned:
        return None
    network = network_for(rules.as_view(), networks)
    return network.win_model if has_race_facts(network.weights) else None


class WinModelFitter:
    """A fitter seats `counter` in an arena that has its rules. The same rules give the same fit."""

    def __init__(self, arenas: Records[Arena]) -> None:
        self._arenas, arena = arenas, overlay(Arena, arenas)
        self._sides, self._player = arena.state.rules.sides, Player(find_bots(DEFAULT_BOT)[0])
        occupant = self._player.join(arena)
        for seat in range(arena.state.rules.players):
            take_seat(arena, seat, 0, occupant)
        self._hand_entry = hand_loop(arena.state.rules).load().address
        _play_and_fit.load()

    def fit(self) -> WinModel:
        """Returns the model. It is cached, except under a scoring plugin, which may change."""
        rules = rules_view_of(overlay(Arena, self._arenas).state)
        if rules.scoring:
            return self._fitted()
        key = key_for(repr((source_digest(__name__), self._player.bot.source_hash, rules)))
        if (saved := cache.load(key)) is None:
            cache.save(key, saved := win_model_bytes(self._fitted()))
        return win_model_from(saved)

    def _fitted(self) -> WinModel:
        table, unused = (self._arenas, new_shuffles()), first_model(NO_WIN_MODEL.pace)
        sums = _play_and_fit(*table, unused, _Fitting(0, _PACE_HANDS, 0.0, self._hand_entry))
        model = first_model(pace_of(self._sides, *sums))
        _play_and_fit(*table, model, _Fitting(1, _FITTING_HANDS, _FITTING_RATE, self._hand_entry))
        return model
