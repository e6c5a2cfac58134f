"""Logging a project's result to MLflow, from the stages' files."""

import json
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

from mlflow.entities import Dataset, DatasetInput, InputTag

from bearingflow.data.selection import describe
from bearingflow.models.experiment.outcome import Outcome
from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.promotion import champion, loading
from bearingflow.tasks.promotion.comparing import Candidate
from bearingflow.tasks.promotion.holdout import holdout_set_of
from bearingflow.tasks.tracking import registration, registry
from bearingflow.tasks.tracking.runs import Tracker, connect
from bearingflow.tasks.versioning import snapshots

LONGEST_DATASET_NAME = 500  # in MLflow's tables
# The model and the role of the windows that a metric is about, by the first prefix that it has.
SUBJECTS = {
    "source_only_": ("pretrained", "test"),
    "validation_": ("pretrained", "validate"),
    "source_": ("finetuned", "validate"),
    "": ("finetuned", "test"),
}
# What the windows of each role were for, in MLflow's words.
CONTEXTS = {"pretrain": "training", "validate": "validation", "adapt": "training", "test": "test"}


def publish(project: Project, outcome: Outcome) -> None:
    """Log one run with its trials, files and both models, and register the fine-tuned one."""
    lineage = {
        "data_hash": project.data_hash(),
        "measures": outcome.segments.measures,
        snapshots.TAG: snapshots.of_model(project, outcome.title),
    }
    tags = {
        **lineage,
        "kind": "pipeline",
        "task": outcome.task,
        "mlflow.note.content": outcome.headline,
        "mlflow.source.git.commit": project.commit(),
        **({"dvc_experiment": project.experiment} if project.experiment else {}),
    }
    with connect(project) as tracker, tracker.run(outcome.title, tags=tags) as run_id:
        curves = outcome.finetuned.model.method.curves_
        tracker.log(run_id, outcome.params, {"fit_seconds": outcome.fit_seconds, **curves})
        tracker.log_trials(run_id, "pretrain", outcome.pretrained.trials)
        tracker.log_trials(run_id, "finetune", outcome.finetuned.trials)
        tracker.client.log_artifacts(run_id, str(project.results))
        tracker.client.log_artifact(run_id, str(project.params))
        version, decision = _register(tracker, run_id, outcome, lineage)
    kept = loading.keep_champion(project)
    noted = registration.Registration(run_id, version, kept.number if kept else None, decision)
    registration.save(project, noted)
    if not project.experiment:
        registration.note_data(project, project.data_hash())


def _register(
    tracker: Tracker, run_id: str, outcome: Outcome, lineage: dict[str, str]
) -> tuple[str, str]:
    """The new version's number, and whether it became the champion and why."""
    project, params, holdout_set = tracker.project, outcome.params, holdout_set_of(outcome)
    pretrained, finetuned = project.artifacts / "pretrained", project.artifacts / "finetuned"
    description = f"{outcome.title}. {outcome.headline}"
    parent = registry.log_model(tracker, run_id, pretrained, params, "The model before transfer.")
    with TemporaryDirectory() as extras:
        holdout_set.save(Path(extras))
        model = registry.log_model(tracker, run_id, finetuned, params, description, Path(extras))
    _log_scores(tracker, run_id, outcome, {"pretrained": parent, "finetuned": model})

    weights = registration.weights_hash(project)
    tags = {**lineage, "pretrained": f"models:/{parent}", champion.WEIGHTS: weights}
    version = registry.register(tracker, run_id, model, description, tags)
    # Runs that differ only in their data, as most retrains do, would otherwise share a name.
    tracker.rename(run_id, f"v{version} {outcome.title}")
    if project.experiment:
        registry.record(tracker, version, "Not considered for promotion, as an experiment.")
        return version, (
            f"Version {version} is registered. As an experiment, it did not move the champion."
        )
    new = Candidate(version, outcome.finetuned.model, holdout_set)
    return version, champion.consider(tracker, new, weights)


def _log_scores(tracker: Tracker, run_id: str, outcome: Outcome, models: dict[str, str]) -> None:
    """Each metric with the model and the dataset that it is about."""
    datasets = dict(_datasets(outcome))
    inputs = [
        DatasetInput(dataset, [InputTag("mlflow.data.context", CONTEXTS[role])])
        for role, dataset in datasets.items()
    ]
    tracker.client.log_inputs(run_id, inputs)
    remaining = dict(outcome.metrics)
    for prefix, (model, role) in SUBJECTS.items():
        scores = {name: remaining.pop(name) for name in list(remaining) if name.startswith(prefix)}
        tracker.log(run_id, {}, scores, model_id=models[model], dataset=datasets.get(role))


def _datasets(outcome: Outcome) -> Iterator[tuple[str, Dataset]]:
    """Each role and its windows. A digest is the same wherever the windows and labels are."""
    for side in ("source", "target"):
        selection = describe(getattr(outcome.settings, side)) or side
        for role, windows in getattr(outcome.segments, side).table.groupby("role", sort=False):
            content = windows[["digest", "start", "stop", "label"]].to_json(orient="values")
            profile = {
                "num_rows": len(windows),
                "recordings": windows["path"].nunique(),
                "windows_by_label": windows["label"].value_counts().to_dict(),
            }
            dataset = Dataset(
                name=f"{role}: {selection}"[:LONGEST_DATASET_NAME],
                digest=sha256(content.encode()).hexdigest()[:8],
                source_type="local",
                source=json.dumps({"uri": "data.dvc"}),
                profile=json.dumps(profile),
            )
            yield role, dataset
