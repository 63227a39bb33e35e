"""The stages of `curate export`, in order: resolve, split, encode, write."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from toxcurate.annotate.resolving import resolve_changes
from toxcurate.curate.clips import ensure_clips, silenced_clips
from toxcurate.curate.redactions import Redactor
from toxcurate.datasets.exporting.annotation import reading_annotation
from toxcurate.datasets.exporting.card import caveats, leak_warning, redacted_clips
from toxcurate.datasets.exporting.clips import Clips
from toxcurate.datasets.exporting.folder import replacing
from toxcurate.datasets.exporting.licences import standard_name
from toxcurate.datasets.exporting.writing import Writer
from toxcurate.datasets.selection import few_shot
from toxcurate.datasets.splitting import Splitting, repeated_splits
from toxcurate.datasets.splitting.pipeline import save_latest
from toxcurate.display import tabular
from toxcurate.errors import CurateError
from toxcurate.options import ExportOptions
from toxcurate.schemas.records import Outcome
from toxcurate.wording import counted
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.changes import checkpoint, save_export
from toxcurate.workspace.queries.exports import items_with_media
from toxcurate.workspace.queries.judgments import has_judgments_or_gold
from toxcurate.workspace.queries.outputs import record_folder


@dataclass(frozen=True)
class Export:
    folder: Path
    splits: dict[str, int]  # rows in each
    left_out: dict[str, int]  # items in no split, by reason
    missing_media: int  # rows that have no clip
    notes: list[str]
    failures: list[Outcome]  # clips that could not be made


@tabular
def export(
    workspace: Workspace, out: str | Path, options: ExportOptions | None = None, **changes: Any
) -> list[Export]:
    """Writes the labelled items to the folder `out`. One result per run, each a dataset of its own.

    `changes` are fields of `ExportOptions`, as in `format="csv", seed=1`.
    """
    options, out = ExportOptions.of(options, **changes), Path(out).expanduser().resolve()
    if options.licence:
        standard_name(options.licence)  # An ambiguous one is refused before the work, not after it.
    if workspace.root.is_relative_to(out) or out.is_relative_to(workspace.path("media")):
        raise CurateError(f"{out} holds the workspace's own files. Name a new folder for the export.")
    if options.shots_task not in (None, *workspace.recipe.task_names):
        tasks = ", ".join(workspace.recipe.task_names)
        raise CurateError(f"There is no task {options.shots_task!r}. The tasks are: {tasks}.")
    with workspace.exclusive("export"):
        with replacing(out) as folder:
            # Not only after new answers: a change to the recipe or the team can change labels too.
            if has_judgments_or_gold(workspace):
                resolve_changes(workspace)
            exported = checkpoint(workspace)
            with reading_annotation(workspace) as annotation:
                splittings = _split(workspace, options)
                clips, failures = _encode(workspace, splittings, options.release)
                writer = Writer(workspace, options, clips, annotation().without(splittings[0].held))
            manifests = writer.write_runs(folder, splittings)
            record_folder(workspace, "export", out)
        # Only now, so that an export that fails or is stopped leaves the workspace describing the last one.
        with workspace.transaction():
            save_latest(workspace, splittings[0].recipe.split, splittings[0].frame, options.keep_splits)
            if not failures:
                save_export(workspace, exported)
    return [
        Export(
            folder=out / run,
            splits={split: entry["rows"] for split, entry in manifest["splits"].items()},
            left_out=manifest["left_out"],
            missing_media=manifest["missing_media"],
            notes=[
                *caveats(manifest),
                *leak_warning(manifest),
                *redacted_clips(manifest),
                *manifest["notes"],
                *filter(None, [splitting.large_group]),
            ],
            failures=failures,
        )
        for (run, manifest), splitting in zip(manifests.items(), splittings, strict=True)
    ]


def _split(workspace: Workspace, options: ExportOptions) -> list[Splitting]:
    splittings = repeated_splits(
        workspace,
        options.runs,
        seed=options.seed,
        group_by=options.group_by,
        keep_splits=options.keep_splits,
        select=options.select,
        as_latest=False,
    )
    if options.release:
        splittings = list(map(_without_unreleasable_rows, splittings))
    return [_with_few_shots(splitting, options) for splitting in splittings]


def _encode(workspace: Workspace, splittings: list[Splitting], release: bool) -> tuple[Clips, list[Outcome]]:
    """The clips of every run's rows, and the failures to make any.

    A release holds no clips. It has the fingerprints of whole ones, by which a rebuilt source is checked.
    """
    if workspace.recipe.modalities == ("text",):
        return Clips(workspace, [], {}), []
    rows = pd.concat(run.frame.loc[~run.frame["_withheld_clip"], ["id", "_silences"]] for run in splittings)
    ids = sorted(set(rows["id"].tolist()))
    redacted = set() if release else set(rows["id"][rows["_silences"].notna()].tolist())
    # Imported rows whose corpus the researcher does not hold are expected to have no clip.
    with_media = items_with_media(workspace)
    encoded = ensure_clips(workspace, (id for id in ids if id in with_media and id not in redacted))
    failures = [done for done in encoded if done.status == "failed"]
    silenced: dict[str, dict[str, str]] = {}
    if redacted:
        silenced, unmade = silenced_clips(workspace, Redactor(workspace, redacted), sorted(redacted))
        failures += unmade
    return Clips(workspace, ids, {id: silenced.get(id, {}) for id in redacted}), failures


def _without_unreleasable_rows(splitting: Splitting) -> Splitting:
    """A release cannot tell `rehydrate` what to mask and silence in a row whose word times are not known."""
    unreleasable = splitting.frame["_unreleasable"]
    if not unreleasable.any():
        return splitting
    if unreleasable.all():
        raise CurateError("Every item has redacted words that cannot be silenced. Export without --release.")
    left_out = splitting.left_out | {"held for redacted words without times": int(unreleasable.sum())}
    return replace(splitting, frame=splitting.frame[~unreleasable].reset_index(drop=True), left_out=left_out)


def _with_few_shots(splitting: Splitting, options: ExportOptions) -> Splitting:
    if options.shots is None:
        return splitting
    frame, recipe = splitting.frame, splitting.recipe
    task = options.shots_task or recipe.task_names[0]
    kept = few_shot(frame, task, options.shots, recipe.split.seed) | (frame["split"] != "train")
    left_out = splitting.left_out | {"not drawn for the few-shot subset": int((~kept).sum())}
    note = f"Train is a subset, with {counted(options.shots, 'item')} of each class of {task}."
    return replace(
        splitting, frame=frame[kept].reset_index(drop=True), left_out=left_out, notes=[*splitting.notes, note]
    )
