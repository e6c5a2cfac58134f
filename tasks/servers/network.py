"""Reaching servers: past the proxy where they are local, and telling quickly that one is away."""

import os
import re
import ssl
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.request import getproxies, urlopen

from bearingflow.errors import BearingflowError

PATIENCE_SECONDS = 10  # the tools' own clients retry for minutes
LOCAL_HOSTS = ("127.0.0.1", "localhost", "::1")


class Unreachable(BearingflowError):
    """A failure that may pass by itself, so that an unattended run tries again."""


def public(text: str) -> str:
    """The text without the user names and passwords of its URLs."""
    return re.sub(r"://[^/\s]*@", "://", text)


def keep_loopback_off_the_proxy() -> None:
    """Add this machine to `NO_PROXY`, which every client and child process obeys.

    On Windows and macOS that variable hides the system's proxy settings from Python, so those are
    put into the environment too.
    """
    proxies = getproxies()
    exempt = [host.strip() for host in proxies.pop("no", "").split(",") if host.strip()]
    if proxies and exempt != ["*"]:
        if not any(name.lower().endswith("_proxy") for name in os.environ):
            os.environ.update({f"{scheme}_proxy": url for scheme, url in proxies.items()})
        hosts = ",".join(dict.fromkeys([*exempt, *LOCAL_HOSTS]))
        os.environ.update(no_proxy=hosts, NO_PROXY=hosts)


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
