"""Methods from outside the package, named `module:Class`."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from importlib import import_module
from inspect import isabstract
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.utils.validation import has_fit_parameter

from bearingflow.errors import BearingflowError
from bearingflow.models import TRUST
from bearingflow.models.base import Array, Method, Space
from bearingflow.models.refit import Refit, TrainingSet
from bearingflow.signals.preprocessing import Floats

ALWAYS_TRUSTED = re.compile(r"sklearn\.(?!conftest)[a-z]\w*:\w+")  # its public modules


def method_named(name: str) -> Method:
    """`module:Class` at its defaults. A scikit-learn classifier is wrapped as a method."""
    kind = _class_named(name)
    try:
        estimator = kind()
    except TypeError as error:
        raise BearingflowError(f"model: {name} needs a default for each setting: {error}") from None
    if not is_classifier(estimator):
        raise BearingflowError(f"model: {name} is no classifier.")
    return estimator if isinstance(estimator, Method) else Classifier(wrapped=estimator)


def _class_named(name: str) -> type[Any]:
    module, _, title = name.partition(":")
    if not all(part.isidentifier() for part in [*module.split("."), title]):
        raise BearingflowError(f"model: {name!r} should read module:Class, such as mine:Mine.")
    try:
        kind = getattr(import_module(module), title, None)
    except Exception as error:  # whatever the user's module raises
        cause = f"fails: {error!r}"
        if isinstance(error, ModuleNotFoundError) and f"{module}.".startswith(f"{error.name}."):
            cause = "is neither installed nor in the project's folder"
        raise BearingflowError(f"model: {name}: the module {module} {cause}.") from error
    if kind is None:
        raise BearingflowError(f"model: {name}: the module {module} has no {title}.")
    if not isinstance(kind, type) or not issubclass(kind, BaseEstimator):
        raise BearingflowError(f"model: {name} is no bf.Method and no scikit-learn classifier.")
    if isabstract(kind):
        lacking = " and ".join(sorted(vars(kind)["__abstractmethods__"]))
        raise BearingflowError(f"model: {name} must define {lacking}.")
    annotations = vars(kind).get("__annotations__", {}).values()
    has_settings = "__init__" in vars(kind) or any("ClassVar" not in str(a) for a in annotations)
    if issubclass(kind, Method) and has_settings and "__dataclass_fields__" not in vars(kind):
        raise BearingflowError(
            f"model: {name} must be a @dataclass, whose fields are its settings."
        )
    return kind


def require_trust(name: str, trust: Iterable[str]) -> None:
    """Importing runs code, so the name in a stored model must also come from the user."""
    named = {*trust, *(each.strip() for each in os.environ.get(TRUST, "").split(","))}
    if name not in named and not ALWAYS_TRUSTED.fullmatch(name):
        raise BearingflowError(
            f"The model needs the class {name}, and importing that would run its code. If you "
            f"trust it, name it: as model.name in params.yaml, with --trust, in {TRUST}, or as "
            "`trust` in Model.load."
        )


@dataclass(kw_only=True, eq=False)
class Classifier(Refit):
    """A `wrapped` scikit-learn classifier on the `input` features, fitted again with target labels.

    Its parameters are settings too. `space` lists the values to search for some.
    """

    wrapped: Any = None
    space: dict[str, list[Any]] | None = None

    search: ClassVar[str] = "grid"

    @property
    def pretrain_space(self) -> Space:  # type: ignore[override]
        return self.space or getattr(self.wrapped, "pretrain_space", {})

    @property
    def settings(self) -> dict[str, Any]:
        own = super().settings
        return dict(own.pop("wrapped").get_params(deep=False) | own)

    def set_params(self, **settings: Any) -> Self:
        own = self.get_params()
        super().set_params(**{n if n in own else f"wrapped__{n}": v for n, v in settings.items()})
        return self

    def _learn(self, taught: TrainingSet) -> None:
        estimator = clone(self.wrapped)
        if estimator.get_params().get("random_state", 0) is None:
            estimator.set_params(random_state=self.seed)
        weighted = has_fit_parameter(estimator, "sample_weight")
        weights = {"sample_weight": taught.weights} if weighted else {}
        try:
            estimator.fit(taught.X, taught.y, **weights)
        except ValueError as error:
            raise BearingflowError(f"model: {type(estimator).__name__}: {error}") from error
        self.estimator_ = estimator

    def predict_proba(self, X: Floats) -> Array:
        """The estimator's own, or else the softmax of its margins, or else 1 for its answer."""
        if hasattr(self.estimator_, "predict_proba"):
            return np.asarray(self.estimator_.predict_proba(X))
        answers = self.estimator_.predict(X)[:, None] == self.classes_
        pairwise = getattr(self.estimator_, "decision_function_shape", "") == "ovo"
        if hasattr(self.estimator_, "decision_function") and not pairwise:
            margins = self.estimator_.decision_function(X)
            margins = np.c_[-margins, margins] if margins.ndim == 1 else margins
            if margins.shape == answers.shape:
                return np.asarray(softmax(margins, axis=1))
        return np.asarray(answers, dtype=float)
