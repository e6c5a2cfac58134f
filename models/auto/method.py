"""The method `auto`: known states by their sound, and new bearings by their kinematics."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.fft import prev_fast_len

from bearingflow.bearings import FaultOrders
from bearingflow.diagnosis import Verdict
from bearingflow.models.auto import adaptation, kinematics, sound, states
from bearingflow.models.auto.memory import Memory, learn
from bearingflow.models.auto.states import EVIDENCE, States
from bearingflow.models.auto.verdict import judge
from bearingflow.models.base import Array, Examples, Method
from bearingflow.signals.evidence import Evidence
from bearingflow.signals.preprocessing import Floats

USUAL_RPM = 1800


@dataclass(kw_only=True, eq=False)
class Auto(Method):
    """It has no settings, and nothing in it is random."""

    def window_length(self, rate: float, *, rpm: float | None, shortest: int) -> int:
        """Twenty turns, or down to ten to stay within a second, and half a recording at most."""
        usual = kinematics.USUAL_TURNS * 60 / (rpm or USUAL_RPM)
        seconds = np.clip(1, usual / 2, usual)
        return int(prev_fast_len(max(256, min(round(seconds * rate), shortest // 2)), real=True))

    def features(
        self, windows: Floats, *, rate: float, rpm: float | None, orders: FaultOrders | None
    ) -> Floats:
        evidence = kinematics.evidence(windows, rate=rate, rpm=rpm, orders=orders)
        return np.hstack([sound.features(windows), evidence])

    def _fit(self, source: Examples) -> None:
        self._learn(source)
        self._note_lack("source", source)

    def adapt(self, source: Examples, target: Examples) -> Self:
        taught, heard = self._learn(source, target)
        if len(heard.labels):
            self.memory_: Memory = adaptation.adopt(self.memory_, taught, heard)
        self._note_lack("target", target)
        return self

    def _learn(self, source: Examples, *target: Examples) -> tuple[States, States]:
        """Memorise the labelled states. Returns the source's, and those that have no label."""
        scatter = states.scatter(source)
        tolerant = sound.tolerant(scatter)
        noise = sound.spread(scatter, tolerant)
        sides = [states.find(side, tolerant, noise=noise) for side in (source, *target)]
        every = States(*map(np.concatenate, zip(*sides, strict=True)))
        known = every.take(every.labels != "")
        sharp = sound.sharp(states.scatter(source, *target) if target else scatter)
        self.classes_ = np.unique(known.labels)
        self.memory_ = learn(known, self.healthy, tolerant=tolerant, sharp=sharp, noise=noise)
        return sides[0], every.take(every.labels == "")

    def _note_lack(self, side: str, examples: Examples) -> None:
        if lacking := np.mean(~examples.X[:, EVIDENCE].any(axis=1)):
            self.notes_.append(
                f"{lacking:.0%} of the {side}'s windows are known by their sound alone. "
                "Kinematics need the speed, the bearing, "
                f"and windows of {kinematics.FEWEST_TURNS} shaft turns."
            )

    def predict_proba(self, X: Floats) -> Array:
        return self.memory_.classify(X)

    def verdict(self, evidence: Evidence, X: Floats, proba: Array) -> Verdict:
        return judge(self.memory_, self.classes_, evidence, X)

    def state(self) -> dict[str, Any]:
        learnt = super().state()
        memory: Memory = learnt.pop("memory_")
        return learnt | memory._asdict()

    def restore(self, state: Mapping[str, Any]) -> None:
        super().restore({name: value for name, value in state.items() if name.endswith("_")})
        self.memory_ = Memory(*(state[name] for name in Memory._fields))
