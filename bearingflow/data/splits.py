"""Giving each stretch of signal one role, before any window is cut."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from hashlib import sha256
from math import ceil
from typing import Literal, NamedTuple

from bearingflow.data.corpus import Entry
from bearingflow.data.selection import fold
from bearingflow.errors import BearingflowError
from bearingflow.settings import SplitBy, SplitSettings

Role = Literal["pretrain", "validate", "adapt", "test"]


class Stretch(NamedTuple):
    """Samples `start` to `stop` of a recording."""

    entry: Entry
    start: int
    stop: int
    role: Role


class Split(NamedTuple):
    """`by` names the unit that keeps the scored windows apart from the others."""

    source: list[Stretch]
    target: list[Stretch]
    by: str
    notes: list[str]


def specimen(entry: Entry) -> str:
    """The physical bearing, or nothing where the table does not say."""
    return fold(entry.columns.get("specimen", ""))


UNITS: dict[str, Callable[[Entry], str]] = {"specimen": specimen, "recording": lambda e: e.path}


def whole(entries: Sequence[Entry], role: Role) -> list[Stretch]:
    return [Stretch(entry, 0, entry.size, role) for entry in entries]


def split(
    source: Sequence[Entry],
    target: Sequence[Entry],
    settings: SplitSettings,
    *,
    length: int,
    labels_hidden: bool,
) -> Split:
    """Make the hardest split that the data allows.

    With `labels_hidden`, the target's labels only score, and may not steer the split either.
    The seed plays no part: what one model was tested on stays out of the next one's training.
    """
    labelled = [entry for entry in target if entry.label]
    notes = []
    if held := _shared_specimens(source, labelled, settings):
        # These bearings are judged as never met, so no condition of theirs may teach the model.
        kept = [entry for entry in source if specimen(entry) not in held]
        notes.append(f"{len(source) - len(kept)} source recordings of test bearings are left out.")
        source, by = kept, "specimen"
        on_target = _assign(labelled, specimen, held, ("adapt", "test"))
    else:
        blind = labels_hidden and settings.by == "auto"
        by = "time" if blind else _unit(labelled, settings.by, 2, labels_hidden)
        on_target = _divide(
            labelled, by, settings.holdout, ("adapt", "test"), length, labels_hidden
        )
    tested = {specimen(stretch.entry) for stretch in on_target if stretch.role == "test"}
    spare = [e for e in target if not e.label and not (by == "specimen" and specimen(e) in tested)]
    on_target += whole(spare, "adapt")

    # Beside a test, validation only steers the search: it may not cost more than its share.
    fewest = ceil(1 / settings.validation) if labelled else 2
    wanted: SplitBy = "auto" if labelled and settings.by != "time" else settings.by
    source_by = _unit(source, wanted, fewest, labels_hidden=False)
    roles: tuple[Role, Role] = ("pretrain", "validate")
    on_source = _divide(source, source_by, settings.validation, roles, length, labels_hidden=False)
    return Split(on_source, on_target, by if labelled else source_by, notes)


def _shared_specimens(
    source: Sequence[Entry], target: Sequence[Entry], settings: SplitSettings
) -> set[str]:
    """The bearings to test, where the target is the source's bearings under another condition."""
    in_target = set(map(specimen, target))
    if settings.by not in ("auto", "specimen") or not in_target <= set(map(specimen, source)):
        return set()
    shared = [entry for entry in source if specimen(entry) in in_target]
    if not _several(shared, specimen, 2, labels_hidden=False):
        return set()
    return _held(shared, specimen, settings.holdout, labels_hidden=False)


def _units(
    entries: Sequence[Entry], unit: Callable[[Entry], str], labels_hidden: bool
) -> list[list[str]]:
    """Each class's units, in an order that adding a recording does not disturb."""
    classes: dict[str, set[str]] = defaultdict(set)
    for entry in entries:
        classes["" if labels_hidden else entry.label].add(unit(entry))
    return [sorted(names, key=lambda n: sha256(n.encode()).digest()) for names in classes.values()]


def _several(
    entries: Sequence[Entry], unit: Callable[[Entry], str], fewest: int, labels_hidden: bool
) -> bool:
    classes = _units(entries, unit, labels_hidden)
    return bool(classes) and all(len(names) >= fewest and "" not in names for names in classes)


def _unit(entries: Sequence[Entry], by: SplitBy, fewest: int, labels_hidden: bool) -> str:
    possible = [
        name for name, unit in UNITS.items() if _several(entries, unit, fewest, labels_hidden)
    ]
    if by == "auto":
        return [*possible, "time"][0]
    if by != "time" and by not in possible and entries:
        raise BearingflowError(f"split.by is {by}, but not every class has several {by}s.")
    return by


def _held(
    entries: Sequence[Entry], unit: Callable[[Entry], str], share: float, labels_hidden: bool
) -> set[str]:
    """About `share` of each class's units, but never all: a unit may hold several classes."""
    classes = _units(entries, unit, labels_hidden)
    held: set[str] = set()
    holding: dict[str, list[int]] = defaultdict(list)  # each unit's classes
    for number, names in enumerate(classes):
        for name in names:
            holding[name].append(number)
    left = list(map(len, classes))
    for number, names in enumerate(classes):
        to_leave = len(names) - max(1, round(len(names) * share))
        for name in names:
            spared = all(left[other] > 1 for other in holding[name])
            if spared and left[number] > to_leave and name not in held:
                held.add(name)
                for other in holding[name]:
                    left[other] -= 1
    return held


def _assign(
    entries: Sequence[Entry], unit: Callable[[Entry], str], held: set[str], roles: tuple[Role, Role]
) -> list[Stretch]:
    return [Stretch(entry, 0, entry.size, roles[unit(entry) in held]) for entry in entries]


def _divide(
    entries: Sequence[Entry],
    by: str,
    share: float,
    roles: tuple[Role, Role],
    length: int,
    labels_hidden: bool,
) -> list[Stretch]:
    """Give `share` of the signal the second role. In time, that is each recording's end.

    The channels of a recording saw the same impacts, so they are all cut at the same moment.
    """
    unit = UNITS.get(by, UNITS["recording"])
    sizes: dict[str, int] = {}
    for entry in entries:
        sizes[entry.path] = min(entry.size, sizes.get(entry.path, entry.size))
    cuts = {
        path: min(max(round(size * (1 - share)), length), size - length)
        for path, size in sizes.items()
        if by == "time" and size >= 2 * length
    }
    uncut = [entry for entry in entries if entry.path not in cuts]
    stretches = _assign(uncut, unit, _held(uncut, unit, share, labels_hidden), roles)
    for entry in entries:
        if cut := cuts.get(entry.path):
            stretches += [
                Stretch(entry, 0, cut, roles[0]),
                Stretch(entry, cut, entry.size, roles[1]),
            ]
    return stretches


def measures(division: Split, *, labels_hidden: bool) -> str:
    """What a score on the held-out windows says about the model."""
    stretches = division.source + division.target
    tested = [stretch.entry for stretch in stretches if stretch.role == "test"]
    scored = tested or [stretch.entry for stretch in stretches if stretch.role == "validate"]
    sources = [s.entry for s in division.source if tested or s.role == "pretrain"]
    shown = [
        s.entry
        for s in division.target
        if s.role == "adapt" and s.entry.label and not labels_hidden
    ]

    def apart(column: str, taught: list[Entry]) -> bool:
        ours, theirs = (
            {fold(e.columns.get(column, "")) for e in group} for group in (scored, taught)
        )
        return "" not in ours | theirs and ours.isdisjoint(theirs)

    unseen = apart("specimen", sources + shown)
    if not scored:
        text = "nothing, as no labelled window is held out"
    elif apart("machine", sources):
        text = "another machine" + (", with labels from it" if shown else "")
    elif unseen:
        text = "unseen bearings"
    elif apart("specimen", sources):
        text = "new bearings, with labels from them"
    else:
        bearings = (
            "the same bearings" if all(map(specimen, scored)) else "perhaps the same bearings"
        )
        elsewhere = (
            "later in the same recordings" if division.by == "time" else "in other recordings"
        )
        text = f"{bearings} {'under another condition' if tested else elsewhere}"
    simulated = any(fold(s.entry.columns.get("origin", "")) == "simulated" for s in stretches)
    return text + (" (simulated data)" if simulated else "")
