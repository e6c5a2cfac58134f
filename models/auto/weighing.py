"""The one rule that weighs a spectral signature against the fault lines.

A signal comes from the bearing behind a prototype, and then lies near it, or from a new bearing,
and then shares only the timing of its impacts with its class:

    odds(class) = (odds of a known bearing + odds of a new one) * P(lines | class)
"""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from bearingflow.diagnosis import PARTS
from bearingflow.models.auto import constants
from bearingflow.models.auto.metric import Metric, sums_of_squares
from bearingflow.models.auto.prototypes import Prototypes
from bearingflow.models.auto.signature import DEFECT_PERIODS, WIDTH
from bearingflow.signals.preprocessing import Array

# After its signature, a window's features hold the log odds of damage to each of `PARTS`.
ODDS = slice(WIDTH, WIDTH + len(PARTS))


class Classifier(NamedTuple):
    """All that `auto` has learnt. `healthy` tells for each class whether it means no fault."""

    prototypes: Prototypes
    metric: Metric
    healthy: Array

    def distances(self, features: Array, windows: int = 1) -> Array:
        """From each row, which is the mean of so many windows, to each prototype."""
        places = self.metric.place(features, windows)
        return self.metric.distances(places, self.prototypes.points(self.metric))

    def probabilities(self, features: Array, distances: Array) -> Array:
        """The probability of each class for each row."""
        odds = self._by_class(likeness(distances))
        # Without lines to tell a new bearing's class, the nearest prototype is the best guess.
        if (read := lines_read(features)).any():
            odds[read] += self._new_bearing(features[read])
            odds[read] *= self.agreement(features[read])
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    def agreement(self, features: Array) -> Array:
        """P(lines | class) for each row, or 1 where no lines could be read."""
        taught = self.prototypes.take(self.prototypes.labelled)
        shown = taught.beliefs.T @ _shown(taught.features)
        any_part = np.where(self.healthy, constants.FALSE_LINES, 1 - constants.SILENT)[:, None]
        usual = np.hstack([any_part / len(PARTS)] * len(PARTS) + [1 - any_part])
        seen = shown.sum(axis=1, keepdims=True)
        kept = constants.KEPT * (seen > 0)
        expected = kept * shown / seen.clip(1e-9) + (1 - kept) * usual
        lines = _shown(features)
        return np.where(lines.any(axis=1, keepdims=True), lines @ expected.T, 1)

    def _new_bearing(self, features: Array) -> Array:
        """Even odds in all at most, with the most for the class whose impacts are timed alike."""
        these, those = features[:, DEFECT_PERIODS], self.prototypes.features[:, DEFECT_PERIODS]
        apart = sums_of_squares(these, those, constants.KINSHIP**-2)
        kinship = self._by_class(1 / np.sqrt(1 + apart))
        return np.asarray(kinship / kinship.max(axis=1, keepdims=True) / len(self.healthy))

    def _by_class(self, odds: Array) -> Array:
        """Each class's best prototype, so that a class gains nothing by having many."""
        beliefs = self.prototypes.beliefs.T
        return np.column_stack([(odds[:, of > 0] * of[of > 0]).max(axis=1) for of in beliefs])


def lines_read(features: Array) -> Array:
    """For each row, whether the fault frequencies could be read, be they plain or absent."""
    return np.asarray(features[:, ODDS].any(axis=1))


def likeness(distances: Array) -> Array:
    """The odds that each row is of each prototype's bearing: (REACH / distance) ** STEEPNESS.

    A row's odds are scaled down together, so that the highest stays under `SURE`.
    """
    nearest = distances.min(axis=1, keepdims=True)
    against = (nearest / constants.REACH) ** constants.STEEPNESS + 1 / constants.SURE
    return np.asarray((nearest / distances) ** constants.STEEPNESS / against)


def familiarity(distances: Array) -> Array:
    """For each row, the probability that it is of a known bearing."""
    odds = likeness(distances).max(axis=1)
    return np.asarray(odds / (1 + odds))


def _shown(features: Array) -> Array:
    """The probability that the lines are each part's, and then no part's. All 0 where unread."""
    odds = features[:, ODDS].astype(float)
    shares = softmax(np.column_stack([odds, np.zeros(len(odds))]), axis=1)
    return np.asarray(shares * odds.any(axis=1, keepdims=True))
