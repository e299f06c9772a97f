"""Other packages' classifiers, as comparisons. Each is an optional extra of the same name.

They are shown the recipe's representation of the labelled windows, and nothing unlabelled.
"""

import os
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.linear_model import RidgeClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from faultlib.data import Transfer, Windows
from faultlib.errors import InputError
from faultlib.learning.model import Model
from faultlib.learning.transfer.activations import represent
from faultlib.learning.transfer.parts import JUDGED_WINDOWS
from faultlib.learning.transfer.recipes import TransferRecipe


@dataclass(frozen=True)
class _Job:
    """Inputs are (windows, channels, length), and labels count from 0 with no gap."""

    inputs: np.ndarray
    labels: np.ndarray
    validation_inputs: np.ndarray
    validation_labels: np.ndarray
    test_inputs: np.ndarray
    recipe: TransferRecipe
    seconds: float
    cores: int
    folder: str


def _flat(inputs: np.ndarray) -> np.ndarray:
    return inputs.reshape(len(inputs), -1)


def _minirocket(job: _Job) -> np.ndarray:
    from aeon.transformations.collection.convolution_based import MiniRocket

    # aeon's MiniRocketClassifier, taken apart for the ridge's scores, which it rounds to 0 and 1.
    pipeline = make_pipeline(
        MiniRocket(random_state=0, n_jobs=job.cores),
        StandardScaler(with_mean=False),
        RidgeClassifierCV(alphas=np.logspace(-3, 3, 10)),
    )
    margins = pipeline.fit(job.inputs, job.labels).decision_function(job.test_inputs)
    return softmax(np.c_[-margins, margins] if margins.ndim == 1 else margins, axis=1)


def _autogluon(job: _Job) -> np.ndarray:
    from autogluon.tabular import TabularPredictor

    def table(inputs: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(_flat(inputs)).add_prefix("x")

    predictor = TabularPredictor(
        "label",
        # Left to guess, it takes a few labelled windows for a regression.
        problem_type="multiclass" if job.labels.max() > 1 else "binary",
        path=job.folder,
        verbosity=0,
        learner_kwargs={"label_count_threshold": 1},
    ).fit(
        table(job.inputs).assign(label=job.labels),
        table(job.validation_inputs).assign(label=job.validation_labels),
        time_limit=job.seconds,
        num_cpus=job.cores,
        # fastai would bring torchvision, and with it a torch of its own choosing.
        excluded_model_types=["FASTAI"],
    )
    return predictor.predict_proba(table(job.test_inputs)).sort_index(axis=1).to_numpy()


def _autokeras(job: _Job) -> np.ndarray:
    os.environ.setdefault("KERAS_BACKEND", "torch")
    import autokeras
    import keras

    # Its StructuredDataClassifier without the guessing of column types, over dense networks.
    inputs = autokeras.Input()
    hidden = autokeras.DenseBlock()(autokeras.Normalization()(inputs))
    model = autokeras.AutoModel(
        inputs, autokeras.ClassificationHead()(hidden), directory=job.folder, max_trials=150, seed=1
    )
    deadline = time.monotonic() + job.seconds

    class Deadline(keras.callbacks.Callback):
        """AutoKeras has no time limit: this makes the trial in hand the last."""

        def on_train_end(self, logs: Any = None) -> None:
            if time.monotonic() > deadline:
                model.tuner.oracle.max_trials = len(model.tuner.oracle.trials)

    model.fit(
        _flat(job.inputs),
        job.labels,
        validation_data=(_flat(job.validation_inputs), job.validation_labels),
        batch_size=job.recipe.batch_size,
        epochs=job.recipe.epochs,
        # With early stopping given, AutoKeras keeps its best trial and does not train it again.
        callbacks=[Deadline(), keras.callbacks.EarlyStopping(patience=10, min_delta=1e-4)],
        verbose=0,
    )
    chances = model.export_model().predict(_flat(job.test_inputs), verbose=0)
    return np.c_[1 - chances, chances] if chances.shape[1] == 1 else chances


RIVALS: dict[str, tuple[str, Callable[[_Job], np.ndarray]]] = {
    "autogluon": ("autogluon", _autogluon),
    "autokeras": ("autokeras", _autokeras),
    "minirocket": ("aeon", _minirocket),
}
TIMED_RIVALS = ("autogluon", "autokeras")


def check_installed(name: str) -> None:
    """Refuse, before any work, a rival whose package is missing."""
    if find_spec(RIVALS[name][0]) is None:
        raise InputError(
            f"method '{name}' needs the package {RIVALS[name][0]}. In faultlib's folder, run: "
            f'pip install ".[{name}]"'
        )


def rival_probabilities(
    name: str,
    transfer: Transfer,
    pretrained: Model,
    recipe: TransferRecipe,
    test: Windows,
    seconds: float,
    cores: int = 1,
) -> np.ndarray:
    """Fit a rival within about `seconds`, and give its class probabilities of the `test` windows.

    Of `pretrained` only the representation is used. With shared classes the source trains too.
    """
    check_installed(name)
    training, validation = [transfer.labelled], [transfer.validation]
    if transfer.keeps_head:
        training.append(transfer.source.training.thinned(recipe.windows))
        validation.append(transfer.source.validation.thinned(JUDGED_WINDOWS))

    def shown(parts: list[Windows | None]) -> tuple[np.ndarray, np.ndarray]:
        inputs = [represent(pretrained, part).cpu().numpy() for part in parts if part]
        return np.concatenate(inputs), np.concatenate([part.labels for part in parts if part])

    quiet = warnings.catch_warnings(action="ignore", category=UserWarning)
    with tempfile.TemporaryDirectory() as folder, quiet:
        job = _Job(
            *shown(training), *shown(validation), shown([test])[0], recipe, seconds, cores, folder
        )
        return RIVALS[name][1](job).astype(float)
