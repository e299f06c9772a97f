"""The widget that compares the twin with the machine, and simulates again as sliders move."""

from typing import Any

import ipywidgets as widgets
import plotly.graph_objects as go

from faultlib.errors import InputError
from faultlib.experiments import Experiment
from faultlib.signals import (
    amplitude_spectrum,
    best_lag,
    envelope_spectrum,
    resample,
    spectrum_cosine,
    waveform_cosine,
)
from faultlib.views import theme
from faultlib.views.signals import fault_lines, line, spectrum_line

SECONDS = 2.0
_SHORTEST = 0.01


class Comparison:
    """Controls, a live cosine and a figure. `figure()` is the same view, standing still."""

    def __init__(self, experiment: Experiment) -> None:
        self._experiment, self._twin = experiment, experiment.twin
        rig, task = self._twin.rig, experiment.task
        conditions = dict.fromkeys((experiment.reference_condition, *task.measured, *task.target))
        states = list(rig.states)
        speeds = [rig.speed(condition) for condition in conditions]
        largest = max(pit.diameter for pits in rig.states.values() for pit in pits)

        def slider(name: str, low: float, high: float, step: float, digits: str) -> Any:
            return widgets.FloatSlider(
                description=name, min=low, max=high, step=step, readout_format=digits,
                continuous_update=False,
            )  # fmt: skip

        self.state = widgets.Dropdown(description="state", options=states, value=states[-1])
        self.condition = widgets.Dropdown(description="condition", options=list(conditions))
        self.view = widgets.ToggleButtons(options=["waveform", "spectrum", "envelope"])
        self.time = widgets.FloatRangeSlider(
            description="time (s)", value=(0, 0.1), max=SECONDS, step=0.01, continuous_update=False
        )
        self.pit = slider(
            "pit (mm)", 0, 1e3 * max(largest, rig.bearing.ball_diameter / 4), 0.01, ".2f"
        )
        self.load = slider("load (N)", 0, max(4 * rig.load, 100), 10, ".0f")
        self.speed = slider("speed (rpm)", round(min(speeds) / 3), round(2 * max(speeds)), 1, ".0f")
        self.load.value = rig.load
        self.readout = widgets.HTML()
        self.plot = go.FigureWidget([go.Scatter(), go.Scatter()])

        # The time range of each view is its own: a spectrum wants it long, a waveform short.
        self._ranges = dict.fromkeys(self.view.options, (0.0, SECONDS)) | {"waveform": (0.0, 0.1)}
        self._busy = False
        self._changed({"owner": None})
        controls = (self.state, self.condition, self.time, self.pit, self.load, self.speed)
        for control in (*controls, self.view):
            control.observe(self._changed, "value")
        rows = [widgets.HBox(controls[:3]), widgets.HBox(controls[3:]), self.view]
        self.widget = widgets.VBox([*rows, self.readout, self.plot])

    def _changed(self, change: dict[str, Any]) -> None:
        if self._busy:
            return
        self._busy = True
        try:
            self._follow(change["owner"])
            figure = self.figure()
            with self.plot.batch_update():
                for shown, fresh in zip(self.plot.data, figure.data, strict=True):
                    shown.update(fresh.to_plotly_json(), overwrite=True)
                self.plot.update_layout(figure.layout.to_plotly_json(), overwrite=True)
                self.plot.layout.shapes = figure.layout.shapes
                self.plot.layout.annotations = figure.layout.annotations
            self.readout.value = self.cosines
        except InputError as error:
            if change["owner"] is None:
                raise
            self.readout.value = f"<b>{theme.text(error)}</b>"
        finally:
            self._busy = False

    def _follow(self, moved: Any) -> None:
        """Bring the other controls and the two recordings in line with the one that moved."""
        twin, state, condition = self._twin, self.state.value, self.condition.value
        pits = twin.rig.pits(state)
        if moved is self.view:
            self.time.value = self._ranges[self.view.value]
        self._ranges[self.view.value] = self.time.value
        if moved in (None, self.state):
            self.pit.value, self.pit.disabled = (1e3 * pits[0].diameter if pits else 0), not pits
        if moved in (None, self.condition):
            self.speed.value = twin.rig.speed(condition)
        if moved in (None, self.state, self.condition):
            (recording,) = self._experiment.recordings(condition, [state])
            self._machine = resample(recording.between(0, SECONDS), twin.rate)
        if moved not in (self.view, self.time):
            scale = self.pit.value / (1e3 * pits[0].diameter) if pits else 0
            sized = [pit.changed({"diameter": scale * pit.diameter}) for pit in pits if scale]
            self._simulated = twin.simulate(
                sized, rpm=self.speed.value, load=self.load.value, seconds=SECONDS
            ).to(self._machine.unit)

    def figure(self) -> go.Figure:
        """The current view."""
        start, stop = self.time.value
        start = min(start, self._machine.seconds - _SHORTEST)
        stop = max(stop, start + _SHORTEST)
        theirs, ours = (each.between(start, stop) for each in (self._machine, self._simulated))
        self.cosines = (
            f"waveform cosine {waveform_cosine(theirs, self._simulated):.2f}, "
            f"spectrum cosine {spectrum_cosine(theirs, ours):.2f}"
        )
        styles = ((theme.machine_name(theirs), theme.MACHINE), ("twin", theme.TWIN))
        figure, x_title, top = go.Figure(), "frequency (Hz)", 0.45 * ours.rate
        if self.view.value == "waveform":
            lag, _ = best_lag(theirs.samples, self._simulated.samples)
            aligned = self._simulated.samples[lag : lag + len(theirs.samples)]
            for samples, style in zip((theirs.samples, aligned), styles, strict=True):
                figure.add_trace(line(samples, 1 / ours.rate, *style))
            x_title, span = "time (s); the twin is shifted to its best lag", (start, stop)
        else:
            analyse = amplitude_spectrum if self.view.value == "spectrum" else envelope_spectrum
            for each, style in zip((theirs, ours), styles, strict=True):
                figure.add_trace(spectrum_line(analyse(each), *style))
            if self.view.value == "envelope":
                bearing = self._twin.rig.bearing
                figure.update_layout(fault_lines(bearing, self.speed.value))
                top = 2.3 * bearing.frequencies(self.speed.value)["BPFI"]
            span = (0, top)
        figure.update_traces(x0=span[0], opacity=0.85)
        figure.update_xaxes(title=x_title, range=span, autorange=False)
        figure.update_yaxes(title=theme.unit_label(theirs.unit), autorange=True)
        title = theme.text(f"{self.state.value} at condition {self.condition.value}")
        return theme.finish(figure, title, note=theme.stand_in_note([theirs]))


def comparison(experiment: Experiment, interactive: bool = True) -> Any:
    """The comparison widget; or its first view as a plain figure, for a report."""
    built = Comparison(experiment)
    return (
        built.widget
        if interactive
        else built.figure().update_layout(
            title_text=f"{built.plot.layout.title.text}: {built.cosines}"
        )
    )
