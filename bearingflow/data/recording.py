"""A recording of vibration, and what is known about it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from math import isfinite, isnan
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from bearingflow.bearings import FaultOrders
from bearingflow.errors import BearingflowError
from bearingflow.signals.preprocessing import RATE_TOLERANCE, Floats, resample

_BLOCK = 256
# Past this span or its inverse, a fourth power leaves float32's range, so the gain is dropped,
# and the unit with it.
_WIDEST = 1e7
_LARGEST = 1e100  # so that sums of squares stay finite


@dataclass(frozen=True, eq=False)
class Recording:
    """A signal, and what is known of the machine. `read` makes one from a file.

    Args:
        samples: One channel of raw vibration, with any offset.
        rate: The sampling rate in Hz.
        rpm: A nameplate or measured speed. The true one is found in the signal.
        orders: The bearing's fault frequencies, from `fault_orders`.
        path: Names the recording in results and errors.
        channel: The channel's name.
        unit: `"g"`, `"m/s2"` or `"mm/s"`. With any other, there are no physical levels.
        label: The class. Empty, None and NaN mean unlabelled; a number becomes text.
        columns: The recording's row of `recordings.csv`, as text under lower-case names.
        warnings: Notes that a diagnosis repeats.
        rpm_range: The lowest and the highest speed that the shaft may have had.
        tacho: A tachometer's pulses or the speed, with a value for each sample.
        other_bearings: The orders of further bearings that the sensor picks up.
        other_channels: Further channels, which need only their `samples`, `rate`, `channel` and
            `unit`. All of them give one verdict.

    Example:
        >>> Recording(samples, 25600, rpm=1480, orders=fault_orders("6309"), unit="g").seconds
        4.0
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

    def __post_init__(self) -> None:
        # Values often come from a DataFrame, where a gap is NaN and turns 3 into 3.0.
        label: object = "" if _is_missing(self.label) else self.label
        if isinstance(label, float | np.floating) and label.is_integer():
            label = int(label)
        object.__setattr__(
            self, "label", label.decode() if isinstance(label, bytes) else str(label)
        )
        if _is_missing(self.rpm):
            object.__setattr__(self, "rpm", self.rpm_range[1] if self.rpm_range else None)

    @property
    def channels(self) -> list[Self]:
        """Each channel as a recording of its own, with all that is known of the machine."""
        return [
            replace(
                self,
                samples=one.samples,
                rate=one.rate,
                channel=one.channel,
                unit=one.unit,
                warnings=one.warnings,
                tacho=self.tacho if one.tacho is None else one.tacho,
                other_channels=(),
            )
            for one in (self, *self.other_channels)
        ]

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate

    @property
    def rms(self) -> float:
        """The level about the mean, in the recording's unit."""
        return float(np.std(self.samples, dtype=np.float64))

    def prepared(self, rate: float) -> Self:
        """The recording as models take it: `checked`, and then `resampled` to `rate`."""
        return self.checked().resampled(rate)

    def checked(self) -> Self:
        """The recording as float32 without its mean. `other_channels` stay raw.

        Values that are not finite and a flat line are refused. Clipping and a flat stretch become
        `warnings`.
        """
        samples = np.asarray(self.samples)
        if cause := unusable(samples):
            raise BearingflowError(f"{self.path}: {cause}")
        mean, unit = np.mean(samples, dtype=np.float64), self.unit
        ready = np.empty(len(samples), np.float32)
        if 1 / _WIDEST < (span := float(samples.max()) - float(samples.min())) < _WIDEST:
            np.subtract(samples, mean, out=ready, dtype=np.float64)  # with no float64 copy
        else:
            ready[:], unit = (samples - mean) / span, ""
        warnings = list(self.warnings)
        if flat := _flat_share(samples):
            warnings.append(f"The signal is flat for {flat:.1%} of its length: a dropout?")
        if clipped := _clipped_share(ready):
            warnings.append(f"The signal is clipped: {clipped:.2%} of its samples lie at a limit.")
        return self._with(ready, unit=unit, warnings=tuple(dict.fromkeys(warnings)))

    def resampled(self, rate: float) -> Self:
        """A checked recording at another rate, which may not be above its own."""
        if not self.rate >= rate * (1 - RATE_TOLERANCE):
            raise BearingflowError(
                f"{self.path}: its rate of {self.rate:g} Hz is below the {rate:g} Hz in use, "
                "so it lacks part of the band."
            )
        return self._with(resample(self.samples, rate=self.rate, to=rate), rate=rate)

    def _with(self, samples: Floats, **changes: Any) -> Self:
        """The tacho stays aligned with the new samples."""
        tacho = None if self.tacho is None else stretched(np.asarray(self.tacho), len(samples))
        return replace(self, samples=samples, tacho=tacho, **changes)


def _is_missing(value: object) -> bool:
    """Whether a value stands for a gap: None, blank text, NaN, or pandas' NA and NaT."""
    if isinstance(value, str):
        return not value.strip()
    is_nan = isinstance(value, float | np.floating) and isnan(value)
    return value is None or is_nan or type(value).__name__ in ("NAType", "NaTType")


def unusable(samples: NDArray[Any]) -> str:
    """Why nothing can be read from these samples, to follow their name; or nothing."""
    if samples.ndim != 1 or samples.dtype.kind not in "iuf":
        return f"must be one vector of real numbers, not {samples.dtype} of shape {samples.shape}."
    if len(samples) < 2:
        return "is too short, with fewer than two samples."
    low, high = float(samples.min()), float(samples.max())
    if not (isfinite(low) and isfinite(high)):
        faulty = np.flatnonzero(~np.isfinite(samples))
        return (
            "holds values that are not finite (NaN, infinite or missing): "
            f"{len(faulty):,} of {len(samples):,}, the first at sample {faulty[0] + 1:,}."
        )
    if (largest := max(-low, high)) > _LARGEST:
        return f"holds values up to {largest:.3g}, which is too large for a measurement."
    if low == high:
        return f"is a flat line at {low:g}. Check the sensor."
    if (flat := _flat_share(samples)) > 0.5:
        return f"is a flat line for {flat:.0%} of its length. Check the sensor."
    return ""


def stretched(tacho: NDArray[Any], size: int) -> NDArray[Any]:
    """A tacho's signal over the same time in `size` samples.

    Of the samples that merge, the one farthest from the median stays, so no pulse is lost.
    """
    if len(tacho) == size:
        return tacho
    starts = np.arange(size, dtype=np.int64) * len(tacho) // size
    low, high = np.minimum.reduceat(tacho, starts), np.maximum.reduceat(tacho, starts)
    return np.where(low / 2 + high / 2 > np.median(tacho), high, low)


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
