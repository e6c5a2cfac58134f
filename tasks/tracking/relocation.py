"""Letting a SQLite store follow its folder.

MLflow keeps absolute paths to its files. After a move they lead nowhere, and in a copy they lead
into the original. It has no call that changes them, so this goes to the database itself.
"""

import sqlite3
from contextlib import closing
from pathlib import Path

from bearingflow.errors import BearingflowError

# The tag of the experiments whose files lie beside the database, wherever that is.
BESIDE = "bearingflow.beside_database"
LOCATIONS = {
    "experiments": "artifact_location",
    "runs": "artifact_uri",
    "logged_models": "artifact_location",
    "model_versions": "storage_location",
}


def artifact_root(database: Path) -> str:
    return (database.resolve().parent / "mlruns").as_uri()


def follow(database: Path) -> None:
    """Point every stored path at the files beside `database`, all in one transaction."""
    here = artifact_root(database)
    try:
        with closing(sqlite3.connect(database, timeout=30)) as store, store:
            for former in _roots(store) - {here}:
                for table, column in LOCATIONS.items():
                    store.execute(
                        f"UPDATE {table} SET {column} = :here || substr({column}, :size + 1) "
                        f"WHERE substr({column} || '/', 1, :size + 1) = :former || '/'",
                        {"here": here, "former": former, "size": len(former)},
                    )
    except sqlite3.Error as error:
        raise BearingflowError(f"{database}: {error}.") from None


def _roots(store: sqlite3.Connection) -> set[str]:
    if not store.execute("PRAGMA table_info(experiment_tags)").fetchall():
        return set()
    tagged = "SELECT artifact_location FROM experiments NATURAL JOIN experiment_tags WHERE key = ?"
    return {location for (location,) in store.execute(tagged, [BESIDE])}
