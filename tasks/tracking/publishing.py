"""Giving MLflow a project's result. Both routes do this once, from the stages' files."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from mlflow.entities import Dataset, DatasetInput, InputTag

from bearingflow.models.experiment.outcome import Outcome
from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.promotion import champion, holdout, loading
from bearingflow.tasks.promotion.rule import Contender
from bearingflow.tasks.tracking import registration, registry
from bearingflow.tasks.tracking.runs import Tracker, connect


def publish(project: Project, outcome: Outcome) -> None:
    """Log one run with its trials, files and both models, and register the fine-tuned one."""
    lineage = {"data_hash": project.data_hash(), "measures": outcome.segments.measures}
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
        metrics = outcome.metrics | {"fit_seconds": outcome.fit_seconds}
        tracker.log(run_id, outcome.params, {**metrics, **curves})
        tracker.client.log_inputs(run_id, [_dataset(project, outcome)])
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
    project = tracker.project
    challenger = Contender(outcome.finetuned.model, holdout.holdout_set_of(outcome))
    parent = registry.log_model(tracker, run_id, project.artifacts / "pretrained")
    with TemporaryDirectory() as extras:
        challenger.holdout_set.save(Path(extras, holdout.FILE))
        model = registry.log_model(tracker, run_id, project.artifacts / "finetuned", Path(extras))
    weights = registration.weights_hash(project)
    tags = {**lineage, "pretrained": parent, champion.WEIGHTS: weights}
    version = registry.register(tracker, run_id, model, tags)
    if project.experiment:
        decision = (
            f"Version {version} is registered. As an experiment, it did not move the champion."
        )
    else:
        decision = champion.consider(tracker, version, challenger, weights)
    name = tracker.store.model_name
    tracker.client.set_model_version_tag(name, version, champion.DECISION, decision)
    tracker.client.set_tag(run_id, champion.DECISION, decision)
    return version, decision


def _dataset(project: Project, outcome: Outcome) -> DatasetInput:
    dataset = Dataset(
        name="data",
        digest=project.data_hash(),
        source_type="local",
        source=json.dumps({"uri": "data.dvc"}),
        profile=json.dumps({"num_rows": len(outcome.corpus.entries)}),
    )
    return DatasetInput(dataset, [InputTag("mlflow.data.context", "training")])
