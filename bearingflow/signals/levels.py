"""Overall levels in physical units."""

import numpy as np
from scipy.fft import prev_fast_len, rfft, rfftfreq

from bearingflow.signals.preprocessing import Floats

GRAVITY = 9806.65  # mm/s2
# unit: (whether it is a velocity, its size in mm/s2 or mm/s)
UNITS = {"g": (False, GRAVITY), "m/s2": (False, 1000.0), "mm/s": (True, 1.0)}
VELOCITY_BAND = (10, 1000)  # Hz, as ISO 20816 measures it


def in_g(amplitude: float, unit: str) -> float:
    """An acceleration in g. Any other amplitude keeps its unit."""
    return amplitude * UNITS[unit][1] / GRAVITY if unit == "m/s2" else amplitude


def overall(samples: Floats, *, rate: float, unit: str) -> dict[str, float | None]:
    """`acceleration` in g RMS and `velocity` in mm/s RMS; None unless `unit` is one of `UNITS`."""
    if unit not in UNITS:
        return {"acceleration": None, "velocity": None}
    is_velocity, size = UNITS[unit]
    samples = samples[: prev_fast_len(len(samples), real=True)]
    # Without a taper, drift below the band would leak into it and integrate to a high velocity.
    taper = np.hanning(len(samples) + 2)[1:-1].astype(np.float32)
    spectrum = rfft((samples - samples.mean()) * taper)[1:]
    power = 2 * np.abs(spectrum).astype(float) ** 2 / (len(samples) * np.sum(taper**2))
    hertz = rfftfreq(len(samples), 1 / rate)[1:]
    band = (hertz >= VELOCITY_BAND[0]) & (hertz <= VELOCITY_BAND[1])
    gain = (2 * np.pi * hertz) ** 2  # of differentiation, in power
    acceleration = np.sqrt(power @ gain) if is_velocity else np.std(samples, dtype=float)
    velocity = np.sqrt(np.sum((power if is_velocity else power / gain)[band]))
    return {
        "acceleration": float(acceleration * size / GRAVITY),
        "velocity": float(velocity * size),
    }
