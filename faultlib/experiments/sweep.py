"""Running all of a task's trainings: side by side on the CPU, and resumable."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from joblib import Parallel, cpu_count, delayed

from faultlib.data import Sources, Target
from faultlib.experiments.experiment import Experiment
from faultlib.experiments.results import WEIGHTS, Outcome, Results
from faultlib.experiments.tasks import Run
from faultlib.learning import plugins, train
from faultlib.learning.devices import choose_device, describe
from faultlib.progress import announce, track
from faultlib.storage import Arrays, code_digest, digest, stored

TRAININGS = ".trainings"
_CODE = code_digest(Path(plugins.__file__).parent)
# glibc otherwise returns every activation to the system, and faults it in again next step.
_ALLOCATOR = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**28)}


def run_sweep(experiment: Experiment, folder: str | Path | None = None) -> Results:
    """Train and test every run. Finished runs are kept in `folder`, and not repeated."""
    task, runs = experiment.task, experiment.task.runs()
    device = choose_device(task.device)
    shared: dict[object, tuple[Sources, Target]] = {}
    hashes, data = {}, []
    for run in runs:
        key = (run.auxiliary, run.recipe.preprocessing(task.rate), run.recipe.validation_share)
        if key not in shared:
            sources, target = shared[key] = experiment.windows(run.recipe, run.auxiliary)
            parts = (sources.training, sources.validation, target.windows)
            hashes[key] = digest(*(part.digest for part in parts), sources.origins)
        data.append((*shared[key], hashes[key]))

    def path(run: Run, data_hash: str) -> Path | None:
        names = (run.method, run.recipe.network, run.recipe.representation)
        code = (_CODE, torch.__version__, *map(plugins.fingerprint, names))
        key = digest(code, run, keeps_model(run), data_hash, device.type)
        return Path(folder, TRAININGS, f"{key}.npz") if folder else None

    def keeps_model(run: Run) -> bool:
        return run.method == task.methods[0] or run.seed == 0

    workers = min(task.workers, cpu_count(), len(runs)) if device.type == "cpu" else 1
    announce(f"{task.name}: {len(runs)} trainings on {describe(device)}, {workers} at a time")
    jobs = (
        delayed(_fit)(run, sources, target, str(device), keeps_model(run), path(run, data_hash))
        for run, (sources, target, data_hash) in zip(runs, data, strict=True)
    )
    with _environment(_ALLOCATOR):
        done = Parallel(workers, return_as="generator", batch_size=1)(jobs)
        outcomes = [
            Outcome(run, sources, target, arrays)
            for arrays, run, (sources, target, _) in zip(
                track(done, "Training", len(runs)), runs, data, strict=True
            )
        ]
    return Results(task, outcomes)


def _fit(
    run: Run, sources: Sources, target: Target, device: str, keep_model: bool, path: Path | None
) -> Arrays:
    def compute() -> Arrays:
        began, threads = time.perf_counter(), torch.get_num_threads()
        # One thread each is fastest side by side, and gives one result however many run.
        torch.set_num_threads(1)
        try:
            trained = train(
                sources, run.method, run.recipe, seed=run.seed, device=device, progress=False
            )
            arrays = {"probabilities": trained.model.probabilities(target.windows.array())}
        finally:
            torch.set_num_threads(threads)
        arrays["history"] = trained.history.to_records(index=False)
        arrays["seconds"] = np.array(time.perf_counter() - began)
        weights = trained.model.state_dict() if keep_model else {}
        return arrays | {WEIGHTS + name: value.cpu().numpy() for name, value in weights.items()}

    return stored(path, compute) if path else compute()


@contextmanager
def _environment(defaults: dict[str, str]) -> Iterator[None]:
    added = defaults.keys() - os.environ.keys()
    os.environ.update({name: defaults[name] for name in added})
    try:
        yield
    finally:
        for name in added:
            del os.environ[name]
