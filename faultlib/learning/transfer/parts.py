"""Which of a transfer's windows train, and which judge."""

from dataclasses import replace

import numpy as np

from faultlib.data import UNLABELLED, Transfer, Windows
from faultlib.learning.transfer.recipes import TransferRecipe

JUDGED_WINDOWS = 192


def training_parts(transfer: Transfer, recipe: TransferRecipe, aligned: bool) -> dict[str, Windows]:
    """The domains of a batch: source, labelled target, unlabelled target, as far as they serve."""
    count = max(recipe.windows, len(transfer.unlabelled or ()))
    source: Windows | None = (thinned := transfer.source.training.thinned(count))
    if not transfer.keeps_head:
        # Under a new head the source's labels mean nothing: it serves the domain loss alone.
        masked = replace(thinned, labels=np.full(len(thinned), UNLABELLED))
        source = masked if aligned and recipe.align_source else None
    unlabelled = transfer.unlabelled if aligned else None
    parts = {"source": source, "labelled": transfer.labelled, "unlabelled": unlabelled}
    return {name: part for name, part in parts.items() if part}


def judged_parts(transfer: Transfer) -> dict[str, Windows]:
    """The first part's accuracy is the one that is reported."""
    source = transfer.source.validation.thinned(JUDGED_WINDOWS) if transfer.keeps_head else None
    free = transfer.unlabelled and transfer.unlabelled.thinned(JUDGED_WINDOWS)
    parts = {"validation": transfer.validation, "source validation": source, "label-free": free}
    return {name: part for name, part in parts.items() if part}
