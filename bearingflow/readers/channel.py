"""What every reader returns, and the limits that all of them keep."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, TypeVar

from numpy.typing import NDArray

from bearingflow.errors import BearingflowError
from bearingflow.signals.preprocessing import RATE_TOLERANCE

T = TypeVar("T")

MAX_BYTES = 4 * 10**9
MAX_CHANNELS = 1024
MAX_SAMPLES = 500_000_000

# Beside the longest block of numbers, one under this many samples, or under this share of its
# length, is a list of settings, events or statistics.
SHORT = 32
SHORT_SHARE = 0.1


@dataclass(frozen=True)
class Timing:
    """The rate in Hz that `source` states, give or take the share `slack`.

    `doubt` says why there is none. `uneven` means that no single rate would be right.
    """

    rate: float | None = None
    source: str = "the file"
    slack: float = RATE_TOLERANCE
    doubt: str = "states no sampling rate."
    uneven: bool = False

    def allows(self, rate: float) -> bool:
        return self.rate is None or abs(rate / self.rate - 1) <= self.slack


# The timing of values that run along frequency. No reader returns a channel that has it.
SPECTRUM = Timing(doubt="holds a spectrum, not a waveform. Export the time signal.", uneven=True)


@dataclass(frozen=True, eq=False)
class Channel:
    """One signal of a file. The `usual` one is read when the user names none.

    `speeds` are the file's columns of shaft speed, with a value for each of these samples. Their
    unit is "rpm", or empty where the file states none. `time` is the start of the recording, and
    `sheet` the workbook's sheet that holds it.
    """

    name: str
    samples: NDArray[Any] = field(repr=False)
    timing: Timing = Timing()
    unit: str = ""
    rpm: float | None = None
    usual: bool = False
    speeds: tuple["Channel", ...] = field(default=(), repr=False)
    time: datetime | None = None
    sheet: str = ""


def long_enough(items: Iterable[T], length: Callable[[T], int]) -> list[T]:
    """The items that are not `SHORT`, or the longest ones if all are."""
    items = list(items)
    least = min(SHORT, max(map(length, items), default=0))
    return [item for item in items if length(item) >= least]


def cut_off(found: int, stated: int, what: str) -> BearingflowError:
    return BearingflowError(f"is cut off: it holds {found:,} of {stated:,} {what}.")


def check_size(*, channels: int = 0, samples: int = 0, size: int = 0) -> None:
    """Refuse a file past a limit. Readers call this on a header's figures, before the data."""
    for count, limit, what in (
        (size, MAX_BYTES, "bytes"),
        (channels, MAX_CHANNELS, "channels"),
        (samples, MAX_SAMPLES, "samples"),
    ):
        if count > limit:
            raise BearingflowError(
                f"holds {count:,} {what}; the limit is {limit:,}. Export a part of it."
            )
