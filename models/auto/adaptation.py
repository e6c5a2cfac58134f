"""Naming a target's unlabelled recordings, so that they become prototypes.

Another condition does two things to every bearing alike: it adds a floor of noise in each band,
and it shifts the signature. Both are estimated while the recordings are matched to the source's
prototypes. Nothing assumes that the target holds every class, or holds them in any proportion.
"""

from typing import NamedTuple

import numpy as np

from bearingflow.models.auto import constants, signature
from bearingflow.models.auto.metric import Metric, Points
from bearingflow.models.auto.prototypes import Prototypes
from bearingflow.models.auto.weighing import Classifier, familiarity, likeness, lines_read
from bearingflow.signals.preprocessing import Array

BALANCING = 10  # steps of Sinkhorn's iteration


class Match(NamedTuple):
    """The target's recordings against the `source`'s prototypes, under one noise floor."""

    source: Prototypes  # with the floor added
    spread: float  # the rms distance between those
    distances: Array  # by recording and prototype, after the shift
    discounts: Array  # by prototype: the factor on its odds for being crowded
    weights: Array  # by recording: 1 over the number of recordings like it
    shift: Array  # on the metric's axes
    misfit: float  # the weighted mean log distance to the matched prototype


def adapt(classifier: Classifier, source: Prototypes, target: Prototypes) -> Classifier:
    """The classifier with the unlabelled `target` among its prototypes.

    Its prototypes so far are those of `source`, and then those of the target's labelled windows.
    """
    metric, taught = classifier.metric, classifier.prototypes
    agreement = classifier.agreement(target.features) @ source.beliefs.T
    clean = match(source, target, metric, agreement)
    noisy = match(under_floor(source, target), target, metric, agreement)
    # A floor that is read from few recordings fits them whether it is there or not.
    gain = (clean.misfit - noisy.misfit) * noisy.weights.sum()
    best = noisy if gain > constants.FLOOR_COST else clean

    # Noise makes all prototypes alike, so a distance counts against the spread that is left.
    distances = best.distances * clean.spread / best.spread
    # A discount changes which prototype is nearest, but not how familiar a recording is.
    crowded = distances / best.discounts ** (1 / constants.STEEPNESS)
    crowded *= distances.min(axis=1, keepdims=True) / crowded.min(axis=1, keepdims=True)
    shots = taught.take(np.arange(len(source.trust), len(taught.trust)))
    distances = np.hstack([crowded, metric.distances(target.points(metric), shots.points(metric))])
    in_target = classifier._replace(prototypes=best.source.joined(shots))
    beliefs = in_target.probabilities(target.features, distances)
    named = target._replace(beliefs=beliefs, trust=familiarity(distances))
    return classifier._replace(prototypes=taught.joined(named, _absent(best, beliefs, metric)))


def under_floor(source: Prototypes, target: Prototypes) -> Prototypes:
    """The source under the noise that the target may hold: what all its recordings share."""
    floor = constants.NOISE * signature.powers(target.features).min(axis=0)
    return source.with_signatures(signature.under_noise(source.features, floor))


def match(source: Prototypes, target: Prototypes, metric: Metric, agreement: Array) -> Match:
    """Match and estimate the shift in turn. `agreement` is P(lines | prototype) by recording."""
    prototypes, recordings = source.points(metric), target.points(metric)
    apart = metric.distances(prototypes, prototypes)
    to_next_class = np.where(source.beliefs @ source.beliefs.T, apart.max(), apart).min(axis=1)
    alike = constants.ALIKE * np.median(to_next_class)
    room = _weights(apart / alike)
    weights = _weights(metric.distances(recordings, recordings) / alike)
    room *= max(1, weights.sum() / room.sum())

    shifts = np.zeros_like(recordings.coordinates)
    for _ in range(1 + constants.ROUNDS):
        distances = metric.distances(recordings.moved(-shifts), prototypes)
        shares, discounts = share_out(likeness(distances) * agreement, weights, room)
        residuals = _residuals(recordings, prototypes, shares)
        # A recording's shift is read from those that match other prototypes. Its own residual
        # would only confirm its first match, and a new bearing's is no shift at all.
        known = np.where(lines_read(target.features), familiarity(distances), 1)
        witnesses = known * weights * (1 - shares @ shares.T) * (1 - np.eye(len(weights)))
        shifts = witnesses @ residuals / (witnesses.sum(axis=1) + constants.CAUTION)[:, None]

    misfit = np.average((shares * np.log(distances)).sum(axis=1), weights=weights)
    shift = np.average(residuals, axis=0, weights=weights)
    spread = float(np.sqrt(np.mean(apart**2)))
    return Match(source, spread, distances, discounts, weights, shift, float(misfit))


def share_out(odds: Array, weights: Array, room: Array) -> tuple[Array, Array]:
    """Each recording's share in each prototype, and each prototype's discount.

    Two unlike recordings are seldom of one bearing, so a prototype that more claim than it has
    `room` for is discounted. This is unbalanced optimal transport: it settles a near tie in favour
    of a prototype that no other recording claims, and leaves a clear match alone.
    """
    shares = odds / odds.sum(axis=1, keepdims=True)
    discounts = np.ones(len(room))
    for _ in range(BALANCING):
        demand = weights @ shares / discounts
        discounts = np.maximum(demand / room, 1) ** -constants.CROWDING
        shares = odds * discounts / (odds @ discounts)[:, None]
    return shares, discounts


def _weights(apart: Array) -> Array:
    """1 over the number of points within about 1 of each, so that a bearing counts once."""
    return np.asarray(1 / np.exp(-(apart**2)).sum(axis=1).clip(1))


def _residuals(recordings: Points, prototypes: Points, shares: Array) -> Array:
    """Each recording less its prototypes, on the axes that were measured for both."""
    a, b = recordings.coordinates, prototypes.coordinates
    return np.asarray(a * (shares @ (b != 0)) - (a != 0) * (shares @ b))


def _absent(found: Match, beliefs: Array, metric: Metric) -> Prototypes:
    """The classes that the target lacks, as they would be there.

    Otherwise a later fault would be drawn to the target's healthy prototype by their shared
    condition. They are guesses, so no verdict trusts them.
    """
    present = np.isin(found.source.beliefs.argmax(axis=1), beliefs.argmax(axis=1))
    absent = found.source.take(~present)
    moved = absent.points(metric).moved(found.shift).coordinates
    guessed = absent.with_signatures(moved @ np.linalg.inv(metric.axes))
    return guessed._replace(trust=np.zeros(len(moved)))
