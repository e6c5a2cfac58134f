"""Making a new project from the template."""

import shutil
from pathlib import Path
from typing import Any

from bearingflow.data.recordings import TABLE, load
from bearingflow.data.selection import Selection, select_domains
from bearingflow.data.tables.rows import find_table
from bearingflow.data.tables.workbooks import WORKBOOKS
from bearingflow.errors import BearingflowError, collecting, refuse
from bearingflow.files import write_text
from bearingflow.settings import Settings
from bearingflow.tasks.monitoring.machines import NAME, read_machines
from bearingflow.tasks.monitoring.watch import Watch
from bearingflow.tasks.project import params
from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.project.yaml_files import write_yaml
from bearingflow.tasks.versioning import dvc_repository

TEMPLATE = dvc_repository.PACKAGE / "template"
# Each of a project's files and its template, whose name keeps git and DVC from obeying it here.
FILES = {
    "dvc.yaml": "dvc.yaml.template",
    "params.yaml": "params.yaml",
    "mlflow.yaml": "mlflow.yaml.template",
    ".gitignore": "dot-gitignore",
    ".gitattributes": "dot-gitattributes",
    ".dvcignore": "dot-dvcignore",
    ".dvc/config": "dot-dvc/config",
    ".dvc/.gitignore": "dot-dvc/dot-gitignore",
}


def init(
    folder: Path,
    origin: Path | None = None,
    *,
    machines: Path | None = None,
    source: Selection,
    target: Selection,
    pattern: str | None = None,
    common: dict[str, str] | None = None,
    encoding: str = "utf-8-sig",
) -> list[str]:
    """Make a project of the recordings in `origin`, the table `machines`, both, or else the demo.

    Returns remarks on it.
    """
    existed = folder.exists()
    if existed and any(folder.iterdir()):
        raise BearingflowError(f"{folder} is not empty. Name a new folder for the project.")
    folder.mkdir(parents=True, exist_ok=True)
    project = Project(folder.resolve())
    try:
        remarks = _add_machines(project, machines, encoding) if machines else []
        if origin:
            from bearingflow.data.importing import import_folder

            remarks += import_folder(
                origin, project.data, pattern=pattern, common=common, encoding=encoding
            )
        elif machines:
            write_text(project.data / TABLE, "path,label\n")
        else:
            from bearingflow.datasets.fleet import write_demo_fleet
            from bearingflow.datasets.simulator import write_demo

            write_demo(project.data)
            write_demo_fleet(project.root)
            remarks = ["The recordings in data/, and the fleet's in inbox/, are simulated."]
            if not source and not target:
                source, target = {"load": [0, 1]}, {"load": [3]}
        for name, template in FILES.items():
            (project.root / name).parent.mkdir(exist_ok=True)
            shutil.copyfile(TEMPLATE / template, project.root / name)
        rate = _rate(project, source, target, encoding) if origin or not machines else None
        _write_params(project, source, target, rate, encoding)
        if rate:
            remarks.append(f"The common rate is {rate:g} Hz, the lowest among the recordings.")
        project.git("init", "--quiet", "--initial-branch=main")
        dvc_repository.start(project)
        project.git("add", ".")
        project.git(*project.git_identity(), "commit", "--quiet", "-m", "Start the project")
    except BaseException:
        _empty(folder)
        if not existed:
            folder.rmdir()
        raise
    return remarks


def _empty(folder: Path) -> None:
    # Windows deletes no read-only file, and git and DVC make many.
    for file in folder.rglob("*"):
        if file.is_file() and not file.is_symlink():
            file.chmod(0o600)
    for made in folder.iterdir():
        shutil.rmtree(made) if made.is_dir() else made.unlink()


def _add_machines(project: Project, file: Path, encoding: str) -> list[str]:
    """Copy the table as it is, and a bearings.csv beside it."""
    machines = read_machines(file, encoding).values()
    refuse([problem for machine in machines for problem in machine.problems])
    if not machines:
        raise BearingflowError(f"{file}: lists no machine.")
    tables = {NAME: file, "bearings": find_table(file.parent, "bearings")}
    for name, table in tables.items():
        if table:
            suffix = ".csv" if table.suffix.lower() not in WORKBOOKS else table.suffix.lower()
            shutil.copyfile(table, project.root / f"{name}{suffix}")
    (project.root / Watch().inbox).mkdir()
    points = sum(len(machine.points) for machine in machines)
    return [
        f"Machines: {len(machines)}. Measuring points: {points}.",
        "Recordings go into inbox/MACHINE/.",
    ]


def _rate(project: Project, source: Selection, target: Selection, encoding: str) -> float | None:
    """The lowest among the recordings, of which the source and target must select some."""
    recordings = load(project.data, encoding=encoding)
    select_domains(recordings.rows, source, target)
    with collecting([]):  # a drafted table may lack rates yet; the first run then pins the rate
        return recordings.lowest_rate()
    return None


def _write_params(
    project: Project, source: Selection, target: Selection, rate: float | None, encoding: str
) -> None:
    content = params.edited(project.params, {})
    defaults: dict[str, Any] = Settings().model_dump() | {"source": source, "target": target}
    defaults["data"] |= {"rate": params.number(rate), "encoding": encoding}
    for section, given in defaults.items():
        if isinstance(given, dict):
            for name in content[section].keys() - given.keys():
                del content[section][name]
            content[section].update(given)
        else:
            content[section] = given
    write_yaml(project.params, content)
