"""From a workspace to a dataset's folder: resolve, split, audit, and write."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from toxcurate import __version__
from toxcurate.annotate.resolving import resolve_changes
from toxcurate.datasets import reading
from toxcurate.datasets.audit import Audit, audit_frame
from toxcurate.datasets.exporting import formats, provenance
from toxcurate.datasets.exporting.card import caveats, render_card
from toxcurate.datasets.exporting.clips import Clips
from toxcurate.datasets.exporting.columns import doubtful_texts, read_label_details, type_names, typed_table
from toxcurate.datasets.exporting.croissant import CROISSANT_FILE, croissant
from toxcurate.datasets.exporting.folder import CARD_FILE, hash_files, replacing, write_checksums
from toxcurate.datasets.exporting.options import TABLE_FORMATS, ExportOptions
from toxcurate.datasets.exporting.privacy import public_recipe, public_rows
from toxcurate.datasets.exporting.release import Release
from toxcurate.datasets.exporting.statistics import dataset_statistics
from toxcurate.datasets.layouts.tables import render_layout
from toxcurate.datasets.selection import few_shot
from toxcurate.datasets.splitting import Splitting, repeated_splits, split_workspace
from toxcurate.datasets.splitting.placements import clear_latest, save_latest
from toxcurate.display import tabular
from toxcurate.errors import CurateError
from toxcurate.progress import track
from toxcurate.schemas.records import Outcome
from toxcurate.wording import counted
from toxcurate.workspace import Workspace
from toxcurate.workspace.files import digest, write_text

# Keys of the workspace's meta table, whose values head the card.
SYNTHETIC_KEY = "synthetic"  # a sentence on what was made up
INHERITED_KEY = "inherited_caveats"  # a JSON list of sentences, from a release that was rebuilt here

_HEADER = {"kind": reading.KIND, "format_version": reading.FORMAT_VERSION, "toxcurate": __version__}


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
    options, out = replace(options or ExportOptions(), **changes), Path(out).expanduser().resolve()
    if workspace.root.is_relative_to(out) or out.is_relative_to(workspace.path("media")):
        raise CurateError(f"{out} holds the workspace's own files. Name a new folder for the export.")
    if options.shots_task not in (None, *workspace.recipe.task_names):
        tasks = ", ".join(workspace.recipe.task_names)
        raise CurateError(f"There is no task {options.shots_task!r}. The tasks are: {tasks}.")
    with workspace.exclusive("export"):
        with replacing(out) as folder:
            # Not only after new answers: a change to the recipe or the team can change labels too.
            if workspace.db.execute("SELECT 1 FROM judgments UNION ALL SELECT 1 FROM gold").fetchone():
                resolve_changes(workspace)
            workspace.db.execute("INSERT OR IGNORE INTO current_export VALUES ('started')")
            splittings = [_with_few_shots(splitting, options) for splitting in _split(workspace, options)]
            settings, first = splittings[0].recipe.split, splittings[0].frame[["id", "split"]]
            results = _write_runs(workspace, options, splittings, folder, out)
        # Only now, so that an export that fails or is stopped leaves the workspace describing the last one.
        with workspace.transaction() as db:
            if options.keep_splits:
                clear_latest(workspace)
            else:
                save_latest(workspace, settings, first)
            if not results[0].failures:
                db.execute("UPDATE OR REPLACE current_export SET stage = 'finished'")
    return results


def _write_runs(
    workspace: Workspace, options: ExportOptions, splittings: list[Splitting], folder: Path, out: Path
) -> list[Export]:
    """Writes into `folder`, which is to become `out`."""
    writer = _Writer(workspace, options, Clips(workspace, (run.frame["id"] for run in splittings)))
    if options.runs == 1:
        return [replace(writer.write(folder, splittings.pop()), folder=out)]
    runs = {f"run-{number:02}": splitting for number, splitting in enumerate(splittings, 1)}
    results = [replace(writer.write(folder / run, runs[run]), folder=out / run) for run in runs]
    _write_json(folder / reading.MANIFEST_FILE, _HEADER | {"runs": list(runs)})
    known = {f"{run}/{n}": h for run in runs for n, h in reading.read_checksums(folder / run).items()}
    write_checksums(folder, known)
    return results


def _split(workspace: Workspace, options: ExportOptions) -> list[Splitting]:
    settings: dict[str, Any] = {"seed": options.seed, "group_by": options.group_by, "select": options.select}
    if options.keep_splits:
        return [split_workspace(workspace, keep_splits=True, as_latest=False, **settings)]
    return repeated_splits(workspace, options.runs, as_latest=False, **settings)


def _with_few_shots(splitting: Splitting, options: ExportOptions) -> Splitting:
    if options.shots is None:
        return splitting
    frame, recipe = splitting.frame, splitting.recipe
    task = options.shots_task or recipe.task_names[0]
    kept = few_shot(frame, task, options.shots, recipe.split.seed) | (frame["split"] != "train")
    return Splitting(
        frame[kept].reset_index(drop=True),
        splitting.left_out | {"not drawn for the few-shot subset": int((~kept).sum())},
        [
            *splitting.notes,
            f"Train is a subset, with {counted(options.shots, 'item')} of each class of {task}.",
        ],
        recipe,
    )


class _Writer:
    """Holds what the runs of one export have in common."""

    def __init__(self, workspace: Workspace, options: ExportOptions, clips: Clips) -> None:
        self._workspace, self._options, self._clips = workspace, options, clips
        self._annotation = provenance.read_annotation(workspace)
        self._details = read_label_details(workspace)
        self._release = Release(clips.files) if options.release else None

    def write(self, folder: Path, splitting: Splitting) -> Export:
        workspace, recipe = self._workspace, splitting.recipe
        frame = self._clips.named_in(public_rows(workspace, splitting.frame)).join(self._details, on="id")
        # A `sync` that runs meanwhile can withdraw a label after the split has read it.
        if frame["method"].isna().any():
            raise CurateError("Labels changed while they were being exported. Export again.")
        manifest = self._describe(frame, splitting)
        sources = provenance.credited_sources(workspace, frame, titles=not self._release)
        folder.mkdir(exist_ok=True)
        if self._release:
            frame = self._release.without_content(frame)
            manifest["notes"] += self._release.notes(frame)
        manifest |= self._write_rows(folder, frame, splitting, list(manifest["statistics"]["splits"]))

        checksums = hash_files(folder)
        manifest["content"] = digest(checksums)
        provenance.write_sources(folder, sources)
        provenance.write_judgments(folder, workspace, self._annotation)
        write_text(folder / reading.RECIPE_FILE, public_recipe(recipe))
        write_text(folder / CARD_FILE, render_card(manifest, recipe, sources))
        _write_json(folder / CROISSANT_FILE, croissant(manifest, recipe, checksums))
        _write_json(folder / reading.MANIFEST_FILE, manifest)
        write_checksums(folder, checksums)
        sizes = {split: entry["rows"] for split, entry in manifest["splits"].items()}
        notes = [*caveats(manifest), *manifest["notes"]]
        return Export(
            folder, sizes, splitting.left_out, manifest["missing_media"], notes, self._clips.failures
        )

    def _describe(self, frame: pd.DataFrame, splitting: Splitting) -> dict[str, Any]:
        options, recipe = self._options, splitting.recipe
        audit = audit_frame(frame, recipe)
        if not options.keep_splits:
            _refuse_leaks(audit)
        splits = sorted(frame["split"].unique(), key=reading.split_order)
        has_no_clip = frame["video"].isna() & frame["audio"].isna() & (recipe.modalities != ("text",))
        return _HEADER | {
            "format": options.format,
            "release": options.release,
            "kept_splits": options.keep_splits,
            "licence": options.licence,
            "note": options.note,
            "synthetic": self._workspace.get_meta(SYNTHETIC_KEY),
            "inherited": json.loads(self._workspace.get_meta(INHERITED_KEY) or "[]"),
            "languages": sorted({*frame["language"].dropna().unique()} or {recipe.language} - {None}),
            "left_out": splitting.left_out,
            "missing_media": int(has_no_clip.sum()),
            "doubtful_texts": None if options.release else int(doubtful_texts(frame).sum()),
            "notes": list(splitting.notes),
            "methods": frame["method"].value_counts().sort_index().to_dict(),
            "statistics": dataset_statistics(self._workspace, frame, splits),
            "annotation": self._annotation.summary,
            "leaks": audit.leaks,
            "audit": [asdict(split) for split in audit.splits],
        }

    def _write_rows(
        self, folder: Path, frame: pd.DataFrame, splitting: Splitting, splits: list[str]
    ) -> dict[str, Any]:
        """Returns the manifest's entries that say where the rows are."""
        chosen, files = self._options.format, self._clips.files
        table = typed_table(frame, splitting.recipe)
        indexed: list[str] = []
        if chosen != "webdataset":
            self._clips.copy_to(folder, frame)
        if chosen == "paper":
            for name, text in render_layout(frame, splitting.recipe):
                if name in (CARD_FILE, CROISSANT_FILE, reading.MANIFEST_FILE, reading.RECIPE_FILE):
                    raise CurateError(
                        f"An export has its own {name}. Rename that file in the recipe's layout."
                    )
                write_text(folder / name, text)
                indexed.append(name)
        entries = {}
        with track("Writing", len(frame)) as advance:
            for split in splits:
                rows = table.filter(pa.array(frame["split"] == split))
                written = tables = (
                    [] if chosen == "paper" else formats.WRITERS[chosen](folder, split, rows, files)
                )
                if chosen not in TABLE_FORMATS:
                    indexed += written
                    tables = formats.write_index(folder, split, rows)
                entries[split] = {"rows": len(rows), "files": written, "tables": tables}
                advance(len(rows))
        return {"columns": type_names(table.schema), "splits": entries, "indexed_files": indexed}


def _refuse_leaks(audit: Audit) -> None:
    if leaking := next((split for split in audit.splits if split.leaks), None):
        raise CurateError(
            f"Nothing was exported, since {leaking.split} would leak: {leaking.exact_duplicates:,} exact and "
            f"{leaking.near_duplicates:,} near duplicates, and {leaking.shared_groups:,} rows of shared "
            "groups. Try another --seed or --group-by, and report this as a fault."
        )


def _write_json(path: Path, content: Mapping[str, Any]) -> None:
    write_text(path, json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False) + "\n")
