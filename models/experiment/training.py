"""Pretraining and adapting, each with its search."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

import numpy as np

from bearingflow.models import METHODS, preset_of
from bearingflow.models.base import Examples, Fitness, Method, Space
from bearingflow.models.search import Candidate, Trial, search
from bearingflow.models.sharing import sharing
from bearingflow.settings import ModelSettings

__all__ = ["Trial", "finetune", "pretrain", "searches"]

SEARCHED = 3000  # the most windows of one role that a trial sees


def searches(method: Method, settings: ModelSettings) -> bool:
    """Whether `pretrain` will search, and so needs validation windows."""
    return bool(_open(method.pretrain_space, method, settings))


def pretrain(
    method: Method, train: Examples, validate: Examples, settings: ModelSettings
) -> tuple[Method, list[Trial]]:
    """Fit on `train`, with the settings that do best on `validate`."""
    space = _open(method.pretrain_space, method, settings)
    if not space or not len(validate.X):
        method.fit(*train)
        if space:
            method.notes_.append("No window was left to validate on, so nothing was searched.")
        return method, []
    seen, held = train.thinned(SEARCHED), validate.thinned(SEARCHED)

    def attempt(candidate: Candidate) -> tuple[Method, Fitness]:
        fitted = _variant(method, candidate).fit(*seen)
        return fitted, fitted.fitness(seen, held)

    with sharing({}):
        best, chosen, trials = _best(attempt, space, method, settings)
    return best if seen is train else _variant(method, chosen).fit(*train), trials


def finetune(
    pretrained: Method, source: Examples, target: Examples, settings: ModelSettings
) -> tuple[Method, list[Trial]]:
    """Adapt a copy of `pretrained`, with the transfer settings that do best on the target."""
    space = _open(pretrained.transfer_space, pretrained, settings)
    folds = _folds(target.thinned(SEARCHED), pretrained.label_free) if space else []
    if not folds:
        return deepcopy(pretrained).adapt(source, target), []
    seen = source.thinned(SEARCHED)
    shared: list[dict[Any, Any]] = [{} for _ in folds]

    def attempt(candidate: Candidate) -> tuple[Method, Fitness]:
        found = []
        for (shown, held), its_shared in zip(folds, shared, strict=True):
            with sharing(its_shared):
                adapted = _variant(pretrained, candidate).adapt(seen, shown)
                found.append(adapted.transfer_fitness(seen, held))
        return adapted, Fitness(*np.mean(found, axis=0).tolist())

    best, chosen, trials = _best(attempt, space, pretrained, settings)
    if seen is source and folds[-1][0] is target:
        return best, trials
    return _variant(pretrained, chosen).adapt(source, target), trials


def _kind(method: Method, settings: ModelSettings) -> str:
    if settings.search != "default":
        return settings.search
    # The envelope is for new bearings. A search validates on known ones, and so would favour
    # the settings that memorise those.
    return "none" if method.input == "envelope" and settings.name in METHODS else method.search


def _open(space: Space, method: Method, settings: ModelSettings) -> Space:
    """What is left to search: a setting that the user or the method's name gives is pinned."""
    if _kind(method, settings) == "none":
        return {}
    pinned = preset_of(settings.name) | settings.given
    return {name: values for name, values in space.items() if name not in pinned}


def _variant(method: Method, candidate: Candidate) -> Method:
    variant: Method = deepcopy(method).set_params(**candidate)
    return variant


def _best(
    attempt: Callable[[Candidate], tuple[Method, Fitness]],
    space: Space,
    method: Method,
    settings: ModelSettings,
) -> tuple[Method, Candidate, list[Trial]]:
    """The first of the fittest candidates, and every trial. Only the leader stays in memory."""
    leader, chosen, record = method, {}, Fitness(-np.inf)

    def objective(candidate: Candidate) -> Fitness:
        nonlocal leader, chosen, record
        trained, fitness = attempt(candidate)
        if fitness > record:
            leader, chosen, record = trained, candidate, fitness
        return fitness

    kind = _kind(method, settings)
    trials = search(kind, space, objective, trials=settings.trials, seed=method.seed)
    return leader, chosen, trials


def _folds(target: Examples, label_free: bool) -> list[tuple[Examples, Examples]]:
    """Pairs of a target to adapt on and windows to score: each half of each class's labels in turn.

    The halves are cut in time, since neighbouring windows may overlap.
    """
    if label_free:
        return [(target, target)]
    half = np.full(len(target.y), -1)
    for name in set(target.y) - {""}:
        if len(rows := np.flatnonzero(target.y == name)) > 1:
            half[rows] = np.arange(len(rows)) >= len(rows) / 2
    return [(target.take(half != k), target.take(half == k)) for k in (0, 1) if k in half]
