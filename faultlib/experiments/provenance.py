"""What a run folder records of how it was made."""

from collections.abc import Iterable, Mapping
from importlib.metadata import version
from typing import Any

import faultlib
from faultlib.experiments.task_base import BaseTask
from faultlib.learning.devices import choose_device, describe
from faultlib.machines import Spec
from faultlib.signals import Recording

_LIBRARIES = ("torch", "numpy", "scipy", "numba", "scikit-fem", "scikit-learn", "optuna")


def recording_facts(recording: Recording) -> dict[str, str]:
    """Where a recording is from, and its hash."""
    return {"origin": recording.origin, "source": recording.source, "hash": recording.digest}


def parameters(
    task: BaseTask, recipes: Iterable[tuple[str, Spec]], data: Mapping[str, dict[str, str]]
) -> dict[str, Any]:
    """The content of `parameters.yaml`."""
    return {
        "format": 1,
        "task": task.model_dump(mode="json"),
        "recipes": [
            {"name": n} | each.model_dump(mode="json") for n, each in dict.fromkeys(recipes)
        ],
        "device": describe(choose_device(task.device)),
        "versions": {"faultlib": faultlib.__version__} | {n: version(n) for n in _LIBRARIES},
        "data": dict(data),
    }
