"""The methods behind scikit-learn's `fit` and `predict`."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from faultlib.data import Preprocessing, Sources, Windows
from faultlib.errors import InputError
from faultlib.learning.recipes import get_recipe
from faultlib.learning.trainer import train


class FaultClassifier(ClassifierMixin, BaseEstimator):
    """Classifies windows of vibration: rows of `X`, sampled at `rate` Hz and used as they are.

    `hyperparameters` change the recipe. The last rows of each class in each domain validate, so
    give rows in time order. After `fit`, `model_` can be saved and `history_` plotted.
    """

    def __init__(
        self,
        method: str = "proposed",
        recipe: str = "default",
        hyperparameters: dict[str, Any] | None = None,
        rate: float = 12_000.0,
        random_state: int = 0,
        device: str = "auto",
    ) -> None:
        self.method = method
        self.recipe = recipe
        self.hyperparameters = hyperparameters
        self.rate = rate
        self.random_state = random_state
        self.device = device

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        domains: ArrayLike | None = None,
        simulated: ArrayLike = (),
    ) -> Self:
        """`domains` names each row's source domain; `simulated` lists those that are simulated."""
        windows, targets = validate_data(self, X, y, dtype=np.float32, order="C")
        check_classification_targets(targets)
        self.classes_, labels = np.unique(targets, return_inverse=True)
        given = np.asarray(["source"] * len(labels) if domains is None else domains).astype(str)
        if given.shape != labels.shape:
            raise InputError(f"domains has shape {given.shape}. Give one name for each row of X.")
        names = tuple(dict.fromkeys(given.tolist()))
        marked = set(np.atleast_1d(simulated).astype(str).tolist())
        if unknown := marked - set(names):
            raise InputError(f"simulated names {sorted(unknown)}, which are not in domains.")
        indices = np.array([names.index(name) for name in given])

        length = windows.shape[1]
        recipe = get_recipe(self.recipe, **(self.hyperparameters or {}) | {"window": length})
        held = np.zeros(len(labels), dtype=bool)
        groups = indices * len(self.classes_) + labels
        for group in np.unique(groups):
            rows = np.flatnonzero(groups == group)
            if len(rows) < 2:
                raise InputError(
                    f"class '{targets[rows[0]]}' has one row in domain '{given[rows[0]]}'. Give at "
                    "least two: one trains and one validates."
                )
            held[rows[-max(1, round(recipe.validation_share * len(rows))) :]] = True
        training, validation = (
            Windows.cut(windows[rows], labels[rows], indices[rows], length, length)
            for rows in (~held, held)
        )
        sources = Sources(
            training,
            validation,
            tuple(map(str, self.classes_)),
            names,
            tuple("simulated" if name in marked else "measured" for name in names),
            Preprocessing(rate=self.rate, window=length, band_limit=None),
        )
        trained = train(sources, self.method, recipe, seed=self.random_state, device=self.device)
        self.model_, self.history_ = trained.model, trained.history
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Class probabilities, in the order of `classes_`."""
        check_is_fitted(self)
        return self.model_.probabilities(validate_data(self, X, dtype=np.float32, reset=False))

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The likeliest class of each row."""
        best = self.predict_proba(X).argmax(1)
        return self.classes_[best]
