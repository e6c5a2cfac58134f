"""One channel of vibration, and what is known about it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from math import isfinite
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from bearingflow.bearings import FaultOrders
from bearingflow.errors import BearingflowError
from bearingflow.signals.preprocessing import RATE_TOLERANCE, Floats, resample

_BLOCK = 256
# Past this span or its inverse, a fourth power leaves float32's range, so the gain is dropped.
_WIDEST = 1e7


@dataclass(frozen=True, eq=False)
class Recording:
    """Raw samples at `rate` Hz. An empty `label` means unlabelled.

    `columns` is the recording's row of `recordings.csv`, as text under lower-case names.
    """

    samples: NDArray[Any] = field(repr=False)
    rate: float
    rpm: float | None = None
    orders: FaultOrders | None = None
    path: str = "recording"
    channel: str = ""
    unit: str = ""
    label: str = ""
    columns: Mapping[str, str] = field(default_factory=dict, repr=False)
    warnings: tuple[str, ...] = ()
    rpm_range: tuple[float, float] | None = None
    tacho: NDArray[Any] | None = field(default=None, repr=False)
    other_bearings: tuple[FaultOrders, ...] = ()
    other_channels: tuple[Self, ...] = field(default=(), repr=False)

    @property
    def channels(self) -> list[Self]:
        """This channel and each of the others, as recordings of one channel."""
        return [replace(self, other_channels=()), *self.other_channels]

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate

    @property
    def rms(self) -> float:
        """The level about the mean, in the recording's unit."""
        return float(np.std(self.samples, dtype=np.float64))

    def prepared(self, rate: float) -> Self:
        """The recording as models take it: checked, without its mean, float32 at `rate`.

        Values that are not finite, a flat line and too low a rate are refused. Clipping and a
        flat stretch become `warnings`.
        """
        samples = np.asarray(self.samples)
        if samples.ndim != 1 or samples.dtype.kind not in "iuf":
            raise BearingflowError(
                f"{self.path}: samples must be one vector of real numbers, "
                f"not {samples.dtype} of shape {samples.shape}."
            )
        if len(samples) < 2:
            raise BearingflowError(f"{self.path}: too short, with fewer than two samples.")
        low, high = float(samples.min()), float(samples.max())
        if not isfinite(high - low):
            faulty = np.flatnonzero(~np.isfinite(samples))
            raise BearingflowError(
                f"{self.path}: holds values that are not finite (NaN, infinite or missing): "
                f"{len(faulty):,} of {len(samples):,}, the first at sample {faulty[0] + 1:,}."
            )
        if low == high:
            raise BearingflowError(f"{self.path}: is a flat line at {low:g}. Check the sensor.")
        if (flat := _flat_share(samples)) > 0.5:
            raise BearingflowError(
                f"{self.path}: is a flat line for {flat:.0%} of its length. Check the sensor."
            )
        if not self.rate >= rate * (1 - RATE_TOLERANCE):
            raise BearingflowError(
                f"{self.path}: its rate of {self.rate:g} Hz is below the {rate:g} Hz in use, "
                "so it lacks part of the band."
            )
        centred = np.subtract(samples, np.mean(samples, dtype=np.float64), dtype=np.float64)
        if not 1 / _WIDEST < high - low < _WIDEST:
            centred /= high - low
        ready = centred.astype(np.float32)
        warnings = list(self.warnings)
        if flat:
            warnings.append(f"The signal is flat for {flat:.1%} of its length: a dropout?")
        if clipped := _clipped_share(ready):
            warnings.append(f"The signal is clipped: {clipped:.2%} of its samples lie at a limit.")
        return replace(
            self,
            samples=resample(ready, rate=self.rate, to=rate),
            rate=rate,
            warnings=tuple(dict.fromkeys(warnings)),
        )


def _flat_share(samples: NDArray[Any]) -> float:
    """The share of the signal's blocks in which it never moves."""
    blocks = samples[: len(samples) // _BLOCK * _BLOCK].reshape(-1, _BLOCK)
    suspects = blocks[blocks[:, 0] == blocks[:, -1]]
    return float(np.all(suspects == suspects[:, :1], axis=1).sum() / max(len(blocks), 1))


def _clipped_share(samples: Floats) -> float:
    """The share of samples piled up at the highest and lowest values.

    A pile stands well above the count of the next value, which a coarse converter's top step
    and a pure tone's crests do not.
    """
    piled = 0
    for limit, nearest in ((samples.max(), np.max), (samples.min(), np.min)):
        count = int(np.count_nonzero(samples == limit))
        if max(5, len(samples) / 10_000) <= count < len(samples):
            beside = nearest(samples[samples != limit])
            piled += count * bool(count > 3 * np.count_nonzero(samples == beside))
    return piled / len(samples)
