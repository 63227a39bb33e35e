"""`curate annotate agreement`, `resolve`, `quality` and `prevalence`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

import toxcurate as tc
from toxcurate.cli.options import (
    ColumnOption,
    Commands,
    CountsOption,
    MissingOption,
    RenameOption,
    SharesOption,
    VotesOption,
    open_workspace,
    read_columns,
    read_pairs,
)
from toxcurate.cli.printing import print_notes, print_rows
from toxcurate.errors import CurateError
from toxcurate.wording import counted

app = Commands()

FilesArgument = Annotated[
    list[Path] | None,
    Argument(
        metavar="[FILE]...", help="Tables of ratings, or Label Studio's exports. Default: the workspace."
    ),
]
TasksOption = Annotated[
    list[str] | None, Option("--task", metavar="NAME", help="A task, or its column in FILE. Can be repeated.")
]
IdOption = Annotated[
    list[str] | None, Option("--id", metavar="COLUMN", help="Names the item. Repeat it if several do.")
]
AnnotatorOption = Annotated[str | None, Option(metavar="COLUMN", help="Names the annotator.")]

_TASK_COLUMNS = ["task", "fleiss_kappa", "kappa_interval", "krippendorff_alpha", "alpha_level", "items"]
_PAIR_COLUMNS = ["task", "first", "second", "items", "observed_agreement", "cohen_kappa"]


@app.command()
def agreement(
    files: FilesArgument = None,
    by: Annotated[Literal["task", "class", "round", "pair"], Option(help="What a line stands for.")] = "task",
    tasks: TasksOption = None,
    ordinal: Annotated[
        list[str] | None,
        Option(metavar="TASK[=LOW,...,HIGH]", help="Use ordinal alpha for this task of FILE."),
    ] = None,
    ids: IdOption = None,
    annotator: AnnotatorOption = None,
    votes: VotesOption = None,
    counts: CountsOption = None,
    shares: SharesOption = None,
    named: ColumnOption = None,
    label_map: RenameOption = None,
    missing: MissingOption = None,
) -> None:
    """Fleiss' kappa and Krippendorff's alpha, a line per task.

    Example: curate annotate agreement ratings.csv --ordinal severity
    """
    from toxcurate.annotate.agreement import load_ratings
    from toxcurate.annotate.pairs import pair_agreement

    orders = {
        task.strip(): order.split(",") if order else []
        for task, _, order in (entry.partition("=") for entry in ordinal or ())
    }
    if by == "round" and files:
        raise CurateError("A table has no rounds. Leave out FILE to use the workspace, or leave out --by.")
    columns = _columns(
        files,
        named,
        label_map,
        id=ids,
        annotator=annotator,
        votes=votes,
        counts=counts,
        shares=shares,
        missing=missing,
    )
    source = files or open_workspace()
    if by == "pair":
        ratings = load_ratings(source, tasks or (), orders, **columns)
        print_rows((pair for task in ratings for pair in pair_agreement(task)), _PAIR_COLUMNS)
        return
    if by == "round" and not isinstance(source, list):
        print_rows(tc.annotate.agreement_by_round(source, tasks or ()), ["round", *_TASK_COLUMNS])
        return
    results = tc.annotate.agreement(source, tasks or (), orders, **columns)
    if by == "class":
        print_rows(_class_row(task.task, entry) for task in results for entry in task.classes)
    else:
        print_rows(results, _TASK_COLUMNS)
    for task in results:
        if task.undefined:
            print_notes(f"{task.task}: kappa and alpha are undefined, as {task.undefined}.")
        if task.single_rating_items or task.repeats:
            print_notes(
                f"{task.task}: left out {counted(task.single_rating_items, 'item')} with one rating, and "
                f"{counted(task.repeats, 'repeat')} of a rating by the same annotator."
            )


@app.command()
def resolve(
    files: FilesArgument = None,
    method: Annotated[
        Literal["majority", "dawid-skene"] | None,
        Option(help="Default: the recipe's `consensus`, or majority for FILE."),
    ] = None,
    tasks: TasksOption = None,
    ids: IdOption = None,
    annotator: AnnotatorOption = None,
    votes: VotesOption = None,
    counts: CountsOption = None,
    shares: SharesOption = None,
    named: ColumnOption = None,
    label_map: RenameOption = None,
    missing: MissingOption = None,
) -> None:
    """Turn answers into labels, a line per item. A tie is never broken: its class is left empty.

    Example: curate annotate resolve --method dawid-skene
    """
    columns = _columns(
        files,
        named,
        label_map,
        id=ids,
        annotator=annotator,
        votes=votes,
        counts=counts,
        shares=shares,
        missing=missing,
    )
    resolutions: Sequence[Any]
    if files:
        resolutions = tc.annotate.resolve_table(files, method or "majority", tasks or (), **columns)
    elif tasks:
        raise CurateError("--task is for a table. Give its FILE, or leave out the option.")
    else:
        resolutions = tc.annotate.resolve(open_workspace(), method)
    # A task of a table can be called anything, and its key then wins over ours.
    ours = ("state", "method", "detail", "votes", *(["soft"] if files else []))
    rows = (
        {"item": r.item, **r.classes, **{k: getattr(r, k) for k in ours}, **r.classes} for r in resolutions
    )
    names = dict.fromkeys(name for resolution in resolutions for name in resolution.classes)
    print_rows(rows, list({"item": None, **names, "state": None}))
    states = Counter(resolution.state for resolution in resolutions)
    labelled = states.pop("labelled", 0)
    why = ", ".join(f"{count:,} {state}" for state, count in states.items() if state != "unresolved")
    print_notes(f"{labelled:,} labelled, {states.total():,} unresolved{f' ({why})' if why else ''}.")


@app.command()
def quality(
    after: Annotated[str | None, Option(metavar="YYYY-MM-DD", help="Only work from this day on.")] = None,
    before: Annotated[str | None, Option(metavar="YYYY-MM-DD", help="Only work up to this day.")] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write each person's work and hours: .csv or .xlsx.")
    ] = None,
) -> None:
    """Each person's work, pace, accuracy on hidden gold, consistency, and any concerns.

    Example: curate annotate quality --after 2026-03-01 --before 2026-03-31 --out march.csv
    """
    columns = ["annotator", "state", "answered", "open", "gold_accuracy", "self_consistency"]
    columns += ["peer_agreement", "median_seconds", "concerns"]
    print_rows(tc.annotate.quality(open_workspace(), after=after, before=before, out=out), columns)
    if out:
        print_notes(f"Wrote {out}.")


@app.command()
def prevalence() -> None:
    """Each class's share of all items, estimated without the bias of ranked selection.

    Example: curate annotate prevalence
    """
    print_rows(_class_row(row.task, row) for row in tc.annotate.prevalence(open_workspace()))


def _class_row(task: str, record: Any) -> dict[str, Any]:
    fields = asdict(record)
    return {"task": task, "class": fields.pop("name"), **fields}


def _columns(
    files: list[Path] | None, named: list[str] | None, label_map: list[str] | None, **options: object
) -> dict[str, Any]:
    options |= {"columns": read_columns(named), "label_map": read_pairs(label_map, "--map")}
    given = {name: value for name, value in options.items() if value}
    if given and not files:
        raise CurateError("Only a table has columns to name. Give its FILE, or leave out these options.")
    return given
