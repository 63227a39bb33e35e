"""The former home of `record_folder`."""

from toxcurate.workspace.queries.outputs import record_folder

__all__ = ["record_folder"]
