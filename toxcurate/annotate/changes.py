"""Which items need another look, so that a sync costs what is new and not the whole campaign."""

import json

from toxcurate.annotate.state import labelling_rules
from toxcurate.workspace import Workspace
from toxcurate.workspace.files import digest

METHOD_KEY = "consensus_method"  # in the meta table: the override of the recipe's method, or ""
_PLANNED_KEY = "planned_up_to"  # JSON: the circumstances, the newest assignment and the newest judgment


def changed_items(workspace: Workspace) -> set[str] | None:
    """Those with a new assignment, answer, flag or the like since `mark_planned`. None stands for all."""
    planned = _planned(workspace)
    if planned is None:
        return None
    rows = workspace.db.execute(
        """SELECT item FROM changed_items
        UNION ALL SELECT item FROM assignments WHERE id > ?
        UNION ALL SELECT item FROM judgments CROSS JOIN assignments ON assignments.id = assignment
            WHERE judgments.id > ?""",
        planned,
    )
    return {item for (item,) in rows}


def mark_planned(workspace: Workspace) -> None:
    """For a caller that has resolved the changed items, and fills their seats in the same transaction."""
    newest = workspace.db.execute(
        "SELECT (SELECT coalesce(max(id), 0) FROM assignments), (SELECT coalesce(max(id), 0) FROM judgments)"
    ).fetchone()
    mark = json.dumps([_circumstances(workspace), *newest])
    if mark != workspace.get_meta(_PLANNED_KEY):
        workspace.set_meta(_PLANNED_KEY, mark)
    workspace.db.execute("DELETE FROM changed_items")


def drop_outdated_mark(workspace: Workspace) -> None:
    """Labels made under other settings must be made again, also if those settings are then changed back."""
    if _planned(workspace) is None:
        workspace.db.execute("DELETE FROM meta WHERE key = ?", (_PLANNED_KEY,))


def _planned(workspace: Workspace) -> list[int] | None:
    circumstances, *newest = json.loads(workspace.get_meta(_PLANNED_KEY) or "[null]")
    return newest if circumstances == _circumstances(workspace) else None


def _circumstances(workspace: Workspace) -> str:
    """Digests what bears on every item. Forgetting a source does, through Dawid-Skene and the gate."""
    queries = (
        "SELECT name, role, state FROM annotators ORDER BY rowid",
        "SELECT number FROM rounds WHERE adjudicate_all",
        "SELECT count(*), max(forgotten_at) FROM tombstones",
    )
    stored = [list(map(list, workspace.db.execute(query))) for query in queries]
    return digest(labelling_rules(workspace), workspace.get_meta(METHOD_KEY) or "", stored)
