"""Scoring two models on the same signal, which neither trained on."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bearingflow.data.selection import fold
from bearingflow.errors import BearingflowError
from bearingflow.metrics import scores
from bearingflow.models.model import Model
from bearingflow.signals.preprocessing import resample
from bearingflow.signals.window_evidence import true_rpm
from bearingflow.tasks.promotion import changes
from bearingflow.tasks.promotion.holdout import Clip, HoldoutSet

ENOUGH_WINDOWS = 200
ROUNDING = 1e-9


class Candidate(NamedTuple):
    """A registered version, as the promotion rule sees it."""

    version: str
    model: Model
    holdout_set: HoldoutSet


class Comparison(NamedTuple):
    """The `old` and the `new` model's balanced accuracy on held-out signal of one `side`.

    That signal is `inherited` from the old model's hold-out set, or else is the new one's own.
    """

    side: str
    inherited: bool
    classes: list[str]
    old: float
    new: float

    def falls_short(self, tolerance: float = 0) -> bool:
        return self.new < self.old - tolerance - ROUNDING

    def describe(self, old_name: str) -> str:
        owner = f"{old_name}'s" if self.inherited else "its own"
        text = f"{self.new:.1%} against {self.old:.1%} on {owner} held-out {self.side}"
        return text + (f" (only the class {self.classes[0]!r})" if len(self.classes) == 1 else "")


def compare(old: Candidate, new: Candidate) -> list[Comparison]:
    """Up to four comparisons: on each model's held-out target, and on each one's source.

    They are not pooled, so that a gain in one cannot hide a loss in another.
    """
    theirs, ours = old.holdout_set, new.holdout_set
    if theirs.label != ours.label:
        return []
    # Without labels on another machine, the source says nothing of which model suits it.
    if ours.side == "source" and not changes.same_machine(theirs, ours):
        return []
    found = []
    for side in ours.selections:
        inherited = _untrained(changes.still_wanted(theirs, ours, side), theirs.rate, ours)
        own = _untrained(ours.clips_of(side), ours.rate, theirs)
        first = _compare_on(inherited, theirs.rate, old, new, inherited=True)
        found.append(first)
        if not first or _content(own) != _content(inherited):
            found.append(_compare_on(own, ours.rate, old, new, inherited=False))
    return [comparison for comparison in found if comparison]


def _untrained(clips: Sequence[Clip], rate: float, other: HoldoutSet) -> list[Clip]:
    """What is left of one model's held-out clips without all that the other trained on."""
    return [part for clip in clips for part in _outside(clip, rate, other)]


def _outside(clip: Clip, rate: float, other: HoldoutSet) -> Iterator[Clip]:
    same = other.find(clip.recording)
    if not same or not same.trained:
        yield clip
        return
    first, last = (max(0, round((seconds - clip.start) * rate)) for seconds in same.trained)
    if first:
        yield clip._replace(samples=clip.samples[:first])
    if last < len(clip.samples):
        yield clip._replace(samples=clip.samples[last:], start=clip.start + last / rate)


def _content(clips: Sequence[Clip]) -> list[tuple[object, ...]]:
    return [(c.recording.label, c.rpm, c.rpm_range, c.orders, c.samples.tobytes()) for c in clips]


def _compare_on(
    clips: Sequence[Clip], rate: float, old: Candidate, new: Candidate, *, inherited: bool
) -> Comparison | None:
    """None if a model lacks what it needs there: the band, a whole window, speed or bearing."""
    models = old.model, new.model
    longest = max(model.length / model.rate for model in models)
    clips = [clip for clip in clips if len(clip.samples) >= round(longest * rate)]
    if not clips or any(model.rate > rate for model in models):
        return None
    try:
        before, after = (_score(model, clips, rate) for model in models)
    except BearingflowError:
        return None
    classes = sorted({clip.recording.label for clip in clips})
    return Comparison(clips[0].side, inherited, classes, before, after)


def _score(model: Model, clips: Sequence[Clip], rate: float) -> float:
    """Each model cuts its own windows, which overlap where there would be few."""
    total = sum(len(clip.samples) for clip in clips) * model.rate / rate
    hop = int(np.clip(total / ENOUGH_WINDOWS, model.length // 4, model.length))
    classes = list(map(fold, model.classes))
    labels, predicted = [], []
    for clip in clips:
        samples = resample(clip.samples, rate=rate, to=model.rate)
        # Resampling may fall a sample short of a window.
        samples = np.pad(samples, (0, max(0, model.length - len(samples))))
        starts = np.arange(0, len(samples) - model.length + 1, hop)
        rpm = clip.rpm
        if model.method.uses_speed:
            rpm = true_rpm(samples, model.rate, clip)
        _, proba = model.predict_windows(samples, starts, rpm=rpm, orders=clip.orders)
        labels += [clip.recording.label] * len(starts)
        predicted += [classes[best] for best in proba.argmax(axis=1)]
    # The mean recall is the balanced accuracy, and is defined for a single class too.
    return scores(labels, predicted)["recall"]
