"""An executed notebook as one HTML file that needs no network."""

import copy
import html
from pathlib import Path

import plotly.io
from nbconvert import HTMLExporter
from nbformat import NotebookNode
from plotly.offline import get_plotlyjs

from faultlib.storage import write_text

_FIGURE = "application/vnd.plotly.v1+json"
_STYLE = """
body { font: 15px/1.55 system-ui, sans-serif; color: #222; max-width: 1080px; margin: 2em auto;
       padding: 0 1em; }
h2 { margin-top: 1.8em; border-bottom: 1px solid #ddd; }
table { border-collapse: collapse; border: 0; margin: 1em 0; font-size: 13px; }
th, td { border: 0; border-bottom: 1px solid #e4e4e4; padding: .3em .5em; text-align: right; }
td { white-space: nowrap; }
tbody th { text-align: left; font-weight: 500; }
code { background: #f3f3f3; padding: 0 .25em; }
.output_html { overflow-x: auto; }
.anchor-link, .prompt { display: none; }
"""


def write_report(notebook: NotebookNode, path: Path, title: str) -> None:
    """The notebook's text, tables and figures, without its code."""
    notebook = copy.deepcopy(notebook)
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            if figure := output.get("data", {}).get(_FIGURE):
                division = plotly.io.to_html(
                    figure,
                    config={"displaylogo": False},
                    include_plotlyjs=False,
                    full_html=False,
                    validate=False,
                )
                output["data"] = NotebookNode({"text/html": division})
    exporter = HTMLExporter(template_name="basic", exclude_input=True, exclude_output_prompt=True)
    body, _ = exporter.from_notebook_node(notebook)
    write_text(
        path,
        f'<!doctype html><html lang="en"><head><meta charset="utf-8">'
        f"<title>{html.escape(title)}</title><style>{_STYLE}</style>"
        f"<script>{get_plotlyjs()}</script></head><body>{body}</body></html>",
    )
