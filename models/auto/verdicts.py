"""From a recording's windows and its envelope evidence to a verdict."""

import re

import numpy as np

from bearingflow.data.selection import fold
from bearingflow.diagnosis import HEALTHY, PARTS, UNKNOWN, Verdict
from bearingflow.models.auto import constants
from bearingflow.models.auto.prototypes import Prototypes
from bearingflow.models.auto.signature import IMPULSIVENESS
from bearingflow.models.auto.weighing import ODDS, Classifier, familiarity
from bearingflow.signals.evidence import Evidence
from bearingflow.signals.preprocessing import Array

RACES = ("inner", "outer")
# A label that says how bad a fault is, which the fault's lines cannot confirm.
GRADED = re.compile(r"\d|light|heavy|mild|severe|small|large|minor|major|early|late", re.I)


def decide(
    classifier: Classifier, classes: list[str], healthy: str, evidence: Evidence, X: Array
) -> Verdict:
    """The first that holds: a taught class, a damaged part, `healthy`, `unknown`."""
    if not evidence.running:
        return evidence.verdict
    mean = X.mean(axis=0, keepdims=True, dtype=float)
    distances = classifier.distances(mean, len(X))
    probabilities = classifier.probabilities(mean, distances)[0]
    best = int(probabilities.argmax())
    familiar = _familiarity(classifier.prototypes, distances[0], best)
    confidence = float(probabilities[best] * familiar)
    shares = _part_shares(classifier, classes)

    if confidence > constants.CONVINCED:
        taught = _nearest_labelled(classifier.prototypes, distances[0], best)
        if not _contradicted(evidence, mean[0], taught, shares[best], classifier.healthy[best]):
            return _taught(classes[best], confidence, evidence)
        spectrum = f"its spectrum is near {classes[best]}, which showed no such impacts"
    elif familiar > constants.CONVINCED:
        rival = classes[np.argsort(probabilities)[-2]]
        spectrum = f"its spectrum may be that of {classes[best]} or of {rival}"
    else:
        spectrum = "its spectrum matches no taught class"

    name, confidence, reason, _ = evidence.verdict
    if evidence.faults:
        name = _spelling(name, classes, shares, classifier.healthy)
    elif name == HEALTHY and (fault := _resembled(classifier, distances[0])) is not None:
        name, confidence = UNKNOWN, 1 - float(probabilities @ classifier.healthy)
        spectrum = f"but its spectrum resembles {classes[fault]}; inspect it, and label it"
    elif name == HEALTHY:
        name = healthy
    return Verdict(name, confidence, f"{reason}; {spectrum}")


def _taught(name: str, confidence: float, evidence: Evidence) -> Verdict:
    matches = f"its spectrum matches {name}"
    if evidence.obstacle and not evidence.suspect:
        note = f"Judged by its spectral signature alone: {evidence.obstacle}."
        return Verdict(name, confidence, matches, (note,))
    return Verdict(name, confidence, f"{matches}; {evidence.reason}")


def _familiarity(prototypes: Prototypes, distances: Array, best: int) -> float:
    """The probability that the recording is of a bearing that is known to be of this class."""
    vouched = np.minimum(familiarity(distances[:, None]), prototypes.trust)
    return float(vouched[prototypes.beliefs.argmax(axis=1) == best].max())


def _nearest_labelled(prototypes: Prototypes, distances: Array, best: int) -> Array:
    """The features of the class's nearest prototype among those that a label stands behind."""
    own = prototypes.labelled & (prototypes.beliefs[:, best] > 0)
    return np.asarray(prototypes.features[own][distances[own].argmin()])


def _part_shares(classifier: Classifier, classes: list[str]) -> Array:
    """By class and part, the share of the class's labelled prototypes that show the part.

    A class that showed none, but is named for a part, is taken at its word.
    """
    taught = classifier.prototypes.take(classifier.prototypes.labelled)
    shares = taught.beliefs.T @ (taught.features[:, ODDS] > 0) / taught.beliefs.sum(axis=0)[:, None]
    named = np.array([[fold(name) == part for part in PARTS] for name in classes])
    return np.where(shares.any(axis=1, keepdims=True), shares, named)


def _contradicted(
    evidence: Evidence, features: Array, taught: Array, shares: Array, healthy: bool
) -> bool:
    """Whether the recording shows what neither the `taught` features nor their class did."""
    if not evidence.faults:
        # A new fault adds impacts before it changes the spectrum much.
        rise = (features - taught)[IMPULSIVENESS].max()
        return bool(healthy and evidence.obstacle and rise > constants.HARSHER)
    # Lines in a recording that was labelled belong to its class, even if that is the healthy one.
    own = (shares > constants.TYPICAL) | (taught[ODDS] > 0)
    shown = [PARTS.index(part) for part in evidence.faults]
    if healthy:
        return not own[shown].all()
    if own.any():
        return not own[shown].any()
    # A whole recording may show what the class's windows were too short for: faint lines, or a
    # ball's or the cage's, which come and go.
    return evidence.faults[0] in RACES and bool(taught[ODDS][shown[0]] < constants.LACKED)


def _spelling(part: str, classes: list[str], shares: Array, healthy: Array) -> str:
    """The user's name for a damaged part, where one class stands for that part and no more."""
    column = shares[:, PARTS.index(part)]
    showing = np.flatnonzero((column > constants.TYPICAL) & ~healthy)
    if len(showing) == 1:
        [only] = showing
        alone = np.count_nonzero(shares[only] > constants.TYPICAL) == 1
        if alone and column[only] >= 0.5 and not GRADED.search(classes[only]):
            return str(classes[only])
    return next((name for name in classes if fold(name) == part), part)


def _resembled(classifier: Classifier, distances: Array) -> int | None:
    """The class of the nearest labelled prototype, if that is a fault and not far away."""
    distances = np.where(classifier.prototypes.labelled, distances, np.inf)
    nearest = int(classifier.prototypes.beliefs[distances.argmin()].argmax())
    close = distances.min() < constants.RESEMBLES
    return nearest if close and not classifier.healthy[nearest] else None
