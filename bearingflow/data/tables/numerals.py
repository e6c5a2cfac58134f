"""Numbers as people type them: decimal commas, grouped thousands, typographic signs."""

import re
import unicodedata

from bearingflow.errors import BearingflowError

_PLAIN = {mark: re.compile(rf"-?[0-9]+(?:[{mark}][0-9]*)?(?:[eE][+-]?[0-9]+)?") for mark in ".,"}
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}([ ,']\d{3})+(\.\d*)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}([ .']\d{3})+(,\d*)?"),
}
_AMBIGUOUS = re.compile(r"[1-9](\d{0,2},|\d?\.)\d{3}")


def number(text: str, decimal: str = ".") -> float | None:
    """The number that `text` spells with this decimal mark, or None if it spells none."""
    if _PLAIN[decimal].fullmatch(text):  # Nearly every sample is, so this comes first.
        return float(text.replace(decimal, "."))
    text = unicodedata.normalize("NFKC", text).strip().replace("\N{MINUS SIGN}", "-")
    if _GROUPED[decimal].fullmatch(text):
        text = re.sub(rf"[^\d+\-{decimal}]", "", text)
    elif "_" in text or (decimal == "," and "." in text):
        return None
    try:
        return float(text.replace(decimal, "."))
    except ValueError:
        return None


def lone_number(text: str, *, thousands: bool) -> float | None:
    """A number with no neighbours to show its decimal mark.

    `thousands` says that it could well be that large, which leaves `12,000` undecided.
    """
    if thousands and _AMBIGUOUS.fullmatch(text.strip()):
        whole, decimal = re.sub(r"\D", "", text), float(text.replace(",", "."))
        raise BearingflowError(
            f"{text!r} could be {whole} or {decimal:g}. Write it without a thousands separator."
        )
    readings = [value for mark in ".," if (value := number(text, mark)) is not None]
    return min(readings, key=abs, default=None)
