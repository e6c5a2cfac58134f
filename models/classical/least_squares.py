"""Classifying by least squares on one-hot targets, as several of the methods do."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from bearingflow.models.base import Array

BLOCK = 4096  # rows whose features are in memory at a time


def one_hot(labels: Array, classes: Array) -> Array:
    return np.asarray(labels[:, None] == classes, dtype=np.float64)


def solve(gram: Array, right: Array, penalty: float | Array) -> Array:
    """`(gram + penalty I)^-1 right`, for a positive semi-definite `gram`."""
    system = gram.astype(np.float64)
    system[np.diag_indices_from(system)] += penalty
    factor = cho_factor(system.T, overwrite_a=True, check_finite=False)
    return np.asarray(cho_solve(factor, right, check_finite=False))


def ridge(
    features: Callable[[Array], Array], X: Array, Y: Array, weights: Array, penalty: float
) -> Array:
    """The `W` that minimises `sum_i weight_i |features(x_i) W - y_i|^2 + penalty |W|^2`.

    Solves the dual system where it is the smaller, and else sums the primal block by block.
    """
    gram: Array = np.zeros(())
    right: Array = np.zeros(())
    for start in range(0, len(X), BLOCK):
        rows = slice(start, start + BLOCK)
        root = np.sqrt(weights[rows, None])
        A = features(X[rows]) * root
        if len(X) <= BLOCK and len(X) < A.shape[1]:
            return np.asarray(A.T @ solve(A @ A.T, Y * root, penalty))
        gram, right = gram + A.T @ A, right + A.T @ (Y[rows] * root)
    return solve(gram, right, penalty)


def soft_threshold(values: Array, by: float) -> Array:
    """Each value moved towards zero by `by`, and no further: the proximal step of an L1 penalty."""
    return np.asarray(values - values.clip(-by, by))


def probabilities(scores: Array) -> Array:
    """The probabilities nearest to each row of `scores`, which least squares does not bound."""
    ranked = -np.sort(-scores.astype(np.float64), axis=1)
    excess = (ranked.cumsum(axis=1) - 1) / np.arange(1, scores.shape[1] + 1)
    return np.asarray(np.maximum(scores - excess.max(axis=1, keepdims=True), 0))


def gaussian(X: Array, centres: Array, width: float) -> Array:
    """The kernel `exp(-|x - c|^2 / width)`."""
    middle = centres.mean(axis=0, dtype=np.float64)
    X, centres = X - middle, centres - middle
    exponent = X @ centres.T
    exponent -= np.square(X).sum(axis=1, keepdims=True) / 2
    exponent -= np.square(centres).sum(axis=1) / 2
    exponent *= 2 / width
    # Smaller values would turn subnormal in a factorisation, and slow it a hundredfold.
    return np.asarray(np.exp(exponent.clip(-30, 0, out=exponent), out=exponent))


def orthonormal(rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
    """Random matrices with orthonormal columns or, where they are wide, rows."""
    *stack, rows, columns = shape
    if rows < columns:
        return orthonormal(rng, (*stack, columns, rows)).mT
    A = rng.random(shape) - 0.5
    # QR by way of Cholesky, which is several times quicker on a stack of tall matrices.
    return np.asarray(A @ np.linalg.inv(np.linalg.cholesky(A.mT @ A)).mT, dtype=np.float32)
