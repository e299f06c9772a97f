"""Scores of predictions, each from 0 to 1."""

import numpy as np
from scipy.special import log_softmax
from sklearn.metrics import precision_recall_fscore_support, roc_auc_score

SCORES = ("accuracy", "balanced_accuracy", "precision", "recall", "macro_f1", "auroc")


def score(labels: np.ndarray, probabilities: np.ndarray) -> dict[str, float]:
    """Accuracy, and macro averages over the classes in `labels`. AUROC is one against the rest."""
    predicted, present = probabilities.argmax(1), np.unique(labels)
    precision, recall, f1, _ = precision_recall_fscore_support(
        labels, predicted, labels=present, average="macro", zero_division=0
    )
    auroc = np.nan
    if len(present) > 1:
        auroc = np.mean([roc_auc_score(labels == each, probabilities[:, each]) for each in present])
    values = (np.mean(predicted == labels), recall, precision, recall, f1, auroc)
    return dict(zip(SCORES, map(float, values), strict=True))


def class_balance(labels: np.ndarray) -> np.ndarray:
    """Weights that sum to 1, with an equal share for each class present."""
    _, classes, counts = np.unique(labels, return_inverse=True, return_counts=True)
    weights = 1 / counts[classes]
    return weights / weights.sum()


def labelled_scores(logits: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    """Class-balanced cross-entropy and accuracy."""
    weights = class_balance(labels)
    losses = -log_softmax(logits, axis=1)[np.arange(len(labels)), labels]
    return float(weights @ losses), round(float(weights @ (logits.argmax(1) == labels)), 9)
