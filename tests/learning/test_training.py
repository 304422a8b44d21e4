"""These tests run `omi-sim train` as users do."""

import hashlib
import json
import os
import signal
from pathlib import Path

import pytest

import omi_sim
from omi_sim.commands.train import training
from omi_sim.learning.schedule import TrainingSchedule
from tests.helpers import cli, cli_json, in_background, plays_of, wait_until, without_run, write_bot

QUICK = "hand_size=2,draw=false,hands=9"  # hands of eight cards
SMALL = "--budget", 2000, "--games", 40, "--seed", 1


def weights_of(file):
    (network,) = omi_sim.find_strategy(file).__globals__["NETWORKS"]
    return network.weights


def test_it_writes_an_ordinary_bot_and_measures_it_on_other_shuffles():
    report = cli_json("train", "bots/mine", "--players", 3, *SMALL, "--html", "--out", "run")
    assert [bot["name"] for bot in cli_json("bots", "bots")["bots"]] == ["mine"]
    assert (report["hands_learned"], report["warnings"]) == (2000, [])
    assert [point["hands"] for point in report["curve"]][:: len(report["curve"]) - 1] == [0, 2000]
    assert "The learning curve" in Path("run/report.html").read_text(encoding="utf-8")
    assert without_run(cli_json("report", "run")) == without_run(report)

    words = "bots/mine.py", "--against", "counter", "--players", 3, *SMALL[2:]
    again = cli_json("tournament", *words)
    sources = [{row.pop("source") for row in each["standings"]} for each in (again, report)]
    assert sources == [{"bots/mine.py", "counter"}, {"mine.py", "counter"}]
    assert again["standings"] == report["standings"]
    assert cli("replay", "run", 3).exit_code == 0
    assert cli_json("resume", "run", "--games", 90)["games"] == 90


@pytest.mark.slow
def test_one_seed_gives_one_player_on_any_workers():
    assert TrainingSchedule(0, 1_000_000).replicas > 1
    first, second = (
        omi_sim.train(f"{jobs}/bot.py", "1M", rules=QUICK, games=40, seed=1, jobs=jobs)
        for jobs in (1, 3)
    )
    assert first.file.read_bytes() == second.file.read_bytes()
    assert without_run(first) == without_run(second)


def test_one_seed_gives_one_player_on_any_machine():
    """A change here needs a new METHOD."""
    cli("train", "bot.py", *SMALL)
    assert hashlib.sha256(weights_of("bot.py").tobytes()).hexdigest()[:16] == "e951e67776564d63"


@pytest.mark.parametrize("budget", [1, 7, 4097, 999_999, 1_000_003, 70_000_001])
def test_the_rounds_add_up_to_the_budget_and_share_no_shuffles(budget):
    schedule = TrainingSchedule(1, budget)
    rounds = [
        each for number in range(schedule.rounds + 1) for each in schedule.replica_rounds(number)
    ]
    keys = {each.key for each in rounds}
    assert sum(each.hands for each in rounds) == budget
    assert len(keys) == len(rounds)
    assert keys.isdisjoint(each.evaluation_key for each in rounds)


@pytest.mark.skipif(os.name != "posix", reason="it sends POSIX signals")
def test_ctrl_c_loses_little_and_the_run_resumes():
    source = """
        import os, time
        @strategy(compiled=False)
        def slow(view):
            if view.plays == 0 and os.path.exists("slow"):
                time.sleep(0.002)
            return lowest(view.legal)
    """
    words = ["--against", write_bot("slow.py", source), "--rules", QUICK, "--budget", "5000"]
    words += ["--games", "40", "--seed", "1"]
    Path("slow").touch()
    with in_background("train", "broken/bot.py", *words, "--out", "run", "--json") as process:
        wait_until(lambda: Path("run/run.json").exists() and len(omi_sim.load("run").curve) > 1)
        process.send_signal(signal.SIGINT)
        out, errors = process.communicate(timeout=60)
    assert (process.returncode, "omi-sim resume run" in errors) == (130, True)
    stopped = json.loads(out)
    assert 0 < stopped["hands_learned"] == cli_json("report", "run")["hands_learned"] < 5000
    assert (stopped["complete"], Path("broken/bot.py").exists()) == (False, False)
    assert omi_sim.load("run").findings[0].endswith("It has no file yet.")
    assert "already holds results" in cli("train", "other.py", "--out", "run").stderr

    Path("slow").unlink()
    resumed, whole = cli_json("resume", "run"), cli_json("train", "whole/bot.py", *words)
    assert without_run(resumed) == without_run(whole)
    assert Path("broken/bot.py").read_bytes() == Path("whole/bot.py").read_bytes()


@pytest.mark.parametrize(
    ("meddle", "place"),
    [
        (lambda: Path("bots/bot.py").write_text("precious"), "bots/bot_2.py"),
        (lambda: Path("bots").rmdir(), "bot.py"),
    ],
)
def test_nothing_is_lost_if_its_place_is_taken_or_gone(meddle, place, monkeypatch):
    pack = training.pack
    monkeypatch.setattr(training, "pack", lambda network: (meddle(), pack(network))[1])
    with pytest.warns(UserWarning, match="so the player is in"):
        result = omi_sim.train("bots/bot.py", 2000, games=40, seed=1)
    assert (result.file, result.complete) == (Path(place).absolute(), True)
    assert place == "bot.py" or Path("bots/bot.py").read_text() == "precious"
    result.file.unlink()
    assert "no longer there" in str(result)


def test_it_starts_from_a_learned_player():
    omi_sim.train("same.py", 1, 5, start="expert", games=10, seed=1)
    experts = omi_sim.find_strategy("expert").__globals__["NETWORKS"]
    assert abs(weights_of("same.py").astype(int) - experts[3].weights).max() <= 1


def test_the_result_leads_on_and_a_namesake_keeps_its_label():
    result = omi_sim.train("counter.py", 200, against="counter", games=400, seed=1)
    assert list(result.standings.bot) == ["counter#2", "counter"]
    assert result.win_rate_low < result.win_rate < result.win_rate_high < 0.25
    assert "still weaker than counter" in result.findings[-2]
    assert result.findings[-1].startswith("More training would probably help")
    assert omi_sim.find_strategy(result.file).__doc__ == "Learned players=4 against counter."
    with pytest.raises(omi_sim.InputError, match="takes no parameters"):
        omi_sim.find_strategy("expert,slips=0.3")


def test_other_rules_get_a_warning():
    plugin = "import omi_sim\n@omi_sim.scoring\ndef rule(trick, extra=1): return extra\n"
    for file in ("rule.py", "moved.py"):
        Path(file).write_text(plugin)
    Path("edited.py").write_text(plugin.replace("return ", "return 2 * "))
    cli("train", "bot.py", "--rules", "rule.py,trumps=hearts,hands=1", *SMALL)

    def warnings(rules):
        return omi_sim.tournament("bot.py", 4, rules=f"hands=1,trumps=hearts,{rules}").warnings

    assert warnings("moved.py,max_hands=9,target=7") == [
        "target changes no rule under hands=1, but a bot or plugin may still read it."
    ]
    for rules in ("edited.py", "rule.py,scoring.extra=2", "rule.py,players=3", "scoring=none"):
        (warning,) = (text for text in warnings(rules) if "unfinished" not in text)
        assert "bot 'bot' learned other rules (players=4,trumps=hearts,hands=1," in warning
    cli("train", "other/bot.py", *SMALL)
    (warning,) = omi_sim.tournament(["other/bot.py", "bot.py", "bot.py"], 4).warnings
    assert warning.startswith("bot 'bot.py' learned")
    words = "penalty", "--bot", "expert", "--games", 4, "--no-length-match"
    assert "here (players=4,lost_trick_penalty=2)" in cli("compare", *words).stderr
    assert "learned other rules" in cli("play", "expert", "--rules", "ace-high").stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("taken.py", "already exists"),
        ("taken.py/bot.py", "a file stands where"),
        ("random.py", "would hide Python's own module"),
        ("bot.py --budget 0", "budget must be from 1"),
        ("bot.py --budget 60s", "budget must be a whole number"),
        ("bot.py --from counter", "is not a learned player"),
        ("bot.py --against expret", "Did you mean 'expert'"),
        ("bot.py --transcripts bot.py", "cannot hold both"),
        ("bot.py --out bot.py/run", "cannot hold both"),
        ("omi_sim.py", "would hide omi-sim"),
    ],
)
def test_bad_input_is_refused_before_any_work(words, message):
    Path("taken.py").write_text("precious")
    done = cli("train", *words.split())
    assert (done.exit_code, message in done.stderr) == (2, True)
    assert [path.name for path in Path().iterdir()] == ["taken.py"]
    assert Path("taken.py").read_text() == "precious"


@pytest.mark.parametrize(
    ("line", "problem"),
    [("return 77", "bad.py, line 4"), ("while view.legal: view.memory[0] += 1", "took more")],
)
def test_a_faulty_opponent_is_named(line, problem):
    write_bot("bad.py", f"@strategy\ndef bad(view):\n    {line}")
    done = cli("train", "bot.py", "--against", "bad.py", "--move-timeout", 0.3, *SMALL)
    assert (done.exit_code, "bot 'bad'" in done.stderr, problem in done.stderr) == (1, True, True)
    assert "in a game of the training" in done.stderr
    assert "omi-sim train bot.py --budget 2000 --against bad.py" in done.stderr


def test_a_faulty_scoring_plugin_is_named():
    Path("rule.py").write_text(
        "import omi_sim\n@omi_sim.scoring\ndef rule(t): return 1 // t.number"
    )
    done = cli("train", "bot.py", "--rules", "rule.py", *SMALL)
    assert done.exit_code == 1
    assert "scoring plugin 'rule' raised ZeroDivisionError" in done.stderr


def test_rules_that_pay_nothing_and_odd_names_do_no_harm():
    rules = "trick_points=0,ace_points=0,sweep_bonus=0,max_hands=2"
    report = cli_json("train", 'a "b".py', "--rules", rules, *SMALL)
    assert (report["name"], report["win_rate"]) == ("a__b_", 0)


def test_damaged_weights_and_impossible_slips_get_clear_errors():
    cli("train", "bot.py", *SMALL)
    assert "slips is a share" in cli("tournament", "bot.py,slips=30", "--games", 4).stderr
    assert plays_of("bot.py,slips=0.5") != plays_of("bot.py")
    lines = Path("bot.py").read_text().splitlines()
    Path("cut.py").write_text("\n".join(lines[:30] + lines[31:]))
    assert "the learned weights are damaged" in cli("tournament", "cut.py").stderr


def test_a_training_says_whether_more_would_help_with_expert_for_scale():
    result = omi_sim.train("pupil.py", budget=2000, games=2000, seed=1)
    alone = omi_sim.tournament("expert", 500, against="counter", seed=1).standings.win_rate[0]
    assert result.to_dict()["expert_win_rate"] == alone
    assert f"For scale, expert wins {alone:.1%} in its place" in result.findings[1]
    assert result.findings[-1].startswith("More training would probably help")
    assert not result.warnings
