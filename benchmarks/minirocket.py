"""aeon's MiniRocket at its defaults, as a method that the comparison runner can call."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, Self

from bearingflow import models
from bearingflow.models.base import Array, Examples, Method
from bearingflow.signals.preprocessing import Floats, standardise

THREADS = 2


def classifier(seed: int) -> Any:
    from aeon.classification.convolution_based import MiniRocketClassifier

    return MiniRocketClassifier(n_jobs=THREADS, random_state=seed)


@dataclass(kw_only=True, eq=False)
class MiniRocket(Method):
    """On standardised windows. It does not adapt, but is refitted with any labelled shots."""

    def features(self, windows: Floats, **context: Any) -> Floats:
        return standardise(windows)

    def _fit(self, source: Examples) -> None:
        fitted = classifier(self.seed).fit(source.X, source.y)
        self.classify_ = _remembering(fitted.predict_proba)

    def adapt(self, source: Examples, target: Examples) -> Self:
        return self.fit(*source.joined(target.labelled)) if len(target.labelled.y) else self

    def predict_proba(self, X: Floats) -> Array:
        return self.classify_(X)


def _remembering(classify: Callable[[Floats], Array]) -> Callable[[Floats], Array]:
    """The runner asks about the same windows before and after adapting, and for every target."""
    answers: dict[bytes, Array] = {}

    def answer(X: Floats) -> Array:
        if (key := sha256(X.tobytes()).digest()) not in answers:
            answers[key] = classify(X)
        return answers[key]

    return answer


def register() -> None:
    """Enter it in the table of methods, which looks for modules inside its own package."""
    sys.modules[f"{models.__name__}.minirocket"] = sys.modules[__name__]
    models.METHODS["minirocket"] = ("minirocket.MiniRocket", {})
