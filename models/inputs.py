"""What the published methods and their rivals make of a window. None depends on its level."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bearingflow.bearings import FaultOrders
from bearingflow.signals.preprocessing import Array, Floats, amplitudes, standardise
from bearingflow.signals.window_evidence import envelope_features

Input = Literal["raw", "spectrum", "log-spectrum", "matrix", "envelope"]

LAGS = 32


def symplectic(windows: Floats) -> Floats:
    """`Q log(s) Q'`, flattened, where `Q s Q'` is the Gram matrix `A` of the trajectory matrix.

    `A` is symmetric, so the symplectic reduction of the Hamiltonian `diag(A, -A')` is its
    eigendecomposition.
    """
    x = windows.astype(np.float64)
    # With zeros around the window, A would be the Toeplitz matrix of its autocorrelation.
    # Taking off the rows that touch those zeros leaves A itself, for a fraction of the work.
    lags = np.arange(LAGS)
    products = np.stack([np.vecdot(x[:, lag:], x[:, : x.shape[1] - lag]) for lag in lags], axis=1)
    ends = np.c_[x[:, 1 - LAGS :], np.zeros((len(x), LAGS - 1)), x[:, : LAGS - 1]]
    rows = np.ascontiguousarray(sliding_window_view(ends, LAGS, axis=1))
    A = products[:, abs(lags[:, None] - lags)] - rows.mT @ rows
    s, Q = np.linalg.eigh(A / x.shape[1])
    # 70 dB down there is only the recorder's rounding.
    level = np.log(s.clip(0) + 1e-7)
    # At this scale, the range that the paper sweeps for C holds the best value.
    level = LAGS * (level - level.mean(axis=1, keepdims=True))
    return np.asarray((Q * level[:, None]) @ Q.mT, dtype=np.float32).reshape(len(windows), -1)


INPUTS: dict[str, Callable[[Floats], Array]] = {
    "raw": lambda windows: windows,
    "spectrum": amplitudes,
    "log-spectrum": lambda windows: np.log(amplitudes(windows) + 1e-5),
    "matrix": symplectic,
}


def transform(
    windows: Floats, kind: Input, *, rate: float, rpm: float | None, orders: FaultOrders | None
) -> Floats:
    if kind == "envelope":
        return envelope_features(windows, rate=rate, rpm=rpm, orders=orders)
    return INPUTS[kind](standardise(windows))


def scaling(X: Array, kind: Input | None = None) -> Array:
    """Each column's mean and deviation. A floor under the latter keeps a dead column small.

    The envelope's columns share one deviation: the lines of a part that is intact throughout the
    source hold only noise, which a scale of their own would lift to the height of a fault.
    """
    deviation = X.std(axis=0)
    if kind == "envelope":
        deviation[:] = np.sqrt(np.mean(deviation**2))
    return np.stack([X.mean(axis=0), np.maximum(deviation, 1e-3 * deviation.mean() or 1)])


def scaled(X: Array, by: Array) -> Array:
    return np.asarray((X - by[0]) / by[1])
