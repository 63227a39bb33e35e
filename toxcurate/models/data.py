"""The rows that models train on and are scored on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from toxcurate.datasets.audit.links import LinkRules, Links
from toxcurate.datasets.reading import check_classes, read_dataset, read_manifest
from toxcurate.datasets.selection import few_shot
from toxcurate.errors import CurateError
from toxcurate.files import digest, file_hash
from toxcurate.models.base import LEAKS, chosen_tasks
from toxcurate.models.settings import Settings
from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.tasks import Task
from toxcurate.wording import counted

PUBLISHED_ID = "published_id"  # an optional column: the id that an imported table gave the row
_ENOUGH_ROWS = 50  # to make choices by


@dataclass(frozen=True)
class Data:
    """An exported dataset, or any frame with `id`, `split`, the model's inputs and a column per task."""

    rows: pd.DataFrame
    recipe: Recipe
    folder: Path | None = None

    def __post_init__(self) -> None:
        check_classes(self.rows, self.recipe, "The data")

    def split(self, name: str) -> pd.DataFrame:
        places = np.flatnonzero(self.rows["split"] == name)
        # In an export a split's rows stand together, and a slice of them copies nothing.
        together = len(places) and places[-1] - places[0] == len(places) - 1
        return self.rows.iloc[slice(places[0], places[-1] + 1) if together else places].reset_index(drop=True)

    def rows_to_score(self, name: str) -> pd.DataFrame:
        if (rows := self.split(name)).empty:
            present = ", ".join(self.rows["split"].unique())
            raise CurateError(f"The dataset has no {name} rows. Choose --split among: {present}.")
        return rows

    def ids_by_split(self) -> dict[str, list[str]]:
        return {str(name): part.tolist() for name, part in self.rows.groupby("split")["id"]}

    def without_media(self) -> "Data":
        """Drops the columns of clips, which the training of a text model would otherwise hash."""
        return replace(self, rows=self.rows.drop(columns=["audio", "video"], errors="ignore"))


def read_data(dataset: Data | str | Path) -> Data:
    if isinstance(dataset, Data):
        return dataset
    if runs := read_manifest(dataset).get("runs"):
        raise CurateError(
            f"{dataset} holds {len(runs)} splittings. Train on all with --runs {len(runs)}, "
            f"or name one, such as {Path(dataset) / str(runs[0])}."
        )
    found = read_dataset(Path(dataset))
    return Data(found.rows, found.recipe, found.folder)


def read_versions(dataset: Data | str | Path) -> list[Data]:
    """Each splitting of an export that was made with `--runs`, or else the one dataset."""
    if isinstance(dataset, Data):
        return [dataset]
    names = read_manifest(dataset).get("runs") or ["."]
    return [read_data(Path(dataset) / Path(str(name)).name) for name in names]


def training_rows(data: Data, settings: Settings) -> pd.DataFrame:
    """The training split, or with `shots` the few rows that are drawn from it."""
    rows = data.split("train")
    if rows.empty:
        raise CurateError("The dataset has no training rows. Export it with a train split.")
    if not settings.shots:
        return rows
    task = chosen_tasks(settings, data.recipe)[0].name
    return rows[few_shot(rows, task, settings.shots, settings.seed)].reset_index(drop=True)


def vote_counts(rows: pd.DataFrame, task: Task) -> NDArray[np.int64]:
    """(rows, classes). A row that nobody voted on has zeros."""
    counts = np.zeros((len(rows), len(task.classes)), np.int64)
    if (cells := rows.get(f"{task.name}_votes")) is not None:
        for row, votes in zip(np.flatnonzero(cells.notna()), cells.dropna().tolist(), strict=True):
            if len(votes) != len(task.classes):
                raise CurateError(f"{cells.name} needs a count for each class of {task.name}. Export again.")
            counts[row] = votes
    return counts


def check_inputs(rows: pd.DataFrame, inputs: Sequence[str], model: str) -> None:
    """Text may be empty in places, as in a clip without speech. Media may not."""
    for name in inputs:
        absent = rows[name].fillna("") == "" if name in rows else pd.Series(True, rows.index)
        if len(rows) and (absent.all() if name == "text" else absent.any()):
            raise CurateError(
                f"{model} reads {name}, which is missing from {int(absent.sum()):,} of "
                f"{counted(len(rows), 'row')}. "
                f"Export the dataset with its {name}, or choose a model or settings that do without."
            )


def mark_leaks(train: pd.DataFrame, validation: pd.DataFrame, recipe: Recipe) -> pd.DataFrame:
    """Marks the validation rows that match a training row, since choosing by them rewards memorising.

    None is marked if that would leave only a handful, which would be the worse guide.
    """
    if validation.empty:
        return validation
    rows = pd.concat([train, validation], ignore_index=True)
    ranks = (np.arange(len(rows)) >= len(train)).astype(np.int64)
    leaking = Links(rows, LinkRules.of(recipe)).matches(ranks).leaking[len(train) :]
    pa.default_memory_pool().release_unused()  # or the search's memory would add to training's
    enough = (~leaking).sum() >= min(_ENOUGH_ROWS, len(validation) / 2)
    return validation.assign(**{LEAKS: leaking & enough})


def rows_digest(rows: pd.DataFrame, tasks: Sequence[str], media: Sequence[str] = ("audio", "video")) -> str:
    """A digest of the rows and their clips' bytes, which stays the same when the dataset is moved."""
    cells = [rows[name].fillna("").tolist() for name in ("id", "split", "text", *tasks) if name in rows]
    clips = [rows[name].dropna().tolist() for name in media if name in rows]
    return digest(cells, [file_hash(Path(path)) for paths in clips for path in paths if path])


def split_afresh(data: Data, seeds: Sequence[int]) -> list[Data]:
    """The rows of train, validation and test, split again for each seed as `export` would."""
    from toxcurate.datasets.rows import LabelledRows
    from toxcurate.datasets.splitting.placing import NEW
    from toxcurate.datasets.splitting.splitter import Splitter

    resplit = data.rows["split"].isin(["train", "validation", "test"])
    pool = data.rows[resplit].drop(columns="split").reset_index(drop=True)
    if "recording" not in pool and "source" in pool:
        pool["recording"] = pool["source"]
    needed = ("source", "recording", "channel", "speaker", "corpus", "name", "start", "end", "text")
    pool = pool.assign(**{name: pd.Series(None, pool.index, "str") for name in needed if name not in pool})
    export = data.recipe.export.model_copy(update={"trigger": None})
    splitter = Splitter(LabelledRows(pool, {}), data.recipe.model_copy(update={"export": export}))
    results = []
    for seed in seeds:
        recipe = data.recipe.model_copy(update={"split": data.recipe.split.model_copy(update={"seed": seed})})
        places = splitter.place(recipe, np.full(len(pool), NEW))
        frame = splitter.finish(recipe, places, select=False).frame
        splits = data.rows["id"].map(frame.set_index("id")["split"]).where(resplit, data.rows["split"])
        results.append(replace(data, rows=data.rows.assign(split=splits).dropna(subset="split")))
    return results
