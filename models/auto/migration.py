"""Reading the prototypes that format 1 stored. The names in quotes are that format's."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bearingflow.models.auto import metric
from bearingflow.models.auto.prototypes import Prototypes
from bearingflow.models.auto.signature import IMPULSIVENESS, LEVELS, WIDTH
from bearingflow.models.auto.weighing import Classifier
from bearingflow.signals.preprocessing import Array

# Columns of its "sounds": our levels smoothed into 64 bands, our impulsiveness, and the log of
# the mean power in our 128 bands. It had no periodicity, which so stays unmeasured.
SMOOTHED, IMPULSIVE, POWERS = slice(0, 64), slice(80, 88), slice(88, 216)


def from_format_1(state: Mapping[str, Any]) -> Classifier:
    conversion = _conversion(state["sounds"].shape[1])
    beliefs = state["beliefs"]
    odds = _odds(state["signatures"])[beliefs.argmax(axis=1)]
    features = np.hstack([state["sounds"] @ conversion, odds])
    # Only a label gave a belief of exactly 1, and only a label may give a trust of 1.
    inferred = np.count_nonzero(beliefs, axis=1) > 1
    trust = np.minimum(state["trust"], np.where(inferred, 0.99, 1))

    # "sharp" whitens the windows' scatter up to a factor, which "noise" gives: it is their mean
    # squared distance under "tolerant".
    scatter, tolerant = np.linalg.inv(state["sharp"] @ state["sharp"].T), state["tolerant"]
    lasting = scatter[: len(tolerant), : len(tolerant)]
    scatter *= state["noise"] / np.trace(tolerant.T @ lasting @ tolerant)
    return Classifier(
        Prototypes(features, state["windows"], beliefs, trust),
        metric.learn(conversion.T @ scatter @ conversion),
        state["healthy"],
    )


def _conversion(columns: int) -> Array:
    """The linear map to a signature. The powers supply the detail that smoothing took away."""
    offsets = np.subtract.outer(np.arange(128), np.arange(0.5, 128, 2))
    smoothing = np.exp(-0.5 * (offsets / 1.5) ** 2)
    smoothing /= smoothing.sum(axis=0)
    sharpening = np.linalg.pinv(smoothing)
    conversion = np.zeros((columns, WIDTH))
    conversion[SMOOTHED, LEVELS] = sharpening
    conversion[POWERS, LEVELS] = np.eye(128) - smoothing @ sharpening
    conversion[IMPULSIVE, IMPULSIVENESS] = np.eye(8)
    return conversion


def _odds(signatures: Array) -> Array:
    """Each class's log odds by part, from its shares of inner, outer, ball and no lines."""
    parts = np.pad(signatures[:, :3], [(0, 0), (0, 1)])  # it knew no cage
    none = signatures[:, 3:].sum(axis=1, keepdims=True)
    return np.asarray(np.log((parts + 1e-5) / (none + 1e-5)))
