"""Changing `params.yaml` without losing its comments."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bearingflow.errors import BearingflowError
from bearingflow.tasks.project.yaml_files import parse_yaml, read_yaml

SELECTIONS = ("source", "target")


def values(text: str) -> list[Any]:
    """`0,1` as a list of numbers. Text, `007` included, stays text."""
    parts = [part.strip() for part in text.split(",")]
    return [int(part) if re.fullmatch(r"0|-?[1-9]\d*", part) else part for part in parts]


def value(key: str, text: str) -> Any:
    """What `KEY=TEXT` on the command line stands for: YAML, except where users name things."""
    section, _, name = key.partition(".")
    if text != "null" and not text.startswith(("[", "{")):
        if section in SELECTIONS and name:
            return values(text)
        if key in ("data.label", "data.healthy"):
            return text
    return parse_yaml(text, f"The value of {key}")


def edited(file: Path, changes: Mapping[str, Any]) -> Any:
    """The content of `file` with values set by dotted key. `None` drops a selection's column."""
    params = read_yaml(file)
    for key, new in changes.items():
        section, _, name = key.partition(".")
        if not name:
            params[section] = new
            continue
        if params.get(section) is None:
            params[section] = {}
        if not isinstance(params[section], dict):
            raise BearingflowError(f"{file.name}: {section} has no setting {name!r}.")
        params[section][name] = new
        if new is None and section in SELECTIONS:
            del params[section][name]
    return params


def would_change(file: Path, changes: Mapping[str, Any]) -> bool:
    return bool(changes and edited(file, changes) != read_yaml(file))


def number(rate: float | None) -> float | None:
    """`12000.0` as people write it."""
    return int(rate) if rate and rate == int(rate) else rate
