"""The one training loop."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from math import ceil
from threading import RLock
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn

from bearingflow.errors import BearingflowError
from bearingflow.models.base import Array
from bearingflow.progress import track

Optimiser = Literal["adam", "sgd", "rmsprop"]

OPTIMISERS: dict[str, Callable[..., torch.optim.Optimizer]] = {
    "adam": partial(torch.optim.Adam, fused=True),
    "sgd": partial(torch.optim.SGD, momentum=0.9),
    "rmsprop": torch.optim.RMSprop,
}
EPOCH = (512, 4096)  # an epoch's fewest and most windows: a small set repeats, a large is sampled
WARM_UP = 0.1  # the share of the steps over which the rate rises, before it falls to zero

_global_generator = RLock()  # torch's layers draw from one generator in the process


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Make torch's draws repeatable inside, and leave the caller's as they were."""
    with _global_generator, torch.random.fork_rng(range(torch.cuda.device_count())):
        torch.manual_seed(seed)
        with torch.backends.cudnn.flags(enabled=True, deterministic=True):
            yield


def device_named(name: str) -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    if name != "cpu" and (torch.device(name).index or 0) >= torch.cuda.device_count():
        raise BearingflowError(f"model: device is {name}, but this machine has no such GPU.")
    return torch.device(name)


def batches(weights: Array, size: int, count: int) -> Array:
    """`count` full batches of rows, in which each row recurs as often as its weight says."""
    places = (np.arange(size * count) + torch.rand(1).item()) / (size * count)
    rows = np.searchsorted(weights.cumsum() / weights.sum(), places).clip(max=len(weights) - 1)
    return np.asarray(rows[torch.randperm(len(rows)).numpy()].reshape(count, size))


def train(
    network: nn.Module,
    losses: Callable[..., Mapping[str, Tensor]],
    *weights: Array,
    epochs: int,
    batch: int,
    optimiser: Optimiser,
    rate: float,
    device: torch.device,
) -> dict[str, list[float]]:
    """Minimise the sum of `losses`, whose arguments are the share of the steps that is done and a
    batch of rows for each array of `weights`.

    Returns each loss's mean by epoch, and leaves the network on the CPU, ready to predict.
    """
    count = ceil(np.clip(len(weights[0]), *EPOCH) / batch)
    network.to(device).train()
    descent = OPTIMISERS[optimiser](network.parameters(), lr=rate)
    progress = (np.arange(epochs * count) + 0.5) / (epochs * count)
    rates = rate * np.minimum(progress / WARM_UP, (1 - progress) / (1 - WARM_UP))
    schedule = zip(progress.tolist(), rates.tolist(), strict=True)
    curves = defaultdict(list)
    for _ in track(range(epochs), "Training", epochs):
        seen = defaultdict(list)
        for rows in zip(*(batches(each, batch, count) for each in weights), strict=True):
            done, descent.param_groups[0]["lr"] = next(schedule)
            terms = losses(done, *rows)
            descent.zero_grad()
            torch.stack(list(terms.values())).sum().backward()
            descent.step()
            for name, term in terms.items():
                seen[name].append(term.detach())
        for name, values in seen.items():
            curves[name].append(torch.stack(values).mean().item())
        if not all(np.isfinite(curve[-1]) for curve in curves.values()):
            raise BearingflowError(f"model: training diverged at a rate of {rate:g}. Lower it.")
    network.cpu().eval()
    return dict(curves)
