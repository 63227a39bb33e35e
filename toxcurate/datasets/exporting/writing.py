"""Writing rows that have their splits and clips into a folder, with their card and manifest."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from toxcurate import __version__
from toxcurate.datasets import reading
from toxcurate.datasets.audit import audit_frame
from toxcurate.datasets.exporting import formats, provenance
from toxcurate.datasets.exporting.annotation import AnnotationRecord
from toxcurate.datasets.exporting.card import CARD_FILE, render_card
from toxcurate.datasets.exporting.clips import Clips
from toxcurate.datasets.exporting.columns import disputed_texts, doubtful_texts, task_methods, typed_table
from toxcurate.datasets.exporting.croissant import CROISSANT_FILE, croissant
from toxcurate.datasets.exporting.folder import hash_files, write_checksums
from toxcurate.datasets.exporting.licences import standard_name
from toxcurate.datasets.exporting.privacy import public_recipe, public_rows
from toxcurate.datasets.layouts.rendering import render_layout
from toxcurate.datasets.reading import Manifest
from toxcurate.datasets.splitting import Splitting
from toxcurate.errors import CurateError
from toxcurate.files import digest, write_text
from toxcurate.options import TABLE_FORMATS, ExportOptions
from toxcurate.progress import track
from toxcurate.schemas.recipe import Recipe
from toxcurate.tables import own_exports
from toxcurate.wording import counted
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.exports import source_details

# Keys of the workspace's meta table, whose values head the card.
SYNTHETIC_KEY = "synthetic"  # a sentence on what was made up
INHERITED_KEY = "inherited_caveats"  # a JSON list of sentences, from a release that was rebuilt here

_HEADER = {"kind": own_exports.KIND, "format_version": reading.FORMAT_VERSION, "toxcurate": __version__}
_MOST_CORPORA = 50


class Writer:
    """Holds what the runs of one export have in common."""

    def __init__(
        self, workspace: Workspace, options: ExportOptions, clips: Clips, annotation: AnnotationRecord
    ) -> None:
        self._workspace, self._options, self._clips, self._annotation = workspace, options, clips, annotation
        self._sources = source_details(workspace)

    def write_runs(self, folder: Path, splittings: list[Splitting]) -> dict[str, Manifest]:
        """Each run's manifest, by its folder's name within `folder`. That of a single run is ""."""
        if len(splittings) == 1:
            return {"": self._write(folder, splittings[0])}
        names = [f"run-{number:02}" for number in range(1, len(splittings) + 1)]
        runs = {name: self._write(folder / name, run) for name, run in zip(names, splittings, strict=True)}
        _write_json(folder / own_exports.MANIFEST_FILE, _HEADER | {"runs": names})
        known = {f"{run}/{n}": h for run in runs for n, h in reading.read_checksums(folder / run).items()}
        write_checksums(folder, known)
        return runs

    def _write(self, folder: Path, splitting: Splitting) -> Manifest:
        recipe, is_release = splitting.recipe, self._options.release
        frame = self._clips.named_in(public_rows(self._workspace, splitting.frame))
        manifest = self._describe(frame, splitting)
        sources = provenance.credited_sources(self._sources, frame, titles=not is_release)
        folder.mkdir(exist_ok=True)
        if is_release:
            # Clips give way to their fingerprints. A comment needs none: its id is a digest of its text.
            frame[["text", "roman", "_kept", *reading.MEDIA]] = None
            frame["fingerprint"] = frame["id"].map(self._clips.fingerprints).astype("str")
            if unlinked := int(frame["url"].isna().sum()):
                manifest["notes"].append(
                    f"{counted(unlinked, 'item has', 'items have')} no web address, so only someone who "
                    "holds their files can rebuild them."
                )
        manifest |= self._write_rows(folder, frame, recipe, list(manifest["statistics"]["splits"]))

        checksums = hash_files(folder)
        manifest["content"] = digest(checksums)
        provenance.write_csv(folder / provenance.SOURCES_FILE, sources)
        if len(judgments := self._annotation.judgments):
            provenance.write_csv(folder / provenance.JUDGMENTS_FILE, judgments)
        write_text(folder / own_exports.RECIPE_FILE, public_recipe(recipe))
        write_text(folder / CARD_FILE, render_card(manifest, recipe, sources))
        _write_json(folder / CROISSANT_FILE, croissant(manifest, recipe, checksums))
        _write_json(folder / own_exports.MANIFEST_FILE, manifest)
        write_checksums(folder, checksums)
        return manifest

    def _describe(self, frame: pd.DataFrame, splitting: Splitting) -> dict[str, Any]:
        options, recipe = self._options, splitting.recipe
        audit = audit_frame(frame, recipe, splitting.copies, splitting.links)
        if not options.keep_splits and (leaky := next((s for s in audit.splits if s.leaks), None)):
            raise CurateError(
                f"Nothing was exported, since {leaky.split} would leak: {leaky.exact_duplicates:,} exact and "
                f"{leaky.near_duplicates:,} near duplicates, and {leaky.shared_groups:,} rows of shared "
                "groups. Try another --seed or --group-by, and report this as a fault."
            )
        exported = set(frame["source"].unique().tolist())
        about_hindi = recipe.language == "hi" or (self._sources["language"] == "hi").any()
        has_no_clip = frame["video"].isna() & frame["audio"].isna() & (recipe.modalities != ("text",))
        return _HEADER | {
            "format": options.format,
            "release": options.release,
            "kept_splits": options.keep_splits,
            "licence": options.licence and standard_name(options.licence),
            "note": options.note,
            "synthetic": self._workspace.get_meta(SYNTHETIC_KEY),
            "inherited": json.loads(self._workspace.get_meta(INHERITED_KEY) or "[]"),
            "languages": sorted({*frame["language"].dropna().unique()} or {recipe.language} - {None}),
            "left_out": splitting.left_out,
            "missing_media": int((has_no_clip & ~frame["_withheld_clip"]).sum()),
            "withheld_clips": int(frame["_withheld_clip"].sum()),
            "silenced_clips": int(
                (frame["_silences"].notna() & (frame["video"].notna() | frame["audio"].notna())).sum()
            ),
            "masked_texts": None if options.release else int(frame["_masked"].sum()),
            "doubtful_texts": None if options.release else int(doubtful_texts(frame).sum()),
            "disputed_texts": None if options.release else int(disputed_texts(frame).sum()),
            "corrected_texts": None if options.release else int(frame["_corrected"].sum()),
            "recognisers": {} if options.release else _counts(frame["_recogniser"]),
            "notes": list(splitting.notes),
            "methods": _counts(frame["_method"]),
            "task_methods": {task: _counts(used) for task, used in task_methods(frame, recipe).items()},
            "statistics": _statistics(frame, recipe, about_hindi=about_hindi),
            "annotation": self._annotation.summary,
            "copies": [list(pair) for pair in splitting.copies if exported.issuperset(pair)],
            "leaks": audit.leaks,
            "audit": [asdict(split) for split in audit.splits],
        }

    def _write_rows(
        self, folder: Path, frame: pd.DataFrame, recipe: Recipe, splits: list[str]
    ) -> dict[str, Any]:
        """Returns the manifest's entries that say where the rows are."""
        chosen = self._options.format
        table = typed_table(frame, recipe)
        indexed: list[str] = []
        if chosen != "webdataset":
            self._clips.copy_to(folder, frame)
        if chosen == "paper":
            for name, text in render_layout(frame, recipe):
                if name in (CARD_FILE, CROISSANT_FILE, own_exports.MANIFEST_FILE, own_exports.RECIPE_FILE):
                    raise CurateError(
                        f"An export has its own {name}. Rename that file in the recipe's layout."
                    )
                write_text(folder / name, text)
                indexed.append(name)
        entries, write = {}, formats.WRITERS.get(chosen)
        with track("Writing", len(frame)) as advance:
            for split in splits:
                rows = table.filter(pa.array(frame["split"] == split))
                written = tables = write(folder, split, rows, self._clips.files) if write else []
                if chosen not in TABLE_FORMATS:
                    indexed += written
                    tables = formats.write_index(folder, split, rows)
                entries[split] = {"rows": len(rows), "files": written, "tables": tables}
                advance(len(rows))
        type_names = {kind: name for name, kind in reading.COLUMN_TYPES.items()}
        columns = {field.name: type_names[field.type] for field in table.schema}
        return {"columns": columns, "splits": entries, "indexed_files": indexed}


def _write_json(path: Path, content: Mapping[str, Any]) -> None:
    write_text(path, json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def _statistics(frame: pd.DataFrame, recipe: Recipe, *, about_hindi: bool) -> dict[str, Any]:
    """The figures that the papers tabulate: classes by split and by corpus, lengths, the share of Hindi."""
    splits = sorted(frame["split"].unique(), key=reading.split_order)
    frame = frame[["split", "corpus", "recording", "_hindi_share", *recipe.allowed_answers]].assign(
        seconds=frame["end"] - frame["start"], words=frame["text"].str.count(r"\S+").replace(0, None)
    )
    sizes = frame["corpus"].value_counts().sort_index().sort_values(ascending=False, kind="stable")
    return {
        "total": _summary(frame, recipe),
        "splits": {split: _summary(frame[frame["split"] == split], recipe) for split in splits},
        "corpora": {
            name: _summary(frame[frame["corpus"] == name], recipe) for name in sizes.index[:_MOST_CORPORA]
        },
        "labelled": {name: int(frame[name].notna().sum()) for name in recipe.allowed_answers},
        "features": {box.name: int((frame[box.name] == "yes").sum()) for box in recipe.features},
        "mean_words": _mean(frame["words"]),
        "mean_seconds": _mean(frame["seconds"]) if frame["seconds"].notna().all() else None,
        # Elsewhere the tagger's guesses would pass for a measurement.
        "mean_hindi_share": _mean(frame["_hindi_share"]) if about_hindi else None,
    }


def _summary(rows: pd.DataFrame, recipe: Recipe) -> dict[str, Any]:
    counts = {task.name: rows[task.name].value_counts() for task in recipe.tasks}
    return {
        "items": len(rows),
        "recordings": int(rows["recording"].nunique()),
        # A sum over some of the rows would be mistaken for the whole.
        "seconds": round(float(rows["seconds"].sum()), 3) if rows["seconds"].notna().all() else None,
        "classes": {
            task.name: {name: int(counts[task.name].get(name, 0)) for name in task.class_names}
            for task in recipe.tasks
        },
    }


def _counts(values: pd.Series) -> dict[str, int]:
    return {str(value): int(count) for value, count in values.value_counts().sort_index().items()}


def _mean(values: pd.Series) -> float | None:
    return round(float(values.dropna().mean()), 4) if values.notna().any() else None
