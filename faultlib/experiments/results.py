"""What a sweep gives: scores, predictions, curves and models, and their files."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from sklearn.manifold import TSNE
from sklearn.metrics import confusion_matrix

from faultlib.data import Sources, Target
from faultlib.errors import InputError, suggest
from faultlib.experiments.tasks import Run, Task
from faultlib.learning import Model, plugins, score
from faultlib.learning.trainer import model_card
from faultlib.storage import Arrays, write_text

WEIGHTS = "weights/"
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
    def weights(self) -> dict[str, torch.Tensor]:
        """The model's weights; empty where they were not kept."""
        kept = (name for name in self.arrays if name.startswith(WEIGHTS))
        return {name.removeprefix(WEIGHTS): torch.tensor(self.arrays[name]) for name in kept}

    def model(self) -> Model:
        """The trained model, on the CPU."""
        model = Model(model_card(self.sources, self.run.method, self.run.recipe))
        model.load_state_dict(self.weights)
        return model


@dataclass(frozen=True)
class Results:
    """A task's outcomes. `metrics` has a row for each, in the same order."""

    task: Task
    outcomes: Sequence[Outcome]

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """The table of `metrics.csv`."""
        rows = []
        for outcome in self.outcomes:
            run, target = outcome.run, outcome.target
            changed = {key: getattr(run.recipe, key) for key in self.task.hyperparameters}
            for kind in changed.keys() & set(plugins.MODEL_KINDS):
                changed[kind] = plugins.short_name(changed[kind])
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
                    **changed,
                }
            )
        return pd.DataFrame(rows)

    def _protocol(self, run: Run) -> str:
        only_twin = run.auxiliary == "simulated" and not self.task.measured
        return "simulation-only" if only_twin else "unseen-condition"

    @property
    def history(self) -> pd.DataFrame:
        """Source validation scores by run (the row of `metrics`) and step."""
        frames = {row: pd.DataFrame(o.arrays["history"]) for row, o in enumerate(self.outcomes)}
        return pd.concat(frames, names=["run"]).reset_index("run").reset_index(drop=True)

    @property
    def predictions(self) -> pd.DataFrame:
        """Each run's class probabilities for each test window."""
        frames = []
        for row, outcome in enumerate(self.outcomes):
            target, probabilities = outcome.target, outcome.arrays["probabilities"]
            classes = np.array(target.classes)
            columns = {
                "run": row,
                "domain": np.array(target.names)[target.windows.domains],
                "window": np.arange(len(probabilities)),
                "label": classes[target.windows.labels],
                "predicted": classes[probabilities.argmax(1)],
            }
            chances = dict(zip((f"p_{c}" for c in classes), probabilities.T.round(5), strict=True))
            frames.append(pd.DataFrame(columns | chances))
        return pd.concat(frames, ignore_index=True)

    def best(self, method: str | None = None) -> Outcome:
        """A method's kept run that is best on source validation; by default the first method's."""
        method = method or self.outcomes[0].method
        kept = [each for each in self.outcomes if each.method == method and each.weights]
        if not kept:
            raise InputError(
                f"no run of '{method}'. {suggest(method, self.metrics.method.unique())}"
            )
        return max(kept, key=lambda outcome: outcome.validation)

    def confusion(self, rows: Sequence[int]) -> pd.DataFrame:
        """Over some runs, the share of each true class (row) given to each class (column)."""
        chosen = [self.outcomes[row] for row in rows]
        classes = chosen[0].target.classes
        shares = confusion_matrix(
            np.concatenate([outcome.target.windows.labels for outcome in chosen]),
            np.concatenate([outcome.arrays["probabilities"].argmax(1) for outcome in chosen]),
            labels=range(len(classes)),
            normalize="true",
        )
        return pd.DataFrame(shares, classes, classes)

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
        for name in ("history", "predictions", "metrics"):
            write_text(Path(folder, f"{name}.csv"), _csv(getattr(self, name)))


def _csv(table: pd.DataFrame) -> str:
    """CSV in which no text can be taken for a spreadsheet formula."""
    texts = table.select_dtypes(exclude=["number", "bool"])
    safe = {name: texts[name].str.replace(r"^([=+\-@])", r"'\1", regex=True) for name in texts}
    return table.assign(**safe).to_csv(index=False, lineterminator="\n")
