"""The rule by which a new model does or does not replace the champion."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bearingflow.data.selection import distinct, fold
from bearingflow.data.windows import featurise
from bearingflow.errors import BearingflowError
from bearingflow.metrics import scores
from bearingflow.models.model import Model
from bearingflow.signals.preprocessing import resample
from bearingflow.tasks.promotion.holdout import Clip, HoldoutSet, Known, machine

ENOUGH_WINDOWS = 200


class Contender(NamedTuple):
    model: Model
    holdout_set: HoldoutSet


class HoldoutComparison(NamedTuple):
    """Both models' balanced accuracy on the same signal, which neither trained on."""

    subject: str
    champion: float
    challenger: float

    def __str__(self) -> str:
        return f"{self.challenger:.1%} against {self.champion:.1%} on {self.subject}"


class Ruling(NamedTuple):
    promote: bool
    reason: str


def judge(champion: Contender, challenger: Contender, tolerance: float) -> Ruling:
    """Each model's held-out signal is an exam of its own, so that neither outvotes the other."""
    old, new = champion.holdout_set, challenger.holdout_set
    shared = _shared(old, new)
    changed = _relabelled(shared, same_column=old.label == new.label)
    theirs = ours = None
    if old.label == new.label:
        inherited = _fair([clip for clip in old.clips if _in_task(clip, old, new)], old.rate, new)
        theirs = _sit("the champion's held-out windows", inherited, old.rate, champion, challenger)
        # The source says nothing of which model suits another machine.
        if new.side == "target" or _same_machine(old, new):
            own = _fair(new.clips, new.rate, old)
            if theirs is None or _marks(own) != _marks(inherited):
                ours = _sit("its own held-out windows", own, new.rate, champion, challenger)
    exams = [exam for exam in (theirs, ours) if exam]
    failed = [exam for exam in exams if exam.challenger < exam.champion - tolerance - 1e-9]

    objections = [f"it scores {exam}, beyond the tolerance of {tolerance:.1%}" for exam in failed]
    if changed and (failed or not theirs or any(a.scored or b.scored for a, b in changed)):
        before, now = changed[0]
        others = f", and {len(changed) - 1} more labels changed" if len(changed) > 1 else ""
        objections.append(f"{now.path} was {before.label!r} and is now {now.label!r}{others}")
    if objections:
        return Ruling(False, "; ".join(objections))
    results = f"it scores {', and '.join(map(str, exams))}"
    if change := _change_of_task(old, new, anchored=bool(shared)):
        return Ruling(True, f"the task has changed, {change}" + (f"; {results}" if exams else ""))
    if not exams:
        return Ruling(False, "no labelled window is left that both can take and neither trained on")
    if not theirs and not shared:
        return Ruling(False, "it shares no labelled recording and no held-out window with it")
    return Ruling(True, results)


def _shared(old: HoldoutSet, new: HoldoutSet) -> list[tuple[Known, Known]]:
    """The recordings that the new model uses and both have a label for: as they were, and are."""
    used = [now for now in new.recordings if now.label and (now.trained or now.scored)]
    return [(was, now) for now in used if (was := old.find(now, new.rate)) and was.label]


def _relabelled(
    shared: Sequence[tuple[Known, Known]], *, same_column: bool
) -> list[tuple[Known, Known]]:
    """Another column may bring new names, but not hand one class's name to another."""
    before, after = ({pair[side].label for pair in shared} for side in (0, 1))
    return [
        (was, now)
        for was, now in shared
        if was.label != now.label and (same_column or now.label in before or was.label in after)
    ]


def _same_machine(old: HoldoutSet, new: HoldoutSet) -> bool:
    return not set(old.machines).isdisjoint(new.machines)


def _change_of_task(old: HoldoutSet, new: HoldoutSet, *, anchored: bool) -> str:
    """On the same machine, it takes a recording in common to show that the labels mean the same."""
    if old.label != new.label:
        return f"from the label column {old.label!r} to {new.label!r}"
    if not _same_machine(old, new):
        return "to another machine"
    if anchored and old.clips and not any(_in_task(clip, old, new) for clip in old.clips):
        return f"to another {new.side}" if old.side == new.side else "as to the labelled target"
    return ""


def _in_task(clip: Clip, old: HoldoutSet, new: HoldoutSet) -> bool:
    """Whether the new model is still meant to get a clip of the champion's right."""
    if old.side != new.side or not _same_machine(old, new):
        return False
    if new.side == "target" and machine(clip.columns) not in new.machines:
        return False
    return all(_among(clip.columns.get(fold(n), ""), values) for n, values in new.selection.items())


def _among(cell: str, values: Sequence[object]) -> bool:
    """A clip that is older than a column is not ruled out by it."""
    wanted = list(map(str, values))
    return len(distinct([cell, *wanted])) == len(distinct(wanted))


def _fair(clips: Sequence[Clip], rate: float, rival: HoldoutSet) -> list[Clip]:
    """What is left of one model's held-out clips without all that its rival trained on."""
    return [part for clip in clips for part in _outside(clip, rate, rival)]


def _outside(clip: Clip, rate: float, rival: HoldoutSet) -> Iterator[Clip]:
    twin = rival.find(clip.recording, rate)
    if not twin or not twin.trained:
        yield clip
        return
    first, last = (max(0, round((seconds - clip.start) * rate)) for seconds in twin.trained)
    if first:
        yield clip._replace(samples=clip.samples[:first])
    if last < len(clip.samples):
        yield clip._replace(samples=clip.samples[last:], start=clip.start + last / rate)


def _marks(clips: Sequence[Clip]) -> list[tuple[object, ...]]:
    return [(c.recording.label, c.rpm, c.orders, c.samples.tobytes()) for c in clips]


def _sit(
    subject: str, clips: Sequence[Clip], rate: float, *rivals: Contender
) -> HoldoutComparison | None:
    """None if a model lacks what it needs there: the band, a whole window, speed or bearing."""
    models = [rival.model for rival in rivals]
    longest = max(model.length / model.rate for model in models)
    clips = [clip for clip in clips if len(clip.samples) >= round(longest * rate)]
    if not clips or any(model.rate > rate for model in models):
        return None
    try:
        return HoldoutComparison(subject, *(_score(model, clips, rate) for model in models))
    except BearingflowError:
        return None


def _score(model: Model, clips: Sequence[Clip], rate: float) -> float:
    """Each model cuts its own windows, which overlap where there would be few."""
    total = sum(len(clip.samples) for clip in clips) * model.rate / rate
    hop = int(np.clip(total / ENOUGH_WINDOWS, model.length // 4, model.length))
    labels, blocks = [], []
    for clip in clips:
        samples = resample(clip.samples, rate=rate, to=model.rate)
        # Resampling may fall a sample short of a window.
        samples = np.pad(samples, (0, max(0, model.length - len(samples))))
        starts = np.arange(0, len(samples) - model.length + 1, hop)
        labels += [clip.recording.label] * len(starts)
        blocks.append(
            featurise(
                samples,
                starts,
                model.method.features,
                length=model.length,
                rate=model.rate,
                rpm=clip.rpm,
                orders=clip.orders,
            )
        )
    predicted = model.method.predict(np.concatenate(blocks))
    return scores(labels, list(map(fold, predicted)))["balanced_accuracy"]
