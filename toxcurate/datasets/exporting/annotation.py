"""Who labelled an export's items, what each of them answered, and how far they agreed."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from toxcurate.annotate.agreement import measure
from toxcurate.annotate.state import all_gates
from toxcurate.annotate.votes import independent_votes, standing_votes
from toxcurate.datasets.exporting.privacy import annotator_pseudonym
from toxcurate.schemas.recipe import Recipe
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.annotators import contributors
from toxcurate.workspace.queries.counts import count_rows

MANY_JUDGMENTS = 300_000  # These take longer to read than a second Python takes to start.


@dataclass(frozen=True)
class AnnotationRecord:
    summary: dict[str, Any]  # for the manifest
    judgments: pd.DataFrame  # item, the annotator's pseudonym, then a class per task and feature

    def without(self, items: frozenset[str]) -> "AnnotationRecord":
        """Their judgments are not listed, but count towards agreement: kappa on the rest would flatter."""
        listed = self.judgments[~self.judgments["item"].isin(items)]
        return AnnotationRecord(self.summary | {"judgments": len(listed)}, listed)


@contextmanager
def reading_annotation(workspace: Workspace) -> Iterator[Callable[[], AnnotationRecord]]:
    """Yields a function that gives it. A large campaign is read meanwhile, on another core."""
    if count_rows(workspace, "judgments") < MANY_JUDGMENTS:
        yield partial(_read, workspace)
        return
    # Unlike the standard library's, its workers do not run the caller's script again.
    from joblib.externals.loky import ProcessPoolExecutor

    with ProcessPoolExecutor(1) as pool:
        yield pool.submit(_open_and_read, workspace.root, workspace.recipe).result


def _open_and_read(root: Path, recipe: Recipe) -> AnnotationRecord:
    with Workspace(root) as workspace:
        workspace.recipe = recipe  # Its file may have been edited since the caller read it.
        return _read(workspace)


def _read(workspace: Workspace) -> AnnotationRecord:
    people = contributors(workspace)
    pseudonyms = {p.name.lower(): annotator_pseudonym(workspace, p.name, scripted=p.scripted) for p in people}
    judgments = _judgments(workspace, pseudonyms)
    rated = map(independent_votes(workspace).ratings, workspace.recipe.tasks) if len(judgments) else ()
    kinds = Counter(
        "scripted" if p.scripted else "experts" if p.role == "expert" else "annotators" for p in people
    )
    failed = [gate for gate in all_gates(workspace) if gate.verdict == "failed"]
    summary = {
        **{kind: kinds[kind] for kind in ("annotators", "experts", "scripted")},
        "agreement": [asdict(measure(ratings)) for ratings in rated],
        # Without the curator's note on its release, which may name an annotator.
        "failed_gates": [replace(gate, release_note=None).describe()[0] for gate in failed],
    }
    return AnnotationRecord(summary, judgments)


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
