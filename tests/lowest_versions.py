"""Prints the lowest declared version of each dependency, as requirements for pip."""

import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]
extras = project["optional-dependencies"]
for requirement in (*project["dependencies"], *extras["parquet"], *extras["pettingzoo"]):
    print(requirement.partition(",")[0].replace(">=", "=="))
