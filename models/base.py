"""The contract that every method keeps."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, fields
from typing import Any, ClassVar, NamedTuple, Self, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bearingflow.bearings import FaultOrders
from bearingflow.diagnosis import Verdict
from bearingflow.errors import BearingflowError
from bearingflow.signals.evidence import Evidence
from bearingflow.signals.preprocessing import Floats, amplitudes, standardise

Array = NDArray[Any]
T = TypeVar("T")


class Examples(NamedTuple):
    """All that a method learns about windows: features, labels, and which share a recording.

    A label that the method may not use is the empty string.
    """

    X: Floats
    y: NDArray[np.str_]
    groups: NDArray[np.int64]

    def take(self, rows: Array) -> "Examples":
        return Examples(self.X[rows], self.y[rows], self.groups[rows])

    @property
    def labelled(self) -> "Examples":
        return self.take(self.y != "")

    def thinned(self, most: int) -> "Examples":
        """At most about `most` windows, spread evenly over each class. Rare classes stay whole."""
        if len(self.y) <= most:
            return self
        classes = [np.flatnonzero(self.y == name) for name in np.unique(self.y)]
        share = max(1, most // len(classes))
        kept = [rows[np.linspace(0, len(rows) - 1, share).round().astype(int)] for rows in classes]
        return self.take(np.unique(np.concatenate(kept)))

    def joined(self, other: "Examples") -> "Examples":
        apart = other.groups + self.groups.max(initial=-1) + 1
        return Examples(np.r_[self.X, other.X], np.r_[self.y, other.y], np.r_[self.groups, apart])


class Range(NamedTuple):
    """The values that a search may give a setting: whole numbers if both ends are."""

    low: float
    high: float
    log: bool = False


Space = Mapping[str, Range | list[Any]]


class Fitness(NamedTuple):
    """How a search ranks a candidate: by `score`, then by `tiebreak`. Higher is better."""

    score: float
    tiebreak: float = 0.0


@dataclass(kw_only=True, eq=False)
class Method(ABC):
    """A way to learn on a source and adapt to a target.

    The dataclass fields are the settings. What is learnt goes in attributes that end in `_`, and
    is saved with the model. Methods speak scikit-learn's estimator protocol without inheriting
    from it, since importing it would double the time to diagnose one file.
    """

    seed: int = 0
    healthy: str = "healthy"

    length: ClassVar[int] = 1024
    search: ClassVar[str] = "none"
    pretrain_space: ClassVar[Space] = {}
    transfer_space: ClassVar[Space] = {}
    label_free: ClassVar[bool] = False  # whether `transfer_fitness` does without target labels

    def window_length(self, rate: float, *, rpm: float | None, shortest: int) -> int:
        """The default window, given the slowest shaft and the samples of the shortest recording."""
        return self.length

    def features(
        self, windows: Floats, *, rate: float, rpm: float | None, orders: FaultOrders | None
    ) -> Floats:
        """A row for each window of one recording, from that window and the settings alone."""
        return amplitudes(standardise(windows))

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Pretrain on labelled source windows."""
        labels = np.asarray(y, dtype=np.str_)
        recordings = np.arange(len(labels)) if groups is None else np.asarray(groups)
        self.classes_: NDArray[np.str_] = np.unique(labels)
        self.notes_: list[str] = []
        self.curves_: dict[str, list[float]] = {}
        self._fit(Examples(np.asarray(X, dtype=np.float32), labels, recordings))
        return self

    @abstractmethod
    def _fit(self, source: Examples) -> None: ...

    def adapt(self, source: Examples, target: Examples) -> Self:
        """Carry the pretrained model to a target that has some labels or none.

        A class that only the target has is added to `classes_`, or refused by name.
        """
        if new := sorted(set(map(str, target.labelled.y)) - set(self.classes_)):
            raise BearingflowError(f"This method cannot learn the target's new class {new[0]!r}.")
        self.notes_.append("This method does not adapt, so the source model is kept.")
        return self

    @abstractmethod
    def predict_proba(self, X: Floats) -> Array:
        """The probability of each of `classes_`, for each window by itself."""

    def predict(self, X: Floats) -> NDArray[np.str_]:
        return np.asarray(self.classes_[self.predict_proba(X).argmax(axis=1)])

    def score(self, X: Floats, y: ArrayLike) -> float:
        """Balanced accuracy."""
        labels = np.asarray(y, dtype=np.str_)
        right = self.predict(X) == labels
        return float(np.mean([right[labels == name].mean() for name in np.unique(labels)]))

    def fitness(self, train: Examples, held: Examples) -> Fitness:
        """Balanced accuracy on held-out windows, then the probability given to the truth."""
        proba = self.predict_proba(held.X)
        truth = held.y[:, None] == self.classes_
        right = truth[np.arange(len(truth)), proba.argmax(axis=1)]
        score = np.mean([right[held.y == name].mean() for name in np.unique(held.y)])
        return Fitness(float(score), float(proba[truth].sum() / len(proba)))

    def transfer_fitness(self, source: Examples, held: Examples) -> Fitness:
        """The same for an adapted model, on target windows whose labels it has not seen."""
        return self.fitness(source, held)

    def once(self, work: Callable[[], T], *key: Hashable) -> T:
        """The result of `work`, shared by those trials of a search that give the same `key`."""
        shared = vars(self).get("shared", {})
        if key not in shared:
            shared[key] = work()
        return cast(T, shared[key])

    def verdict(self, evidence: Evidence, X: Floats, proba: Array) -> Verdict:
        """Judge a recording by its envelope evidence, and its windows' features and answers."""
        mean = proba.mean(axis=0)
        best = int(mean.argmax())
        name, votes = str(self.classes_[best]), np.count_nonzero(proba.argmax(axis=1) == best)
        return Verdict(name, float(mean[best]), f"{votes} of {len(proba)} windows look like {name}")

    def state(self) -> dict[str, Any]:
        """What was learnt, by name: arrays, or values that JSON can hold."""
        return {name: value for name, value in vars(self).items() if name.endswith("_")}

    def restore(self, state: Mapping[str, Any]) -> None:
        """Take up what `state` gave."""
        vars(self).update(state)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **settings: Any) -> Self:
        vars(self).update(settings)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, Tags, TargetTags

        return Tags("classifier", TargetTags(required=True), classifier_tags=ClassifierTags())
