"""Where a project's runs and models go: `mlflow.yaml`. Reading it does not import MLflow."""

import os
import re
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

from pydantic import Field, field_validator

from bearingflow.settings import Section
from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.project.yaml_files import read_yaml
from bearingflow.tasks.servers import network

SQLITE = "sqlite:///"


class Promotion(Section):
    tolerance: Annotated[float, Field(ge=0, le=1)] = 0.02


class Store(Section):
    tracking_uri: str = f"{SQLITE}mlflow.db"
    experiment: Annotated[str, Field(min_length=1, max_length=256)] = "bearingflow"
    model_name: Annotated[str, Field(max_length=256)] = "bearingflow"
    promotion: Promotion = Promotion()

    @field_validator("model_name")
    @classmethod
    def _fits_in_a_uri(cls, name: str) -> str:
        """MLflow would refuse the name only after the training, or fail to find it again."""
        if not name.strip() or name.startswith("..") or name == "." or re.search("[/:?#]", name):
            raise ValueError(f"should be a plain name, without / : ? or #, not {name!r}.")
        return name

    @property
    def is_server(self) -> bool:
        return self.tracking_uri.startswith(("http://", "https://"))

    def database(self, project: Project) -> Path | None:
        """The SQLite file, unless the store is a server."""
        local = self.tracking_uri.startswith(SQLITE)
        return project.home / self.tracking_uri.removeprefix(SQLITE) if local else None

    def uri(self, project: Project) -> str:
        """The tracking URI, with a relative path anchored on the project."""
        database = self.database(project)
        return sqlite_uri(database) if database else self.tracking_uri

    def require_server(self) -> None:
        if self.is_server:
            network.require("The MLflow server", self.tracking_uri)


def sqlite_uri(database: Path) -> str:
    return SQLITE + quote(str(database))


def store_of(project: Project) -> Store:
    """The settings in force. A folder without `mlflow.yaml` gets the defaults."""
    file = project.root / "mlflow.yaml"
    store = Store.parse(read_yaml(file) if file.exists() else {}, file.name)
    if uri := os.environ.get("MLFLOW_TRACKING_URI"):
        store = store.model_copy(update={"tracking_uri": uri})
    return store
