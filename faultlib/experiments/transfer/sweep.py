"""Running all of a transfer task's methods: side by side on the CPU, and resumable."""

import json
import time
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from joblib import delayed

from faultlib.data import Target, Transfer
from faultlib.experiments.sweep import TRAININGS
from faultlib.experiments.transfer.experiment import TransferExperiment
from faultlib.experiments.transfer.results import TransferOutcome, TransferResults
from faultlib.experiments.transfer.tasks import FRESH, SEARCHES, TransferRun, TransferTask
from faultlib.learning import Model, plugins
from faultlib.learning.devices import choose_device, describe, one_thread
from faultlib.learning.transfer import Adapted, adapt, open_storage, search
from faultlib.learning.transfer.pretraining import CODE, timed_pretraining
from faultlib.learning.transfer.rivals import RIVALS, rival_probabilities
from faultlib.learning.workers import side_by_side, worker_count
from faultlib.progress import announce, track
from faultlib.storage import Arrays, digest, stored

STUDIES = "studies.journal"


@dataclass(frozen=True)
class _Job:
    """`cores` are for this run alone, and `seconds` is the budget of another package's method."""

    task: TransferTask
    run: TransferRun
    transfer: Transfer
    target: Target
    folder: Path | None
    cores: int
    seconds: float


def run_transfer(
    experiment: TransferExperiment, folder: str | Path | None = None
) -> TransferResults:
    """Train and test every run. Finished runs and trials are kept in `folder`, and not repeated.

    With fewer searches than workers, the workers share each search in turn.
    """
    task = experiment.task
    if task.storage:
        open_storage(task.storage)
    windows, device = experiment.windows, choose_device(task.device)
    workers = worker_count(task.workers, device)
    announce(f"{task.name}: {len(windows)} runs on {describe(device)}, {workers} at a time")
    searches = [run for run in windows if run.method in SEARCHES]
    rivals = [run for run in windows if run.method in RIVALS]
    others = [run for run in windows if run.method not in (*SEARCHES, *RIVALS)]
    cores = workers if 0 < len(searches) < workers else 1
    # The longest runs go first; the rivals go last, as their budget is the search's time.
    stages = [(searches + others, 1), (rivals, 1)]
    if cores > 1:
        stages = [(searches, cores), (others, 1), (rivals, cores)]
    done: dict[TransferRun, Arrays] = {}

    def job(run: TransferRun, cores: int) -> _Job:
        proposed = done.get(replace(run, method="proposed"))
        seconds = float(proposed["seconds"]) if proposed else 60 * (task.minutes or 0)
        return _Job(task, run, *windows[run], Path(folder) if folder else None, cores, seconds)

    for runs, cores in stages:
        jobs = [delayed(_finish)(job(run, cores)) for run in runs]
        results = side_by_side(jobs, min(workers // cores, len(runs) or 1))
        done |= dict(zip(runs, track(results, "Runs", len(runs)), strict=True))
    outcomes = [TransferOutcome(run, *data, done[run]) for run, data in windows.items()]
    return TransferResults(outcomes, task)


def _finish(job: _Job) -> Arrays:
    if job.folder is None:
        return _fit(job)
    task, run = job.task, job.run
    names = (run.method, run.recipe.network, run.recipe.representation)
    budget = (task.trials, task.minutes, task.storage) if run.method in (*SEARCHES, *RIVALS) else ()
    data = (job.transfer.digest, job.target.windows.digest, choose_device(task.device).type)
    key = digest(CODE, *map(plugins.fingerprint, names), run, budget, data)
    return stored(job.folder / TRAININGS / f"{key}.npz", lambda: _fit(job))


def _fit(job: _Job) -> Arrays:
    run, transfer, test = job.run, job.transfer, job.target.windows
    pretrained, seconds = None, 0.0
    if run.method not in FRESH:
        pretrained, seconds = timed_pretraining(transfer, run.recipe, run.seed, job.task.device)
    began = time.perf_counter()
    with one_thread():
        if pretrained and run.method in RIVALS:
            given = (run.method, transfer, pretrained, run.recipe, test, job.seconds, job.cores)
            arrays = {"probabilities": rival_probabilities(*given), "history": np.zeros(0, [])}
            return arrays | {"seconds": np.array(time.perf_counter() - began)}
        if run.method in SEARCHES:
            adapted, arrays = _search(job, pretrained)
        else:
            adapted, arrays = _adapt(job, pretrained), {}
        probabilities = adapted.model.probabilities(test.array())
    seconds += arrays.get("seconds", time.perf_counter() - began)
    if run.method in (*SEARCHES, *FRESH) and adapted.validation["epoch"]:
        adapted.model.card = adapted.model.card.changed({"method": run.method})
    return (
        arrays | adapted.arrays() | {"probabilities": probabilities, "seconds": np.array(seconds)}
    )


def _adapt(job: _Job, pretrained: Model | None) -> Adapted:
    run, recipe = job.run, job.run.recipe
    if run.method in FRESH:
        network = "rnn" if run.method == "rnn" else recipe.network
        recipe = recipe.changed({"network": network, "frozen": 0})
    method = "cnn" if run.method in FRESH else run.method
    return adapt(job.transfer, pretrained, recipe, method, seed=run.seed, device=job.task.device)


def _search(job: _Job, pretrained: Model | None) -> tuple[Adapted, Arrays]:
    task, run = job.task, job.run
    found = search(
        job.transfer,
        pretrained,
        run.recipe,
        trials=task.trials,
        minutes=task.minutes,
        storage=task.storage or (job.folder and job.folder / STUDIES),
        name=f"{task.name}/{run.method}/{run.fold}/seed {run.seed}",
        workers=job.cores,
        method="no_adversary" if run.method == "no_adversary" else "proposed",
        growth=run.method != "no_growth",
        seed=run.seed,
        device=task.device,
    )
    began, best = time.perf_counter(), found.best
    trials = found.trials.assign(winner=found.trials.index == found.best_number).reset_index()
    return best, {
        "seconds": np.array(found.seconds + time.perf_counter() - began),
        "trials": np.array(json.dumps(trials.to_dict("list"))),
        "importances": np.array(json.dumps(found.importances)),
    }
