"""Where an export's material and labels came from: sources to credit, annotators, and their agreement."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from toxcurate.annotate.agreement import measure
from toxcurate.annotate.state import all_gates
from toxcurate.annotate.statistics.ratings import Indices
from toxcurate.annotate.votes import independent_votes, standing_votes
from toxcurate.datasets.exporting.privacy import annotator_pseudonym, shareable_url
from toxcurate.datasets.reading import is_export, read_manifest
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.annotators import contributors
from toxcurate.workspace.queries.frames import map_distinct
from toxcurate.workspace.spreadsheets import read_table

SOURCES_FILE = "provenance/sources.csv"
JUDGMENTS_FILE = "provenance/judgments.csv"
NO_LICENCE = "not stated"


def read_annotation(
    workspace: Workspace, held: frozenset[str]
) -> tuple[dict[str, Any], list[tuple[str | None, ...]]]:
    """A summary for the manifest, and the judgments: item, pseudonym, then a class per task and feature.

    Items that were left out count too: kappa on the settled ones alone would flatter. Only the
    judgments of `held` items are not listed.
    """
    people = contributors(workspace)
    pseudonyms = {p.name.lower(): annotator_pseudonym(workspace, p.name, scripted=p.scripted) for p in people}
    questions = list(workspace.recipe.allowed_answers)
    votes = standing_votes(workspace)
    names = [pseudonyms[name.lower()] for name in votes.annotators]
    cells = [tuple(map(answer.get, questions)) for answer in votes.answers]
    order = np.lexsort((_ranks(names)[votes.rows[:, 1]], _ranks(votes.items)[votes.rows[:, 0]]))
    ordered = zip(*votes.rows[order, :3].T.tolist(), strict=True)
    judgments = [
        (votes.items[item], names[who], *cells[answer])
        for item, who, answer in ordered
        if votes.items[item] not in held
    ]
    rated = map(independent_votes(workspace).ratings, workspace.recipe.tasks) if judgments else ()
    kinds = Counter(
        "scripted" if p.scripted else "experts" if p.role == "expert" else "annotators" for p in people
    )
    summary = {
        **{kind: kinds[kind] for kind in ("annotators", "experts", "scripted")},
        "judgments": len(judgments),
        "agreement": [asdict(measure(ratings)) for ratings in rated],
        "failed_gates": [gate.describe()[0] for gate in all_gates(workspace) if gate.verdict == "failed"],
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


def _ranks(names: Sequence[str]) -> Indices:
    return np.argsort(np.array(sorted(range(len(names)), key=names.__getitem__), np.int64))


def credited_sources(sources: pd.DataFrame, frame: pd.DataFrame, *, titles: bool) -> pd.DataFrame:
    """A row per source that has an item in `frame`, those with the most first."""
    used = frame.groupby("source").agg(corpus=("corpus", "first"), items=("id", "size"))
    sources = sources[["source", "url", "title", "channel", "published", "licence"]].merge(used, on="source")
    # A local file's title is its name on the curator's disk, which is nobody else's business.
    sources["title"] = sources["title"].where(sources["url"].notna())
    sources["url"] = map_distinct(sources["url"], shareable_url)
    sources["licence"] = sources["licence"].fillna(NO_LICENCE)
    sources = sources.sort_values(["items", "source"], ascending=[False, True], ignore_index=True)
    return sources if titles else sources.drop(columns="title")
