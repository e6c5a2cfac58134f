"""Telling within seconds that a server is away. The tools' own clients retry for minutes."""

import re
import ssl
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.request import urlopen

from bearingflow.errors import BearingflowError

PATIENCE_SECONDS = 10


class Unreachable(BearingflowError):
    """A failure that may pass by itself, so that an unattended run tries again."""


def public(text: str) -> str:
    """The text without the user names and passwords of its URLs."""
    return re.sub(r"://[^/\s]*@", "://", text)


def require(name: str, url: str) -> None:
    """Any answer will do: credentials and certificates are for the real client to settle."""
    try:
        urlopen(f"{public(url).rstrip('/')}/health", timeout=PATIENCE_SECONDS).close()
    except HTTPError as answer:
        answer.close()
    except (OSError, HTTPException, ValueError) as error:
        cause = getattr(error, "reason", error)
        if not isinstance(cause, ssl.SSLError):
            cause = getattr(cause, "strerror", None) or cause
            raise Unreachable(f"{name} at {public(url)} does not answer: {cause}.") from None
