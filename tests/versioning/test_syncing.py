import shutil

import pytest

from bearingflow.datasets.simulator import FAULTS, simulate, write
from bearingflow.errors import BearingflowError
from bearingflow.flows import launch
from bearingflow.tasks.project import creation
from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.servers.network import Unreachable
from bearingflow.tasks.versioning import snapshots, staleness, syncing
from bearingflow.tasks.versioning.dvc_repository import repository
from bearingflow.tasks.versioning.merging import merge_tables
from tests.support.operating import add_recording, contents, edit_table, table

BALL = "load0/demo-ball-0-0.wav"


def sync(project):
    syncing.version_local(project)
    syncing.take_in(project)
    syncing.share(project, "Share")


def relabel(project, path, label):
    edit_table(project.root, lambda t: t.assign(label=t["label"].where(t["path"] != path, label)))


def commit(project, *files):
    project.git(*project.git_identity(), "commit", "-m", "By hand", *files)


@pytest.fixture
def clones(tmp_path):
    """Two clones that agree, with a git remote and a DVC remote."""
    write([simulate(fault, seconds=1) for fault in FAULTS], tmp_path / "rig")
    creation.init(tmp_path / "ours", tmp_path / "rig", source={}, target={})
    ours, theirs = Project(tmp_path / "ours"), Project(tmp_path / "theirs")
    with (ours.root / ".dvc/config").open("a") as config:
        config.write(f"    remote = team\n['remote \"team\"']\n    url = {tmp_path}/remote\n")
    commit(ours, ".dvc/config")
    ours.git("init", "--bare", "--initial-branch=main", str(tmp_path / "origin"))
    ours.git("remote", "add", "origin", str(tmp_path / "origin"))
    sync(ours)
    ours.git("clone", str(tmp_path / "origin"), str(theirs.root))
    sync(theirs)
    assert contents(ours.data) == contents(theirs.data)
    return ours, theirs


def test_recordings_and_labels_from_both_sides_all_arrive(clones):
    ours, theirs = clones
    added = {add_recording(ours.root, "inner", 1), add_recording(theirs.root, "outer", 2)}
    relabel(theirs, BALL, "cage")
    (ours.root / "notes.txt").write_text("mine")
    (ours.root / "bearings.csv").write_text("bearing,bpfo,bpfi,bsf,ftf\nX1,3.1,4.9,2.1,0.39\n")
    for project in (theirs, ours, theirs):
        sync(project)
    assert contents(ours.data) == contents(theirs.data)
    labels = table(ours.root).set_index("path")["label"]
    assert added < set(labels.index) < set(contents(ours.data))
    assert labels[BALL] == "cage"
    assert ours.commit() == theirs.commit()
    assert ours.git("status", "--porcelain") == "?? notes.txt"


def test_a_git_pull_without_the_data_reverts_nothing(clones):
    ours, theirs = clones
    first = add_recording(theirs.root, "outer", 2)
    sync(theirs)
    ours.git("pull", "origin", "main")
    second = add_recording(ours.root, "inner", 1)
    sync(ours)
    assert {first, second} < set(table(ours.root)["path"]) < set(contents(ours.data))


def set_seed(project, value):
    project.params.write_text(project.params.read_text().replace("seed: 0", f"seed: {len(value)}"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda project, value: relabel(project, BALL, value), f"the label of {BALL}"),
        (lambda project, value: (project.data / "x.txt").write_text(value), "data/x.txt"),
        (set_seed, "params.yaml"),
    ],
)
def test_a_conflict_stops_and_changes_nothing(clones, change, message):
    ours, theirs = clones
    change(theirs, "cage")
    add_recording(theirs.root, "outer", 2)
    sync(theirs)
    change(ours, "inner")
    before = contents(ours.data), ours.params.read_text()
    for _ in range(2):
        with pytest.raises(BearingflowError, match=f"{message}.* changed both here and by a team"):
            sync(ours)
        assert (contents(ours.data), ours.params.read_text()) == before
        assert not ours.git("status", "--porcelain")


def test_a_removal_takes_a_commit_by_hand_and_then_spreads(clones, shell):
    ours, theirs = clones
    (ours.data / BALL).unlink()
    edit_table(ours.root, lambda rows: rows[rows["path"] != BALL])
    with pytest.raises(BearingflowError, match="never commits a removal"):
        sync(ours)
    shell(ours.root, "dvc", "add", "data")
    commit(ours, "data.dvc")
    sync(ours)
    sync(theirs)
    assert contents(theirs.data) == contents(ours.data)


def test_recordings_that_were_never_pushed_are_not_merged(clones):
    ours, theirs = clones
    add_recording(theirs.root, "outer", 2)
    syncing.version_local(theirs)
    theirs.git("push")
    before = ours.commit()
    with pytest.raises(BearingflowError, match="has yet to run `dvc push`"):
        sync(ours)
    assert ours.commit() == before


def test_a_killed_merge_is_undone_and_a_remote_that_is_away_is_transient(clones, tmp_path):
    ours, theirs = clones
    (theirs.root / "notes.txt").write_text("theirs")
    theirs.git("add", "notes.txt")
    commit(theirs)
    sync(theirs)
    ours.git("fetch")
    merge = ["merge", "--no-ff", "--no-commit", "-m", syncing.MERGE_SUBJECT, "origin/main"]
    ours.git(*ours.git_identity(), *merge)
    sync(ours)
    assert ours.commit() == theirs.commit()

    shutil.rmtree(tmp_path / "origin")
    added = add_recording(ours.root, "inner", 1)
    with pytest.raises(Unreachable):
        sync(ours)
    assert (ours.data / added).exists()
    assert ours.git("log", "-1", "--format=%s") == "Version new recordings"


def test_git_s_lock_is_never_removed(clones):
    ours, _ = clones
    (lock := ours.root / ".git/index.lock").touch()
    with pytest.raises(Unreachable, match=r"delete .*index\.lock"):
        sync(ours)
    assert lock.exists()


def test_a_model_s_snapshot_is_shared_with_data_that_no_branch_names(clones):
    ours, theirs = clones
    added = add_recording(ours.root, "inner", 1)
    with repository(ours) as repo:
        syncing.record_data(ours, repo)
    tag = snapshots.of_model(ours, "a model")
    relabel(ours, added, "cage")
    sync(ours)
    sync(theirs)
    with repository(theirs) as repo:
        files = repo.listing(theirs.data_hash_at(tag))
        repo.fetch(list(files.values()))
        assert "cage" not in repo.cached(files["recordings.csv"]).read_text()


def test_a_snapshot_whose_data_was_collected_does_not_hold_up_the_rest(clones, shell):
    ours, _ = clones
    added = add_recording(ours.root, "inner", 1)
    syncing.version_local(ours)
    snapshots.of_model(ours, "a model")
    relabel(ours, added, "cage")
    syncing.version_local(ours)
    shell(ours.root, "dvc", "gc", "--workspace", "--force")
    sync(ours)
    assert ours.commit() == ours.git("rev-parse", "origin/main")


def test_a_project_without_labels_waits_for_them_and_still_shares(clones):
    ours, theirs = clones
    edit_table(ours.root, lambda rows: rows[:0])
    sync(ours)
    sync(theirs)
    assert "nothing to learn from yet" in staleness.lack_of_labels(theirs, {})
    with pytest.raises(BearingflowError, match="nothing to learn from yet"):
        launch.run(theirs, {})
    add_recording(theirs.root, "outer", 2)
    syncing.version_data(theirs, "Confirm")
    assert theirs.data_hash_at("HEAD") == theirs.data_hash() != ours.data_hash()
    assert not staleness.lack_of_labels(theirs, {})
    assert "needs two classes" in staleness.lack_of_labels(theirs, {"model.name": "broad"})


def test_tables_merge_by_cell_whatever_their_separator(tmp_path):
    texts = {
        "base": "path,label,rpm\na.wav,inner,1480\nb.wav,ball,1480\n",
        "ours": "path;label;rpm;load\na.wav;inner;1480,5;2\nb.wav;ball;1480;\n",
        "theirs": "path,label,rpm\na.wav,outer,1480\nc.wav,NA,900\n",
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    merged = merge_tables(*(tmp_path / name for name in texts), "utf-8")
    assert merged.to_numpy().tolist() == [
        ["a.wav", "outer", "1480.5", "2"],
        ["c.wav", "NA", "900", ""],
    ]
