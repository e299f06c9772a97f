"""Task files, their data, sweeps, results and benchmarks."""

from faultlib.experiments.benchmarks import benchmark
from faultlib.experiments.experiment import Experiment
from faultlib.experiments.results import Results
from faultlib.experiments.sweep import run_sweep
from faultlib.experiments.tables import read_metrics, score_table, task_table
from faultlib.experiments.tasks import Task, load_task

__all__ = [
    "Experiment",
    "Results",
    "Task",
    "benchmark",
    "load_task",
    "read_metrics",
    "run_sweep",
    "score_table",
    "task_table",
]
