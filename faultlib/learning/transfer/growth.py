"""Changing a trained network's structure while keeping what it has learned.

New units get random inputs and zero outputs, and new layers start as the identity, as in
Net2Net (Chen, Goodfellow and Shlens, 2016). So growth alone leaves the outputs as they were.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from faultlib.errors import InputError
from faultlib.learning.adjustable import Structure
from faultlib.learning.model import Model


@dataclass(frozen=True)
class Adjusted:
    """A model, and for each weight tensor that has new entries, a mask of them."""

    model: Model
    added: list[tuple[nn.Parameter, Tensor]]


def adjust(model: Model, structure: Structure, classes: tuple[str, ...] | None = None) -> Model:
    """A copy of `model` in another structure; with other `classes`, under a new head.

    More layers, wider layers and longer kernels keep the function. A narrower layer keeps its
    strongest units, a shorter kernel its middle taps, and another stride all weights.
    """
    return grow(model, structure, classes or model.card.classes).model


@torch.no_grad()
def grow(model: Model, structure: Structure, classes: tuple[str, ...]) -> Adjusted:
    """`adjust`, with the record of what was added."""
    before = _check(model.card.structure, structure)
    grown = Model(model.card.changed({"structure": structure, "classes": classes}))
    grown.representation.load_state_dict(model.representation.state_dict())
    old, new = _layers(model), _layers(grown)
    added_convolutions = len(structure.convolutions) - len(before.convolutions)
    added_dense = len(structure.dense) - len(before.dense)
    cut = len(before.convolutions)
    origins = [
        *range(cut),
        *[None] * added_convolutions,
        *range(cut, len(old)),
        *[None] * added_dense,
    ]

    # `kept[i]` is the old unit that the last layer's new unit i carries.
    kept, strength = torch.arange(model.input_shape[0]), torch.ones(model.input_shape[0])
    readers = [*map(_taps, old[1:]), model.classifier[0].get_parameter("weight")[:, :, None]]
    added = []
    for layer, origin in zip(new, origins, strict=True):
        weight = _taps(layer)
        is_new = torch.ones_like(weight)
        if origin is None:
            chosen = _strongest(strength[kept], len(weight))
            weight[: len(chosen)] = 0
            weight[torch.arange(len(chosen)), chosen, weight.shape[2] // 2] = 1
            layer.get_parameter("linear.bias")[: len(chosen)] = 0
            kept = kept[chosen]
        else:
            strength = readers[origin].square().sum((0, 2)).cpu()
            units = _strongest(strength, len(weight))
            _carry(_taps(old[origin]).cpu()[units][:, kept], weight, is_new)
            state = layer.state_dict()
            for name, values in old[origin].state_dict().items():
                if values.ndim == 1:
                    state[name][: len(units)] = values.cpu()[units]
                elif values.ndim == 0:
                    state[name].copy_(values)
            kept = units
        if is_new.any():
            parameter = layer.get_parameter("linear.weight")
            added.append((parameter, is_new.reshape(parameter.shape)))
    if classes == model.card.classes:
        head, source = grown.classifier[0].state_dict(), model.classifier[0].state_dict()
        head["weight"].zero_()[:, : len(kept)] = source["weight"].cpu()[:, kept]
        head["bias"].copy_(source["bias"])
    return Adjusted(grown, added)


def _check(before: Structure | None, after: Structure) -> Structure:
    if before is None:
        raise InputError("only the network 'adjustable' can change its structure. Pretrain that.")
    pooled = [layer.pooled for layer in before.convolutions]
    pooled += [False] * (len(after.convolutions) - len(pooled))
    same_frame = pooled == [layer.pooled for layer in after.convolutions]
    if not same_frame or len(after.dense) < len(before.dense) or after.bins != before.bins:
        raise InputError(
            f"'{before}' cannot become '{after}'. Keep every layer, the pooling and 'bins', and "
            "add only convolutions that are not pooled."
        )
    return before


def _layers(model: Model) -> list[nn.Module]:
    return list(model.extractor.get_submodule("layers").children())


def _taps(layer: nn.Module) -> Tensor:
    """A view of a layer's weights as (units, inputs, taps); a dense layer's taps are its bins."""
    weight = layer.get_parameter("linear.weight")
    if weight.ndim == 4:
        return weight[:, :, 0]
    return weight.unflatten(1, (-1, layer.bins))


def _strongest(strength: Tensor, count: int) -> Tensor:
    """The indices of up to `count` units that the next layer leans on most, in their order."""
    return strength.topk(min(count, len(strength))).indices.sort().values


def _carry(old: Tensor, new: Tensor, is_new: Tensor) -> None:
    """Write `old` into the first units and inputs of `new`, centre on centre; clear their rest."""
    count = min(old.shape[2], new.shape[2])
    first, start = (taps.shape[2] // 2 - count // 2 for taps in (old, new))
    place = (slice(old.shape[0]), slice(old.shape[1]), slice(start, start + count))
    new[: len(old)] = 0
    new[place] = old[:, :, first : first + count]
    is_new[place] = 0
