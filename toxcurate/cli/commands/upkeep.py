"""`curate doctor` and `curate backup`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from toxcurate.cli.common import JsonOption, open_workspace, print_json, print_rows, workspace_root

app = typer.Typer()


@app.command()
def doctor(
    ctx: typer.Context,
    speech: Annotated[
        bool, typer.Option(help="Transcribe a minute of known speech, to check the runtime.")
    ] = True,
    as_json: JsonOption = False,
) -> None:
    """Check the installation and the workspace, and repair what can be recomputed.

    Example: curate -w roasts doctor
    """
    from toxcurate.workflows.doctor import doctor
    from toxcurate.workspace.store import RECIPE_FILE

    root = workspace_root(ctx)
    workspace = open_workspace(ctx) if root != Path() or (root / RECIPE_FILE).exists() else None
    findings = doctor(workspace, speech=speech)
    print_rows(map(asdict, findings), as_json)
    if any(finding.status == "failed" for finding in findings):
        raise typer.Exit(1)


@app.command()
def backup(
    ctx: typer.Context,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder.")],
    as_json: JsonOption = False,
) -> None:
    """Copy all human work, with the settings and logins but without the media.

    Example: curate backup ../roasts-monday
    """
    from toxcurate.workflows.backup import backup

    made = backup(open_workspace(ctx), folder)
    if as_json:
        print_json(asdict(made))
    else:
        print(
            f"Backed up to {made.folder}. Judgments: {made.judgments:,}; corrections: {made.corrections:,}."
        )
        print("It holds the workspace's passwords: keep it private.")
