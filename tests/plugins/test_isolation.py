"""A bot's results are its own, and ordinary Python works in it."""

import builtins
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

import omi_sim
from tests.helpers import (
    COMMAND,
    cli,
    have_ended,
    played,
    plays_of,
    run_script,
    wait_until,
    write_bot,
)

HIGH = omi_sim.strategy(lambda view: omi_sim.cards.highest(view.legal))
ON_PATH = "import sys, os\nsys.path.{}os.path.join(os.path.dirname(__file__), 'lib'))\n"


def cards_of(bots, **arguments):
    return [hand["plays"] for game in played(bots, **arguments) for hand in game["hands"]]


def two_authors(compiled, top, body="return util.pick(view.legal)", helper="lib/util.py"):
    for name, pick in (("alice", "lowest"), ("bob", "highest")):
        write_bot(f"{name}/{helper}", f"def pick(cards): return {pick}(cards)")
        source = f"{top}\n@strategy(compiled={compiled})\ndef {name}(view):\n    {body}"
        write_bot(f"{name}/bot.py", source)
    return ["alice/bot.py", "bob/bot.py"]


@pytest.mark.parametrize(
    "setting",
    [
        (True, ON_PATH.format("insert(0, ") + "import util"),
        (False, ON_PATH.format("append(") + "import util"),
        (False, ON_PATH.format("append("), "return __import__('util').pick(view.legal)"),
        (False, "", "import util; return util.pick(view.legal)", "util.py"),
        (False, "from .lib import util"),
    ],
    ids=["compiled", "uncompiled", "imported in play", "imported in a function", "relative"],
)
def test_helpers_that_share_a_name_never_mix(setting):
    assert cards_of(two_authors(*setting), jobs=1) == cards_of(["lowest", HIGH])


def figures_of(result):
    return [row | {"source": None} for row in result.to_dict()["standings"]]


def test_a_helper_from_the_path_is_saved_and_watched():
    bots = two_authors(False, ON_PATH.format("insert(0, ") + "import util")
    omi_sim.tournament(bots, 8, seed=1, out="run")
    write_bot("bob/lib/util.py", "pick = lowest")
    assert "util.py" in cli("resume", "run", "--games", 16).stderr
    Path("bob/lib/util.py").unlink()
    whole = omi_sim.tournament({"alice": "lowest", "bob": HIGH}, 16, seed=1)
    assert figures_of(omi_sim.resume("run", 16)) == figures_of(whole)


def test_threads_neither_mix_bots_nor_leave_anything_changed():
    def hands(bot):
        return omi_sim.tournament([bot, "greedy"], 40, seed=1, jobs=1, quiet=True).hands

    def card(bot):
        return omi_sim.find_strategy(bot)(view)

    view, top = omi_sim.make_view("2C AS"), "import time\ntime.sleep(0.01)\nimport util"
    bots = two_authors(False, top, helper="util.py")
    before = builtins.open, sys.stdout, list(sys.path), list(sys.meta_path), Path.cwd()
    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(hands, bots * 3)) == [hands("lowest"), hands(HIGH)] * 3
        assert list(threads.map(card, bots * 10)) == [0, 51] * 10
    assert (builtins.open, sys.stdout, sys.path, sys.meta_path, Path.cwd()) == before
    assert "util" not in sys.modules


GENERATORS = """
    import random
    import numba
    import numpy as np

    jitted = numba.njit(lambda: np.random.randint(99))

    @strategy(compiled={0})
    def victim(view):
        number = random.randrange(99) + np.random.randint(99) + jitted()
        number += (random.gauss(0, 1) > 0) + (np.random.normal() > 0)
        cards = [card for card in each(view.legal)]
        return cards[number % len(cards)]

    @strategy(compiled={1})
    def meddler(view):
        random.seed(1)
        np.random.seed(1)
        random.gauss(0, 1), np.random.normal(), jitted()
        return lowest(view.legal)
"""


@pytest.mark.parametrize("meddler_compiled", [True, False])
@pytest.mark.parametrize("victim_compiled", [True, False])
def test_one_bots_random_numbers_never_change_anothers(victim_compiled, meddler_compiled):
    both = write_bot("both.py", GENERATORS.format(victim_compiled, meddler_compiled))
    assert cards_of(both) == cards_of([f"{both}:victim", "lowest"])


def test_the_global_generators_draw_alike_compiled_or_not_and_unlike_each_other():
    source = """
        import random
        import numpy as np
        @strategy(compiled={})
        def bot(view):
            first, second = random.random(), np.random.random()
            assert first != second
            return lowest(view.legal) if first < second else highest(view.legal)
    """
    compiled, uncompiled = (write_bot(f"{flag}.py", source.format(flag)) for flag in (True, False))
    assert plays_of(compiled) == plays_of(uncompiled) != plays_of("lowest")
    cli("tournament", compiled, "greedy", "--games", 4, "--out", "run")
    as_python = cli("replay", "run", 0, "--python")
    assert "Winner" in as_python.stdout
    assert as_python.stdout == cli("replay", "run", 0).stdout
    assert "warning" not in as_python.stderr


@pytest.mark.parametrize(
    ("file", "statement"),
    [
        ("bots/mine.py", "from .util import pick"),
        ("bots/mine.py", "from bots.util import pick"),
        ("bots/deep/mine.py", "from ..util import pick"),
        ("bots/__init__.py", "from .util import pick"),
    ],
)
def test_a_bot_in_a_package(file, statement):
    write_bot("project/bots/__init__.py", "")
    write_bot("project/bots/util.py", "pick = lowest")
    source = f"{statement}\n@strategy\ndef bot(view): return pick(view.legal)"
    omi_sim.tournament([write_bot(f"project/{file}", source), "greedy"], 4, seed=1, out="run")
    Path("project").rename("gone")
    whole = omi_sim.tournament({"bot": "lowest", "greedy": "greedy"}, 8, seed=1)
    assert figures_of(omi_sim.resume("run", 8)) == figures_of(whole)


AGENT = """
@strategy(compiled=False)
class Agent:
    def __init__(self):
        self.net = pickle.loads(SAVED)
    def __call__(self, view):
        return self.net.pick(view.legal)
"""
NET = "class Net:\n    def pick(self, cards): return {}(cards)\n"


@pytest.mark.parametrize("is_beside", [True, False])
def test_each_bot_unpickles_its_own_model(is_beside):
    for name, pick in (("alice", "lowest"), ("bob", "highest")):
        write_bot(f"{name}/net.py", NET.format(pick))
        top = "from net import Net\n" if is_beside else NET.format(pick)
        write_bot(f"{name}/bot.py", f"{top}import pickle\nSAVED = pickle.dumps(Net())\n{AGENT}")
    assert cards_of(["alice/bot.py", "bob/bot.py"]) == cards_of(["lowest", HIGH])


def test_a_script_may_memoise_and_unpickle():
    source = f"""
import functools, pickle, omi_sim

@functools.cache
def worth(card):
    return 0 if card == 0 else worth(card - 1) + (13 * 3 + 1 if card % 13 else -479)

@functools.singledispatch
def size(value): return 0
size.register(int, lambda value: 1)

class Net:
    @functools.cached_property
    def sign(self): return size(5)
    @functools.lru_cache(maxsize=9)
    def pick(self, cards): return min(each(cards), key=lambda card: self.sign * worth(card))

SAVED = pickle.dumps(Net())
{AGENT}
for bot in (Agent, "lowest"):
    print(omi_sim.tournament([bot, "greedy"], 40, seed=1, jobs=1).hands)
"""
    first, second = run_script(source)
    assert first == second


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize("kind", ["np.uint8", "np.int32", "np.uint64", "np.array"])
def test_any_numpy_integer_is_a_card(kind, compiled):
    source = f"""
        import numpy as np
        @strategy(compiled={compiled})
        def bot(view): return {kind}(lowest(view.legal))
    """
    assert plays_of(write_bot("bot.py", source)) == plays_of("lowest")


def test_each_bot_has_a_working_folder_of_its_own():
    source = """
        import os
        os.chdir(os.path.dirname(__file__))
        @strategy(compiled=False)
        def bot(view):
            if os.path.isdir("data"):
                os.chdir("data")
            return (highest if os.path.exists("high") else lowest)(view.legal)
    """
    for path in ("alice/data/low", "bob/data/high"):
        write_bot(path, "")
    bots, here = [write_bot(f"{name}/bot.py", source) for name in ("alice", "bob")], Path.cwd()
    assert cards_of(bots, out="run") == cards_of(["lowest", HIGH])
    assert (cli("replay", "run", 0).exit_code, Path.cwd()) == (0, here)


CHILDREN = """
    import os, subprocess, sys
    def start():
        child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
        with open("children.txt", "a") as file:
            print(child.pid, file=file)
    start()
    @strategy(compiled=False)
    def bot(view):
        {}
        return lowest(view.legal)
"""


def no_child_is_left():
    pids = list(map(int, Path("children.txt").read_text().split()))
    assert len(pids) >= 2
    return have_ended(psutil.Process(pid) for pid in pids if psutil.pid_exists(pid))


def test_a_bots_child_processes_end_with_its_run():
    omi_sim.tournament([write_bot("bot.py", CHILDREN.format("")), "greedy"], 4)
    wait_until(no_child_is_left)


def test_a_bots_child_processes_end_when_the_parent_is_killed():
    bot = write_bot(
        "bot.py", CHILDREN.format("print('in', flush=True); __import__('time').sleep(9)")
    )
    with subprocess.Popen([*COMMAND, "tournament", bot], stderr=subprocess.PIPE, text=True) as run:
        assert "[bot] in\n" in run.stderr
        run.kill()
        assert "Traceback" not in run.stderr.read()
    wait_until(no_child_is_left)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="it forks")
def test_a_forked_child_does_not_hide_a_crash():
    line = "os.abort() if os.fork() else __import__('time').sleep(600)"
    done = cli("tournament", write_bot("bot.py", CHILDREN.format(line)), "--move-timeout", 0)
    assert "bot 'bot' crashed its process" in done.stderr


def test_a_bot_may_hand_its_own_functions_to_a_pool():
    source = """
        import functools, multiprocessing
        def pick(cards): return lowest(cards)
        pool = functools.cache(lambda: multiprocessing.get_context("spawn").Pool(1))
        @strategy(compiled=False)
        def bot(view): return pool().apply(pick, [view.legal])
    """
    assert plays_of(write_bot("pooled.py", source), games=4) == plays_of("lowest", games=4)


@pytest.mark.parametrize("line", ["raise Mute()", "return Mute()"])
def test_something_that_cannot_be_printed_is_still_blamed_on_its_bot(line):
    source = f"""
        class Mute(Exception):
            def __str__(self): raise ValueError
            __repr__ = __str__
        @strategy(compiled=False)
        def bot(view):
            {line}
    """
    errors = cli("tournament", write_bot("bot.py", source), "--quiet").stderr
    assert errors.startswith("error: bot 'bot'")
    assert "a Mute that cannot be printed" in errors


def test_a_file_that_ends_its_process_while_loading_is_named():
    done = cli("tournament", write_bot("bot.py", "import os\nos._exit(3)"))
    assert (done.exit_code, "ended its process (exit status 3)" in done.stderr) == (1, True)
