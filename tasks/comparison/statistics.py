"""What a comparison establishes. A task is the unit: its seeds are averaged first."""

from collections.abc import Iterator
from math import ceil, log2
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from bearingflow.metrics import CONFIDENCE
from bearingflow.signals.preprocessing import Array

SCORE = "balanced_accuracy"
ALPHA = 0.05


class Standing(NamedTuple):
    """A method's `mean` over tasks, its interval, and the `p` of its difference from the best.

    The interval is NaN for one task. `p` is NaN for the best itself.
    """

    method: str
    mean: float
    low: float
    high: float
    worst: float
    fit_seconds: float
    p: float

    @property
    def interval(self) -> str:
        return "" if np.isnan(self.low) else f"{self.low:.1%} to {self.high:.1%}"

    @property
    def test(self) -> str:
        if np.isnan(self.p):
            return "the best"
        return f"{'worse' if self.p < ALPHA else 'not shown to differ'} (p = {self.p:.2g})"


class Ranking(NamedTuple):
    """The methods, best first, on the `tasks` for which all of them have a score."""

    shots: str
    measures: str
    tasks: int
    left_out: int
    standings: list[Standing]

    @property
    def conclusion(self) -> str:
        """What is established, and what is not."""
        best, *others = self.standings
        tasks = f"{self.tasks} task{'s' * (self.tasks > 1)}"
        worse = [each.method for each in others if each.p < ALPHA]
        level = [each.method for each in others if each.p >= ALPHA]
        if not others:
            sentences = [f"{best.method} scores {best.mean:.1%} over {tasks}, with no rival."]
        else:
            tied = [each.method for each in self.standings if np.isclose(each.mean, best.mean)]
            verb = "share" if len(tied) > 1 else "has"
            sentences = [f"{_joined(tied)} {verb} the highest mean, {best.mean:.1%} over {tasks}."]
        if worse:
            sentences.append(f"It is established that {best.method} beats {_joined(worse)} here.")
        if level:
            sentences.append(
                f"It is not established that {best.method} beats {_joined(level, 'or')}."
            )
        # With n tasks p is at least 2 / 2^n, which Holm's correction multiplies by the rivals.
        if others and self.tasks < (needed := ceil(log2(2 * len(others) / ALPHA))):
            sentences.append(f"Showing any difference among so many methods takes {needed} tasks.")
        if self.left_out:
            sentences.append(f"Left out, as not every method has a score: {self.left_out} more.")
        return " ".join(sentences)


def rankings(table: pd.DataFrame) -> Iterator[Ranking]:
    """One for each number of shots and each thing that a score measures, from `results.csv`."""
    for (shots, measures), rows in table.groupby(["shots", "measures"], sort=False):
        means = rows.astype({SCORE: float}).groupby(["dataset", "task", "method"])[SCORE].mean()
        scores = means.unstack()[rows["method"].unique()].dropna(axis=1, how="all")
        if (common := scores.dropna()).empty:
            continue
        order = common.mean().sort_values(ascending=False, kind="stable").index
        gaps = [(common[order[0]] - common[name]).to_numpy() for name in order[1:]]
        seconds = rows.groupby("method")["fit_seconds"].mean()
        standings = [
            Standing(name, *_described(common[name].to_numpy()), seconds[name], p)
            for name, p in zip(order, [np.nan, *holm(list(map(paired, gaps)))], strict=True)
        ]
        yield Ranking(str(shots), str(measures), len(common), len(scores) - len(common), standings)


def _described(scores: Array) -> tuple[float, float, float, float]:
    """The mean, Student's interval around it, and the worst score."""
    mean, margin = float(scores.mean()), np.nan
    if len(scores) > 1:
        margin = stats.t.ppf((1 + CONFIDENCE) / 2, len(scores) - 1) * stats.sem(scores)
    low, high = np.clip([mean - margin, mean + margin], 0, 1)
    return mean, low, high, float(scores.min())


def paired(gaps: Array) -> float:
    """The two-sided p of the mean of `gaps`, by a permutation test that flips their signs."""
    if len(gaps) < 2:
        return 1.0
    test: Any = stats.permutation_test((gaps,), np.mean, permutation_type="samples", random_state=0)
    return float(test.pvalue)


def holm(p: list[float]) -> Array:
    """Holm's correction, which holds the chance of any false finding to that of a single test."""
    order = np.argsort(p)
    corrected = np.empty(len(p))
    corrected[order] = np.maximum.accumulate(np.sort(p) * np.arange(len(p), 0, -1))
    return corrected.clip(max=1)


def _joined(names: list[str], word: str = "and") -> str:
    return f"{', '.join(names[:-1])} {word} {names[-1]}" if len(names) > 1 else names[0]
