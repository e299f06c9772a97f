"""Task files, their data, sweeps, results and benchmarks."""

from faultlib.experiments.benchmarks import benchmark
from faultlib.experiments.experiment import Experiment
from faultlib.experiments.results import Results
from faultlib.experiments.sweep import run_sweep
from faultlib.experiments.tables import read_metrics, score_table, task_table
from faultlib.experiments.task_files import load_task
from faultlib.experiments.tasks import Task
from faultlib.experiments.transfer.experiment import TransferExperiment
from faultlib.experiments.transfer.results import TransferResults
from faultlib.experiments.transfer.sweep import run_transfer
from faultlib.experiments.transfer.tasks import TransferTask

__all__ = [
    "Experiment",
    "Results",
    "Task",
    "TransferExperiment",
    "TransferResults",
    "TransferTask",
    "benchmark",
    "load_task",
    "read_metrics",
    "run_sweep",
    "run_transfer",
    "score_table",
    "task_table",
]
