"""A convolutional network built from a list of its layers, so that it can be grown."""

import math
from typing import Annotated, Self

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn.functional import adaptive_max_pool2d, pad

from faultlib.learning.fused import NormPoolReLU
from faultlib.machines import Spec

ADJUSTABLE = "adjustable"
# Storing, activating and differentiating a value takes about as long as this many multiply-adds.
_COST_OF_A_VALUE = 64


class Convolution(Spec):
    """A convolution and ReLU. A `pooled` one has batch norm too, and max pooling in pairs."""

    channels: int = Field(ge=1, le=4096)
    kernel: int = Field(ge=1, le=4096)
    stride: int = Field(1, ge=1, le=4096)
    pooled: bool = False

    def places(self, length: int) -> int:
        """How often the kernel is applied. Padding keeps an output, however short the input."""
        return max(math.ceil(length / self.stride), 1 + self.pooled)

    def output_length(self, length: int) -> int:
        """The length after any pooling."""
        return self.places(length) // (1 + self.pooled)

    def __str__(self) -> str:
        return f"{self.channels}k{self.kernel}s{self.stride}{'p' * self.pooled}"


class Structure(Spec):
    """Convolutions, then max pooling to a length of `bins`, then dense layers of these widths."""

    convolutions: tuple[Convolution, ...] = Field(min_length=1, max_length=64)
    bins: int = Field(ge=1, le=4096)
    dense: tuple[Annotated[int, Field(ge=1, le=4096)], ...] = Field(min_length=1, max_length=16)

    def cost(self, channels: int, length: int) -> float:
        """Millions of multiply-adds for one input of this shape; each value made counts as 64."""
        total = 0
        for layer in self.convolutions:
            values = layer.channels * layer.places(length)
            total += values * (channels * layer.kernel + _COST_OF_A_VALUE)
            channels, length = layer.channels, layer.output_length(length)
        inputs = channels * self.bins
        total += inputs * _COST_OF_A_VALUE
        for width in self.dense:
            total += width * (inputs + _COST_OF_A_VALUE)
            inputs = width
        return total / 1e6

    def widened(self, factor: float) -> Self:
        """Every layer's width times `factor` (the paper's Eq. 20)."""
        layers = [c.changed({"channels": round(factor * c.channels)}) for c in self.convolutions]
        dense = [round(factor * width) for width in self.dense]
        return self.changed({"convolutions": layers, "dense": dense})

    def deepened(self, convolutions: int = 0, dense: int = 0) -> Self:
        """With more layers of each kind, as wide as the last (Eq. 19)."""
        added = Convolution(channels=self.convolutions[-1].channels, kernel=3)
        return self.changed(
            {
                "convolutions": self.convolutions + (added,) * convolutions,
                "dense": self.dense + self.dense[-1:] * dense,
            }
        )

    def __str__(self) -> str:
        parts = (*self.convolutions, f"pool{self.bins}", *(f"d{width}" for width in self.dense))
        return " ".join(map(str, parts))


class ConvolutionLayer(nn.Module):
    """Tap `kernel // 2` stands on the input's samples, so a longer kernel can hold a shorter."""

    def __init__(self, channels: int, length: int, shape: Convolution) -> None:
        super().__init__()
        span = (shape.places(length) - 1) * shape.stride + shape.kernel
        self.padding = (shape.kernel // 2, span - length - shape.kernel // 2)
        self.linear = nn.Conv2d(
            channels, shape.channels, (1, shape.kernel), (1, shape.stride), bias=not shape.pooled
        )
        # Quick statistics: an epoch can be a few steps, and must not be judged on the source's.
        norm = NormPoolReLU(shape.channels, momentum=0.3) if shape.pooled else None
        self.finish = norm or nn.ReLU(inplace=True)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, inputs: Tensor) -> Tensor:
        padded = pad(inputs if inputs.ndim == 4 else inputs.unsqueeze(2), self.padding)
        return self.finish(self.linear(padded.contiguous(memory_format=torch.channels_last)))


class DenseLayer(nn.Module):
    """A dense layer and ReLU. The first one pools the convolutions' output to `bins` places."""

    def __init__(self, inputs: int, width: int, bins: int = 1) -> None:
        super().__init__()
        self.bins = bins
        self.linear = nn.Linear(inputs * bins, width)

    def forward(self, inputs: Tensor) -> Tensor:
        if inputs.ndim == 4 and inputs.shape[3] != self.bins:
            inputs = adaptive_max_pool2d(inputs, (1, self.bins))
        return self.linear(inputs.flatten(1)).relu_()


class AdjustableCNN(nn.Module):
    """The extractor of the structure-adjusting transfer paper."""

    def __init__(self, channels: int, length: int, structure: Structure) -> None:
        super().__init__()
        self.layers, self.frozen = nn.Sequential(), 0
        for shape in structure.convolutions:
            self.layers.append(ConvolutionLayer(channels, length, shape))
            channels, length = shape.channels, shape.output_length(length)
        for index, width in enumerate(structure.dense):
            self.layers.append(DenseLayer(channels, width, 1 if index else structure.bins))
            channels = width

    def freeze(self, count: int) -> None:
        """Hold the first `count` layers, weights and batch statistics, and thaw the rest."""
        self.frozen = count
        for index, layer in enumerate(self.layers):
            layer.requires_grad_(index >= count)
        self.train(self.training)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.layers[: self.frozen].eval()
        return self

    def forward(self, inputs: Tensor) -> Tensor:
        return self.layers(inputs)
