"""The five stages. Each reads and writes the files that `dvc.yaml` lists for it."""

from collections.abc import Callable

from bearingflow.data.spreadsheet import write_csv
from bearingflow.data.windows import Windows
from bearingflow.files import write_json
from bearingflow.models.experiment import evaluation, steps
from bearingflow.models.experiment.outcome import Outcome
from bearingflow.models.model import Model
from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.stages.artifacts import (
    load_segments,
    load_trained,
    save_segments,
    save_trained,
)
from bearingflow.tasks.stages.ingestion import ingest, ingested

WINDOW_COLUMNS = ["path", "start", "stop", "role", "label", "predicted", "confidence"]


def segment(project: Project) -> None:
    save_segments(steps.segment(ingested(project), project.settings()), project.artifacts)


def pretrain(project: Project) -> None:
    source = Windows.load(project.artifacts / "source.npz")
    save_trained(steps.pretrain(source, project.settings()), project.artifacts / "pretrained")


def finetune(project: Project) -> None:
    source, target, *_ = load_segments(project.artifacts)
    pretrained = Model.load(project.artifacts / "pretrained" / "model")
    finetuned = steps.finetune(pretrained, source, target, project.settings())
    save_trained(finetuned, project.artifacts / "finetuned")


def evaluate(project: Project) -> None:
    # MLflow takes seconds to import, which the other stages need not pay.
    from bearingflow.tasks.stages.reporting import write_report
    from bearingflow.tasks.tracking.publishing import publish

    outcome = Outcome(
        project.settings(),
        ingested(project),
        load_segments(project.artifacts),
        load_trained(project.artifacts / "pretrained"),
        load_trained(project.artifacts / "finetuned"),
    )
    plots = project.results / "plots"
    plots.mkdir(parents=True, exist_ok=True)
    write_csv(evaluation.scored(outcome.windows)[["label", "predicted"]], plots / "confusion.csv")
    write_csv(outcome.classes, plots / "classes.csv")
    write_csv(outcome.conditions, plots / "conditions.csv")
    write_csv(outcome.windows[WINDOW_COLUMNS], project.results / "windows.csv")
    write_json(project.results / "metrics.json", outcome.metrics)
    summary = {"title": outcome.title, "headline": outcome.headline, "notes": outcome.notes}
    write_json(project.results / "summary.json", summary)
    write_report(project, outcome)
    publish(project, outcome)


STAGES: dict[str, Callable[[Project], None]] = {
    stage.__name__: stage for stage in (ingest, segment, pretrain, finetune, evaluate)
}
