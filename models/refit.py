"""Transfer by learning again on the target's labelled windows, with the source beside them."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Annotated, ClassVar, NamedTuple, Self

import numpy as np
from pydantic import Field

from bearingflow.models.base import Array, Examples, Method
from bearingflow.models.inputs import Input
from bearingflow.signals.preprocessing import Floats

GOOD_ENOUGH = 0.95  # the balanced accuracy on a partly labelled target that keeps the source model

Positive = Annotated[float, Field(ge=1e-6, le=1e6)]
Weight = Annotated[float, Field(ge=0, le=1e6)]
Share = Annotated[float, Field(gt=0, le=1)]


class TrainingSet(NamedTuple):
    """Labelled windows whose `weights` average 1 and give every class the same total."""

    X: Floats
    y: Array
    weights: Array


def training_set(
    source: Examples, labelled: Examples | None = None, share: float = 1
) -> TrainingSet:
    """In a class that both have, the target's `labelled` windows take `share` of the weight."""
    taught, weights = source, 1 / _class_sizes(source.y)
    if labelled is not None:
        weights = weights * np.where(np.isin(source.y, labelled.y), 1 - share, 1)
        own = np.where(np.isin(labelled.y, source.y), share, 1) / _class_sizes(labelled.y)
        taught = source.take(weights > 0).joined(labelled)
        weights = np.r_[weights[weights > 0], own]
    return TrainingSet(taught.X, taught.y, weights / weights.mean())


def _class_sizes(labels: Array) -> Array:
    _, codes, counts = np.unique(labels, return_inverse=True, return_counts=True)
    return np.asarray(counts[codes])


@dataclass(kw_only=True, eq=False)
class Refit(Method):
    """A method that keeps a part learnt on the source, and learns the rest from any training set.

    With a `target_share` of 1, the source only stands in for classes that have no target label.
    """

    input: Input = "log-spectrum"
    target_share: Share = 0.5

    capacity: ClassVar[int] = 10**9  # the most windows that source and target each contribute

    def _fit(self, source: Examples) -> None:
        self._prepare(source)
        self._learn(training_set(self._bounded(source)))

    def _prepare(self, source: Examples) -> None:
        """Learn the part that transfer leaves unchanged."""

    @abstractmethod
    def _learn(self, taught: TrainingSet) -> None:
        """Learn to tell `classes_` apart."""

    def adapt(self, source: Examples, target: Examples) -> Self:
        labelled = target.labelled
        partial = set(labelled.y) < set(self.classes_)
        if not len(labelled.y):
            self.notes_.append("The target has no labels to adapt on, so the source model is kept.")
        elif partial and self.score(labelled.X, labelled.y) >= GOOD_ENOUGH:
            # Learning again would bias every target window towards those few classes.
            self.notes_.append(
                "The target's labels cover only some classes, and the source model gets those "
                "right, so it is kept."
            )
        else:
            self.relearn(source, labelled)
        return self

    def relearn(self, source: Examples, labelled: Examples) -> None:
        """Learn again, from the source and the target's labelled windows."""
        self._learn(self._training_set(source, labelled))

    def _training_set(self, source: Examples, labelled: Examples) -> TrainingSet:
        """Source and target, weighted. A class that is new in the target joins `classes_`."""
        if len(labelled.y):
            self.classes_ = np.union1d(self.classes_, labelled.y)
        return training_set(self._bounded(source), self._bounded(labelled), self.target_share)

    def _bounded(self, windows: Examples) -> Examples:
        kept = windows.thinned(self.capacity)
        used = f"{len(kept.y)} of {len(windows.y)} windows"
        note = f"To bound time and memory, {used} were learnt from."
        if kept is not windows and note not in self.notes_:
            self.notes_.append(note)
        return kept
