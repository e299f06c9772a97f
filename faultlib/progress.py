"""Progress of long work, on standard error."""

import sys
from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")


def track(items: Iterable[Item], what: str, total: int | None = None) -> Iterable[Item]:
    """Yield `items`, showing a bar once the work has lasted two seconds."""
    return tqdm(items, desc=what, total=total, delay=2, mininterval=1, file=sys.stderr, ncols=90)


def announce(message: str) -> None:
    """Say what is happening now."""
    print(message, file=sys.stderr, flush=True)
