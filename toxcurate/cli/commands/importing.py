"""`curate import`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

import toxcurate as tc
from toxcurate.cli.options import Commands, open_workspace
from toxcurate.cli.printing import print_outcomes

app = Commands()


@app.command("import")
def import_(
    file_format: Annotated[str, Argument(metavar="FORMAT", help="A recipe's name, or label-studio.")],
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Files, or folders of them.")],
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
    """Bring in a published dataset, or a Label Studio export, with its labels.

    Example: curate import detoxy train.csv valid.csv test.csv --media-root corpora
    """
    orders = {
        task: [name.strip() for name in names.split(",")] for task, names in _pairs(order, "--order").items()
    }
    workspace, meanings = open_workspace(), _pairs(label_map, "--map")
    outcomes = tc.import_(
        workspace, file_format, paths, media_root=media_root, label_map=meanings, orders=orders, split=split
    )
    print_outcomes(outcomes, noun="file")


def _pairs(given: list[str] | None, option: str) -> dict[str, str]:
    pairs = [entry.rpartition("=") for entry in given or ()]
    if not all(left.strip() and right.strip() for left, _, right in pairs):
        raise BadParameter("write a name, an equals sign and a value", param_hint=option)
    return {left.strip(): right.strip() for left, _, right in pairs}
