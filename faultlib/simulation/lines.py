"""The narrow lines of a healthy recording, and where each comes from."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from scipy import fft, ndimage, signal

from faultlib.machines import Bearing, Tone
from faultlib.signals import Recording, amplitude_spectrum

_PROMINENCE = 6.0
_LEAST_POWER_SHARE = 5e-4
_MOST_LINES = 60
_SHAFT_TOLERANCE_HZ = 0.25
_BEARING_TOLERANCE = 0.005
_NOTCH_HZ = 2.0


@dataclass(frozen=True)
class Lines:
    """`shaft` holds peak amplitudes by order of `rpm`, the speed as the lines themselves give it.

    `tones` are the lines that neither the shaft nor the bearing explains. Amplitudes are in m/s².
    """

    rpm: float
    shaft: dict[int, float]
    tones: tuple[Tone, ...]


def find_lines(recording: Recording, bearing: Bearing, rpm: float) -> Lines:
    """Sort the steady lines of a recording in m/s² into shaft harmonics and electrical tones."""
    spectrum = amplitude_spectrum(recording, round(recording.rate))
    heights = spectrum.amplitudes
    floor = np.maximum(
        _PROMINENCE * ndimage.median_filter(heights, 61),
        np.sqrt(2 * _LEAST_POWER_SHARE) * recording.samples.std(),
    )
    peaks, _ = signal.find_peaks(heights, height=floor, distance=3)
    peaks = peaks[np.argsort(-heights[peaks])[:_MOST_LINES]]

    taper = signal.get_window("hann", len(recording.samples))
    size = fft.next_fast_len(8 * len(taper), real=True)
    fine = np.abs(fft.rfft(taper * (recording.samples - recording.samples.mean()), size))
    grid = fft.rfftfreq(size, 1 / recording.rate)
    near = (np.flatnonzero(np.abs(grid - rough) <= 1) for rough in spectrum.frequencies[peaks])
    frequencies = np.sort([grid[bins[fine[bins].argmax()]] for bins in near])
    amplitudes = line_amplitudes(recording, frequencies)

    shaft_rate = _shaft_rate(frequencies, rpm / 60)
    orders = bearing.orders()
    multiples = np.arange(1, 7)[:, None]
    of_bearing = shaft_rate * np.hstack(
        [multiples * orders["BPFO"], multiples * orders["BPFI"] + [-1, 0, 1]]
    )
    shaft, tones = {}, []
    for frequency, amplitude in zip(frequencies.tolist(), amplitudes.tolist(), strict=True):
        order = round(frequency / shaft_rate)
        if 1 <= order <= 500 and abs(frequency - order * shaft_rate) < _SHAFT_TOLERANCE_HZ:
            shaft[order] = amplitude
        elif np.abs(frequency / of_bearing - 1).min() > _BEARING_TOLERANCE:
            tones.append(Tone(frequency=frequency, amplitude=amplitude))
    return Lines(60 * shaft_rate, shaft, tuple(tones))


def line_amplitudes(recording: Recording, frequencies: Iterable[float]) -> np.ndarray:
    """The peak amplitude of a sine with the power that lies within 2 Hz of each frequency."""
    grid, density = signal.periodogram(recording.samples.astype(float), recording.rate, "hann")
    powers = [density[np.abs(grid - each) <= _NOTCH_HZ].sum() * grid[1] for each in frequencies]
    return np.sqrt(2 * np.array(powers))


def without_lines(recording: Recording, frequencies: Iterable[float]) -> Recording:
    """The recording with all within 2 Hz of each frequency taken out."""
    spectrum = fft.rfft(recording.samples)
    grid = fft.rfftfreq(len(recording.samples), 1 / recording.rate)
    for frequency in frequencies:
        spectrum[np.abs(grid - frequency) <= _NOTCH_HZ] = 0
    return replace(recording, samples=fft.irfft(spectrum, len(recording.samples)))


def _shaft_rate(frequencies: np.ndarray, nominal: float) -> float:
    """The rate within 1% of `nominal` that most lines are multiples of, if more than chance."""
    candidates = nominal * np.linspace(0.99, 1.01, 4001)[:, None]
    misses = np.abs(frequencies - np.round(frequencies / candidates) * candidates)
    matches = np.maximum(1 - (misses / _SHAFT_TOLERANCE_HZ) ** 2, 0).sum(1)
    return float(candidates[matches.argmax(), 0]) if matches.max() >= 6 else nominal
