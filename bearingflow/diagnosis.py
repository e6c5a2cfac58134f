"""What a model says about one recording."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

if TYPE_CHECKING:
    from bearingflow.signals.evidence import Evidence

UNKNOWN = "unknown"
HEALTHY = "healthy"


class Verdict(NamedTuple):
    """A class or `unknown`, how likely that is, the reason in one line, and what was lacking."""

    name: str
    confidence: float
    reason: str
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """The verdict on a recording.

    `windows` has a row for each window: `start` and `stop` in seconds, `label` (the best known
    class) and `confidence`. `healthy` tells whether the verdict is the class that means no fault.
    """

    path: str
    verdict: str
    confidence: float
    healthy: bool
    reason: str
    notes: tuple[str, ...]
    windows: pd.DataFrame = field(repr=False)
    evidence: "Evidence" = field(repr=False)

    @property
    def faults(self) -> tuple[str, ...]:
        return self.evidence.faults

    @property
    def rpm(self) -> float | None:
        return self.evidence.rpm

    @property
    def channel(self) -> str:
        return self.evidence.channel

    @property
    def levels(self) -> dict[str, float | None]:
        return self.evidence.levels

    def as_dict(self) -> dict[str, Any]:
        """The same in JSON's types."""
        return {
            "path": self.path,
            "verdict": self.verdict,
            "confidence": self.confidence,
            "healthy": self.healthy,
            "faults": list(self.faults),
            "rpm": self.rpm,
            "channel": self.channel,
            "levels": self.levels,
            "reason": self.reason,
            "notes": list(self.notes),
            "windows": self.windows.to_dict("records"),
        }
