"""`auto` without one of its rules, or with other constants."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from functools import partial
from statistics import fmean
from typing import Any
from unittest.mock import patch

import numpy as np

from bearingflow.models.auto import adaptation, constants
from bearingflow.models.auto.weighing import Classifier
from benchmarks.auto.trials import Trial, available, mean_score, trials
from benchmarks.command import Rigs

# A family's trials from one rig to one rig.
Group = tuple[str, tuple[str, str]]
Groups = Mapping[Group, list[Trial]]
Scores = dict[Group, float]

RIGS = ("cwru", "hit", "adi", "mfpt")
# The families that variants are scored on, each with the step at which its tasks are taken.
STUDIED = {
    "load": 2,
    "series": 2,
    "speed": 1,
    "speed, `adi`": 1,
    "partial, two classes": 3,
    "partial, `hit`": 2,
    "white noise": 2,
    "coloured noise": 2,
    "coloured noise, `hit`": 1,
    "unseen bearing": 1,
    "machine": 1,
    "to `adi`": 1,
}
BEFORE_ANY_FAULT = {"load": 2, "speed": 1, "speed, `adi`": 2}


def _with(**values: float) -> Callable[[], AbstractContextManager[Any]]:
    return partial(patch.multiple, constants, **values)


RULES = {
    "Impulsiveness in the signature": _with(IMPULSIVENESS_DRIFT=1e3),
    "Periodicity in the signature": _with(PERIODICITY_DRIFT=1e3),
    "Neighbouring bands drift together": _with(BROAD_DRIFT=0),
    "Tones drift from band to band": _with(TONE_DRIFT=0),
    "Low bands drift more": _with(LOW_DRIFT=0),
    "Fault lines": partial(
        patch.object, Classifier, "agreement", lambda c, X: np.ones((len(X), len(c.healthy)))
    ),
    "A new bearing's periodicity": _with(KINSHIP=1e9),
    "Shared shift": _with(CAUTION=1e9),
    "Noise floor": _with(FLOOR_COST=np.inf),
    "Unlike recordings take different prototypes": _with(CROWDING=0),
    "Absent classes move along": partial(
        patch.object, adaptation, "_absent", lambda found, *_: found.source.take(slice(0))
    ),
}
# The constants that were tuned, and the values to choose from.
CANDIDATES = {
    "BAND_DRIFT": (1.2, 1.8, 2.7),
    "BROAD_DRIFT": (0.45, 0.9, 1.8),
    "BROAD_WIDTH": (0.02, 0.04, 0.08),
    "TONE_DRIFT": (0.75, 1.5, 3),
    "LOW_DRIFT": (0.75, 1.5, 3),
    "IMPULSIVENESS_DRIFT": (0.02, 0.04, 0.08),
    "PERIODICITY_DRIFT": (0.009, 0.018, 0.036),
    "REACH": (1.1, 1.3, 1.5),
    "STEEPNESS": (8, 12, 18),
    "KINSHIP": (0.125, 0.25, 0.5),
    "CAUTION": (1, 2, 4),
    "ALIKE": (0.15, 0.3, 0.6),
    "CROWDING": (0.84, 0.92, 0.96),
    "NOISE": (1, 2, 4),
    "FLOOR_COST": (0.4, 0.8, 1.6),
}


def studied(data: Rigs) -> Groups:
    groups = defaultdict(list)
    for family in available(data):
        if family in STUDIED:
            for trial in trials(data, family)[:: STUDIED[family]]:
                groups[family, trial.rigs].append(trial)
        if family in BEFORE_ANY_FAULT:
            for trial in trials(data, family)[:: BEFORE_ANY_FAULT[family]]:
                groups[f"{family}, before any fault", trial.rigs].append(trial.before_any_fault())
    return groups


def _scores(groups: Groups) -> Scores:
    return {group: mean_score(group[0], its_trials) for group, its_trials in groups.items()}


def ablation(groups: Groups) -> Iterator[list[str]]:
    """The points that each rule gains on each target rig: on average, and in its best family."""
    whole = _scores(groups)
    for rule, removed in RULES.items():
        with removed():
            without = _scores(groups)
        row = [rule]
        for rig in RIGS:
            gains = [100 * (whole[g] - without[g]) for g in groups if g[1][1] == rig]
            row.append(f"{fmean(gains):+.1f} ({max(gains):+.1f})" if gains else "")
        yield row


def choices(groups: Groups) -> dict[str, dict[str, float]]:
    """For each rig, each constant's best value on the tasks in which that rig has no part."""
    shipped = _scores(groups)
    chosen: dict[str, dict[str, float]] = {rig: {} for _, (_, rig) in groups}
    for name, values in CANDIDATES.items():
        scores = {getattr(constants, name): shipped}  # first, so that it wins a tie
        for value in set(values) - set(scores):
            with _with(**{name: value})():
                scores[value] = _scores(groups)
        for rig, its_choices in chosen.items():
            others = [group for group in groups if rig not in group[1]]
            totals = {value: sum(found[g] for g in others) for value, found in scores.items()}
            its_choices[name] = max(totals, key=totals.__getitem__)
    return chosen


def left_out(data: Rigs, family: str, chosen: Mapping[str, Mapping[str, float]]) -> float:
    """The family's score, each task under the constants that were chosen without its target."""
    every, total = trials(data, family), 0.0
    for rig, values in chosen.items():
        if own := [trial for trial in every if trial.rigs[1] == rig]:
            with _with(**values)():
                total += mean_score(family, own) * len(own)
    return total / len(every)
