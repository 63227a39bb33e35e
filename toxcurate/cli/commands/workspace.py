"""`curate init`."""

from pathlib import Path
from typing import Annotated

import typer

from toxcurate.cli.common import JsonOption, print_json

app = typer.Typer()


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder to make.")],
    recipe: Annotated[
        str,
        typer.Option(
            metavar="NAME|FILE",
            help="toxcmm, mmob, detoxy, dravidian-sentiment, dravidian-homophobia, or your own TOML file.",
        ),
    ],
    language: Annotated[
        str | None, typer.Option(metavar="CODE", help="The spoken language. Default: detect it per video.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Make a workspace.

    Example: curate init roasts --recipe toxcmm --language hi
    """
    from toxcurate.workspace import Workspace

    with Workspace.create(folder, recipe, language) as workspace:
        made = workspace.recipe
        if as_json:
            print_json({"workspace": str(workspace.root), "recipe": made.name, "language": made.language})
        else:
            print(f"{folder} is a {made.name} workspace. Its settings are in {folder / 'curate.toml'}.")
            print("Next, in that folder: `curate run URL_OR_FILE...`, or `curate import` for labelled files.")
