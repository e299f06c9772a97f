"""Trainings side by side, each in a process of its own."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

import torch
from joblib import Parallel, cpu_count

# glibc otherwise returns every activation to the system, and faults it in again next step.
_ALLOCATOR = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**28)}


def worker_count(most: int, device: torch.device) -> int:
    """One for each core, up to `most`; one alone on a GPU."""
    return max(1, min(most, cpu_count())) if device.type == "cpu" else 1


def side_by_side(jobs: Iterable[Any], workers: int) -> Iterator[Any]:
    """The results of joblib's `delayed` jobs, in order."""
    added = _ALLOCATOR.keys() - os.environ.keys()
    os.environ.update({name: _ALLOCATOR[name] for name in added})
    try:
        yield from Parallel(workers, return_as="generator", batch_size=1)(jobs)
    finally:
        for name in added:
            del os.environ[name]
