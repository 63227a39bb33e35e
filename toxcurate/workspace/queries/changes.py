"""What is out of date. A stage saves a checkpoint when it ends, and later asks what has changed since."""

import json
from typing import Literal, NamedTuple

from toxcurate.files import digest
from toxcurate.workspace.queries.rows import first_column, tuples
from toxcurate.workspace.store import Workspace

Stage = Literal["resolve", "plan", "export"]

METHOD_KEY = "consensus_method"  # in the meta table: the override of the recipe's method, or ""
_EXPORT_SETTINGS_KEY = "export_settings"


class LogPosition(NamedTuple):
    """The newest id in each of three tables, and digests of what bears on every item."""

    change: int
    assignment: int
    judgment: int
    rules: str  # the recipe's questions and annotation settings
    circumstances: str  # the team, the method in force, rounds under review, and forgotten sources


def checkpoint(workspace: Workspace) -> LogPosition:
    """The workspace as it is now."""
    query = """SELECT (SELECT coalesce(max(id), 0) FROM item_changes),
        (SELECT coalesce(max(id), 0) FROM assignments), (SELECT coalesce(max(id), 0) FROM judgments)"""
    change, assignment, judgment = workspace.db.execute(query).fetchone()
    rules = workspace.recipe.model_dump(
        mode="json", include={"tasks", "features", "constraints", "annotation"}
    )
    queries = (
        "SELECT name, role, state FROM annotators ORDER BY rowid",
        "SELECT number FROM rounds WHERE adjudicate_all",
        "SELECT count(*), max(forgotten_at) FROM tombstones",  # through Dawid-Skene and the gate
    )
    stored = [tuples(workspace.db, query).fetchall() for query in queries]
    circumstances = digest(workspace.get_meta(METHOD_KEY) or "", stored)
    return LogPosition(change, assignment, judgment, digest(rules), circumstances)


def saved_checkpoint(workspace: Workspace, stage: Stage) -> LogPosition:
    """For a stage that has never run, one that matches nothing."""
    return LogPosition(*json.loads(workspace.get_meta(f"checkpoint {stage}") or '[0, 0, 0, "", ""]'))


def save_checkpoint(workspace: Workspace, stage: Stage, reached: LogPosition) -> None:
    if reached != saved_checkpoint(workspace, stage):  # An idle sync writes nothing.
        workspace.set_meta(f"checkpoint {stage}", json.dumps(reached))


def changed_items(workspace: Workspace, *stages: Stage) -> set[str] | None:
    """The items with a new assignment, answer, flag or the like since any of these stages. None means all."""
    query = """SELECT item FROM item_changes WHERE id > ?
        UNION ALL SELECT item FROM assignments WHERE id > ?
        UNION ALL SELECT item FROM judgments CROSS JOIN assignments ON assignments.id = assignment
            WHERE judgments.id > ?"""
    now, saved = checkpoint(workspace), [saved_checkpoint(workspace, stage) for stage in stages]
    if any((then.rules, then.circumstances) != (now.rules, now.circumstances) for then in saved):
        return None
    oldest = map(min, zip(*((then.change, then.assignment, then.judgment) for then in saved), strict=True))
    return set(first_column(workspace, query, *oldest))


def save_export(workspace: Workspace, reached: LogPosition) -> None:
    save_checkpoint(workspace, "export", reached)
    workspace.set_meta(_EXPORT_SETTINGS_KEY, _export_settings(workspace))


def export_is_current(workspace: Workspace) -> bool:
    """Whether the records, and the recipe's settings for splits and exports, are those of the last export."""
    same_settings = workspace.get_meta(_EXPORT_SETTINGS_KEY) == _export_settings(workspace)
    return same_settings and saved_checkpoint(workspace, "export") == checkpoint(workspace)


def _export_settings(workspace: Workspace) -> str:
    return digest(workspace.recipe.model_dump(mode="json", include={"split", "export"}))
