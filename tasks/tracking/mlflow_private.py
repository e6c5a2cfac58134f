"""All that is used of MLflow beyond its public API: check it on each new minor version.

Most of it reads or writes the tables of a SQLite store, so nothing here imports MLflow.
"""

import logging
import os
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Any

from bearingflow.errors import BearingflowError

# Without this tag, MLflow's UI opens an experiment in its view for language models.
CLASSIC_VIEW = {"mlflow.experimentKind": "custom_model_development"}
# The tag from which a logged model's page learns of its registered versions.
MODEL_VERSIONS = "mlflow.modelVersions"
# Our tag on the experiments whose files lie beside the database, wherever that is.
BESIDE = "bearingflow.beside_database"
LOCATIONS = {
    "experiments": "artifact_location",
    "runs": "artifact_uri",
    "logged_models": "artifact_location",
    "model_versions": "storage_location",
}

# It logs a traceback for each database error that it then raises.
logging.getLogger("mlflow.store.db.utils").setLevel(logging.CRITICAL)


def default_store(uri: str) -> AbstractContextManager[None]:
    """MLflow resolves a `models:/` URI in its default store, whichever store it was given."""
    return _variable("MLFLOW_TRACKING_URI", uri)


def unpooled() -> AbstractContextManager[None]:
    """A store that is opened inside closes its file after each query."""
    return _variable("MLFLOW_SQLALCHEMYSTORE_POOLCLASS", "NullPool")


@contextmanager
def _variable(name: str, value: str) -> Iterator[None]:
    former = os.environ.get(name)
    os.environ[name] = value
    try:
        yield
    finally:
        if former is None:
            del os.environ[name]
        else:
            os.environ[name] = former


def artifact_root(database: Path) -> str:
    return (database.resolve().parent / "mlruns").as_uri()


def follow_move(database: Path) -> None:
    """Point every stored path at the files beside `database`, all in one transaction.

    MLflow keeps absolute paths, and has no call that changes them. After a move they lead nowhere,
    and in a copy they lead into the original.
    """
    here = artifact_root(database)
    with _opened(database) as tables:
        for former in _roots(tables) - {here}:
            for table, column in LOCATIONS.items():
                tables.execute(
                    f"UPDATE {table} SET {column} = :here || substr({column}, :size + 1) "
                    f"WHERE substr({column} || '/', 1, :size + 1) = :former || '/'",
                    {"here": here, "former": former, "size": len(former)},
                )


def read_version(database: Path, name: str, number_or_alias: str) -> dict[str, Any] | None:
    """A model version's `number`, `run_id`, `location` and `tags`, without writing anything."""
    alias = "(SELECT version FROM registered_model_aliases WHERE name = :name AND alias = :wanted)"
    number = ":wanted" if number_or_alias.isdecimal() else alias
    with _opened(database) as tables:
        if not _has(tables, "model_versions"):
            return None
        row = tables.execute(
            "SELECT version, run_id, coalesce(storage_location, source) FROM model_versions "
            f"WHERE name = :name AND version = {number} AND current_stage != 'Deleted_Internal'",
            {"name": name, "wanted": number_or_alias},
        ).fetchone()
        if not row:
            return None
        version, run_id, location = row
        tagged = "SELECT key, value FROM model_version_tags WHERE name = ? AND version = ?"
        tags = dict(tables.execute(tagged, [name, version]))
        # `follow_move` cannot correct the paths in a read-only copy.
        for root in _roots(tables):
            if location.startswith(f"{root}/"):
                location = artifact_root(database) + location.removeprefix(root)
                break
    return {"number": str(version), "run_id": run_id, "location": location, "tags": tags}


@contextmanager
def _opened(database: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(database, timeout=30)) as tables, tables:
            yield tables
    except sqlite3.Error as error:
        raise BearingflowError(f"{database}: {error}.") from None


def _has(tables: sqlite3.Connection, table: str) -> bool:
    return bool(tables.execute(f"PRAGMA table_info({table})").fetchall())


def _roots(tables: sqlite3.Connection) -> set[str]:
    if not _has(tables, "experiment_tags"):
        return set()
    tagged = "SELECT artifact_location FROM experiments NATURAL JOIN experiment_tags WHERE key = ?"
    return {location for (location,) in tables.execute(tagged, [BESIDE])}
