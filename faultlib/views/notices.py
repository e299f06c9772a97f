"""A few lines of text that say what a notebook is about to show."""

import html

from IPython.display import HTML

from faultlib.experiments import Experiment
from faultlib.learning.devices import choose_device, describe
from faultlib.views.theme import STAND_IN, TWIN


def _warning(message: str) -> str:
    style = f"border-left:5px solid {TWIN};background:#fdf0e6;color:#222;padding:.6em 1em"
    return f'<p style="{style}"><b>{html.escape(message)}</b></p>'


def summary(experiment: Experiment) -> HTML:
    """The task's title and domains, marked when the machine is a stand-in."""
    task = experiment.task
    facts = {
        "rig": experiment.rig.name,
        "simulated sources": ", ".join(task.simulated) or "none",
        "sources from the machine": ", ".join(task.measured) or "none",
        "target": ", ".join(task.target),
        "device": describe(choose_device(task.device)),
    }
    listed = " · ".join(f"{name}: <b>{html.escape(fact)}</b>" for name, fact in facts.items())
    warning = _warning(f"{STAND_IN}.") if experiment.stands_in else ""
    return HTML(f"<h3>{html.escape(task.title or task.name)}</h3><p>{listed}</p>{warning}")


def verdict(experiment: Experiment) -> HTML:
    """Whether the twin passes the gate; a failure is shown as a warning."""
    if experiment.calibration is None:
        return HTML(_warning("The twin is not calibrated: the task has no 'calibrate_on'."))
    validation = experiment.calibration.after
    if validation.passed:
        return HTML(f"<p>{html.escape(str(validation))}</p>")
    return HTML(_warning(f"{validation} Its simulated faults may mislead."))
