"""The method `auto`: known bearings by their spectral signature, new ones by their fault lines."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from scipy.fft import prev_fast_len

from bearingflow.bearings import FaultOrders
from bearingflow.diagnosis import Verdict
from bearingflow.errors import BearingflowError
from bearingflow.models.auto import adaptation, constants, metric, prototypes, signature, verdicts
from bearingflow.models.auto.metric import Metric
from bearingflow.models.auto.migration import from_format_1
from bearingflow.models.auto.prototypes import Prototypes
from bearingflow.models.auto.weighing import ODDS, Classifier, lines_read
from bearingflow.models.base import Examples, Method
from bearingflow.signals.evidence import Evidence
from bearingflow.signals.preprocessing import Array, Floats
from bearingflow.signals.thresholds import FEWEST_TURNS
from bearingflow.signals.window_evidence import window_odds


@dataclass(kw_only=True, eq=False)
class Auto(Method):
    """The default method. It has no settings of its own, and nothing in it is random.

    Args:
        healthy: The class that means no fault.

    Example:
        >>> model = bf.fit(labelled, unlabelled, method="auto")
        >>> model.diagnose(recording).verdict
        'outer'
    """

    input: ClassVar[Any] = None  # type: ignore[misc]

    @property
    def uses_speed(self) -> bool:
        return True

    def window_length(self, rate: float, *, rpm: float | None, shortest: int) -> int:
        """`TURNS` turns, or down to half as many to fit a second, and half a recording at most."""
        usual = constants.TURNS * 60 / (rpm or constants.USUAL_RPM)
        seconds = np.clip(1, usual / 2, usual)
        return int(prev_fast_len(max(256, min(round(seconds * rate), shortest // 2)), real=True))

    def features(
        self, windows: Floats, *, rate: float, rpm: float | None, orders: FaultOrders | None
    ) -> Floats:
        """Each window's spectral signature, and then the log odds of damage to each part."""
        parts = (signature.measure, window_odds)
        return np.hstack([part(windows, rate=rate, rpm=rpm, orders=orders) for part in parts])

    def _fit(self, source: Examples) -> None:
        self._learn(source)
        self._note_lack("source", source)

    def adapt(self, source: Examples, target: Examples) -> Self:
        """Labelled target windows become prototypes, and unlabelled recordings are named."""
        if not len(target.y):
            return self
        in_source, in_target = self._learn(source, target)
        unlabelled = in_target.take(~in_target.labelled)
        if len(unlabelled.trust):
            self.classifier_: Classifier = adaptation.adapt(self.classifier_, in_source, unlabelled)
        self._note_lack("target", target)
        return self

    def _learn(self, *sides: Examples) -> list[Prototypes]:
        """Learn the metric and the labelled prototypes. Returns all prototypes of each side."""
        sides = tuple(side._replace(X=_widened(side.X)) for side in sides)
        labels = [side.labelled.y for side in sides[1:]]
        self.classes_ = np.unique(np.concatenate([sides[0].y, *filter(len, labels)]))
        measure = metric.learn(prototypes.scatter(*sides))
        found = [prototypes.find(side, self.classes_, measure) for side in sides]
        every = Prototypes.joined(*found)
        healthy = np.array([name == self.healthy for name in self.classes_.tolist()])
        self.classifier_ = Classifier(every.take(every.labelled), measure, healthy)
        return found

    def _note_lack(self, side: str, examples: Examples) -> None:
        if lacking := np.mean(~lines_read(examples.X)):
            self.notes_.append(
                f"{lacking:.0%} of the {side}'s windows are known by their spectral signature "
                "alone. Fault lines need the speed, the bearing, "
                f"and windows of {FEWEST_TURNS} shaft turns."
            )

    def predict_proba(self, X: Floats) -> Array:
        features = _widened(X)
        return self.classifier_.probabilities(features, self.classifier_.distances(features))

    def verdict(self, evidence: Evidence, X: Floats, proba: Array) -> Verdict:
        classes = list(map(str, self.classes_))
        return verdicts.decide(self.classifier_, classes, self.healthy, evidence, X)

    def state(self) -> dict[str, Any]:
        learnt = super().state()
        known, measure, healthy = learnt.pop("classifier_")
        return {**learnt, **known._asdict(), **measure._asdict(), "healthy": healthy}

    def restore(self, state: Mapping[str, Any]) -> None:
        super().restore({name: value for name, value in state.items() if name.endswith("_")})
        if "sounds" in state:
            self.classifier_ = from_format_1(state)
        else:
            known = Prototypes._make(state[name] for name in Prototypes._fields)
            measure = Metric._make(state[name] for name in Metric._fields)
            self.classifier_ = Classifier(known, measure, state["healthy"])


def _widened(X: Floats) -> Floats:
    """Narrower rows than `features` gives are read as levels, with all else unmeasured."""
    if X.shape[1] == ODDS.stop:
        return X
    if X.shape[1] > constants.BANDS:
        raise BearingflowError(
            f"auto takes the {ODDS.stop} columns of its own `features`, or up to "
            f"{constants.BANDS} levels, but X has {X.shape[1]}."
        )
    return np.pad(X, [(0, 0), (0, ODDS.stop - X.shape[1])])
