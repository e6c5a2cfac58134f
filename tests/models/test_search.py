import random
from itertools import product

import numpy as np
import pytest

from bearingflow.errors import BearingflowError
from bearingflow.models import create
from bearingflow.models.base import Examples, Fitness, Range
from bearingflow.models.classical import broad
from bearingflow.models.classical.tlssmm import Tlssmm
from bearingflow.models.experiment import training
from bearingflow.models.neural import network
from bearingflow.models.search import SEARCHES, search
from bearingflow.settings import ModelSettings

SPACE = {"nodes": Range(1, 50), "c": Range(1e-3, 1e3, log=True), "kind": ["a", "b", "c"]}


def hill(candidate):
    """Highest, at 0, for 25 nodes and a c of 1."""
    return Fitness(-abs(candidate["nodes"] - 25) / 25 - abs(np.log10(candidate["c"])) / 3)


def blobs(seed, count=12):
    """Three classes of symmetric 4 x 4 matrices, flattened, with a recording for each class."""
    codes = np.arange(3).repeat(count)
    X = np.random.default_rng(0).normal(size=(3, 4, 4))[codes]
    X = X + np.random.default_rng([1, seed]).normal(0, 0.7, X.shape)
    flat = (X + X.mT).reshape(len(X), -1).astype(np.float32)
    return Examples(flat, np.array(["a", "b", "c"])[codes], codes)


def pretrained(name, **given):
    settings = ModelSettings(name=name, **given)
    method = create(name, **settings.given)
    return *training.pretrain(method, blobs(0), blobs(1), settings), settings


def calls(monkeypatch, owner, name):
    seen, real = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *a, **k: seen.append(a) or real(*a, **k))
    return seen


@pytest.mark.parametrize("kind", SEARCHES)
def test_a_search_keeps_to_its_space_its_budget_and_its_seed(kind):
    outside = random.getstate()
    first, again, other = (
        [trial.settings for trial in search(kind, SPACE, hill, trials=10, seed=seed)]
        for seed in (0, 0, 1)
    )
    assert first == again != other
    assert 8 <= len({str(each) for each in first}) == len(first) <= 10
    for each in first:
        assert each["nodes"] in range(1, 51)
        assert 1e-3 <= each["c"] <= 1e3
        assert each["kind"] in SPACE["kind"]
    assert random.getstate() == outside


def test_the_grid_takes_every_combination():
    trials = search("grid", SPACE, hill)
    expected = product((1, 26, 50), (1e-3, 1, 1e3), "abc")
    assert [tuple(trial.settings.values()) for trial in trials] == list(expected)


def test_bayesian_proposals_beat_its_random_start():
    scores = [trial.score for trial in search("bayes", SPACE, hill)]
    assert len(scores) == 20
    assert np.mean(scores[10:]) > np.mean(scores[:10]) + 0.3


def test_the_ga_breeds_while_it_gains_and_stops_when_it_does_not():
    assert len(search("ga", SPACE, lambda _: Fitness(1))) <= 8 + 7
    runs = [[t.score for t in search("ga", SPACE, hill, seed=seed)] for seed in range(10)]
    assert max(map(len, runs)) > 8 + 7
    assert np.mean([np.mean(run[8:]) - np.mean(run[:8]) for run in runs]) > 0.1


def test_each_method_defaults_to_its_paper_s_search():
    usual = {"broad": "ga", "coral-sim": "grid", "dkelm": "bayes", "cnn-trees": "random"}
    assert {name: create(name).search for name in usual} == usual


@pytest.mark.parametrize(("name", "kind"), list(product(["broad", "dkelm", "tlssmm"], SEARCHES)))
def test_any_method_takes_any_search_and_keeps_the_best(name, kind):
    method, trials, _ = pretrained(name, search=kind, trials=3)
    best = max(trial.score for trial in trials)
    assert 1 < len(trials) <= 3
    assert any(t.settings.items() <= method.get_params().items() for t in trials if t.score == best)
    assert method.fitness(blobs(0), blobs(1)).score == best


def test_of_broad_nets_that_score_alike_the_smaller_wins():
    small, large = (create("broad", n1=n, n2=2, n3=2, n4=2).fit(*blobs(0)) for n in (10, 40))
    assert small.score(*blobs(0)[:2]) == large.score(*blobs(0)[:2])
    assert small.fitness(blobs(0), blobs(0)) > large.fitness(blobs(0), blobs(0))


def test_a_setting_that_is_given_is_not_searched():
    method, trials, _ = pretrained("broad", n1=3, n2=4, trials=4)
    assert (method.n1, method.n2) == (3, 4)
    assert {tuple(trial.settings) for trial in trials} == {("n3", "n4")}


def test_a_transfer_setting_is_searched_on_labels_that_the_trial_has_not_seen(monkeypatch):
    method, before, settings = pretrained("tlssmm")
    adapted, scored = (calls(monkeypatch, Tlssmm, name) for name in ("adapt", "transfer_fitness"))
    _, trials = training.finetune(method, blobs(0), blobs(2, count=4), settings)
    assert {tuple(trial.settings) for trial in before} == {("c",)}
    assert {tuple(trial.settings) for trial in trials} == {("sigma",)}
    assert len(scored) == 2 * len(trials)
    for (_, _, shown), (_, _, held) in zip(adapted, scored, strict=False):
        assert set(shown.X[:, 0]).isdisjoint(held.X[:, 0])


def test_one_shot_leaves_nothing_to_search_on():
    method, _, settings = pretrained("tlssmm")
    adapted, trials = training.finetune(method, blobs(0), blobs(2, count=1), settings)
    assert (trials, adapted.sigma) == ([], 10)


def test_coral_sim_is_searched_without_labels_and_collapse_scores_worst():
    method, _, settings = pretrained("coral-sim", epochs=10, transfer_epochs=1, trials=2)
    target = blobs(2)._replace(y=np.full(36, ""))
    adapted, trials = training.finetune(method, blobs(0), target, settings)
    assert {tuple(trial.settings) for trial in trials} == {("alignment", "similarity")}
    assert adapted.transfer_fitness(blobs(0), target).score > 0.5
    alike = target._replace(X=np.tile(target.X[:1], (36, 1)))
    assert adapted.transfer_fitness(blobs(0), alike).score == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "given", "owner", "work"),
    [("cnn-trees", {"epochs": 1}, network, "train"), ("broad", {}, broad, "_standardised")],
)
def test_work_that_no_trial_changes_is_done_once(monkeypatch, name, given, owner, work):
    done = calls(monkeypatch, owner, work)
    method, trials, _ = pretrained(name, trials=3, **given)
    assert (len(trials), len(done)) == (3, 1)
    alone = create(name, **method.get_params()).fit(*blobs(0))
    np.testing.assert_array_equal(*(m.predict_proba(blobs(1).X) for m in (method, alone)))


@pytest.mark.parametrize(
    ("name", "given", "message"),
    [
        ("dkelm", {"detla": 1}, "Did you mean 'delta'"),
        ("broad", {"n1": 0}, "n1: should be greater than or equal to 1, not 0"),
        ("cnn", {"device": "tpu"}, "device"),
        ("cnn", {"device": "cuda:99"}, "no such GPU"),
    ],
)
def test_a_wrong_setting_is_named(name, given, message):
    with pytest.raises(BearingflowError, match=message):
        create(name, **given).fit(*blobs(0))
