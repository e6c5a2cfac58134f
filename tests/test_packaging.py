import shutil
import sys
import zipfile
from pathlib import Path

import pytest

from bearingflow.tasks.project.creation import FILES, TEMPLATE
from bearingflow.tasks.project.yaml_files import read_yaml

ROOT = Path(__file__).parent.parent
LAYERS = ("models", "tasks", "flows")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory, shell):
    """Built from a checkout such as Windows makes, where a link is a file that holds its target."""
    source = tmp_path_factory.mktemp("source")
    for folder in ("bearingflow", *LAYERS):
        shutil.copytree(ROOT / folder, source / folder, symlinks=True)
    for layer in LAYERS:
        (source / "bearingflow" / layer).unlink()
        (source / "bearingflow" / layer).write_text(f"../{layer}")
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copyfile(ROOT / name, source / name)
    shell(source, sys.executable, "-m", "build", "--wheel", "--no-isolation")
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as archive:
        yield archive


def test_the_wheel_adds_one_import_name_and_holds_every_file(wheel):
    expected = set()
    for folder in ("bearingflow", *LAYERS):
        prefix = "bearingflow/" if folder in LAYERS else ""
        files = (
            file for file in (ROOT / folder).rglob("*") if file.is_file() and file.suffix != ".pyc"
        )
        expected |= {prefix + file.relative_to(ROOT).as_posix() for file in files}
    assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected


def test_the_wheel_makes_the_project_that_this_repository_is(wheel, tmp_path, shell, trained):
    wheel.extractall(tmp_path / "site")
    shell(tmp_path, "bearingflow", "init", "demo", env={"PYTHONPATH": str(tmp_path / "site")})
    assert (tmp_path / "demo/code.lock").read_text() == (trained / "code.lock").read_text()
    assert read_yaml(tmp_path / "demo/data.dvc") == read_yaml(ROOT / "data.dvc")


@pytest.mark.parametrize("name", FILES)
def test_this_repository_s_own_files_agree_with_the_template(name):
    assert (ROOT / name).read_text() == (TEMPLATE / FILES[name]).read_text()


def test_help_imports_nothing_heavy(shell, tmp_path):
    script = "import sys, bearingflow.cli.main; print(*sys.modules)"
    loaded = set(shell(tmp_path, sys.executable, "-c", script).stdout.split())
    assert not loaded & {"numpy", "pandas", "pydantic", "dvc", "mlflow", "prefect"}
