"""Task files: which domains, methods and recipes to run."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from faultlib.errors import InputError, suggest
from faultlib.learning import Recipe, get_recipe, plugins
from faultlib.learning.devices import choose_device
from faultlib.machines import HEALTHY, Spec, load_rig
from faultlib.storage import read_yaml, shipped

MAX_RUNS = 20_000
Auxiliary = Literal["simulated", "measured", "none"]
# In the paper's comparison these methods never see the simulated domain.
_MEASURED_ONLY_IN_PAPER = ("cnn", "irm", "dann")
_AUXILIARIES: dict[str, Auxiliary] = {"true": "simulated", "false": "none", "measured": "measured"}
_ONE_NUMBER_OR_TWO = re.compile(r"\d,\d+|\d+,0\d+")


def _as_list(value: Any) -> list[Any]:
    """A list, one value, or text with commas between values."""
    if isinstance(value, str):
        if _ONE_NUMBER_OR_TWO.fullmatch(value.strip()):
            raise InputError(
                f"'{value}' may be one number or two. Use a decimal point, or write a list as "
                f"[{value.replace(',', ', ')}]."
            )
        pieces = re.split("[,;]", value.strip().removeprefix("[").removesuffix("]"))
        value = [piece.strip().strip("'\"") for piece in pieces if piece.strip()]
    return list(value) if isinstance(value, list | tuple) else [] if value is None else [value]


def _as_names(value: Any) -> list[str]:
    return list(dict.fromkeys(map(str, _as_list(value))))


def _as_words(value: Any) -> list[str]:
    return _as_names([str(each).lower() for each in _as_list(value)])


Names = Annotated[tuple[str, ...], BeforeValidator(_as_names)]
Words = Annotated[tuple[str, ...], BeforeValidator(_as_words)]


@dataclass(frozen=True)
class Run:
    """One training. `auxiliary` says what stands at the simulated conditions."""

    method: str
    recipe_name: str
    recipe: Recipe
    auxiliary: Auxiliary
    seed: int


class Task(Spec):
    """A domain generalization task. Any key of `Recipe` may stand beside these; a list sweeps."""

    format: Literal[1] = 1
    name: str = Field(pattern=r"^[^/\\.][^/\\]*$")
    title: str = ""
    notebook: str = "03_domain_generalization"
    dataset: Literal["cwru", "stand_in"]
    rig: str = "cwru"
    simulated: Names = ()
    measured: Names = ()
    target: Names = Field(min_length=1)
    rate: float = Field(12_000.0, ge=1000, le=400_000)
    seconds: float = Field(10.0, ge=2, le=600, description="of each simulated recording")
    calibrate_on: str | None = None
    calibration_evaluations: int = Field(1500, ge=50, le=100_000)
    methods: Names = Field(("proposed",), min_length=1)
    recipe: Words = Field(("default",), min_length=1)
    simulation: Words = Field(("true",), min_length=1)
    seeds: int = Field(3, ge=1, le=1000)
    device: str = "auto"
    workers: int = Field(4, ge=1, le=256, description="most trainings at once on the CPU")
    published: dict[str, tuple[float, float, float]] = Field({}, description="%: acc, F1, prec.")
    hyperparameters: dict[str, tuple[Any, ...]] = Field({})

    @classmethod
    def _prepare(cls, content: dict[str, Any]) -> dict[str, Any]:
        given = dict(content.pop("hyperparameters", None) or {})
        for key in list(content):
            if key in Recipe.model_fields:
                given[key] = content.pop(key)
            elif key not in cls.model_fields:
                known = [*cls.model_fields, *Recipe.model_fields]
                raise InputError(f"unknown key '{key}'. {suggest(key, known)}")
        swept = {}
        for key, values in given.items():
            try:
                typed = [getattr(Recipe.parse({key: each}, ""), key) for each in _as_list(values)]
            except InputError as error:
                raise InputError(f"{key}: {str(error).removeprefix(key + ': ')}") from None
            if not typed:
                raise InputError(f"{key} has no value. Give one, or remove the key.")
            swept[key] = tuple(dict.fromkeys(typed))
        return content | {"hyperparameters": swept}

    @field_validator("dataset", "device", mode="before")
    @classmethod
    def _lower(cls, value: Any) -> Any:
        return value.lower() if isinstance(value, str) else value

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
        count = self.seeds * len(self.methods) * len(self.recipe) * len(self.simulation)
        for values in self.hyperparameters.values():
            count *= len(values)
        if count > MAX_RUNS:
            raise InputError(f"the sweep has {count:,} runs. Split it: {MAX_RUNS:,} is the limit.")
        for run in self.runs():
            if not self.measured and (run.auxiliary == "none" or not self.simulated):
                raise InputError(f"'{run.method}' has no source domain. Add one to 'measured'.")
        return self

    def runs(self) -> list[Run]:
        """Every training that the task asks for."""
        recipes = [
            (name, get_recipe(name, **dict(zip(self.hyperparameters, values, strict=True))))
            for name in self.recipe
            for values in product(*self.hyperparameters.values())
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
        choose_device(self.device)
        for method in self.methods:
            plugins.resolve("method", method)
        if len(set(map(plugins.short_name, self.methods))) < len(self.methods):
            raise InputError("two methods have the same name. Rename one class.")
        for kind in plugins.MODEL_KINDS:
            for name in self.hyperparameters.get(kind, ()):
                plugins.resolve(kind, name)


def task_path(task: str | Path) -> Path:
    """A task file's path. A bare name is looked for in `params/` nearby, then in faultlib."""
    path = Path(task)
    if path.suffix or path.exists():
        return path
    for folder in (Path("params"), Path("../params"), shipped("params")):
        if (found := folder / f"{task}.yaml").is_file():
            return found
    known = sorted(each.stem for each in shipped("params").glob("*.yaml"))
    raise InputError(f"unknown task '{task}'. {suggest(str(task), known)} Or name a YAML file.")


def load_task(task: str | Path, settings: Mapping[str, Any] | None = None) -> Task:
    """The task in a file, with `settings` over it, checked whole.

    Paths in the file are relative to its folder, and paths in `settings` to the working folder.
    """
    path = task_path(task)
    try:
        layers = (_anchored(read_yaml(path), path.parent), _anchored(settings or {}, Path()))
        loaded = Task.parse({"name": path.stem} | layers[0] | layers[1], "")
        loaded.check()
    except InputError as error:
        raise InputError(str(error) if str(path) in str(error) else f"{path}: {error}") from None
    return loaded


def _anchored(content: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    anchored = {str(key).lower(): value for key, value in content.items()}
    for key in anchored.keys() & {"methods", *plugins.MODEL_KINDS}:
        anchored[key] = [plugins.anchored(name, folder) for name in _as_names(anchored[key])]
    for key in anchored.keys() & {"rig", "notebook"}:
        if Path(name := str(anchored[key])).suffix:
            anchored[key] = str((folder / name).resolve())
    return anchored
