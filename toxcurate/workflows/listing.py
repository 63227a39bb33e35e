"""The workspace's records as plain rows, read as they are needed."""

from toxcurate.annotate.answers import class_reader
from toxcurate.display import streamed
from toxcurate.text.lexicon import load_lexicon
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import listings
from toxcurate.workspace.queries.listings import Rows, read_rows


@streamed
def list_sources(workspace: Workspace, source: str | None = None) -> Rows:
    """`doubts` are stretches whose transcript may be wrong. `copy_of` names sources that it repeats."""
    return read_rows(workspace, listings.SOURCES, source)


@streamed
def list_words(workspace: Workspace, source: str | None = None) -> Rows:
    """Every transcribed word, with its times in seconds and its confidence."""
    return with_suspected(workspace, read_rows(workspace, listings.WORDS, source), "word")


@streamed
def list_items(workspace: Workspace, source: str | None = None) -> Rows:
    """`text` has any accepted correction, and `raw_text` does not. A person's text has no `confidence`."""
    return with_suspected(workspace, read_rows(workspace, listings.ITEMS, source), "text")


@streamed
def list_judgments(workspace: Workspace, source: str | None = None) -> Rows:
    """Every answer ever pulled. `current` is false for one that its annotator has since changed."""
    unanswered = dict.fromkeys(workspace.recipe.task_names)
    for row in read_rows(workspace, listings.JUDGMENTS, source):
        answers = unanswered | row.pop("answers")
        yield row | answers | {"current": row["current"] == 1}


@streamed
def list_labels(workspace: Workspace, source: str | None = None) -> Rows:
    """`split` is the latest export's (None if it left the item out), or else the published one."""
    unsettled, read = dict.fromkeys(workspace.recipe.allowed_answers), class_reader(workspace.recipe)
    for row in read_rows(workspace, listings.LABELS, source):
        classes = unsettled | read(row.pop("classes"))
        yield {"item": row["item"], "split": row["split"]} | classes | row


def with_suspected(workspace: Workspace, rows: Rows, text_column: str) -> Rows:
    """Worked out on reading, so that a change to the lexicon applies at once."""
    lexicon = load_lexicon(workspace.recipe.lexicon, workspace.root)
    for row in rows:
        row["suspected"] = lexicon.suspected(row[text_column], row.pop("sounds_like"))
        yield row
