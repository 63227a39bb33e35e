"""Where an export's material and labels came from: sources to credit, annotators, and their agreement."""

import codecs
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from toxcurate.annotate.agreement import measure
from toxcurate.annotate.state import all_gates
from toxcurate.annotate.votes import independent_votes, standing_votes
from toxcurate.datasets.exporting.privacy import annotator_pseudonym
from toxcurate.datasets.reading import is_export, read_manifest
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.annotators import contributors
from toxcurate.workspace.queries.frames import map_distinct
from toxcurate.workspace.spreadsheets import guard_cell, read_table

SOURCES_FILE = "provenance/sources.csv"
JUDGMENTS_FILE = "provenance/judgments.csv"
NO_LICENCE = "not stated"


def read_annotation(workspace: Workspace, held: frozenset[str]) -> tuple[dict[str, Any], pd.DataFrame]:
    """A summary for the manifest, and the judgments: item, pseudonym, then a class per task and feature.

    Items that were left out count too: kappa on the settled ones alone would flatter. Only the
    judgments of `held` items are not listed.
    """
    people = contributors(workspace)
    pseudonyms = {p.name.lower(): annotator_pseudonym(workspace, p.name, scripted=p.scripted) for p in people}
    judgments = _judgments(workspace, pseudonyms)
    judgments = judgments[~judgments["item"].isin(held)]
    rated = map(independent_votes(workspace).ratings, workspace.recipe.tasks) if len(judgments) else ()
    kinds = Counter(
        "scripted" if p.scripted else "experts" if p.role == "expert" else "annotators" for p in people
    )
    failed = [gate for gate in all_gates(workspace) if gate.verdict == "failed"]
    summary = {
        **{kind: kinds[kind] for kind in ("annotators", "experts", "scripted")},
        "judgments": len(judgments),
        "agreement": [asdict(measure(ratings)) for ratings in rated],
        # Without the curator's note on its release, which may name an annotator.
        "failed_gates": [replace(gate, release_note=None).describe()[0] for gate in failed],
    }
    return summary, judgments


def export_has_source(folder: Path, source_id: str) -> bool:
    """Whether the folder is an export that credits the source, or holds runs of which one does."""
    if not is_export(folder):
        return False
    tables = (folder / run / SOURCES_FILE for run in read_manifest(folder).get("runs") or [""])
    return any(
        source_id in read_table(table, {"source": ()}, only_wanted=True).column("source") for table in tables
    )


def _judgments(workspace: Workspace, pseudonyms: Mapping[str, str]) -> pd.DataFrame:
    """By item and pseudonym. The columns are categorical, since there may be millions of rows."""
    votes = standing_votes(workspace)
    item, annotator, answer = votes.rows.T[:3]
    names = [pseudonyms[name.lower()] for name in votes.annotators]
    cells = {"item": (votes.items, item), "annotator": (names, annotator)} | {
        question: ([given.get(question) for given in votes.answers], answer)
        for question in workspace.recipe.allowed_answers
    }
    columns = {
        name: pd.Series(values, dtype="str").astype("category").array[at]
        for name, (values, at) in cells.items()
    }
    return pd.DataFrame(columns).sort_values(["item", "annotator"])


def write_csv(path: Path, frame: pd.DataFrame) -> None:
    """As `write_table` does, but a column at a time, which is ten times as quick."""
    guarded = {name: map_distinct(frame[name].astype("str"), guard_cell) for name in frame}
    path.parent.mkdir(exist_ok=True)
    with path.open("wb") as file:
        file.write(codecs.BOM_UTF8)
        pyarrow.csv.write_csv(pa.table(guarded), file)


def credited_sources(sources: pd.DataFrame, frame: pd.DataFrame, *, titles: bool) -> pd.DataFrame:
    """A row per source that has an item in `frame`, those with the most first."""
    used = frame.groupby("source").agg(url=("url", "first"), corpus=("corpus", "first"), items=("id", "size"))
    sources = sources.drop(columns=["url", "corpus"]).merge(used, on="source")
    sources = sources[["source", "url", "title", "channel", "published", "licence", "corpus", "items"]]
    # A local file's title is its name on the curator's disk, which is nobody else's business.
    sources["title"] = sources["title"].where(sources["url"].notna())
    sources["licence"] = sources["licence"].fillna(NO_LICENCE)
    sources = sources.sort_values(["items", "source"], ascending=[False, True], ignore_index=True)
    return sources if titles else sources.drop(columns="title")
