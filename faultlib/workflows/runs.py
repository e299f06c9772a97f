"""Running task files into run folders."""

import shutil
from collections.abc import Iterable, Mapping
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from faultlib.errors import InputError
from faultlib.experiments.sweep import TRAININGS
from faultlib.experiments.task_base import BaseTask
from faultlib.experiments.task_files import load_task, task_path
from faultlib.experiments.transfer.sweep import STUDIES
from faultlib.progress import announce
from faultlib.storage import shipped
from faultlib.workflows.notebooks import check_notebook, execute, find_notebook
from faultlib.workflows.report import write_report

REPORT = "report.html"


def run_tasks(
    tasks: Iterable[str | Path],
    out: str | Path,
    settings: Mapping[str, Any] | None = None,
    *,
    overwrite: bool = False,
) -> list[Path]:
    """Run each task's notebook into `out/<task>/`, and return those folders.

    Every task is checked before any work. A folder appears only when its run is whole; the same
    call after an interruption goes on from the finished trainings and trials.
    """
    settings = {k: str(v) if isinstance(v, Path) else v for k, v in (settings or {}).items()}
    plans: dict[Path, tuple[BaseTask, Path, Path]] = {}
    for file in map(task_path, tasks):
        task: BaseTask = load_task(file, settings)
        notebook = find_notebook(task.notebook, file)
        check_notebook(notebook)
        folder = Path(out, task.name)
        if folder in plans:
            raise InputError(f"{file}: two tasks are named '{task.name}'. Rename one.")
        _check_free(folder, overwrite)
        plans[folder] = (task, file, notebook)
    for folder, (task, file, notebook) in plans.items():
        folder.parent.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(folder.with_name(f".{folder.name}.lock"), timeout=0):
                _check_free(folder, overwrite)
                _run(task, file, notebook, settings, folder)
        except Timeout:
            raise InputError(f"{folder} is being written by another run. Wait for it.") from None
    return list(plans)


def _check_free(folder: Path, overwrite: bool) -> None:
    if folder.exists() and not (folder / REPORT).is_file():
        raise InputError(f"{folder} exists and is not a run folder. Choose another --out.")
    if folder.exists() and not overwrite:
        raise InputError(f"{folder} holds a finished run. Choose another --out, or --overwrite.")


def _run(
    task: BaseTask, file: Path, notebook: Path, settings: dict[str, Any], folder: Path
) -> None:
    work = folder.with_name(f".{folder.name}.unfinished")
    work.mkdir(exist_ok=True)
    for leftover in work.iterdir():
        if leftover.name not in (TRAININGS, STUDIES):
            _remove(leftover)
    announce(f"Running {task.name}")
    parameters = {"task": str(file), "settings": settings, "out": str(work), "interactive": False}
    executed = execute(notebook, work / notebook.name, parameters)
    write_report(executed, work / REPORT, task.title or task.name)

    replaced = folder.with_name(f".{folder.name}.replaced")
    if folder.exists():
        _remove(replaced)
        folder.rename(replaced)
    work.rename(folder)
    _remove(replaced)
    _remove(folder / TRAININGS)
    _remove(folder / f".{STUDIES}.lock")


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)


def demo(out: str | Path = "runs") -> Path:
    """Run the quickstart, which needs no data set, into a new folder. Returns its report."""
    names = ("quickstart" if number == 1 else f"quickstart-{number}" for number in count(1))
    name = next(name for name in names if not Path(out, name).exists())
    (folder,) = run_tasks([shipped("params") / "quickstart.yaml"], out, {"name": name})
    return folder / REPORT
