"""What drives the structure: the balls' motion, the surfaces they roll on, and outside forces."""

import math

import numpy as np
from scipy import signal

from faultlib.machines import Rig

TABLE = 16_384
KNOT_RATE = 2000.0
_SLIP_SECONDS = 0.05
_WANDER_SECONDS = 0.01
_WAVINESS_ORDERS_PER_BALL = 4


def ball_angles(rig: Rig, rpm: float, seconds: float, random: np.random.Generator) -> np.ndarray:
    """(knots, balls) angles in rad, `KNOT_RATE` a second, with cage slip and pocket play."""
    bearing, contact = rig.bearing, rig.contact
    noise = random.standard_normal((math.ceil(seconds * KNOT_RATE) + 2, bearing.balls + 1))
    slip = contact.slip + contact.slip_jitter * _drift(noise[:, 0], _SLIP_SECONDS)
    advance = bearing.cage_order * math.tau * rpm / 60 * (1 - slip) / KNOT_RATE
    cage = np.cumsum(advance) - advance
    play = contact.pocket_play / (bearing.pitch_diameter / 2) if rpm else 0.0
    pockets = math.tau * np.arange(bearing.balls) / bearing.balls
    return cage[:, None] + pockets + play * _drift(noise[:, 1:], _WANDER_SECONDS)


def _drift(noise: np.ndarray, seconds: float) -> np.ndarray:
    """An Ornstein–Uhlenbeck process of unit variance that forgets in `seconds`."""
    memory = math.exp(-1 / (seconds * KNOT_RATE))
    return signal.lfilter([math.sqrt(1 - memory**2)], [1, -memory], noise, axis=0)


def surfaces(rig: Rig, random: np.random.Generator) -> np.ndarray:
    """Heights (m) over one turn: of the inner raceway, the outer one, and a ball's diameter.

    Waviness is the long waves of the raceways; roughness is all shorter ones,
    down to the length of the contact, which averages out the rest.
    """
    bearing, excitation = rig.bearing, rig.excitation
    orders = np.arange(TABLE // 2 + 1)
    last_wave = _WAVINESS_ORDERS_PER_BALL * bearing.balls
    rows = []
    for radius, step in (
        (bearing.inner_raceway, 1),
        (bearing.outer_raceway, 1),
        (bearing.ball_diameter / 2, 2),
    ):
        present = (orders >= 2) & (orders % step == 0)
        slope = present * np.exp(-((orders * bearing.ball_diameter / radius / 400) ** 2))
        slope /= np.maximum(orders, 1) ** excitation.surface_slope
        is_wave = orders <= last_wave * radius / (bearing.pitch_diameter / 2)
        amplitudes = excitation.roughness * _unit_rms(slope * ~is_wave)
        if step == 1:
            amplitudes += excitation.waviness * _unit_rms(slope * is_wave)
        rows.append(_periodic(amplitudes, random))
    return np.array(rows)


def forces(rig: Rig, rpm: float, random: np.random.Generator) -> np.ndarray:
    """Over one shaft turn: a steady 1, the unbalance in x and in y, and the rim's force, in N."""
    turn = math.tau * np.arange(TABLE) / TABLE + random.uniform(0, math.tau)
    unbalance = rig.excitation.unbalance * (math.tau * rpm / 60) ** 2
    amplitudes = np.zeros(TABLE // 2 + 1)
    for order, force in rig.excitation.harmonic_forces.items():
        amplitudes[order] = force
    rim = _periodic(amplitudes, random)
    return np.array([np.ones(TABLE), unbalance * np.sin(turn), -unbalance * np.cos(turn), rim])


def _unit_rms(amplitudes: np.ndarray) -> np.ndarray:
    return amplitudes / math.sqrt(np.sum(amplitudes**2) / 2)


def _periodic(amplitudes: np.ndarray, random: np.random.Generator) -> np.ndarray:
    phases = np.exp(1j * random.uniform(0, math.tau, len(amplitudes)))
    return np.fft.irfft(amplitudes * phases) * TABLE / 2
