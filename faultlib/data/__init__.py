"""Readers, windows, and leak-free domains."""

from faultlib.data.cwru import find_cwru, load_cwru, read_cwru
from faultlib.data.domains import (
    Domain,
    Sources,
    Target,
    build_domains,
    build_sources,
    window_counts,
)
from faultlib.data.export import write_recording
from faultlib.data.public import load_public
from faultlib.data.windows import Preprocessing, Windows

__all__ = [
    "Domain",
    "Preprocessing",
    "Sources",
    "Target",
    "Windows",
    "build_domains",
    "build_sources",
    "find_cwru",
    "load_cwru",
    "load_public",
    "read_cwru",
    "window_counts",
    "write_recording",
]
