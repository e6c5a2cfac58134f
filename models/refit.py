"""Transfer by learning again on the target's labelled windows, with the source beside them."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Annotated, ClassVar, NamedTuple, Self

import numpy as np
from pydantic import Field

from bearingflow.models.base import Array, Examples, Method
from bearingflow.models.inputs import Input
from bearingflow.signals.preprocessing import Floats

SETTLED = 0.95  # the balanced accuracy at which labels of some classes have nothing to correct

Positive = Annotated[float, Field(ge=1e-6, le=1e6)]
Weight = Annotated[float, Field(ge=0, le=1e6)]
Share = Annotated[float, Field(gt=0, le=1)]


class TrainingSet(NamedTuple):
    """Labelled windows whose `weights` average 1 and give every class the same total."""

    X: Floats
    y: Array
    weights: Array


def training_set(source: Examples, shown: Examples | None = None, share: float = 1) -> TrainingSet:
    """Of a class that the target shows, its windows take `share` of the weight."""
    taught, mass = source, 1 / _class_sizes(source.y)
    if shown is not None:
        mass = mass * np.where(np.isin(source.y, shown.y), 1 - share, 1)
        own = np.where(np.isin(shown.y, source.y), share, 1) / _class_sizes(shown.y)
        taught, mass = source.take(mass > 0).joined(shown), np.r_[mass[mass > 0], own]
    return TrainingSet(taught.X, taught.y, mass / mass.mean())


def _class_sizes(labels: Array) -> Array:
    _, codes, counts = np.unique(labels, return_inverse=True, return_counts=True)
    return np.asarray(counts[codes])


@dataclass(kw_only=True, eq=False)
class Refit(Method):
    """A method that fixes something on the source, and learns the rest from any training set.

    With a `target_share` of 1, the source only stands in for classes that have no target label.
    """

    input: Input = "log-spectrum"
    target_share: Share = 0.5

    capacity: ClassVar[int] = 10**9  # the most windows of a side that a training set takes

    def _fit(self, source: Examples) -> None:
        self._prepare(source)
        self._learn(training_set(self._bounded(source)))

    def _prepare(self, source: Examples) -> None:
        """Fix what transfer will keep."""

    @abstractmethod
    def _learn(self, taught: TrainingSet) -> None:
        """Learn to tell `classes_` apart."""

    def adapt(self, source: Examples, target: Examples) -> Self:
        shown = target.labelled
        if not len(shown.y):
            self.notes_.append("The target has no labels to adapt on, so the source model is kept.")
        elif set(shown.y) < set(self.classes_) and self.score(shown.X, shown.y) >= SETTLED:
            # They could teach only that whatever looks like the target is one of their classes.
            self.notes_.append(
                "The target's labels cover only some classes, and the source model gets those "
                "right, so it is kept."
            )
        else:
            self.relearn(source, shown)
        return self

    def relearn(self, source: Examples, shown: Examples) -> None:
        """Learn again, from the source and the target's labelled windows."""
        self._learn(self._training_set(source, shown))

    def _training_set(self, source: Examples, shown: Examples) -> TrainingSet:
        """What both sides teach. A class that is new in the target joins `classes_`."""
        if len(shown.y):
            self.classes_ = np.union1d(self.classes_, shown.y)
        return training_set(self._bounded(source), self._bounded(shown), self.target_share)

    def _bounded(self, side: Examples) -> Examples:
        kept = side.thinned(self.capacity)
        note = f"To bound time and memory, {len(kept.y)} of {len(side.y)} windows were learnt from."
        if kept is not side and note not in self.notes_:
            self.notes_.append(note)
        return kept
