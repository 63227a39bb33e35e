"""`curate import`."""

import re
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

import toxcurate as tc
from toxcurate.cli.options import Commands, workspace_root
from toxcurate.cli.printing import print_outcomes

app = Commands()


def _columns(name: str, help: str) -> Any:
    return Option(name, metavar="[TASK=]COLUMN,...", help=help)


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
    labels: Annotated[list[str] | None, _columns("--label", "A column of classes for each task.")] = None,
    votes: Annotated[list[str] | None, _columns("--votes", "A column per rater, or one of lists.")] = None,
    counts: Annotated[list[str] | None, _columns("--counts", "A column per class, with its votes.")] = None,
    shares: Annotated[list[str] | None, _columns("--share", "The share of raters who said yes.")] = None,
    column: Annotated[
        list[str] | None, Option(metavar="FIELD=COLUMN", help="Another column, as in url=Link or start=From.")
    ] = None,
    labels_from: Annotated[
        list[str] | None, Option(metavar="[TASK=]FILE", help="A file of ids and labels, to join by id.")
    ] = None,
    media_root: Annotated[
        Path | None, Option(metavar="DIR", help="A folder that holds the files that the rows name.")
    ] = None,
    label_map: Annotated[
        list[str] | None,
        Option("--map", metavar="[TASK:]LABEL=CLASS", help="What a label means. LABEL=skip omits it."),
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
        task: [name.strip() for name in names.split(",")] for task, names in _pairs(order, "--order").items()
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
        columns=_pairs(column, "--column"),
        labels_from=labels_from or (),
        media_root=media_root,
        label_map=_pairs(label_map, "--map"),
        orders=orders,
        split=split,
    )
    print_outcomes(outcomes, noun="file")


def _pairs(given: list[str] | None, option: str) -> dict[str, str]:
    pairs = [entry.rpartition("=") for entry in given or ()]
    if not all(left.strip() and right.strip() for left, _, right in pairs):
        raise BadParameter("write a name, an equals sign and a value", param_hint=option)
    return {left.strip(): right.strip() for left, _, right in pairs}
