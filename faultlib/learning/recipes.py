"""A recipe: the input representation, the network and the schedule."""

from typing import Any

from pydantic import Field

from faultlib.data import Preprocessing
from faultlib.errors import InputError, suggest
from faultlib.machines import Spec


class Recipe(Spec):
    """Every hyperparameter. The defaults are the paper's, with its gaps filled."""

    representation: str = "waveform"
    network: str = "cnn"
    window: int = Field(1024, ge=16, le=2**20, description="samples")
    band_limit: float = Field(1 / 3, gt=0, le=0.45, description="share of the sample rate")
    steps: int = Field(1000, ge=1, le=1_000_000)
    batch_size: int = Field(64, ge=2, le=4096)
    learning_rate: float = Field(1e-4, gt=0)
    momentum: float = Field(0.9, ge=0, lt=1, description="Adam's β₁")
    discriminator_speed: float = Field(1.0, gt=0, description="its learning rate, as a multiple")
    weight: float = Field(0.1, ge=0, description="λ at the end of its ramp")
    ramp: float = Field(10.0, gt=0, description="λ = weight × tanh(ramp × progress / 2)")
    alternate: bool = Field(False, description="step the discriminator, then the network")
    validation_share: float = Field(0.2, gt=0, le=0.5)
    validate_every: int = Field(100, ge=1, description="steps")

    def preprocessing(self, rate: float) -> Preprocessing:
        """This recipe's windows at `rate` Hz."""
        return Preprocessing(rate=rate, window=self.window, band_limit=self.band_limit)


RECIPES = {
    "paper": Recipe(),
    "default": Recipe(
        representation="log_spectrum",
        network="dense",
        window=4096,
        steps=400,
        learning_rate=1e-3,
        validate_every=50,
    ),
}


def get_recipe(name: str = "default", **changes: Any) -> Recipe:
    """The recipe `paper` or `default`, with any hyperparameters changed."""
    if name not in RECIPES:
        raise InputError(f"unknown recipe '{name}'. {suggest(name, RECIPES)}")
    return RECIPES[name].changed(changes)
