"""What a vibration analyst looks at in one recording."""

from math import ceil
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.fft import rfft, rfftfreq

from bearingflow.data.recording import Recording
from bearingflow.reports.drawing.lettering import ems, wrap
from bearingflow.reports.drawing.plot import Axis, Plot, axis
from bearingflow.reports.drawing.svg import ACCENT, FONT, INK, LINE, MUTED, Canvas
from bearingflow.signals.envelope import envelope_spectrum

HALF, WHOLE = (510, 190), (1040, 310)
TIMES = "\N{MULTIPLICATION SIGN}"
TURNS = 5  # of the shaft, in the close view
SEGMENT = 2**13  # the most samples in one of the spectra that are averaged
HARMONICS = 5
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
    """A few turns of the shaft, in which single strikes can be counted."""
    seconds = TURNS * 60 / recording.rpm if recording.rpm else 0.2
    size = int(np.clip(seconds * recording.rate, 2, len(recording.samples)))
    peak = int(np.abs(recording.samples).argmax())
    start = int(np.clip(peak - size // 2, 0, len(recording.samples) - size))
    return _waveform("Around the highest peak", recording, start, start + size)


def _waveform(title: str, recording: Recording, start: int, stop: int) -> Canvas:
    samples, times = recording.samples[start:stop], np.arange(start, stop) / recording.rate
    reach = 1.05 * float(np.abs(samples).max())
    x = axis(start / recording.rate, stop / recording.rate, "Time (s)")
    plot = Plot(title, x, axis(-reach, reach, _amplitude(recording), most=5, form=".3g"), HALF)
    plot.trace(times, samples)
    return plot


def draw_spectrum(recording: Recording) -> Canvas:
    """Amplitudes, averaged in power over Hann windows: a sine shows at its own amplitude."""
    size = min(SEGMENT, 2 ** int(np.log2(len(recording.samples))))
    segments = recording.samples[: len(recording.samples) // size * size].reshape(-1, size)
    power = np.square(np.abs(rfft(segments * np.hanning(size)))).mean(axis=0)
    amplitudes = np.sqrt(power) * 4 / size
    y = axis(0, 1.05 * amplitudes.max(), _amplitude(recording), most=4, form=".3g")
    plot = Plot("Spectrum", axis(0, recording.rate / 2, "Frequency (Hz)"), y, HALF)
    plot.trace(rfftfreq(size, 1 / recording.rate), amplitudes)
    return plot


def _amplitude(recording: Recording) -> str:
    return f"Amplitude ({recording.unit})" if 0 < ems(recording.unit) < 5 else "Amplitude"


def fault_lines(recording: Recording) -> dict[str, float]:
    """The frequencies in Hz at which defects strike; none without the speed and the bearing.

    The shaft's comes last. Unmarked, its second harmonic would pass for the cage's fifth.
    """
    if not recording.rpm or not (orders := recording.orders):
        return {}
    named = {"BPFO": orders.bpfo, "BPFI": orders.bpfi, f"2{TIMES}BSF": 2 * orders.bsf}
    named |= {"FTF": orders.ftf, "Shaft": 1}
    return {name: order * recording.rpm / 60 for name, order in named.items()}


def draw_envelope(recording: Recording) -> Canvas:
    """Each fault's harmonics are numbered in a lane of their own, so no two labels can meet."""
    lines = fault_lines(recording)
    wanted = 3.3 * max(lines.values(), default=180)
    frequencies, heights = envelope_spectrum(recording.samples, rate=recording.rate, reach=wanted)
    reach = min(wanted, float(frequencies[-1]))
    shown = frequencies <= reach
    plot = Plot(
        "Envelope spectrum",
        axis(0, reach, "Frequency (Hz)", most=14),
        axis(0, max(10, 1.05 * heights[shown].max()), "Times the noise", most=5),
        WHOLE,
        left=130 if lines else 66,
        top=32 + LINE * len(lines),
    )
    tints = ("#c8373c", "#c96a00", "#8257c4", "#1a8560", MUTED)
    for lane, ((name, hertz), tint) in enumerate(zip(lines.items(), tints, strict=False)):
        y = 30 + LINE * lane
        plot.text(plot.left - 10, y, f"{name} {hertz:.4g} Hz", text_anchor="end", fill=tint)
        places = plot.across(np.arange(1, min(HARMONICS, reach // hertz) + 1) * hertz).tolist()
        for number, x in enumerate(places, 1):
            if number == 1 or places[1] - places[0] > FONT:
                plot.text(x, y, str(number), text_anchor="middle", fill=tint)
        marks = "".join(f"M{x:.1f} {plot.top}V{plot.bottom}" for x in places)
        plot.add("path", d=marks, stroke=tint, stroke_width=4, stroke_opacity=0.25)
    plot.trace(frequencies[shown], heights[shown], INK)
    return plot


def draw_timeline(windows: pd.DataFrame) -> Canvas:
    """A lane for each class that some window was given, with bars as high as the confidence."""
    labels = windows["label"].to_numpy(dtype=str)
    start, stop, confidence = windows[["start", "stop", "confidence"]].to_numpy().T
    names = {name: wrap(name, 14) for name in np.unique(labels).tolist()}
    lane = max(LINE * max(map(len, names.values())) + 6, (HALF[1] - 68) // len(names))
    plot = Plot(
        "Verdict over time: each window's class and confidence",
        axis(0, stop.max(), "Time (s)"),
        Axis(0, 1, "", {}),
        (HALF[0], 68 + lane * len(names)),
        left=max(66, round(10 + FONT * max(ems(line) for n in names.values() for line in n))),
    )
    # Where several windows share a bar, each class among them still shows.
    moments = np.arange(len(labels)) * min(MOMENTS, len(labels)) // len(labels)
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
