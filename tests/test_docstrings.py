"""The examples in the docstrings run, and every public function has one."""

import doctest
import importlib
import inspect

import pytest

from tests.helpers import ROOT

MODULES = [
    ".".join(file.relative_to(ROOT).with_suffix("").parts)
    for file in sorted((ROOT / "omi_sim").rglob("*.py"))
    if "\n    >>> " in file.read_text(encoding="utf-8")
]


@pytest.mark.parametrize("module", MODULES)
def test_the_examples_run(module):
    failed, tried = doctest.testmod(importlib.import_module(module))
    assert (failed, tried > 0) == (0, True)


@pytest.mark.parametrize("name", ["", ".cards", ".observation", ".pettingzoo", ".search"])
def test_every_public_function_has_an_example(name):
    module = importlib.import_module(f"omi_sim{name}")
    own = [x for x, value in vars(module).items() if inspect.getmodule(value) is module]
    public = [x for x in getattr(module, "__all__", own) if not x.startswith("_")]
    functions = [x for x in public if inspect.isfunction(getattr(module, x))]
    assert functions
    assert [x for x in functions if ">>> " not in getattr(module, x).__doc__] == []
