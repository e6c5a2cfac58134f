import json
import os
import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
import soundfile

from bearingflow import parallel
from bearingflow.data import corpus
from bearingflow.datasets.simulator import FAULTS, simulate, write
from bearingflow.errors import BearingflowError
from bearingflow.models.experiment import steps
from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.stages import ingestion
from bearingflow.tasks.stages.ingestion import ingest, ingested
from tests.support.operating import edit_table


@pytest.fixture
def study(tmp_path):
    """What `ingest` needs of a project, already ingested once."""
    write(
        [simulate(fault, load=n, seconds=1) for fault in FAULTS for n in (0, 3)], tmp_path / "data"
    )
    (tmp_path / "params.yaml").write_text("source: {load: 0}\ntarget: {load: 3}\n")
    (tmp_path / "code.lock").write_text("a\n")
    ingest(project := Project(tmp_path))
    return project


def counted(monkeypatch, module, name):
    calls, function = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *given: calls.append(given) or function(*given))
    return calls


def test_a_copy_that_comes_later_is_a_leak_and_nothing_else_is_read_again(study, monkeypatch):
    before = ingested(study).entries
    copy = simulate("outer", seconds=1)
    lines = "".join(f"{value:.4f}\n" for value in copy.samples[500:])
    (study.data / "copy.csv").write_text(lines)
    row = {**copy.columns, "path": "copy.csv", "load": "3", "rate": "12000"}
    edit_table(study.root, lambda rows: pd.concat([rows, pd.DataFrame([row])]))
    marked = [counted(monkeypatch, module, "landmarks") for module in (corpus, ingestion)]
    ingest(study)
    assert list(map(len, marked)) == [0, 1]
    *after, _ = entries = ingested(study).entries
    assert [replace(e, shared=(), columns={}) for e in after] == [
        replace(e, columns={}) for e in before
    ]
    with pytest.raises(BearingflowError, match=r"outer-0-0.wav and copy.csv hold the same.*leak"):
        steps.check(entries, 12000, study.settings())


def test_an_overwritten_file_is_read_again_where_ctime_is_the_time_of_creation(study, monkeypatch):
    def as_on_windows(file, **how):
        stat = os.stat(file, **how)  # noqa: PTH116
        fields = {name: getattr(stat, name) for name in dir(stat) if name.startswith("st_")}
        return SimpleNamespace(**fields | {"st_ctime": 0, "st_ctime_ns": 0})

    monkeypatch.setattr(Path, "stat", as_on_windows)
    ingest(study)
    first = ingested(study).entries[0]
    soundfile.write(
        study.data / first.path, simulate("ball", seconds=1, seed=5).samples / 50, 12000
    )
    ingest(study)
    assert ingested(study).entries[0].digest != first.digest


@pytest.mark.parametrize("folder", [".", "data", "data/pumps"])
def test_a_change_to_the_project_s_bearings_has_every_recording_read_again(
    study, monkeypatch, folder
):
    entered = counted(monkeypatch, ingestion, "enter")
    (study.root / folder).mkdir(exist_ok=True)
    ingest(study)
    assert not entered
    table = "bearing,bpfo,bpfi,bsf,ftf\nX1,3.5,5.5,2.3,0.39\n"
    (study.root / folder / "bearings.csv").write_text(table)
    ingest(study)
    assert len(entered) == 8


@pytest.mark.parametrize("stored", [{"0" * 64: {"digest": "0"}}, {"format": 99, "files": 0}])
def test_a_cache_in_another_format_is_made_anew(study, stored):
    before, index = ingested(study).entries, study.local / "ingested.json"
    index.write_text(json.dumps(stored))
    ingest(study)
    assert ingested(study).entries == before
    assert json.loads(index.read_text())["format"] == ingestion.FORMAT


def test_a_corpus_from_a_later_release_is_refused(study):
    (study.artifacts / "corpus.json").write_text('{"format": 99}')
    with pytest.raises(BearingflowError, match="newer bearingflow"):
        ingested(study)


def test_several_processes_ingest_what_one_does(study, monkeypatch):
    alone = (study.artifacts / "corpus.json").read_text()
    shutil.rmtree(study.artifacts)
    monkeypatch.setattr(parallel, "WORTH_WORKERS", 0)
    ingest(study)
    assert (study.artifacts / "corpus.json").read_text() == alone
    assert len(ingested(study).signals) == 8
