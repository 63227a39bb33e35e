"""Assembles the `curate` command, and turns expected failures into one message."""

import io
import sqlite3
import sys
from pathlib import Path
from typing import Annotated

import typer

from toxcurate import __version__
from toxcurate.cli.commands import (
    annotate_agreement,
    annotate_campaign,
    annotate_studio,
    audit,
    compress,
    demo,
    edit,
    export,
    forget,
    grid,
    importing,
    listing,
    models,
    rehydrate,
    report,
    scrape,
    stages,
    status,
    text,
    upkeep,
    workspace,
)
from toxcurate.errors import CurateError

# Plain help text: rendering it with Rich would double the start-up time.
app = typer.Typer(
    name="curate",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
annotate = typer.Typer(no_args_is_help=True, help="Run Label Studio and the rounds of annotation.")
for module in (annotate_studio, annotate_campaign, annotate_agreement):
    annotate.add_typer(module.app)
# In the order of the work, which is how --help lists them.
for module in (demo, workspace, scrape, stages, edit, status, listing):
    app.add_typer(module.app)
app.add_typer(annotate, name="annotate")
for module in (report, importing, audit, export, rehydrate, forget, upkeep, text, models, grid, compress):
    app.add_typer(module.app)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"toxcurate {__version__}")
        raise typer.Exit


@app.callback()
def options(
    ctx: typer.Context,
    folder: Annotated[
        Path, typer.Option("--workspace", "-w", metavar="DIR", help="The workspace's folder.")
    ] = Path(),
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Turn YouTube videos into labelled toxicity datasets. New here? Try `curate demo`."""
    ctx.obj = folder


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(prog_name="curate")
    except CurateError as error:
        sys.exit(f"Error: {error}")
    except (OSError, sqlite3.OperationalError) as error:
        sys.exit(f"Error: {error}. Finished work is kept: remove the cause, and run the command again.")
