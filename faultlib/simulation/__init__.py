"""The finite-element twin: meshes, modes, contact dynamics and calibration."""

from faultlib.simulation.calibration import Calibration, calibrate
from faultlib.simulation.twin import Resolution, Shape, Trace, Twin
from faultlib.simulation.validation import Validation, validate

__all__ = [
    "Calibration",
    "Resolution",
    "Shape",
    "Trace",
    "Twin",
    "Validation",
    "calibrate",
    "validate",
]
