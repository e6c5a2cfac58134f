"""Making a new project from the template."""

import shutil
from pathlib import Path
from typing import Any

from bearingflow.data.recordings import load
from bearingflow.data.selection import Selection, select_domains
from bearingflow.errors import BearingflowError, collecting
from bearingflow.settings import Settings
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
    ".dvcignore": "dot-dvcignore",
    ".dvc/config": "dot-dvc/config",
    ".dvc/.gitignore": "dot-dvc/dot-gitignore",
}


def init(
    folder: Path,
    origin: Path | None = None,
    *,
    source: Selection,
    target: Selection,
    pattern: str | None = None,
    common: dict[str, str] | None = None,
    encoding: str = "utf-8-sig",
) -> list[str]:
    """Make a project of the recordings in `origin`, or of the demo rig. Returns remarks on it."""
    existed = folder.exists()
    if existed and any(folder.iterdir()):
        raise BearingflowError(f"{folder} is not empty. Name a new folder for the project.")
    folder.mkdir(parents=True, exist_ok=True)
    project = Project(folder.resolve())
    try:
        if origin is None:
            from bearingflow.datasets.simulator import write_demo

            write_demo(project.data)
            remarks = ["The recordings in data/ are simulated."]
            if not source and not target:
                source, target = {"load": [0, 1]}, {"load": [3]}
        else:
            from bearingflow.data.importing import import_folder

            remarks = import_folder(
                origin, project.data, pattern=pattern, common=common, encoding=encoding
            )
        for name, template in FILES.items():
            (project.root / name).parent.mkdir(exist_ok=True)
            shutil.copyfile(TEMPLATE / template, project.root / name)
        remarks += _write_params(project, source, target, encoding)
        project.git("init", "--quiet", "--initial-branch=main")
        dvc_repository.start(project)
        project.git("add", ".")
        project.git(*project.git_identity(), "commit", "--quiet", "-m", "Start the project")
    except BaseException:
        for made in folder.iterdir():
            shutil.rmtree(made) if made.is_dir() else made.unlink()
        if not existed:
            folder.rmdir()
        raise
    return remarks


def _write_params(
    project: Project, source: Selection, target: Selection, encoding: str
) -> list[str]:
    recordings = load(project.data, encoding=encoding)
    select_domains(recordings.rows, source, target)
    rate = None
    with collecting([]):  # a drafted table may lack rates yet; the first run then pins the rate
        rate = recordings.lowest_rate()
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
    return [f"The common rate is {rate:g} Hz, the lowest among the recordings."] if rate else []
