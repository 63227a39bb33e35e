"""The labelled data as a whole: `curate report`, `export`, `rehydrate`, and which sources are joined."""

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
_SourceArgument = Annotated[str, Argument(metavar="SOURCE", help="Its id, address, title or file name.")]
_OtherArgument = Annotated[str, Argument(metavar="OTHER", help="Another source, named likewise.")]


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


@app.command()
def joins(
    source: Annotated[
        str | None, Argument(metavar="[SOURCE]", help="Only this source: its id, title or file name.")
    ] = None,
) -> None:
    """List the sources that are joined, so that they stay in one split, and say why.

    Example: curate joins
    """
    print_rows(tc.joins(open_workspace(), source))


@app.command()
def join(source: _SourceArgument, other: _OtherArgument) -> None:
    """Keep two sources in one split, although no shared speech was found.

    Example: curate join interview.mp4 short.mp4
    """
    result = tc.join(open_workspace(), source, other)
    print_result(
        result,
        f"Joined {result.source} and {result.other}. If earlier exports put them into different splits, "
        "the next one withholds the one that is nearer to train.",
    )


@app.command()
def part(source: _SourceArgument, other: _OtherArgument) -> None:
    """Say that two sources are different recordings, whatever they share.

    If OTHER is a forgotten source's id, `curate scrape` no longer refuses SOURCE for sounding like it.

    Example: curate part interview.mp4 short.mp4
    """
    result = tc.part(open_workspace(), source, other)
    both = f"{result.source} and {result.other}"
    if result.forgotten:
        lines = [f"Parted {both}. Scrape the refused video again, and it is taken."]
    elif result.joined:
        lines = [f"The parting is stored, but {both} still stay in one split.", *result.still_joined_by]
    else:
        lines = [f"Parted {both}. Each keeps the split that earlier exports gave it."]
    print_result(result, *lines)
