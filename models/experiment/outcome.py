"""A finished experiment, and how to speak of it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from bearingflow.data.corpus import Corpus
from bearingflow.data.selection import describe, fold
from bearingflow.models.experiment import evaluation
from bearingflow.models.experiment.steps import Segments, Trained
from bearingflow.settings import Settings


@dataclass(frozen=True, eq=False)
class Outcome:
    settings: Settings
    corpus: Corpus
    segments: Segments
    pretrained: Trained
    finetuned: Trained

    @cached_property
    def windows(self) -> pd.DataFrame:
        """Every window, source first, with `predicted`, `confidence` and `source_only`."""
        models = self.pretrained.model, self.finetuned.model
        return evaluation.predictions(*models, self.segments.source, self.segments.target)

    @cached_property
    def metrics(self) -> dict[str, float]:
        return evaluation.metrics(self.windows)

    @cached_property
    def classes(self) -> pd.DataFrame:
        return evaluation.per_class(self.windows)

    @cached_property
    def conditions(self) -> pd.DataFrame:
        """Scores by the columns that select source and target, or else by machine."""
        names = dict.fromkeys([*self.settings.source, *self.settings.target] or ["machine"])
        conditions = {
            e.path: describe({n: e.columns[fold(n)] for n in names if e.columns.get(fold(n))})
            or "all"
            for e in self.corpus.entries
        }
        return evaluation.per_condition(self.windows, conditions)

    @property
    def params(self) -> dict[str, Any]:
        """The settings by the names that `--set` takes, with what defaults and searches came to."""
        model = self.finetuned.model
        sections = self.settings.model_dump(exclude={"source", "target", "seed"})
        sections["model"] |= model.method.get_params()
        del sections["model"]["seed"], sections["model"]["healthy"]
        flat = {f"{s}.{name}": v for s, content in sections.items() for name, v in content.items()}
        return flat | {
            "source": describe(self.settings.source),
            "target": describe(self.settings.target),
            "seed": self.settings.seed,
            "data.rate": model.rate,
            "windows.length": model.length,
        }

    @property
    def fit_seconds(self) -> float:
        return self.pretrained.seconds + self.finetuned.seconds

    @property
    def task(self) -> str:
        source = describe(self.settings.source) or "labelled"
        if not len(self.segments.target.X):
            return source
        return f"{source} to {describe(self.settings.target) or 'unlabelled'}"

    @property
    def title(self) -> str:
        return run_name(self.settings.model.name, self.task, self.settings.transfer.shots)

    @property
    def notes(self) -> list[str]:
        model, healthy = self.finetuned.model, self.settings.data.healthy
        notes = self.segments.notes + model.notes
        if fold(healthy) not in map(fold, model.classes):
            notes.append(f"No class is {healthy!r} (data.healthy), so each counts as a fault.")
        return list(dict.fromkeys(notes))

    @property
    def headline(self) -> str:
        """The result in one sentence, with what it measures."""
        scores, measures = self.metrics, self.segments.measures
        if "accuracy" in scores:
            return (
                f"Balanced accuracy on the target is {scores['balanced_accuracy']:.1%} "
                f"({scores['source_only_balanced_accuracy']:.1%} before transfer), "
                f"measured on {measures}."
            )
        lack = "The target has no test labels. " if len(self.segments.target.X) else ""
        if not scores:
            return f"{lack}There is no score: it would be measured on {measures}."
        held_out = scores["validation_balanced_accuracy"]
        return f"{lack}Balanced accuracy on the source is {held_out:.1%}, measured on {measures}."


def run_name(method: str, task: str, shots: object) -> str:
    return f"{method}: {task}, shots={shots}"
