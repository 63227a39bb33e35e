"""`curate export`."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer

from toxcurate.cli.common import JsonOption, open_workspace, print_json, printable
from toxcurate.wording import counted

app = typer.Typer()

Format = Literal["huggingface", "csv", "jsonl", "webdataset", "paper"]
_FAILURES_SHOWN = 10


@app.command()
def export(
    ctx: typer.Context,
    out: Annotated[
        Path, typer.Argument(metavar="OUT", help="A new folder, or an earlier export to replace.")
    ],
    format: Annotated[Format, typer.Option(help="paper is the recipe's own layout.")] = "huggingface",
    release: Annotated[
        bool, typer.Option("--release", help="Ids, spans and labels only, for `curate rehydrate`.")
    ] = False,
    keep_splits: Annotated[
        bool, typer.Option("--keep-splits", help="Keep the imported splits, even if they leak.")
    ] = False,
    seed: Annotated[int | None, typer.Option(help="Of the split. Default: the recipe's.")] = None,
    group_by: Annotated[
        Literal["video", "channel", "speaker"] | None, typer.Option(help="What stays in one split.")
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Skip the recipe's subsets: agreeing tasks, balance, trigger test.")
    ] = False,
    runs: Annotated[int, typer.Option(metavar="N", help="Split N times, into OUT/run-01 and so on.")] = 1,
    shots: Annotated[int | None, typer.Option(metavar="K", help="Keep K training items per class.")] = None,
    shots_task: Annotated[
        str | None,
        typer.Option(metavar="TASK", help="Whose classes --shots counts. Default: the first task."),
    ] = None,
    licence: Annotated[
        str | None,
        typer.Option("--licence", "--license", metavar="ID", help="Of the labels, as in cc-by-4.0."),
    ] = None,
    note: Annotated[str | None, typer.Option(metavar="TEXT", help="A paragraph for the card.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Write a dataset with splits that do not leak.

    Example: curate export dataset
    """
    from toxcurate.datasets import exporting

    options = exporting.ExportOptions(
        format=format,
        release=release,
        seed=seed,
        group_by=group_by,
        keep_splits=keep_splits,
        select=not everything,
        runs=runs,
        shots=shots,
        shots_task=shots_task,
        licence=licence,
        note=note,
    )
    results = exporting.export(open_workspace(ctx), out, options)
    for result in results:
        if as_json:
            print_json(asdict(result))
            continue
        sizes = ", ".join(f"{split} {rows:,}" for split, rows in result.splits.items())
        lines = [f"Wrote {counted(sum(result.splits.values()), 'item')} to {result.folder}: {sizes}."]
        lines += [f"Left out {count:,}: {reason}." for reason, count in result.left_out.items()]
        if result.missing_media:
            lines.append(
                f"Flagged missing_media, for want of a clip: {counted(result.missing_media, 'item')}."
            )
        print("\n".join(map(printable, [*lines, *result.notes])))
    if failures := results[0].failures:
        for failure in failures[:_FAILURES_SHOWN]:
            print(printable(f"failed  {failure.subject}: {failure.detail}"), file=sys.stderr)
        clips = counted(len(failures), "clip")
        sys.exit(f"{clips} could not be made. Scrape the sources again, then export again.")
