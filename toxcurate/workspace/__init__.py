"""The workspace: its database, files and tables, and the running of stages on it."""

from toxcurate.workspace.store import Workspace

init = Workspace.create

__all__ = ["Workspace", "init"]
