"""The search space: the paper's Table 1, with the epochs and the freezing."""

from typing import Any

import numpy as np
from optuna.trial import BaseTrial

from faultlib.learning.adjustable import Convolution, Structure
from faultlib.learning.transfer.recipes import TransferRecipe

MOST_CONVOLUTIONS, MOST_DENSE = 10, 3
_STEP = 0.35
RANGES: dict[str, tuple[Any, Any]] = {
    "channels": (16, 256),
    "kernel": (2, 64),
    "stride": (1, 16),
    "neurons": (16, 256),
    "learning_rate": (1e-5, 1e-2),
    "task_weight": (0.0, 2.0),
    "domain_weight": (0.0, 1.0),
}


class Space:
    """Choices around a starting structure; None is a network that cannot be adjusted.

    Without `growth` the structure stays, and without `pretrained` weights nothing is frozen.
    """

    def __init__(
        self, recipe: TransferRecipe, start: Structure | None, *, growth: bool, pretrained: bool
    ) -> None:
        self.recipe, self.start, self._growth = recipe, start, growth
        self._freezable = len(start.convolutions) if start and pretrained else 0

    def suggest(self, trial: BaseTrial) -> tuple[TransferRecipe, Structure | None]:
        """A trial's hyperparameters and structure. Frozen layers keep their pretrained shape."""
        epochs = self.recipe.epochs
        chosen: dict[str, Any] = {
            name: trial.suggest_float(name, *RANGES[name], log=name == "learning_rate")
            for name in ("learning_rate", "task_weight", "domain_weight")
        }
        chosen["epochs"] = trial.suggest_int("epochs", max(1, epochs // 4), epochs)
        frozen = trial.suggest_int("frozen", 0, self._freezable) if self._freezable else 0
        thaw_every = trial.suggest_int("thaw_every", 1, epochs) if frozen else None
        recipe = self.recipe.changed(chosen | {"frozen": frozen, "thaw_every": thaw_every})
        if not (self.start and self._growth):
            return recipe, self.start

        def size(kind: str, index: int) -> int:
            return trial.suggest_int(f"{kind}_{index + 1}", *RANGES[kind], log=True)

        def depth(name: str, least: int, most: int) -> int:
            return trial.suggest_int(name, least, max(least, most), log=True)

        old = self.start.convolutions
        layers = [
            Convolution(
                channels=size("channels", index),
                kernel=size("kernel", index),
                stride=size("stride", index),
                pooled=index < len(old) and old[index].pooled,
            )
            for index in range(frozen, depth("convolutions", len(old), MOST_CONVOLUTIONS))
        ]
        count = depth("dense_layers", len(self.start.dense), MOST_DENSE)
        dense = [size("neurons", index) for index in range(count)]
        convolutions = (*old[:frozen], *layers)
        return recipe, Structure(
            convolutions=convolutions, bins=self.start.bins, dense=tuple(dense)
        )

    def first_trials(self) -> list[dict[str, Any]]:
        """Where a search starts: the network as it is, unaligned, frozen, cheaper, and grown."""
        recipe = self.recipe
        plain = {
            name: getattr(recipe, name)
            for name in ("learning_rate", "task_weight", "domain_weight")
        }
        plain |= {"epochs": recipe.epochs, "frozen": min(recipe.frozen, self._freezable)}
        plain |= {"thaw_every": min(recipe.thaw_every or recipe.epochs, recipe.epochs)}
        plain |= _parameters(self.start)
        faster = plain | {"learning_rate": 3 * recipe.learning_rate}
        held = faster | {"frozen": min(1, self._freezable)}
        trials = [plain, held, plain | {"domain_weight": 0.0}]
        if self._freezable:
            thawing = {"frozen": self._freezable, "thaw_every": max(1, recipe.epochs // 2)}
            trials += [faster | thawing, faster]
        if self.start and self._growth:
            last = f"stride_{len(self.start.convolutions)}"
            trials += [
                held | {last: 2 * plain[last]},
                held | _parameters(self.start.widened(1.5)),
                held | _parameters(self.start.deepened(1, 1)),
            ]
        return [{name: _inside(name, value) for name, value in each.items()} for each in trials]


def neighbour(parameters: dict[str, Any], random: np.random.Generator) -> dict[str, Any]:
    """The same depth and freezing, with each size and weight a little larger or smaller."""
    moved = dict(parameters)
    for name, value in sorted(parameters.items()):
        if _kind(name) in RANGES:
            scaled = value * random.lognormal(0, _STEP)
            # Rounding at random lets a stride of 1 move too.
            moved[name] = _inside(
                name, int(scaled + random.random()) if isinstance(value, int) else scaled
            )
    return moved


def _kind(name: str) -> str:
    return name.rstrip("_0123456789")


def _parameters(structure: Structure | None) -> dict[str, int]:
    if structure is None:
        return {}
    named = {"convolutions": len(structure.convolutions), "dense_layers": len(structure.dense)}
    for number, layer in enumerate(structure.convolutions, 1):
        named |= {
            f"{kind}_{number}": getattr(layer, kind) for kind in ("channels", "kernel", "stride")
        }
    return named | {f"neurons_{number}": width for number, width in enumerate(structure.dense, 1)}


def _inside(name: str, value: float) -> float:
    low, high = RANGES.get(_kind(name), (value, value))
    return min(max(value, low), high)
