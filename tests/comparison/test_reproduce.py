"""The papers' experiments, on simulated data sets that are laid out like the public ones."""

import sys
from dataclasses import replace
from itertools import product
from pathlib import Path

import pandas as pd
import pytest

from bearingflow.datasets.simulator import FAULTS, simulate, write
from bearingflow.models.experiment import steps
from bearingflow.tasks.comparison.papers import PAPERS, reproduction
from bearingflow.tasks.comparison.runner import needed

CONDITIONS = {
    "cwru": ("load", [0, 1, 2, 3]),
    "cwru-48k": ("load", [0, 1, 2, 3]),
    "hit": ("rpm", [600, 900, 1200]),
    "mfpt": ("load", [50, 100, 150, 200]),
}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root = tmp_path_factory.mktemp("sets")
    for seed, (name, (column, values)) in enumerate(CONDITIONS.items()):
        recordings = []
        for (load, value), fault in product(enumerate(values), FAULTS):
            made = simulate(fault, load=load, seed=seed, seconds=4)
            columns = {column: str(value), "fault": fault, "machine": name}
            recordings.append(replace(made, columns={**made.columns, **columns}))
        write(recordings, root / name)
    return root


def abridged(paper):
    """Two repeats of each table's first line, with one epoch and two trials."""

    def first(table):
        line = table.variants[0]
        model = {**line.model, "epochs": 1, "trials": 2}
        return replace(table, variants=[replace(line, model=model, repeats=2)])

    return replace(paper, experiments=list(map(first, paper.experiments[:2])))


@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize("name", PAPERS)
def test_a_name_in_the_results_stands_for_one_valid_experiment(name, full):
    seen = {}
    for table in PAPERS[name](full).experiments:
        for job in (job for variant in table.variants for job in table.jobs(variant)):
            assert seen.setdefault(tuple(job.heading.values()), job) == job
    methods = {job.method: job.settings for job in seen.values()}
    assert name in methods
    for settings in methods.values():
        steps.method_for(settings)


@pytest.mark.parametrize("name", PAPERS)
def test_no_table_tests_a_sample_that_it_learns_from(name, data, tmp_path):
    paper = PAPERS[name](False)
    corpora = reproduction.planned(name, paper, data, tmp_path).corpora
    for table in paper.experiments:
        *_, job = table.jobs(table.variants[0])
        source, target, *_ = steps.segment(needed(job, corpora[job.dataset]), job.settings)
        windows = pd.concat([source.table, target.table], ignore_index=True)
        # A piece of a recording is named `file[start:stop]`.
        named = windows["path"].str.extract(r"(?P<file>[^[]+)\[?(?P<offset>[\d.]*)")
        times = windows[["start", "stop"]].add(pd.to_numeric(named["offset"]).fillna(0), axis=0)
        spans = times.groupby([named["file"], windows["path"], windows["role"] == "test"])
        spans = spans.agg({"start": "min", "stop": "max"}).reset_index()
        pairs = spans[spans["role"]].merge(spans[~spans["role"]], on="file")
        shared = pairs[["stop_x", "stop_y"]].min(axis=1) - pairs[["start_x", "start_y"]].max(axis=1)
        assert shared.max() < 1e-3  # the names are rounded to this
        assert set(target.where("test").table["label"]) == set(source.table["label"])


def test_the_command_prints_the_paper_beside_our_results(data, tmp_path, shell, prefect_url):
    done = shell(tmp_path, sys.executable, Path(__file__), "reproduce", "cnn-trees", "--data", data)
    out = tmp_path / "reproduction/cnn-trees"
    table = pd.read_csv(out / "results.csv")
    assert list(table.columns[:5]) == ["dataset", "method", "task", "shots", "seed"]
    assert list(table["method"]) == ["cnn-trees"] * 2 + ["cnn-trees-adam-0.0001"] * 2
    [line] = [line for line in done.stdout.splitlines() if line.startswith("cnn-trees ")]
    assert line.split()[2:4] == ["99.6%", f"{table['balanced_accuracy'][:2].mean():.2%}"]
    assert "later in the same recordings (simulated data)" in done.stdout
    assert "Shortened:" in done.stdout
    assert {"t-sne-dense.svg", "confusion-cnn-trees.svg", "mlflow.db"} < {
        file.name for file in out.iterdir()
    }


@pytest.mark.parametrize(
    ("method", "message"), [("dkel", "Did you mean 'dkelm'?"), ("dkelm", "has no folder 'cwru'")]
)
def test_a_wrong_method_or_folder_gets_one_message(tmp_path, shell, method, message):
    done = shell(tmp_path, "bearingflow", "reproduce", method, "--data", ".", status=1)
    assert message in done.stderr
    assert not list(tmp_path.iterdir())


if __name__ == "__main__":  # the command itself, on a schedule short enough for a test
    from bearingflow.cli.main import main

    whole = PAPERS["cnn-trees"]
    PAPERS["cnn-trees"] = lambda full: abridged(whole(full))
    main()
