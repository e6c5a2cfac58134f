import shutil

import pytest

from bearingflow.errors import BearingflowError
from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.promotion.rollback import last_saved, roll_back
from bearingflow.tasks.tracking import versions
from bearingflow.tasks.versioning import snapshots
from tests.support.operating import add_recording, champion, contents, store


def state(root):
    return contents(root / "data"), (root / "params.yaml").read_bytes(), champion(store(root))


def users_git(project):
    return project.commit(), project.git("ls-files", "--stage"), project.git("branch", "--all")


def test_a_rollback_loses_no_recording_and_can_be_undone(project, bearingflow, shell):
    here, first = Project(project), state(project)
    git = users_git(here)
    add_recording(project, "inner", 1)
    assert "Version 2 is the champion" in bearingflow(project, "run", "-S", "seed=1").stdout
    second = state(project)
    tag = versions.find(here).tags[snapshots.TAG]
    assert here.data_hash_at(tag) == here.data_hash() != here.data_hash_at("HEAD")
    assert "seed: 1" in here.git("show", f"{tag}:params.yaml")

    # Neither of these was ever trained on or committed.
    add_recording(project, "outer", 2)
    here.params.write_bytes(here.params.read_bytes() + b"# mine\r\n")
    latest = state(project)
    assert "1 put back, 2 taken out" in " ".join(roll_back(here, "1"))
    assert state(project) == first
    shell(project, "dvc", "gc", "--all-tags", "--force")
    roll_back(here, last_saved(here))
    assert state(project) == latest
    roll_back(here, "2")
    assert state(project) == second
    roll_back(here, "saved-1")
    assert state(project) == latest
    assert users_git(here) == git

    tags = store(project).get_model_version("bearingflow", "2").tags
    assert "Promoted in place of version 1" in tags["promotion"]
    assert tags["promotion.2"].startswith("Rolled back to version 1, by hand.")
    assert tags["promotion.3"].startswith("Promoted by hand, in place of version 1.")


def test_a_version_without_a_snapshot_is_taken_from_what_mlflow_logged(project):
    here, first = Project(project), state(project)
    store(project).delete_model_version_tag("bearingflow", "1", snapshots.TAG)
    add_recording(project, "inner", 1)
    here.params.write_text("seed: 5\n")
    roll_back(here, "1")
    assert state(project) == first


def test_a_rollback_that_cannot_be_whole_changes_nothing(project):
    here = Project(project)
    add_recording(project, "inner", 1)
    before = state(project)
    shutil.rmtree(project / ".dvc/cache")
    for target, message in (("1", "DVC cache"), ("9", "no model 9"), ("main", "neither a version")):
        with pytest.raises(BearingflowError, match=message):
            roll_back(here, target)
    assert state(project) == before
    with pytest.raises(BearingflowError, match="no rollback to undo"):
        last_saved(here)
