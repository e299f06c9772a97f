"""What became of each layer in a transfer."""

import pandas as pd

from faultlib.learning.adjustable import Structure


def frozen_layers(frozen: int, thaw_every: int | None, epoch: int) -> int:
    """How many layers are still frozen in an epoch, counted from 1. The deepest thaws first."""
    return max(0, frozen - (epoch - 1) // thaw_every) if thaw_every else frozen


def layer_table(
    before: Structure, after: Structure, new_head: bool, frozen: int, still_frozen: int
) -> pd.DataFrame:
    """A row for each layer of `after`: its shape `before` and `after`, and its `fate`.

    Fates are `frozen`, `thawed`, `trained`, `reshaped` and `new`.
    """
    old, rows = _shapes(before), []
    for index, (name, shape) in enumerate(_shapes(after).items()):
        fate = "new" if name not in old else "trained" if old[name] == shape else "reshaped"
        if index < frozen:
            fate = "frozen" if index < still_frozen else "thawed"
        rows.append((name, old.get(name, ""), shape, fate))
    head = (
        ("source classes", "target classes", "new")
        if new_head
        else ("classes", "classes", "trained")
    )
    return pd.DataFrame([*rows, ("head", *head)], columns=["layer", "before", "after", "fate"])


def _shapes(structure: Structure) -> dict[str, str]:
    convolutions = {
        f"conv {number}": f"{layer.channels} channels, kernel {layer.kernel}, stride {layer.stride}"
        for number, layer in enumerate(structure.convolutions, 1)
    }
    return convolutions | {
        f"dense {n}": f"{width} units" for n, width in enumerate(structure.dense, 1)
    }
