"""Finding a folder's files, and those that a table lists, whichever system it was typed on."""

import os
import posixpath
import re
import unicodedata
from collections import defaultdict, deque
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path

# difflib compares about this many pairs of names in a second.
_COMPARISONS = 20_000


def locate(folder: Path, written: Iterable[str]) -> dict[str, str]:
    """Each path in POSIX form, spelt as the file under `folder` is where there is just one.

    Windows and macOS ignore letter case and how an accent is stored. A path from a drive letter
    leads to the longest end of it that `folder` holds.
    """
    paths = {text: posixpath.normpath(text.strip('"').replace("\\", "/")) for text in written}
    lost = [text for text, path in paths.items() if not is_file(folder, path)]
    present = defaultdict(list)
    for path in walk(folder) if lost else ():
        present[_loosely(path)].append(path)
    for text in lost:
        parts = _loosely(paths[text]).split("/")
        foreign = re.match(r"[A-Za-z]:/|//", paths[text])
        ends = ("/".join(parts[start:]) for start in range(len(parts) if foreign else 1))
        found = next((present[end] for end in ends if end in present), [])
        if len(found) == 1:
            paths[text] = found[0]
    return paths


def missing(folder: Path, paths: Iterable[str]) -> dict[str, str]:
    """A sentence on each path that leads to no file, with the nearest name that is not listed."""
    listed = dict.fromkeys(paths)
    sentences = {path: "no such file." for path in listed if not is_file(folder, path)}
    spare = [path for path in walk(folder) if path not in listed] if sentences else []
    for path in list(sentences)[: _COMPARISONS // (len(spare) + 1) + 1]:
        for nearest in get_close_matches(path, spare, n=1):
            sentences[path] += f" Did you mean {nearest!r}?"
    return sentences


def is_file(folder: Path, path: str) -> bool:
    # Unlike pathlib's, this test answers for a name that is too long.
    return os.path.isfile(folder / path)  # noqa: PTH113


def walk(folder: Path) -> dict[str, bool]:
    """The POSIX path of all that lies in and below `folder`, and whether it is a file to read.

    Hidden folders are left out. Linked ones are followed, after the real ones, and each folder is
    listed once. A link to a folder above is a loop, and is not followed. A folder that cannot be
    listed is itself an entry, as is a link that leads nowhere.
    """
    found: dict[str, bool] = {}
    seen = set(folder.resolve().parents)
    pending = deque([""])
    while pending:
        below = pending.popleft()
        if (real := (folder / below).resolve()) in seen:
            continue
        seen.add(real)
        try:
            entries = sorted(os.scandir(real), key=lambda entry: entry.name)
        except OSError:
            entries = []
            found |= {below.rstrip("/"): False} if below else {}
        for entry in entries:
            path = below + entry.name
            if (kind := _kind(entry)) != "folder":
                found[path] = kind == "file"
            elif entry.name.startswith("."):
                continue
            elif (target := (real / entry.name).resolve()) == real / entry.name:
                pending.appendleft(f"{path}/")
            elif target not in real.parents:
                pending.append(f"{path}/")
    return dict(sorted(found.items()))


def _kind(entry: os.DirEntry[str]) -> str:
    try:
        return "file" if entry.is_file() else "folder" if entry.is_dir() else ""
    except OSError:  # A link that leads to itself.
        return ""


def _loosely(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold()
