"""`curate rehydrate`."""

import shlex
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from toxcurate.cli.commands.scrape import with_scrape_options
from toxcurate.cli.common import JsonOption, print_rows, printable, workspace_root
from toxcurate.wording import counted

if TYPE_CHECKING:
    from toxcurate.curate.scraping import ScrapeOptions

app = typer.Typer()


@app.command()
@with_scrape_options
def rehydrate(
    ctx: typer.Context,
    options: "ScrapeOptions",
    release: Annotated[
        Path, typer.Argument(metavar="RELEASE", help="A folder from `curate export --release`, or mob.csv.")
    ],
    transcribe: Annotated[bool, typer.Option(help="Transcribe afresh, where the recipe needs text.")] = True,
    as_json: JsonOption = False,
) -> None:
    """Rebuild a release from its ids, and report the loss per class and split.

    The workspace is made if there is none. Run the command again to resume, or to try lost videos again.

    Example: curate -w rebuilt rehydrate release
    """
    from toxcurate.datasets import rehydrate as rebuilding

    root = workspace_root(ctx)
    result = rebuilding.rehydrate(root, release, options, transcribe=transcribe)
    print_rows(({**asdict(loss), "lost_share": loss.lost / loss.items} for loss in result.losses), as_json)
    lines = [f"failed  {failure.subject}: {failure.detail or failure.reason}" for failure in result.failures]
    lines.append(f"Rebuilt {result.rebuilt:,} of {counted(result.items, 'item')} in {root.resolve()}.")
    lines += [f"Lost {count:,}: {reason}." for reason, count in result.reasons.items()]
    if result.unchecked:
        lines.append(f"{counted(result.unchecked, 'clip')} had no fingerprint to be checked against.")
    if result.rebuilt:
        keep = " --keep-splits" * any(loss.split for loss in result.losses)
        lines.append(f"Next: curate -w {shlex.quote(str(root))} export DATASET{keep}")
    print("\n".join(map(printable, lines)), file=sys.stderr)
    if result.failures:
        raise typer.Exit(1)
