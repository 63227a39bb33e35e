"""Resuming: which sources a stage has finished, on which input and settings."""

import json

from toxcurate.schemas.records import Outcome
from toxcurate.workspace.store import Workspace

TRANSCRIBE, CUT = "transcribe", "cut"


def finished_key(workspace: Workspace, stage: str, source_id: str) -> str | None:
    """The key under which the stage last finished this source. None after a failure, which is retried."""
    row = workspace.db.execute(
        "SELECT key FROM stage_runs WHERE source = ? AND stage = ? AND status != 'failed'", (source_id, stage)
    ).fetchone()
    return row[0] if row else None


def record_run(workspace: Workspace, stage: str, key: str, outcome: Outcome) -> Outcome:
    """Call it in the transaction that stores the results, so that a kill leaves both or neither."""
    workspace.db.execute(
        "INSERT OR REPLACE INTO stage_runs VALUES (?, ?, ?, ?, ?, ?, ?)",
        (
            outcome.subject,
            stage,
            key,
            outcome.status,
            outcome.reason,
            outcome.detail,
            json.dumps(outcome.counts),
        ),
    )
    return outcome
