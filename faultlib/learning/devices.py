"""Choosing the device, and making its arithmetic repeatable."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from faultlib.errors import InputError


def choose_device(name: str = "auto") -> torch.device:
    """`auto` is CUDA where torch can use it, else the CPU."""
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    usable = ["cpu", "cuda", *gpus] if torch.cuda.is_available() else ["cpu"]
    if name == "auto":
        return torch.device("cuda" if "cuda" in usable else "cpu")
    if name not in usable:
        raise InputError(f"torch cannot use device '{name}'. Choose: auto, {', '.join(usable)}.")
    return torch.device(name)


def describe(device: torch.device) -> str:
    """The device's name, for a report."""
    return torch.cuda.get_device_name(device) if device.type == "cuda" else "CPU"


@contextmanager
def exact(device: torch.device) -> Iterator[None]:
    """Deterministic convolutions. TF32 stays on, as in torch: without it cuDNN takes slow FFTs."""
    with (
        torch.cuda.device(device if device.type == "cuda" else -1),
        torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=True),
    ):
        yield


@contextmanager
def one_thread() -> Iterator[None]:
    """One thread each is fastest side by side, and gives one result however many run."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Repeatable work that leaves the caller's random state as it was."""
    with torch.random.fork_rng([device] if device.type == "cuda" else []), exact(device):
        torch.manual_seed(seed)
        yield
