"""A network with a softmax output, which transfers by fine-tuning."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from bearingflow.models.base import Array, Examples
from bearingflow.models.classical.least_squares import one_hot
from bearingflow.models.inputs import scaled, scaling
from bearingflow.models.neural.bodies import ACTIVATIONS, Activation, Architecture, body
from bearingflow.models.neural.loop import Optimiser, device_named, seeded, train
from bearingflow.models.refit import Positive, Refit, TrainingSet
from bearingflow.signals.preprocessing import Floats

SAMPLED = 2000  # the most windows that scales and Boltzmann machines are fitted on
BLOCK = 256  # windows predicted at a time

Dropout = Annotated[float, Field(ge=0, lt=1)]


@dataclass(kw_only=True, eq=False)
class Network(Refit):
    """`device` is where it trains. It predicts on the CPU, so a saved model needs no GPU."""

    architecture: Architecture = "1d"
    activation: Activation = "relu"
    dropout: Dropout = 0
    optimiser: Optimiser = "adam"
    learning_rate: Positive = 0.005
    batch: Annotated[int, Field(ge=2, le=4096)] = 64
    epochs: PositiveInt = 100
    transfer_rate: Positive = 0.005
    transfer_epochs: PositiveInt = 20
    device: Annotated[str, Field(pattern=r"^(auto|cpu|cuda(:(0|[1-9]\d?))?)$")] = "auto"

    def _prepare(self, source: Examples) -> None:
        X = source.thinned(SAMPLED).X.astype(np.float32)
        # All samples of a raw window are alike, so they share one mean and deviation.
        self.scaling_ = scaling(X.reshape(-1, 1) if self.input == "raw" else X, self.input)
        self.size_ = X.shape[1]
        self._build()
        if self.architecture == "belief":
            self._stack_boltzmann_machines(torch.from_numpy(scaled(X, self.scaling_)))

    def _build(self) -> None:
        with seeded(self.seed), torch.no_grad():
            hidden = body(self.architecture, self.size_, ACTIVATIONS[self.activation]).eval()
            output = nn.Linear(hidden(torch.zeros(1, self.size_)).shape[1], len(self.classes_))
        self.layers_ = nn.Sequential(hidden, nn.Dropout(self.dropout), output).eval()
        for layer in self.layers_.modules():
            if isinstance(layer, nn.Conv2d):  # a third quicker on a CPU
                layer.weight.data = layer.weight.data.to(memory_format=torch.channels_last)

    @torch.no_grad()
    def _stack_boltzmann_machines(self, x: Tensor) -> None:
        """Start each dense layer as a restricted Boltzmann machine of the layer below."""
        from sklearn.neural_network import BernoulliRBM

        for layer in self.layers_[0].children():
            if isinstance(layer, nn.Linear):
                machine = BernoulliRBM(
                    layer.out_features, learning_rate=0.005, batch_size=32, random_state=self.seed
                ).fit(x.numpy())
                layer.weight.copy_(torch.from_numpy(machine.components_))
                layer.bias.copy_(torch.from_numpy(machine.intercept_hidden_))
            x = layer(x)

    def _training_set(self, source: Examples, labelled: Examples) -> TrainingSet:
        """The output layer gains a unit with zero weights for each new class."""
        known, output = self.classes_, self.layers_[2]
        taught = super()._training_set(source, labelled)
        moved = torch.from_numpy(one_hot(self.classes_, known)).float()
        for name, weights in list(output.named_parameters()):
            output.register_parameter(name, nn.Parameter(moved @ weights.detach()))
        return taught

    def _learn(self, taught: TrainingSet) -> None:
        codes = np.searchsorted(self.classes_, taught.y)

        def losses(progress: float, rows: Array) -> dict[str, Tensor]:
            logits = self.layers_(self._batch(taught.X[rows]))
            return {"loss": cross_entropy(logits, torch.from_numpy(codes[rows]).to(logits.device))}

        self._train(losses, taught.weights)

    def _train(
        self,
        losses: Callable[..., Mapping[str, Tensor]],
        *weights: Array,
        beside: Sequence[nn.Module] = (),
    ) -> None:
        """Train the layers, and with them the modules `beside`, which the model does not keep."""
        adapting = "loss" in self.curves_
        with seeded(self.seed + adapting):
            curves = train(
                nn.ModuleList([self.layers_, *beside]),
                losses,
                *weights,
                epochs=self.transfer_epochs if adapting else self.epochs,
                batch=self.batch,
                optimiser=self.optimiser,
                rate=self.transfer_rate if adapting else self.learning_rate,
                device=device_named(self.device),
            )
        prefix = "transfer_" if adapting else ""
        self.curves_ |= {prefix + name: curve for name, curve in curves.items()}

    def _batch(self, X: Floats) -> Tensor:
        """Rows to train on. A raw window is rotated in time at random: its start means nothing."""
        x = torch.from_numpy(scaled(X, self.scaling_)).float()
        if self.input == "raw":
            rotations = torch.cat([x, x], dim=1).unfold(1, self.size_, 1)
            x = rotations[torch.arange(len(x)), torch.randint(self.size_, (len(x),))]
        return x.to(next(self.layers_.parameters()).device)

    @torch.inference_mode()
    def _through(self, layers: nn.Module, X: Floats) -> Tensor:
        blocks = (X[row : row + BLOCK] for row in range(0, max(len(X), 1), BLOCK))
        return torch.cat(
            [layers(torch.from_numpy(scaled(x, self.scaling_)).float()) for x in blocks]
        )

    def restore(self, state: Mapping[str, Any]) -> None:
        # Format 1 named the weights `layers.*`.
        super().restore({name.replace("layers.", "layers_."): v for name, v in state.items()})

    def hidden(self, X: Floats) -> Floats:
        """What the output layer sees."""
        return self._through(self.layers_[0], X).numpy()

    def predict_proba(self, X: Floats) -> Array:
        return self._through(self.layers_, X).softmax(dim=1).numpy()
