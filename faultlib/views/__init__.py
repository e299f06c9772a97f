"""Figures and widgets. They draw; every number comes from the layers below."""

from faultlib.views.notices import guard_notes, summary, verdict
from faultlib.views.results import accuracy_bars, accuracy_curves, confusion_matrices, embedding
from faultlib.views.search import importances, network_change, pareto_front, search_history
from faultlib.views.signals import (
    amplitude_distributions,
    envelope_spectra,
    spectra,
    training_windows,
    waveforms,
)
from faultlib.views.transfer import f1_bars, time_bars, transfer_confusion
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
    "f1_bars",
    "gate",
    "guard_notes",
    "importances",
    "mesh",
    "mode_shapes",
    "network_change",
    "pareto_front",
    "search_history",
    "spectra",
    "summary",
    "time_bars",
    "training_windows",
    "transfer_confusion",
    "verdict",
    "waveforms",
]
