"""The public data sets, arranged as the papers' experiments need them."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import product

from bearingflow.data.recording import Recording
from bearingflow.data.recordings import Recordings
from bearingflow.errors import BearingflowError

Loader = Callable[[str], Recordings]  # a public data set by its name
Arrangement = Callable[[Loader], Iterator[Recording]]

MFPT_SETS = {"A": 50, "B": 100, "C": 150, "D": 200}  # loads in lb
FAULTY_PERCENT = (70, 76, 82, 88, 94)
FOLDS = 10
EARLY_TO_LATE = {"source": {"part": "early"}, "target": {"part": "late"}}


def _piece(recording: Recording, start: float, stop: float, **columns: str) -> Recording:
    """The seconds from `start` to `stop`, as a recording of their own."""
    samples = recording.samples[round(start * recording.rate) : round(stop * recording.rate)]
    path = f"{recording.path}[{start:.3f}:{stop:.3f}]"
    return replace(recording, samples=samples, path=path, columns={**recording.columns, **columns})


def mfpt_sets(load: Loader) -> Iterator[Recording]:
    """MFPT has healthy recordings at one load only, so each set gets its own half of one."""
    recordings = load("mfpt")
    halves = [(r, k * r.seconds / 2) for r in recordings.where(label="healthy") for k in (0, 1)]
    if len(halves) < len(MFPT_SETS):
        raise BearingflowError(f"{recordings.folder}: sets A to D need two healthy recordings.")
    for (name, pounds), (healthy, start) in zip(MFPT_SETS.items(), halves, strict=False):
        yield _piece(healthy, start, start + healthy.seconds / 2, set=name)
        for fault in recordings.where(label=["inner", "outer"], load=pounds):
            yield replace(fault, columns={**fault.columns, "set": name})


def hit_to_cwru(load: Loader) -> Iterator[Recording]:
    for rig, condition in {"hit": {"rpm": 900}, "cwru": {"load": 1}}.items():
        for each in load(rig).where(condition, fault=["healthy", "inner", "outer"]):
            columns = {**each.columns, "rig": rig}
            path, label = f"{rig}/{each.path}", each.columns["fault"]
            yield replace(each, path=path, label=label, columns=columns)


def _in_two(recording: Recording, seconds: float, tested: float) -> Iterator[Recording]:
    """The first `seconds`, as an `early` part to train and search on and a `late` one to test."""
    cut = seconds * (1 - tested)
    yield _piece(recording, 0, cut, part="early")
    yield _piece(recording, cut, seconds, part="late")


def one_load(load: Loader, tested: float) -> Iterator[Recording]:
    for recording in load("cwru").where(load=0):
        yield from _in_two(recording, recording.seconds, tested)


def ten_folds(load: Loader) -> Iterator[Recording]:
    """Load 0, with each recording cut into `FOLDS` stretches of time."""
    for each, fold in product(load("cwru").where(load=0), range(FOLDS)):
        step = each.seconds / FOLDS
        yield _piece(each, fold * step, (fold + 1) * step, fold=str(fold))


def faulty_shares(load: Loader) -> Iterator[Recording]:
    """Load 0 once for each of `FAULTY_PERCENT`, cut so that the total stays the same."""
    recordings = list(load("cwru").where(load=0))
    total = min(each.seconds for each in recordings) * 100 / (100 - min(FAULTY_PERCENT))
    for percent, each in product(FAULTY_PERCENT, recordings):
        share = 100 - percent if each.label == "healthy" else percent / (len(recordings) - 1)
        marked = replace(each, columns={**each.columns, "faulty": str(percent)})
        yield from _in_two(marked, min(total * share / 100, each.seconds), 0.25)


def public(name: str) -> Arrangement:
    return lambda load: iter(load(name))
