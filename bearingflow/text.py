"""Users' text: opening their files, and making their labels and paths fit to show."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from bearingflow.errors import BearingflowError

ENCODING = "utf-8-sig"


# What a terminal obeys, what turns the direction of writing, and bytes that did not decode.
_HIDDEN = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """The text with its control characters spelt out, such as `\\x1b`."""
    return _HIDDEN.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


@contextmanager
def opened(file: Path, encoding: str) -> Iterator[TextIO]:
    """The file as text. Bytes that `encoding` cannot decode raise an error that names the fix."""
    fix = "Set data.encoding in params.yaml, or --encoding, to its own, such as cp1252 or utf-16."
    try:
        stream = file.open(encoding=encoding)
    except LookupError:
        raise BearingflowError(f"there is no encoding {encoding!r}. {fix}") from None
    with stream:
        try:
            yield stream
        except UnicodeError:
            name = "UTF-8" if encoding == ENCODING else encoding
            raise BearingflowError(f"is not {name} text. {fix}") from None
