"""`curate import`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import toxcurate as tc
from toxcurate.cli.options import (
    ColumnOption,
    Commands,
    CountsOption,
    MissingOption,
    RenameOption,
    SharesOption,
    SiteOption,
    VotesOption,
    answers_option,
    read_columns,
    read_pairs,
    wants_json,
    workspace_root,
)
from toxcurate.cli.printing import print_outcomes, print_rows

if TYPE_CHECKING:
    from toxcurate.datasets.importing.storing import ImportOutcome

app = Commands()


@app.command("import")
def import_(
    given: Annotated[
        list[str],
        Argument(
            metavar="[FORMAT] PATH...",
            help="Files or folders. FORMAT is table (the default), a recipe's name, or label-studio.",
        ),
    ],
    text: Annotated[str | None, Option(metavar="COLUMN", help="The column of texts.")] = None,
    id: Annotated[str | None, Option(metavar="COLUMN", help="The column of published ids.")] = None,
    labels: Annotated[
        list[str] | None, answers_option("--label", "A column of classes for each task.")
    ] = None,
    votes: VotesOption = None,
    counts: CountsOption = None,
    shares: SharesOption = None,
    columns: ColumnOption = None,
    keep: Annotated[
        list[str] | None, Option(metavar="COLUMN,...", help="Carry a column into exports, to score by it.")
    ] = None,
    site: SiteOption = None,
    labels_from: Annotated[
        list[str] | None, Option(metavar="[TASK=]FILE", help="A file of ids and labels, to join by id.")
    ] = None,
    media_root: Annotated[
        Path | None, Option(metavar="DIR", help="A folder that holds the files that the rows name.")
    ] = None,
    label_map: RenameOption = None,
    missing: MissingOption = None,
    ties: Annotated[
        list[str] | None, Option(metavar="[TASK:]CLASS", help="The class that wins with half of the votes.")
    ] = None,
    order: Annotated[
        list[str] | None, Option(metavar="TASK=CLASS,...", help="The order of a task's one-hot lists.")
    ] = None,
    split: Annotated[
        str | None, Option(metavar="NAME", help="The rows' split, if not the one in the file's name.")
    ] = None,
) -> None:
    """Bring in labelled tables or Label Studio's exports. A new folder gets a recipe that fits them.

    Example: curate -w tweets import train.csv test.csv --text tweet --label class
    """
    # A folder may be named after a format, so among several paths the first needs a slash, as in train/.
    has_format = len(given) > 1 and re.fullmatch(r"[\w-]+", given[0]) and not Path(given[0]).is_file()
    orders = {
        task: [name.strip() for name in names.split(",")]
        for task, names in read_pairs(order, "--order").items()
    }
    outcomes = tc.import_(
        workspace_root(),
        given[0] if has_format else "table",
        given[1:] if has_format else given,
        text=text,
        id=id,
        labels=labels or (),
        votes=votes or (),
        counts=counts or (),
        shares=shares or (),
        columns=read_columns(columns),
        keep=keep or (),
        site=site,
        labels_from=labels_from or (),
        media_root=media_root,
        label_map=read_pairs(label_map, "--map"),
        missing=missing or (),
        ties=ties or (),
        orders=orders,
        split=split,
    )
    print_outcomes(_with_their_columns(outcomes), noun="file")


def _with_their_columns(outcomes: "list[ImportOutcome]") -> "Iterator[ImportOutcome]":
    """Below each file's line, prints what its columns were read as, and the rows of each class."""
    for outcome in outcomes:
        yield outcome
        if wants_json():
            continue
        if outcome.columns:
            print()
            print_rows({"column": heading, "read as": role} for heading, role in outcome.columns.items())
        if outcome.classes:
            print()
            print_rows(
                {"task": task, "class": name, "rows": rows}
                for task, counts in outcome.classes.items()
                for name, rows in counts.items()
            )
        if outcome is not outcomes[-1]:
            print()
