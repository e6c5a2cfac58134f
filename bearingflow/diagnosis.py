"""What a model says about one recording."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

if TYPE_CHECKING:
    import pandas as pd

    from bearingflow.signals.evidence import Evidence

UNKNOWN = "unknown"
HEALTHY = "healthy"
# The parts of a bearing, and the adjective of each one's line in the envelope spectrum.
PART_NAMES = {"inner": "inner-race", "outer": "outer-race", "ball": "ball", "cage": "cage"}
PARTS = tuple(PART_NAMES)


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
        window_columns: What `windows` is made of.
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
    window_columns: Mapping[str, ArrayLike] = field(repr=False)
    evidence: "Evidence" = field(repr=False)

    @cached_property
    def windows(self) -> "pd.DataFrame":
        """Each window's `start` and `stop` in seconds, its best known `label`, and `confidence`."""
        import pandas as pd

        return pd.DataFrame(self.window_columns)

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
        columns = self.window_columns
        rows = zip(*(np.asarray(column).tolist() for column in columns.values()), strict=True)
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
            "windows": [dict(zip(columns, row, strict=True)) for row in rows],
        }
