"""`curate edit`. It spans two stages, since an edit's cost needs fresh answers and its outcome new labels."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from toxcurate.curate.editing import apply_edits, export_edits
from toxcurate.curate.editing.history import CostlyEdit, EditSummary, take_back
from toxcurate.errors import CurateError
from toxcurate.progress import say
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.judgments import has_judgments_or_gold


def edit(
    workspace: Workspace,
    *,
    out: str | Path | None = None,
    apply: str | Path | None = None,
    undo: bool = False,
    source: str | None = None,
    flagged: bool = False,
    yes: bool = False,
    dry_run: bool = False,
) -> int | EditSummary:
    """Writes the items to the table `out` and returns how many, reads the table `apply` back, or undoes.

    What would drop labels or answers is refused without `yes`. `dry_run` only says what would change.
    """
    if (out is not None) + (apply is not None) + undo != 1:
        raise CurateError("Give either --out, a table to write, --apply, an edited table to read, or --undo.")
    if out is not None:
        return export_edits(workspace, out, source=source, flagged=flagged)
    if source is not None or flagged:
        raise CurateError("--source and --flagged go with --out. Leave them out.")
    action = partial(take_back, workspace) if apply is None else partial(apply_edits, workspace, apply)
    if dry_run:
        return action(yes=yes, dry_run=True)
    return run_edit(workspace, action, yes=yes, is_undo=undo)


def run_edit(
    workspace: Workspace, action: Callable[..., EditSummary], *, yes: bool, is_undo: bool = False
) -> EditSummary:
    """Calls `action(yes=...)`, which stores an edit or takes one back, and brings the labels up to date.

    If tasks on the server would be dropped, their answers are pulled first, so that the cost counts them.
    """

    def run(*, yes: bool) -> EditSummary:
        with workspace.transaction():
            summary = action(yes=yes)
            # A span that is restored, as by merging what was split, is its former item again.
            brings_back = (summary.superseded or summary.corrected) if is_undo else summary.created
            if brings_back and has_judgments_or_gold(workspace):
                _resolve(workspace)
            return summary

    try:
        return run(yes=False)
    except CostlyEdit as refusal:
        if refusal.summary.open_tasks_dropped:
            _pull(workspace)
        elif not yes:
            raise
    return run(yes=yes)


def _pull(workspace: Workspace) -> None:
    from toxcurate.annotate.campaign import pull_answers  # slow to import

    try:
        pull_answers(workspace)
    except CurateError as error:
        say(f"The answers on the server could not be pulled first. {error}")


def _resolve(workspace: Workspace) -> None:
    from toxcurate.annotate.resolving import resolve_changes  # slow to import

    resolve_changes(workspace)
