"""A verdict from the envelope evidence alone, for when no model has been trained."""

from typing import Any

from bearingflow.data.recording import Recording
from bearingflow.diagnosis import HEALTHY, Diagnosis
from bearingflow.signals.evidence import examine

NOTE = "No trained model was used: the verdict rests on the envelope spectrum alone."


def diagnose(recording: Recording) -> Diagnosis:
    """Give the verdict on a recording with no trained model: a part, `healthy` or `unknown`.

    Args:
        recording: Raw, with a speed or a tacho. The bearing is optional.

    Example:
        >>> bf.diagnose(bf.read("pump.wav", rpm=1480)).verdict
        'outer'
    """
    evidence = examine(recording)
    verdict, confidence, reason, _ = evidence.verdict
    windows: dict[str, list[Any]] = {
        "start": [0.0],
        "stop": [recording.seconds],
        "label": [verdict],
        "confidence": [confidence],
    }
    return Diagnosis(
        path=recording.path,
        verdict=verdict,
        confidence=confidence,
        healthy=verdict == HEALTHY,
        reason=reason,
        notes=(*evidence.notes, NOTE),
        window_columns=windows,
        evidence=evidence,
    )
