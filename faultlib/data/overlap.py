"""Refusing recordings that share samples, in time that grows with their total length only."""

from collections.abc import Sequence

import numpy as np

from faultlib.errors import InputError
from faultlib.signals import Recording

_FINGERPRINT = 256
_HASHED, _TABLE_BITS = 8, 24


def refuse_overlap(training: Sequence[Recording], test: Sequence[Recording]) -> None:
    """Of two overlapping stretches of one signal, one begins inside the other."""
    pair = _begins_inside(training, test) or _begins_inside(test, training)[::-1]
    if pair:
        raise InputError(
            f"{pair[0].name} (for training) and {pair[1].name} (for the test) share samples. "
            "Remove one of them."
        )


def _hashes(samples: np.ndarray) -> np.ndarray:
    """A hash of the few samples that start at each place."""
    bits = np.ascontiguousarray(samples).view(np.uint32)
    mixed = np.zeros(max(0, len(bits) - _HASHED + 1), np.uint32)
    for offset in range(_HASHED):
        mixed ^= mixed >> 15
        mixed += bits[offset : offset + len(mixed)]
        mixed *= np.uint32(0x9E3779B1)
    return mixed >> (32 - _TABLE_BITS)


def _begins_inside(
    firsts: Sequence[Recording], seconds: Sequence[Recording]
) -> tuple[Recording, ...]:
    heads, table = {}, np.zeros(2**_TABLE_BITS, bool)
    for first in firsts:
        # Leading silence would match any silence, so the head starts just before the first change.
        start = int(np.argmax(first.samples != first.samples[0])) - 1
        head = first.samples[start : start + _FINGERPRINT]
        if start >= 0 and len(head) >= _HASHED:
            heads[head.tobytes()] = first
            table[_hashes(head)[0]] = True
    lengths = {len(head) // np.float32().itemsize for head in heads}
    for second in seconds if heads else ():
        for place in np.flatnonzero(table[_hashes(second.samples)]):
            for length in lengths:
                if found := heads.get(second.samples[place : place + length].tobytes()):
                    return found, second
    return ()
