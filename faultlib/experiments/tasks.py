"""Domain generalization tasks: which domains, methods and recipes to run."""

from dataclasses import dataclass
from itertools import product
from typing import ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator

from faultlib.errors import InputError, suggest
from faultlib.experiments.task_base import BaseTask, Names, Words
from faultlib.learning import Recipe, get_recipe, plugins
from faultlib.machines import HEALTHY, Spec, load_rig

Auxiliary = Literal["simulated", "measured", "none"]
# In the paper's comparison these methods never see the simulated domain.
_MEASURED_ONLY_IN_PAPER = ("cnn", "irm", "dann")
_AUXILIARIES: dict[str, Auxiliary] = {"true": "simulated", "false": "none", "measured": "measured"}


@dataclass(frozen=True)
class Run:
    """One training. `auxiliary` says what stands at the simulated conditions."""

    method: str
    recipe_name: str
    recipe: Recipe
    auxiliary: Auxiliary
    seed: int


class Task(BaseTask):
    """A domain generalization task."""

    RECIPE: ClassVar[type[Spec]] = Recipe

    notebook: str = "03_domain_generalization"
    dataset: Literal["cwru", "stand_in"]
    simulated: Names = ()
    measured: Names = ()
    target: Names = Field(min_length=1)
    rate: float = Field(12_000.0, ge=1000, le=400_000)
    seconds: float = Field(10.0, ge=2, le=600, description="of each simulated recording")
    calibrate_on: str | None = None
    calibration_evaluations: int = Field(1500, ge=50, le=100_000)
    simulation: Words = Field(("true",), min_length=1)
    published: dict[str, tuple[float, float, float]] = Field({}, description="%: acc, F1, prec.")

    @field_validator("simulation")
    @classmethod
    def _check_simulation(cls, choices: tuple[str, ...]) -> tuple[str, ...]:
        for choice in choices:
            if choice not in (known := [*_AUXILIARIES, "paper"]):
                raise InputError(f"unknown value '{choice}'. {suggest(choice, known)}")
        return choices

    @model_validator(mode="after")
    def _check_domains(self) -> Self:
        for condition in self.target:
            if condition in (*self.simulated, *self.measured, self.calibrate_on):
                raise InputError(
                    f"condition '{condition}' is the target, so it cannot be a source or calibrate "
                    "the twin. Remove it from 'simulated', 'measured' and 'calibrate_on'."
                )
        self.check_size(len(self.simulation))
        for run in self.runs():
            if not self.measured and (run.auxiliary == "none" or not self.simulated):
                raise InputError(f"'{run.method}' has no source domain. Add one to 'measured'.")
        return self

    def runs(self) -> list[Run]:
        """Every training that the task asks for."""
        recipes = [
            (name, get_recipe(name, **changes))
            for name in self.recipe
            for changes in self.recipe_changes()
        ]
        runs = (
            Run(method, name, recipe, self._auxiliary(choice, method), seed)
            for method, choice, (name, recipe), seed in product(
                self.methods, self.simulation, recipes, range(self.seeds)
            )
        )
        return list(dict.fromkeys(runs))

    def _auxiliary(self, choice: str, method: str) -> Auxiliary:
        if not self.simulated:
            return "none"
        if choice == "paper":
            return "none" if method in _MEASURED_ONLY_IN_PAPER else "simulated"
        return _AUXILIARIES[choice]

    def check(self) -> None:
        """Refuse, before any work, a name that leads nowhere."""
        rig = load_rig(self.rig)
        for condition in filter(
            None, (*self.simulated, *self.measured, *self.target, self.calibrate_on)
        ):
            rig.speed(condition)
        if len(rig.states) < 2 or (self.calibrate_on and HEALTHY not in rig.states):
            raise InputError(
                f"rig '{rig.name}' needs 'states': '{HEALTHY}' and at least one fault."
            )
        self.check_names()
        for method in self.methods:
            plugins.resolve("method", method)
