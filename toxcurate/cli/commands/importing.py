"""`curate import`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

import toxcurate as tc
from toxcurate.cli.options import Commands, wants_json, workspace_root
from toxcurate.cli.printing import print_outcomes, print_rows
from toxcurate.options import ImportOptions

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
    options: ImportOptions,
) -> None:
    """Bring in labelled tables or Label Studio's exports. A new folder gets a recipe that fits them.

    Example: curate -w tweets import train.csv test.csv --text tweet --label class
    """
    # A folder may be named after a format, so among several paths the first needs a slash, as in train/.
    has_format = len(given) > 1 and re.fullmatch(r"[\w-]+", given[0]) and not Path(given[0]).is_file()
    file_format, paths = (given[0], given[1:]) if has_format else ("table", given)
    outcomes = tc.import_(workspace_root(), file_format, paths, options)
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
