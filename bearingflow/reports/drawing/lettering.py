"""How wide a text is in a plot, and where to break it."""

import re
from unicodedata import east_asian_width

from bearingflow.text import printable


def ems(text: str) -> float:
    """A little more than the text's width in a sans-serif font. Only the browser knows it."""
    return sum(map(_em, printable(text)))


def _em(character: str) -> float:
    if character in "MWmw%@" or east_asian_width(character) in "WF":
        return 1.0
    if character in " ijl.,:;'!|":
        return 0.32
    return 0.74 if character.isupper() or not character.isascii() else 0.6


def wrap(text: str, most: float) -> list[str]:
    """Lines of at most `most` ems, broken after a separator where there is one."""
    lines = [""]
    for word in re.split(r"(?<=[ _/,=:-])", text):
        for piece in [word] if ems(word) <= most else word:
            if ems(lines[-1] + piece.rstrip()) > most:
                lines.append("")
            lines[-1] += piece
    return [line.strip() for line in lines]
