"""What a later version adds leaves saved runs whole, and follows from one definition."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import omi_sim
from omi_sim.commands import COMMANDS
from omi_sim.commands.arguments import RunArguments
from omi_sim.commands.running import read_run, types_of
from omi_sim.engine.search import Level
from omi_sim.engine.state import Arena, SeatData
from omi_sim.engine.worlds import WorldData
from omi_sim.records import dtype_of, fields_of, offset_of, size_of
from omi_sim.runs import runner, schedule
from omi_sim.runs.file_format import checksum
from omi_sim.runs.playing.summing import moments
from omi_sim.runs.streams.definitions import STREAMS
from omi_sim.runs.tallies import KeyedSums, extend_tally
from tests.helpers import cli, without_run

COMPARISON = {"variants": "penalty", "seed": 1, "length_match": False}


def rewrite(file, change):
    """Edits a file of a run, as if another version had written it that way."""
    contents = json.loads(Path(file).read_text())
    heading = {"format": contents.pop("format")}
    del contents["checksum"]
    change(contents)
    Path(file).write_text(json.dumps(heading | {"checksum": checksum(contents)} | contents))


def with_measures(choose):
    def change(progress):
        for line_up in progress["parts"]:
            for name, stored in line_up["tally"].items():
                sums = KeyedSums.from_json(stored)
                line_up["tally"][name] = (sums + KeyedSums.empty(choose(sums.measures))).to_json()

    return change


def test_sums_add_by_the_names_of_their_measures():
    values, keys = np.random.default_rng(1).integers(-9, 9, (40, 3)), np.arange(40) % 2
    earlier = moments(("x", "gone", "y"), keys[:30], values[:30])
    later = moments(("y", "new", "x"), keys[30:], values[30:, ::-1])
    total = (earlier + later)[1]
    x, _, y = values[keys == 1].T
    assert (total.count, total.total("x"), total.total("y")) == (20, x.sum(), y.sum())
    assert (total.product("x", "y"), total.product("y", "y")) == (x @ y, y @ y)
    assert not total.has("gone")
    assert not total.has("new")
    assert list(extend_tally({"old": earlier}, {"old": earlier, "new": later})) == ["old"]


def test_a_run_whose_measures_were_stored_in_another_order_resumes_exactly():
    omi_sim.compare(games=40, out="run", **COMPARISON)
    rewrite("run/tallies.json", with_measures(lambda names: names[::-1]))
    whole = omi_sim.compare(games=80, **COMPARISON)
    assert without_run(omi_sim.resume("run", 80)) == without_run(whole)


def test_a_figure_that_a_run_never_counted_is_absent():
    omi_sim.compare(games=40, out="run", **COMPARISON)
    unknown = "lead_changes", "ace_points"
    older = with_measures(lambda names: tuple(n for n in names if not n.endswith(unknown)))
    rewrite("run/tallies.json", older)
    resumed, whole = omi_sim.resume("run", 80, html=True), omi_sim.compare(games=80, **COMPARISON)
    others = whole.effects[whole.effects.metric != "lead_changes"]
    assert list(resumed.effects.value) == list(others.value)
    assert resumed.standings.ace_points_per_hand.isna().all()
    assert "lead changes" not in resumed.to_text(detail=True)


def test_a_run_from_before_a_switch_stays_whole_when_its_plan_is_rewritten():
    def drop_switch(plan):
        del plan["rules"]["max_hands"], plan["parts"][0]["matches"][0]["rules"]["max_hands"]

    before = omi_sim.tournament(games=40, seed=1, out="run")
    rewrite("run/run.json", drop_switch)
    tallies = Path("run/tallies.json").read_bytes()
    omi_sim.resume("run", 80)
    Path("run/tallies.json").write_bytes(tallies)  # as after a crash between the two writes
    assert omi_sim.load("run").standings.equals(before.standings)


def test_the_tallies_of_another_run_are_refused():
    for name in ("one", "other"):
        omi_sim.tournament(games=8, seed=1, out=name)
    Path("other/tallies.json").replace("one/tallies.json")
    assert "belong to another run" in cli("report", "one").stderr


@pytest.mark.parametrize("stop_at", [2, 6])
def test_rounds_resume_without_playing_a_block_twice(stop_at, monkeypatch):
    add, blocks = runner.Runner._add, []

    def count(self, chunk, *rest):
        if len(blocks) == stop_at:
            blocks.append(0)
            raise KeyboardInterrupt
        add(self, chunk, *rest)
        blocks.append(chunk.stop - chunk.start)

    monkeypatch.setattr(runner.Runner, "_add", count)
    monkeypatch.setattr(schedule, "_MOST_BLOCKS", 1)
    settings = {"games": 8, "pilot_games": 16, "seed": 1, "jobs": 1}
    with pytest.raises(KeyboardInterrupt):
        omi_sim.compare("double-aces", out="run", **settings)
    assert read_run(Path("run")).plan.variants[0].matching == "pending"
    resumed, in_two_goes = omi_sim.resume("run", jobs=1), sum(blocks)
    assert without_run(resumed) == without_run(omi_sim.compare("double-aces", **settings))
    assert sum(blocks) == 2 * in_two_goes


def test_an_unknown_kind_of_run_asks_for_a_newer_version():
    omi_sim.tournament(games=4, out="run")
    rewrite("run/run.json", lambda plan: plan.update(kind="league"))
    assert "'league' needs a newer omi-sim" in cli("report", "run").stderr


def test_each_kind_reserves_the_files_of_its_tables_and_can_be_pickled():
    results = (
        omi_sim.tournament(games=4),
        omi_sim.compare(games=4, **COMPARISON),
        omi_sim.duel("random", "greedy", 4),
        omi_sim.train("bot.py", 2000, games=4, seed=1),
        omi_sim.review("greedy", 4, judge="counter"),
        omi_sim.tune("expert", "slips=0:1", 400),
    )
    kinds = [name for name, command in COMMANDS.items() if command.plan]
    for kind, result in zip(kinds, results, strict=True):
        assert kind == result.to_dict()["kind"]
        assert set(result.tables) <= set(types_of(kind)[0].tables)
        assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()


def test_every_stream_is_a_keyword():
    assert set(STREAMS) <= set(RunArguments.__annotations__)


@pytest.mark.parametrize("record", [Arena, WorldData, Level])
def test_python_and_compiled_code_agree_on_where_each_field_lies(record):
    dtype = dtype_of(record)
    assert size_of(record) == dtype.itemsize
    assert [offset_of(record, name) for name in fields_of(record)] == [
        offset for _, offset in dtype.fields.values()
    ]


def test_a_seats_data_is_padded_to_a_power_of_two():
    assert size_of(SeatData).bit_count() == 1
