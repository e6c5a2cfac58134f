"""The one exception that a user's mistake raises, and the wording that its messages share."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches

LISTED = 20


class BearingflowError(Exception):
    """A problem that the user can fix. The message names the file, row or setting.

    Attributes:
        problems: Each problem by itself, where several were found at once.

    Example:
        >>> try:
        ...     bf.load("data")
        ... except bf.BearingflowError as error:
        ...     print(error)
        data: no such file or folder.
    """

    problems: Sequence[str] = ()


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else lists them."""
    names = {str(option).casefold(): str(option) for option in known}
    if nearest := get_close_matches(name.casefold(), names, n=1):
        return f"Did you mean {names[nearest[0]]!r}?"
    listed = ", ".join(list(names.values())[:LISTED]) + (", ..." if len(names) > LISTED else "")
    return f"Choose from: {listed}." if names else "There are none to choose from."


def refuse(problems: Sequence[str]) -> None:
    """Raise every problem at once, so that one round of corrections is enough."""
    if problems:
        heading = [f"{len(problems)} problems:"] if len(problems) > 1 else []
        error = BearingflowError("\n  ".join([*heading, *problems]))
        error.problems = problems
        raise error


@contextmanager
def collecting(problems: list[str]) -> Iterator[None]:
    """Add what the block raises to `problems`, and go on."""
    try:
        yield
    except BearingflowError as error:
        problems += error.problems or [str(error)]
