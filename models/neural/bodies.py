"""The networks, each from a row of features to a hidden vector."""

from collections.abc import Callable
from itertools import pairwise
from math import isqrt
from typing import Literal

import torch
from torch import Tensor, nn

Architecture = Literal["six-layer", "three-block", "1d", "2d", "fused", "lstm", "dense", "belief"]
Activation = Literal["relu", "leaky-relu", "prelu", "tanh", "sigmoid"]
Layer = Callable[[], nn.Module]

ACTIVATIONS: dict[str, Layer] = {
    "relu": nn.ReLU,
    "leaky-relu": nn.LeakyReLU,
    "prelu": nn.PReLU,
    "tanh": nn.Tanh,
    "sigmoid": nn.Sigmoid,
}


class Fold(nn.Module):
    """Rows of `width` values as a one-channel image. Values short of a last row are dropped."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width

    def forward(self, x: Tensor) -> Tensor:
        return x.unfold(1, self.width, self.width)[:, None]


class LastState(nn.Module):
    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(inputs, hidden, batch_first=True)

    def forward(self, image: Tensor) -> Tensor:
        states: Tensor = self.lstm(image[:, 0])[0]
        return states[:, -1]


class Fused(nn.ModuleList):
    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([branch(x) for branch in self], dim=1)


def _image(size: int) -> Fold:
    """As near to a square as a power of two allows: 16 x 32 for 512 values, 32 x 32 for 1,024."""
    return Fold(min(size, 1 << isqrt(size - 1).bit_length()))


def _convolution(
    inputs: int, outputs: int, kernel: tuple[int, int], stride: int = 1
) -> list[nn.Module]:
    padding = (kernel[0] // 2, kernel[1] // 2)
    return [
        nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False),
        nn.BatchNorm2d(outputs),
    ]


def _pooled(
    fold: Fold, activation: Layer, *blocks: tuple[int, tuple[int, int], tuple[int, int]]
) -> list[nn.Module]:
    """Blocks of a convolution and a maximum, each given as channels, kernel and pool."""
    layers: list[nn.Module] = [fold]
    inputs = 1
    for outputs, kernel, pool in blocks:
        layers += _convolution(inputs, outputs, kernel)
        layers += [nn.MaxPool2d(pool, ceil_mode=True), activation()]
        inputs = outputs
    return [*layers, nn.Flatten()]


def _dense(activation: Layer, *widths: int) -> list[nn.Module]:
    return [layer for width in widths for layer in (nn.LazyLinear(width), activation())]


def body(architecture: Architecture, size: int, activation: Layer) -> nn.Module:
    """A network for rows of `size` values. Its dense layers take their size from the first row."""
    layers: list[nn.Module]
    match architecture:
        case "six-layer":
            layers = [_image(size)]
            for layer, (inputs, outputs) in enumerate(pairwise((1, 16, 16, 32, 32, 32, 32))):
                kernel = (3, 3) if layer else (3, 9)
                layers += [*_convolution(inputs, outputs, kernel, 2 - layer % 2), activation()]
            layers += [nn.AdaptiveAvgPool2d(1), nn.Flatten(), *_dense(activation, 64, 32)]
        case "three-block":
            blocks = (16, (3, 9), (2, 2)), (32, (3, 3), (2, 2)), (32, (3, 3), (2, 2))
            layers = [*_pooled(_image(size), activation, *blocks), *_dense(activation, 128)]
        case "1d":
            pair = (6, (1, 5), (1, 6)), (16, (1, 3), (1, 6))
            layers = [*_pooled(Fold(size), activation, *pair), *_dense(activation, 64)]
        case "2d":
            pair = (6, (3, 3), (2, 2)), (16, (2, 2), (2, 2))
            layers = [*_pooled(_image(size), activation, *pair), *_dense(activation, 64)]
        case "fused":
            return Fused([body("1d", size, activation), body("2d", size, activation)])
        case "lstm":
            step = max(size // 8, 1)
            layers = [Fold(step), LastState(step, 64)]
        case "dense":
            layers = _dense(activation, 128, 64)
        case "belief":
            layers = [nn.Sigmoid(), *_dense(nn.Sigmoid, 50, 20)]
    return nn.Sequential(*layers)
