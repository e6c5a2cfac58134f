"""The rate, speed, unit and time that a header or a variable states, under their many names."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from functools import lru_cache
from math import inf
from typing import Any

from numpy.typing import NDArray

from bearingflow.data.tables.numerals import lone_number
from bearingflow.data.tables.timestamps import parse_time
from bearingflow.errors import BearingflowError
from bearingflow.readers import units
from bearingflow.readers.channel import SPECTRUM, Channel, Timing
from bearingflow.readers.units import spelling, split_unit
from bearingflow.signals.preprocessing import RATE_TOLERANCE

Fact = tuple[str, str | float]

_SAMPLING = r"sampl(e|ing)(rate|freq(uency)?)"
# A vague name may mean something else, and counts only where it gives a believable rate.
_KINDS = {
    "rate": rf"fs|sr|srate|fsamp(le)?|{_SAMPLING}|samplespersec(ond)?|abtast(rate|frequenz)"
    r"|fréquencedéchantillonnage|frecuenciademuestreo|采样频?率|サンプリング周波数",
    "vague rate": rf"(?!max|min).*{_SAMPLING}|((output)?data|scan|acq(uisition)?|record(ing)?)?rate"
    r"|odr",
    "step": r"dt|delta(t|x|time)|(sampl(e|ing)|time)(interval|period|step|increment)|xdelta"
    r"|(wf|x)incr(ement)?|tinterval|abtastintervall|采样间隔",
    "vague step": r"increment|interval|sampl(e|ing)time|ts",
    "rpm": r"(x\d+|shaft|motor)?rpm|nicmspeed",
    "speed": r"(shaft|motor|rotor|rotation(al)?|rotating|running)?speed|drehzahl|转速",
    "unit": r"(y|vertical|engineering)?units?(label|string)?|einheit|单位",
    "start": r"(wf)?start(date)?time|dateandtime",
    "axis": r"xdimension|wfxname|domain",
    "axis unit": r"(wfx|x|xaxis|horizontal)units?(label|string)?",
}
_QUANTITY = re.compile(r"\s*\+?(\d+(?:[.,]\d+|['\s]\d{3})*\.?(?:[eE][+-]?\d+)?)\s*(.*?)\s*")
# A rounded step of 0.000020 s may well be 1 / 51,200; one of 0.0001 s is not 1 / 12,000.
_MOST_ROUNDING = 0.03


@lru_cache(maxsize=4096)
def kind_of(heading: str) -> str:
    """What a value under this heading states: `rate`, `step`, `rpm` and so on, or nothing."""
    name, unit = split_unit(heading)
    if spelling(unit) in units.PER_MINUTE and name in ("", "n", "shaft", "motor"):
        return "rpm"
    if re.fullmatch(r"(?i)(?!max|min)\w+_fs|fs_\w+", heading) and name != "fs":
        return "vague rate"
    return next((kind for kind, names in _KINDS.items() if re.fullmatch(names, name)), "")


def is_frequency(text: str) -> bool:
    """Whether a heading, a unit or an axis's name is that of a spectrum's abscissa."""
    name, unit = split_unit(text)
    named = re.search("fr[eé][qc]|频率|周波数", name)
    return bool(named) or name in units.FREQUENCIES or spelling(unit) in units.FREQUENCIES


def described(name: str, samples: NDArray[Any], facts: Iterable[Fact]) -> Channel:
    """A channel with what `facts` say of it. Of two speeds or units, the first counts."""
    stated: dict[str, list[Fact]] = defaultdict(list)
    for fact in facts:
        stated[kind_of(fact[0])].append(fact)
    speeds = (_rpm(*fact) for fact in stated["rpm"] + stated["speed"])
    # Brackets hold other things too, as in `Force (Trigger)`.
    own = split_unit(name)[1]
    unit = own if units.is_unit(own) else _first_text(stated["unit"]) or own
    rpm = next(filter(None, speeds), None)
    start = first_moment(str(value) for _, value in stated["start"])
    return Channel(name, samples, _timing(stated), unit, rpm, time=start)


def first_moment(texts: Iterable[str]) -> datetime | None:
    """The first of these that is a date with a time of day. An unset clock says 1904 or 1970."""
    moments = (parse_time(text) for text in texts if ":" in text)
    return next((moment for moment in moments if moment and moment.year > 1980), None)


def scalars(properties: Mapping[str, Any]) -> list[Fact]:
    """Those of a format's properties that are a text or a number."""
    return [(name, v) for name, v in properties.items() if isinstance(v, str | int | float)]


def agreed(timings: Sequence[Timing]) -> Timing:
    """The most precise of several statements of the rate, unless they contradict each other."""
    if uneven := [timing for timing in timings if timing.uneven]:
        return SPECTRUM if SPECTRUM in uneven else uneven[0]
    rated = sorted((timing for timing in timings if timing.rate), key=lambda timing: timing.slack)
    for other in rated[1:]:
        if not other.allows(rated[0].rate or 0):
            both = " and ".join(f"{t.rate:g} Hz by {t.source}" for t in (rated[0], other))
            return Timing(doubt=f"states two rates: {both}.", uneven=True)
    doubts = [timing for timing in timings if timing != Timing()]
    return (rated or doubts or [Timing()])[0]


def _first_text(facts: Sequence[Fact]) -> str:
    texts = (value.strip() for _, value in facts if isinstance(value, str))
    return next((text for text in texts if text and not text.isdigit()), "")


def _timing(stated: dict[str, list[Fact]]) -> Timing:
    axis_unit = _first_text(stated["axis unit"])
    if is_frequency(axis_unit) or is_frequency(_first_text(stated["axis"])):
        return SPECTRUM

    def timings(*kinds: str) -> list[Timing]:
        return [_timing_of(*fact, axis_unit) for kind in kinds for fact in stated[kind]]

    plain = agreed(timings("rate", "step"))
    if plain != Timing():
        return plain
    return agreed([timing for timing in timings("vague rate", "vague step") if timing.rate])


def _timing_of(heading: str, value: str | float, axis_unit: str) -> Timing:
    source = f"its {heading.strip()!r}"
    try:
        amount, digits, unit = _quantity(heading, value)
    except BearingflowError as ambiguity:
        return Timing(doubt=f"{source} of {ambiguity}")
    if not amount:
        return Timing()
    if kind_of(heading).endswith("rate"):
        return units.from_rate(amount, unit, source)
    if is_frequency(unit):
        return SPECTRUM
    rounding = 0.0
    if re.fullmatch(r"\d+[.,]\d+([eE].*)?", digits):
        last_digit = 10.0 ** int(Decimal(digits.replace(",", ".")).as_tuple().exponent)
        rounding = min(last_digit / 2 / amount, _MOST_ROUNDING)
    return units.from_step(amount, unit or axis_unit, source, RATE_TOLERANCE + rounding)


def _rpm(heading: str, value: str | float) -> float | None:
    with suppress(BearingflowError):
        amount, _, unit = _quantity(heading, value)
        factor = units.RPM.get(spelling(unit)) if unit else kind_of(heading) == "rpm"
        return amount * factor if amount and factor else None
    return None


def _quantity(heading: str, value: str | float) -> tuple[float | None, str, str]:
    """A positive number or None, its digits as written, and its own unit or the heading's."""
    unit = split_unit(heading)[1]
    if not isinstance(value, str):
        return (float(value) if 0 < value < inf else None), "", unit
    if not (found := _QUANTITY.fullmatch(value)):
        return None, "", unit
    digits, unit = found[1], found[2] or unit
    # Neither a step nor a rate in kHz runs into the thousands.
    large = not kind_of(heading).endswith("step") and units.HERTZ.get(spelling(unit), 1) == 1
    amount = lone_number(digits, thousands=large)
    return (amount if amount and amount < inf else None), digits, unit
