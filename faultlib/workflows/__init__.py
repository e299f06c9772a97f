"""Running notebooks, and writing reports and workspaces."""

from faultlib.workflows.runs import demo, run_tasks
from faultlib.workflows.workspace import init_workspace

__all__ = ["demo", "init_workspace", "run_tasks"]
