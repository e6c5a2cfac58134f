"""A support vector machine, alone or after transfer component analysis."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Self

import numpy as np
from pydantic import Field
from scipy.linalg import eigh
from scipy.special import entr

from bearingflow.models.base import Array, Examples, Space
from bearingflow.models.classical.broad import Broad
from bearingflow.models.classical.least_squares import gaussian, one_hot, probabilities
from bearingflow.models.inputs import scaled, scaling
from bearingflow.models.refit import Positive, Refit, Share, TrainingSet
from bearingflow.models.sharing import once
from bearingflow.signals.preprocessing import Floats


@dataclass(kw_only=True, eq=False)
class Svm(Refit):
    """One machine for each class, under a Gaussian kernel `width` times the features' variance."""

    c: Positive = 10
    width: Positive = 2
    target_share: Share = 1

    capacity: ClassVar[int] = 2000
    search: ClassVar[str] = "grid"
    pretrain_space: ClassVar[Space] = {"c": [1.0, 10.0, 100.0], "width": [0.5, 2.0, 8.0]}

    def _projected(self, X: Floats) -> Array:
        """`X` in the space in which the kernel measures distance."""
        return X

    def _learn(self, taught: TrainingSet) -> None:
        from sklearn.svm import SVC

        X = self._projected(taught.X)
        self.width_ = self.width * float(X.var(axis=0).sum() or 1)
        kernel = gaussian(X, X, self.width_)
        Y = one_hot(taught.y, self.classes_)
        output, self.bias_ = np.zeros_like(Y), np.ones(Y.shape[1])
        one_class = Y.shape[1] == 1  # which scikit-learn refuses, and the bias alone predicts
        for k in range(0 if one_class else Y.shape[1]):
            machine = SVC(C=self.c, kernel="precomputed").fit(kernel, Y[:, k], taught.weights)
            output[machine.support_, k] = machine.dual_coef_[0]
            self.bias_[k] = machine.intercept_[0]
        support = output.any(axis=1) | one_class
        self.support_, self.output_ = X[support], output[support]

    def predict_proba(self, X: Floats) -> Array:
        margins = (
            gaussian(self._projected(X), self.support_, self.width_) @ self.output_ + self.bias_
        )
        return probabilities((margins + 1) / 2)


@dataclass(kw_only=True, eq=False)
class Tca(Svm):
    """The machine in the `components` that keep most variance for the least gap between means.

    Each of `rounds` also closes the gap within each class, by predicted labels: that is JDA.
    """

    components: Annotated[int, Field(ge=1, le=1000)] = 30
    penalty: Positive = 1
    rounds: Annotated[int, Field(ge=0, le=100)] = 0
    target_share: Share = 0.5

    def _features(self, X: Floats) -> Floats:
        """The features whose components are taken."""
        return X

    def _prepare(self, source: Examples) -> None:
        X = self._features(source.thinned(self.capacity).X)
        self.scaling_ = once(lambda: scaling(X, self.input), "scaling")
        self.axes_ = once(lambda: self._axes(X, np.zeros((0, X.shape[1]))), "axes")

    def _axes(self, X: Floats, gaps: Array) -> Array:
        """The leading solutions of `covariance a = value (gaps' gaps + penalty I) a`."""
        X, gaps = scaled(X, self.scaling_).astype(np.float64), gaps / self.scaling_[1]
        # The solutions lie in the span of the windows, which for long windows is far smaller.
        span = np.linalg.qr(X.T).Q if X.shape[1] > len(X) else np.eye(X.shape[1])
        X, gaps, size = (X - X.mean(axis=0)) @ span, gaps @ span, span.shape[1]
        cost = gaps.T @ gaps + self.penalty * np.eye(size)
        leading = max(0, size - self.components), size - 1
        _, axes = eigh(X.T @ X / len(X), cost, subset_by_index=leading)
        return np.asarray(span @ axes, dtype=np.float32)

    def _projected(self, X: Floats) -> Array:
        return np.asarray(scaled(self._features(X), self.scaling_) @ self.axes_)

    def _pseudo_labels(self, target: Examples) -> Array:
        return np.where(target.y == "", self.predict(target.X), target.y)

    def adapt(self, source: Examples, target: Examples) -> Self:
        _, counts = np.unique(self._pseudo_labels(target), return_counts=True)
        effective_classes = np.exp(entr(counts / counts.sum()).sum())
        if effective_classes < (len(self.classes_) + 1) / 2:
            # Its mean differs from the source's by class, so aligning would merge the classes.
            self.notes_.append("The target seems to hold few of the classes, so it is not aligned.")
            return super().adapt(source, target)
        taught = self._training_set(source, target.labelled)
        source, target = source.thinned(self.capacity), target.thinned(self.capacity)
        Xs, Xt = self._features(source.X), self._features(target.X)
        overall = [Xs.mean(axis=0) - Xt.mean(axis=0)]
        within: list[Array] = []
        for _ in range(1 + self.rounds):
            self.axes_ = self._axes(np.r_[Xs, Xt], np.array(overall + within))
            self._learn(taught)
            guessed = self._pseudo_labels(target)
            within = [
                Xs[source.y == name].mean(axis=0) - Xt[guessed == name].mean(axis=0)
                for name in np.intersect1d(source.y, guessed)
            ]
        return self


@dataclass(kw_only=True, eq=False)
class BroadTca(Tca, Broad):
    """Transfer components of a broad net's nodes, in place of that net's output layer."""

    length: ClassVar[int] = Broad.length

    def _features(self, X: Floats) -> Floats:
        return self._nodes(X)

    def _prepare(self, source: Examples) -> None:
        Broad._prepare(self, source)
        super()._prepare(source)
