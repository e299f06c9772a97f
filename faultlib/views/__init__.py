"""Figures and widgets. They draw; every number comes from the layers below."""

from faultlib.views.notices import summary, verdict
from faultlib.views.results import accuracy_bars, accuracy_curves, confusion_matrices, embedding
from faultlib.views.signals import (
    amplitude_distributions,
    envelope_spectra,
    spectra,
    training_windows,
    waveforms,
)
from faultlib.views.twin import ball_loads, calibration_spectra, gate, mesh, mode_shapes
from faultlib.views.widget import Comparison, comparison

__all__ = [
    "Comparison",
    "accuracy_bars",
    "accuracy_curves",
    "amplitude_distributions",
    "ball_loads",
    "calibration_spectra",
    "comparison",
    "confusion_matrices",
    "embedding",
    "envelope_spectra",
    "gate",
    "mesh",
    "mode_shapes",
    "spectra",
    "summary",
    "training_windows",
    "verdict",
    "waveforms",
]
