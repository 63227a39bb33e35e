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
from toxcurate.datasets.audit import Audit, audit_frame
from toxcurate.datasets.exporting import formats, provenance
from toxcurate.datasets.exporting.card import Manifest, render_card
from toxcurate.datasets.exporting.clips import Clips
from toxcurate.datasets.exporting.columns import doubtful_texts, type_names, typed_table
from toxcurate.datasets.exporting.croissant import CROISSANT_FILE, croissant
from toxcurate.datasets.exporting.folder import CARD_FILE, hash_files, write_checksums
from toxcurate.datasets.exporting.options import TABLE_FORMATS, ExportOptions
from toxcurate.datasets.exporting.privacy import public_recipe, public_rows
from toxcurate.datasets.exporting.statistics import dataset_statistics
from toxcurate.datasets.layouts.tables import render_layout
from toxcurate.datasets.splitting import Splitting
from toxcurate.errors import CurateError
from toxcurate.progress import track
from toxcurate.schemas.recipe import Recipe
from toxcurate.wording import counted
from toxcurate.workspace import Workspace
from toxcurate.workspace.files import digest, write_text
from toxcurate.workspace.queries.labelled import source_details

# Keys of the workspace's meta table, whose values head the card.
SYNTHETIC_KEY = "synthetic"  # a sentence on what was made up
INHERITED_KEY = "inherited_caveats"  # a JSON list of sentences, from a release that was rebuilt here

_HEADER = {"kind": reading.KIND, "format_version": reading.FORMAT_VERSION, "toxcurate": __version__}


class Writer:
    """Holds what the runs of one export have in common."""

    def __init__(self, workspace: Workspace, options: ExportOptions, clips: Clips) -> None:
        self._workspace, self._options, self._clips = workspace, options, clips
        self._annotation = provenance.read_annotation(workspace)
        self._sources = source_details(workspace)

    def write_runs(self, folder: Path, splittings: list[Splitting]) -> dict[str, Manifest]:
        """Each run's manifest, by its folder's name within `folder`. That of a single run is ""."""
        if len(splittings) == 1:
            return {"": self._write(folder, splittings[0])}
        names = [f"run-{number:02}" for number in range(1, len(splittings) + 1)]
        runs = {name: self._write(folder / name, run) for name, run in zip(names, splittings, strict=True)}
        _write_json(folder / reading.MANIFEST_FILE, _HEADER | {"runs": names})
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
            frame[["text", "roman", *reading.MEDIA]] = None
            frame["fingerprint"] = frame["id"].map(self._clips.fingerprints).astype("str")
            if unlinked := int(frame["url"].isna().sum()):
                manifest["notes"].append(
                    f"{counted(unlinked, 'item has', 'items have')} no web address, so only someone who "
                    "holds their files can rebuild them."
                )
        manifest |= self._write_rows(folder, frame, recipe, list(manifest["statistics"]["splits"]))

        checksums = hash_files(folder)
        manifest["content"] = digest(checksums)
        provenance.write_provenance(folder, sources, self._annotation, recipe)
        write_text(folder / reading.RECIPE_FILE, public_recipe(recipe))
        write_text(folder / CARD_FILE, render_card(manifest, recipe, sources))
        _write_json(folder / CROISSANT_FILE, croissant(manifest, recipe, checksums))
        _write_json(folder / reading.MANIFEST_FILE, manifest)
        write_checksums(folder, checksums)
        return manifest

    def _describe(self, frame: pd.DataFrame, splitting: Splitting) -> dict[str, Any]:
        options, recipe = self._options, splitting.recipe
        audit = audit_frame(frame, recipe)
        if not options.keep_splits:
            _refuse_leaks(audit)
        about_hindi = recipe.language == "hi" or (self._sources["language"] == "hi").any()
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
            "methods": frame["_method"].value_counts().sort_index().to_dict(),
            "statistics": dataset_statistics(frame, recipe, about_hindi=about_hindi),
            "annotation": self._annotation.summary,
            "leaks": audit.leaks,
            "audit": [asdict(split) for split in audit.splits],
        }

    def _write_rows(
        self, folder: Path, frame: pd.DataFrame, recipe: Recipe, splits: list[str]
    ) -> dict[str, Any]:
        """Returns the manifest's entries that say where the rows are."""
        chosen, files = self._options.format, self._clips.files
        table = typed_table(frame, recipe)
        indexed: list[str] = []
        if chosen != "webdataset":
            self._clips.copy_to(folder, frame)
        if chosen == "paper":
            for name, text in render_layout(frame, recipe):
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
