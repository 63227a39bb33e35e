"""`curate import`."""

from pathlib import Path
from typing import Annotated

import typer

from toxcurate.cli.common import JsonOption, open_workspace, print_outcomes

app = typer.Typer()


@app.command("import")
def import_(
    ctx: typer.Context,
    file_format: Annotated[str, typer.Argument(metavar="FORMAT", help="A recipe's name, or label-studio.")],
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files, or folders of them.")],
    media_root: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A folder that holds the files that the rows name.")
    ] = None,
    label_map: Annotated[
        list[str] | None,
        typer.Option("--map", metavar="[TASK:]LABEL=CLASS", help="What a label means. LABEL=skip omits it."),
    ] = None,
    order: Annotated[
        list[str] | None, typer.Option(metavar="TASK=CLASS,...", help="The order of a task's one-hot lists.")
    ] = None,
    split: Annotated[
        str | None, typer.Option(metavar="NAME", help="The rows' split, if not the one in the file's name.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Bring in a published dataset, or a Label Studio export, with its labels.

    Example: curate import detoxy train.csv valid.csv test.csv --media-root corpora
    """
    from toxcurate.datasets.importing import import_files

    orders = {
        task: [name.strip() for name in names.split(",")] for task, names in _pairs(order, "--order").items()
    }
    outcomes = import_files(
        open_workspace(ctx),
        file_format,
        paths,
        media_root=media_root,
        label_map=_pairs(label_map, "--map"),
        orders=orders,
        split=split,
    )
    print_outcomes(outcomes, as_json, noun="file")


def _pairs(given: list[str] | None, option: str) -> dict[str, str]:
    pairs = [entry.rpartition("=") for entry in given or ()]
    if not all(left.strip() and right.strip() for left, _, right in pairs):
        raise typer.BadParameter("write a name, an equals sign and a value", param_hint=option)
    return {left.strip(): right.strip() for left, _, right in pairs}
