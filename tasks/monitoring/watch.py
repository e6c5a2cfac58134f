"""What to monitor, and how that is kept for the commands that follow a pass."""

from pathlib import Path
from typing import Self

from pydantic import BaseModel

from bearingflow.files import read_versioned, write_json
from bearingflow.tasks.project.folder import Project

FORMAT = 1


class Watch(BaseModel):
    """The monitor's options. Paths start at the project."""

    inbox: Path = Path("inbox")
    pattern: str = "{machine}/**"
    machines: Path | None = None
    settle_seconds: float = 10
    drift_db: float = 3
    rise_db: float = 6

    @classmethod
    def last(cls, project: Project) -> Self:
        """The options of the last pass, by which `status`, `confirm` and `diagnose` go too."""
        file = _file(project)
        return cls.model_validate(read_versioned(file, FORMAT)) if file.exists() else cls()

    def keep(self, project: Project) -> None:
        """A path inside the project is kept relative, so that the project can be moved."""
        paths = {"inbox": self.inbox, "machines": self.machines}
        inside = {
            name: path.relative_to(project.root)
            for name, path in paths.items()
            if path and path.is_relative_to(project.root)
        }
        if (portable := self.model_copy(update=inside)) != self.last(project):
            write_json(_file(project), {"format": FORMAT, **portable.model_dump(mode="json")})


def history_folder(project: Project) -> Path:
    return project.root / "history"


def _file(project: Project) -> Path:
    return history_folder(project) / "options.json"
