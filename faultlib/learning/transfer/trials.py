"""One worker's part of a search: it asks for trials, trains them, and tells how they did."""

import math
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import optuna
from filelock import FileLock
from optuna.exceptions import ExperimentalWarning, UpdateFinishedTrialError
from optuna.trial import FrozenTrial, TrialState

from faultlib.learning.devices import one_thread
from faultlib.learning.transfer.adaptation import Adaptation, Scores
from faultlib.learning.transfer.problem import Problem, cost_of
from faultlib.learning.transfer.pruning import LeaderPruner
from faultlib.learning.transfer.space import neighbour
from faultlib.learning.transfer.studies import open_storage
from faultlib.progress import announce
from faultlib.storage import stored

# Eq. 18; Eq. 24; and accuracy against cost.
OBJECTIVES: dict[str, dict[str, Literal["minimize", "maximize"]]] = {
    "loss": {"objective": "minimize"},
    "scores": dict.fromkeys(("precision", "recall", "macro_f1", "validation_accuracy"), "maximize"),
    "accuracy_cost": {"validation_accuracy": "maximize", "cost": "minimize"},
}
STARTED = (TrialState.RUNNING, TrialState.COMPLETE, TrialState.PRUNED, TrialState.FAIL)
_SECONDS_BETWEEN_NEWS = 20
_TRIALS_WITHOUT_HOPE = 20


@contextmanager
def quiet_optuna() -> Iterator[None]:
    """Without Optuna's line for each trial, and its notes on features that it may yet change."""
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore", category=ExperimentalWarning):
            yield
    finally:
        optuna.logging.set_verbosity(verbosity)


@dataclass(frozen=True)
class Budget:
    """When to stop: after `trials` in all, `seconds` in all, or at an objective of `goal`.

    `began` is the clock time at which the search would have begun, had it never paused.
    """

    trials: float
    seconds: float
    goal: float
    began: float

    @property
    def spent(self) -> float:
        """Seconds so far."""
        return time.time() - self.began

    def is_spent(self, trials: int, best: float) -> bool:
        """After so many trials, with this best objective. Time waits a while for a first model."""
        settled = math.isfinite(best) or trials >= _TRIALS_WITHOUT_HOPE
        return trials >= self.trials or (
            settled and (self.spent > self.seconds or best <= self.goal)
        )


def work(
    problem: Problem, storage: str, name: str, budget: Budget, unfinished: Sequence[int], lock: Path
) -> None:
    """Finish the `unfinished` trials under their own numbers, then take new ones."""
    with quiet_optuna(), one_thread():
        backend = open_storage(storage)
        study = optuna.load_study(study_name=name, storage=backend, pruner=LeaderPruner())
        study_id, adaptation = backend.get_study_id_from_name(name), problem.adaptation()
        waiting, told = list(unfinished), time.monotonic()
        while True:
            with FileLock(lock):
                started = study.get_trials(deepcopy=False, states=STARTED)
                complete = (each for each in started if each.state == TrialState.COMPLETE)
                leader = min(complete, key=lambda each: each.user_attrs["objective"], default=None)
                best = leader.user_attrs["objective"] if leader else math.inf
                if not waiting and budget.is_spent(len(started), best):
                    return
                number = waiting[0] if waiting else len(started)
                # Seeded by its number, a trial is the same whether or not the search was resumed.
                seed = (problem.seed * 100_003 + number) % 2**32
                study.sampler = optuna.samplers.TPESampler(seed=seed, multivariate=True, group=True)
                if waiting:
                    key = backend.get_trial_id_from_study_id_trial_number(study_id, waiting.pop(0))
                    trial = optuna.Trial(study, key)
                else:
                    # TPE ranges widely in so large a space, so every other trial stays near.
                    trial = _ask(study, leader if number % 2 else None, seed)
            # A worker that outlived a killed search may have finished this trial meanwhile.
            with suppress(UpdateFinishedTrialError):
                _try(problem, adaptation, trial, leader)
            study.set_user_attr("seconds", budget.spent)
            if time.monotonic() - told > _SECONDS_BETWEEN_NEWS:
                told = time.monotonic()
                total = f" of {budget.trials:.0f}" if math.isfinite(budget.trials) else ""
                announce(f"{name.rpartition('/')[0]}: trial {number + 1}{total}, best {best:.4f}")


def _ask(study: optuna.Study, near: FrozenTrial | None, seed: int) -> optuna.Trial:
    """The next starting trial while there is one; then a neighbour of `near`, or TPE's choice."""
    if near and not study.get_trials(deepcopy=False, states=[TrialState.WAITING]):
        study.enqueue_trial(neighbour(near.params, np.random.default_rng(seed)))
    return study.ask()


def _try(
    problem: Problem, adaptation: Adaptation, trial: optuna.Trial, leader: FrozenTrial | None
) -> None:
    record = leader.user_attrs["objective"] if leader else math.inf
    study, began = trial.study, time.perf_counter()
    recipe, structure = problem.space.suggest(trial)
    cost = cost_of(structure, adaptation)
    facts: dict[str, object] = {"structure": str(structure or recipe.network), "cost": cost}
    reported = study.get_trials(deepcopy=False)[trial.number].last_step or 0

    def stop(epoch: int, best: Scores) -> bool:
        # Trials meet at equal shares of their schedules: by epochs, short ones would always lead.
        before, tenths = (10 * done // recipe.epochs for done in (epoch - 1, epoch))
        # Optuna prunes on one objective only.
        if recipe.objective == "loss" and max(before, reported) < tenths < 10:
            trial.report(problem.objective(best, cost), tenths)
            if trial.should_prune():
                facts["pruned"] = "behind the others"
        return "pruned" in facts

    if cost > recipe.cost_cap:
        facts["pruned"] = "over the cost cap"
    elif recipe.objective == "loss" and recipe.complexity_weight * cost > record:
        # No loss is negative, so even a perfect fit would lose by Eq. 18.
        facts["pruned"] = "too costly to win"
    else:
        adapted = adaptation.run(recipe, structure, stop)
        if math.isfinite(adapted.validation["validation_loss"]):
            facts |= adapted.validation | {"objective": problem.objective(adapted.validation, cost)}
        else:
            facts["pruned"] = "diverged"
        facts["epochs_trained"] = len(adapted.history)
    for key, value in (facts | {"seconds": time.perf_counter() - began}).items():
        trial.set_user_attr(key, value)
    if "pruned" in facts:
        study.tell(trial, state=TrialState.PRUNED, skip_if_finished=True)
    else:
        values = [trial.user_attrs[key] for key in OBJECTIVES[recipe.objective]]
        leads = trial.user_attrs["objective"] < record
        if leads:
            stored(problem.kept(trial.params), adapted.arrays)
        study.tell(trial, values, skip_if_finished=True)
        if leads and leader:
            problem.kept(leader.params).unlink(missing_ok=True)
