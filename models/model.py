"""A trained method together with its preprocessing: raw recordings in, diagnoses out."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from bearingflow.bearings import FaultOrders
from bearingflow.data.recording import Recording
from bearingflow.data.windows import featurise
from bearingflow.diagnosis import Diagnosis
from bearingflow.errors import BearingflowError
from bearingflow.models import storage
from bearingflow.signals.evidence import examine_channels
from bearingflow.signals.preprocessing import Array, Floats

if TYPE_CHECKING:
    from bearingflow.models.base import Method


@dataclass(frozen=True, eq=False)
class Model:
    """A trained model, as `bf.fit` and `Model.load` give it.

    Args:
        name: The method's name, such as `auto`.
        method: The fitted estimator.
        rate: The rate in Hz to which it brings every recording.
        length: The samples in a window.

    Example:
        >>> model = bf.fit(bf.load("data"))
        >>> model.classes
        ['ball', 'healthy', 'inner', 'outer']
    """

    name: str
    method: "Method"
    rate: float
    length: int

    @property
    def classes(self) -> list[str]:
        """The labels that it was taught."""
        return list(map(str, self.method.classes_))

    @property
    def notes(self) -> list[str]:
        """What training lacked, or decided by itself."""
        return self.method.notes_

    def predict_windows(
        self, samples: Floats, starts: Array, *, rpm: float | None, orders: FaultOrders | None
    ) -> tuple[Floats, Array]:
        """The features and class probabilities of the windows that begin at `starts`.

        `samples` are those of a recording that was prepared at the model's rate, and `rpm` is
        the true speed.
        """
        X = featurise(
            samples,
            starts,
            self.method.features,
            length=self.length,
            rate=self.rate,
            rpm=rpm,
            orders=orders,
        )
        return X, self.method.predict_proba(X)

    def diagnose(self, recording: Recording) -> Diagnosis:
        """Give the verdict on a recording.

        Args:
            recording: Raw, at the model's rate or above, and at least a window long.

        Raises:
            BearingflowError: The recording is too slow, too short, flat or not finite.

        Example:
            >>> model.diagnose(bf.read("pump.wav", rpm=1480, bearing="6205")).verdict
            'outer'
        """
        channels = [channel.checked() for channel in recording.channels]
        evidence = examine_channels(channels)
        faulty = (each for each in channels if evidence.faults and each.channel == evidence.channel)
        ready = next(faulty, channels[0]).resampled(self.rate)
        starts = np.arange(0, len(ready.samples) - self.length + 1, self.length)
        if not len(starts):
            raise BearingflowError(
                f"{recording.path}: too short at {recording.seconds:.3g} s; "
                f"the model's window is {self.length / self.rate:.3g} s."
            )
        rpm = evidence.rpm or ready.rpm
        X, proba = self.predict_windows(ready.samples, starts, rpm=rpm, orders=ready.orders)
        verdict = self.method.verdict(evidence, X, proba)
        windows = {
            "start": starts / self.rate,
            "stop": (starts + self.length) / self.rate,
            "label": self.method.classes_[proba.argmax(axis=1)],
            "confidence": proba.max(axis=1).astype(float),
        }
        return Diagnosis(
            path=recording.path,
            verdict=verdict.name,
            confidence=verdict.confidence,
            healthy=verdict.name == self.method.healthy,
            reason=verdict.reason,
            notes=(*evidence.notes, *verdict.notes),
            window_columns=windows,
            evidence=evidence,
        )

    def save(self, folder: str | Path) -> None:
        """Write the model as JSON and arrays, with no pickle.

        Args:
            folder: Where to; it is made if need be. `diagnose --model` takes this folder.

        Example:
            >>> model.save("pump-model")
        """
        storage.save(Path(folder), self.name, self.method, self.rate, self.length)

    @classmethod
    def load(cls, folder: str | Path, *, trust: str | Iterable[str] = ()) -> Self:
        """Read what `save` wrote, in this release or an earlier one.

        Args:
            folder: The saved model.
            trust: The `module:Class` of an outside method that this model may import.
                scikit-learn's own need none.

        Example:
            >>> model = bf.Model.load("pump-model")
        """
        return cls(*storage.load(Path(folder), trust))
