"""Model updating: fit a rig's physical parameters to one healthy recording."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from operator import attrgetter

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import signal
from scipy.optimize import least_squares
from scipy.stats import qmc
from threadpoolctl import threadpool_limits

from faultlib.errors import InputError
from faultlib.machines import HEALTHY, Rig
from faultlib.machines.units import ACCELERATION
from faultlib.progress import track
from faultlib.signals import Recording, amplitude_spectrum, resample
from faultlib.simulation.bodies import CODE
from faultlib.simulation.lines import Lines, find_lines, line_amplitudes, without_lines
from faultlib.simulation.twin import NOISE_BAND, Twin
from faultlib.simulation.validation import Validation, validate
from faultlib.storage import Arrays, cached, digest

Bounds = Mapping[str, tuple[float, float]]
LEAST_SECONDS = 2.0
_MOST_SECONDS = 20.0
_TRIAL_SECONDS = 0.6
_STARTS = 3


@dataclass(frozen=True)
class Calibration:
    """The fitted `rig`, its `parameters` before and after, and how each twin validates."""

    rig: Rig = field(repr=False)
    parameters: pd.DataFrame
    before: Validation = field(repr=False)
    after: Validation = field(repr=False)


def default_bounds(rig: Rig, healthy: Recording) -> dict[str, tuple[float, float]]:
    """What is fitted to a recording in m/s², and within what range."""
    # White noise cannot exceed the quiet end of the spectrum, so it cannot stand in for modes.
    _, density = signal.welch(healthy.samples, healthy.rate, nperseg=1024)
    noise = math.sqrt(np.percentile(density[: int(0.9 * len(density))], 5) * NOISE_BAND)
    housing, shaft = rig.housing.support_stiffness, rig.shaft.support_stiffness
    bounds = {
        "housing.support_stiffness": (housing / 30, housing * 30),
        "housing.stiffness_factor": (0.7, 2.0),
        "housing.support_damping": (0.01, 0.4),
        "shaft.support_stiffness": (shaft / 10, shaft * 10),
        "shaft.stiffness_factor": (0.7, 2.0),
        "damping": (0.0015, 0.1),
        "contact.damping_time": (2.5e-6, 2.5e-5),
        "excitation.waviness": (3e-9, 1e-6),
        "excitation.roughness": (3e-10, 1e-7),
        "excitation.surface_slope": (0.8, 3.0),
        "sensor.noise": (noise / 30, noise),
    }
    return bounds | ({"load": (rig.load / 3, rig.load * 3)} if rig.load else {})


def calibrate(
    rig: Rig,
    healthy: Recording,
    *,
    rate: float = 12_000.0,
    evaluations: int = 1000,
    bounds: Bounds | None = None,
) -> Calibration:
    """Fit `rig` to the first half of `healthy`, at `rate` Hz, and validate on the second half.

    `evaluations` is about how many simulations the fit may run. `bounds` replaces the default
    choice of parameters: a positive range for each dotted rig key. Results are cached.
    """
    if healthy.label not in ("", HEALTHY):
        raise InputError(f"{healthy.name} is labelled '{healthy.label}'. Calibrate on a healthy one.")
    if healthy.rpm is None or healthy.unit not in ACCELERATION:
        raise InputError(f"{healthy.name} needs its rpm, and its unit: {' or '.join(ACCELERATION)}.")
    if healthy.seconds < LEAST_SECONDS or np.ptp(healthy.samples) == 0:
        raise InputError(f"{healthy.name} is flat or under {LEAST_SECONDS:g} s. Record more.")
    rate = min(rate, healthy.rate)
    halves = healthy.between(0, _MOST_SECONDS).to("m/s^2").split(0.5)
    seen, unseen = (resample(half, rate) for half in halves)
    lines = find_lines(seen, rig.bearing, healthy.rpm)
    seen, unseen = (replace(half, rpm=lines.rpm) for half in (seen, unseen))

    bounds = dict(default_bounds(rig, seen) if bounds is None else bounds)
    for key, (low, high) in bounds.items():
        if not 0 < low < high:
            raise InputError(f"the bounds of '{key}' must be positive and rising.")
        rig.changed({key: low}).changed({key: high})

    def fit() -> Arrays:
        Twin(rig, rate).simulate(seconds=0.01)  # Builds and compiles once, before the threads.
        bare = rig.changed({"sensor.tones": (), "excitation.harmonic_forces": {}})
        fitted = _fit_broadband(bare, seen, lines, bounds, evaluations)
        forces = _harmonic_forces(Twin(fitted, rate), lines)
        fitted = fitted.changed({"sensor.tones": lines.tones, "excitation.harmonic_forces": forces})
        return {"rig": np.array(fitted.model_dump_json())}

    key = digest(CODE, rig.model_dump_json(), seen.digest, lines, bounds, evaluations)
    fitted = Rig.model_validate_json(cached("calibrations", key, fit)["rig"].item())
    rows = {
        key: (attrgetter(key)(rig), attrgetter(key)(fitted), *span) for key, span in bounds.items()
    }
    parameters = pd.DataFrame.from_dict(rows, "index", columns=["before", "after", "low", "high"])
    before, after = (
        validate(Twin(each, rate), seen, unseen.to(rig.sensor.unit)) for each in (rig, fitted)
    )
    return Calibration(fitted, parameters, before, after)


def _fit_broadband(
    rig: Rig, seen: Recording, lines: Lines, bounds: Bounds, evaluations: int
) -> Rig:
    """Screen the bounds, then descend from the best few points. Lines are kept out of the fit,
    or it would invent resonances for them."""
    low, high = np.log(np.array(list(bounds.values()))).T
    frequencies = [tone.frequency for tone in lines.tones]
    frequencies += [order * lines.rpm / 60 for order in lines.shaft]
    target = _signature(without_lines(seen, frequencies))

    def rig_at(point: np.ndarray) -> Rig:
        values = np.clip(np.exp(low + point * (high - low)), *np.array(list(bounds.values())).T)
        return rig.changed(dict(zip(bounds, values.tolist(), strict=True)))

    given = np.log(np.maximum([attrgetter(key)(rig) for key in bounds], 1e-300))
    prior = np.clip((given - low) / (high - low), 0.02, 0.98)

    def misfit(point: np.ndarray) -> np.ndarray:
        # One seed throughout makes the misfit smooth in the parameters.
        trial = Twin(rig_at(point), seen.rate).simulate(rpm=lines.rpm, seconds=_TRIAL_SECONDS)
        difference = _signature(without_lines(trial.to(seen.unit), frequencies)) - target
        # A weak pull holds what the recording cannot tell near the given value.
        return np.concatenate([difference, 0.02 * (point - prior)])

    screened = max(evaluations // 3, _STARTS)
    points = np.vstack([prior, qmc.LatinHypercube(len(bounds), seed=0).random(screened)])
    iterations = max(2, (evaluations - screened) // (_STARTS * (len(bounds) + 1)))
    with threadpool_limits(1), Parallel(n_jobs=-1, prefer="threads") as parallel:

        def misfits(batch: np.ndarray) -> np.ndarray:
            return np.array(parallel(delayed(misfit)(point) for point in batch))

        def slopes(point: np.ndarray) -> np.ndarray:
            steps = np.where(point < 0.5, 0.01, -0.01)
            values = misfits(np.vstack([point, point + np.diag(steps)]))
            return (values[1:] - values[0]).T / steps

        batches = track(np.array_split(points, math.ceil(len(points) / 32)), "Calibrating: search")
        screen = np.vstack([misfits(batch) for batch in batches])
        # The level is easy to mend, so starts are ranked by the spectrum's shape alone.
        costs = np.square(screen[:, : len(target) - 1]).sum(1)
        fits = [
            least_squares(misfit, start, slopes, (0, 1), max_nfev=iterations, ftol=1e-3)
            for start in track(points[np.argsort(costs)[:_STARTS]], "Calibrating: descent")
        ]
    return rig_at(min(fits, key=attrgetter("cost")).x)


def _signature(recording: Recording) -> np.ndarray:
    """Unit vectors, whose squared distance is 2 (1 − cosine), and the level that cosines ignore.

    One is of the amplitudes and one of their roots, which gives the quiet bands a say.
    """
    spectrum = amplitude_spectrum(recording)
    amplitudes = spectrum.amplitudes[spectrum.frequencies < 0.45 * recording.rate]
    level, roots = np.linalg.norm(amplitudes), np.sqrt(amplitudes)
    return np.concatenate([amplitudes / level, roots / np.linalg.norm(roots), [np.log(level) / 2]])


def _harmonic_forces(twin: Twin, lines: Lines) -> dict[int, float]:
    """The forces (N) that bring the twin's shaft harmonics up to the recording's."""
    frequencies = [order * lines.rpm / 60 for order in lines.shaft]
    probe = twin.rig.changed({"excitation.harmonic_forces": dict.fromkeys(lines.shaft, 1.0)})
    plain, forced = (
        each.simulate(rpm=lines.rpm, seconds=2).to("m/s^2") for each in (twin, Twin(probe, twin.rate))
    )
    per_newton = line_amplitudes(replace(plain, samples=forced.samples - plain.samples), frequencies)
    lacking = np.square(list(lines.shaft.values())) - line_amplitudes(plain, frequencies) ** 2
    return {
        order: float(np.sqrt(power) / gain)
        for order, power, gain in zip(lines.shaft, lacking, per_newton, strict=True)
        # A line that only a force beyond the whole load could explain is not this source's.
        if 0 < power < (gain * max(twin.rig.load, 100)) ** 2
    }
