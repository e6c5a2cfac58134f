"""Files of named variables, such as MATLAB's and HDF5: arrays are signals, the rest is facts."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bearingflow.readers.channel import Channel, check_size, long_enough
from bearingflow.readers.columns import signals, without_short
from bearingflow.readers.facts import Fact, described, kind_of
from bearingflow.readers.roles import words

# The names that lead to a value, from the outermost struct or group inwards.
Place = tuple[str, ...]

_NAMES = re.compile(r"(channel|column|signal)?_?(name|label)s?|columns|channels|block\d+_items")


def channels_of(variables: Mapping[str, Any]) -> list[Channel]:
    return channels_among(leaves(variables))


def channels_among(values: Iterable[tuple[Place, Any]]) -> list[Channel]:
    """Each vector, and each line of a matrix along its longer side, named like `data:2`."""
    arrays: dict[Place, NDArray[Any]] = {}
    scalars: dict[Place, Any] = {}
    lists: dict[Place, list[str]] = {}
    for place, value in values:
        array = np.squeeze(value)
        if array.dtype.kind == "U" and array.ndim <= 1:
            lists[place] = [text.strip() for text in np.atleast_1d(array).tolist()]
        if array.size == 1 and array.dtype.kind in "iufU" and kind_of(place[-1]):
            scalars[place] = array.item()
        elif array.size > 1 and array.ndim <= 2 and array.dtype.kind in "iufmM":
            arrays[place] = np.atleast_2d(array.T if array.shape[0] > array.shape[-1] else array)
    arrays = dict(long_enough(arrays.items(), lambda item: item[1].shape[1]))
    check_size(channels=sum(len(lines) for lines in arrays.values()))

    holders = Counter(holder for place in arrays for holder in (place, place[:-1]))
    columns = []
    for place, lines in arrays.items():
        facts = _nearest(scalars, place, holders)
        # What lists the lines' names or units lies with the array, or beside it if it is alone.
        own = [place, place[:-1]] if holders[place[:-1]] == 1 else [place]
        listed = {p[-1].casefold(): v for p, v in lists.items() if p[:-1] in own}
        listed = {key: texts for key, texts in listed.items() if len(texts) == len(lines)}
        units = next((texts for key, texts in listed.items() if kind_of(key) == "unit"), None)
        for number, name in enumerate(_names(place, len(lines), listed)):
            column = described(name, lines[number], facts)
            columns.append(replace(column, unit=units[number]) if units else column)
    return without_short(signals(columns))


def leaves(value: Any, place: Place = ()) -> Iterator[tuple[Place, Any]]:
    """What structs and cells hold, however deep."""
    if isinstance(value, np.ndarray) and value.dtype.names:
        value = {name: value[name] for name in value.dtype.names}
    elif isinstance(value, dict) and place and _is_struct_array(value):
        value = [
            dict(zip(value, fields, strict=True)) for fields in zip(*value.values(), strict=True)
        ]
    if isinstance(value, list) and not (value and all(isinstance(item, str) for item in value)):
        value = {str(number): item for number, item in enumerate(value, 1)}
    if isinstance(value, Mapping):
        for name, item in value.items():
            if not name.startswith(("__", "#")):
                yield from leaves(item, (*place, name))
    elif isinstance(value, np.ndarray | np.generic | int | float | str | list):
        yield place, value


def _is_struct_array(struct: dict[str, Any]) -> bool:
    """pymatreader gives one as a list for each field."""
    lengths = {len(field) if isinstance(field, list) else None for field in struct.values()}
    return len(lengths) == 1 and None not in lengths


def _names(place: Place, count: int, listed: Mapping[str, list[str]]) -> list[str]:
    """The names that the file gives a matrix's lines or a struct array's elements, or the path."""
    anonymous = count > 1 or (len(place) > 1 and place[-2].isdigit())
    for key, names in listed.items():
        if anonymous and _NAMES.fullmatch(key) and all(names):
            return names
    path = ".".join(place)
    if count == 1 and path:
        return [path]
    return [f"{path}:{number}".lstrip(":") for number in range(1, count + 1)]


def _nearest(scalars: Mapping[Place, Any], array: Place, holders: Counter[Place]) -> list[Fact]:
    """Of each kind of fact, those closest to the array, but none that lie with another array."""

    def closeness(place: Place) -> tuple[int, bool, int]:
        same = (one == other for one, other in zip(place[:-1], array, strict=False))
        shared = sum(takewhile(bool, same))
        return shared, shared == len(place) - 1, len(words(place[-1]) & words(array[-1]))

    by_kind = defaultdict(list)
    for place in scalars:
        is_above = closeness(place)[1]
        if is_above or place[:-1] not in holders:
            by_kind[kind_of(place[-1])].append(place)
    best = {kind: max(map(closeness, places)) for kind, places in by_kind.items()}
    return [
        (place[-1], scalars[place])
        for kind, places in by_kind.items()
        for place in places
        if closeness(place) == best[kind]
    ]
