"""Finding the stretches of signal that recordings have in common, by their content.

A signal that is exported again changes in every sample: it is rounded, scaled, trimmed or
resampled. So each recording gets landmarks, at places and with keys that survive all that.
Sorting all keys brings the candidates together, and their samples then decide.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from bearingflow.signals.preprocessing import Floats

Landmarks = NDArray[Any]
LANDMARK = np.dtype([("key", "<u8"), ("at", "<u4")])

# In cycles per sample. Mains hum and high-pass filters lie below, anti-alias filters above.
BAND = (0.02, 0.21)
FRAME = 256  # samples on either side of a landmark that make its key
TAPS = 32
REACH = 8192  # samples on either side of a landmark that are compared
SHORTEST = 2048  # samples in common that count, since one impact can be much like the next
RUN = 8  # successive landmarks whose places make a key
MARGIN = 3  # a copy differs this many times less than another part of the same recording does
SMALLEST_MISMATCH = 0.002  # less than this is rounding error
ATTEMPTS = 4  # failed comparisons for each recording, which keeps the work linear


def landmarks(samples: Floats) -> Landmarks:
    """The peaks of the envelope in `BAND`, about one in 500 samples, each with a key.

    A key's bits say how the spectrum changes from the frame before the peak to the frame after
    it. What is steady cancels out of that: the gain, any filter, and the machine's tones.
    """
    from scipy.fft import rfft

    peaks = _peaks(samples)
    found = np.zeros(len(peaks), LANDMARK)
    if len(peaks):
        frames = sliding_window_view(samples, 2 * FRAME)[peaks - FRAME].reshape(-1, 2, FRAME)
        spectra = np.abs(rfft(frames * np.hanning(FRAME).astype(np.float32)))[..., _bins(FRAME)]
        before, after = np.log(spectra + np.finfo(np.float32).tiny).transpose(1, 0, 2)
        bits = np.diff(after - before) > 0
        found["key"], found["at"] = bits @ (1 << np.arange(bits.shape[1])), peaks
    return found


def _bins(length: int) -> slice:
    return slice(round(BAND[0] * length), round(BAND[1] * length))


def _peaks(samples: Floats) -> NDArray[np.intp]:
    """Where the envelope is higher than anywhere else within a frame's length."""
    if len(samples) <= 2 * FRAME:
        return np.empty(0, np.intp)
    power = _envelope_power(samples)
    # Only the highest point of each frame's length can be such a peak.
    peaks = power.reshape(-1, FRAME).argmax(axis=1) + np.arange(0, len(power), FRAME)
    peaks = peaks[(peaks >= FRAME) & (peaks < len(samples) - FRAME)]
    around = sliding_window_view(power, 2 * FRAME + 1)[peaks - FRAME].max(axis=1)
    peaks = peaks[(power[peaks] == around) & (around > 0)]
    # A noiseless periodic signal has equal peaks side by side.
    return np.asarray(peaks[np.diff(peaks, prepend=-FRAME - 1) > FRAME])


def _envelope_power(samples: Floats) -> Floats:
    """The squared envelope in `BAND`, padded to whole frames."""
    padded = np.pad(samples, (TAPS // 2, -len(samples) % FRAME + TAPS // 2))
    rows = np.ascontiguousarray(sliding_window_view(padded, 2 * TAPS)[::TAPS])
    real, imaginary = rows @ _band_pass()
    return np.asarray(real**2 + imaginary**2).ravel()


@cache
def _band_pass() -> Floats:
    """A complex filter as two matrices, which give `TAPS` outputs from twice as many inputs.

    A product of matrices is several times as fast as numpy's correlation.
    """
    time = np.arange(TAPS) - (TAPS - 1) / 2
    low_pass = np.sinc((BAND[1] - BAND[0]) / 2 * time) * np.hanning(TAPS)
    taps = low_pass * np.exp(2j * np.pi * np.mean(BAND) * time)
    shifted = np.column_stack([np.pad(taps, (lag, TAPS - lag)) for lag in range(TAPS)])
    return np.array([shifted.real, shifted.imag], np.float32)


def shared_stretches(
    marks: Mapping[str, Landmarks], signals: Mapping[str, Floats]
) -> dict[str, tuple[str, ...]]:
    """Name each stretch that several signals hold, and list those names for each such signal."""
    confirmed: set[tuple[str, str]] = set()
    failures: Counter[str] = Counter()
    held: dict[str, set[str]] = defaultdict(set)
    for places in _candidates(marks):
        (first, at), *others = places.items()
        group = [first]
        for other, other_at in others:
            if (first, other) not in confirmed and failures[other] < ATTEMPTS:
                if _same_stretch(signals[first], at, signals[other], other_at):
                    confirmed.add((first, other))
                else:
                    failures[other] += 1
            if (first, other) in confirmed:
                group.append(other)
        for name in group if len(group) > 1 else ():
            held[name].add(f"{first}@{at}")
    return {name: tuple(sorted(stretches)) for name, stretches in held.items()}


def _candidates(marks: Mapping[str, Landmarks]) -> Iterator[dict[str, int]]:
    """Sets of signals with a key in common, and where each has it. Most keys in common first."""
    names = list(marks)
    keyed = [np.concatenate([each, _keyed_by_place(each)]) for each in marks.values()]
    every = np.concatenate([np.zeros(0, LANDMARK), *keyed])
    owners = np.repeat(np.arange(len(names)), [len(each) for each in keyed])
    order = np.argsort(every["key"])
    keys = every["key"][order]
    starts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))
    stops = np.append(starts[1:], len(keys))
    sets = defaultdict(list)
    for start, stop in np.column_stack([starts, stops])[stops - starts > 1].tolist():
        rows = np.sort(order[start:stop])
        places = dict(zip(owners[rows].tolist(), every["at"][rows].tolist(), strict=True))
        if len(places) > 1:
            sets[tuple(places)].append(tuple(places.values()))
    for members, found in sorted(sets.items(), key=lambda item: -len(item[1])):
        # The middle one is farthest from where the common stretch ends.
        middle = sorted(found)[len(found) // 2]
        yield {names[member]: at for member, at in zip(members, middle, strict=True)}


def _keyed_by_place(marks: Landmarks) -> Landmarks:
    """Rounding to a few levels changes the spectral keys, but leaves most peaks where they are."""
    if len(marks) < RUN:
        return marks[:0]
    placed = marks[: 1 - RUN].copy()
    # A polynomial hash of each run of places, to the nearest 8 samples.
    weights = np.uint64(1_000_003) ** np.arange(RUN, dtype=np.uint64)
    placed["key"] = sliding_window_view(marks["at"] // 8, RUN) @ weights
    return placed


def _same_stretch(one: Floats, at: int, other: Floats, other_at: int) -> bool:
    """Whether the samples around two places are closer than two measurements of a machine get.

    How close that is shows in the longer recording itself: a steady machine nearly repeats.
    """
    from scipy.signal import correlate

    if len(one) < len(other):
        one, at, other, other_at = other, other_at, one, at
    before, after = min(at, other_at, REACH), min(len(one) - at, len(other) - other_at, REACH)
    if before + after < min(SHORTEST, 0.9 * len(other)):
        return False
    # Most false candidates fail on the landmark's own frames already, at a fraction of the cost.
    near = one[at - FRAME : at + FRAME], other[other_at - FRAME : other_at + FRAME]
    if _agreement(*near, 2 * FRAME) < 0.5:
        return False
    mismatch = _mismatch(one[at - before : at + after], other[other_at - before : other_at + after])
    limit = MARGIN * max(mismatch, SMALLEST_MISMATCH)
    if limit >= 1:
        return False
    start, stop = at - min(before, len(one) // 8), at + min(after, len(one) // 8)
    stretch, rest = (
        one[start:stop],
        max(one[:start][-8 * REACH :], one[stop:][: 8 * REACH], key=len),
    )
    nearest = int(np.argmax(correlate(rest, stretch, "valid", "fft")))
    return _mismatch(stretch, rest[nearest : nearest + len(stretch)]) > limit


def _mismatch(one: Floats, other: Floats) -> float:
    """From 0 for a copy to nearly 1 for unrelated noise.

    Plain correlation would call any two recordings of a tonal machine the same. Here the noise
    has to agree too: between the lines, in one long frame, and between the impacts, in short ones.
    """
    return 1 - min(_agreement(one, other, size) for size in (len(one), min(len(one), 2 * FRAME)))


def _agreement(one: Floats, other: Floats, size: int) -> float:
    """The mean unit phasor of the cross spectrum in `BAND`, at the best delay within 4 samples."""
    from scipy.fft import ifft, next_fast_len, rfft

    # This window's side lobes lie 100 dB down, so that a strong tone stays within its own bins.
    window, padded = np.kaiser(size, 13), next_fast_len(size, real=True)
    first, second = (
        rfft(sliding_window_view(samples, size)[:: size // 2] * window, padded)[:, _bins(padded)]
        for samples in (one, other)
    )
    phasors = np.exp(1j * np.angle(first * second.conj())).mean(axis=0)
    by_delay = np.abs(ifft(phasors, 8 * padded, norm="forward"))  # in eighths of a sample
    return float(by_delay[np.arange(-32, 33)].max() / len(phasors))
