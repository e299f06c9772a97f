"""Recordings, and the signal processing that every other layer shares."""

from faultlib.signals.filters import low_pass, resample
from faultlib.signals.recording import Origin, Recording
from faultlib.signals.similarity import best_lag, cosine, spectrum_cosine, waveform_cosine
from faultlib.signals.spectra import Spectrum, amplitude_spectrum, envelope, envelope_spectrum

__all__ = [
    "Origin",
    "Recording",
    "Spectrum",
    "amplitude_spectrum",
    "best_lag",
    "cosine",
    "envelope",
    "envelope_spectrum",
    "low_pass",
    "resample",
    "spectrum_cosine",
    "waveform_cosine",
]
