"""Units of time, rate and speed in their many spellings, and the rates that can be believed."""

import re
import unicodedata
from math import isclose, pi

from bearingflow.readers.channel import Timing
from bearingflow.signals.preprocessing import RATE_TOLERANCE

# From a phone's accelerometer to an acoustic-emission recorder, in Hz. A number without a unit
# gets less room, since 51.2 is more likely kHz, and a step of 1e-7 more likely days.
RECORDED_RATES = (40, 20e6)
RATES_WITHOUT_UNIT = (100, 2e6)

_MU = "\N{GREEK SMALL LETTER MU}"
_SECOND = ("s", "sec", "secs", "second", "seconds", "sek")
_FRACTIONS = {"": 1, "m": 1e-3, "milli": 1e-3, "n": 1e-9, "nano": 1e-9}
_FRACTIONS |= dict.fromkeys(["u", _MU, "micro"], 1e-6)
_MULTIPLES = {"": 1, "k": 1e3, "kilo": 1e3, "m": 1e6, "mega": 1e6, "g": 1e9}
_SAMPLES = ("s", "sa", "smp", "sample", "samples", "scans", "pts", "points")
_HERTZ = ("hz", "hertz", "sps", "赫兹", *(f"{n}/{s}" for n in _SAMPLES for s in _SECOND))

# Each table gives the factor to seconds, to Hz or to rpm. Look a unit up by `spelling(unit)`.
SECONDS: dict[str, float] = {
    **{prefix + name: factor for prefix, factor in _FRACTIONS.items() for name in _SECOND},
    "秒": 1,
    "毫秒": 1e-3,
    "微秒": 1e-6,
    **dict.fromkeys(["min", "mins", "minute", "minutes", "分"], 60),
    **dict.fromkeys(["h", "hr", "hour", "hours", "时"], 3600),
    **dict.fromkeys(["d", "day", "days"], 86400),
}
HERTZ: dict[str, float] = {
    **{prefix + name: factor for prefix, factor in _MULTIPLES.items() for name in _HERTZ},
    "1/s": 1,
    "/s": 1,
    "k": 1e3,
    "m": 1e6,
}
PER_MINUTE = ("rpm", "1/min", "/min", "min-1", "r/min", "u/min", "rev/min", "tr/min", "转/分")
RPM: dict[str, float] = {
    **dict.fromkeys(PER_MINUTE, 1),
    **dict.fromkeys(["hz", "rps", "rev/s", "1/s"], 60),
    "rad/s": 30 / pi,
}
FREQUENCIES = ("hz", "khz", "cpm", "order", "orders", "赫兹")
UNITS = {*SECONDS, *HERTZ, *RPM, *FREQUENCIES}

_SIGNAL_UNIT = re.compile(
    rf"m?g|gs|m?v|volts?|ma|pa|n|newtons?|counts?|lsb|eu|[mcu{_MU}]?m|db|ips|mils?|°?[cf]"
    r"|([mc]?m|in|ft)/s(ec)?(\^?2|/s)?"
)
_BRACKETED = re.compile(r"(.*?)[(\[]([^()\[\]]*)[)\]]\W*")
_SUFFIXED = re.compile(r"(.+?)(?: in)?[ _/]+([^\W_]+(?:/s|/min)?)")


def spelling(unit: str) -> str:
    """`[kSa / s]` as `ksa/s`, and `samples per second` as `samples/second`."""
    plain = unicodedata.normalize("NFKC", unit).casefold().replace("\N{MINUS SIGN}", "-")
    plain = re.sub(r"(/| per )ch(annel)?\b", "", plain).replace(" per ", "/")
    return re.sub(r"[\s()\[\]]|\.$", "", plain)


def is_unit(text: str) -> bool:
    """Whether this is a known unit of anything: time, rate, speed or signal."""
    return spelling(text) in UNITS or bool(_SIGNAL_UNIT.fullmatch(spelling(text)))


def split_unit(heading: str) -> tuple[str, str]:
    """`Time (ms)`, `Time [ms]`, `time_ms` and `t/ms` as a bare lower-case name and a unit."""
    name, unit = heading.strip().replace("\uff08", "(").replace("\uff09", ")"), ""
    if bracketed := _BRACKETED.fullmatch(name):
        name, unit = bracketed.groups()
    elif (suffixed := _SUFFIXED.fullmatch(name)) and _is_suffix(*suffixed.groups()):
        name, unit = suffixed.groups()
    return re.sub(r"[\W_]", "", name.casefold()), unit.strip()


def _is_suffix(name: str, unit: str) -> bool:
    """Most single letters name a direction or a channel: `acc_h`, `ch_g`."""
    if unit in ("g", "mg"):
        return bool(re.match("acc|vib", name, re.IGNORECASE))
    return spelling(unit) in UNITS - set("hdkm")


def believed(rate: float, source: str, slack: float = RATE_TOLERANCE, *, unit: bool) -> Timing:
    """The timing at `rate`, unless no vibration recorder has it. `unit` says one was stated."""
    lowest, highest = RECORDED_RATES if unit else RATES_WITHOUT_UNIT
    if lowest * (1 - slack) <= rate <= highest * (1 + slack):
        whole = isclose(rate, round(rate), rel_tol=1e-7)
        return Timing(float(round(rate)) if whole else rate, source, slack)
    if unit:
        doubt = f"{source} gives {rate:g} Hz, which is no vibration recorder's rate."
        return Timing(doubt=doubt, uneven=True)
    return Timing(doubt=f"{source} names no unit, and {rate:g} Hz is no vibration recorder's rate.")


def from_rate(rate: float, unit: str, source: str) -> Timing:
    """The timing of a rate in `unit`, which is Hz if none is named."""
    if unit and spelling(unit) not in HERTZ:
        return Timing(doubt=f"{source} is in {unit!r}, which is no known unit of rate.")
    return believed(rate * HERTZ.get(spelling(unit), 1), source, unit=bool(unit))


def from_step(step: float, unit: str, source: str, slack: float = RATE_TOLERANCE) -> Timing:
    """The timing of samples that lie `step` apart in `unit`, which is seconds if none is named."""
    if unit and spelling(unit) not in SECONDS:
        return Timing(doubt=f"{source} is in {unit!r}, which is no known unit of time.")
    rate = 1 / (step * SECONDS.get(spelling(unit), 1))
    # Formats keep a step to six digits, or in single precision.
    if isclose(rate, round(rate), rel_tol=1e-5):
        rate = round(rate)
    return believed(rate, source, slack, unit=bool(unit))
