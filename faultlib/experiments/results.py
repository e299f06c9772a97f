"""What a sweep gives: scores, predictions, curves and models, and their files."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.manifold import TSNE

from faultlib.data import Sources, Target
from faultlib.errors import InputError, suggest
from faultlib.experiments.results_base import BaseResults, swept_values, write_tables
from faultlib.experiments.tasks import Run, Task
from faultlib.learning import Model, plugins, score
from faultlib.learning.model import WEIGHTS
from faultlib.learning.trainer import model_card
from faultlib.storage import Arrays

_POINTS_PER_DOMAIN = 150


@dataclass(frozen=True)
class Outcome:
    """One finished run."""

    run: Run
    sources: Sources
    target: Target
    arrays: Arrays

    @property
    def method(self) -> str:
        """The method's name, as tables show it."""
        return plugins.short_name(self.run.method)

    @property
    def validation(self) -> tuple[float, float]:
        """Source validation accuracy and negated loss of the kept step: higher is better."""
        history = self.arrays["history"]
        return max(zip(history["validation_accuracy"], -history["validation_loss"], strict=True))

    @property
    def has_model(self) -> bool:
        """Whether the weights were kept."""
        return any(name.startswith(WEIGHTS) for name in self.arrays)

    def model(self) -> Model:
        """The trained model, on the CPU."""
        return Model.from_arrays(
            model_card(self.sources, self.run.method, self.run.recipe), self.arrays
        )


@dataclass(frozen=True)
class Results(BaseResults[Outcome]):
    """A domain generalization task's outcomes."""

    task: Task

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """The table of `metrics.csv`."""
        rows = []
        for outcome in self.outcomes:
            run, target = outcome.run, outcome.target
            rows.append(
                {
                    "task": self.task.name,
                    "method": outcome.method,
                    "recipe": run.recipe_name,
                    "sources": " + ".join(outcome.sources.names),
                    "protocol": self._protocol(run),
                    "test_origin": target.origin,
                    "window_seconds": run.recipe.window / self.task.rate,
                    "fold": " + ".join(target.names),
                    "seed": run.seed,
                    **score(target.windows.labels, outcome.arrays["probabilities"]),
                    "seconds": float(outcome.arrays["seconds"]),
                    "auxiliary": run.auxiliary,
                    "validation_accuracy": outcome.validation[0],
                    **swept_values(run.recipe, self.task.hyperparameters),
                }
            )
        return pd.DataFrame(rows)

    def _protocol(self, run: Run) -> str:
        only_twin = run.auxiliary == "simulated" and not self.task.measured
        return "simulation-only" if only_twin else "unseen-condition"

    def best(self, method: str | None = None) -> Outcome:
        """A method's kept run that is best on source validation; by default the first method's."""
        method = method or self.outcomes[0].method
        kept = [each for each in self.outcomes if each.method == method and each.has_model]
        if not kept:
            raise InputError(
                f"no run of '{method}'. {suggest(method, self.metrics.method.unique())}"
            )
        return max(kept, key=lambda outcome: outcome.validation)

    def embedding(self, method: str | None = None) -> pd.DataFrame:
        """A t-SNE map of the best model's features of validation and test windows."""
        outcome = self.best(method)
        sources, target, model = outcome.sources, outcome.target, outcome.model()
        tested = [f"{name} (target)" for name in target.names]
        features, frames = [], []
        for windows, names in ((sources.validation, sources.names), (target.windows, tested)):
            count = min(len(windows), _POINTS_PER_DOMAIN * len(names))
            rows = np.linspace(0, len(windows) - 1, count).astype(int)
            features.append(model.features(windows.array()[rows]))
            labels = np.array(sources.classes)[windows.labels[rows]]
            frames.append(
                pd.DataFrame({"class": labels, "domain": np.array(names)[windows.domains[rows]]})
            )
        points = np.vstack(features)
        tsne = TSNE(perplexity=min(30, (len(points) - 1) / 3), init="random", random_state=0)
        x, y = tsne.fit_transform(points).T
        return pd.concat(frames, ignore_index=True).assign(x=x, y=y)

    def save(self, folder: str | Path | None) -> None:
        """Write `model/` and the three tables. A folder that has a model is refused."""
        if not folder:
            return
        self.best().model().save(Path(folder, "model"))
        write_tables(folder, {n: getattr(self, n) for n in ("history", "predictions", "metrics")})
