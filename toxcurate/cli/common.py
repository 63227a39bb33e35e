"""What the commands share: the workspace option, `--json`, and printing."""

import json
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from toxcurate.schemas.records import Outcome
    from toxcurate.workspace import Workspace

JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON Lines, and nothing else, on stdout.")]

_JSON = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=str)  # `dumps` would make one a row
_ROWS_THAT_SET_WIDTHS = 500
_WIDEST_PADDING = 40
# Titles and comments come from strangers, and must not be able to steer the terminal.
_CONTROL_CHARACTERS = dict.fromkeys([*range(32), *range(127, 160)], " ")


def workspace_root(ctx: typer.Context) -> Path:
    return Path(ctx.find_root().obj)


def open_workspace(ctx: typer.Context) -> "Workspace":
    from toxcurate.workspace import Workspace

    workspace = Workspace(workspace_root(ctx))
    ctx.call_on_close(workspace.close)
    return workspace


def print_json(row: Mapping[str, Any]) -> None:
    sys.stdout.write(_JSON.encode(row) + "\n")


def printable(text: str) -> str:
    return text.translate(_CONTROL_CHARACTERS)


def print_rows(
    rows: Iterable[Mapping[str, Any]], as_json: bool, columns: Sequence[str] | None = None
) -> None:
    """Every key as JSON Lines, or `columns` (default: the first row's keys) as an aligned table."""
    rows = iter(rows)
    if as_json:
        for row in rows:
            print_json(row)
        return
    first = list(islice(rows, _ROWS_THAT_SET_WIDTHS))
    if not first:
        print("Nothing to show.", file=sys.stderr)
        return
    names = list(columns or first[0])
    widths = [
        min(_WIDEST_PADDING, max(len(name), *(len(_cell(r.get(name))) for r in first))) for name in names
    ]
    for row in chain([dict(zip(names, names, strict=True))], first, rows):
        cells = (_cell(row.get(name)).ljust(width) for name, width in zip(names, widths, strict=True))
        print("  ".join(cells).rstrip())


def _cell(value: object) -> str:
    if value is None:
        return "-"
    if isinstance(value, float):
        return str(round(value, 4))
    if isinstance(value, Mapping):
        return ", ".join(f"{key}={_cell(entry)}" for key, entry in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(_cell, value))
    return printable(str(value))


def print_outcomes(outcomes: Iterable["Outcome"], as_json: bool, noun: str = "source") -> None:
    """A line per input that needed work, then the totals. Exits with status 1 if any input failed."""
    print_stage_outcomes((("", outcome) for outcome in outcomes), as_json, noun)


def print_stage_outcomes(
    outcomes: Iterable[tuple[str, "Outcome"]], as_json: bool, noun: str = "source"
) -> None:
    """The same for several stages, each outcome with the name of its own."""
    statuses: dict[str, Counter[str]] = defaultdict(Counter)
    for stage, outcome in outcomes:
        statuses[stage][outcome.status] += 1
        if as_json:
            row: dict[str, Any] = asdict(outcome) | ({"stage": stage} if stage else {})
            print_json({noun: row.pop("subject"), **row.pop("counts"), **row})
        elif outcome.status != "skipped" or outcome.detail:
            counts = ", ".join(f"{name} {count:,}" for name, count in outcome.counts.items() if count)
            said = "; ".join(filter(None, [counts, outcome.detail or outcome.reason]))
            start = f"{stage and stage.ljust(11)}{outcome.status:8}{outcome.subject}"
            print(printable(f"{start}: {said}" if said else start))
        sys.stdout.flush()
    for stage, counted in statuses.items():
        totals = ", ".join(f"{count:,} {status}" for status, count in sorted(counted.items()))
        print(f"{stage}: {totals}." if stage else f"{totals}.", file=sys.stderr)
    if not statuses:
        print("Nothing to do.", file=sys.stderr)
    if any(counted["failed"] for counted in statuses.values()):
        raise typer.Exit(1)
