"""Prototypes: the mean features of a recording, or of several alike that share a label."""

from typing import NamedTuple

import numpy as np

from bearingflow.models.auto import constants
from bearingflow.models.auto.metric import Metric, Points
from bearingflow.models.auto.signature import WIDTH
from bearingflow.models.base import Examples
from bearingflow.signals.preprocessing import Array

SAMPLED = 20_000  # windows of one side, which is plenty to measure their scatter


class Prototypes(NamedTuple):
    """A row for each prototype.

    `features` is the mean of so many `windows`. `beliefs` has the probability of each class, and
    is all 0 for a prototype without a label. `trust` is the probability that it is of any taught
    class: 1 where a label says so, and less where adapting inferred it.
    """

    features: Array
    windows: Array
    beliefs: Array
    trust: Array

    def take(self, rows: Array) -> "Prototypes":
        return Prototypes(*(column[rows] for column in self))

    def joined(self, *others: "Prototypes") -> "Prototypes":
        return Prototypes(*map(np.concatenate, zip(self, *others, strict=True)))

    @property
    def labelled(self) -> Array:
        return np.asarray(self.trust == 1)

    def with_signatures(self, signatures: Array) -> "Prototypes":
        return self._replace(features=np.hstack([signatures, self.features[:, WIDTH:]]))

    def points(self, metric: Metric) -> Points:
        return metric.place(self.features, self.windows)


def scatter(*sides: Examples) -> Array:
    """The covariance of signatures within a recording, or within a class if most are one window."""
    deviations = np.concatenate([_deviations(side) for side in sides])
    if 4 * len(deviations) < min(SAMPLED, len(sides[0].y)):
        deviations = _deviations(sides[0]._replace(groups=np.zeros_like(sides[0].groups)))
    return np.asarray(deviations.T @ deviations / max(len(deviations), 1))


def _deviations(examples: Examples) -> Array:
    """How a sample of windows differ from the mean of their recording, where it has several."""
    member = _numbered(examples.groups, examples.y)
    means, windows = _means(examples.X, np.ones(len(member)), member)
    rows = np.flatnonzero(windows[member] > 1)
    rows = rows[:: len(rows) // SAMPLED + 1]
    counts = windows[member[rows], None]
    deviations = (examples.X[rows] - means[member[rows]])[:, :WIDTH]
    return np.asarray(deviations * np.sqrt(counts / (counts - 1)))  # Bessel's correction


def find(examples: Examples, classes: Array, metric: Metric) -> Prototypes:
    """A bounded number of prototypes for each label, which keeps all later work linear."""
    member = _numbered(examples.groups, examples.y)
    means, windows = _means(examples.X, np.ones(len(member)), member)
    labels = examples.y[_firsts(member)]
    centres = np.zeros(len(labels), dtype=int)
    for label in np.unique(labels):
        rows = labels == label
        most = constants.MOST if label in classes.tolist() else constants.MOST_UNLABELLED
        centres[rows] = _clusters(metric.place(means[rows], windows[rows]), metric, most)
    merged = _numbered(labels, centres)
    beliefs = (labels[_firsts(merged), None] == classes).astype(float)
    return Prototypes(*_means(means, windows, merged), beliefs, beliefs.sum(axis=1))


def _clusters(points: Points, metric: Metric, most: int) -> Array:
    """Each point's nearest centre. The farthest point becomes a centre, until none is too far."""
    # Two means of one signal differ by their scatter, which is no reason to keep them apart.
    noise = metric.scatter / points.windows[:, None]
    allowed = np.sqrt(constants.SAME**2 + 2 * np.mean(noise / (1 + noise), axis=1))
    centres, gaps = np.zeros(len(allowed), dtype=int), np.full(len(allowed), np.inf)
    for number in range(most):
        if (gaps <= allowed).all():
            break
        farthest = [(gaps - allowed).argmax()]
        centre = Points(points.coordinates[farthest], points.windows[farthest])
        to_centre = metric.distances(points, centre)[:, 0]
        centres[to_centre < gaps] = number
        gaps = np.minimum(gaps, to_centre)
    return centres


def _numbered(*columns: Array) -> Array:
    """0, 1, ... for the distinct rows of these columns."""
    numbers = np.zeros(len(columns[0]), dtype=np.int64)
    for column in columns:
        codes = np.unique(column, return_inverse=True)[1]
        numbers = np.unique(numbers * len(codes) + codes, return_inverse=True)[1]
    return numbers


def _firsts(member: Array) -> Array:
    return np.asarray(np.unique(member, return_index=True)[1])


def _means(rows: Array, weights: Array, member: Array) -> tuple[Array, Array]:
    """The weighted mean of the rows in each group that `member` numbers, and its total weight."""
    from scipy.sparse import csr_array

    totals = np.bincount(member, weights)
    shares = (weights / totals[member]).astype(rows.dtype)
    averaging = csr_array((shares, (member, np.arange(len(member)))), (len(totals), len(member)))
    return (averaging @ rows).astype(float), totals
