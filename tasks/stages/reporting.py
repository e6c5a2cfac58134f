"""The run report of a project."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from bearingflow.data.windows import Windows
from bearingflow.files import write_text
from bearingflow.models.base import Examples
from bearingflow.models.experiment import evaluation
from bearingflow.models.experiment.outcome import Outcome
from bearingflow.models.experiment.steps import examples
from bearingflow.reports.drawing.svg import Canvas
from bearingflow.reports.embedding import POINTS, draw_maps, embed
from bearingflow.reports.pages import render
from bearingflow.reports.scores import draw_confusion, draw_search
from bearingflow.tasks.project.folder import Project


def write_report(project: Project, outcome: Outcome) -> None:
    """Write `results/report.html`, and its plots into `results/plots`."""
    plots = _plots(outcome)
    for stale in (project.results / "plots").glob("*.svg"):
        stale.unlink()
    for name, plot in plots.items():
        write_text(project.results / "plots" / f"{name}.svg", plot.svg())
    page = render(
        "run.html",
        outcome=outcome,
        plots=plots,
        adapted=_adapted(outcome),
        unlabelled=_unlabelled(outcome.windows),
        unscored=sorted(
            {*outcome.finetuned.model.classes} - {*evaluation.scored(outcome.windows)["label"]}
        ),
        roles=outcome.windows.groupby("role")["path"].agg(["nunique", "size"]).to_dict("index"),
        data_hash=project.data_hash(),
        commit=project.commit(),
        params=project.params.read_text(encoding="utf-8-sig"),
    )
    write_text(project.results / "report.html", page)


def _adapted(outcome: Outcome) -> bool:
    return bool(len(outcome.segments.target.X))


def _plots(outcome: Outcome) -> dict[str, Canvas]:
    plots = {"tsne": _maps(outcome)}
    if len(rows := evaluation.scored(outcome.windows)):
        title = "After transfer" if _adapted(outcome) else "The source model"
        plots["confusion"] = draw_confusion(title, rows["label"], rows["predicted"])
        if _adapted(outcome):
            before = draw_confusion("Before transfer", rows["label"], rows["source_only"])
            plots["confusion_source_only"] = before
    for stage, title, trained in (
        ("pretrain", "Pretraining", outcome.pretrained),
        ("finetune", "Adapting", outcome.finetuned),
    ):
        if trained.trials:
            plots[f"search_{stage}"] = draw_search(title, [t.score for t in trained.trials])
    return plots


def _maps(outcome: Outcome) -> Canvas:
    """Probabilities are embedded, since adapting changes those in every method, and no feature."""
    source = _sample(outcome.segments.source, "validate")
    both = source.joined(_sample(outcome.segments.target, "test")) if _adapted(outcome) else source
    before, after = (
        trained.model.method.predict_proba(both.X)
        for trained in (outcome.pretrained, outcome.finetuned)
    )
    seed = outcome.settings.seed
    first = embed(before, seed)
    if not _adapted(outcome):
        maps = {"The source model": first}
    elif np.array_equal(before, after):
        maps = {"Before adapting": first, "After adapting, which changed nothing": first}
    else:
        maps = {"Before adapting": first, "After adapting": embed(after, seed)}
    return draw_maps(maps, both.y, np.arange(len(both.y)) >= len(source.y))


def _sample(side: Windows, role: str) -> Examples:
    """Windows of each class, from the role that is held out if the side has it."""
    held = side.where(role)
    return examples(held if len(held.X) else side).thinned(POINTS)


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
