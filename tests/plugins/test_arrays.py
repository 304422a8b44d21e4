"""A plugin's global arrays are data: new contents need no compiling, and are never stale."""

import uuid

import numpy as np
import pytest

import omi_sim
from tests.helpers import cli, cli_on_new_workers, played, plays_of, write_bot

PICKER = """
    from pathlib import Path
    import numpy as np
    WEIGHTS = np.load(Path(__file__).with_name("weights.npy")){layout}
    NESTED = ({mark}, (WEIGHTS,))

    def worth(view, card, weights=np.arange(52)):
        return WEIGHTS[view.plays, card] + NESTED[1][0][-1, card] + weights[card]

    @strategy(compiled={compiled})
    def picker(view):
        return max(each(view.legal), key=lambda card: worth(view, card))
"""


def picker(folder, seed, rows=104, layout="", compiled=True, mark=0):
    bot = write_bot(
        f"{folder}/picker.py", PICKER.format(layout=layout, compiled=compiled, mark=mark)
    )
    np.save(f"{folder}/weights.npy", np.random.default_rng(seed).integers(0, 999, (rows, 52)))
    return bot


@pytest.mark.parametrize("rows", [52, 4000], ids=["small", "above 1 MB"])
def test_new_weights_need_no_compiling(rows):
    def compiles(run, seed):
        bot = picker("bot", seed, rows, mark=unlike_any_in_the_cache)
        done = run("tournament", bot, "random", "--games", 4, "--jobs", 1)
        assert "Standings" in done.stdout, done.stderr
        return "bot picker" in done.stderr

    unlike_any_in_the_cache = uuid.uuid4().int >> 68
    assert [compiles(cli, 1), compiles(cli, 1), compiles(cli, 2)] == [True, False, False]
    assert not compiles(cli_on_new_workers, 3)  # which have only the cache on disk


@pytest.mark.parametrize("layout", ["", "[::2]", ".astype(np.float32).T.copy().T"])
def test_each_set_of_weights_plays_its_own_cards(layout):
    def games(compiled):
        bots = {
            name: picker(f"{name}{compiled}", ord(name), 104, layout, compiled) for name in "ab"
        }
        return played(bots, jobs=1)

    assert games(compiled=True) == games(compiled=False)


def test_an_array_changed_in_place_is_seen_by_the_next_run():
    order = np.arange(52)

    @omi_sim.strategy
    def ordered(view):
        best = -1
        for card in omi_sim.cards.each(view.legal):
            best = card if best < 0 or order[card] > order[best] else best
        return best

    rising = plays_of(ordered)
    order[:] = -order
    assert plays_of(ordered) != rising


def test_a_scoring_plugins_table_is_never_stale():
    weights = np.arange(52)

    def scoring():
        @omi_sim.scoring
        def by_table(trick):
            return weights[trick.number]

        result = omi_sim.tournament(["random"], 4, rules={"scoring": by_table, "hands": 1}, seed=1)
        return result.standings.points_per_hand[0]

    assert scoring() == sum(range(13)) / 4
    weights *= 2
    assert scoring() == 2 * sum(range(13)) / 4
