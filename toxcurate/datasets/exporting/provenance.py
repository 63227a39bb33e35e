"""The files in `provenance/`, and the sources that an export credits there."""

import codecs
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from toxcurate.datasets.reading import is_export, read_manifest
from toxcurate.tables import guard_cell, read_table
from toxcurate.workspace.queries.frames import map_distinct

SOURCES_FILE = "provenance/sources.csv"
JUDGMENTS_FILE = "provenance/judgments.csv"
NO_LICENCE = "not stated"


def export_has_source(folder: Path, source_id: str) -> bool:
    """Whether the folder is an export that credits the source, or holds runs of which one does."""
    if not is_export(folder):
        return False
    tables = (folder / run / SOURCES_FILE for run in read_manifest(folder).get("runs") or [""])
    return any(
        source_id in read_table(table, ["source"], only_wanted=True).column("source") for table in tables
    )


def write_csv(path: Path, frame: pd.DataFrame) -> None:
    """As `write_table` does, but a column at a time, which is several times as quick."""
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
