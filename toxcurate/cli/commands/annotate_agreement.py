"""`curate annotate agreement`, `resolve`, `quality` and `prevalence`."""

import sys
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from toxcurate.cli.common import JsonOption, open_workspace, print_rows, printable
from toxcurate.errors import CurateError
from toxcurate.wording import counted

app = typer.Typer()

TableArgument = Annotated[
    Path | None,
    typer.Argument(
        metavar="[FILE]", help="A table of item, annotator and a column per task. Default: the workspace."
    ),
]
TasksOption = Annotated[
    list[str] | None, typer.Option("--task", metavar="NAME", help="Only this task. Can be repeated.")
]

_TASK_COLUMNS = ["task", "fleiss_kappa", "kappa_interval", "krippendorff_alpha", "alpha_level", "items"]
_PAIR_COLUMNS = ["task", "first", "second", "items", "observed_agreement", "cohen_kappa"]


@app.command()
def agreement(
    ctx: typer.Context,
    file: TableArgument = None,
    by: Annotated[
        Literal["task", "class", "round", "pair"], typer.Option(help="What a line stands for.")
    ] = "task",
    tasks: TasksOption = None,
    ordinal: Annotated[
        list[str] | None,
        typer.Option(metavar="TASK[=LOW,...,HIGH]", help="Use ordinal alpha for this task of FILE."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Fleiss' kappa and Krippendorff's alpha, a line per task.

    Example: curate annotate agreement ratings.csv --ordinal severity
    """
    from toxcurate.annotate.agreement import agreement, agreement_by_round, load_ratings
    from toxcurate.annotate.pairs import pair_agreement

    orders = {
        task.strip(): order.split(",") if order else []
        for task, _, order in (entry.partition("=") for entry in ordinal or ())
    }
    if by == "round" and file:
        raise CurateError("A table has no rounds. Leave out FILE to use the workspace, or leave out --by.")
    source = file or open_workspace(ctx)
    if by == "pair":
        ratings = load_ratings(source, tasks or (), orders)
        print_rows(
            (asdict(pair) for task in ratings for pair in pair_agreement(task)), as_json, _PAIR_COLUMNS
        )
        return
    if by == "round" and not isinstance(source, Path):
        results = agreement_by_round(source, tasks or ())
        print_rows(map(asdict, results), as_json, ["round", *_TASK_COLUMNS])
        return
    results = agreement(source, tasks or (), orders)
    if by == "class":
        print_rows(
            (_class_row(task.task, asdict(entry)) for task in results for entry in task.classes), as_json
        )
    else:
        print_rows(map(asdict, results), as_json, _TASK_COLUMNS)
    for task in results:
        if task.undefined:
            _note(f"{task.task}: kappa and alpha are undefined, as {task.undefined}.")
        if task.single_rating_items or task.repeats:
            _note(
                f"{task.task}: left out {counted(task.single_rating_items, 'item')} with one rating, and "
                f"{counted(task.repeats, 'repeat')} of a rating by the same annotator."
            )


@app.command()
def resolve(
    ctx: typer.Context,
    file: TableArgument = None,
    method: Annotated[
        Literal["majority", "dawid-skene"] | None,
        typer.Option(help="Default: the recipe's `consensus`, or majority for FILE."),
    ] = None,
    tasks: TasksOption = None,
    as_json: JsonOption = False,
) -> None:
    """Turn answers into labels, a line per item. A tie is never broken: its class is left empty.

    Example: curate annotate resolve --method dawid-skene
    """
    from toxcurate.annotate import resolving

    if file:
        resolutions = resolving.resolve_table(file, method or "majority", tasks or ())
    elif tasks:
        raise CurateError("--task is for a table. A workspace's items are resolved on all tasks together.")
    else:
        resolutions = resolving.resolve(open_workspace(ctx), method)
    # A task of a table can be called anything, and its key then wins over ours.
    rows = (
        {
            "item": r.item,
            **r.classes,
            "state": r.state,
            "method": r.method,
            "detail": r.detail,
            "votes": r.votes,
            **r.classes,
        }
        for r in resolutions
    )
    names = dict.fromkeys(name for resolution in resolutions for name in resolution.classes)
    print_rows(rows, as_json, list({"item": None, **names, "state": None}))
    states = Counter(resolution.state for resolution in resolutions)
    labelled = states.pop("labelled", 0)
    why = ", ".join(f"{count:,} {state}" for state, count in states.items() if state != "unresolved")
    _note(f"{labelled:,} labelled, {states.total():,} unresolved{f' ({why})' if why else ''}.")


@app.command()
def quality(ctx: typer.Context, as_json: JsonOption = False) -> None:
    """Each person's accuracy on hidden gold, consistency, pace, and any concerns.

    Example: curate annotate quality
    """
    from toxcurate.annotate.quality import annotator_quality

    columns = ["annotator", "state", "answered", "open", "gold_accuracy", "self_consistency"]
    columns += ["peer_agreement", "median_seconds", "concerns"]
    print_rows(map(asdict, annotator_quality(open_workspace(ctx))), as_json, columns)


@app.command()
def prevalence(ctx: typer.Context, as_json: JsonOption = False) -> None:
    """Each class's share of all items, estimated without the bias of ranked selection.

    Example: curate annotate prevalence
    """
    from toxcurate.annotate.prevalence import prevalence as estimate

    print_rows((_class_row(row.task, asdict(row)) for row in estimate(open_workspace(ctx))), as_json)


def _class_row(task: str, fields: dict[str, Any]) -> dict[str, Any]:
    return {"task": task, "class": fields.pop("name"), **fields}


def _note(message: str) -> None:
    print(printable(message), file=sys.stderr)
