import shutil
import sys

import pytest

from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.tracking import open_runs
from bearingflow.tasks.tracking.store import Store

SERVER = Store(tracking_uri="http://127.0.0.1:5000")
DIE = """
import os, pathlib
from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.tracking import open_runs, store
with open_runs.marked(Project(pathlib.Path.cwd()), store.Store(), "killed"):
    os._exit(0)
"""


def names(root, store):
    return [marker.stem for marker in open_runs.abandoned(Project(root), store)]


def test_only_a_run_whose_process_is_gone_is_abandoned(tmp_path, shell):
    shell(tmp_path, sys.executable, "-c", DIE)
    with open_runs.marked(Project(tmp_path), Store(), "at work"):
        assert names(tmp_path, Store()) == ["killed"]
    open_runs.remove(*open_runs.abandoned(Project(tmp_path), Store()))
    assert not [file for file in tmp_path.rglob("*") if file.is_file()]


def test_a_copy_leaves_the_original_s_runs_on_a_server_alone(tmp_path):
    (original := tmp_path / "original").mkdir()
    with pytest.raises(OSError, match="away"), open_runs.marked(Project(original), SERVER, "cut"):
        raise OSError("away")
    assert names(shutil.copytree(original, tmp_path / "copy"), SERVER) == []
    assert names(original.rename(tmp_path / "moved"), SERVER) == ["cut"]
