"""Files in Paderborn's documented layout. No original was at hand; the signals are made up."""

import struct
import zlib

import numpy as np
from scipy.io import savemat

from faultlib.data.paderborn import CLASSES

CHANNELS = "force phase_current_1 phase_current_2 speed temp_2_bearing_module torque vibration_1"


def vibration(bearing, length):
    """A tone that tells the bearing's class, in noise of its own."""
    kind = next(index for index, codes in enumerate(CLASSES.values()) if bearing in codes)
    noise = np.random.default_rng(zlib.crc32(bearing.encode())).normal(0, 0.5, length)
    return np.sin(2 * np.pi * (500 + 550 * kind) * np.arange(length) / 64_000) + noise


def write(folder, condition, bearing, number, length=2001, channels=CHANNELS):
    name = f"{condition}_{bearing}_{number}"
    fields = [(field, object) for field in ("Name", "Type", "Data", "Unit", "Raster")]
    rows = np.empty((1, len(channels.split())), fields)
    for index, channel in enumerate(channels.split()):
        count = length if "current" in channel else length // 16
        data = vibration(bearing, length) if channel == "vibration_1" else np.full(count, 7.0)
        rows[0, index] = (channel, 4, data[None], "", "HostService")
    times = {"Name": "", "Data": np.arange(length)[None] / 64_000}
    path = folder / bearing / f"{name}.mat"
    path.parent.mkdir(parents=True, exist_ok=True)
    savemat(path, {name: {"Info": {"Revision": 1}, "X": times, "Y": rows, "Description": {"a": 1}}})
    return path


def write_rar(path, files):
    """A RAR 4 archive of uncompressed members."""

    def block(kind, flags, body):
        header = struct.pack("<BHH", kind, flags, 7 + len(body)) + body
        return struct.pack("<H", zlib.crc32(header) & 0xFFFF) + header

    parts = [b"Rar!\x1a\x07\x00", block(0x73, 0, bytes(6))]
    for file in files:
        data, name = file.read_bytes(), f"{file.parent.name}\\{file.name}".encode()
        facts = (len(data), len(data), 2, zlib.crc32(data), 0x50210000, 20, 0x30, len(name), 0x20)
        parts += [block(0x74, 0x8000, struct.pack("<IIBIIBBHI", *facts) + name), data]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join([*parts, block(0x7B, 0x4000, b"")]))
    return path
