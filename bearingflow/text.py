"""Users' text: opening their files, and making their labels and paths fit to show."""

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import webencodings

from bearingflow.errors import BearingflowError

ENCODING = "utf-8-sig"
_FIX = "Set data.encoding in params.yaml, or --encoding, to its own, such as cp1252 or gbk."

# What a terminal obeys, what turns the direction of writing, and bytes that did not decode.
_HIDDEN = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """The text with its control characters spelt out, such as `\\x1b`."""
    return _HIDDEN.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def encoding_of(file: Path, encoding: str) -> str:
    """The encoding that the file's byte-order mark names, or else the given one."""
    try:
        given = webencodings.Encoding(encoding, codecs.lookup(encoding))
    except LookupError:
        raise BearingflowError(f"there is no encoding {encoding!r}. {_FIX}") from None
    with file.open("rb") as stream:
        _, found = webencodings.decode(stream.read(4), given, errors="ignore")
    return str(found.codec_info.name)


@contextmanager
def decoding(encoding: str) -> Iterator[None]:
    """Turn a failure to decode into an error that names the fix."""
    try:
        yield
    except UnicodeError:
        name = "UTF-8" if encoding.startswith("utf-8") else encoding
        raise BearingflowError(f"is not {name} text. {_FIX}") from None


@contextmanager
def opened(file: Path, encoding: str) -> Iterator[TextIO]:
    """The file as text, in `encoding` unless it has a byte-order mark."""
    encoding = encoding_of(file, encoding)
    with file.open(encoding=encoding) as stream, decoding(encoding):
        if stream.read(1) != "\ufeff":
            stream.seek(0)
        yield stream
