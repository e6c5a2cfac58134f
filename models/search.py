"""Four ways to search a space of settings, behind one function."""

import random
import warnings
from collections.abc import Callable
from contextlib import suppress
from itertools import product
from math import ceil, log2
from threading import Lock
from time import perf_counter
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from bearingflow.models.base import Fitness, Range, Space

Candidate = dict[str, Any]
Objective = Callable[[Candidate], Fitness]

POPULATION, CROSSOVER, MUTATION, STALL = 8, 0.95, 0.05, 1e-5
GENE = 8  # bits of a setting that is not a whole number
GRID_STEPS = 3  # points that a grid takes from a range

_global_random = Lock()  # deap's operators draw from the `random` module's one generator


class Trial(NamedTuple):
    """One candidate of a search. A higher `score` is better."""

    settings: dict[str, Any]
    score: float
    seconds: float


class _OutOfTrials(Exception):
    """The search has used all its trials."""


def search(
    kind: str, space: Space, objective: Objective, *, trials: int | None = None, seed: int = 0
) -> list[Trial]:
    """Run one of `SEARCHES`. `objective` gets at most `trials` candidates, and none twice."""
    strategy, usual = SEARCHES[kind]
    budget = trials or usual
    done: list[Trial] = []
    known: dict[tuple[Any, ...], Fitness] = {}

    def evaluate(candidate: Candidate) -> Fitness:
        key = tuple(candidate.values())
        if key not in known:
            if len(done) == budget:
                raise _OutOfTrials
            began = perf_counter()
            known[key] = objective(candidate)
            done.append(Trial(candidate, known[key].score, perf_counter() - began))
        return known[key]

    if space:
        with suppress(_OutOfTrials):
            strategy(space, evaluate, budget, seed)
    return done


def _whole(values: Range) -> bool:
    return isinstance(values.low, int) and isinstance(values.high, int)


def _value(values: Range | list[Any], place: float) -> Any:
    """The value at `place`, from 0 to 1. Every search moves in that unit cube."""
    if isinstance(values, list):
        return values[min(int(place * len(values)), len(values) - 1)]
    low, high, log = values
    value = low * (high / low) ** place if log else low + (high - low) * place
    return round(float(value)) if _whole(values) else float(f"{value:.4g}")


def _candidate(space: Space, point: Any) -> Candidate:
    return {name: _value(space[name], place) for name, place in zip(space, point, strict=True)}


def _random(space: Space, evaluate: Objective, budget: int, seed: int) -> None:
    for point in np.random.default_rng(seed).random((budget, len(space))):
        evaluate(_candidate(space, point))


def _grid(space: Space, evaluate: Objective, budget: int, seed: int) -> None:
    """Every combination or, where the trials do not reach, a seeded choice among them."""
    places = np.linspace(0, 1, GRID_STEPS)
    axes = [v if isinstance(v, list) else [_value(v, p) for p in places] for v in space.values()]
    grid = list(product(*axes))
    for row in sorted(np.random.default_rng(seed).permutation(len(grid))[:budget]):
        evaluate(dict(zip(space, grid[row], strict=True)))


def _bayes(space: Space, evaluate: Objective, budget: int, seed: int) -> None:
    """A Gaussian process on the score, which proposes by its confidence bound."""
    from skopt import Optimizer

    optimiser = Optimizer(
        [(0.0, 1.0)] * len(space),
        base_estimator="GP",
        n_initial_points=ceil(budget / 2),
        acq_func="LCB",
        acq_optimizer="sampling",
        acq_optimizer_kwargs={"n_points": 1000},
        random_state=seed,
    )
    with warnings.catch_warnings():
        # Scores that all tie are usual here, and the process warns about fitting them.
        warnings.filterwarnings("ignore", module="sklearn|skopt")
        for left in reversed(range(budget)):
            point = optimiser.ask()
            optimiser.tell(point, -evaluate(_candidate(space, point)).score, fit=left > 0)


def _bits(values: Range | list[Any]) -> int:
    if isinstance(values, list):
        return max(2, ceil(log2(len(values))))
    return max(2, ceil(log2(values.high - values.low + 1))) if _whole(values) else GENE


def _genetic(space: Space, evaluate: Objective, budget: int, seed: int) -> None:
    """Binary genes, tournaments and one elite, until a generation brings no gain."""
    from deap import tools

    ends = np.cumsum([_bits(values) for values in space.values()])

    def individual(genes: list[int]) -> SimpleNamespace:
        parts = np.split(np.array(genes), ends[:-1])
        point = [part @ 2 ** np.arange(len(part)) / (2 ** len(part) - 1) for part in parts]
        return SimpleNamespace(genes=genes, fitness=evaluate(_candidate(space, point)))

    rng = np.random.default_rng(seed)
    population = [
        individual(genes) for genes in rng.integers(2, size=(POPULATION, ends[-1])).tolist()
    ]
    gain = 1.0
    while gain >= STALL:
        (elite,) = tools.selBest(population, 1)
        with _global_random:
            outside = random.getstate()
            random.seed(int(rng.integers(2**63)))
            children = [
                list(parent.genes) for parent in tools.selTournament(population, POPULATION, 2)
            ]
            for one, other in zip(children[::2], children[1::2], strict=True):
                if random.random() < CROSSOVER:
                    tools.cxTwoPoint(one, other)
            children = [tools.mutFlipBit(genes, MUTATION)[0] for genes in children]
            random.setstate(outside)
        population = [elite, *map(individual, children[1:])]
        gain = max(child.fitness.score for child in population) - elite.fitness.score


# name: (the strategy, its trials unless `model.trials` says otherwise)
SEARCHES: dict[str, tuple[Callable[[Space, Objective, int, int], None], int]] = {
    "ga": (_genetic, 100),
    "bayes": (_bayes, 20),
    "random": (_random, 10),
    "grid": (_grid, 100),
}
