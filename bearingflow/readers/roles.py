"""What a column is: a signal, or a clock, a counter, a speed or a spectrum's axis."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bearingflow.readers.channel import Channel
from bearingflow.readers.facts import is_frequency, kind_of
from bearingflow.readers.units import PER_MINUTE, RPM, SECONDS, spelling, split_unit

_TIME = re.compile(
    r"t|(date|rel(ative)?|abs(olute)?|elapsed|sample|unix|epoch|utc|gps)?time(stamp)?s?"
    r"|(seconds|time)?elapsed|epoch|xvalue|(uhr)?zeit(stempel)?|temps|tiempo|tempo|时间戳?|時間"
)
_INDEX = re.compile(
    r"index|idx|indexlevel0|unnamed0|seq(uence)?|row|(sample|packet|frame|scan)"
    r"(index|number|no|id|count(er)?)|year|month|day|date|hours?|minutes?|序号"
)
_NOTES = re.compile(r"(comment|note|remark|annotation|kommentar)s?|备注")
_TIMELIKE = re.compile(r"\b(t|ts|x)\d*\b|time|sec|clock|unix|epoch|zeit")
# A run this long that never falls is no vibration.
_RISING = 16
_LOOKED_AT = 10_000


def is_time(heading: str) -> bool:
    name, _ = split_unit(heading)
    # A lone `s` or `h` may be a signal, and `min` a statistic.
    return bool(_TIME.fullmatch(name)) or (name != "s" and SECONDS.get(name, 60) <= 1)


def is_index(heading: str) -> bool:
    return bool(_INDEX.fullmatch(split_unit(heading)[0]))


def is_note(heading: str) -> bool:
    return bool(_NOTES.fullmatch(split_unit(heading)[0]))


def words(name: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", name.casefold()))


def own_name(column: Channel) -> str:
    """A struct's field or a group's channel, without the names above it."""
    return re.sub(r"^(\w+\.)+(?=[^\W\d])", "", column.name)


def role_of(column: Channel, unit: str, *, alone: bool) -> str:
    """What the column is, by its name if that tells, else by whether it only rises."""
    heading, samples = own_name(column), column.samples
    name, _ = split_unit(heading)
    kind = kind_of(heading)
    # `T` may as well be a temperature or a torque.
    if samples.dtype.kind in "mM" or (is_time(heading) and (name != "t" or _rises(samples))):
        return "time"
    if is_index(heading) or is_note(heading):
        return "index"
    if alone:
        return "signal"
    if kind.endswith("rate") and samples[0] == samples[-1]:
        return "rate"
    if spelling(unit) in PER_MINUTE and not is_frequency(name):
        return "speed"
    if kind in ("rpm", "speed") and spelling(unit) in ("", *RPM):
        return "pulses" if not unit and _swings(samples, kind) else "speed"
    if len(samples) < _RISING or not (_rises(samples) or _counts(samples)):
        return "signal"
    if is_frequency(heading) or is_frequency(unit) or name == "f":
        return "frequency"
    if spelling(unit) in SECONDS:
        return "time"
    unnamed = re.fullmatch(r"\d*|.*:\d+", column.name)
    timelike = unnamed or _TIMELIKE.search(column.name.casefold().replace("_", " "))
    return "time" if timelike and not _counts(samples) else "index"


def _rises(samples: NDArray[Any]) -> bool:
    """One step back in a hundred leaves it a clock, and one step up alone makes it a trigger."""
    for part in (samples[:_LOOKED_AT], samples[:: len(samples) // _LOOKED_AT + 1]):
        falls, rises = int(np.sum(part[1:] < part[:-1])), int(np.sum(part[1:] > part[:-1]))
        if falls > max(rises // 100, rises > _RISING):
            return False
    return rises > 1


def _counts(samples: NDArray[Any]) -> bool:
    """Whether it goes up by one, but for where a counter of a few bits turns over."""
    steps = np.diff(samples[:_LOOKED_AT].astype(np.float64))
    others = steps[steps != 1]
    return len(others) <= len(steps) // 100 or bool(np.isin(1 - others, (16, 32, 64)).all())


def _swings(samples: NDArray[Any], kind: str) -> bool:
    """Whether it goes to and fro between about zero and its peak, as no shaft's speed does."""
    part = samples[: 10 * _LOOKED_AT].astype(np.float64)
    low, high = part.min(), part.max()
    crossings = np.count_nonzero(np.diff(part > (low + high) / 2))
    # A stopped machine's `rpm` flickers about zero, but unlike pulses it keeps to the middle.
    middling = np.mean(np.abs(part - (low + high) / 2) < (high - low) / 4) > 0.4
    return bool(crossings >= 8 and low < high / 2 and not (middling and kind == "rpm"))
