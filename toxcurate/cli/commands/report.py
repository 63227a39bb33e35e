"""`curate report`."""

from pathlib import Path
from typing import Annotated

import typer

from toxcurate.cli.common import JsonOption, open_workspace, print_json

app = typer.Typer()


@app.command()
def report(
    ctx: typer.Context,
    out: Annotated[
        Path | None,
        typer.Option(
            "--out", "-o", metavar="FILE", help="Where to write. Default: report.html in the workspace."
        ),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Write one self-contained HTML page: funnel, class balance, agreement, pace and disputes.

    Example: curate report --out progress.html
    """
    from toxcurate.workflows.report import write_report

    path = write_report(open_workspace(ctx), out)
    if as_json:
        print_json({"report": str(path.absolute())})
    else:
        print(f"Wrote {path}. Open it in a browser.")
