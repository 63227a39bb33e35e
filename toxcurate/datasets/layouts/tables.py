"""Reading a table's rows by their description in the recipe's `[layout]`."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from toxcurate.datasets.layouts import file_names
from toxcurate.datasets.layouts.cells import KEPT, ON_YOUTUBE, Cells, read_cells
from toxcurate.datasets.layouts.clip_lists import is_clip_list, read_clip_list
from toxcurate.datasets.layouts.label_cells import decode_labels, decode_votes, named_missing
from toxcurate.datasets.layouts.options import meanings_in
from toxcurate.errors import CurateError
from toxcurate.options import ImportOptions
from toxcurate.schemas.layout_settings import LAYOUT_FIELDS, NamePattern
from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.tasks import spelling_key
from toxcurate.workspace.queries.frames import map_distinct

MAX_TEXT_CHARACTERS = 100_000


@dataclass(frozen=True)
class DecodedRows:
    """One file's rows. `frame` is indexed by line, and has the columns that `with_all_fields` gives."""

    path: Path
    frame: pd.DataFrame
    cells: Cells | None  # None for a list of clips
    retracted: dict[str, pd.Index] = field(default_factory=dict)  # by task, lines with a value named missing

    @property
    def names_items(self) -> bool:
        """Whether it has only ids and labels, for items that exist."""
        content = ("text", "roman", "video_id", "url", "video", "audio", "start")
        return self.cells is not None and not any(role in self.cells.table for role in content)


def votes_column(task: str) -> str:
    """No task or field has a space in its name."""
    return f"{task} votes"


def read_layout(
    path: Path,
    recipe: Recipe,
    options: ImportOptions | None = None,
    *,
    is_alone: bool = True,
    strict: bool = True,
    most_rows: int | None = None,
) -> DecodedRows:
    """`is_alone` is as for `read_cells`. Without `strict`, unknown labels stand as they are written."""
    options = options or ImportOptions()
    if recipe.layout.lists and is_clip_list(path):
        frame = read_clip_list(path, recipe, recipe.layout.lists).assign(**{ON_YOUTUBE: True})
        return DecodedRows(path, _completed(frame, path, recipe, options), None)
    cells = read_cells(path, recipe, options, is_alone=is_alone, most_rows=most_rows)
    return decode_rows(cells, recipe, options, strict=strict)


def decode_rows(cells: Cells, recipe: Recipe, options: ImportOptions, *, strict: bool = True) -> DecodedRows:
    """Turns the cells into the recipe's classes. A row's own label wins over its votes."""
    path, frame = cells.table.path, cells.fields.copy()
    try:
        for name, written in cells.labels.items():
            frame[name] = decode_labels(written, name, recipe, options, strict=strict)
        for name, votes in cells.votes.groupby("question"):
            voted = decode_votes(votes, name, recipe, options).reindex(frame.index)
            frame[votes_column(name)] = voted["tally"]
            frame[name] = frame[name].fillna(voted["label"]) if name in frame else voted["label"]
    except CurateError as error:
        raise CurateError(f"{path}: {error}") from error
    retracted = {}
    for task in recipe.task_names if meanings_in(recipe, options).missing else ():
        votes = cells.votes[cells.votes["question"] == task].set_index("item")["value"]
        written = pd.concat([votes, cells.labels.get(task, votes)])
        retracted[task] = written.index[written.isin(named_missing(written.unique(), task, recipe, options))]
    return DecodedRows(path, _completed(frame, path, recipe, options), cells, retracted)


def with_all_fields(frame: pd.DataFrame, recipe: Recipe) -> pd.DataFrame:
    """Gives the frame a column for every field, task, feature and task's votes. Unknown cells are NA."""
    answers = [*recipe.allowed_answers, *map(votes_column, recipe.task_names)]
    own = {name: frame.get(name, float("nan")) for name in ("start", "end")}
    own[ON_YOUTUBE] = frame[ON_YOUTUBE].astype(bool)
    frame = frame.reindex(columns=[*LAYOUT_FIELDS, "item", "language", KEPT, *answers])
    frame = frame.astype("str").replace("", None).assign(**own)
    frame["text"] = frame["text"].fillna(frame["roman"]).fillna("")
    return frame.astype({"start": float, "end": float})


def _completed(frame: pd.DataFrame, path: Path, recipe: Recipe, options: ImportOptions) -> pd.DataFrame:
    """Checks the rows, and adds what the file's name says and the names of the rows' media files."""
    layout, frame = recipe.layout, with_all_fields(frame, recipe)
    if (too_long := frame["text"].str.len() > MAX_TEXT_CHARACTERS).any():
        raise CurateError(
            f"{path}, line {too_long.idxmax()}: the text is over {MAX_TEXT_CHARACTERS:,} characters. "
            "Look for an unclosed quotation mark, or split the row."
        )
    if layout.lists and (lacking := frame[["video_id", "start"]].isna().any(axis=1)).any():
        raise CurateError(f"{path}, line {lacking.idxmax()}: the row needs a video id and a start time.")
    frame["split"] = splits_of_rows(path, frame["split"], file_names.split_named(options.split or ""))
    if languages := file_names.languages_of_file(path, layout):
        frame["language"], frame["corpus"] = languages[0], frame["corpus"].fillna("-".join(languages))
    for pattern in layout.names:
        _read_names(frame, pattern)
    return frame


def splits_of_rows(path: Path, cells: pd.Series, given: str | None) -> pd.Series:
    """The split that is `given`; else the one in the file's name; else those in its `split` column."""
    if given:
        return pd.Series(given, cells.index, dtype="str")
    written = [cell for cell in cells.dropna().unique() if cell]
    # A name such as train_test_split.csv leaves it to the column.
    by_column = written and len(file_names.splits_named(path.stem)) > 1
    if not by_column and (named := file_names.split_of_file(path)):
        if len(listed := sorted(set().union(*map(file_names.splits_named, written)))) > 1:
            raise CurateError(
                f"{path} is named as {named}, but its split column has {' and '.join(listed)}. "
                "To go by the column, rename the file. To go by the name, remove the column."
            )
        return pd.Series(named, cells.index, dtype="str")
    names = {cell: file_names.split_named(cell) for cell in written}
    if unknown := [cell for cell, split in names.items() if not split]:
        raise CurateError(
            f"{path}, line {(cells == unknown[0]).idxmax()}: {unknown[0][:60]!r} is not a split. "
            "Write train, validation or test."
        )
    return cells.map(names).astype("str")


def _read_names(frame: pd.DataFrame, pattern: NamePattern) -> None:
    in_corpus = map_distinct(frame["corpus"], spelling_key) == spelling_key(pattern.corpus)
    names = frame.loc[in_corpus, "name"].dropna()
    matches = [pattern.pattern.fullmatch(Path(name).stem) for name in names.tolist()]
    for column, template in (("recording", pattern.recording), ("speaker", pattern.speaker)):
        if template:
            found = [match and match.expand(template) for match in matches]
            frame[column] = frame[column].fillna(pd.Series(found, names.index, dtype="str"))
