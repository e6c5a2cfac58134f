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
    """The verdict on a recording, as `Model.diagnose` gives it.

    Args:
        path: The recording.
        verdict: A taught class, a damaged part, `healthy` or `unknown`.
        confidence: How likely the verdict is, from 0 to 1.
        healthy: Whether the verdict is the class that means no fault.
        reason: The evidence in one line.
        notes: Warnings, such as of clipping.
        windows: A row for each window: `start` and `stop` in seconds, `label` (the best known
            class) and `confidence`.
        evidence: What the envelope spectrum shows, whatever the method.

    Example:
        >>> found = model.diagnose(bf.read("pump.wav", rpm=1500))
        >>> found.verdict, found.faults, round(found.rpm)
        ('outer', ('outer',), 1480)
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
        """The damaged parts, clearest first, out of `inner`, `outer`, `ball` and `cage`."""
        return self.evidence.faults

    @property
    def rpm(self) -> float | None:
        """The mean speed that was found, if any was."""
        return self.evidence.rpm

    @property
    def channel(self) -> str:
        """The channel that shows the verdict best."""
        return self.evidence.channel

    @property
    def levels(self) -> dict[str, float | None]:
        """`acceleration` in g, `velocity` in mm/s, and the amplitude of each part's lines."""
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
