"""A verdict from the kinematics alone, for when no model has been trained. It is a fixed rule."""

import pandas as pd

from bearingflow.data.recording import Recording
from bearingflow.diagnosis import Diagnosis
from bearingflow.signals.evidence import examine

NOTE = "No trained model was used: the verdict rests on the envelope spectrum alone."


def diagnose(recording: Recording) -> Diagnosis:
    """`healthy`, `inner`, `outer`, `ball` or `unknown`, for a raw recording."""
    evidence = examine(recording)
    verdict, confidence, reason, _ = evidence.verdict
    windows = {
        "start": [0.0],
        "stop": [recording.seconds],
        "label": verdict,
        "confidence": confidence,
    }
    return Diagnosis(
        path=recording.path,
        verdict=verdict,
        confidence=confidence,
        healthy=verdict == "healthy",
        reason=reason,
        notes=(*evidence.notes, NOTE),
        windows=pd.DataFrame(windows),
        evidence=evidence,
    )
