"""The figures that the papers tabulate: classes by split and by corpus, lengths, and the share of Hindi."""

from typing import Any

import pandas as pd

from toxcurate.datasets.rows import read_frame
from toxcurate.schemas.recipe import Recipe
from toxcurate.workspace import Workspace

_MOST_CORPORA = 50
_HINDI_SHARES = "SELECT id, hindi_share FROM current_items WHERE hindi_share IS NOT NULL"


def dataset_statistics(workspace: Workspace, frame: pd.DataFrame, splits: list[str]) -> dict[str, Any]:
    recipe = workspace.recipe
    frame = frame[["id", "split", "corpus", "recording", *recipe.allowed_answers]].assign(
        seconds=frame["end"] - frame["start"], words=frame["text"].str.count(r"\S+").replace(0, None)
    )
    sizes = frame["corpus"].value_counts().sort_index().sort_values(ascending=False, kind="stable")
    hindi = read_frame(workspace.db, _HINDI_SHARES, numeric=["hindi_share"]).merge(frame[["id"]])
    return {
        "total": _summary(frame, recipe),
        "splits": {split: _summary(frame[frame["split"] == split], recipe) for split in splits},
        "corpora": {
            name: _summary(frame[frame["corpus"] == name], recipe) for name in sizes.index[:_MOST_CORPORA]
        },
        "features": {box.name: int((frame[box.name] == "yes").sum()) for box in recipe.features},
        "mean_words": _mean(frame["words"]),
        "mean_seconds": _mean(frame["seconds"]) if frame["seconds"].notna().all() else None,
        # Elsewhere the tagger's guesses would pass for a measurement.
        "mean_hindi_share": _mean(hindi["hindi_share"]) if _is_about_hindi(workspace) else None,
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


def _mean(values: pd.Series) -> float | None:
    return round(float(values.dropna().mean()), 4) if values.notna().any() else None


def _is_about_hindi(workspace: Workspace) -> bool:
    heard = workspace.db.execute("SELECT 1 FROM sources WHERE language = 'hi'").fetchone()
    return workspace.recipe.language == "hi" or heard is not None
