"""Assembles the `curate` command, and turns expected failures into one message."""

import atexit
import gc
import os
import sqlite3
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer

from toxcurate import __version__
from toxcurate.cli.commands import (
    annotate_agreement,
    annotate_campaign,
    auditing,
    datasets,
    experiments,
    importing,
    models,
    reviewing,
    showing,
    stages,
    starting,
    text,
    upkeep,
)
from toxcurate.cli.encoding import use_utf8
from toxcurate.errors import CurateError, typed_command

_INTERRUPTED = 130  # the exit status

# Plain help text: rendering it with Rich would double the start-up time.
app = typer.Typer(
    name="curate",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
annotate = typer.Typer(no_args_is_help=True, help="Run Label Studio and the rounds of annotation.")
for module in (annotate_campaign, annotate_agreement):
    annotate.add_typer(module.app)
# In the order of the work, which is how --help lists them.
for module in (starting, stages, reviewing, showing):
    app.add_typer(module.app)
app.add_typer(text.redacting)
app.add_typer(annotate, name="annotate")
for module in (importing, auditing, datasets, upkeep, text, models, experiments):
    app.add_typer(module.app)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"toxcurate {__version__}")
        raise typer.Exit


def _use_encoding(ctx: typer.Context, name: str | None) -> None:
    if name is not None:
        from toxcurate.tables import text_encoding

        ctx.with_resource(text_encoding(name))


@app.callback()
def options(
    ctx: typer.Context,
    folder: Annotated[
        Path, typer.Option("--workspace", "-w", metavar="DIR", help="The workspace's folder.")
    ] = Path(),
    encoding: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            callback=_use_encoding,
            help="The encoding of text files that are not UTF-8 or UTF-16, such as cp1252.",
        ),
    ] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Turn YouTube videos into labelled toxicity datasets. New here? Try `curate demo`."""
    ctx.obj = folder


def _late_options() -> list[Any]:
    """`-w` and `--encoding` again, for after a subcommand's name. Typer needs a function for them."""

    def remember(ctx: typer.Context, folder: Path | None) -> None:
        if folder is not None:
            ctx.find_root().obj = Path(folder)

    workspace = typer.Option("--workspace", "-w", hidden=True, expose_value=False, callback=remember)
    encoding = typer.Option("--encoding", hidden=True, expose_value=False, callback=_use_encoding)

    def holder(
        late_workspace: Annotated[Path | None, workspace] = None,
        late_encoding: Annotated[str | None, encoding] = None,
    ) -> None: ...

    holding = typer.Typer(add_completion=False)
    holding.command()(holder)
    return typer.main.get_command(holding).params


def _take_anywhere(group: Any, late_options: list[Any]) -> None:
    for command in getattr(group, "commands", {}).values():
        command.params += late_options
        _take_anywhere(command, late_options)


def main() -> None:
    use_utf8()
    gc.set_threshold(100_000)  # At the default, the collector keeps rescanning a large campaign's records.
    atexit.register(gc.freeze)  # The process is ending, so its last collections need scan nothing.
    command = typer.main.get_command(app)
    _take_anywhere(command, _late_options())
    threads = threading.active_count()
    try:
        with typed_command(["curate", *sys.argv[1:]]):
            command(prog_name="curate")
    except KeyboardInterrupt:
        _stop(threads)
    except SystemExit as stop:
        if stop.code == _INTERRUPTED:  # Typer's answer to Ctrl-C
            _stop(threads)
        raise
    except CurateError as error:
        sys.exit(f"Error: {error}")
    except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
        raise  # a fault of ours, which needs its traceback
    except (OSError, sqlite3.DatabaseError) as error:
        from toxcurate.workspace.failures import explain

        sys.exit(f"Error: {explain(error)}")


def _stop(threads_at_start: int) -> NoReturn:
    from toxcurate.progress import clear_bars, say

    clear_bars()
    say("Stopped. Finished work is kept: run the same command to go on.")
    # Python's own shutdown aborts the process when a thread is inside the speech runtime.
    if threading.active_count() > threads_at_start:
        with suppress(OSError):
            sys.stdout.flush()
        os._exit(_INTERRUPTED)
    sys.exit(_INTERRUPTED)
