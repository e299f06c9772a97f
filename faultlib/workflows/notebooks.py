"""Finding a task's notebook, and running it through papermill in this Python."""

import os
import sys
from pathlib import Path
from typing import Any

import jupytext
import papermill
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from nbformat import NotebookNode

from faultlib.errors import InputError, suggest
from faultlib.storage import shipped

PARAMETERS = ("task", "settings", "out", "interactive")


class _ThisPython(AsyncKernelManager):
    """A user's `python3` kernel may belong to another environment, so it is not looked up."""

    @property
    def kernel_spec(self) -> KernelSpec:
        launch = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        # Workers write to standard error themselves; captured too, each line would show twice.
        options = ["--IPKernelApp.log_level=ERROR", "--IPKernelApp.capture_fd_output=False"]
        # The kernel kills its idle workers at the end; joblib tidies up after them, and complains.
        filters = f"{os.environ.get('PYTHONWARNINGS', '')},ignore:resource_tracker".lstrip(",")
        return KernelSpec(
            argv=[*launch, *options],
            language="python",
            env={"PLOTLY_RENDERER": "plotly_mimetype", "PYTHONWARNINGS": filters},
        )


def find_notebook(name: str, task_file: Path) -> Path:
    """A path as given; a name in the task's own workspace, or else among faultlib's."""
    if Path(name).suffix:
        if Path(name).suffix != ".ipynb" or not Path(name).is_file():
            raise InputError(f"{task_file}: notebook '{name}' is no .ipynb file. Check the path.")
        return Path(name)
    for folder in (task_file.resolve().parent.parent / "notebooks", shipped("notebooks")):
        if (found := folder / f"{name}.ipynb").is_file():
            return found
    known = sorted(path.stem for path in shipped("notebooks").glob("*.ipynb"))
    raise InputError(f"{task_file}: unknown notebook '{name}'. {suggest(name, known)}")


def check_notebook(path: Path) -> None:
    """Refuse a notebook that would silently ignore what a run passes to it."""
    try:
        declared = papermill.inspect_notebook(str(path))
    except (ValueError, AttributeError) as error:
        raise InputError(f"{path} is not a readable notebook ({error}). Restore it.") from None
    for name in PARAMETERS:
        if name not in declared:
            raise InputError(f"{path} has no parameter '{name}'. Add it to the parameters cell.")


def execute(source: Path, executed: Path, parameters: dict[str, Any]) -> NotebookNode:
    """Run a notebook with its progress on standard error, and keep it with its outputs."""
    try:
        notebook = papermill.execute_notebook(
            jupytext.read(source),
            str(executed),
            parameters,
            kernel_name="python3",
            progress_bar=False,
            request_save_on_cell_execute=False,
            store_widget_state=False,
            stderr_file=sys.stderr,
            kernel_manager_class=_ThisPython,
        )
    except papermill.PapermillExecutionError as error:
        if error.ename == InputError.__name__:
            raise InputError(error.evalue) from None
        raise
    # The copy is a record: it has no pair to keep in step, and no use for progress bars.
    notebook.metadata.pop("jupytext", None)
    for cell in notebook.cells:
        if "outputs" in cell:
            cell.outputs = [each for each in cell.outputs if each.get("name") != "stderr"]
    jupytext.write(notebook, executed)
    return notebook
