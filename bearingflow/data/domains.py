"""Which recordings are the source and which the target."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from bearingflow.data.corpus import Entry
from bearingflow.data.selection import Selection, fold, select_domains
from bearingflow.diagnosis import UNKNOWN
from bearingflow.errors import BearingflowError, refuse


class Domains(NamedTuple):
    source: list[Entry]
    target: list[Entry]
    notes: list[str]


def choose_domains(entries: Sequence[Entry], source: Selection, target: Selection) -> Domains:
    """Apply the selections. Left open, the target is what has no label and the source the rest."""
    sources, targets = select_domains([entry.columns for entry in entries], source, target)
    if not target:
        targets = [row for row, entry in enumerate(entries) if not entry.label]
    return pair([entries[row] for row in sources], [entries[row] for row in targets])


def pair(source: Sequence[Entry], target: Sequence[Entry]) -> Domains:
    """Check two sets of recordings against each other, and spell each class one way."""
    if not any(entry.label for entry in source):
        raise BearingflowError("The source holds no labelled recording.")
    domains = Domains([], [], [])
    spelling: dict[str, str] = {}
    first: dict[str, tuple[Entry, list[Entry]]] = {}
    problems = []
    for side, entries in (
        (domains.source, [e for e in source if e.label]),
        (domains.target, target),
    ):
        for given in entries:
            entry = replace(given, label=spelling.setdefault(fold(given.label), given.label))
            original, its_side = first.setdefault(entry.likeness, (entry, side))
            twins = f"{original.path} and {entry.path} hold the same signal"
            if fold(entry.label) == UNKNOWN:
                problems.append(f"{entry.path}: the label {UNKNOWN!r} is reserved; leave it empty.")
            elif original is entry:
                side.append(entry)
            elif its_side is not side:
                problems.append(f"{twins}, in the source and in the target: that is a leak.")
            elif original.label != entry.label:
                problems.append(f"{twins}, under different labels.")
            else:
                domains.notes.append(f"{twins}, so the second is left out.")
    refuse(problems)
    return domains
