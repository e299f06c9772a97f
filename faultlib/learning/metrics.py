"""Scores of predictions, each from 0 to 1."""

import numpy as np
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
