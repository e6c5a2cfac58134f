import numpy as np
import pandas as pd
import pytest
from scipy import stats

from bearingflow.tasks.comparison.statistics import holm, rankings


def ranked(seeds=1, **scores):
    rows = [
        {"method": method, "task": task, "balanced_accuracy": score}
        for method, values in scores.items()
        for task, score in enumerate(values)
    ]
    common = {"dataset": "rig", "shots": 0, "measures": "new bearings", "fit_seconds": 1.0}
    [ranking] = rankings(pd.DataFrame(rows * seeds).assign(**common))
    return ranking


SPREAD = np.linspace(0.5, 0.9, 8)


def test_a_steady_gap_is_established_though_the_intervals_overlap():
    ranking = ranked(a=SPREAD - 0.01, b=SPREAD, c=SPREAD + 0.02 * (-1) ** np.arange(8) - 0.001)
    best, level, worse = ranking.standings
    assert (best.low, best.high) == pytest.approx(
        stats.ttest_1samp(SPREAD, 0).confidence_interval()
    )
    assert worse.high > best.low
    assert worse.p == pytest.approx(2 * 2 / 2**8)  # two-sided, and the smaller of two
    assert level.p > 0.5
    assert (
        "established that b beats a here. It is not established that b beats c."
        in ranking.conclusion
    )


def test_more_seeds_are_no_more_evidence():
    scores = {"a": [0.9, 0.8, 0.9], "b": [0.5, 0.4, 0.3]}
    assert ranked(50, **scores).standings[1] == pytest.approx(ranked(**scores).standings[1])
    assert "takes 6 tasks" in ranked(50, **scores).conclusion


def test_methods_are_ranked_on_the_tasks_that_all_have():
    ranking = ranked(a=[0.8, 0.1], b=[0.7])
    assert [each.method for each in ranking.standings] == ["a", "b"]
    assert (ranking.tasks, ranking.left_out, ranking.standings[0].interval) == (1, 1, "")


def test_a_tie_is_called_one():
    assert ranked(a=[1, 1], b=[1, 1]).conclusion.startswith("a and b share the highest mean")


def test_holm_s_correction():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])
