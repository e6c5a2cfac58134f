"""A CNN that adapts without labels, by aligning source and target and tightening each class."""

from copy import deepcopy
from dataclasses import dataclass
from typing import ClassVar, Literal, Self

import numpy as np
import torch
from pydantic import PositiveInt
from scipy.special import entr
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from bearingflow.models.base import Array, Examples, Fitness, Space
from bearingflow.models.neural.bodies import Activation, Architecture
from bearingflow.models.neural.loop import seeded
from bearingflow.models.neural.network import Network
from bearingflow.models.refit import Positive, Weight
from bearingflow.models.sharing import once

CRITIC = 128  # hidden units of the adversary


def coral(source: Tensor, target: Tensor) -> Tensor:
    """`|Cs - Ct|^2 / (4 d^2)`, with sample covariances."""
    return (source.T.cov() - target.T.cov()).square().mean() / 4


def mmd(source: Tensor, target: Tensor) -> Tensor:
    """The squared maximum mean discrepancy, under Gaussian kernels around the mean distance."""
    both = torch.cat([source, target])
    norms = both.square().sum(dim=1)
    squares = norms[:, None] + norms - 2 * both @ both.T
    squares = squares / squares.detach().mean().clamp(1e-12)
    kernel = torch.stack([torch.exp(-squares / width) for width in (0.25, 1, 4)]).sum(dim=0)
    signs = torch.full_like(norms, -1 / len(target))
    signs[: len(source)] = 1 / len(source)
    return signs @ kernel @ signs


def adversarial(critic: nn.Module, hidden: Tensor, progress: float) -> Tensor:
    """The loss of a `critic` that tells the first half of `hidden` from the second (DANN).

    The critic descends on it. The layers below get the gradient reversed, with a weight that
    rises from 0 to 1 as training progresses, since the critic knows nothing at first.
    """
    weight = np.tanh(5 * progress)
    logits = critic((1 + weight) * hidden.detach() - weight * hidden)[:, 0]
    in_target = torch.arange(len(logits), device=logits.device) >= len(logits) // 2
    return binary_cross_entropy_with_logits(logits, in_target.float())


def scatter(outputs: Tensor, classes: Tensor) -> Tensor:
    """The mean squared distance of each output from the mean of its class."""
    together = (classes[:, None] == classes).to(outputs.dtype)
    centres = together @ outputs / together.sum(dim=1, keepdim=True)
    return (outputs - centres).square().sum(dim=1).mean()


@dataclass(kw_only=True, eq=False)
class CoralSim(Network):
    """Adapts on cross-entropy + `alignment` x `discrepancy` + `similarity` x scatter."""

    architecture: Architecture = "six-layer"
    activation: Activation = "leaky-relu"
    epochs: PositiveInt = 15
    transfer_rate: Positive = 5e-4
    transfer_epochs: PositiveInt = 3
    discrepancy: Literal["coral", "mmd", "adversarial"] = "coral"
    alignment: Weight = 0.01
    similarity: Weight = 10

    search: ClassVar[str] = "grid"
    label_free: ClassVar[bool] = True
    transfer_space: ClassVar[Space] = {
        "alignment": [0.001, 0.005, 0.01, 0.05, 0.1],
        "similarity": [1.0, 5.0, 10.0, 15.0, 20.0],
    }

    def adapt(self, source: Examples, target: Examples) -> Self:
        """Target windows that do have labels join the source's in the cross-entropy."""
        labelled = target.labelled
        if not np.isin(labelled.y, self.classes_).all():
            # A few epochs at the low transfer rate cannot teach a new class.
            state = once(lambda: self.fit(*source.joined(labelled)).state(), "new classes")
            self.restore(deepcopy(state))
        taught = self._training_set(source, labelled)
        codes = np.searchsorted(self.classes_, taught.y)
        with seeded(self.seed):
            width = self.hidden(taught.X[:1]).shape[1]
            critic = nn.Sequential(nn.Linear(width, CRITIC), nn.ReLU(), nn.Linear(CRITIC, 1))

        def gap(hidden: Tensor, progress: float) -> Tensor:
            if self.discrepancy == "adversarial":
                return adversarial(critic, hidden, progress)
            return (coral if self.discrepancy == "coral" else mmd)(*hidden.chunk(2))

        def losses(progress: float, rows: Array, target_rows: Array) -> dict[str, Tensor]:
            # One batch for both: normalising the target by itself would assume that it
            # holds the source's classes in the source's proportions.
            hidden = self.layers_[0](self._batch(np.r_[taught.X[rows], target.X[target_rows]]))
            logits = self.layers_[1:](hidden)
            known, guessed = logits.chunk(2)
            truth = torch.from_numpy(codes[rows]).to(logits.device)
            classes = torch.cat([truth, guessed.argmax(dim=1)])
            return {
                "loss": cross_entropy(known, truth),
                "alignment": self.alignment * gap(hidden, progress),
                "similarity": self.similarity * scatter(logits.softmax(dim=1), classes),
            }

        self._train(losses, taught.weights, np.ones(len(target.X)), beside=[critic])
        return self

    def transfer_fitness(self, source: Examples, held: Examples) -> Fitness:
        """The information, in nats, that predictions hold about which recording a window is from.

        It is high where each recording gets one answer and recordings get different ones.
        """
        proba = self.predict_proba(held.X).astype(np.float64)
        _, recording, sizes = np.unique(held.groups, return_inverse=True, return_counts=True)
        totals = np.zeros((len(sizes), proba.shape[1]))
        np.add.at(totals, recording, proba)
        within = float(np.average(entr(totals / sizes[:, None]).sum(axis=1), weights=sizes))
        return Fitness(round(float(entr(proba.mean(axis=0)).sum()) - within, 9), -within)
