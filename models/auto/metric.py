"""The one measure of how far apart two spectral signatures are.

Two things move a bearing's signature: another load or speed (its drift, which is assumed), and
chance (the scatter of windows, which is measured). A mean of n windows so has the covariance
`drift + scatter / n`, and the distance is Mahalanobis's under it.
"""

from typing import NamedTuple

import numpy as np

from bearingflow.models.auto import constants
from bearingflow.models.auto.signature import IMPULSIVENESS, LEVELS, PERIODICITY, WIDTH
from bearingflow.signals.preprocessing import Array

DECIBEL = np.log(10) / 10  # in the natural logarithm of power
ANY_GAIN = 100  # a variance so large that a rise of all levels together counts for nothing


class Points(NamedTuple):
    """Signatures on a metric's axes, and the number of windows that each is the mean of."""

    coordinates: Array
    windows: Array

    def moved(self, by: Array) -> "Points":
        """What was not measured stays 0."""
        return Points(self.coordinates + by * (self.coordinates != 0), self.windows)


class Metric(NamedTuple):
    """Along each of the `axes`, drift has a variance of 1, and a window one of `scatter`."""

    axes: Array
    scatter: Array

    def place(self, signatures: Array, windows: Array | int = 1) -> Points:
        """Columns after the signature's own are left out."""
        counts = np.broadcast_to(windows, len(signatures))
        return Points(signatures[:, :WIDTH] @ self.axes, counts)

    def distances(self, these: Points, those: Points) -> Array:
        """The rms difference of each pair, in standard deviations. None is quite 0.

        Of the two in a pair, the one with fewer windows sets the allowance for scatter.
        """
        squares = self._squares(these, those)
        if (fewer := those.windows < these.windows[:, None]).any():
            squares = np.where(fewer, self._squares(those, these).T, squares)
        return np.asarray(np.sqrt(squares.clip(1e-4)))

    def _squares(self, these: Points, those: Points) -> Array:
        weights = 1 / (1 + self.scatter / these.windows[:, None])
        return sums_of_squares(these.coordinates, those.coordinates, weights) / WIDTH


def sums_of_squares(a: Array, b: Array, weights: Array | float = 1) -> Array:
    """For each pair of rows, the sum of w (a - b)^2 over the columns in which neither is 0."""
    measured = (a != 0) * np.asarray(weights, dtype=float)
    weighted = measured * a
    return np.asarray((weighted * a) @ (b != 0).T - 2 * weighted @ b.T + measured @ (b * b).T)


def learn(scatter: Array) -> Metric:
    """The metric for windows that vary with this covariance within a recording."""
    scatter = (1 - constants.SHRINKAGE) * scatter + constants.SHRINKAGE * np.diag(np.diag(scatter))
    whitening = np.linalg.inv(np.linalg.cholesky(drift())).T
    whitened = whitening.T @ scatter @ whitening
    # The periodicities keep an axis each, so that any of them can be left out.
    rotation, spectral = np.eye(WIDTH), slice(PERIODICITY.start)
    rotation[spectral, spectral] = np.linalg.eigh(whitened[spectral, spectral])[1]
    return Metric(whitening @ rotation, np.diag(rotation.T @ whitened @ rotation).clip(0))


def drift() -> Array:
    """The covariance of a signature from one load or speed to another."""
    alone = np.eye(constants.BANDS)
    position = (np.arange(constants.BANDS) + 0.5) / constants.BANDS
    together = np.exp(-0.5 * (np.subtract.outer(position, position) / constants.BROAD_WIDTH) ** 2)
    moves = np.diff(alone, axis=0)  # each takes from one band what it gives to the next
    levels = (
        constants.BAND_DRIFT**2 * alone
        + constants.BROAD_DRIFT**2 * together
        + constants.TONE_DRIFT**2 * moves.T @ moves
    )
    scale = DECIBEL * (1 + constants.LOW_DRIFT * np.exp(-position / constants.LOW_WIDTH))

    variances = np.zeros(WIDTH)
    variances[IMPULSIVENESS] = constants.IMPULSIVENESS_DRIFT**2
    variances[PERIODICITY] = constants.PERIODICITY_DRIFT**2
    covariance = np.diag(variances)
    covariance[LEVELS, LEVELS] = levels * np.outer(scale, scale) + ANY_GAIN
    return covariance
