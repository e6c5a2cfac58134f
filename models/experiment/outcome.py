"""A finished experiment, and how to speak of it."""

from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Any

import pandas as pd

from bearingflow.data.corpus import Corpus
from bearingflow.data.selection import describe, fold
from bearingflow.models.experiment import evaluation
from bearingflow.models.experiment.steps import Segments, Trained
from bearingflow.settings import Settings

NOTABLE_LOSS = 5  # points
LONGEST_NAME = 250  # MLflow's limit


@dataclass(frozen=True, eq=False)
class Outcome:
    """With `held_out_only`, no time is spent on predicting the windows that were learnt from."""

    settings: Settings
    corpus: Corpus
    segments: Segments
    pretrained: Trained
    finetuned: Trained
    held_out_only: bool = False

    @cached_property
    def windows(self) -> pd.DataFrame:
        """Every window, source first, with `predicted`, `confidence` and `source_only`."""
        models = self.pretrained.model, self.finetuned.model
        source, target = self.segments[:2]
        if self.held_out_only:
            source, target = source.where("validate"), target.where("test")
        return evaluation.predictions(*models, source, target)

    @cached_property
    def metrics(self) -> dict[str, float]:
        return evaluation.metrics(self.windows, len(self.finetuned.model.classes))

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
        sections["model"] |= model.method.settings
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
    def adapted(self) -> bool:
        """Whether there is a target."""
        return bool(len(self.segments.target.X))

    @property
    def task(self) -> str:
        source = describe(self.settings.source) or "labelled"
        if not self.adapted:
            return source
        return f"{source} to {describe(self.settings.target) or 'unlabelled'}"

    @property
    def title(self) -> str:
        return run_name(self.settings.model.name, self.task, self.settings)

    @property
    def notes(self) -> list[str]:
        """What the user could act on."""
        model, healthy = self.finetuned.model, self.settings.data.healthy
        notes = self._harms() + self.segments.notes + model.notes
        if fold(healthy) not in map(fold, model.classes):
            notes.append(f"No class is {healthy!r} (data.healthy), so each counts as a fault.")
        return list(dict.fromkeys(notes))

    def _harms(self) -> list[str]:
        def lost(before: str, after: str) -> float:
            return 100 * (self.metrics.get(before, 0) - self.metrics.get(after, 0))

        harms = []
        if (points := lost("source_only_recall", "recall")) > NOTABLE_LOSS:
            harms.append(f"Transfer cost {points:.0f} points on the target. Try another method.")
        if (points := lost("validation_recall", "source_recall")) > NOTABLE_LOSS:
            harms.append(
                f"Transfer cost {points:.0f} points on the source, so use this model on the target "
                "alone, or choose a method that keeps the source."
            )
        return harms

    @property
    def headline(self) -> str:
        """How the delivered model does on each side, with what that measures."""
        scores, measures = self.metrics, self.segments.measures
        lack = "The target has no test labels. " if self.adapted else ""
        if len(classes := self.finetuned.model.classes) == 1:
            return f"There is no score: the model knows only the class {classes[0]}."
        if not scores:
            return f"{lack}There is no score: it would be measured on {measures}."
        source = self._result("source", "source_", "validation_")
        if "recall" not in scores:
            return f"{lack}{source}, measured on {measures}."
        target = f"{self._result('target', '', 'source_only_')}, measured on {measures}."
        return f"{target} {source}." if source else target

    def _result(self, side: str, after: str, before: str) -> str:
        """A side's score, given the prefixes of its metrics after and before transfer."""
        if (share := self.metrics.get(f"{after}recall")) is None:
            return ""
        if f"{after}balanced_accuracy" in self.metrics:
            was = f" ({self.metrics[f'{before}recall']:.1%} before transfer)"
            return f"Balanced accuracy on the {side} is {share:.1%}{was * self.adapted}"
        role, _ = evaluation.SCORES[after]
        labels = self.windows["label"][self.windows["role"] == role]
        return (
            f"The {side} gives no score, as its held-out windows are all {labels.iloc[0]}. "
            f"The model recognises {round(share * len(labels))} of these {len(labels)}"
        )


def run_name(method: str, task: str, settings: Settings) -> str:
    """Such as `broad n1=5 shots=4: load=0 to load=3`.

    Lists cut a name short, so whatever departs from the defaults comes before the task.
    """
    # `init` writes the rate and the encoding, so they are the same in all of a project's runs.
    unnamed: dict[str, Any] = {"source": True, "target": True, "data": {"rate", "encoding"}}
    changed = settings.model_dump(exclude=unnamed, exclude_defaults=True)
    model = changed.pop("model", {})
    model.pop("name", None)
    named = {} if method != settings.model.name else model  # else `method` names the variant
    named |= changed.pop("transfer", {})
    named |= {"seed": changed.pop("seed")} if "seed" in changed else {}
    named |= {f"{part}.{key}": v for part, values in changed.items() for key, v in values.items()}
    name = " ".join([method, *(f"{key}={value}" for key, value in named.items())]) + f": {task}"
    if len(name) <= LONGEST_NAME:
        return name
    ending = f"... {sha256(name.encode()).hexdigest()[:8]}"
    return name[: LONGEST_NAME - len(ending)] + ending
