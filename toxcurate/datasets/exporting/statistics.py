"""The figures that the papers tabulate: classes by split and by corpus, lengths, and the share of Hindi."""

from typing import Any

import pandas as pd

from toxcurate.datasets.reading import split_order
from toxcurate.schemas.recipe import Recipe

_MOST_CORPORA = 50


def dataset_statistics(frame: pd.DataFrame, recipe: Recipe, *, about_hindi: bool) -> dict[str, Any]:
    splits = sorted(frame["split"].unique(), key=split_order)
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


def _mean(values: pd.Series) -> float | None:
    return round(float(values.dropna().mean()), 4) if values.notna().any() else None
