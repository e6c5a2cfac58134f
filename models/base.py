"""The contract that every method keeps."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import wraps
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from bearingflow.bearings import FaultOrders
from bearingflow.diagnosis import Verdict
from bearingflow.errors import BearingflowError
from bearingflow.models.inputs import Input, transform
from bearingflow.signals.evidence import Evidence
from bearingflow.signals.preprocessing import Floats
from bearingflow.signals.thresholds import FEWEST_TURNS

Array = NDArray[Any]
ENVELOPE_NEEDS = (
    f"input: envelope needs the speed, the bearing, and {FEWEST_TURNS} turns in a window"
)
FLOATS = [np.float32, np.float64]  # features of any other type become the first


class Examples(NamedTuple):
    """All that a method learns about windows: features, labels, and which share a recording.

    A label that the method may not use is the empty string.
    """

    X: Floats
    y: Array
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
        if not len(other.y):
            return self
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


def _validated(predict_proba: Callable[[Any, Floats], Array]) -> Callable[[Any, ArrayLike], Array]:
    @wraps(predict_proba)
    def checked(self: "Method", X: ArrayLike) -> Array:
        check_is_fitted(self, "classes_")
        return predict_proba(self, validate_data(self, X, dtype=FLOATS, reset=False))

    return checked


@dataclass(kw_only=True, eq=False)
class Method(ClassifierMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """A scikit-learn classifier that learns on a source and may adapt to a target.

    A subclass is a dataclass whose fields are its settings. It defines `_fit` and
    `predict_proba`, which get validated arrays, and keeps what it learns in attributes that end
    in `_`. Those are saved with the model.

    Args:
        seed: Seeds all that is random.
        healthy: The class that means no fault.
        input: What `features` makes of a window.

    Example:
        >>> @dataclass(kw_only=True)
        ... class Centroid(bf.Method):
        ...     sharpness: float = 100.0
        ...
        ...     def _fit(self, source):
        ...         self.means_ = np.stack([source.X[source.y == c].mean(0) for c in self.classes_])
        ...
        ...     def predict_proba(self, X):
        ...         return softmax(-self.sharpness * cdist(X, self.means_), axis=1)
    """

    seed: int = 0
    healthy: str = "healthy"
    input: Input = "spectrum"

    length: ClassVar[int] = 1024
    search: ClassVar[str] = "none"
    pretrain_space: ClassVar[Space] = {}
    transfer_space: ClassVar[Space] = {}
    label_free: ClassVar[bool] = False  # whether `transfer_fitness` does without target labels

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "predict_proba" in vars(cls):
            cls.predict_proba = _validated(cls.predict_proba)  # type: ignore[assignment]

    @property
    def settings(self) -> dict[str, Any]:
        """The settings by the names that `create` and `model.*` take."""
        return dict(self.get_params(deep=False))

    @property
    def uses_speed(self) -> bool:
        """Whether `features` needs the shaft speed that is found in the signal."""
        return self.input == "envelope"

    def window_length(self, rate: float, *, rpm: float | None, shortest: int) -> int:
        """The default window, given the slowest shaft and the samples of the shortest recording."""
        if self.input == "envelope":  # a second parts the fault frequencies of most machines
            return max(self.length, min(round(rate), shortest // 2))
        return self.length

    def features(
        self, windows: Floats, *, rate: float, rpm: float | None, orders: FaultOrders | None
    ) -> Floats:
        """A row for each window of one recording, from that window and fixed settings alone."""
        return transform(windows, self.input, rate=rate, rpm=rpm, orders=orders)

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Pretrain on labelled source windows. `groups` numbers the recording of each."""
        rows, labels = validate_data(self, X, y, dtype=FLOATS)
        check_classification_targets(labels)
        recordings = np.arange(len(labels)) if groups is None else np.asarray(groups)
        self.classes_: Array = np.unique(labels)
        self.notes_: list[str] = []
        self.curves_: dict[str, list[float]] = {}
        self._fit(Examples(rows, labels, recordings))
        return self

    @abstractmethod
    def _fit(self, source: Examples) -> None: ...

    def adapt(self, source: Examples, target: Examples) -> Self:
        """Carry the pretrained model to a target that has some labels or none.

        A class that only the target has is added to `classes_`, or refused by name.
        """
        if new := sorted(set(target.labelled.y.tolist()) - set(self.classes_.tolist())):
            raise BearingflowError(f"This method cannot learn the target's new class {new[0]!r}.")
        self.notes_.append("This method does not adapt, so the source model is kept.")
        return self

    @abstractmethod
    def predict_proba(self, X: Floats) -> Array:
        """The probability of each of `classes_`, for each window by itself."""

    def predict(self, X: Floats) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def score(self, X: Floats, y: ArrayLike) -> float:
        """Balanced accuracy."""
        return _balanced_accuracy(y, self.predict(X))

    def fitness(self, train: Examples, held: Examples) -> Fitness:
        """Balanced accuracy on held-out windows, then the probability given to the truth."""
        proba = self.predict_proba(held.X)
        score = _balanced_accuracy(held.y, self.classes_[proba.argmax(axis=1)])
        return Fitness(score, float(proba[held.y[:, None] == self.classes_].sum() / len(proba)))

    def transfer_fitness(self, source: Examples, held: Examples) -> Fitness:
        """The same for an adapted model, on target windows whose labels it has not seen."""
        return self.fitness(source, held)

    def verdict(self, evidence: Evidence, X: Floats, proba: Array) -> Verdict:
        """Judge a recording by its envelope evidence, and its windows' features and answers."""
        if self.input == "envelope" and not X.any():
            return Verdict("unknown", 0.0, ENVELOPE_NEEDS)
        mean = proba.mean(axis=0)
        best = int(mean.argmax())
        name, votes = str(self.classes_[best]), np.count_nonzero(proba.argmax(axis=1) == best)
        return Verdict(name, float(mean[best]), f"{votes} of {len(proba)} windows look like {name}")

    def state(self) -> dict[str, Any]:
        """What was learnt, by name. A torch module's weights come as arrays named `module_.key`."""
        learnt: dict[str, Any] = {}
        for name, value in vars(self).items():
            if name.endswith("_") and hasattr(value, "state_dict"):
                weights = value.state_dict(prefix=f"{name}.")
                learnt |= {key: w.cpu().contiguous().numpy() for key, w in weights.items()}
            elif name.endswith("_"):
                learnt[name] = value
        return learnt

    def restore(self, state: Mapping[str, Any]) -> None:
        """Take up what `state` gave."""
        self.__dict__.update({name: value for name, value in state.items() if "." not in name})
        if modules := {name.partition(".")[0] for name in state if "." in name}:
            import torch

            self._build()
            for name in modules:
                weights = {key: torch.tensor(w) for key, w in under(f"{name}.", state).items()}
                getattr(self, name).eval().load_state_dict(weights)

    def _build(self) -> None:
        """Make the untrained torch modules, so that `restore` can fill in their weights."""
        raise BearingflowError(
            f"{type(self).__name__} keeps a torch module, so it needs a method `_build` that makes "
            "that module, untrained. Its weights are stored as arrays, without the code."
        )


def under(prefix: str, state: Mapping[str, Any]) -> dict[str, Any]:
    """The entries whose names start with `prefix`, without it."""
    return {name.removeprefix(prefix): v for name, v in state.items() if name.startswith(prefix)}


def _balanced_accuracy(labels: ArrayLike, predicted: ArrayLike) -> float:
    from bearingflow.metrics import balanced_accuracy  # diagnosing need not import the metrics

    return balanced_accuracy(labels, predicted)
