"""Reading a table's rows by their description in the recipe's `[layout]`."""

import re
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path

import numpy as np
import pandas as pd

from toxcurate.annotate.statistics.rating_cells import is_missing
from toxcurate.datasets.layouts import file_names
from toxcurate.datasets.layouts.clip_lists import is_clip_list, read_clip_list
from toxcurate.datasets.layouts.headings import all_headings, id_headings, required_columns
from toxcurate.datasets.layouts.label_cells import LabelHints, decode_labels
from toxcurate.datasets.layouts.label_files import join_labels
from toxcurate.datasets.layouts.published_ids import take_ids
from toxcurate.datasets.layouts.vote_cells import (
    decode_votes,
    fold_annotators,
    read_votes,
    votes_column,
    winners,
)
from toxcurate.datasets.reading import is_export
from toxcurate.errors import CurateError
from toxcurate.schemas.layout_settings import LAYOUT_FIELDS, NamePattern
from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.tasks import spelling_key
from toxcurate.tables import (
    Table,
    parse_seconds,
    read_table,
    text_encoding,
)
from toxcurate.workspace.queries.frames import map_distinct

MAX_TEXT_CHARACTERS = 100_000


def read_layout(
    path: Path,
    recipe: Recipe,
    hints: LabelHints | None = None,
    *,
    split: str | None = None,
    strict: bool = True,
    most_rows: int | None = None,
) -> pd.DataFrame:
    """One file's rows, indexed by line: `LAYOUT_FIELDS`, `item`, `language`, tasks, features and votes.

    What the file does not say is NA. Without `strict`, unknown labels stand as they are written. `attrs` has
    `listed` for a list of clips, `names_items` for a table of only ids and labels, and `notes` for the user.
    """
    layout, hints = recipe.layout, hints or LabelHints()
    listed = layout.lists is not None and is_clip_list(path)
    if layout.lists and listed:
        frame = read_clip_list(path, recipe, layout.lists)
    else:
        frame = read_cells(path, recipe, hints, most_rows=most_rows)
        try:
            _decode(frame, recipe, hints, strict=strict)
        except CurateError as error:
            raise CurateError(f"{path}: {error}") from error
    notes = frame.attrs.get("notes", [])
    names_items = not {"text", "roman", "video_id", "url", "video", "audio", "start"} & set(frame)
    frame = with_all_fields(frame, recipe)
    if (too_long := frame["text"].str.len() > MAX_TEXT_CHARACTERS).any():
        raise CurateError(
            f"{path}, line {too_long.idxmax()}: the text is over {MAX_TEXT_CHARACTERS:,} characters. "
            "Look for an unclosed quotation mark, or split the row."
        )
    if layout.lists and (lacking := frame[["video_id", "start"]].isna().any(axis=1)).any():
        raise CurateError(f"{path}, line {lacking.idxmax()}: the row needs a video id and a start time.")
    frame["split"] = splits_of_rows(path, frame["split"], split)
    if languages := file_names.languages_of_file(path, layout):
        frame["language"], frame["corpus"] = languages[0], frame["corpus"].fillna("-".join(languages))
    for pattern in layout.names:
        _read_names(frame, pattern)
    frame.attrs = {"listed": listed, "names_items": names_items, "notes": notes}
    return frame


def read_cells(
    path: Path, recipe: Recipe, hints: LabelHints, *, most_rows: int | None = None
) -> pd.DataFrame:
    """The columns that the file and its label files have, by line, with classes as they are written."""
    headings, votes = all_headings(recipe), recipe.layout.votes
    required = required_columns(recipe, with_labels=not hints.label_files)
    with published_encoding(path, recipe):
        table = read_table(path, headings, required, most_rows=most_rows, quoted=is_export(path.parent))
    of_votes = {heading for columns in votes.values() for heading in columns.headings}
    ids = take_ids(table, id_headings(recipe))
    frame = table_frame(table, tuple(name for name in headings if name not in of_votes))
    frame = frame.assign(**({} if ids is None else {"published_id": ids}), **read_votes(table, votes))
    if "annotator" in frame:
        frame = fold_annotators(frame, recipe.allowed_answers)
    frame.attrs["notes"] = join_labels(frame, path, recipe, hints)
    if (
        not any(task in frame or votes_column(task) in frame for task in recipe.task_names)
        and hints.classes_are_known
    ):
        raise CurateError(
            f"{path} has no labels, and no file of labels is for its split. Check the files' names."
        )
    return frame


def published_encoding(path: Path, recipe: Recipe) -> AbstractContextManager[None]:
    """The layout's encoding, for a file that has just the published headings. Any other is the user's own."""
    layout = recipe.layout
    if layout.encoding and path.is_file():
        with suppress(OSError), path.open("rb") as file:
            if (
                file.readline(10_000).strip()
                == ",".join(column.heading for column in layout.columns).encode()
            ):
                return text_encoding(layout.encoding)
    return nullcontext()


def _decode(frame: pd.DataFrame, recipe: Recipe, hints: LabelHints, *, strict: bool) -> None:
    """A row's own label stands over its votes."""
    for name in recipe.allowed_answers:
        if name in frame:
            frame[name] = decode_labels(frame[name], name, recipe, hints, strict=strict)
        if (column := votes_column(name)) in frame:
            frame[column] = decode_votes(frame[column], name, recipe, hints)
            voted = winners(frame[column], name, recipe, hints)
            frame[name] = frame[name].fillna(voted) if name in frame else voted


def with_all_fields(frame: pd.DataFrame, recipe: Recipe) -> pd.DataFrame:
    """`frame` with every column that `read_layout` gives, and no other."""
    labels = [*recipe.allowed_answers, *map(votes_column, recipe.task_names)]
    frame = frame.reindex(columns=[*LAYOUT_FIELDS, "item", "language", *labels])
    times = frame[["start", "end"]].astype(float)
    frame = frame.astype("str").replace("", None).assign(start=times["start"], end=times["end"])
    frame["text"] = frame["text"].fillna(frame["roman"]).fillna("")
    return frame


def table_frame(table: Table, names: tuple[str, ...]) -> pd.DataFrame:
    """The columns among `names`, indexed by line, with spilled text joined and times in seconds."""
    cells = {name: table.column(name) for name in names if name in table.names}
    if any(spills := table.overflows()):
        cells["text"] = _joined_text(table, spills)
    frame = pd.DataFrame(cells, index=table.lines, dtype="str")
    times = {"start", "end"} & set(cells)
    # Where a comma is the decimal sign, spreadsheets separate cells with something else.
    has_commas = table.separator != "," and any("," in cell for name in times for cell in cells[name])
    thousands = "," if table.separator == "," else "." if has_commas else None
    for name in times:
        written = zip(cells[name], table.lines, strict=True)
        frame[name] = [_seconds(cell, thousands, table.path, line) for cell, line in written]
    return frame


def _joined_text(table: Table, spills: list[tuple[str, ...]]) -> list[str]:
    """Text spills into the cells right of it, up to the next heading. Any other stray cell is refused."""
    first = table.names.index("text") if "text" in table.names else 0
    last = next((index for index, name in enumerate(table.names) if name and index > first), None)
    # A header that is not padded shows that the separator was the text's own, and was not quoted.
    glue = f"{table.separator} " if table.names[-1] == "text" and table.separator != "\t" else " "
    texts = []
    for line, record, spill in zip(table.lines, table.records, spills, strict=True):
        pieces = [cell for cell in record[first + 1 : last] if cell]
        if len(pieces) < len(spill) or (spill and "text" not in table.names):
            raise CurateError(
                f"{table.path}, line {line}: {spill[-1][:60]!r} stands under no heading. If a text there "
                "holds the separator, put it in double quotes; else give the column a heading."
            )
        texts.append(glue.join(filter(None, (record[first], *pieces))))
    return texts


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


def _seconds(cell: str, thousands: str | None, path: Path, line: int) -> float:
    """`thousands` is the sign that this table may part them with."""
    try:
        if thousands and re.fullmatch(rf"[1-9]\d{{0,2}}[{thousands}]\d{{3}}", cell):
            raise ValueError(f"{cell!r} may be thousands or a fraction; write the time without {thousands!r}")
        return np.nan if is_missing(cell) else parse_seconds(cell)
    except ValueError as error:
        raise CurateError(f"{path}, line {line}: {error}.") from error


def _read_names(frame: pd.DataFrame, pattern: NamePattern) -> None:
    in_corpus = map_distinct(frame["corpus"], spelling_key) == spelling_key(pattern.corpus)
    names = frame.loc[in_corpus, "name"].dropna()
    matches = [pattern.pattern.fullmatch(Path(name).stem) for name in names.tolist()]
    for field, template in (("recording", pattern.recording), ("speaker", pattern.speaker)):
        if template:
            found = [match and match.expand(template) for match in matches]
            frame[field] = frame[field].fillna(pd.Series(found, names.index, dtype="str"))
