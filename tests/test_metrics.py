import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn import metrics

from bearingflow.metrics import interval, scores


@pytest.mark.filterwarnings("ignore")
@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("abcd")), min_size=1))
def test_scores_equal_scikit_learns(pairs):
    truth, said = zip(("a", "b"), *pairs, strict=True)
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        truth, said, labels=sorted(set(truth)), average="macro", zero_division=0
    )
    assert scores(truth, said) == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(truth, said),
            "balanced_accuracy": metrics.balanced_accuracy_score(truth, said),
            "precision": precision,
            "recall": recall,
            "f1": f1,
            "kappa": metrics.cohen_kappa_score(truth, said),
        }
    )


def test_one_class_without_errors_scores_one():
    assert set(scores(["a", "a"], ["a", "a"]).values()) == {1.0}


def test_the_interval_counts_recordings_and_not_windows():
    labels, said = list("aaabbb"), list("aabbbb")
    exact = binomtest(5, 6).proportion_ci()
    for windows in (1, 100):
        repeated = (np.repeat(each, windows) for each in (labels, said, range(6)))
        assert interval(*repeated) == pytest.approx(exact)
