"""The five stages. Each reads and writes the files that `dvc.yaml` lists for it."""

from collections.abc import Callable

from bearingflow.data.tables.spreadsheet import write_csv
from bearingflow.data.windows import Windows
from bearingflow.files import write_json
from bearingflow.models.experiment import evaluation, steps
from bearingflow.models.experiment.outcome import Outcome
from bearingflow.tasks.project import methods
from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.stages import ingestion
from bearingflow.tasks.stages.artifacts import (
    load_segments,
    load_trained,
    save_segments,
    save_trained,
)
from bearingflow.tasks.stages.feature_cache import cached_features
from bearingflow.tasks.stages.ingestion import ingested

WINDOW_COLUMNS = ["path", "start", "stop", "role", "label", "predicted", "confidence"]


def ingest(project: Project) -> None:
    methods.admit(project)
    ingestion.ingest(project)


def segment(project: Project) -> None:
    methods.admit(project)
    with cached_features(project) as known:
        segments = steps.segment(ingested(project), project.settings(), known)
    save_segments(segments, project.artifacts)


def pretrain(project: Project) -> None:
    methods.admit(project)
    source = Windows.load(project.artifacts / "source.npz")
    save_trained(steps.pretrain(source, project.settings()), project.artifacts / "pretrained")


def finetune(project: Project) -> None:
    source, target, *_ = load_segments(project.artifacts)
    pretrained = load_trained(project.artifacts / "pretrained", methods.admit(project)).model
    finetuned = steps.finetune(pretrained, source, target, project.settings())
    save_trained(finetuned, project.artifacts / "finetuned")


def evaluate(project: Project) -> None:
    # MLflow takes seconds to import, which the other stages need not pay.
    from bearingflow.tasks.stages.reporting import write_report
    from bearingflow.tasks.tracking.publishing import publish

    trust = methods.admit(project)
    outcome = Outcome(
        project.settings(),
        ingested(project),
        load_segments(project.artifacts),
        load_trained(project.artifacts / "pretrained", trust),
        load_trained(project.artifacts / "finetuned", trust),
    )
    methods.remember(project, outcome.settings.model.name)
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
