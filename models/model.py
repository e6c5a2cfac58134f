"""A trained method together with its preprocessing: raw recordings in, diagnoses out."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from bearingflow.bearings import FaultOrders
from bearingflow.data.recording import Recording
from bearingflow.data.windows import featurise
from bearingflow.diagnosis import Diagnosis
from bearingflow.errors import BearingflowError
from bearingflow.models import create
from bearingflow.signals.evidence import examine
from bearingflow.signals.preprocessing import Array, Floats

if TYPE_CHECKING:
    from bearingflow.models.base import Method

FORMAT = 1


@dataclass(frozen=True, eq=False)
class Model:
    """The method `name`, trained on windows of `length` samples at `rate` Hz."""

    name: str
    method: "Method"
    rate: float
    length: int

    @property
    def classes(self) -> list[str]:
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
        """Judge a raw recording at any rate that covers the model's band."""
        ready = recording.prepared(self.rate)
        starts = np.arange(0, len(ready.samples) - self.length + 1, self.length)
        if not len(starts):
            raise BearingflowError(
                f"{recording.path}: too short at {recording.seconds:.3g} s; "
                f"the model's window is {self.length / self.rate:.3g} s."
            )
        evidence = examine(recording)
        if evidence.faults and evidence.channel != ready.channel:
            shown = next(each for each in recording.channels if each.channel == evidence.channel)
            ready = shown.prepared(self.rate)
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
            windows=pd.DataFrame(windows, copy=False),
            evidence=evidence,
        )

    def save(self, folder: str | Path) -> None:
        """Write `model.json` and `weights.npz`. Neither holds code."""
        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        state = self.method.state()
        arrays = {name: value for name, value in state.items() if isinstance(value, np.ndarray)}
        description = {
            "format": FORMAT,
            "name": self.name,
            "rate": self.rate,
            "length": self.length,
            "settings": self.method.get_params(),
            "state": {name: value for name, value in state.items() if name not in arrays},
        }
        np.savez(folder / "weights.npz", allow_pickle=False, **arrays)
        (folder / "model.json").write_text(json.dumps(description, indent=1))

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """Read what `save` wrote."""
        folder = Path(folder)
        if not (folder / "model.json").is_file():
            raise BearingflowError(f"{folder} holds no model: model.json is missing.")
        stored = json.loads((folder / "model.json").read_text())
        if stored["format"] > FORMAT:
            raise BearingflowError(
                f"{folder} was written by a newer bearingflow. Upgrade to read it."
            )
        method = create(stored["name"], **stored["settings"])
        with np.load(folder / "weights.npz") as arrays:
            method.restore({**stored["state"], **arrays})
        return cls(stored["name"], method, stored["rate"], stored["length"])
