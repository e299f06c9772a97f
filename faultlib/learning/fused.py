"""Batch norm, max pooling in pairs, and ReLU as one layer.

In training on the CPU these three are bound by memory, and cost a third of a step. Fused, they
write neither the normalised tensor nor indices. Each inner loop makes one store, and vectorises.
"""

from typing import Any

import numpy as np
import torch
from numba import njit
from torch import Tensor, nn
from torch.nn.functional import max_pool2d


class NormPoolReLU(nn.BatchNorm2d):
    """Halves the length of (batch, channels, 1, length)."""

    def forward(self, inputs: Tensor) -> Tensor:
        if is_fusable(self, inputs):
            return _Fused.apply(inputs, self.weight, self.bias, self)
        return max_pool2d(super().forward(inputs), (1, 2)).relu_()


def is_fusable(layer: nn.Module, inputs: Tensor) -> bool:
    """Whether the compiled kernels serve. Inference and GPUs take torch's own layers."""
    return layer.training and inputs.is_cpu and inputs.dtype in (torch.float32, torch.float64)


def rows(tensor: Tensor) -> np.ndarray:
    """(batch, length, channels), sharing memory with a channels-last tensor."""
    return tensor.detach()[:, :, 0].transpose(1, 2).contiguous().numpy()


def empty_signal(like: Tensor, batch: int, channels: int, length: int) -> Tensor:
    """A new channels-last (batch, channels, 1, length)."""
    return like.new_empty((batch, 1, length, channels)).permute(0, 3, 1, 2)


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, bias: Tensor, layer: Any) -> Tensor:
        count = inputs.shape[0] * inputs.shape[3]
        mean, square = torch.from_numpy(_sums(rows(inputs))).sum(1, dtype=torch.float64) / count
        mean, variance = mean.to(inputs.dtype), (square - mean**2).clamp_min(0).to(inputs.dtype)
        layer.running_mean.lerp_(mean, layer.momentum)
        layer.running_var.lerp_(variance * count / (count - 1), layer.momentum)
        layer.num_batches_tracked += 1

        inverse = (variance + layer.eps).rsqrt()
        scale = weight * inverse
        outputs = empty_signal(inputs, len(inputs), len(scale), inputs.shape[3] // 2)
        _pool(rows(inputs), scale.numpy(), (bias - scale * mean).numpy(), rows(outputs))
        context.save_for_backward(inputs, outputs, scale, mean, inverse)
        return outputs

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        inputs, outputs, scale, mean, inverse = context.saved_tensors
        passed = torch.ops.aten.threshold_backward(gradients[0], outputs, 0)
        arrays = (rows(inputs), rows(passed), scale.numpy(), mean.numpy())
        of_bias, moment = torch.from_numpy(_winner_sums(*arrays)).sum(1)
        of_weight = moment * inverse
        # Every input moves the batch statistics; only a pair's winner moves its output.
        factor = -scale / (inputs.shape[0] * inputs.shape[3])
        offset, slope = factor * of_bias, factor * of_weight * inverse
        of_inputs = empty_signal(inputs, len(inputs), len(scale), inputs.shape[3])
        _spread(*arrays, offset.numpy(), slope.numpy(), rows(of_inputs))
        return of_inputs, of_weight, of_bias, None


@njit(cache=True, fastmath=True)
def _sums(inputs: np.ndarray) -> np.ndarray:
    """(2, length, channels): of the values and of their squares, over the batch."""
    flat = inputs.reshape(len(inputs), -1)
    sums = np.zeros((2, flat.shape[1]), inputs.dtype)
    for item in range(len(flat)):
        for index in range(flat.shape[1]):
            value = flat[item, index]
            sums[0, index] += value
            sums[1, index] += value * value
    return sums.reshape(2, inputs.shape[1], inputs.shape[2])


@njit(cache=True, fastmath=True)
def _pool(inputs: np.ndarray, scale: np.ndarray, shift: np.ndarray, outputs: np.ndarray) -> None:
    for item in range(len(inputs)):
        for pair in range(outputs.shape[1]):
            for channel in range(len(scale)):
                first = inputs[item, 2 * pair, channel] * scale[channel]
                second = inputs[item, 2 * pair + 1, channel] * scale[channel]
                highest = max(first, second) + shift[channel]
                outputs[item, pair, channel] = max(highest, np.float32(0))


@njit(cache=True, fastmath=True)
def _winner_sums(
    inputs: np.ndarray, gradient: np.ndarray, scale: np.ndarray, mean: np.ndarray
) -> np.ndarray:
    """(2, batch, channels): of the gradients, alone and times the winners' centred inputs."""
    sums = np.zeros((2, len(inputs), len(scale)), inputs.dtype)
    for item in range(len(inputs)):
        for pair in range(gradient.shape[1]):
            for channel in range(len(scale)):
                sums[0, item, channel] += gradient[item, pair, channel]
            for channel in range(len(scale)):
                first, second = inputs[item, 2 * pair, channel], inputs[item, 2 * pair + 1, channel]
                winner = first if (first - second) * scale[channel] >= 0 else second
                sums[1, item, channel] += gradient[item, pair, channel] * (winner - mean[channel])
    return sums


@njit(cache=True, fastmath=True)
def _spread(
    inputs: np.ndarray,
    gradient: np.ndarray,
    scale: np.ndarray,
    mean: np.ndarray,
    offset: np.ndarray,
    slope: np.ndarray,
    result: np.ndarray,
) -> None:
    for item in range(len(inputs)):
        for pair in range(gradient.shape[1]):
            for side in range(2):
                for channel in range(len(scale)):
                    lead = inputs[item, 2 * pair, channel] - inputs[item, 2 * pair + 1, channel]
                    won = np.float32((lead * scale[channel] < 0) == (side == 1))
                    centred = inputs[item, 2 * pair + side, channel] - mean[channel]
                    own = won * scale[channel] * gradient[item, pair, channel]
                    shared = offset[channel] + slope[channel] * centred
                    result[item, 2 * pair + side, channel] = own + shared
        if inputs.shape[1] % 2:
            result[item, -1] = offset + slope * (inputs[item, -1] - mean)
