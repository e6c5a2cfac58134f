"""Scoring a model before and after transfer."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from bearingflow.data.windows import Windows
from bearingflow.metrics import balanced_accuracy, by_class, interval, scores
from bearingflow.models.model import Model

BLOCK = 4096
# prefix of a metric: (the role that is scored, the column with the answers)
SCORES = {
    "": ("test", "predicted"),
    "source_only_": ("test", "source_only"),
    "source_": ("validate", "predicted"),
    "validation_": ("validate", "source_only"),
}


def predict(model: Model, windows: Windows) -> pd.DataFrame:
    """The table of `windows`, with `predicted` and `confidence`."""
    blocks = [windows.X[row : row + BLOCK] for row in range(0, len(windows.X), BLOCK)]
    nothing = np.empty((0, len(model.classes)))
    proba = np.concatenate([nothing, *map(model.method.predict_proba, blocks)])
    predicted = model.method.classes_[proba.argmax(axis=1)]
    return windows.table.assign(predicted=predicted, confidence=proba.max(axis=1))


def predictions(pretrained: Model, adapted: Model, *sides: Windows) -> pd.DataFrame:
    """Every window, with the adapted model's answer and the pretrained one's as `source_only`."""
    tables = [
        predict(adapted, side).assign(source_only=predict(pretrained, side)["predicted"])
        for side in sides
    ]
    return pd.concat(tables, ignore_index=True)


def metrics(windows: pd.DataFrame, classes: int) -> dict[str, float]:
    """Both models' scores on both sides, as `SCORES` names them, for a model of so many `classes`.

    Always giving one answer would score 100% on windows of a single class. Those get only their
    `recall`, and not even that from a model that has no other answer.
    """
    found: dict[str, float] = {}
    for prefix, (role, answer) in SCORES.items():
        rows = windows[windows["role"] == role]
        pair = rows["label"], rows[answer]
        if rows["label"].nunique() > 1:
            found |= {prefix + name: value for name, value in scores(*pair).items()}
            if answer == "predicted":
                low, high = interval(*pair, rows["path"])
                name = f"{prefix}balanced_accuracy"
                found |= {f"{name}_low": low, f"{name}_high": high}
        elif len(rows) and classes > 1:
            found[f"{prefix}recall"] = balanced_accuracy(*pair)
    return found


def scored(windows: pd.DataFrame) -> pd.DataFrame:
    """The test windows or, where there are none, the source's held-out ones."""
    tested = windows[windows["role"] == "test"]
    return tested if len(tested) else windows[windows["role"] == "validate"]


def per_class(windows: pd.DataFrame) -> pd.DataFrame:
    """Precision, recall and F1 of each class among the scored windows."""
    rows = scored(windows)
    before = by_class(rows["label"], rows["source_only"])["recall"]
    return (
        by_class(rows["label"], rows["predicted"]).assign(source_only_recall=before).reset_index()
    )


def per_condition(windows: pd.DataFrame, conditions: Mapping[str, str]) -> pd.DataFrame:
    """Balanced accuracy of the scored windows in each condition, given the one of each path."""
    rows = scored(windows)
    answers = {"balanced_accuracy": "predicted", "source_only_balanced_accuracy": "source_only"}
    table = [
        [name, *(balanced_accuracy(part["label"], part[a]) for a in answers.values()), len(part)]
        for name, part in rows.groupby(rows["path"].map(conditions))
    ]
    return pd.DataFrame(table, columns=["condition", *answers, "windows"])
