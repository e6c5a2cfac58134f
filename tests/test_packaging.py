import ast
import json
import shutil
import sys
import tomllib
import zipfile
from importlib.metadata import distribution, packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from bearingflow.tasks.project.creation import FILES, TEMPLATE
from bearingflow.tasks.project.yaml_files import read_yaml
from bearingflow.tasks.servers.processes import listen

ROOT = Path(__file__).parent.parent
LAYERS = ("models", "tasks", "flows")
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
REQUIRED = list(
    map(Requirement, PROJECT["dependencies"] + PROJECT["optional-dependencies"]["team"])
)
GATEWAY = [line for line in (ROOT / "gateway.txt").read_text().splitlines() if line[0].isalpha()]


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


def imported_names():
    for folder in ("bearingflow", *LAYERS):
        for file in (ROOT / folder).rglob("*.py"):
            for node in ast.walk(ast.parse(file.read_bytes())):
                if isinstance(node, ast.Import):
                    yield from (alias.name for alias in node.names)
                elif isinstance(node, ast.ImportFrom):
                    yield node.module


def test_everything_that_is_imported_is_declared():
    declared = {canonicalize_name(requirement.name) for requirement in REQUIRED}
    providers = packages_distributions()
    imported = {name.split(".")[0] for name in imported_names()}
    outside = imported - sys.stdlib_module_names - {"bearingflow"}
    undeclared = {
        name for name in outside if declared.isdisjoint(map(canonicalize_name, providers[name]))
    }
    assert not undeclared


def test_every_range_has_a_lower_bound_and_admits_the_tested_version():
    lines = (ROOT / "constraints.txt").read_text().splitlines()[1:]
    tested = {canonicalize_name(name): pin for name, pin in (line.split("==") for line in lines)}
    for requirement in REQUIRED:
        assert ">=" in {each.operator for each in requirement.specifier}, requirement
        assert tested[canonicalize_name(requirement.name)] in requirement.specifier
    assert set(GATEWAY) < {requirement.name for requirement in REQUIRED}


def installed_with(names):
    """The distributions that installing these would bring."""
    found, waiting = {}, list(map(Requirement, names))
    while waiting:
        wanted = waiting.pop()
        key = canonicalize_name(wanted.name), *sorted(wanted.extras)
        if key not in found:
            found[key] = distribution(wanted.name)
            waiting += [
                needed
                for needed in map(Requirement, found[key].requires or ())
                if not needed.marker
                or any(needed.marker.evaluate({"extra": each}) for each in ("", *wanted.extras))
            ]
    return {key[0]: each for key, each in found.items()}


@pytest.fixture(scope="module")
def gateway(wheel, tmp_path_factory, shell):
    """`bearingflow`, where Python sees only the wheel and what gateway.txt brings."""
    site = tmp_path_factory.mktemp("gateway")
    wheel.extractall(site)
    installed = installed_with(GATEWAY)
    assert not installed.keys() & {"torch", "mlflow", "mlflow-skinny", "dvc", "prefect"}
    tops = {file.parts[0]: each for each in installed.values() for file in each.files}
    for top in tops.keys() - {"..", "__pycache__"}:
        (site / top).symlink_to(tops[top].locate_file(top))
    command = [sys.executable, "-S", "-P", "-c", "from bearingflow.cli.main import main; main()"]
    env = {"PYTHONPATH": str(site)}
    return lambda folder, *arguments, **how: shell(folder, *command, *arguments, env=env, **how)


def test_a_gateway_diagnoses_as_the_whole_install_does(gateway, trained, bearingflow, tmp_path):
    arguments = ["diagnose", trained / "data/load3/demo-outer-0-0.wav", "--json"]
    expected = json.loads(bearingflow(trained, *arguments).stdout)
    assert expected[0]["verdict"] == "outer"
    assert json.loads(gateway(trained, *arguments).stdout) == expected
    arguments += ["--model", trained / "artifacts/finetuned/model", "--report", "page.html"]
    assert json.loads(gateway(tmp_path, *arguments).stdout) == expected
    assert (tmp_path / "page.html").exists()


def test_a_gateway_has_what_serving_needs(gateway, tmp_path):
    with listen(0) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port}" in gateway(tmp_path, "serve", "--port", port, status=1).stderr


def test_a_gateway_says_what_it_lacks(gateway, tmp_path):
    complaint = gateway(tmp_path, "init", "demo", status=1).stderr
    assert "is not installed" in complaint
    assert "pip install" in complaint
