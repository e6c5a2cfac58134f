"""How a paper's experiments are written down, and the jobs that they come to."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from bearingflow.models.experiment import evaluation
from bearingflow.models.experiment.outcome import Outcome
from bearingflow.reports.drawing.svg import Canvas
from bearingflow.reports.scores import draw_confusion
from bearingflow.settings import Settings, Shots
from bearingflow.tasks.comparison.papers.corpora import Arrangement
from bearingflow.tasks.comparison.runner import Job

# name: the settings `source` and `target`
Tasks = Mapping[str, Mapping[str, Any]]


@dataclass(frozen=True)
class Variant:
    """A line of a table: the mean over tasks, `shots` and `repeats`, beside the paper's figure.

    `model` is that section of the settings. Its `name` defaults to the variant's.
    """

    name: str
    model: Mapping[str, Any] = field(default_factory=dict)
    published: str = ""
    repeats: int = 1
    shots: Sequence[Shots] = (0,)


@dataclass(frozen=True)
class Experiment:
    """A table. `dataset` is one of the paper's `corpora`; `protocol` holds windows and split."""

    title: str
    dataset: str
    tasks: Tasks
    protocol: Mapping[str, Any]
    variants: Sequence[Variant]

    def jobs(self, variant: Variant) -> Iterator[Job]:
        """In an order that keeps together the jobs that can share a pretraining."""
        model = {"name": variant.name, **variant.model}
        for seed in range(variant.repeats):
            for task, sides in self.tasks.items():
                for shots in variant.shots:
                    given = {"model": model, "transfer": {"shots": shots}, "seed": seed}
                    settings = Settings.parse({**self.protocol, **sides, **given}, variant.name)
                    yield Job(self.dataset, variant.name, task, settings)


class Figure(NamedTuple):
    """What `draw` makes of the first job whose heading has the values in `of`: plots by name."""

    of: Mapping[str, Any]
    draw: Callable[[Outcome], Mapping[str, Canvas]]


def confusion_of(**of: Any) -> Figure:
    def draw(outcome: Outcome) -> dict[str, Canvas]:
        rows, title = evaluation.scored(outcome.windows), f"{of['method']}, {outcome.task}"
        return {
            f"confusion-{of['method']}": draw_confusion(title, rows["label"], rows["predicted"])
        }

    return Figure(of, draw)


@dataclass(frozen=True)
class Paper:
    """`shortened` says how the default schedule falls short of the paper's."""

    corpora: Mapping[str, Arrangement]
    experiments: Sequence[Experiment]
    shortened: str
    figures: Sequence[Figure] = ()


def transfers(column: str, pairs: Mapping[str, tuple[Any, Any]]) -> Tasks:
    return {name: {"source": {column: s}, "target": {column: t}} for name, (s, t) in pairs.items()}
