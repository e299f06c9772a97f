"""The one error that stands for a user's mistake."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A mistake in a file, key or argument. The message names the cause and the remedy."""


def suggest(name: str, known: Iterable[str]) -> str:
    """The remedy for an unknown name: its nearest match, or else the whole choice."""
    choices = list(known)
    nearest = get_close_matches(name, choices, n=1)
    return f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from: {', '.join(choices)}."
