"""Units of vibration as files spell them, brought to the three that levels are computed from."""

import re
import unicodedata
from typing import NamedTuple

from bearingflow.errors import BearingflowError

UNITS = ("g", "m/s2", "mm/s")

_METRES = {"m": 1, "cm": 1e-2, "mm": 1e-3, "\u03bcm": 1e-6, "um": 1e-6, "in": 0.0254, "ft": 0.3048}
_PER_SECOND = re.compile(rf"({'|'.join(_METRES)})(?:(/s2|/s/s|s-2)|/s|s-1)")


class Conversion(NamedTuple):
    """One of `UNITS`, and the factor that turns numbers into it."""

    unit: str
    factor: float


_NAMED = {
    "g": Conversion("g", 1),
    "gn": Conversion("g", 1),
    "gs": Conversion("g", 1),
    "mg": Conversion("g", 1e-3),
    "ug": Conversion("g", 1e-6),
    "\u03bcg": Conversion("g", 1e-6),
    "gal": Conversion("m/s2", 1e-2),
    "ips": Conversion("mm/s", 25.4),
}


def conversion(spelling: str) -> Conversion | None:
    """None for what is no acceleration or velocity, such as volts.

    >>> conversion("in/s")
    Conversion(unit='mm/s', factor=25.4)
    """
    text = unicodedata.normalize("NFKC", spelling).lower().replace("\N{MINUS SIGN}", "-")
    text = re.sub(r"[\s*^.·'()\[\]]", "", text).replace("sec", "s").replace("inch", "in")
    if found := _PER_SECOND.fullmatch(text):
        metres = _METRES[found[1]]
        return Conversion("m/s2", metres) if found[2] else Conversion("mm/s", 1000 * metres)
    return _NAMED.get(text)


def checked_unit(unit: str | None) -> str | None:
    """Refuse an unknown unit. A table's is only noted, as it may name a part of the plant."""
    if isinstance(unit, str) and unit and not conversion(unit):
        raise BearingflowError(f"unit must be one of {', '.join(UNITS)}, not {unit[:40]!r}.")
    return unit
