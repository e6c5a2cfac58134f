import re
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from bearingflow.data.corpus import prepare
from bearingflow.datasets.simulator import FAULTS
from bearingflow.reports.comparison import write_plots
from bearingflow.settings import Settings
from bearingflow.tasks.comparison.plan import grid
from bearingflow.tasks.comparison.results import Comparison
from bearingflow.tasks.comparison.runner import needed, run_job
from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.stages.reporting import write_report
from tests.support.outcomes import ACROSS, outcome_of
from tests.support.pages import LABELS, open_flawless, rig


def report(folder, recordings, **given):
    (folder / "data.dvc").write_text("outs: [{md5: 0123abc.dir}]")
    (folder / "params.yaml").write_text("seed: 0  # <b>")
    write_report(Project(folder), replace(outcome_of(recordings, **given), held_out_only=False))
    return folder / "results/report.html"


def sections(file):
    return set(re.findall(r'<section[^>]* id="(\w+)"', file.read_text())) - {"warnings"}


ALWAYS = {"terms", "confusion", "classes", "conditions", "data", "reproduce"}


def test_the_demo_report_says_what_the_project_holds(page, trained):
    open_flawless(page, trained / "results/report.html")
    project = Project(trained)
    score = pd.read_json(trained / "results/metrics.json", typ="series")["balanced_accuracy"]
    expect(page.locator(".lead")).to_contain_text(re.compile(f"{score:.1%}.*simulated"))
    expect(page.locator(".tiles")).to_contain_text(re.compile(r"By chance\s*25.0%"))
    expect(page.locator("#reproduce")).to_contain_text(project.data_hash())
    expect(page.locator("#reproduce")).to_contain_text(project.commit())
    expect(page.locator("#classes td:first-child")).to_have_text(sorted(FAULTS))


@pytest.mark.parametrize("width", [390, 1600])
def test_awkward_labels_stay_whole_and_stay_text_in_the_run_report(page, tmp_path, width):
    page.set_viewport_size({"width": width, "height": 800})
    model = {"name": "broad", "trials": 3}
    open_flawless(page, report(tmp_path, rig(0, LABELS) + rig(3, LABELS), model=model, **ACROSS))
    expect(page.locator("#classes td:first-child")).to_have_text(sorted(LABELS))
    assert page.locator("#search svg").count() >= 1
    for file in (tmp_path / "results/plots").iterdir():
        ElementTree.parse(file)


@pytest.mark.integration
def test_two_runs_compare_in_the_real_ui(page, project, bearingflow):
    bearingflow(project, "run", "-S", "model.name=broad", "-S", "model.trials=2")
    command = ["bearingflow", "ui", "--port", "0"]
    with subprocess.Popen(command, cwd=project, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().split()[-1]
            page.set_default_timeout(60_000)
            page.goto(address)
            page.get_by_role("link", name="Model registry").wait_for()
            for method in ("auto", "broad"):
                row = page.get_by_role("row").filter(
                    has_text=re.compile(f"{method}.*: load=0,1 to")
                )
                row.get_by_role("checkbox").first.check(force=True)
            page.get_by_role("button", name="Compare", exact=True).click()
            page.get_by_text("Comparing 2 Runs").wait_for()
            page.get_by_text("source_balanced_accuracy", exact=True).wait_for()
            text = page.locator("body").inner_text()
            assert "model.name\tauto\tbroad" in text
            # The names of the metrics come first, then each one's value in both runs.
            cells = re.search(r"Metrics\s+Show diff only(.*?)Artifacts", text, re.S)[1].split()
            names = [cell for cell in cells if cell[0].islower()]
            assert len(names) * 3 == len(cells) > 0
            # Only the search's curves are missing from `auto`, which has no search.
            assert cells.count("NaN") == sum("search" in name for name in names)
            page.goto(f"{address.split('#')[0]}#/models/bearingflow/versions/1")
            page.get_by_role("cell", name="pretrained", exact=True).wait_for()
            page.get_by_role("cell", name=Project(project).data_hash()).wait_for()
            page.get_by_role("link", name="auto: load=0,1 to load=3").click()
            page.get_by_role("tab", name="Artifacts").click()
            page.get_by_text("report.html", exact=True).click()
            page.frame_locator("iframe").get_by_text("Before and after transfer").wait_for()
        finally:
            server.terminate()


def test_a_comparison_gets_three_plots_for_each_data_set(page, tmp_path):
    jobs = [(m, t, s) for m in ("auto", "broad") for t in LABELS[:5] for s in ("all", 10, 2)]
    table = pd.DataFrame(jobs, columns=["method", "task", "shots"]).assign(
        dataset="data",
        measures="unseen bearings (simulated data)",
        balanced_accuracy=np.arange(30) / 40,
        fit_seconds=np.geomspace(1e-4, 2000, 30),
    )
    files = list(write_plots(table[1:], tmp_path))
    (tmp_path / "page.html").write_text(
        "<!doctype html><meta charset=utf-8>" + "".join(file.read_text() for file in files)
    )
    open_flawless(page, tmp_path / "page.html")
    tasks, _, shots = ([*ElementTree.parse(file).getroot().itertext()] for file in files)
    assert {f"{score:.1%}" for score in table["balanced_accuracy"][1:]} <= set(tasks)
    assert [text for text in shots if text in ("2", "10", "all")] == ["2", "10", "all"]
    assert all("simulated" in file.read_text() for file in files)
    assert len(write_plots(table[:1], tmp_path)) == 3
    assert len(write_plots(table.assign(dataset=["a", "b"] * 15), tmp_path)) == 6
    assert not write_plots(table[:0], tmp_path)
    assert not list(tmp_path.glob("*.svg"))


def test_without_target_labels_there_are_predictions_and_no_target_score(tmp_path):
    file = report(tmp_path, rig(0) + rig(3, [""] * 4))
    assert sections(file) == ALWAYS | {"unlabelled"}
    assert "on the target" not in file.read_text()


def test_a_single_class_shows_no_score(tmp_path):
    file = report(tmp_path, rig(0, ["healthy"]))
    assert "100" not in re.sub(r"(?s)<(style|svg).*?</\1>", "", file.read_text())


def test_a_source_alone_has_no_before_and_after(tmp_path):
    file = report(tmp_path, rig(0))
    assert sections(file) == ALWAYS
    assert "After" not in file.read_text()


def test_a_class_that_the_test_lacks_is_named(tmp_path):
    assert "not scored: healthy." in report(tmp_path, rig(0) + rig(3)[1:], **ACROSS).read_text()


def test_matrix_features_and_a_handful_of_windows(tmp_path):
    small = {"model": {"name": "tlssmm", "search": "none"}, "windows": {"count": 2}}
    assert sections(report(tmp_path, rig(0) + rig(3), **small, **ACROSS)) == ALWAYS | {"transfer"}


def test_a_comparison_s_page_concludes_and_fits_a_phone(page, tmp_path):
    corpus = prepare(rig(0, seconds=1) + rig(3, seconds=1), 12000)
    axes = {"methods": ["auto", "tlssmm"], "across": "load", "shots": [0, 2]}
    jobs = grid("rig", corpus.entries, Settings(windows={"length": 512}), **axes)
    comparison = Comparison("<b>", jobs, {"rig": corpus}, tmp_path, ranked=True)
    for number, job in enumerate(jobs):
        comparison.finish(number, run_job(job, needed(job, corpus)))
    page.set_viewport_size({"width": 390, "height": 800})
    open_flawless(page, comparison.report()[-1])
    expect(page.locator(".ranking")).to_contain_text(["not established", "not established"])
