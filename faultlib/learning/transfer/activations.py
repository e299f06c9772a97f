"""A transfer's windows on the device, with the outputs of fixed layers computed only once."""

import numpy as np
import torch
from torch import Tensor, nn

from faultlib.data import Windows
from faultlib.learning.model import Model

_SAMPLES_AT_ONCE = 2**20
_ROWS_AT_ONCE = 128


@torch.no_grad()
def represent(model: Model, windows: Windows) -> Tensor:
    """What the model's representation shows of each window, on the model's device."""
    step = max(1, _SAMPLES_AT_ONCE // windows.length)
    chunks = (windows.array(slice(at, at + step)) for at in range(0, len(windows), step))
    return torch.cat([model.infer(model.representation, chunk) for chunk in chunks])


@torch.no_grad()
def through(layers: nn.Module, inputs: Tensor) -> Tensor:
    """The layers' outputs, in small batches, with batch statistics frozen."""
    layers.eval()
    return torch.cat([layers(batch) for batch in inputs.split(_ROWS_AT_ONCE)])


class Activations:
    """Named parts of windows as one table. `rows[name]` are a part's places in it."""

    def __init__(self, model: Model, parts: dict[str, Windows]) -> None:
        ends = np.cumsum([len(part) for part in parts.values()])
        self.rows = {
            name: np.arange(end - len(part), end)
            for (name, part), end in zip(parts.items(), ends, strict=True)
        }
        self.shown = torch.cat([represent(model, part) for part in parts.values()])
        self._kept: dict[int, Tensor] = {}

    def after(self, layers: nn.Sequential, pretrained: bool) -> Tensor:
        """The table behind frozen `layers`. That of `pretrained` ones serves every later trial."""
        if not len(layers):
            return self.shown
        if not pretrained:
            return through(layers, self.shown)
        if len(layers) not in self._kept:
            self._kept[len(layers)] = through(layers, self.shown)
        return self._kept[len(layers)]
