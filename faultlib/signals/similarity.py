"""Cosine similarity of two signals, as waveforms (the paper's Eq. 5) and as spectra."""

import numpy as np
from scipy import signal

from faultlib.errors import InputError
from faultlib.signals.recording import Recording
from faultlib.signals.spectra import amplitude_spectrum

WINDOW = 1024
LAG_SECONDS = 1.0


def cosine(first: np.ndarray, second: np.ndarray) -> float:
    """The cosine of the angle between two vectors; 0 if either is all zeros."""
    scale = np.linalg.norm(first) * np.linalg.norm(second)
    return float(first @ second / scale) if scale else 0.0


def best_lag(window: np.ndarray, other: np.ndarray) -> tuple[int, float]:
    """Where in `other` the stretch most like `window` starts, and their cosine."""
    if len(other) < len(window):
        raise InputError("the signal to search is shorter than the window. Give a longer one.")
    window, other = window - window.mean(dtype=float), other - other.mean(dtype=float)
    running = np.concatenate([[0], np.cumsum(other**2)])
    energy = running[len(window) :] - running[: -len(window)]
    # The floor keeps rounding noise in a silent stretch from winning.
    floor = 1e-12 * running[-1] + np.finfo(float).tiny
    products = signal.correlate(other, window, mode="valid", method="fft")
    lag = int(np.argmax(products / np.sqrt(np.maximum(energy, floor))))
    stretch = other[lag : lag + len(window)]
    return lag, cosine(window, stretch - stretch.mean())


def waveform_cosine(reference: Recording, other: Recording) -> float:
    """Eq. 5 at the best lag within 1 s, averaged over up to 32 windows of 1024 samples."""
    _require_same_rate(reference, other)
    length = min(WINDOW, len(reference.samples))
    searched = other.samples[: round(LAG_SECONDS * other.rate) + length]
    count = min(32, len(reference.samples) // length)
    starts = np.linspace(0, len(reference.samples) - length, count).astype(int)
    return float(
        np.mean([best_lag(reference.samples[s : s + length], searched)[1] for s in starts])
    )


def spectrum_cosine(reference: Recording, other: Recording) -> float:
    """The cosine of the two amplitude spectra (Welch, 1024 samples)."""
    _require_same_rate(reference, other)
    segment = min(WINDOW, len(reference.samples), len(other.samples))
    return cosine(*(amplitude_spectrum(each, segment).amplitudes for each in (reference, other)))


def _require_same_rate(first: Recording, second: Recording) -> None:
    if first.rate != second.rate:
        raise InputError(f"the rates differ: {first.rate:g} and {second.rate:g} Hz. Resample one.")
