"""Where an export's material and labels came from: sources to credit, annotators, and their agreement."""

from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from toxcurate.annotate.agreement import measure
from toxcurate.annotate.answers import first_round_judgments, task_ratings
from toxcurate.annotate.state import all_gates
from toxcurate.datasets.exporting.privacy import annotator_pseudonym, map_distinct, shareable_url
from toxcurate.datasets.rows import read_frame
from toxcurate.workspace import Workspace
from toxcurate.workspace.tables import write_table

SOURCES_FILE = "provenance/sources.csv"
JUDGMENTS_FILE = "provenance/judgments.csv"
NO_LICENCE = "not stated"

# A local file's title is its name on the curator's disk, which is nobody else's business.
_SOURCES = """
SELECT id AS source, url, iif(url IS NULL, NULL, title) AS title, channel, published, licence FROM sources
"""
_WHO_ANSWERED = """
SELECT name, scripted, role = 'expert' AS expert FROM annotators WHERE state != 'discarded' AND EXISTS (
    SELECT 1 FROM assignments JOIN judgments ON assignment = assignments.id
    WHERE annotator = name AND reason != 'qualification' AND outcome = 'answered'
)
"""


@dataclass(frozen=True)
class Annotation:
    """What annotators did in the whole workspace. It is the same for every splitting."""

    summary: dict[str, Any]
    judgments: list[list[str | None]]  # item, pseudonym, then a class per task and feature


def read_annotation(workspace: Workspace) -> Annotation:
    """Items that were left out count too: kappa on the settled ones alone would flatter."""
    people = workspace.db.execute(_WHO_ANSWERED).fetchall()
    pseudonyms = {
        person["name"].lower(): annotator_pseudonym(workspace, person["name"], scripted=person["scripted"])
        for person in people
    }
    questions = list(workspace.recipe.allowed_answers)
    judgments = [
        [item, pseudonyms[answer.annotator.lower()], *map(answer.classes.get, questions)]
        for item, answers in first_round_judgments(workspace).items()
        for answer in answers
    ]
    judgments.sort(key=lambda row: row[:2])
    kinds = Counter(
        "scripted" if p["scripted"] else "experts" if p["expert"] else "annotators" for p in people
    )
    summary = {
        **{kind: kinds[kind] for kind in ("annotators", "experts", "scripted")},
        "judgments": len(judgments),
        "agreement": [asdict(measure(ratings)) for ratings in task_ratings(workspace)] if judgments else [],
        "failed_gates": [gate.describe()[0] for gate in all_gates(workspace) if gate.verdict == "failed"],
    }
    return Annotation(summary, judgments)


def write_judgments(folder: Path, workspace: Workspace, annotation: Annotation) -> None:
    if annotation.judgments:
        headings = ["item", "annotator", *workspace.recipe.allowed_answers]
        write_table(folder / JUDGMENTS_FILE, headings, annotation.judgments)


def credited_sources(workspace: Workspace, frame: pd.DataFrame, *, titles: bool) -> pd.DataFrame:
    """A row per source that has an item in `frame`, those with the most first."""
    used = frame.groupby("source").agg(corpus=("corpus", "first"), items=("id", "size"))
    sources = read_frame(workspace.db, _SOURCES).merge(used, on="source")
    sources["url"] = map_distinct(sources["url"], shareable_url)
    sources["licence"] = sources["licence"].fillna(NO_LICENCE)
    sources = sources.sort_values(["items", "source"], ascending=[False, True], ignore_index=True)
    return sources if titles else sources.drop(columns="title")


def write_sources(folder: Path, sources: pd.DataFrame) -> None:
    cells = sources.astype(object).where(sources.notna(), None)
    write_table(folder / SOURCES_FILE, list(sources), cells.itertuples(index=False))
