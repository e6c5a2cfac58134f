"""Which recordings are the source and which the target."""

from collections.abc import Iterable, Iterator, MutableMapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from bearingflow.data.corpus import Entry, entries_of, mark_shared
from bearingflow.data.recording import Recording
from bearingflow.data.selection import Selection, fold, select_domains
from bearingflow.diagnosis import UNKNOWN
from bearingflow.errors import BearingflowError, refuse
from bearingflow.signals.preprocessing import Floats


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


def prepare_domains(
    source: Iterable[Recording],
    target: Iterable[Recording],
    rate: float,
    signals: MutableMapping[str, Floats],
) -> Domains:
    """Prepare two sets of recordings, and check them against each other."""
    sources, targets = entries_of(source, rate, signals), entries_of(target, rate, signals)
    entries = mark_shared(sources + targets, signals)
    return pair(entries[: len(sources)], entries[len(sources) :])


def pair(source: Sequence[Entry], target: Sequence[Entry]) -> Domains:
    """Check two sets of entries of one corpus against each other, and spell each class one way.

    No stretch of signal is left in two entries, where a split could give it two roles.
    """
    source = [entry for entry in source if entry.label]
    if not source:
        raise BearingflowError("The source holds no labelled recording.")
    spelling: dict[str, str] = {}
    entries = [
        replace(entry, label=spelling.setdefault(fold(entry.label), entry.label))
        for entry in (*source, *target)
    ]
    problems = [
        f"{entry.path}: the label {UNKNOWN!r} is reserved; leave it empty."
        for entry in entries
        if fold(entry.label) == UNKNOWN
    ]
    notes, left_out = [], set()
    for kept, copy in _copies(entries):
        both = f"{entries[kept].name} and {entries[copy].name} hold the same signal"
        if (kept < len(source)) != (copy < len(source)):
            problems.append(f"{both}, in the source and in the target: that is a leak.")
        elif entries[kept].label != entries[copy].label:
            problems.append(f"{both}, under different labels.")
        elif copy not in left_out:
            notes.append(f"{both}, so the second is left out.")
            left_out.add(copy)
    refuse(list(dict.fromkeys(problems)))
    rows = [row for row in range(len(entries)) if row not in left_out]
    return Domains(
        [entries[row] for row in rows if row < len(source)],
        [entries[row] for row in rows if row >= len(source)],
        notes,
    )


def _copies(entries: Sequence[Entry]) -> Iterator[tuple[int, int]]:
    """Pairs of an entry to keep and one that repeats some of it. The longer one is kept."""
    holder: dict[str, int] = {}
    for row in sorted(range(len(entries)), key=lambda row: -entries[row].size):
        stretches = (entries[row].likeness, *entries[row].shared)
        originals = {holder[stretch] for stretch in stretches if stretch in holder}
        yield from ((original, row) for original in sorted(originals))
        if not originals:
            holder |= dict.fromkeys(stretches, row)
