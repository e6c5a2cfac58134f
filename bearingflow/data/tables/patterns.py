"""Labels and conditions from where a file lies, by a pattern such as `{load}/{label}/*.wav`."""

import re
from functools import lru_cache
from pathlib import PurePath

from bearingflow.data.selection import fold
from bearingflow.data.tables.timestamps import TIME
from bearingflow.errors import BearingflowError

_TEXT = "[^/]+?"
_WILDCARDS = {"**/": "(?:[^/]+/)*", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def match(pattern: str, relative_path: str | PurePath) -> dict[str, str] | None:
    """The text in each `{column}` of `pattern`, or None if the path has another shape.

    `*` and a column stay within one name, `**/` spans any folders, and letter case is ignored.
    Where two columns could share a stretch, the first takes as little as it can, except that
    `{time}` takes a whole date and time where there is one.

    >>> match("{machine}/{label}_{rpm}rpm*.wav", "pump/inner_1480rpm_b.wav")
    {'machine': 'pump', 'label': 'inner', 'rpm': '1480'}
    """
    path = str(relative_path).replace("\\", "/")
    for time in (TIME, _TEXT):
        expression, columns = _compile(pattern, time)
        if found := expression.fullmatch(path):
            return dict(zip(columns, found.groups(), strict=True))
    return None


@lru_cache
def _compile(pattern: str, time: str) -> tuple[re.Pattern[str], list[str]]:
    expression = ""
    columns: list[str] = []
    shape = pattern.strip().replace("\\", "/").removeprefix("./")
    for part in re.split(r"(\{[^{}/]*\}|\*\*/|\*\*|\*|\?)", shape):
        if part[:1] + part[-1:] == "{}" and (name := fold(part[1:-1])):
            if name in [*columns, "path"]:
                raise BearingflowError(f"The pattern {pattern!r} gives {name!r} a second value.")
            columns.append(name)
            expression += f"({time if name == 'time' else _TEXT})"
        elif "{" in part or "}" in part:
            raise BearingflowError(
                f"The pattern {pattern!r} has braces that hold no column's name. "
                "Write it like '{load}/{label}/*.wav'."
            )
        else:
            expression += _WILDCARDS.get(part, re.escape(part))
    return re.compile(expression, re.IGNORECASE), columns
