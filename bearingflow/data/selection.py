"""Choosing recordings by the values in their columns."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from bearingflow.errors import BearingflowError, collecting, refuse, suggest

Selection = Mapping[str, Any]

_DECIMAL = re.compile(r"-?(0|[1-9]\d*)[.,]\d+")


def fold(value: object) -> str:
    """Text without the differences of case and spacing that typing brings."""
    return " ".join(str(value).split()).casefold()


def _key(value: object) -> str:
    """`3.0` and `3,0` select what `3` does, but `007` is a name and not 7."""
    text = fold(value)
    return text.replace(",", ".").rstrip("0").rstrip(".") if _DECIMAL.fullmatch(text) else text


def distinct(cells: Iterable[str]) -> list[str]:
    """The values that a selection can tell apart, in the order of their first appearance."""
    return list({_key(cell): cell for cell in cells if cell}.values())


def listed(values: object) -> list[Any]:
    """One value or several, as a list."""
    return (
        list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    )


def describe(selection: Selection) -> str:
    """`load=0,1 machine=pump`."""
    return " ".join(f"{name}={','.join(map(str, listed(v)))}" for name, v in selection.items())


def column(rows: Sequence[Mapping[str, str]], name: str) -> list[str]:
    """Each row's text in a column that at least one of them has."""
    key = fold(name)
    if not any(key in row for row in rows):
        known = dict.fromkeys(heading for row in rows for heading in row)
        raise BearingflowError(f"The recordings have no column {name!r}. {suggest(name, known)}")
    return [row.get(key, "") for row in rows]


def select(rows: Sequence[Mapping[str, str]], selection: Selection) -> list[int]:
    """Positions of the rows that hold one of the listed values in every listed column."""
    chosen, problems = set(range(len(rows))), []
    for name, values in selection.items():
        cells = column(rows, name)
        keys = [_key(cell) for cell in cells]
        wanted = {_key(value): str(value) for value in listed(values)}
        problems += [
            f"No recording has {name}={value}. {suggest(value, sorted(set(cells) - {''}))}"
            for key, value in wanted.items()
            if key not in keys
        ]
        chosen &= {position for position, key in enumerate(keys) if key in wanted}
    refuse(problems)
    if not chosen:
        raise BearingflowError(f"No recording matches {describe(selection)}.")
    return sorted(chosen)


def select_domains(
    rows: Sequence[Mapping[str, str]], source: Selection, target: Selection
) -> tuple[list[int], list[int]]:
    """Positions of the source and of the target. An open source is all that the target leaves.

    What an analyst has `confirmed` is in the source whatever is selected, and never in the target.
    """
    confirmed = {position for position, row in enumerate(rows) if row.get("confirmed")}
    problems: list[str] = []
    with collecting(problems):
        sources = select(rows, source)
    with collecting(problems):
        targets = select(rows, target) if target else []
    refuse(problems)
    targets = [row for row in targets if row not in confirmed]
    both = set(sources) & set(targets)
    if source and both:
        raise BearingflowError(
            f"source ({describe(source)}) and target ({describe(target)}) share {len(both)} "
            "recordings. A recording can be in only one."
        )
    return sorted(confirmed.union(sources) - both), targets
