"""`curate audit`."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from toxcurate.cli.common import JsonOption, open_workspace, print_json, print_rows
from toxcurate.errors import CurateError

if TYPE_CHECKING:
    from toxcurate.datasets.audit import Audit

app = typer.Typer()

_COUNTS = ("split", "rows", "exact_duplicates", "near_duplicates", "shared_groups")
_COUNTS_IF_ANY = ("exact_duplicates_of_train", "stock_phrases", "shared_speakers", "shared_files")


@app.command()
def audit(
    ctx: typer.Context,
    dataset: Annotated[
        Path | None,
        typer.Argument(
            help="An export, a folder of split files, or a table. Default: the workspace's splits."
        ),
    ] = None,
    train: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="A training file.")] = None,
    validation: Annotated[
        list[Path] | None, typer.Option("--validation", "--dev", metavar="FILE", help="A validation file.")
    ] = None,
    test: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="A test file.")] = None,
    text: Annotated[str | None, typer.Option(metavar="COLUMN", help="The column of texts.")] = None,
    group: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The column of videos, or of other groups.")
    ] = None,
    label: Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="A column of labels.")] = None,
    published: Annotated[
        bool, typer.Option("--published", help="Audit the workspace's imported splits, not its own.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Count each split's rows that match an earlier split. Leaks make the exit status 1.

    Example: curate audit --train train.tsv --test test.tsv
    """
    from toxcurate.datasets import audit_inputs

    columns = audit_inputs.Columns(text, group, tuple(label or ()))
    files = {"train": train or [], "validation": validation or [], "test": test or []}
    if dataset and any(files.values()):
        raise CurateError("Name either a dataset, or files with --train and --test.")
    if dataset:
        result = audit_inputs.audit(dataset, columns)
    elif any(files.values()):
        result = audit_inputs.audit_files(files, columns)
    else:
        result = audit_inputs.audit_workspace(open_workspace(ctx), published=published)
    if as_json:
        for split in result.splits:
            print_json(asdict(split))
    else:
        _print_tables(result)
    leaking = [split.split for split in result.splits if split.leaks]
    verdict = f"Leaks into {', '.join(leaking)}." if leaking else "No leak found."
    print(f"{verdict} Compared by: {', '.join(result.compared) or 'nothing'}.", file=sys.stderr)
    if leaking:
        raise typer.Exit(1)


def _print_tables(result: "Audit") -> None:
    splits = [asdict(split) for split in result.splits]
    print_rows(splits, False, [*_COUNTS, *(name for name in _COUNTS_IF_ANY if any(s[name] for s in splits))])
    tasks = [
        {
            "split": split.split,
            "task": name,
            "majority": None if task.majority_accuracy is None else f"{task.majority_accuracy:.1%}",
            "lookup": None if task.lookup_accuracy is None else f"{task.lookup_accuracy:.1%}",
            "conflicting_labels": task.conflicting_labels,
            "missing_classes": task.missing_classes or None,
            "not_in_train": task.unseen_classes or None,
        }
        for split in result.splits
        for name, task in split.tasks.items()
    ]
    if tasks:
        print()
        print_rows(tasks, False)
