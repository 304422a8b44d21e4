"""The docs' examples run, and the docs keep up with the product."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import omi_sim
from omi_sim import cards, search
from omi_sim.cli import commands
from omi_sim.runs.streams.definitions import STREAMS
from tests.helpers import ROOT, shell

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(sh|python|toml)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def text_of(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def quoted_words(name):
    """Returns the first word of each piece of quoted code on a page."""
    return set(re.findall(r"`([\w-]+)[^`\n]*`", BLOCK.sub("", text_of(name))))


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))],
    ids=lambda page: page.name,
)
def test_examples_run(page):
    """A block that starts with `# name.py` is saved under that name. The others run in order."""
    for language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if named := re.match(r"# ([\w-]+\.(py|toml))\n", code):
            Path(named[1]).write_text(code, encoding="utf-8")
        elif language == "python":
            done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
        else:
            for line in re.findall(r"^(?:\.venv/bin/)?omi-sim (.*)", code, re.MULTILINE):
                done = shell(*shlex.split(line, comments=True))
                assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "results" / "README.md"], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_every_command_and_option_is_documented():
    for name, command in commands.commands.items():
        options = [option.secondary_opts or option.opts for option in command.params]
        for word in [name, *(flags[0] for flags in options if flags[0].startswith("--"))]:
            assert word in quoted_words("commands.md")


def test_every_column_and_key_is_documented():
    results = (
        omi_sim.duel("random", "greedy", 4, rules="sri-lankan"),
        omi_sim.compare("penalty", games=4, length_match=False),
        omi_sim.train("bot.py", 2000, games=4, seed=1),
        omi_sim.review("greedy", 4, judge="counter"),
        omi_sim.tune("expert", "slips=0:1", 400),
    )
    streamed = [
        column
        for stream in STREAMS.values()
        for column in stream.columns + stream.partnership_columns
    ]
    for result in (*results, omi_sim.tournament(games=4, on_fault="random")):
        names = [*streamed, *(column for table in result.tables.values() for column in table)]
        for name in [*names, *result.to_dict().keys() - result.tables.keys()]:
            assert f"`{name}`" in text_of("formats.md")


def test_every_helper_is_documented():
    helpers = [
        name
        for name, value in vars(cards).items()
        if getattr(value, "__module__", "") == cards.__name__
    ]
    for name in {*helpers, *search.__all__} - {"World", "_ranks_in", "_card_named"}:
        assert name in quoted_words("bot-reference.md")
