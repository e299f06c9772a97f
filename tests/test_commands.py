"""The commands, run as a user runs them."""

import re
import subprocess
import sys
from pathlib import Path

import jupytext
import nbformat
import numpy as np
import pandas as pd
import pytest
import yaml

from faultlib.errors import InputError
from faultlib.learning import Model
from faultlib.machines import load_rig
from faultlib.storage import shipped
from faultlib.workflows import init_workspace, run_tasks

DOCS = Path(__file__).parent.parent / "docs"


def faultlib(command, folder):
    arguments = [sys.executable, "-m", "faultlib", *command.split()]
    return subprocess.run(arguments, cwd=folder, capture_output=True, text=True, check=False)


def test_simulate_writes_what_python_gives(tmp_path, twin):
    options = "--rig cwru --fault outer:0.021in --rpm 1500 --load 0.3kN --fs 12000 --seconds 1"
    done = faultlib(f"simulate {options} --seed 4 --out x.npy", tmp_path)
    assert "simulated" in done.stdout, done.stderr
    expected = twin.simulate("outer:0.021in", rpm=1500, load=300, seed=4).samples
    # The last bit can differ between processes.
    np.testing.assert_allclose(np.load(tmp_path / "x.npy"), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("simulate --fault outer --out x.npy", "no size"),
        ("simulate --out x.xlsx", ".npz"),
        ("simulate --rig missing.yaml --out x.npy", "missing.yaml"),
        ("simulate --fs 12 --out x.npy", "sample rate"),
        ("run quickstart --set sedes=1", "Did you mean 'seeds'"),
        ("run quickstart --set seeds", "KEY=VALUE"),
        ("bench stpe", "Did you mean 'step'"),
    ],
)
def test_a_mistake_exits_with_2_and_one_message(tmp_path, command, message):
    done = faultlib(command, tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert len(done.stderr.splitlines()) == 1
    assert not list(tmp_path.iterdir())


def test_the_demo_gives_a_whole_run_folder_marked_as_simulated(tmp_path):
    (tmp_path / "runs" / "quickstart").mkdir(parents=True)
    done = faultlib("demo", tmp_path)
    assert done.returncode == 0, done.stderr
    assert "Warning" not in done.stderr
    report = Path(done.stdout.strip())
    folder = report.parent
    assert folder.name == "quickstart-2"
    assert {path.name for path in folder.iterdir()} == {
        "03_domain_generalization.ipynb",
        *("report.html", "parameters.yaml", "twin.yaml", "model"),
        *("metrics.csv", "predictions.csv", "history.csv"),
    }
    body = report.read_text(encoding="utf-8").partition("<body>")[2]
    figures = body.split("Plotly.newPlot")[1:]
    assert len(figures) == 6
    assert all("SIMULATED" in figure for figure in figures)
    assert not re.search(r'(src|href)="http', body)

    metrics = pd.read_csv(folder / "metrics.csv")
    assert set(metrics["test_origin"]) == {"simulated"}
    assert metrics["accuracy"].min() > 0.5
    parameters = yaml.safe_load((folder / "parameters.yaml").read_text(encoding="utf-8"))
    hashes = {entry["hash"] for entry in parameters["data"].values()}
    assert len(hashes) == 41, "ten states in four domains, and the recording that calibrates"
    assert "torch" in parameters["versions"]
    assert load_rig(folder / "twin.yaml").sensor.tones
    assert Model.load(folder / "model").card.method == "proposed"
    assert "SIMULATED" in faultlib(f"table runs/{folder.name}", tmp_path).stdout


def test_the_page_on_extending_works_word_for_word(tmp_path, monkeypatch):
    page = (DOCS / "extending.md").read_text(encoding="utf-8")
    classes, task, use = re.findall(r"```\w+\n(.*?)```", page, re.DOTALL)
    (tmp_path / "mine.py").write_text(classes)
    (tmp_path / "mine.yaml").write_text(task)
    done = faultlib("run mine.yaml", tmp_path)
    assert done.returncode == 0, done.stderr
    assert list(pd.read_csv(tmp_path / "runs/mine/metrics.csv")["method"]) == [
        "RiskVariance",
        "cnn",
    ]
    (tmp_path / "mine.py").unlink()
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(use, names)
    assert type(names["model"].extractor).__name__ == "WideKernel"
    assert sum(names["probabilities"].values()) == pytest.approx(1)


@pytest.fixture
def workspace(tmp_path):
    """A workspace whose notebook 03 only runs the code in the task's title."""
    init_workspace(tmp_path)
    cells = [
        nbformat.v4.new_code_cell(
            'task = ""\nsettings = {}\nout = ""\ninteractive = True',
            metadata={"tags": ["parameters"]},
        ),
        nbformat.v4.new_code_cell(
            "from faultlib.errors import InputError\nexec(settings['title'])"
        ),
    ]
    path = tmp_path / "notebooks" / "03_domain_generalization.ipynb"
    notebook = nbformat.read(path, 4)
    notebook.cells = cells
    nbformat.write(notebook, path)
    return tmp_path


def test_a_finished_run_is_replaced_only_when_asked_and_only_by_a_whole_one(workspace):
    def run(code, **options):
        task = workspace / "params" / "quickstart.yaml"
        return run_tasks([task], workspace / "runs", {"title": code}, **options)[0] / "report.html"

    report = run("print('<b>' + 'first')")
    assert "&lt;b&gt;first" in report.read_text(encoding="utf-8")
    with pytest.raises(InputError, match="holds a finished run"):
        run("pass")
    with pytest.raises(InputError, match=r"^from inside$"):
        run("raise InputError('from inside')", overwrite=True)
    assert "&gt;first" in report.read_text(encoding="utf-8")
    assert "&gt;first" not in run("pass", overwrite=True).read_text(encoding="utf-8")


def test_a_folder_that_is_no_run_is_never_replaced(workspace):
    (workspace / "quickstart").mkdir()
    with pytest.raises(InputError, match="not a run folder"):
        run_tasks(["quickstart"], workspace, overwrite=True)


def test_a_notebook_that_would_ignore_a_parameter_is_refused(workspace):
    path = workspace / "notebooks" / "03_domain_generalization.ipynb"
    path.write_text(path.read_text().replace("settings = {}", "options = {}"))
    with pytest.raises(InputError, match="no parameter 'settings'"):
        run_tasks([workspace / "params" / "quickstart.yaml"], workspace / "runs")


def test_init_overwrites_nothing(workspace):
    assert load_rig(workspace / "rigs" / "cwru.yaml") == load_rig("cwru")
    with pytest.raises(InputError, match="exists already"):
        init_workspace(workspace)


@pytest.mark.parametrize(
    "script", sorted(shipped("notebooks").glob("*.py")), ids=lambda path: path.stem
)
def test_each_notebook_is_paired_clean_and_without_logic(script):
    text, notebook = jupytext.read(script), jupytext.read(script.with_suffix(".ipynb"))
    assert [cell.source for cell in text.cells] == [cell.source for cell in notebook.cells]
    assert notebook.metadata.kernelspec.name == "python3"
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert sum("parameters" in cell.metadata.get("tags", ()) for cell in code) == 1
    assert not any(cell.outputs or re.search(r"^(def|class) ", cell.source, re.M) for cell in code)
