"""A verdict from the kinematics alone, for when no model has been trained. It is a fixed rule."""

import pandas as pd

from bearingflow.data.recording import Recording
from bearingflow.diagnosis import Diagnosis
from bearingflow.errors import BearingflowError
from bearingflow.models.auto import kinematics, signs

NOTE = "No trained model was used: the verdict rests on the bearing's fault frequencies alone."


def diagnose(recording: Recording) -> Diagnosis:
    """`healthy`, `inner`, `outer`, `ball` or `unknown`, for a raw recording."""
    ready = recording.prepared(recording.rate)
    evidence = kinematics.of_recording(ready)
    if not evidence.any():
        raise BearingflowError(
            f"{recording.path}: without a trained model, a diagnosis needs the fault "
            f"frequencies, but {kinematics.lack(ready)}."
        )
    shown = signs.read(evidence)[0]
    verdict, confidence = signs.verdict(shown), float(shown.max())
    if verdict == "healthy":  # some faults are quiet too
        confidence *= float((signs.OF_HEALTH / (signs.OF_HEALTH + signs.OF_FAULT))[signs.QUIET])
    windows = {"start": [0.0], "stop": [ready.seconds], "label": verdict, "confidence": confidence}
    return Diagnosis(
        path=recording.path,
        verdict=verdict,
        confidence=confidence,
        healthy=verdict == "healthy",
        reason=signs.describe(evidence[0]),
        notes=(*ready.warnings, NOTE),
        windows=pd.DataFrame(windows),
    )
