"""Two made-up machines whose states are tones in noise, small enough to search over."""

import numpy as np

from faultlib.data import Domain, split_by_condition
from faultlib.learning.transfer import get_transfer_recipe
from faultlib.signals import Recording

QUICK = get_transfer_recipe(
    "default",
    window=512,
    windows=128,
    batch_size=32,
    epochs=8,
    pretraining_steps=40,
    learning_rate=3e-3,
    **{
        "structure.bins": 8,
        "structure.convolutions": [
            {"channels": 16, "kernel": 5, "stride": 1, "pooled": True},
            {"channels": 16, "kernel": 3, "stride": 1, "pooled": True},
        ],
    },
    cost_cap=0.4,
)
SOURCE_TONES = {"healthy": 700, "inner": 2200, "outer": 3700}
TARGET_TONES = {"a": 900, "b": 2400, "c": 3900, "d": 5400}


def tones(frequencies, rate, seed, condition="", hum=0.0, seconds=1.0):
    """`hum` adds a tone at 2950 Hz that every state has: the shift between conditions."""
    random, times = np.random.default_rng(seed), np.arange(int(rate * seconds)) / rate
    common = hum * np.sin(2 * np.pi * 2950 * times)
    return [
        Recording(
            np.sin(2 * np.pi * frequency * times) + common + random.normal(0, 0.7, len(times)),
            rate,
            label=label,
            condition=condition,
        )
        for label, frequency in frequencies.items()
    ]


def source():
    return Domain("source", tones(SOURCE_TONES, 12_000, 0))


def target(frequencies=TARGET_TONES, rate=16_000):
    """Labelled when calm; unlabelled and tested with the hum."""
    recordings = tones(frequencies, rate, 1, "calm") + tones(frequencies, rate, 2, "hum", hum=1.0)
    return split_by_condition(recordings, ["hum"])


def accuracy(model, test):
    return np.mean(model.probabilities(test.windows.array()).argmax(1) == test.windows.labels)
