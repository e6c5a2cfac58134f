"""The steps of a transfer experiment, in memory. Stages, comparisons and `fit` all take them."""

from collections.abc import Iterable, Sequence
from copy import copy
from time import perf_counter
from typing import NamedTuple

import numpy as np

from bearingflow.bearings import fault_orders
from bearingflow.data.corpus import Corpus, Entry
from bearingflow.data.domains import Domains, choose_domains
from bearingflow.data.selection import fold
from bearingflow.data.splits import Split, measures, split
from bearingflow.data.windows import KnownFeatures, Windows, cut
from bearingflow.errors import BearingflowError, collecting, refuse
from bearingflow.models import create, is_outside
from bearingflow.models.base import ENVELOPE_NEEDS, Examples, Method
from bearingflow.models.experiment import training
from bearingflow.models.experiment.training import Trial
from bearingflow.models.model import Model
from bearingflow.settings import Settings, Shots


class Segments(NamedTuple):
    """Both domains' windows, what a score on them `measures`, and what the split went `by`."""

    source: Windows
    target: Windows
    measures: str
    by: str
    notes: list[str]


class Trained(NamedTuple):
    model: Model
    trials: list[Trial]
    seconds: float


def method_for(settings: Settings, labels: Iterable[str] = ()) -> Method:
    """The unfitted method, with the healthy class spelt as `labels` spell it."""
    wanted = settings.data.healthy
    healthy = next((str(label) for label in labels if fold(label) == fold(wanted)), wanted)
    common = {"seed": settings.seed, "healthy": healthy}
    return create(settings.model.name, **common | settings.model.given)


def _method_for_features(settings: Settings) -> Method:
    """Features are kept from one seed to the next, so they are computed without it."""
    return method_for(settings.model_copy(update={"seed": 0}))


def window_length(entries: Sequence[Entry], rate: float, settings: Settings) -> int:
    """The samples in a window. Refuses the recordings that hold fewer."""
    length = settings.windows.length or method_for(settings).window_length(
        rate,
        rpm=min((entry.rpm for entry in entries if entry.rpm), default=None),
        shortest=min(entry.size for entry in entries),
    )
    refuse(
        [
            f"{entry.path}: too short, with {entry.size} samples at {rate:g} Hz "
            f"where a window takes {length}."
            for entry in entries
            if entry.size < length
        ]
    )
    return length


def check(entries: Sequence[Entry], rate: float, settings: Settings) -> tuple[Domains, int]:
    """Source, target and the window's length, or everything that stands in their way."""
    problems: list[str] = []
    with collecting(problems):
        domains = choose_domains(entries, settings.source, settings.target)
        entries = domains.source + domains.target
    with collecting(problems):
        length = window_length(entries, rate, settings)
    refuse(problems)
    return domains, length


def segment(corpus: Corpus, settings: Settings, known: KnownFeatures | None = None) -> Segments:
    """Choose source and target, split them, and only then cut windows."""
    domains, length = check(corpus.entries, corpus.rate, settings)
    labels_hidden = settings.transfer.shots == 0
    division = split(
        domains.source, domains.target, settings.split, length=length, labels_hidden=labels_hidden
    )
    return segments_of(corpus, domains, division, length, settings, known)


def segments_of(
    corpus: Corpus,
    domains: Domains,
    division: Split,
    length: int,
    settings: Settings,
    known: KnownFeatures | None = None,
) -> Segments:
    """The windows of a split that is already made."""
    method = _method_for_features(settings)
    source, target = (
        cut(
            corpus,
            side,
            method.features,
            length,
            settings.windows,
            uses_speed=method.uses_speed,
            known=known,
        )
        for side in division[:2]
    )
    if method.input == "envelope":
        blank = [path for side in (source, target) for path in side.table["path"][~side.X.any(1)]]
        refuse([f"{path}: {ENVELOPE_NEEDS}." for path in dict.fromkeys(blank)])
    notes = domains.notes + division.notes
    notes += [
        f"{e.path}: {warning}" for e in domains.source + domains.target for warning in e.warnings
    ]
    labels_hidden = settings.transfer.shots == 0
    return Segments(
        source, target, measures(division, labels_hidden=labels_hidden), division.by, notes
    )


def examples(windows: Windows) -> Examples:
    labels = np.array(windows.table["label"].tolist(), dtype=np.str_)
    return Examples(windows.X, labels, windows.table["recording"].to_numpy())


def reveal(target: Examples, shots: Shots, seed: int) -> Examples:
    """The target with all but `shots` labels of each class removed."""
    if shots == "all":
        return target
    order = np.random.default_rng(seed).permutation(len(target.y))
    shown = np.zeros(len(order), dtype=bool)
    for name in set(target.y) - {""}:
        shown[order[target.y[order] == name][:shots]] = True
    # A shot counts as a recording of its own, so that its label cannot spread to its neighbours.
    alone = target.groups.max(initial=0) + np.cumsum(shown)
    labels = np.array(np.where(shown, target.y, "").tolist(), dtype=np.str_)
    return Examples(target.X, labels, np.where(shown, alone, target.groups))


def _require_same_features(model: Model, settings: Settings) -> None:
    """Otherwise a model would diagnose by other features than it learnt from, and score well."""
    if not is_outside(model.name):
        return
    probe = np.random.default_rng(0).standard_normal((2, model.length), dtype=np.float32)
    learnt_from, diagnosed_by = (
        method.features(probe.copy(), rate=model.rate, rpm=1800, orders=fault_orders("6205"))
        for method in (_method_for_features(settings), model.method)
    )
    if not np.array_equal(learnt_from, diagnosed_by, equal_nan=True):
        raise BearingflowError(
            f"{model.name}: `features` changes with training. It runs first, and so may not "
            "depend on the seed, on a setting that is searched, or on what was learnt."
        )


def pretrain(source: Windows, settings: Settings) -> Trained:
    """Train on the `pretrain` windows. The `validate` windows steer the search and nothing else."""
    train, validate = examples(source.where("pretrain")), examples(source.where("validate"))
    unfitted = method_for(settings, np.unique(train.y))
    began = perf_counter()
    method, trials = training.pretrain(unfitted, train, validate, settings.model)
    model = Model(settings.model.name, method, source.rate, source.length)
    _require_same_features(model, settings)
    return Trained(model, trials, perf_counter() - began)


def finetune(pretrained: Model, source: Windows, target: Windows, settings: Settings) -> Trained:
    """Adapt on the `adapt` windows. The method never receives a label beyond `shots`."""
    shown = reveal(examples(target.where("adapt")), settings.transfer.shots, settings.seed)
    if not len(shown.X):
        return Trained(pretrained, [], 0.0)
    began = perf_counter()
    train = examples(source.where("pretrain"))
    # The healthy class may be one that only the target has.
    healthy = method_for(settings, np.union1d(pretrained.classes, shown.y)).healthy
    start = copy(pretrained.method).set_params(healthy=healthy)
    method, trials = training.finetune(start, train, shown, settings.model)
    model = Model(pretrained.name, method, pretrained.rate, pretrained.length)
    _require_same_features(model, settings)
    return Trained(model, trials, perf_counter() - began)
