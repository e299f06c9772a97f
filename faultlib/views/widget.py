"""The widget that compares the twin with the machine, and simulates again as sliders move."""

from typing import Any

import ipywidgets as widgets
import plotly.graph_objects as go

from faultlib.errors import InputError
from faultlib.experiments import Experiment
from faultlib.signals import Recording, resample
from faultlib.views import theme
from faultlib.views.overlay import VIEWS, overlay

SECONDS = 2.0
_WAVEFORM_RANGE = (0.0, 0.1)


def _slider(name: str, low: float, high: float, step: float) -> Any:
    return widgets.FloatSlider(
        description=name,
        min=low,
        max=high,
        step=step,
        readout_format=".2f" if step < 1 else ".0f",
        continuous_update=False,
    )


def _machine(experiment: Experiment, state: str, condition: str) -> Recording:
    (recording,) = experiment.recordings(condition, [state])
    return resample(recording.between(0, SECONDS), experiment.twin.rate)


class Comparison:
    """Controls, a message line and a figure with the live cosines, all in `widget`."""

    def __init__(self, experiment: Experiment) -> None:
        self._experiment, rig, task = experiment, experiment.twin.rig, experiment.task
        conditions = dict.fromkeys((experiment.reference_condition, *task.measured, *task.target))
        states, speeds = list(rig.states), list(map(rig.speed, conditions))
        sizes = [pit.diameter for pits in rig.states.values() for pit in pits]

        self.state = widgets.Dropdown(description="state", options=states, value=states[-1])
        self.condition = widgets.Dropdown(description="condition", options=list(conditions))
        self.view = widgets.ToggleButtons(options=VIEWS)
        self.time = widgets.FloatRangeSlider(
            value=_WAVEFORM_RANGE,
            description="time (s)",
            max=SECONDS,
            step=0.01,
            continuous_update=False,
        )
        self.pit = _slider("pit (mm)", 0, 1e3 * max(rig.bearing.ball_diameter / 4, *sizes), 0.01)
        self.load = _slider("load (N)", 0, round(max(4 * rig.load, 100)), 10)
        self.speed = _slider("speed (rpm)", round(min(speeds) / 3), round(2 * max(speeds)), 1)
        self.load.value = rig.load
        self.message = widgets.HTML()

        # The time range of each view is its own: a spectrum wants it long, a waveform short.
        self._ranges = dict.fromkeys(VIEWS, (0.0, SECONDS))
        self._busy = False
        self.plot = go.FigureWidget(self._figure(None).update_layout(width=950))
        controls = (self.state, self.condition, self.time, self.pit, self.load, self.speed)
        for control in (*controls, self.view):
            control.observe(self._changed, "value")
        rows = [widgets.HBox(controls[:3]), widgets.HBox(controls[3:]), self.view]
        self.widget = widgets.VBox([*rows, self.message, self.plot])

    def _changed(self, change: dict[str, Any]) -> None:
        if self._busy:
            return
        self._busy = True
        try:
            figure = self._figure(change["owner"])
        except InputError as error:
            self.message.value = f"<b>Not updated: {theme.text(error)}</b>"
            return
        finally:
            self._busy = False
        self.message.value = ""
        with self.plot.batch_update():
            for shown, fresh in zip(self.plot.data, figure.data, strict=True):
                shown.update(y=fresh.y, x0=fresh.x0, dx=fresh.dx)
            for part in ("title", "xaxis", "yaxis", "shapes", "annotations"):
                self.plot.layout[part] = figure.layout[part]

    def _figure(self, moved: Any) -> go.Figure:
        """Bring the other controls and the two recordings in line with the one that moved."""
        twin, state, condition = self._experiment.twin, self.state.value, self.condition.value
        pits = twin.rig.pits(state)
        if moved is self.view:
            self.time.value = self._ranges[self.view.value]
        self._ranges[self.view.value] = self.time.value
        if moved in (None, self.state):
            self.pit.value, self.pit.disabled = (1e3 * pits[0].diameter if pits else 0), not pits
        if moved in (None, self.condition):
            self.speed.value = twin.rig.speed(condition)
        if moved in (None, self.state, self.condition):
            self._machine = _machine(self._experiment, state, condition)
        if moved not in (self.view, self.time):
            scale = self.pit.value / (1e3 * pits[0].diameter) if pits else 0
            sized = [pit.changed({"diameter": scale * pit.diameter}) for pit in pits if scale]
            self._simulated = twin.simulate(
                sized, rpm=self.speed.value, load=self.load.value, seconds=SECONDS
            )
        return overlay(
            self._machine, self._simulated, twin.rig.bearing, self.view.value, self.time.value
        )


def comparison(experiment: Experiment, interactive: bool = True) -> Any:
    """The comparison widget; or, for a report, its first view as a plain figure."""
    if interactive:
        return Comparison(experiment).widget
    twin, condition = experiment.twin, experiment.reference_condition
    state = list(twin.rig.states)[-1]
    simulated = twin.simulate(state, rpm=twin.rig.speed(condition), seconds=SECONDS)
    machine = _machine(experiment, state, condition)
    return overlay(machine, simulated, twin.rig.bearing, "waveform", _WAVEFORM_RANGE)
