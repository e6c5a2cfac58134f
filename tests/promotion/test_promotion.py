import re
import shutil
import sys

import pytest

from bearingflow.errors import BearingflowError
from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.promotion.champion import UNMATCHED, WEIGHTS, promote
from bearingflow.tasks.stages import pipeline
from bearingflow.tasks.tracking import registration, versions
from tests.support.operating import IDENTITY, champion, contents, edit_table, rotate, store

LOAD = "import mlflow; mlflow.pyfunc.load_model('models:/bearingflow@champion')"


def test_rotated_labels_leave_the_champion_until_it_is_overridden(project, bearingflow):
    edit_table(project, rotate)
    shutil.rmtree(project / ".dvc/cache")
    shutil.rmtree(project / "artifacts")
    printed = bearingflow(project, "run").stdout
    assert "Version 2 is registered, but version 1 stays the champion: it scores" in printed
    version = store(project).get_model_version("bearingflow", "2")
    event = version.tags["promotion"]
    reason = re.fullmatch(r"Refused in favour of version 1: (.*) \(20[-\d :]+ UTC\)", event)[1]
    assert reason in printed
    assert store(project).get_run(version.run_id).data.tags["promotion"] == event
    assert champion(store(project)) == 1

    assert "in place of version 1" in bearingflow(project, "promote", 2).stdout
    assert champion(store(project)) == 2
    assert "promoted by hand" in bearingflow(project, "run").stdout


def test_a_rollback_is_not_undone_by_registering_the_same_model_again(project):
    here = Project(project)
    pipeline.evaluate(here)
    assert champion(store(project)) == 2
    # Version 1 stands for an older model with other weights.
    store(project).set_model_version_tag("bearingflow", "1", WEIGHTS, "older")
    promote(here, "1")
    pipeline.evaluate(here)
    assert "same model as version 2, which was rolled back" in registration.current(here).decision
    assert champion(store(project)) == 1
    with pytest.raises(BearingflowError, match="9"):
        promote(here, "9")


def test_a_former_champion_that_no_longer_loads_is_named_and_blocks_nothing(project):
    here, client = Project(project), store(project)
    pipeline.evaluate(here)
    client.set_model_version_tag("bearingflow", "2", UNMATCHED, "1")
    (versions.on_disk(versions.find(here, "1")) / "holdout.npz").unlink()
    pipeline.evaluate(here)
    assert champion(client) == 3
    assert "version 1 does not load" in registration.current(here).decision
    assert versions.find(here).tags[UNMATCHED] == "1"
    client.delete_model_version("bearingflow", "1")
    pipeline.evaluate(here)
    assert "version 1" not in registration.current(here).decision


def test_a_damaged_champion_stays_until_it_is_overridden_and_fails_no_run(project):
    here = Project(project)
    (versions.on_disk(versions.find(here)) / "data/model/weights.npz").write_bytes(b"PK\3\4")
    pipeline.evaluate(here)
    assert "cannot be compared, as version 1 does not load" in registration.current(here).decision
    assert "in place of version 1" in promote(here, "2")


def test_a_run_tells_of_the_store_as_it_is_now(project, bearingflow):
    client = store(project)
    client.delete_registered_model_alias("bearingflow", "champion")
    assert "No version is the champion now" in bearingflow(project, "run").stdout
    client.delete_registered_model("bearingflow")
    assert "Ran evaluate." in bearingflow(project, "run").stdout
    assert champion(client) == 1


def test_a_copy_keeps_to_itself_and_outlives_the_original(project, tmp_path, bearingflow, shell):
    bearingflow(project, "run")
    before = contents(project)
    copy = shutil.copytree(project, tmp_path / "轴承 copy")
    assert "Version 2 is the champion" in bearingflow(copy / "data", "run", "-S", "seed=1").stdout
    assert contents(project) == before
    assert not (copy / "data/mlflow.db").exists()

    shutil.rmtree(project)
    moved = copy.rename(tmp_path / "moved")
    assert "up to date" in bearingflow(moved, "run").stdout
    shell(moved, sys.executable, "-c", LOAD)
    answer = bearingflow(moved, "diagnose", "data/load3/demo-outer-0-0.wav", "--model", 1, "--json")
    assert '"verdict": "outer"' in answer.stdout


@pytest.mark.integration
def test_dvc_repro_keeps_the_rule_and_an_experiment_never_promotes(project, bearingflow, shell):
    shell(project, "git", "add", ".")
    shell(project, "git", "commit", "-m", "Train", env=IDENTITY)
    for version, options in ((2, ["--temp", "-S", "seed=1"]), (3, ["-S", "seed=2"])):
        printed = shell(project, "dvc", "exp", "run", *options, env=IDENTITY).stdout
        assert f"Version {version} is registered. As an experiment, it did not move" in printed
        assert champion(store(project)) == 1
    assert "Version 4 is the champion" in bearingflow(project, "run").stdout
    edit_table(project, rotate)
    assert "version 4 stays the champion" in shell(project, "dvc", "repro").stdout
