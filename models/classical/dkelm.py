"""Extreme learning machines: the plain one, and a kernel one on top of stacked autoencoders."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field
from scipy.special import expit

from bearingflow.models.base import Array, Examples, Fitness, Range, Space
from bearingflow.models.classical.least_squares import (
    gaussian,
    one_hot,
    orthonormal,
    probabilities,
    ridge,
    solve,
)
from bearingflow.models.inputs import scaled, scaling
from bearingflow.models.refit import Positive, Refit, TrainingSet
from bearingflow.models.sharing import once
from bearingflow.signals.preprocessing import Floats

MOST_ENCODED = 4000  # the most windows that the autoencoders and the scaling are fitted on
CENTRES = 2000  # with more windows than this, the kernel is Nystroem's approximation
WIDE = Range(1e-3, 1e3, log=True)

Nodes = Annotated[int, Field(ge=0, le=4000)]


def kernel_ridge(
    X: Array, Y: Array, weights: Array, *, penalty: float, width: float, most: int = CENTRES
) -> tuple[Array, Array]:
    """The centres and coefficients of weighted ridge regression under a Gaussian kernel."""
    if len(X) <= most:
        return X, solve(gaussian(X, X, width), Y, penalty / weights)
    # Centres are sampled by weight, so that a few heavy target windows are all among them.
    places = (np.arange(most // 2) + 0.5) / (most // 2) * weights.sum()
    centres = X[np.unique(np.searchsorted(weights.cumsum(), places))]
    s, Q = np.linalg.eigh(gaussian(centres, centres, width))
    whitening = Q[:, s > 1e-9] / np.sqrt(s[s > 1e-9])
    W = ridge(lambda rows: gaussian(rows, centres, width) @ whitening, X, Y, weights, penalty)
    return centres, whitening @ W


def _random_layer(rng: np.random.Generator, inputs: int, nodes: int) -> Array:
    """Orthogonal weights, with a row of biases below them."""
    biases = rng.uniform(-1, 1, (1, nodes)).astype(np.float32)
    return np.asarray(np.r_[orthonormal(rng, (inputs, nodes)), biases])


def _through(layer: Array, X: Array) -> Array:
    return np.asarray(expit(X @ layer[:-1] + layer[-1]))


def _scaled_layer(weights: Array, X: Array) -> Array:
    """A layer whose sums have mean 0 and variance 1 on `X`. Larger ones saturate the sigmoid."""
    mean, deviation = scaling(X @ weights)
    return np.asarray(np.vstack([weights, -mean]) / deviation, dtype=np.float32)


@dataclass(kw_only=True, eq=False)
class Dkelm(Refit):
    """Autoencoders of `n1` and `n2` nodes under a kernel of width `delta`. 0 nodes leave one out.

    `c1` and `c2` are the inverse penalties of the kernel layer and of the autoencoders.
    """

    n1: Nodes = 199
    n2: Nodes = 159
    c1: Positive = 539.2
    c2: Positive = 622.2
    delta: Positive = 38.8

    search: ClassVar[str] = "bayes"
    pretrain_space: ClassVar[Space] = {
        **dict.fromkeys(("n1", "n2"), Range(1, 200)),
        **dict.fromkeys(("c1", "c2", "delta"), WIDE),
    }

    def _prepare(self, source: Examples) -> None:
        X = source.thinned(MOST_ENCODED).X
        self.scaling_ = once(lambda: scaling(X, self.input), "scaling")
        X = scaled(X, self.scaling_)
        rng = np.random.default_rng(self.seed)
        layers = []
        for nodes in (self.n1, self.n2):
            layer = np.empty(0, dtype=np.float32)
            if nodes:
                centred = X - X.mean(axis=0)
                H = _through(_random_layer(rng, X.shape[1], nodes), centred / (centred.std() or 1))
                H = H.astype(np.float64)
                beta = solve(H.T @ H, H.T @ centred, 1 / self.c2)
                layer = _scaled_layer(beta.T.astype(np.float32), X)
                X = _through(layer, X)
            layers.append(layer)
        self.first_, self.second_ = layers

    def _encoded(self, X: Floats) -> Array:
        X = scaled(X, self.scaling_)
        layers = [layer for layer in (self.first_, self.second_) if layer.size]
        for layer in layers:
            X = _through(layer, X)
        return X if layers else np.asarray(expit(X))

    def _learn(self, taught: TrainingSet) -> None:
        self.centres_, self.output_ = kernel_ridge(
            self._encoded(taught.X),
            one_hot(taught.y, self.classes_),
            taught.weights,
            penalty=1 / self.c1,
            width=self.delta,
        )

    def predict_proba(self, X: Floats) -> Array:
        return probabilities(gaussian(self._encoded(X), self.centres_, self.delta) @ self.output_)

    def fitness(self, train: Examples, held: Examples) -> Fitness:
        """The paper minimises 2 less both accuracies, which is to maximise their mean."""
        score, tiebreak = super().fitness(train, held)
        return Fitness((score + self.score(train.X, train.y)) / 2, tiebreak)


@dataclass(kw_only=True, eq=False)
class Elm(Refit):
    """One layer of random sigmoid `nodes` under ridge regression with inverse penalty `c`."""

    nodes: Annotated[Nodes, Field(ge=1)] = 500
    c: Positive = 1

    search: ClassVar[str] = "bayes"
    pretrain_space: ClassVar[Space] = {"nodes": Range(1, 1000), "c": WIDE}

    def _prepare(self, source: Examples) -> None:
        self.scaling_ = once(lambda: scaling(source.thinned(MOST_ENCODED).X, self.input), "scaling")
        self.layer_ = _random_layer(np.random.default_rng(self.seed), source.X.shape[1], self.nodes)

    def _hidden(self, X: Floats) -> Array:
        return _through(self.layer_, scaled(X, self.scaling_))

    def _learn(self, taught: TrainingSet) -> None:
        Y = one_hot(taught.y, self.classes_)
        self.output_ = ridge(self._hidden, taught.X, Y, taught.weights, 1 / self.c)

    def predict_proba(self, X: Floats) -> Array:
        return probabilities(self._hidden(X) @ self.output_)
