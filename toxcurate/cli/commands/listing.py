"""`curate list`."""

from enum import StrEnum
from typing import Annotated

import typer

from toxcurate.cli.common import JsonOption, open_workspace, print_rows

app = typer.Typer()


class Records(StrEnum):
    sources = "sources"
    words = "words"
    items = "items"
    judgments = "judgments"
    labels = "labels"


@app.command("list")
def list_records(
    ctx: typer.Context,
    records: Annotated[Records, typer.Argument(help="Which records to show.")],
    source: Annotated[str | None, typer.Option(metavar="ID", help="Only this source's records.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Show sources, words, items, judgments or labels.

    The table shows the main columns, and --json all of them.

    Example: curate list items --json
    """
    from toxcurate.workflows import listing

    workspace = open_workspace(ctx)
    tasks = workspace.recipe.task_names
    read, columns = {
        Records.sources: (
            listing.list_sources,
            ["id", "state", "reason", "duration", "items", "flags", "title"],
        ),
        Records.words: (listing.list_words, ["source", "start", "end", "word", "flags", "suspected"]),
        Records.items: (listing.list_items, ["id", "source", "start", "end", "flags", "suspected", "text"]),
        Records.judgments: (
            listing.list_judgments,
            ["item", "annotator", "round", "outcome", *tasks, "current"],
        ),
        Records.labels: (listing.list_labels, ["item", "split", *tasks, "method"]),
    }[records]
    print_rows(read(workspace, source), as_json, columns)
