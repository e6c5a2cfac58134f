"""What is kept of one measuring point in one file."""

from dataclasses import dataclass, fields
from datetime import UTC, datetime, timedelta

from bearingflow.diagnosis import PARTS


@dataclass(slots=True)
class Reading:
    """A row of a machine's history. For a file that could not be read, `running` is None.

    `at` is the time in seconds since 1970, and `key` stands for the file's name, its content and
    the point. Lists are words with a space between them. `lines` are the faults that this
    recording shows by itself, and `taught` is a fault that only the champion sees in it. `state`,
    `faults`, `alerts` and `rise_db` are the alarm rule's, from this reading and earlier ones.
    """

    at: float
    machine: str
    file: str
    verdict: str = ""
    confidence: float | None = None
    rms: float | None = None
    unit: str = ""
    channel: str = ""
    rise_db: float | None = None
    drift_db: float | None = None
    alerts: str = ""
    reason: str = ""
    version: str = ""
    key: str = ""
    point: str = ""
    state: str = ""
    faults: str = ""
    running: bool | None = None
    rpm: float | None = None
    acceleration: float | None = None
    velocity: float | None = None
    inner: float | None = None
    outer: float | None = None
    ball: float | None = None
    cage: float | None = None
    inner_depth: float | None = None
    outer_depth: float | None = None
    ball_depth: float | None = None
    cage_depth: float | None = None
    lines: str = ""
    taught: str = ""
    rate: float | None = None
    scale: float | None = None
    warnings: str = ""

    @property
    def time(self) -> str:
        return iso(self.at)

    @property
    def levels(self) -> dict[str, float | None]:
        return {name: getattr(self, name) for name in ("acceleration", "velocity", *PARTS)}

    @property
    def gain(self) -> str:
        return f"{self.scale or 1:g} {self.unit}"

    def depth(self, part: str) -> float:
        return getattr(self, f"{part}_depth") or 0.0


FIELDS = [field.name for field in fields(Reading)]
TEXTS = {field.name for field in fields(Reading) if field.type is str}


def moment(at: float) -> datetime:
    """Windows' own conversion refuses the times before 1970 that a recorder without a clock has."""
    return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=at)


def iso(at: float) -> str:
    return moment(at).isoformat(timespec="seconds")


def day(at: float) -> str:
    return iso(at)[:10]


def minute(at: float) -> str:
    return iso(at)[:16].replace("T", " ")
