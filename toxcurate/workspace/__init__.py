"""The workspace: its database and files, and the running of stages on it."""

from toxcurate.workspace.store import Workspace

init = Workspace.create

__all__ = ["Workspace", "init"]
