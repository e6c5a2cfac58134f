"""Broad learning with Maxout enhancement nodes, and transfer by solving its output layer again."""

from dataclasses import dataclass
from functools import partial
from math import ceil
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from bearingflow.models.base import Array, Examples, Fitness, Range, Space
from bearingflow.models.classical.least_squares import (
    one_hot,
    orthonormal,
    probabilities,
    ridge,
    soft_threshold,
)
from bearingflow.models.refit import Positive, Refit, TrainingSet
from bearingflow.models.sharing import once
from bearingflow.signals.preprocessing import Floats

MOST_ENCODED = 1000  # the most windows that the autoencoder is fitted on
MOST_RANGED = 64  # the most that each node's range is measured on
SPARSITY = 1e-3
DRAWN = 128  # random feature nodes are drawn in blocks of this many, which trials can share

Count = Annotated[int, Field(ge=1, le=64)]


def lasso(gram: Array, right: Array, penalty: float, *, steps: int = 2) -> Array:
    """The `W` that minimises `|Z W - X|^2 / 2 + penalty |W|_1`, by ADMM, from `Z'Z` and `Z'X`.

    Few steps are needed where the eigenvalues of `Z'Z`, which grow with the windows, are above 1.
    """
    inverse = np.linalg.inv(gram + np.eye(len(gram), dtype=gram.dtype))
    W = start = inverse @ right  # with the scaled dual variable added
    for _ in range(steps - 1):
        dual = W.clip(-penalty, penalty)
        W = start + inverse @ (W - 2 * dual) + dual
    return soft_threshold(W, penalty)


@dataclass(kw_only=True, eq=False)
class Broad(Refit):
    """`n2` groups of `n1` feature nodes feed `n4` groups of `n3` enhancement units."""

    n1: Count = 20
    n2: Count = 10
    n3: Count = 20
    n4: Count = 30
    activation: Literal["maxout", "tanh"] = "maxout"
    penalty: Positive = 0.1

    length: ClassVar[int] = 4096
    search: ClassVar[str] = "ga"
    pretrain_space: ClassVar[Space] = dict.fromkeys(("n1", "n2", "n3", "n4"), Range(1, 50))

    def _prepare(self, source: Examples) -> None:
        self.mean_, deviation, X = once(partial(_standardised, source), "input")
        width = self.n1 * self.n2
        drawn = [once(partial(self._draw, X, k), "nodes", k) for k in range(ceil(width / DRAWN))]
        Z, ZX = map(np.concatenate, zip(*drawn, strict=True))
        groups = [slice(start, start + self.n1) for start in range(0, width, self.n1)]
        encoder = np.concatenate([lasso(Z[g] @ Z[g].T, ZX[g], SPARSITY) for g in groups])
        span = np.ptp(X[:: ceil(len(X) / MOST_RANGED)] @ encoder.T, axis=0)
        encoder /= np.where(span > 0, span * deviation, 1)[:, None]
        self.encoder_ = encoder
        shape = (self.n4, width + 1, self.n3)
        self.enhancer_ = np.hstack(list(orthonormal(np.random.default_rng(self.seed), shape)))

    def _draw(self, X: Floats, block: int) -> tuple[Array, Array]:
        """Random nodes `Z` within -1 and 1, one to a row, and their products with the input."""
        rng = np.random.default_rng([self.seed, 1 + block])
        Z = (rng.random((DRAWN, X.shape[1]), dtype=np.float32) - 0.5) @ X.T
        Z /= np.abs(Z).max(axis=1, keepdims=True).clip(1e-12)
        return Z, Z @ X

    def _nodes(self, X: Floats) -> Array:
        """`[Z | 1 | H]`: the feature nodes, a bias, and the enhancement nodes."""
        Z = np.c_[(X - self.mean_) @ self.encoder_.T, np.ones(len(X), dtype=np.float32)]
        units = Z @ self.enhancer_
        if self.activation == "tanh":
            return np.asarray(np.c_[Z, np.tanh(units)])
        return np.asarray(np.c_[Z, units.reshape(len(X), self.n4, self.n3).max(axis=2)])

    def _learn(self, taught: TrainingSet) -> None:
        Y = one_hot(taught.y, self.classes_)
        self.output_ = ridge(self._nodes, taught.X, Y, taught.weights, self.penalty)

    def predict_proba(self, X: Floats) -> Array:
        return probabilities(self._nodes(X) @ self.output_)

    def fitness(self, train: Examples, held: Examples) -> Fitness:
        """Of two nets that score alike, the one with fewer weights wins."""
        return Fitness(self.score(held.X, held.y), -self.encoder_.size - self.enhancer_.size)


def _standardised(source: Examples) -> tuple[Array, float, Array]:
    X = source.thinned(MOST_ENCODED).X
    mean = X.mean(axis=0)
    # One scale for all bins: scaling each would lift those that hold only noise.
    deviation = float((X - mean).std() or 1)
    return mean, deviation, (X - mean) / deviation
