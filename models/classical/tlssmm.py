"""Support matrix machines: linear in a window's matrix, with weights of low rank."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import isqrt
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from bearingflow.models.base import Array, Examples, Space
from bearingflow.models.classical.least_squares import one_hot, probabilities, soft_threshold
from bearingflow.models.inputs import Input
from bearingflow.models.refit import Positive, Refit, Share, TrainingSet, Weight
from bearingflow.models.sharing import once
from bearingflow.signals.preprocessing import Floats

DECADES = [10.0**power for power in range(-4, 4)]
STEPS = 1000
HINGE_RHO = 0.01  # ADMM's penalty for the hinge term: it changes the speed, not the optimum


class Factored(NamedTuple):
    """Weighted rows less their `mean`, as `U diag(s) V`. It serves every class, step and trial."""

    mean: Array
    root: Array  # of the weights, as a column
    U: Array
    s: Array
    V: Array


def factor(X: Array, weights: Array) -> Factored:
    """The thin SVD, by way of the smaller Gram matrix."""
    mean, root = np.average(X, axis=0, weights=weights), np.sqrt(weights)[:, None]
    A = (X - mean) * root
    tall = A if len(A) > A.shape[1] else A.T
    squares, Q = np.linalg.eigh(tall.T @ tall)
    kept = squares > 1e-9 * max(squares[-1], 1)
    s, Q = np.sqrt(squares[kept]), Q[:, kept]
    other = tall @ Q / s
    U, V = (other, Q) if tall is A else (Q, other)
    return Factored(mean, root, U, s[:, None], np.ascontiguousarray(V.T))


def shrink_singular_values(W: Array, by: float) -> Array:
    """The proximal step of the nuclear norm, for each column of `W` as a near-square matrix."""
    rows = next(n for n in range(isqrt(len(W)), 0, -1) if len(W) % n == 0)
    matrices = W.T.reshape(W.shape[1], rows, -1)
    squares, U = np.linalg.eigh(matrices @ matrices.mT)  # twice as quick as an SVD
    kept = (1 - by / np.sqrt(squares.clip(1e-30))).clip(0)
    return np.asarray((U * kept[:, None]) @ U.mT @ matrices).reshape(-1, len(W)).T


def machines(
    data: Factored,
    Y: Array,
    *,
    c: float,
    nuclear: float,
    sparsity: float = 0,
    sigma: float = 0,
    prior: Array | float = 0,
    hinge: bool = False,
    tolerance: float = 1e-3,
) -> tuple[Array, Array]:
    """For each column of signs `Y`, the flattened `W` and the `b` that minimise, by ADMM,

    `|W|^2 / 2 + nuclear |W|_* + sparsity |W|_1 + sigma |W - prior|^2 + c sum_i w_i loss_i`.

    The loss is `(1 - y f)^2 / 2` or the hinge `max(0, 1 - y f)`, with `f = <W, X> + b`. Each term
    that is not smooth gets a copy of its argument, so the step in `W` is always ridge regression.
    """
    mean, root, U, s, V = data
    proximal: list[Callable[[Array], Array]] = [partial(shrink_singular_values, by=nuclear)]
    if sparsity:
        proximal.append(partial(soft_threshold, by=sparsity))
    a = 1 + len(proximal) + 2 * sigma
    copies = np.zeros((len(proximal), len(mean), Y.shape[1])) + prior
    duals = np.zeros_like(copies)
    outputs, slack = Y, np.zeros_like(Y)
    rho = min(c, HINGE_RHO) if hinge else c
    for _ in range(STEPS):
        wanted = outputs - slack
        # Ridge regression towards P has a closed form in the basis of the SVD.
        P = ((copies - duals).sum(axis=0) + 2 * sigma * prior) / a
        along = V @ P
        change = rho * s / (a + rho * s**2) * (U.T @ (root * wanted) - s * along)
        W, b = P + V.T @ change, np.average(wanted, axis=0, weights=root[:, 0] ** 2)
        before = copies
        copies = np.stack([step(W + dual) for step, dual in zip(proximal, duals, strict=True)])
        duals += W - copies
        residuals = [(W - copies, W), (copies - before, W)]
        if hinge:
            f, before = U @ (s * (along + change)) / root + b, outputs
            outputs = f + slack + Y * (1 - Y * (f + slack)).clip(0, c / rho)
            slack = slack + f - outputs
            residuals += [(f - outputs, Y), (outputs - before, Y)]
        if all(np.linalg.norm(r) <= tolerance * np.linalg.norm(of) for r, of in residuals):
            break
    return W, b - mean @ W


@dataclass(kw_only=True, eq=False)
class Smm(Refit):
    """One machine for each class, against the rest. `c` weighs the loss."""

    input: Input = "matrix"
    loss: Literal["squares", "hinge"] = "hinge"
    c: Positive = 0.1
    nuclear: Weight = 0.01
    sparsity: Weight = 0
    target_share: Share = 1

    length: ClassVar[int] = 4096
    capacity: ClassVar[int] = 10_000
    search: ClassVar[str] = "grid"
    pretrain_space: ClassVar[Space] = {"c": DECADES}

    def _learn(self, taught: TrainingSet) -> None:
        self.weights_, self.bias_ = self._machines(taught, 0, 0)

    def _machines(
        self, taught: TrainingSet, sigma: float, prior: Array | float
    ) -> tuple[Array, Array]:
        return machines(
            once(partial(factor, taught.X, taught.weights), "factors"),
            2 * one_hot(taught.y, self.classes_) - 1,
            c=self.c,
            nuclear=self.nuclear,
            sparsity=self.sparsity,
            sigma=sigma,
            prior=prior,
            hinge=self.loss == "hinge",
        )

    def predict_proba(self, X: Floats) -> Array:
        return probabilities((X @ self.weights_ + self.bias_ + 1) / 2)


@dataclass(kw_only=True, eq=False)
class Ssmm(Smm):
    """The sparse machine, whose L1 weight is searched too."""

    sparsity: Weight = 0.001

    pretrain_space: ClassVar[Space] = {"c": DECADES, "sparsity": [1e-4, 1e-3, 1e-2]}


@dataclass(kw_only=True, eq=False)
class Tlssmm(Smm):
    """Least squares, with the target's weights drawn to the source's by a weight of `sigma`."""

    loss: Literal["squares", "hinge"] = "squares"
    sigma: Weight = 10

    transfer_space: ClassVar[Space] = {"sigma": DECADES}

    def relearn(self, source: Examples, labelled: Examples) -> None:
        known = self.classes_
        taught = self._training_set(source, labelled)
        prior = self.weights_ @ one_hot(known, self.classes_)  # zero for a new class
        self.weights_, self.bias_ = self._machines(taught, self.sigma, prior)
