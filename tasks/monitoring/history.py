"""The fleet's record, in SQLite: every reading, each point's condition and analysts' judgements.

A point's condition is stored with its readings in one transaction, so a new reading costs the
same after years, and a crash leaves the two in step.
"""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple, Self

from pydantic import TypeAdapter

from bearingflow.data.selection import fold
from bearingflow.errors import BearingflowError
from bearingflow.files import check_format
from bearingflow.tasks.monitoring.readings import FIELDS, Reading
from bearingflow.tasks.monitoring.rule.condition import Condition, Judgement
from bearingflow.tasks.monitoring.rule.symptoms import Limits

FORMAT = 2
FILE = "readings.db"
_EVER = -1e99  # earlier than any time

# Names that end in _id are folded. `number` counts a point's readings in order of time; it is 0
# until the rule has seen a reading, and null for one that failed or was replaced. `turning` is
# what the recording alone said of `running`. A point is `due` from the time of its earliest
# reading that the rule has yet to see.
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS readings (
    id INTEGER PRIMARY KEY, machine_id, point_id, number, turning, {", ".join(FIELDS)});
CREATE INDEX IF NOT EXISTS by_key ON readings (key);
CREATE INDEX IF NOT EXISTS by_file ON readings (file, at);
CREATE INDEX IF NOT EXISTS by_machine ON readings (machine_id);
CREATE INDEX IF NOT EXISTS by_number ON readings (machine_id, point_id, number);
CREATE TABLE IF NOT EXISTS points (
    machine_id, point_id, count DEFAULT 0, last DEFAULT {_EVER}, limits, condition, due,
    evidence, evidence_at DEFAULT {_EVER}, PRIMARY KEY (machine_id, point_id));
CREATE TABLE IF NOT EXISTS judgements (machine_id, point_id, after, made, kind, label);
CREATE TABLE IF NOT EXISTS machines (
    machine_id PRIMARY KEY, name, unreadable, newest DEFAULT 0,
    export, exported DEFAULT 0, export_size, export_problem);
CREATE TABLE IF NOT EXISTS files (name PRIMARY KEY, stamp, digest, machine_id, at, problem);
CREATE INDEX IF NOT EXISTS failed ON files (machine_id) WHERE problem IS NOT NULL;
CREATE TABLE IF NOT EXISTS memos (name PRIMARY KEY, value);
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_COLUMNS = ", ".join(FIELDS)
_VALUES = attrgetter(*FIELDS)
_POINT = "machine_id = ? AND point_id = ?"
_CONDITION = TypeAdapter(Condition)

PointId = tuple[str, str]


class Point(NamedTuple):
    """A measuring point now. `size` is the number of its readings, and `last` the newest."""

    id: PointId
    size: int
    last: Reading
    condition: Condition


class History:
    """The record in a folder. `db` is for the modules that keep the other tables."""

    def __init__(self, folder: Path, db: sqlite3.Connection) -> None:
        self.folder, self.db = folder, db

    @classmethod
    @contextmanager
    def open(cls, folder: Path) -> Iterator[Self]:
        """The block's changes are kept if it ends without an error, or as far as it committed."""
        folder.mkdir(exist_ok=True)
        try:
            with closing(sqlite3.connect(folder / FILE, timeout=120)) as db, db:
                [stored] = db.execute("PRAGMA user_version").fetchone()
                check_format(stored, FORMAT, folder / FILE)
                if not stored:
                    db.executescript(_SCHEMA)
                yield cls(folder, db)
        except sqlite3.OperationalError as error:
            raise BearingflowError(f"{folder / FILE}: {error}.") from error
        except sqlite3.DatabaseError as error:
            raise BearingflowError(
                f"{folder / FILE}: {error}. Restore it, or move it away to have it rebuilt from "
                "the CSV files beside it."
            ) from error

    def add(self, reading: Reading, evidence: dict[str, Any] | None = None) -> None:
        """Store a reading, which `assess` then grades. It replaces its file's for the same time."""
        point, failed = (fold(reading.machine), fold(reading.point)), reading.running is None
        row = (*point, None if failed else 0, reading.running, *_VALUES(reading))
        if not failed:
            # The plus keeps SQLite off the machine's index, which would scan all its readings.
            same = "file = ? AND at = ? AND +machine_id = ? AND point_id = ?"
            replaced = self.db.execute(
                f"UPDATE readings SET number = NULL WHERE {same}",
                (reading.file, reading.at, *point),
            ).rowcount
            self.db.execute(
                "INSERT INTO points (machine_id, point_id, due) VALUES (?, ?, ?) "
                "ON CONFLICT DO UPDATE SET due = min(excluded.due, coalesce(due, excluded.due))",
                (*point, _EVER if replaced else reading.at),
            )
        added = self.db.execute(f"INSERT INTO readings VALUES (NULL{', ?' * len(row)})", row)
        self.db.execute(
            "INSERT INTO machines (machine_id, name, newest) VALUES (?, ?, ?) "
            "ON CONFLICT DO UPDATE SET newest = excluded.newest",
            (point[0], reading.machine, added.lastrowid),
        )
        if evidence:
            self.db.execute(
                f"UPDATE points SET evidence = ?, evidence_at = ? WHERE {_POINT} "
                "AND evidence_at <= ?",
                (json.dumps(evidence), reading.at, *point, reading.at),
            )

    def has(self, key: str) -> bool:
        return bool(self.db.execute("SELECT 1 FROM readings WHERE key = ?", (key,)).fetchone())

    def flag(self, machine: str, key: str | None) -> None:
        """Note the key of a machine's last unreadable file, or None once one is read again."""
        self.db.execute("UPDATE machines SET unreadable = ? WHERE machine_id = ?", (key, machine))

    def flagged(self) -> dict[str, Reading]:
        """Each machine's last failure, unless it has been read since."""
        keys = "key IN (SELECT unreadable FROM machines)"
        return {fold(reading.machine): reading for reading in self._select(keys)}

    def redate(self, file: str, at: float) -> None:
        """Move a file's readings to the time that a new pattern finds in its path."""
        moved = "UPDATE readings SET at = ? WHERE file = ? AND at != ? AND number IS NOT NULL"
        points = self.db.execute(f"{moved} RETURNING machine_id, point_id", (at, file, at))
        for point in points.fetchall():
            self.db.execute(
                f"UPDATE points SET due = {_EVER}, evidence_at = {_EVER} WHERE {_POINT}", point
            )

    def judge(self, point: PointId, judgement: Judgement) -> None:
        self.db.execute("INSERT INTO judgements VALUES (?, ?, ?, ?, ?, ?)", (*point, *judgement))
        self.db.execute(f"UPDATE points SET due = {_EVER} WHERE {_POINT}", point)

    def judgements(self) -> dict[PointId, list[Judgement]]:
        found, query = defaultdict(list), "SELECT * FROM judgements ORDER BY after, made"
        for machine, point, *rest in self.db.execute(query):
            found[machine, point].append(Judgement(*rest))
        return found

    def assess(self, limits_of: Callable[[str, str], Limits]) -> None:
        """Apply the alarm rule to what is new, and commit.

        A point starts over from its first reading if its limits have changed, or if a new reading
        is older than its last one or than a judgement.
        """
        judgements = self.judgements()
        stored = "SELECT machine_id, point_id, count, last, limits, due FROM points"
        for machine, name, size, last, used, due in self.db.execute(stored).fetchall():
            point, limits = (machine, name), limits_of(machine, name)
            late = due is not None and (
                due < last or any(due <= each.after for each in judgements[point])
            )
            # As values and not as text, in which 6 and 6.0 would differ.
            changed = json.loads(used or "null") != json.loads(json.dumps(limits))
            if changed or late:
                self._assess(point, limits, 0, judgements[point])
            elif due is not None:
                self._assess(point, limits, size, [])
        self.db.commit()

    def _assess(
        self, point: PointId, limits: Limits, done: int, judgements: list[Judgement]
    ) -> None:
        condition, last = Condition(), _EVER
        if done:
            [stored] = self.db.execute(f"SELECT condition FROM points WHERE {_POINT}", point)
            condition = _CONDITION.validate_json(stored[0])
        query = f"SELECT id, turning, {_COLUMNS} FROM readings WHERE {_POINT} AND number "
        query += ("= 0" if done else ">= 0") + " ORDER BY at, file"
        graded = []
        for row, turning, *values in self.db.execute(query, point).fetchall():
            reading = Reading(*values)
            while judgements and judgements[0].after < reading.at:
                condition = condition.judged(judgements.pop(0))
            reading.running, last, done = bool(turning), reading.at, done + 1
            condition.assess(reading, limits)
            result = (reading.state, reading.faults, reading.alerts, reading.rise_db)
            graded.append((done, reading.running, *result, row))
        for judgement in judgements:
            condition = condition.judged(judgement)
        self.db.executemany(
            "UPDATE readings SET number = ?, running = ?, state = ?, faults = ?, alerts = ?, "
            "rise_db = ? WHERE id = ?",
            graded,
        )
        self.db.execute(
            "UPDATE points SET count = ?, last = ?, limits = ?, condition = ?, due = NULL "
            f"WHERE {_POINT}",
            (done, last, json.dumps(limits), _CONDITION.dump_json(condition), *point),
        )

    def points(self) -> list[Point]:
        found = self.db.execute(
            f"SELECT machine_id, point_id, count, condition, {_COLUMNS} "
            "FROM points CROSS JOIN readings USING (machine_id, point_id) "
            "WHERE number = count AND condition IS NOT NULL"
        )
        return [
            Point((machine, point), size, Reading(*values), _CONDITION.validate_json(condition))
            for machine, point, size, condition, *values in found
        ]

    def readings(self, machine: str) -> list[Reading]:
        """A machine's readings, oldest first."""
        return self._select("machine_id = ? AND number > 0 ORDER BY at, file, id", fold(machine))

    def numbered(self, point: PointId, numbers: Iterable[int]) -> list[Reading]:
        """Some of a point's readings, counted from 1."""
        listed = ", ".join(map(str, numbers))
        return self._select(f"{_POINT} AND number IN ({listed}) ORDER BY number", *point)

    def at(self, point: PointId, at: float) -> list[Reading]:
        """The point's running readings of this very time."""
        return self._select(f"{_POINT} AND number > 0 AND at = ? AND running", *point, at)

    def added(self, machine: str, after: int) -> list[Reading]:
        """All of a machine's rows, failures too, that were stored after the one with this id."""
        return self._select("machine_id = ? AND id > ? ORDER BY id", machine, after)

    def evidence(self, point: PointId) -> dict[str, Any] | None:
        """The envelope spectrum of the point's last running reading."""
        [[stored]] = self.db.execute(f"SELECT evidence FROM points WHERE {_POINT}", point)
        return json.loads(stored) if stored else None

    def memo(self, name: str) -> Any:
        found = self.db.execute("SELECT value FROM memos WHERE name = ?", (name,)).fetchone()
        return json.loads(found[0]) if found else None

    def remember(self, name: str, value: Any) -> None:
        if value != self.memo(name):
            self.db.execute("REPLACE INTO memos VALUES (?, ?)", (name, json.dumps(value)))
        self.db.commit()

    def _select(self, where: str, *values: object) -> list[Reading]:
        rows = self.db.execute(f"SELECT {_COLUMNS} FROM readings WHERE {where}", values)
        return [Reading(*row) for row in rows]
