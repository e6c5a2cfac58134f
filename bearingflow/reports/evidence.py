"""What a vibration analyst looks at in one recording."""

from math import ceil
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.fft import rfft, rfftfreq

from bearingflow.data.recording import Recording
from bearingflow.reports.drawing.lettering import ems, wrap
from bearingflow.reports.drawing.plot import Axis, Plot, axis
from bearingflow.reports.drawing.svg import ACCENT, FONT, INK, LINE, MUTED, NARROW, Canvas
from bearingflow.reports.envelope import TIMES
from bearingflow.signals.levels import UNITS, VELOCITY_BAND
from bearingflow.signals.preprocessing import Array

HEIGHT = 180
TURNS = 5  # of the shaft, in the close view
SEGMENT = 2**13  # the most samples in one of the spectra that are averaged
MOMENTS = 150  # the most bars in the verdict over time


class Levels(NamedTuple):
    """Noise has a kurtosis of 3. Impacts raise it, and the crest factor: the peak over the RMS."""

    rms: float
    crest: float
    kurtosis: float


def levels(recording: Recording) -> Levels:
    """Of a recording without its mean."""
    power = np.square(recording.samples / np.float64(recording.rms or 1))
    return Levels(recording.rms, float(np.sqrt(power.max())), float(np.mean(power * power)))


def draw_waveform(recording: Recording) -> Canvas:
    return _waveform("Waveform", recording, 0, len(recording.samples))


def draw_close_view(recording: Recording) -> Canvas:
    """A few turns of the shaft, in which single impacts can be counted."""
    seconds = TURNS * 60 / recording.rpm if recording.rpm else 0.2
    size = int(np.clip(seconds * recording.rate, 2, len(recording.samples)))
    peak = int(np.abs(recording.samples).argmax())
    start = int(np.clip(peak - size // 2, 0, len(recording.samples) - size))
    return _waveform("Around the highest peak", recording, start, start + size)


def _waveform(title: str, recording: Recording, start: int, stop: int) -> Canvas:
    samples, times = recording.samples[start:stop], np.arange(start, stop) / recording.rate
    reach = 1.05 * float(np.abs(samples).max())
    x = axis(start / recording.rate, stop / recording.rate, "Time (s)", most=5)
    y = axis(-reach, reach, _amplitude(recording), most=5, form=".3g")
    plot = Plot(title, x, y, (NARROW, HEIGHT), left=_margin(y))
    plot.trace(times, samples)
    return plot


def draw_spectrum(recording: Recording) -> Canvas:
    hertz, amplitudes = _spectrum(recording, SEGMENT)
    x = axis(0, recording.rate / 2, "Frequency (Hz)")
    y = axis(0, 1.05 * amplitudes.max(), _amplitude(recording), most=4, form=".3g")
    plot = Plot("Spectrum", x, y, (NARROW, HEIGHT), left=_margin(y))
    plot.peaks(hertz, amplitudes)
    return plot


def _spectrum(recording: Recording, longest: int) -> tuple[Array, Array]:
    """Amplitudes, averaged in power over Hann windows: a sine shows at its own amplitude."""
    size = min(longest, len(recording.samples))
    segments = recording.samples[: len(recording.samples) // size * size].reshape(-1, size)
    power = np.square(np.abs(rfft(segments * np.hanning(size)))).mean(axis=0)
    return rfftfreq(size, 1 / recording.rate), np.sqrt(power) * 4 / size


def velocities(recording: Recording) -> tuple[Array, Array]:
    """RMS amplitudes in ISO 20816's band, 1 Hz apart. Without a unit, of an acceleration."""
    hertz, amplitudes = _spectrum(recording, max(round(recording.rate), 2))
    band = (hertz >= VELOCITY_BAND[0]) & (hertz <= VELOCITY_BAND[1])
    is_velocity, size = UNITS.get(recording.unit, (False, 1))
    integration = 1 if is_velocity else 2 * np.pi * hertz[band]
    return hertz[band], amplitudes[band] * size / integration / np.sqrt(2)


def draw_velocity(recording: Recording, spectrum: tuple[Array, Array], width: int) -> Canvas:
    """Where unbalance, misalignment and looseness show: at the shaft's first multiples."""
    hertz, amplitudes = spectrum
    label = "mm/s RMS" if recording.unit in UNITS else "Relative"
    if recording.unit not in UNITS:
        amplitudes = amplitudes / (amplitudes.max(initial=0) or 1)
    shaft = (recording.rpm or 0) / 60
    reach = min(VELOCITY_BAND[1], recording.rate / 2)
    if shaft and width <= NARROW:
        reach = min(reach, max(100, 12 * shaft))
    x = axis(0, reach, "Frequency (Hz)", most=width // 70)
    y = axis(0, 1.05 * amplitudes.max(initial=0), label, most=4, form=".3g")
    plot = Plot(
        "Velocity spectrum", x, y, (width, HEIGHT), left=_margin(y), top=42 if shaft else 28
    )
    if shaft:
        orders = np.arange(1, min(4, reach // shaft) + 1) * shaft
        places = plot.across(orders).tolist()
        for number, at in enumerate(places, 1):
            if number == 1 or places[1] - places[0] > 1.4 * FONT:
                plot.text(at, 32, f"{number}{TIMES}", text_anchor="middle")
        plot.add("path", d=plot.uprights(orders), stroke=MUTED, stroke_width=1.5, opacity=0.3)
    plot.peaks(hertz[hertz <= reach], amplitudes[hertz <= reach])
    return plot


def _margin(y: Axis) -> int:
    """Room for an axis' caption and its longest number."""
    return max(50, round(24 + FONT * max(map(ems, y.ticks.values()))))


def _amplitude(recording: Recording) -> str:
    return f"Amplitude ({recording.unit})" if 0 < ems(recording.unit) < 5 else "Amplitude"


def draw_timeline(windows: pd.DataFrame, width: int) -> Canvas:
    """A lane for each class that some window was given, with bars as high as the confidence."""
    labels = windows["label"].to_numpy(dtype=str)
    start, stop, confidence = windows[["start", "stop", "confidence"]].to_numpy().T
    names = {name: wrap(name, 14 if width > NARROW else 10) for name in np.unique(labels).tolist()}
    lane = max(LINE * max(map(len, names.values())) + 6, 30)
    longest = max(ems(line) for lines in names.values() for line in lines)
    plot = Plot(
        "Each window's class and confidence",
        axis(0, stop.max(), "Time (s)"),
        Axis(0, 1, "", {}),
        (width, 68 + lane * len(names)),
        left=max(50, round(10 + FONT * longest)),
    )
    # Where several windows share a bar, each class among them still shows.
    moments = np.arange(len(labels)) * min(MOMENTS, width // 8, len(labels)) // len(labels)
    firsts = np.flatnonzero(np.diff(moments, prepend=-1))
    edges = np.rint(plot.across([start[firsts], np.maximum.reduceat(stop, firsts)])).astype(int)
    gap = int(np.ptp(edges, axis=0).min() > 4)  # between thin bars, gaps would shimmer
    for number, (name, lines) in enumerate(names.items(), 1):
        base = plot.top + lane * number
        plot.text(plot.left - 6, base - lane / 2, lines, text_anchor="end", fill=INK)
        tops = np.maximum.reduceat(np.where(labels == name, confidence, 0), firsts) * (lane - 4)
        bars = "".join(
            f"M{left} {base}v-{ceil(top)}h{max(1, right - left - gap)}V{base}"
            for left, right, top in zip(*edges.tolist(), tops.tolist(), strict=True)
            if top > 0
        )
        plot.add("path", d=bars, fill=ACCENT, fill_opacity=0.55)
    return plot
