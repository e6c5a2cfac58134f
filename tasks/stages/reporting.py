"""The run report of a project."""

from collections import Counter
from functools import partial
from typing import Any

import pandas as pd

from bearingflow.files import write_text
from bearingflow.models.experiment import evaluation
from bearingflow.models.experiment.outcome import Outcome
from bearingflow.reports.drawing.svg import Responsive, responsive
from bearingflow.reports.pages import render
from bearingflow.reports.scores import WIDTH, draw_confusion, draw_search
from bearingflow.tasks.project.folder import Project


def write_report(project: Project, outcome: Outcome) -> None:
    """Write `results/report.html`, and its plots into `results/plots`."""
    plots = _plots(outcome)
    for stale in (project.results / "plots").glob("*.svg"):
        stale.unlink()
    for name, plot in plots.items():
        write_text(project.results / "plots" / f"{name}.svg", plot.wide.svg())
    page = render(
        "run.html",
        outcome=outcome,
        plots=plots,
        adapted=outcome.adapted,
        unlabelled=_unlabelled(outcome.windows),
        unscored=sorted(
            {*outcome.finetuned.model.classes} - {*evaluation.scored(outcome.windows)["label"]}
        ),
        chance=1 / max(len(outcome.classes), 1),
        overlapping=bool(
            outcome.segments.source.overlapping() + outcome.segments.target.overlapping()
        ),
        roles=outcome.windows.groupby("role")["path"].agg(["nunique", "size"]).to_dict("index"),
        data_hash=project.data_hash(),
        commit=project.commit(),
        params=project.params.read_text(encoding="utf-8-sig"),
    )
    write_text(project.results / "report.html", page)


def _plots(outcome: Outcome) -> dict[str, Responsive]:
    plots = {}
    if len(rows := evaluation.scored(outcome.windows)):

        def matrix(title: str, answers: str) -> Responsive:
            return responsive(partial(draw_confusion, title, rows["label"], rows[answers]), WIDTH)

        title = "After transfer" if outcome.adapted else "The source model"
        plots["confusion"] = matrix(title, "predicted")
        if outcome.adapted:
            plots["confusion_source_only"] = matrix("Before transfer", "source_only")
    for stage, title, trained in (
        ("pretrain", "Pretraining", outcome.pretrained),
        ("finetune", "Adapting", outcome.finetuned),
    ):
        if trained.trials:
            scores = [trial.score for trial in trained.trials]
            plots[f"search_{stage}"] = responsive(partial(draw_search, title, scores), WIDTH)
    return plots


def _unlabelled(windows: pd.DataFrame) -> list[dict[str, Any]]:
    """What each recording without a label was taken for, the least confident first."""
    found = []
    for path, rows in windows[windows["label"] == ""].groupby("path"):
        before, after = (Counter(rows[n]).most_common(1)[0] for n in ("source_only", "predicted"))
        found.append(
            {
                "path": path,
                "before": before[0],
                "after": after[0],
                "agreement": after[1] / len(rows),
                "confidence": rows["confidence"].mean(),
            }
        )
    return sorted(found, key=lambda row: row["confidence"])
