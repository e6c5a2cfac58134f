"""The folder into which recorders drop their files. Nothing in it is ever changed."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from hashlib import file_digest, sha256
from pathlib import Path
from typing import NamedTuple

import psutil

from bearingflow.data.selection import fold
from bearingflow.data.tables.nameplate import Row
from bearingflow.data.tables.patterns import match
from bearingflow.data.tables.timestamps import parse_time
from bearingflow.errors import BearingflowError
from bearingflow.readers import split_files, why_not
from bearingflow.tasks.monitoring.history import History
from bearingflow.tasks.monitoring.machines import Plant
from bearingflow.text import printable

PASSED_OVER = "passed over"


class Arrival(NamedTuple):
    """A complete file that is new or changed, or whose machine's rows have changed.

    `name` is its path from the inbox, and `columns` are what the pattern found in that. `stamp`
    holds its size and times, and `terms` is a hash of the pattern and rows by which it is read.
    """

    file: Path
    name: str
    columns: Row
    modified: float
    stamp: str
    terms: str
    digest: str

    @property
    def stated(self) -> float | None:
        """The time in its path."""
        found = parse_time(self.columns["time"]) if "time" in self.columns else None
        return found.timestamp() if found else None

    def key(self, point: str = "", *, failed: bool = False) -> str:
        """A reading's key. A failure's includes the terms, so that new ones bring a new try."""
        return key_of(self.name, self.digest, point, self.terms if failed else "")


def key_of(name: str, digest: str, point: str, terms: str = "") -> str:
    parts = [name, digest, *filter(None, [fold(point), terms])]
    # The letter keeps a spreadsheet from taking it for a number.
    return "k" + sha256(repr(parts).encode()).hexdigest()[:20]


def check(plant: Plant) -> None:
    """Refuse a pattern that names no machine, and an inbox that is not there."""
    pattern = plant.watch.pattern
    match(pattern, "")  # which refuses a malformed pattern
    if "{machine}" not in pattern.casefold().replace(" ", ""):
        raise BearingflowError(
            f"The pattern {pattern!r} lacks {{machine}}, as in '{{machine}}/*.wav'."
        )
    if not plant.inbox.is_dir():
        raise BearingflowError(f"The inbox {plant.inbox} is not a folder.")


def arrivals(plant: Plant, history: History) -> list[Arrival]:
    """The files to look at. Those that can never be read are noted under `PASSED_OVER`."""
    check(plant)
    listed = history.db.execute("SELECT name, stamp, digest FROM files")
    seen = {name: (stamp, digest) for name, stamp, digest in listed}
    terms_of, busy = _terms(plant), cache(lambda: set(_being_written()))
    found, strays, start = [], [], len(str(plant.inbox)) + 1
    known, others = split_files(plant.inbox)
    for file in known:
        path = str(file)[start:].replace(os.sep, "/")
        name = printable(path)  # which also mends a name that is not UTF-8
        if (columns := plant.columns(path)) is None:
            strays.append(name)
            continue
        before, digest = seen.pop(name, ("", ""))
        with suppress(FileNotFoundError):
            stat = file.stat()
            stamp, terms = _stamp(stat), terms_of(columns["machine"])
            if before == stamp + terms and digest:
                continue
            if _age(stat) < plant.watch.settle_seconds or file.resolve() in busy():
                continue
            digest = digest if before.startswith(stamp) and digest else digest_of(file)
            found.append(Arrival(file, name, columns, stat.st_mtime, stamp, terms, digest))
    history.db.executemany("DELETE FROM files WHERE name = ?", [(name,) for name in seen])
    history.remember(PASSED_OVER, _passed_over(plant, strays, others))
    return found


def _passed_over(plant: Plant, strays: list[str], others: list[Path]) -> list[str]:
    notes = []
    if strays:
        notes.append(f"Not matching {plant.watch.pattern}: {len(strays)}, such as {strays[0]}.")
    if others:
        name = printable(others[0].relative_to(plant.inbox).as_posix())
        notes.append(f"Not read: {len(others)}, such as {name}, which {why_not(others[0])}")
    return notes


def unchanged(arrival: Arrival) -> bool:
    with suppress(FileNotFoundError):
        return _stamp(arrival.file.stat()) == arrival.stamp
    return False


def tick_off(history: History, arrival: Arrival, problem: str | None) -> None:
    """Note that a file has been dealt with, and why it could not be read, if so."""
    machine, stamp = fold(arrival.columns["machine"]), arrival.stamp + arrival.terms
    history.db.execute(
        "REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?)",
        (arrival.name, stamp, arrival.digest, machine, arrival.modified, problem),
    )


def digest_of(file: Path) -> str:
    """Nothing for a file that cannot be opened. Reading it will say why, and it is tried again."""
    with suppress(OSError), file.open("rb") as stream:
        return file_digest(stream, "sha256").hexdigest()
    return ""


def _stamp(stat: os.stat_result) -> str:
    """`st_ctime` is the time of the last change on POSIX, but that of creation on Windows."""
    return f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns} "


def _age(stat: os.stat_result) -> float:
    """Seconds since the file was last touched. A copy may set its time of modification back, and
    a recorder with a wrong clock may set it far ahead."""
    ages = [time.time() - moment for moment in (stat.st_mtime, stat.st_ctime)]
    return max(0, min((age for age in ages if age > -1), default=float("inf")))


def _terms(plant: Plant) -> Callable[[str], str]:
    @cache
    def of(name: str) -> str:
        rows = plant.machine(name).points
        terms = repr([plant.watch.pattern, plant.machines is None, rows, plant.encoding])
        return sha256(terms.encode()).hexdigest()[:12]

    return of


def _being_written() -> Iterator[Path]:
    """A recorder on this machine may pause for longer than files take to settle.

    Only Linux tells in which mode a file is open, so on macOS any open file waits. Windows cannot
    list open files reliably, but there a file that a recorder has locked is simply tried again.
    """
    if psutil.WINDOWS:
        return
    for process in psutil.process_iter(["open_files"]):
        files = process.info["open_files"] or []
        yield from (Path(file.path) for file in files if getattr(file, "mode", "w") != "r")
