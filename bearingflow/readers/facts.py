"""The rate, speed and unit that a header or a variable states, under their many names."""

import re
from collections.abc import Iterable
from dataclasses import replace
from decimal import Decimal
from math import inf, isclose
from typing import Any

from numpy.typing import NDArray

from bearingflow.data.numerals import lone_number
from bearingflow.data.selection import fold
from bearingflow.errors import BearingflowError
from bearingflow.readers.channel import SPECTRUM, Channel, Timing
from bearingflow.signals.preprocessing import RATE_TOLERANCE

Fact = tuple[str, str | float]

# Below this, a number with no unit or a vague name is more likely not a sampling rate in Hz.
LOWEST_RATE = 100
SECONDS = {
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], 1.0),
    **dict.fromkeys(["ms", "msec", "millis", "milliseconds"], 1e-3),
    **dict.fromkeys(["us", "\N{GREEK SMALL LETTER MU}s", "usec", "micros", "microseconds"], 1e-6),
    **dict.fromkeys(["ns", "nanoseconds"], 1e-9),
    "min": 60.0,
}
HERTZ = {"hz": 1.0, "s/s": 1.0, "sps": 1.0, "samples/s": 1.0, "khz": 1e3, "ks/s": 1e3, "mhz": 1e6}
_PER_MINUTE = {"rpm", "1/min", "r/min", "u/min"}
UNITS = SECONDS.keys() | HERTZ.keys() | _PER_MINUTE

_WIDE_BRACKETS = str.maketrans("\uff08\uff09", "()")
_KINDS = {
    "rate": r"fs|sr|srate|fsamp(le)?|sampl(e|ing)(rate|freq(uency)?)"
    r"|abtast(rate|frequenz)|采样频?率",
    "vague rate": r"rate",
    "step": r"dt|delta(t|x|time)|(sampl(e|ing)|time)(interval|period|step)|(wf|x)increment",
    "rpm": r"(x\d+|shaft|motor)?rpm|nicmspeed",
    "speed": r"(shaft|motor|rotation(al)?|running)?speed|drehzahl",
    "unit": r"units?|unitstring|yunit(label)?",
    "axis": r"xdimension|wfxname",
}
_KIND = re.compile("|".join(f"(?P<k{n}>{names})" for n, names in enumerate(_KINDS.values())))
# A rounded step of 0.000020 s may well be 1 / 51,200; one of 0.0001 s is not 1 / 12,000.
_MOST_ROUNDING = 0.03


def split_unit(heading: str) -> tuple[str, str]:
    """`Time (ms)`, `Time [ms]`, `time_ms` and `t/ms` as a bare lower-case name and a unit."""
    name, unit = heading.strip().translate(_WIDE_BRACKETS), ""
    if bracketed := re.fullmatch(r"(.*?)[(\[]([^()\[\]]*)[)\]]\W*", name):
        name, unit = bracketed.groups()
    elif (tail := re.fullmatch(r"(.+?)(?: in)?[ _/]+([^\W_]+)", name)) and fold(tail[2]) in UNITS:
        name, unit = tail.groups()
    return re.sub(r"[\W_]", "", name.casefold()), unit.strip()


def kind_of(heading: str) -> str:
    """What a value under this heading states: `rate`, `step`, `rpm` and so on, or nothing."""
    name, unit = split_unit(heading)
    if fold(unit) in _PER_MINUTE and name in ("", "n", "shaft", "motor"):
        return "rpm"
    found = _KIND.fullmatch(name)
    return list(_KINDS)[int(str(found.lastgroup)[1:])] if found else ""


def described(name: str, samples: NDArray[Any], facts: Iterable[Fact]) -> Channel:
    """A channel with what `facts` say of it. Of two speeds or units, the first counts."""
    channel = Channel(name, samples)
    timings: dict[str, list[Timing]] = {"rate": [], "step": [], "vague rate": []}
    for heading, value in facts:
        kind = kind_of(heading)
        if kind == "axis" and fold(value).startswith("freq"):
            raise BearingflowError(SPECTRUM)
        if kind == "unit" and isinstance(value, str):
            channel = replace(channel, unit=channel.unit or value.strip())
        elif kind in timings:
            timings[kind] += _timing(kind, heading, value)
        elif kind in ("rpm", "speed"):
            channel = replace(channel, rpm=channel.rpm or _rpm(kind, heading, value))
    stated = timings["rate"] + timings["step"] or timings["vague rate"]
    return replace(channel, timing=agreed(stated), unit=channel.unit or split_unit(name)[1])


def agreed(timings: list[Timing]) -> Timing:
    """The most precise of several statements of the rate, unless they contradict each other."""
    if uneven := [timing for timing in timings if timing.uneven]:
        return uneven[0]
    rated = sorted((timing for timing in timings if timing.rate), key=lambda timing: timing.slack)
    for other in rated[1:]:
        if not other.allows(rated[0].rate or 0):
            both = " and ".join(f"{t.rate:g} Hz by {t.source}" for t in (rated[0], other))
            return Timing(doubt=f"states two rates: {both}.", uneven=True)
    return (rated or timings[::-1] or [Timing()])[0]


def from_step(seconds: float, source: str, slack: float = RATE_TOLERANCE) -> Timing:
    """The timing of samples that lie `seconds` apart."""
    rate = 1 / seconds
    return Timing(
        float(round(rate)) if isclose(rate, round(rate), rel_tol=1e-5) else rate, source, slack
    )


def _quantity(heading: str, value: str | float) -> tuple[float | None, str, str]:
    """A positive number or None, its digits as written, and its unit."""
    unit = fold(split_unit(heading)[1])
    if not isinstance(value, str):
        return (float(value) if 0 < value < inf else None), "", unit
    found = re.fullmatch(r"\s*(\d[\d.,'\s]*(?:[eE][+-]?\d+)?)\s*(\S*)\s*", value)
    if not found:
        return None, "", unit
    digits, unit = found[1].strip(), fold(found[2]) or unit
    amount = lone_number(digits, thousands=kind_of(heading) != "step" and HERTZ.get(unit, 1) == 1)
    return (amount if amount and amount < inf else None), digits, unit


def _timing(kind: str, heading: str, value: str | float) -> list[Timing]:
    source = f"its {heading.strip()!r}"
    try:
        amount, digits, unit = _quantity(heading, value)
    except BearingflowError as ambiguity:
        return [Timing(doubt=f"{source} of {ambiguity}")]
    scale = (SECONDS if kind == "step" else HERTZ).get(unit) if unit else 1
    if not amount or not scale:
        return []
    if kind != "step":
        believable = kind == "rate" or amount * scale >= LOWEST_RATE
        return [Timing(amount * scale, source)] if believable else []
    rounding = 0.0
    if re.fullmatch(r"\d+[.,]\d+([eE].*)?", digits):
        rounding = 0.5 * 10 ** int(Decimal(digits.replace(",", ".")).as_tuple().exponent) / amount
    return [from_step(amount * scale, source, RATE_TOLERANCE + min(rounding, _MOST_ROUNDING))]


def _rpm(kind: str, heading: str, value: str | float) -> float | None:
    try:
        amount, _, unit = _quantity(heading, value)
    except BearingflowError:
        return None
    if amount and unit == "hz":
        return amount * 60
    return amount if kind == "rpm" or unit in _PER_MINUTE else None
