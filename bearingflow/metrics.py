"""Scores of predicted labels, as fractions. Macro averages are over the classes that occur."""

import warnings

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import betaincinv
from sklearn import metrics

from bearingflow.signals.preprocessing import Array

METRICS = ("accuracy", "balanced_accuracy", "precision", "recall", "f1", "kappa")
CONFIDENCE = 0.95


def _encoded(labels: ArrayLike, predicted: ArrayLike) -> tuple[Array, Array, Array]:
    """The classes, and both arguments as positions among them, which scikit-learn sorts faster."""
    truth = np.asarray(labels)
    codes, classes = pd.factorize(np.r_[truth, np.asarray(predicted)], sort=True)
    return np.asarray(classes), codes[: len(truth)], codes[len(truth) :]


def balanced_accuracy(labels: ArrayLike, predicted: ArrayLike) -> float:
    """The mean, over the classes in `labels`, of the share of each that was found."""
    return round(float(by_class(labels, predicted)["recall"].mean()), 12)


def confusion(labels: ArrayLike, predicted: ArrayLike) -> pd.DataFrame:
    """Counts, with a row for each true class and the same classes as columns."""
    classes, truth, said = _encoded(labels, predicted)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of a single class
        return pd.DataFrame(metrics.confusion_matrix(truth, said), classes, classes)


def by_class(labels: ArrayLike, predicted: ArrayLike) -> pd.DataFrame:
    """`precision`, `recall`, `f1` and `windows` for each class that occurs in `labels`."""
    classes, truth, said = _encoded(labels, predicted)
    present = np.unique(truth)
    found = metrics.precision_recall_fscore_support(truth, said, labels=present, zero_division=0)
    columns = dict(zip(("precision", "recall", "f1", "windows"), found, strict=True))
    return pd.DataFrame(columns, pd.Index(classes[present], name="label")).astype({"windows": int})


def scores(labels: ArrayLike, predicted: ArrayLike) -> dict[str, float]:
    """All of `METRICS`."""
    classes, truth, said = _encoded(labels, predicted)
    macro = by_class(truth, said).mean()
    # With one class and no error, chance explains all the agreement and kappa is 0 / 0.
    kappa = metrics.cohen_kappa_score(truth, said) if len(classes) > 1 else 1.0
    accuracy = metrics.accuracy_score(truth, said)
    values = (accuracy, macro["recall"], macro["precision"], macro["recall"], macro["f1"], kappa)
    return {name: round(float(value), 12) for name, value in zip(METRICS, values, strict=True)}


def interval(labels: ArrayLike, predicted: ArrayLike, recordings: ArrayLike) -> tuple[float, float]:
    """The `CONFIDENCE` interval of balanced accuracy, with each recording as one trial.

    Windows of one recording are not independent. The score is a weighted mean over recordings,
    so this is Clopper and Pearson's interval for the effective number, `1 / sum(weight^2)`.
    """
    windows = pd.DataFrame({"label": labels, "recording": recordings})
    weights = windows.groupby("label")["recording"].value_counts(normalize=True)
    trials = float(weights.sum() ** 2 / (weights**2).sum())
    right = trials * balanced_accuracy(labels, predicted)
    wrong, tail = trials - right, (1 - CONFIDENCE) / 2
    low = betaincinv(right, wrong + 1, tail) if right else 0
    high = betaincinv(right + 1, wrong, 1 - tail) if wrong else 1
    return round(float(low), 12), round(float(high), 12)
