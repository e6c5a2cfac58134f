"""Writing files whole or not at all, and checking the version of those that are read back."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

from bearingflow.errors import BearingflowError


@contextmanager
def replacing(file: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `file` if the block ends without an error.

    A crash or a full disk leaves the old file.
    """
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".{file.name[:40]}.{uuid4().hex[:12]}.partial")
    try:
        yield draft
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def write_text(file: Path, text: str) -> None:
    with replacing(file) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")


def write_json(file: Path, content: Any) -> None:
    write_text(file, json.dumps(content, indent=1, ensure_ascii=False) + "\n")


def read_json(file: Path) -> Any:
    return json.loads(file.read_bytes())


def check_format(stored: int, known: int, what: object) -> None:
    """Refuse what a later release wrote, since it may mean something else by the same names."""
    if stored > known:
        raise BearingflowError(f"{what} was written by a newer bearingflow. Upgrade to read it.")


def read_versioned(file: Path, known: int) -> Any:
    """A JSON object whose `format` is at most `known`."""
    content = read_json(file)
    check_format(content["format"], known, file)
    return content
