"""The work on one file: from its bytes to a reading for each point. It touches no history."""

from datetime import UTC
from typing import Any, NamedTuple

import numpy as np

from bearingflow.data.reading import recording_of
from bearingflow.data.recording import Recording
from bearingflow.data.tables.nameplate import Row
from bearingflow.diagnosis import UNKNOWN, Diagnosis
from bearingflow.errors import BearingflowError
from bearingflow.models import untrained
from bearingflow.readers import channels
from bearingflow.readers.channel import Channel
from bearingflow.signals import drift
from bearingflow.signals.evidence import Evidence
from bearingflow.tasks.diagnosing.batch import diagnose_with
from bearingflow.tasks.monitoring.inbox import Arrival
from bearingflow.tasks.monitoring.readings import Reading
from bearingflow.tasks.promotion.loading import Registered
from bearingflow.text import printable

BINS = 280  # of the envelope spectrum that is kept: one for each pixel of its plot


class Job(NamedTuple):
    """A file and the rows of the points to read from it, or the reason why it has none."""

    arrival: Arrival
    rows: list[Row]
    error: BearingflowError | None = None


class Measured(NamedTuple):
    """A reading, and for a running machine the spectrum and notes that the page shows."""

    reading: Reading
    evidence: dict[str, Any] | None = None


def measure(job: Job, *, champion: Registered | None, encoding: str) -> list[Measured]:
    """A reading for each row, from one decoding of the file. What fails becomes a reading too."""
    arrival, found = job.arrival, None
    results = [_failure(arrival, arrival.columns, job.error)] if job.error else []
    for row in job.rows:
        try:
            found = found or channels(arrival.file, encoding=encoding)
            recording = recording_of(arrival.file, found, {}, row, encoding=encoding)
            results.append(_measured(arrival, _time(arrival, found), row, recording, champion))
        # Whatever is wrong with one file, those that came after it must be served.
        except Exception as error:
            results.append(_failure(arrival, row, error))
    return results


def _failure(arrival: Arrival, row: Row, error: Exception) -> Measured:
    """The row that says why a file could not be read."""
    cause = str(error) if isinstance(error, BearingflowError) else repr(error)
    reason = printable(" ".join(cause.removeprefix(f"{arrival.file}: ").split()))
    at, point = arrival.stated or arrival.modified, row.get("point", "")
    reading = Reading(at, row["machine"], arrival.name, point=point, reason=reason)
    reading.key, reading.alerts = arrival.key(point, failed=True), "unreadable"
    return Measured(reading)


def _measured(
    arrival: Arrival, at: float, row: Row, recording: Recording, champion: Registered | None
) -> Measured:
    reading = Reading(at, row["machine"], arrival.name, point=row["point"])
    diagnosis = _diagnose(recording, champion, reading)
    evidence = diagnosis.evidence
    reading.key = arrival.key(row["point"])
    reading.verdict, reading.confidence = diagnosis.verdict, round(diagnosis.confidence, 3)
    reading.reason = printable(diagnosis.reason)
    reading.warnings = printable(" ".join(evidence.notes))
    reading.unit, reading.channel = printable(recording.unit), printable(evidence.channel)
    reading.rate, reading.scale = recording.rate, float(row.get("scale") or 1)
    reading.running, reading.rpm = bool(evidence.running), _short(evidence.rpm)
    # The loudest channel, since the one that shows the verdict changes from reading to reading.
    reading.rms = _short(max(channel.rms for channel in recording.channels))
    if not reading.rms:
        raise BearingflowError("its values are too large or too small to have a level.")
    reading.lines = " ".join(evidence.faults)
    for name in reading.levels:
        setattr(reading, name, _short(evidence.levels[name]))
    for part, finding in evidence.findings.items():
        setattr(reading, f"{part}_depth", round(float(finding.depth), 3))
    return Measured(reading, _sketch(evidence, reading) if reading.running else None)


def _time(arrival: Arrival, found: list[Channel]) -> float:
    """The time in the file's path, else the one that it states itself, else its modification's."""
    if "time" in arrival.columns:
        if arrival.stated is None:
            raise BearingflowError(
                f"{arrival.columns['time']!r} in its path is no time, or could be more than one. "
                "Write it like 2026-03-01 or 2026-03-01T060000."
            )
        return arrival.stated
    own = next((channel.time for channel in found if channel.time), None)
    return own.replace(tzinfo=own.tzinfo or UTC).timestamp() if own else arrival.modified


def _diagnose(recording: Recording, champion: Registered | None, reading: Reading) -> Diagnosis:
    """By the champion if the recording fits it. Its version and drift then go into `reading`."""
    diagnosis = diagnose_with(champion.model if champion else None, recording)
    if not champion or untrained.NOTE in diagnosis.notes:
        return diagnosis
    samples = recording.prepared(champion.model.rate).samples
    reading.version = champion.version
    reading.drift_db = round(drift.distance(samples, champion.profiles), 1)
    if not diagnosis.healthy and diagnosis.verdict not in (UNKNOWN, *diagnosis.faults):
        reading.taught = diagnosis.verdict
    return diagnosis


def _short(value: float | None) -> float | None:
    return float(f"{value:.5g}") if value is not None and np.isfinite(value) else None


def _sketch(evidence: Evidence, reading: Reading) -> dict[str, Any]:
    """The envelope spectrum up to the third harmonic of the highest line, with its peaks kept."""
    hertz, heights = evidence.spectrum
    lines = {part: _short(finding.hertz) for part, finding in evidence.findings.items()}
    heights = heights[hertz <= 3.3 * max(filter(None, lines.values()), default=180)]
    starts = np.linspace(0, len(heights), min(BINS, len(heights)), endpoint=False).astype(int)
    peaks = np.maximum.reduceat(heights, starts) if len(starts) else heights
    return {
        "at": reading.at,
        "file": reading.file,
        "verdict": reading.verdict,
        "reason": reading.reason,
        "rpm": reading.rpm,
        "lines": lines,
        "band": [float(hertz[0]), float(hertz[len(heights) - 1])] if len(heights) else [0, 0],
        "heights": np.round(np.nan_to_num(peaks).astype(float), 1).tolist(),
    }
