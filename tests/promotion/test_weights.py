import pytest

import bearingflow as bf
from bearingflow.datasets.simulator import FAULTS, simulate
from bearingflow.tasks.promotion.weights import hash_of


@pytest.mark.parametrize("method", ["sklearn.tree:ExtraTreeClassifier", "sklearn.svm:SVC"])
def test_a_model_saved_with_skops_is_known_again_and_told_from_another(method, tmp_path):
    recordings = [simulate(fault, seconds=1) for fault in FAULTS]
    models = [bf.fit(each, method=method) for each in (recordings, recordings, recordings[1:])]
    for name, model in zip(("first", "again", "other"), models, strict=True):
        model.save(tmp_path / name)
    assert hash_of(tmp_path / "first") == hash_of(tmp_path / "again")
    (tmp_path / "other/objects.skops").replace(tmp_path / "again/objects.skops")
    assert hash_of(tmp_path / "first") != hash_of(tmp_path / "again")
