"""Reports show short, telling labels, and the data keep the full ones."""

from pathlib import Path

import omi_sim
from tests.helpers import write_bot

BOT = "@strategy(compiled=False)\ndef mybot(view, {}): return lowest(view.legal)"
NAMES = [f"weight_{letter}" for letter in "abcdefghijkl"]


def shown(result):
    table = str(result).partition("Points per hand")[2].split("\n\n")[0]
    return {line.split()[0] for line in table.splitlines()[2:]}


def test_namesakes_show_their_files():
    files = [write_bot(name, BOT.format("a=1")) for name in ("v1.py", "v2.py", "v3.py")]
    result = omi_sim.tournament([*files, "v3.py,a=2", "greedy"], 40, seed=1)
    assert shown(result) == {"v1.py", "v2.py", "v3.py", "v3.py,a=2", "greedy"}
    assert set(result.standings.bot) == {"mybot", "mybot#2", "mybot#3", "mybot,a=2", "greedy"}
    assert "In the data, v1.py is mybot, v2.py is mybot#2" in str(result)
    chart = result.figures()["win_rates"]
    assert {label.get_text() for label in chart.axes[0].get_yticklabels()} == shown(result)
    assert list(chart.data.bot) == list(result.standings.bot)
    assert "v1.py or v2.py" in omi_sim.duel(*files[:2], 4).findings[0]


def test_folders_tell_files_of_one_name_apart_and_chosen_labels_stay():
    files = [write_bot(f"{folder}/bot.py", BOT.format("a=1")) for folder in ("old", "new")]
    result = omi_sim.tournament([*files, f"mine={files[0]}"], 8)
    assert shown(result) == {*(str(Path(file)) for file in files), "mine"}


def test_a_bot_that_a_comparison_seats_twice_keeps_its_name():
    assert "#" not in str(omi_sim.compare("penalty", games=8, length_match=False))


def test_twelve_parameters_do_not_wreck_a_table():
    file = write_bot("bot.py", BOT.format(", ".join(f"{name}=0.5" for name in NAMES)))
    settings = ",".join(f"{name}=0.125" for name in NAMES)
    other = settings.replace("k=0.125", "k=7")
    result = omi_sim.tournament([f"{file},{settings}", f"{file},{other}"], 8)
    assert shown(result) == {"mybot,weight_k=0.125,…", "mybot,weight_k=7,…"}
    assert set(result.standings.bot) == {f"mybot,{settings}", f"mybot,{other}"}
    assert max(map(len, str(result).splitlines())) <= 100
