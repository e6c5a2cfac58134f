import shutil
import sys

import pytest

from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.versioning import fingerprint
from bearingflow.tasks.versioning.dvc_repository import PACKAGE

SOURCE = b'''"""A module."""
def level(samples, *, scale=None):
    """In dB."""
    return f"{20 * max(samples):.1f} dB", ["", scale]
'''
REFRESH = """
from pathlib import Path
from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.versioning import fingerprint
fingerprint.refresh(Project(Path.cwd()))
"""


def of(source):
    return fingerprint.digest({"a.py": source}, {"numpy": "2.2.0"})


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"\n", b"\r\n"),
        (b"In dB.", b"In decibels."),
        (b'    """In dB."""\n', b"    # In dB.\n\n"),
        (b'["", scale]', b"[\n'',\nscale,\n]"),
    ],
)
def test_what_cannot_change_a_result_leaves_it(old, new):
    assert of(SOURCE.replace(old, new)) == of(SOURCE)


@pytest.mark.parametrize(
    ("old", "new"),
    [(b"20", b"10"), (b"20", b"20.0"), (b".1f", b".2f"), (b'"", ', b""), (b"=None", b"")],
)
def test_what_can_changes_it(old, new):
    assert of(SOURCE.replace(old, new)) != of(SOURCE)


def test_it_is_the_same_on_every_python():
    assert of(SOURCE).startswith("de4fa739864435a0")


def test_a_library_s_version_counts_but_not_its_build(tmp_path, monkeypatch):
    def with_numpy(version):
        (tmp_path / "numpy-0.dist-info/METADATA").write_text(f"Name: numpy\nVersion: {version}\n")
        fingerprint.refresh(Project(tmp_path))
        return (tmp_path / "code.lock").read_bytes()

    (tmp_path / "numpy-0.dist-info").mkdir()
    monkeypatch.syspath_prepend(tmp_path)
    assert with_numpy("2.2.0") == with_numpy("2.2.0+mkl") != with_numpy("2.3.0")


def test_code_lock_follows_the_installed_code_and_the_project_s_bearings(tmp_path, shell):
    site = shutil.copytree(PACKAGE, tmp_path / "site/bearingflow").parent
    lock = tmp_path / "code.lock"

    def after(name, text):
        with (tmp_path / name).open("a", newline="") as file:
            file.write(text)
        shell(tmp_path, sys.executable, "-c", REFRESH, env={"PYTHONPATH": str(site)})
        return lock.read_bytes()

    first = after("site/bearingflow/reports/templates/run.html", "")
    lock.write_bytes(first.replace(b"\n", b"\r\n"))
    assert after("site/bearingflow/reports/templates/run.html", "<p>More</p>") == first
    second = after("site/bearingflow/models/base.py", "CHANGED = True\n")
    assert len({first, second, after("bearings.csv", "bearing,bpfo\n")}) == 3


def test_it_follows_the_code_of_the_project_s_own_method(tmp_path):
    def with_helper(source):
        (tmp_path / "helper.py").write_text(source)
        fingerprint.refresh(Project(tmp_path))
        return (tmp_path / "code.lock").read_bytes()

    (tmp_path / "params.yaml").write_text("model: {name: 'mine:Mine'}")
    (tmp_path / "mine.py").write_text("import helper")
    assert (
        with_helper("DEPTH = 1") == with_helper("DEPTH = 1  # levels") != with_helper("DEPTH = 2")
    )
    assert fingerprint.own_files(Project(tmp_path)) == ["helper.py", "mine.py"]


def test_every_path_that_is_listed_exists():
    names = fingerprint.installed({"": True})
    for path in fingerprint.SHAPES_RESULTS.keys() - {"flows/"}:  # which a checkout only links
        assert any(name.startswith(path) for name in names), path
