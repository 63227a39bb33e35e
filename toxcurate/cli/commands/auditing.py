"""`curate audit`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

import toxcurate as tc
from toxcurate.cli.options import ColumnOption, Commands, open_workspace, read_columns, wants_json
from toxcurate.cli.printing import print_notes, print_rows
from toxcurate.errors import CurateError
from toxcurate.wording import listed

if TYPE_CHECKING:
    from toxcurate.datasets.audit import Audit

app = Commands()

_COUNTS = ("split", "rows", "exact_duplicates", "near_duplicates", "shared_groups")
_COUNTS_IF_ANY = ("exact_duplicates_of_train", "stock_phrases", "shared_speakers", "shared_files")


@app.command()
def audit(
    dataset: Annotated[
        Path | None,
        Argument(help="An export, a folder of split files, or a table. Default: the workspace's splits."),
    ] = None,
    train: Annotated[list[Path] | None, Option(metavar="FILE", help="A training file.")] = None,
    validation: Annotated[
        list[Path] | None, Option("--validation", "--dev", metavar="FILE", help="A validation file.")
    ] = None,
    test: Annotated[list[Path] | None, Option(metavar="FILE", help="A test file.")] = None,
    text: Annotated[str | None, Option(metavar="COLUMN", help="The column of texts.")] = None,
    group: Annotated[
        str | None, Option(metavar="COLUMN", help="The column of videos, or of other groups.")
    ] = None,
    label: Annotated[list[str] | None, Option(metavar="COLUMN", help="A column of labels.")] = None,
    others: ColumnOption = None,
    matches: Annotated[
        bool, Option("--matches", help="List each leaking row with its match, in place of the counts.")
    ] = False,
    published: Annotated[
        bool, Option("--published", help="Audit the workspace's imported splits, not its own.")
    ] = False,
) -> None:
    """Count each split's rows that match an earlier split. Leaks make the exit status 1.

    Example: curate audit --train train.tsv --test test.tsv
    """
    columns = tc.Columns(text, group, tuple(label or ()), read_columns(others))
    files = {"train": train or [], "validation": validation or [], "test": test or []}
    if dataset and any(files.values()):
        raise CurateError("Name either a dataset, or files with --train and --test.")
    if any(files.values()):
        result = tc.audit_files(files, columns)
    else:
        result = tc.audit(dataset or open_workspace(), columns, published=published)
    if matches:
        print_rows(result.matches())
    elif wants_json():
        print_rows(result.splits)
    else:
        _print_audit(result)
    leaking = [split.split for split in result.splits if split.leaks]
    clean = "No leak found in the files that were read." if result.unread_files else "No leak found."
    verdict = f"Leaks into {', '.join(leaking)}." if leaking else clean
    print_notes(f"{verdict} Compared by: {', '.join(result.compared) or 'nothing'}.")
    if result.ignored_columns:
        print_notes(
            f"Columns not read: {listed(result.ignored_columns)}. To compare by one, give --text or --group."
        )
    if result.unread_files:
        print_notes(
            f"Files not read, and so not checked: {listed(result.unread_files, 100)}. To audit one, name "
            "each split's files with --train, --validation and --test."
        )
    if leaking:
        raise Exit(1)


def _print_audit(result: "Audit") -> None:
    splits = [asdict(split) for split in result.splits]
    print_rows(splits, [*_COUNTS, *(name for name in _COUNTS_IF_ANY if any(s[name] for s in splits))])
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
        print_rows(tasks)
