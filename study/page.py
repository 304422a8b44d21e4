"""Fills in text.md, where `$name` is a function of `conclusions`."""

import re
from pathlib import Path

from study import conclusions
from study.results import Results


def page(results: Results) -> str:
    """Returns the page, or raises AssertionError if the results do not support a conclusion."""
    text = Path(__file__).with_name("text.md").read_text(encoding="utf-8")
    return re.sub(r"\$(\w+)", lambda match: getattr(conclusions, match[1])(results), text)
