"""The data of a transfer task: both machines' windows, for each fold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from faultlib.data import (
    Domain,
    Sources,
    Split,
    Target,
    Transfer,
    build_test,
    split_by_bearing,
    split_by_condition,
    split_within,
)
from faultlib.experiments.provenance import parameters, recording_facts
from faultlib.experiments.task_files import load_kind
from faultlib.experiments.transfer.machines import SIMULATED, load_machine
from faultlib.experiments.transfer.tasks import TransferRun, TransferTask
from faultlib.signals import Recording
from faultlib.storage import write_yaml


@dataclass(frozen=True)
class _Prepared:
    windows: dict[TransferRun, tuple[Transfer, Target]]
    facts: dict[str, dict[str, str]]


class TransferExperiment:
    """The recordings are read when first needed, and only their windows are kept."""

    def __init__(self, task: TransferTask) -> None:
        self.task = task

    @classmethod
    def load(cls, task: str | Path, settings: Mapping[str, Any] | None = None) -> Self:
        """From a task's name or file, with `settings` over it."""
        return cls(load_kind(TransferTask, task, settings))

    @property
    def stands_in(self) -> bool:
        """Whether a twin plays the target, so that every score is on simulated data."""
        return self.task.dataset in SIMULATED

    @property
    def windows(self) -> dict[TransferRun, tuple[Transfer, Target]]:
        """For each run, what it may train on, and its test."""
        return self._prepared.windows

    def window_counts(self) -> pd.DataFrame:
        """Windows by split and fold (rows) and by use (columns), for the first recipe."""
        rows: dict[tuple[str, str], dict[str, int]] = {}
        for run, (transfer, target) in self.windows.items():
            parts = {
                "labelled": transfer.labelled,
                "validation": transfer.validation,
                "unlabelled": transfer.unlabelled,
                "test": target.windows,
            }
            counts = {name: len(part or ()) for name, part in parts.items()}
            classes = len(np.unique(target.windows.labels))
            rows.setdefault((run.split, run.fold), counts | {"classes tested": classes})
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis(["split", "fold"])

    def save(self, folder: str | Path | None) -> None:
        """Write `parameters.yaml`. None writes nothing."""
        if folder:
            content = parameters(self.task, self.task.recipes(), self._prepared.facts)
            write_yaml(Path(folder, "parameters.yaml"), content)

    @cached_property
    def _prepared(self) -> _Prepared:
        task = self.task
        target = load_machine(task, task.dataset, task.conditions, by_type=task.labels == "none")
        source = Domain(task.source, load_machine(task, task.source, (), by_type=True))
        splits = {
            (kind, each.name): each for kind in task.split for each in self._folds(kind, target)
        }
        labels = task.labels if isinstance(task.labels, int) else None
        made: dict[object, tuple[Transfer, Target]] = {}
        sources: dict[object, Sources] = {}
        windows = {}
        for run in task.runs(list(splits)):
            recipe, split = run.recipe, splits[run.split, run.fold]
            cut = (recipe.preprocessing(source, split), recipe.validation_share)
            # Only a few labels are drawn by the seed.
            key = (cut, recipe.windows, run.split, run.fold, labels and run.seed)
            if key not in made:
                transfer = recipe.prepare(source, split, labels, run.seed)
                transfer = replace(transfer, source=sources.setdefault(cut, transfer.source))
                made[key] = transfer, build_test(split, transfer)
            windows[run] = made[key]
        facts = {
            f"{side}/{number}": recording_facts(each)
            for side, recordings in (("source", source.recordings), ("target", target))
            for number, each in enumerate(recordings)
        }
        return _Prepared(windows, facts)

    def _folds(self, kind: str, recordings: Sequence[Recording]) -> list[Split]:
        if kind == "within-recording":
            splits = [split_within(recordings)]
        elif kind == "unseen-bearing":
            splits = split_by_bearing(recordings)
        else:
            folds = self.task.folds or dict.fromkeys(each.condition for each in recordings)
            held = [[name.strip().upper() for name in fold.split("+")] for fold in folds]
            names = {each.condition.upper(): each.condition for each in recordings}
            splits = [
                split_by_condition(recordings, [names.get(n, n) for n in fold]) for fold in held
            ]
        return [each.without_labels() for each in splits] if self.task.labels == "none" else splits
