"""The workspace's records as plain rows, read as they are needed."""

from collections.abc import Iterable
from typing import Any

from toxcurate.annotate.answers import class_reader
from toxcurate.display import Stream
from toxcurate.text.lexicon import load_lexicon
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import listings
from toxcurate.workspace.queries.listings import Rows, column_names, read_rows

Listing = Stream[dict[str, Any]]


def list_sources(workspace: Workspace, source: str | None = None) -> Listing:
    """`doubts` are stretches whose transcript may be wrong. `copy_of` names sources that it repeats."""
    return Stream(read_rows(workspace, listings.SOURCES, source), column_names(workspace, listings.SOURCES))


def list_words(workspace: Workspace, source: str | None = None) -> Listing:
    """Every transcribed word, with its times in seconds and its confidence."""
    rows = with_suspected(workspace, read_rows(workspace, listings.WORDS, source), "word")
    return Stream(rows, _columns(workspace, listings.WORDS, sounds_like=["suspected"]))


def list_items(workspace: Workspace, source: str | None = None) -> Listing:
    """`text` has any accepted correction, and `raw_text` does not. A person's text has no `confidence`."""
    rows = with_suspected(workspace, read_rows(workspace, listings.ITEMS, source), "text")
    return Stream(rows, item_columns(workspace))


def list_judgments(workspace: Workspace, source: str | None = None) -> Listing:
    """Every answer ever pulled. `current` is false for one that its annotator has since changed."""
    columns = _columns(workspace, listings.JUDGMENTS, answers=workspace.recipe.task_names)
    return Stream(_judgments(workspace, source), columns)


def _judgments(workspace: Workspace, source: str | None) -> Rows:
    unanswered = dict.fromkeys(workspace.recipe.task_names)
    for row in read_rows(workspace, listings.JUDGMENTS, source):
        answers = unanswered | row.pop("answers")
        yield row | answers | {"current": row["current"] == 1}


def list_labels(workspace: Workspace, source: str | None = None) -> Listing:
    """`split` is the latest export's (None if it left the item out), or else the published one."""
    columns = _columns(workspace, listings.LABELS, classes=workspace.recipe.allowed_answers)
    return Stream(_labels(workspace, source), columns)


def _labels(workspace: Workspace, source: str | None) -> Rows:
    unsettled, read = dict.fromkeys(workspace.recipe.allowed_answers), class_reader(workspace.recipe)
    for row in read_rows(workspace, listings.LABELS, source):
        classes = unsettled | read(row.pop("classes"))
        yield {"item": row["item"], "split": row["split"]} | classes | row


def item_columns(workspace: Workspace) -> list[str]:
    return _columns(workspace, listings.ITEMS, sounds_like=["suspected"])


def _columns(workspace: Workspace, listing: str, **replaced: Iterable[str]) -> list[str]:
    return [name for column in column_names(workspace, listing) for name in replaced.get(column, [column])]


def with_suspected(workspace: Workspace, rows: Rows, text_column: str) -> Rows:
    """Worked out on reading, so that a change to the lexicon applies at once."""
    lexicon = load_lexicon(workspace.recipe.lexicon, workspace.root)
    for row in rows:
        row["suspected"] = lexicon.suspected(row[text_column], row.pop("sounds_like"))
        yield row
