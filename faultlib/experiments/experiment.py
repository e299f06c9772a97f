"""The data of a task: the machine's recordings, its calibrated twin, and their domains."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from faultlib.data import Domain, Sources, Target, build_domains, load_cwru
from faultlib.experiments.provenance import parameters, recording_facts
from faultlib.experiments.simulated import simulate_states
from faultlib.experiments.stand_in import stand_in
from faultlib.experiments.task_files import load_kind
from faultlib.experiments.tasks import Auxiliary, Task
from faultlib.learning import Recipe
from faultlib.machines import HEALTHY, load_rig
from faultlib.signals import Recording
from faultlib.simulation import Calibration, Twin, calibrate
from faultlib.storage import write_yaml


class Experiment:
    """Each part is read, fitted or simulated when it is first needed."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.rig = load_rig(task.rig)
        self._recordings: dict[tuple[str, str, str], Recording] = {}

    @classmethod
    def load(cls, task: str | Path, settings: Mapping[str, Any] | None = None) -> Self:
        """From a task's name or file, with `settings` over it."""
        return cls(load_kind(Task, task, settings))

    @property
    def stands_in(self) -> bool:
        """Whether a second twin plays the machine, so that nothing here is measured."""
        return self.task.dataset == "stand_in"

    @property
    def reference_condition(self) -> str:
        """The source condition at which the twin is shown beside the machine."""
        return self.task.calibrate_on or (*self.task.simulated, *self.task.measured)[0]

    def recordings(self, condition: str, states: list[str] | None = None) -> list[Recording]:
        """The machine's recording of each state."""
        return self._get("machine", condition, states)

    def simulated(self, condition: str, states: list[str] | None = None) -> list[Recording]:
        """The twin's recording of each state."""
        return self._get("twin", condition, states)

    @cached_property
    def calibration(self) -> Calibration | None:
        """The fit to the healthy recording of `calibrate_on`; None if the task names none."""
        task = self.task
        if task.calibrate_on is None:
            return None
        (healthy,) = self.recordings(task.calibrate_on, [HEALTHY])
        return calibrate(
            self.rig, healthy, rate=task.rate, evaluations=task.calibration_evaluations
        )

    @cached_property
    def twin(self) -> Twin:
        """The twin, calibrated if the task says so."""
        return Twin(self.calibration.rig if self.calibration else self.rig, self.task.rate)

    def sources(self, auxiliary: Auxiliary = "simulated") -> list[Domain]:
        """The source domains, with what `auxiliary` names at the simulated conditions."""
        task = self.task
        if auxiliary == "simulated":
            first = [Domain(f"sim {name}", self.simulated(name)) for name in task.simulated]
            return first + self._machine(task.measured)
        extra = task.simulated if auxiliary == "measured" else ()
        return self._machine(tuple(dict.fromkeys((*extra, *task.measured))))

    def targets(self) -> list[Domain]:
        """The domains to test on."""
        return self._machine(self.task.target)

    def windows(
        self, recipe: Recipe | None = None, auxiliary: Auxiliary = "simulated"
    ) -> tuple[Sources, Target]:
        """Training, validation and test windows; by default for the task's first recipe."""
        recipe = recipe or self.task.runs()[0].recipe
        preprocessing = recipe.preprocessing(self.task.rate)
        return build_domains(
            self.sources(auxiliary), self.targets(), preprocessing, recipe.validation_share
        )

    def save(self, folder: str | Path | None) -> None:
        """Write `parameters.yaml`, and `twin.yaml` if a twin was used. None writes nothing."""
        if not folder:
            return
        task, used_twin = self.task, "twin" in vars(self)
        data = {"/".join(key): recording_facts(each) for key, each in self._recordings.items()}
        content = parameters(task, ((run.recipe_name, run.recipe) for run in task.runs()), data)
        if used_twin:
            self.twin.rig.save(Path(folder, "twin.yaml"))
            content["calibration"] = str(self.calibration.after) if self.calibration else "none"
        write_yaml(Path(folder, "parameters.yaml"), content)

    def _machine(self, conditions: tuple[str, ...]) -> list[Domain]:
        prefix = "stand-in " if self.stands_in else ""
        return [Domain(prefix + name, self.recordings(name)) for name in conditions]

    @cached_property
    def _stand_in(self) -> Twin:
        return Twin(stand_in(self.rig), self.task.rate)

    def _get(self, kind: str, condition: str, states: list[str] | None) -> list[Recording]:
        states = states or list(self.rig.states)
        missing = [state for state in states if (kind, condition, state) not in self._recordings]
        if missing:
            if kind == "machine" and not self.stands_in:
                made = load_cwru([condition], missing)
            else:
                twin = self.twin if kind == "twin" else self._stand_in
                made = simulate_states(twin, condition, missing, self.task.seconds)
            for state, recording in zip(missing, made, strict=True):
                self._recordings[kind, condition, state] = recording
        return [self._recordings[kind, condition, state] for state in states]
