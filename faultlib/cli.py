"""The commands. Each imports its layer only when it runs, so that `--help` is quick."""

import json
import sys
import time
from pathlib import Path
from typing import Annotated

import typer

from faultlib import __version__
from faultlib.errors import InputError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace a finished run.")]


def _show_version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Bearing fault diagnosis from vibration, with a finite-element twin as a source domain."""


@app.command()
def demo(out: Annotated[Path, typer.Option(help="Folder for the run.")] = Path("runs")) -> None:
    """Run the quickstart on simulated data, and print its report's path."""
    from faultlib import workflows

    print(workflows.demo(out).resolve())


@app.command()
def init(folder: Path) -> None:
    """Write the notebooks, task files and a rig file into a new workspace."""
    from faultlib.workflows.workspace import init_workspace

    print(init_workspace(folder).resolve())


@app.command()
def run(
    tasks: Annotated[list[Path], typer.Argument(help="Task files, or names of shipped ones.")],
    out: Annotated[Path, typer.Option(help="Each task goes into OUT/<task>/.")] = Path("runs"),
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change a task key; a list sweeps it."),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Run each task's notebook, and print its report's path."""
    changes: dict[str, str | None] = {}
    for setting in settings or []:
        key, equals, value = (piece.strip() for piece in setting.partition("="))
        if not equals or key in changes:
            raise InputError(f"--set {setting}: write KEY=VALUE once a key, as in --set seeds=3.")
        changes[key] = None if value == "null" else value
    from faultlib.workflows import run_tasks

    for folder in run_tasks(tasks, out, changes, overwrite=overwrite):
        print((folder / "report.html").resolve())


@app.command()
def table(
    folders: Annotated[list[Path], typer.Argument(help="Run folders.")],
    score: Annotated[
        str | None, typer.Option(help="Show one score, with tasks side by side and their mean.")
    ] = None,
) -> None:
    """Print the scores of finished runs, in %, as a Markdown table."""
    from faultlib.experiments import read_metrics, score_table, task_table

    metrics = read_metrics(folders)
    scores = task_table(metrics, score) if score else score_table(metrics)
    print(scores.reset_index().to_markdown(index=False, disable_numparse=True))


@app.command()
def simulate(
    out: Annotated[Path, typer.Option(help="File to write: .npy, .npz, .mat, .csv or .wav.")],
    rig: Annotated[str, typer.Option(help="A shipped rig's name, or a YAML file.")] = "cwru",
    fault: Annotated[
        str, typer.Option(help="healthy, or inner|outer|ball:SIZE[@ANGLE]; join several with +.")
    ] = "healthy",
    rpm: Annotated[float | None, typer.Option(help="Shaft speed; the rig's by default.")] = None,
    load: Annotated[str | None, typer.Option(help="Radial load, in N or with a unit.")] = None,
    fs: Annotated[float, typer.Option(help="Sample rate, Hz.")] = 12_000,
    seconds: float = 2.0,
    seed: int = 0,
) -> None:
    """Simulate one acceleration signal."""
    from faultlib.data.export import check_destination, write_recording
    from faultlib.machines import load_rig
    from faultlib.simulation import Twin

    check_destination(out)
    machine = load_rig(rig).changed({} if load is None else {"load": load})
    machine.pits(fault)
    twin = Twin(machine, fs)
    began = time.perf_counter()
    recording = twin.simulate(fault, rpm=rpm, seconds=seconds, seed=seed)
    speed = seconds / (time.perf_counter() - began)
    write_recording(recording, out)
    what = f"simulated, {seconds:g} s at {fs:g} Hz, in {recording.unit}"
    print(f"{out}: {what} ({speed:.1f}x real time)")


@app.command()
def bench(
    name: Annotated[str, typer.Argument(help="step or search")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    device: str = "auto",
) -> None:
    """Time faultlib against a plain baseline, in one run."""
    from faultlib.experiments import benchmark

    result = benchmark(name, device)
    print(json.dumps(result) if as_json else "\n".join(f"{k}: {v}" for k, v in result.items()))


def main() -> None:
    """A user's mistake ends in one message and exit status 2."""
    try:
        app()
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
