"""Judging an adapted model without any label of the target."""

import numpy as np
from scipy.special import softmax
from scipy.stats import entropy

_ONE_CLASS_SHARE = 0.9


def label_free_loss(logits: np.ndarray, recordings: np.ndarray) -> float:
    """0 where each recording gets one class for certain, and the classes are used evenly; nats.

    It is the prediction entropy of each recording's mean, which also asks its windows to agree.
    Entropy alone would reward one class for all, so half the divergence from an even use of the
    classes is added. With half, that still beats spreading one recording over every class.
    """
    _, owner, counts = np.unique(recordings, return_inverse=True, return_counts=True)
    means = np.zeros((len(counts), logits.shape[1]))
    np.add.at(means, owner, softmax(logits, axis=1) / counts[owner, None])
    unevenness = np.log(logits.shape[1]) - entropy(means.mean(0))
    return float(entropy(means, axis=1).mean() + unevenness / 2)


def collapse(adapted: dict[str, float], source: dict[str, float], classes: int) -> str:
    """Why a model adapted without labels must give way to the source model; empty if not."""
    if not np.isfinite(adapted["validation_loss"]):
        return "training diverged"
    if adapted["largest_class"] >= _ONE_CLASS_SHARE:
        return f"it gave {adapted['largest_class']:.0%} of the target's windows one class"
    if adapted["validation_accuracy"] < (source["validation_accuracy"] + 1 / classes) / 2:
        return f"its accuracy on the source fell to {adapted['validation_accuracy']:.0%}"
    if adapted["validation_loss"] > source["validation_loss"]:
        return "it scored worse than the source model on the label-free criterion"
    return ""
