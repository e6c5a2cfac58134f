"""The methods' mathematics, each piece against an independent solver."""

from copy import deepcopy

import cvxpy as cp
import numpy as np
import pytest
import torch
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose
from scipy.linalg import logm
from scipy.optimize import approx_fprime
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Lasso, Ridge
from sklearn.metrics.pairwise import euclidean_distances, rbf_kernel
from sklearn.svm import SVC

from bearingflow.models import create
from bearingflow.models.base import Examples
from bearingflow.models.classical import least_squares
from bearingflow.models.classical.broad import SPARSITY, lasso
from bearingflow.models.classical.dkelm import kernel_ridge
from bearingflow.models.classical.tlssmm import factor, machines, shrink_singular_values
from bearingflow.models.inputs import LAGS, symplectic
from bearingflow.models.neural.coral_sim import adversarial, coral, mmd, scatter
from bearingflow.models.refit import training_set


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def classes(rng, count, names="abc", width=16):
    codes = np.arange(count) % len(names)
    X = rng.normal(size=(count, width)) + 3 * np.eye(width)[codes]
    return Examples(X.astype(np.float32), np.array(list(names))[codes], codes)


@pytest.mark.parametrize(("rows", "block"), [(10, 4096), (50, 4096), (50, 16)])
def test_ridge_in_the_dual_the_primal_and_in_blocks(rng, monkeypatch, rows, block):
    monkeypatch.setattr(least_squares, "BLOCK", block)
    X, Y, weights = rng.normal(size=(rows, 20)), rng.normal(size=(rows, 3)), rng.random(rows)
    theirs = Ridge(alpha=0.3, fit_intercept=False).fit(np.tanh(X), Y, weights)
    assert_allclose(least_squares.ridge(np.tanh, X, Y, weights, 0.3), theirs.coef_.T, atol=1e-8)


@pytest.mark.parametrize(("most", "error"), [(300, 1e-8), (120, 0.02)], ids=["exact", "nystroem"])
def test_kernel_ridge(rng, most, error):
    X, new, weights = rng.random((300, 2)), rng.random((40, 2)), rng.uniform(0.5, 2, 300)
    Y = np.sin(4 * X)
    centres, output = kernel_ridge(X, Y, weights, penalty=0.1, width=0.5, most=most)
    theirs = KernelRidge(alpha=0.1, kernel="rbf", gamma=2).fit(X, Y, weights).predict(new)
    assert len(centres) <= most
    assert_allclose(least_squares.gaussian(new, centres, 0.5) @ output, theirs, atol=error)


@pytest.mark.parametrize(("penalty", "steps", "error"), [(5, 2000, 1e-6), (SPARSITY, 2, SPARSITY)])
def test_the_sparse_autoencoder_s_lasso(rng, penalty, steps, error):
    """The two steps that `broad` takes come as near as the threshold is large."""
    Z, X = rng.uniform(-1, 1, (400, 6)), rng.normal(size=(400, 9))
    theirs = Lasso(penalty / 400, fit_intercept=False, tol=1e-12).fit(Z, X).coef_.T
    ours = lasso(Z.T @ Z, Z.T @ X, penalty, steps=steps)
    assert_allclose(ours, theirs, atol=error)
    assert (ours == 0).any()


@pytest.mark.parametrize("shape", [(3, 9, 4), (3, 4, 9), (2, 50, 50)])
def test_random_matrices_are_orthonormal(rng, shape):
    Q = least_squares.orthonormal(rng, shape)
    assert Q.shape == shape
    assert_allclose(np.linalg.svd(Q, compute_uv=False), 1, atol=1e-5)


def test_scores_become_the_nearest_probabilities(rng):
    scores, P = rng.normal(size=(5, 4)), cp.Variable((5, 4), nonneg=True)
    cp.Problem(cp.Minimize(cp.sum_squares(P - scores)), [cp.sum(P, axis=1) == 1]).solve()
    assert_allclose(least_squares.probabilities(scores), P.value, atol=1e-4)


def test_the_matrix_is_the_logarithm_of_the_trajectory_s_gram_matrix(rng):
    window = np.convolve(rng.normal(size=300), [1, 0.6], "same").astype(np.float32)
    trajectory = sliding_window_view(window.astype(float), LAGS)
    expected = logm(trajectory.T @ trajectory / len(window))
    expected -= np.trace(expected) / LAGS * np.eye(LAGS)
    assert_allclose(symplectic(window[None]).reshape(LAGS, LAGS) / LAGS, expected, atol=1e-5)


@pytest.mark.parametrize("rows", [8, 30])
@pytest.mark.parametrize(
    ("hinge", "sparsity", "sigma"),
    [(False, 0, 0), (False, 0, 2), (True, 0, 0), (True, 0.2, 0)],
    ids=["lssmm", "tlssmm", "smm", "ssmm"],
)
def test_admm_reaches_the_convex_optimum(rng, rows, hinge, sparsity, sigma):
    matrices = rng.normal(size=(rows + 1, 4, 4))
    prior, *X = (matrices + matrices.mT).reshape(-1, 16) / 2
    X, y, weights = np.array(X), np.resize([1.0, -1.0], rows), rng.uniform(0.5, 2, rows)
    c, nuclear = 0.4, 0.5

    W, b = cp.Variable((4, 4)), cp.Variable()
    w = cp.vec(W, order="C")
    slack = 1 - cp.multiply(y, X @ w + b)
    objective = cp.sum_squares(w) / 2 + nuclear * cp.normNuc(W) + sparsity * cp.norm1(w)
    objective += sigma * cp.sum_squares(w - prior)
    objective += c * weights @ (cp.pos(slack) if hinge else cp.square(slack) / 2)
    optimum = cp.Problem(cp.Minimize(objective)).solve(solver="CLARABEL")
    theirs = W.value.ravel()

    terms = {"c": c, "nuclear": nuclear, "sparsity": sparsity, "sigma": sigma, "hinge": hinge}
    ours, bias = machines(factor(X, weights), y[:, None], prior=prior[:, None], **terms)
    W.value, b.value = ours.reshape(4, 4), bias[0]
    assert objective.value == pytest.approx(optimum, rel=5e-3)
    assert_allclose(ours[:, 0], theirs, atol=0.02)


def test_stored_trees_and_machines_answer_as_scikit_learn_s(rng):
    (X, y, _), new = classes(rng, 60, "ab"), classes(rng, 40, "ab").X
    forest = ExtraTreesClassifier(9, max_depth=4, max_features=0.1, random_state=0).fit(X, y)
    trees = create("extra-trees", trees=9, depth=4).fit(X, y)
    assert_allclose(trees.predict_proba(new), forest.predict_proba(new), atol=1e-6)
    margins = SVC(C=10, gamma=1 / (2 * X.var(axis=0).sum())).fit(X, y).decision_function(new)
    ours = create("svm").fit(X, y).predict_proba(new)[:, 1]
    assert_allclose(ours, (margins.clip(-1, 1) + 1) / 2, atol=0.01)


@pytest.mark.parametrize("batch", [8, 64])
def test_coral_s_loss_and_gradient_match_numpy_s_covariance(rng, batch):
    source, target = rng.normal(size=(batch, 5)), rng.normal(0, 2, (batch, 5))

    def expected(flat):
        return np.sum((np.cov(flat.reshape(batch, 5).T) - np.cov(target.T)) ** 2) / (4 * 5**2)

    leaf = torch.tensor(source, requires_grad=True)
    loss = coral(leaf, torch.tensor(target))
    loss.backward()
    assert loss.item() == pytest.approx(expected(source))
    assert leaf.grad.abs().max() > 1e-3
    assert_allclose(leaf.grad.ravel(), approx_fprime(source.ravel(), expected), atol=1e-6)


def test_mmd_and_the_scatter_about_class_centres(rng):
    a, b, codes = rng.normal(size=(6, 3)), rng.normal(1, 1, (9, 3)), np.arange(9) % 2
    scale = euclidean_distances(np.r_[a, b], squared=True).mean()

    def mean_kernel(x, y):
        return sum(rbf_kernel(x, y, 1 / (scale * width)).mean() for width in (0.25, 1, 4))

    gap = mean_kernel(a, a) + mean_kernel(b, b) - 2 * mean_kernel(a, b)
    assert mmd(torch.tensor(a), torch.tensor(b)).item() == pytest.approx(gap)
    within = sum(np.mean(codes == k) * b[codes == k].var(axis=0).sum() for k in (0, 1))
    assert scatter(torch.tensor(b), torch.tensor(codes)).item() == pytest.approx(within)


@pytest.mark.parametrize(("windows", "batch"), [(65, 64), (577, 64), (65, 8)])
def test_no_count_of_windows_leaves_a_batch_of_one(rng, windows, batch):
    source, target = classes(rng, windows), classes(rng, 1, names=[""])
    method = create("coral-sim", batch=batch, epochs=2, transfer_epochs=1).fit(*source)
    curves = method.adapt(source, target).curves_
    assert curves["loss"][1] < curves["loss"][0]
    assert 0 < curves["transfer_alignment"][0] < np.inf


def test_a_training_set_weighs_classes_alike_and_the_target_by_its_share(rng):
    source, shown = classes(rng, 20, "aaab"), classes(rng, 4, "bc")
    _, y, weights = training_set(source, shown, 0.8)
    totals = [weights[y == name].sum() for name in "abc"]
    assert_allclose(totals, len(y) / 3)
    assert weights[20:][shown.y == "b"].sum() == pytest.approx(0.8 * totals[1])


@pytest.mark.parametrize(
    ("name", "kept"), [("broad", ["encoder_", "enhancer_"]), ("dkelm", ["first_", "second_"])]
)
def test_transfer_keeps_the_nodes_and_solves_the_output_again(rng, name, kept):
    source = classes(rng, 60)
    before = create(name, target_share=1).fit(*source)
    target = classes(rng, 60, "bca")
    after = deepcopy(before).adapt(source, target)
    assert all(np.array_equal(before.state()[key], after.state()[key]) for key in kept)
    assert before.score(target.X, target.y) < 0.2 < 0.8 < after.score(target.X, target.y)


def test_labels_of_one_class_correct_the_model_only_where_it_errs(rng):
    source, target = classes(rng, 90), classes(rng, 20, "a")
    before = create("dkelm").fit(*source)
    agreeing = deepcopy(before).adapt(source, source.take(source.y == "a"))
    assert np.array_equal(agreeing.output_, before.output_)
    assert "only some classes" in agreeing.notes_[-1]
    drifted = target._replace(X=target.X + 6 * np.eye(16, dtype=np.float32)[[1, 5]].sum(axis=0))
    after = deepcopy(before).adapt(source, drifted)
    assert before.score(*drifted[:2]) < 0.5 < 0.9 < after.score(*drifted[:2])
    assert after.score(source.X, source.y) > 0.9


def test_the_adversary_s_gradient_is_reversed_for_the_features_alone():
    critic, hidden = torch.nn.Linear(3, 1), torch.arange(12.0).reshape(4, 3).requires_grad_()
    sides = torch.tensor([0.0, 0, 1, 1])
    plain = torch.nn.functional.binary_cross_entropy_with_logits(critic(hidden)[:, 0], sides)
    losses = plain, adversarial(critic, hidden, progress=0.1)
    usual, ours = (torch.autograd.grad(loss, [hidden, critic.weight]) for loss in losses)
    assert_allclose(ours[0], -(2 / (1 + np.exp(-1)) - 1) * usual[0].numpy(), atol=1e-5)
    assert_allclose(ours[1], usual[1], rtol=1e-4)


def test_singular_values_of_an_oblong_matrix_shrink(rng):
    W = rng.normal(size=(3, 5))
    U, s, V = np.linalg.svd(W, full_matrices=False)
    shrunk = shrink_singular_values(W.reshape(-1, 1), by=s[1])
    assert_allclose(shrunk.reshape(3, 5), U * (s - s[1]).clip(0) @ V, atol=1e-9)


def test_plain_bls_has_n3_enhancement_nodes(rng):
    net = create("bls", n1=2, n2=3, n3=7).fit(*classes(rng, 30))
    assert len(net.output_) == 2 * 3 + 1 + 7
