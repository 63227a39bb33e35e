"""The labelled data as a whole: `curate report`, `export` and `rehydrate`."""

import shlex
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import toxcurate as tc
from toxcurate.cli.options import Commands, open_workspace, workspace_root
from toxcurate.cli.printing import print_notes, print_result, print_rows
from toxcurate.options import ExportOptions, ScrapeOptions
from toxcurate.wording import counted

app = Commands()

_FAILURES_SHOWN = 10


@app.command()
def report(
    out: Annotated[
        Path | None,
        Option("--out", "-o", metavar="FILE", help="Where to write. Default: report.html in the workspace."),
    ] = None,
) -> None:
    """Write one self-contained HTML page: funnel, class balance, agreement, pace and disputes.

    Example: curate report --out progress.html
    """
    path = tc.report(open_workspace(), out)
    print_result({"report": path.absolute()}, f"Wrote {path}. Open it in a browser.")


@app.command()
def export(
    out: Annotated[Path, Argument(metavar="OUT", help="A new folder, or an earlier export to replace.")],
    options: ExportOptions,
) -> None:
    """Write a dataset with splits that do not leak.

    Example: curate export dataset
    """
    results = tc.export(open_workspace(), out, options)
    for result in results:
        sizes = ", ".join(f"{split} {rows:,}" for split, rows in result.splits.items())
        lines = [f"Wrote {counted(sum(result.splits.values()), 'item')} to {result.folder}: {sizes}."]
        lines += [f"Left out {count:,}: {reason}." for reason, count in result.left_out.items()]
        if result.missing_media:
            lines.append(
                f"Flagged missing_media, for want of a clip: {counted(result.missing_media, 'item')}."
            )
        print_result(result, *lines, *result.notes)
    if failures := results[0].failures:
        print_notes(*(f"failed  {f.subject}: {f.detail}" for f in failures[:_FAILURES_SHOWN]))
        clips = counted(len(failures), "clip")
        sys.exit(f"{clips} could not be made. Scrape the sources again, then export again.")


@app.command()
def rehydrate(
    options: ScrapeOptions,
    release: Annotated[
        Path, Argument(metavar="RELEASE", help="A folder from `curate export --release`, or mob.csv.")
    ],
    transcribe: Annotated[bool, Option(help="Transcribe afresh, where the recipe needs text.")] = True,
) -> None:
    """Rebuild a release from its ids, and report the loss per class and split.

    The workspace is made if there is none. Run the command again to resume, or to try lost videos again.

    Example: curate -w rebuilt rehydrate release
    """
    root = workspace_root()
    result = tc.rehydrate(root, release, options, transcribe=transcribe)
    print_rows({**asdict(loss), "lost_share": loss.lost / loss.items} for loss in result.losses)
    lines = [f"failed  {failure.subject}: {failure.detail or failure.reason}" for failure in result.failures]
    lines.append(f"Rebuilt {result.rebuilt:,} of {counted(result.items, 'item')} in {root.resolve()}.")
    lines += [f"Lost {count:,}: {reason}." for reason, count in result.reasons.items()]
    if result.unchecked:
        lines.append(f"{counted(result.unchecked, 'clip')} had no fingerprint to be checked against.")
    if result.rebuilt:
        keep = " --keep-splits" * any(loss.split for loss in result.losses)
        lines.append(f"Next: curate -w {shlex.quote(str(root))} export DATASET{keep}")
    print_notes(*lines)
    if result.failures:
        raise Exit(1)
