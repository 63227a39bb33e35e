"""What the first rows of a table say of its columns."""

from dataclasses import replace
from pathlib import Path, PurePath

from toxcurate.annotate.statistics.rating_columns import first_column, is_bookkeeping
from toxcurate.annotate.statistics.rating_shapes import (
    DEFAULT_TASK,
    TaskVotes,
    could_be_counts,
    numbers_in,
    stated_votes,
)
from toxcurate.annotate.statistics.shape_finding import find_votes
from toxcurate.curate.media.suffixes import is_media_name
from toxcurate.datasets.importing.named_columns import NamedColumns
from toxcurate.datasets.importing.proposing.tasks import votes_behind
from toxcurate.datasets.layouts.headings import COMMON_HEADINGS, LABEL_HEADINGS, TEXT_HEADINGS
from toxcurate.errors import CurateError
from toxcurate.schemas.layout_settings import VoteColumns
from toxcurate.tables import MissingColumns, Table, heading_key, read_table

CONTENT = ("text", "name", "video", "audio", "video_id", "url")  # the fields that say what a row is
_VERDICT_HEADINGS = (*LABEL_HEADINGS, "majority", "majority_voting", "majority_vote", "gold")
_ROWS_TO_TELL = 5000


def read_sample(file: Path, named: NamedColumns) -> Table:
    """The first rows, with the fields under their names and every other column under its heading."""
    labels = named.task_headings
    fields = {field: [*names] for field, names in COMMON_HEADINGS.items() if field not in ("name", *labels)}
    fields["text"] = [*TEXT_HEADINGS]
    fields["name"] = ["file_name", "file", "path", "video_file_name", "audio_file", "clip", "name"]
    fields |= {field: [heading, field] for field, heading in named.fields.items() if field != "published_id"}
    try:
        wanted = {**dict.fromkeys(labels, ()), **fields}
        return read_table(file, wanted, [CONTENT], most_rows=_ROWS_TO_TELL)
    except MissingColumns as error:
        raise CurateError(
            f"{error} Name the texts' column with --text, and a file of labels with --labels-from."
        ) from error


def task_columns(
    samples: list[Table], named: NamedColumns, *, has_label_files: bool
) -> tuple[dict[str, str], dict[str, VoteColumns]]:
    """By task, its label's heading and its votes. Only a column that is named, or called label, is a task."""
    table = max(samples, key=lambda sample: len(sample.columns))
    found = find_votes(table, [name for name in table.columns if name not in COMMON_HEADINGS])
    if not (named.labels or named.votes):
        named = _with_default_task(named, table, found, has_label_files)
    named = named.with_shares_apart(lambda shares: len(stated_votes(table, shares=",".join(shares))) > 1)
    labels, votes = named.tasks()
    for task, heading in list(labels.items()):
        if task not in votes and (column := first_column(table, [heading])):
            if shape := next((shape for shape in found if shape.columns == [column]), None):
                del labels[task]
            else:
                shape = votes_behind(
                    table.column(column), [s for s in found if not set(s.columns) & {*labels.values()}]
                )
            if shape:
                votes[task] = _columns_of(table, shape)
    return labels, votes


def _columns_of(table: Table, found: TaskVotes) -> VoteColumns:
    numbers = [numbers_in(table, column) for column in found.columns]
    if any(rater for row in found.votes for rater, _ in row) or any(column is None for column in numbers):
        return VoteColumns(raters=tuple(found.columns))
    are_counts = all(column is not None and could_be_counts(column) for column in numbers)
    return VoteColumns(**{"counts" if are_counts else "shares": tuple(found.columns)})


def _with_default_task(
    named: NamedColumns, table: Table, found: list[TaskVotes], has_label_files: bool
) -> NamedColumns:
    voted = {column for shape in found for column in shape.columns}
    for heading in _VERDICT_HEADINGS:
        if (column := first_column(table, [heading])) and column not in voted:
            return replace(named, labels=[(None, column)])
    if len(found) == 1:
        return replace(named, votes=[(found[0].task, _columns_of(table, found[0]))])
    if has_label_files:
        return replace(named, labels=[(None, DEFAULT_TASK)])
    likely = [name for name in table.columns if not is_bookkeeping(name, table.column(name))]
    raise CurateError(
        f"Name the labels' column with --label. {table.path} has: {', '.join(likely or table.columns)}."
    )


def media_suffixes(table: Table) -> set[str]:
    """Those of the files that the rows name."""
    columns = [table.column(field) for field in ("name", "video", "audio") if field in table.names]
    paths = (PurePath(cell) for column in columns for cell in column)
    return {path.suffix.lower() for path in paths if is_media_name(path)}


def holds_clips(table: Table) -> bool:
    """Whether the rows name files or stretches of a recording, or have no written text."""
    fields = set(table.names)
    if "text" not in fields or media_suffixes(table):
        return True
    is_speech = heading_key(table.headings[table.names.index("text")]) in ("transcript", "utterance")
    has_times = {"start", "end"} <= fields and not fields.isdisjoint({*CONTENT, "recording"} - {"text"})
    return has_times or (is_speech and not fields.isdisjoint({"video_id", "url"}))
