"""Dates and times as recorders spell them in the names of files."""

import re
from datetime import UTC, datetime, timedelta, timezone

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]*"
_YEAR = r"(?P<year>(?:19[7-9]|20\d)\d)"
_DATES = (
    rf"{_YEAR}[-_./ ](?P<month>\d\d?)[-_./ ](?P<day>\d\d?)",
    rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)",
    rf"(?P<day>\d\d?)[-_. ]?(?P<month>{_MONTH})[-_. ]?{_YEAR}",
    rf"(?P<month>{_MONTH})[-_. ]?(?P<day>\d\d?),?[-_. ]{_YEAR}",
    # Only with dots is the day always first. 01-03-2026 may be January or March.
    rf"(?P<day>\d\d?)\.(?P<month>\d\d?)\.{_YEAR}",
)
_CLOCK = (
    r"(?:[-T_./ ]{0,3}(?P<hour>\d\d|\d(?=[:h]))"
    r"(?:[-:_.h ]?(?P<minute>\d\d)(?:[-:_.m ]?(?P<second>\d\d)(?P<fraction>[.,]\d+)?)?)?[hms]?"
    r" ?(?P<half>[ap]m)?(?: ?(?:Z|UTC)|(?P<sign>[+-])(?P<hours>\d\d):?(?P<minutes>\d\d))?)?"
)
_SPELLINGS = [date + _CLOCK for date in _DATES]
_UNIX = r"[12]\d{9}(?:\d{3}|\.\d+)?"

# Whatever `parse_time` reads, without groups, to find a time inside a longer name.
TIME = "|".join(re.sub(r"\?P<\w+>", "?:", each) for each in _SPELLINGS) + f"|{_UNIX}"


def parse_time(text: str) -> datetime | None:
    """The moment that `text` spells, in UTC unless it names a zone; None if it spells none.

    >>> parse_time("2026-03-01T060000").isoformat()
    '2026-03-01T06:00:00+00:00'
    >>> parse_time("1 March 2026 6:00") == parse_time("01.03.2026_06-00")
    True
    """
    text = text.strip()
    for spelling in _SPELLINGS:
        if found := re.fullmatch(spelling, text, re.IGNORECASE):
            try:
                return _moment(found.groupdict(""))
            except ValueError:
                continue
    if re.fullmatch(_UNIX, text):
        milliseconds = len(text) == 13 and text.isdecimal()
        return datetime.fromtimestamp(float(text) / (1000 if milliseconds else 1), UTC)
    return None


def _moment(parts: dict[str, str]) -> datetime:
    month, half = parts.pop("month").lower(), parts.pop("half").lower()
    fraction = float(parts.pop("fraction").replace(",", ".") or 0)
    sign = -1 if parts.pop("sign") == "-" else 1
    number = {name: int(text or 0) for name, text in parts.items()}
    zone = timezone(sign * timedelta(hours=number.pop("hours"), minutes=number.pop("minutes")))
    if half:
        number["hour"] = number["hour"] % 12 + 12 * (half == "pm")
    number["month"] = int(month) if month.isdecimal() else _MONTHS.index(month[:3]) + 1
    return datetime(**number, tzinfo=zone) + timedelta(seconds=fraction)
