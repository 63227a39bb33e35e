"""Printing a result: as JSON Lines with `--json`, and otherwise as text."""

import json
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, is_dataclass
from itertools import chain, islice
from typing import Any

from typer import Exit

import toxcurate as tc
from toxcurate.cli.options import wants_json
from toxcurate.errors import Unclear
from toxcurate.wording import printable

_ROWS_THAT_SET_WIDTHS = 500
_WIDEST_PADDING = 40


def _plain(value: Any) -> Any:
    """What JSON holds in place of a value that it has no form for."""
    return asdict(value) if is_dataclass(type(value)) else str(value)


_JSON = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=_plain)  # `dumps` would make one a row


def print_json(row: object) -> None:
    """A dict or a dataclass, on one line."""
    sys.stdout.write(_JSON.encode(row) + "\n")


def print_lines(*lines: str) -> None:
    for line in lines:
        print(printable(line))


def print_notes(*lines: str) -> None:
    """Prints on stderr, so that the notes may stand beside JSON on stdout."""
    for line in lines:
        print(printable(line), file=sys.stderr)


def print_result(result: object, *lines: str) -> None:
    """The result as JSON, or else the lines that put it into words."""
    if wants_json():
        print_json(result)
    else:
        print_lines(*lines)


def print_rows(rows: Iterable[Any], columns: Sequence[str] | None = None, *, exact: bool = False) -> None:
    """Dicts or dataclasses: whole as JSON Lines, or `columns` (default: the first row's) as a table.

    A table rounds its numbers, as suits measurements. Settings need `exact`.
    """
    if wants_json():
        for row in rows:
            print_json(row)
        return
    rows = (asdict(row) if is_dataclass(type(row)) else row for row in rows)
    first = list(islice(rows, _ROWS_THAT_SET_WIDTHS))
    if not first:
        print_notes("Nothing to show.")
        return
    names = list(columns or first[0])
    widths = [
        min(_WIDEST_PADDING, max(len(name), *(len(_cell(r.get(name), exact)) for r in first)))
        for name in names
    ]
    for row in chain([dict(zip(names, names, strict=True))], first, rows):
        cells = (_cell(row.get(name), exact).ljust(width) for name, width in zip(names, widths, strict=True))
        print("  ".join(cells).rstrip())


def _cell(value: object, exact: bool) -> str:
    if value is None:
        return "-"
    if isinstance(value, float):
        return str(value if exact else round(value, 4))
    if isinstance(value, Mapping):
        return ", ".join(f"{key}={_cell(entry, exact)}" for key, entry in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(_cell(entry, exact) for entry in value)
    return printable(str(value))


def print_outcomes(outcomes: Iterable["tc.Outcome | tuple[str, tc.Outcome]"], noun: str = "source") -> None:
    """A line per input that needed work, then the totals. Exits with status 1 if any input failed.

    Where several stages run, each outcome comes after the name of its own.
    """
    statuses: dict[str, Counter[str]] = defaultdict(Counter)
    for given in outcomes:
        stage, outcome = given if isinstance(given, tuple) else ("", given)
        statuses[stage][outcome.status] += 1
        if wants_json():
            row: dict[str, Any] = asdict(outcome) | ({"stage": stage} if stage else {})
            print_json({noun: row.pop("subject"), **row.pop("counts"), **row})
        elif outcome.status == "skipped" and not outcome.detail:
            continue
        else:
            counts = ", ".join(f"{name} {count:,}" for name, count in outcome.counts.items() if count)
            said = "; ".join(filter(None, [counts, outcome.detail or outcome.reason]))
            start = f"{stage and stage.ljust(11)}{outcome.status:8}{outcome.subject}"
            text = f"{start}: {said}" if said else start
            print_lines(*(text.split("\n") if outcome.reason == Unclear.reason else [text]))
        sys.stdout.flush()
    for stage, counted in statuses.items():
        totals = ", ".join(f"{count:,} {status}" for status, count in sorted(counted.items()))
        print_notes(f"{stage}: {totals}." if stage else f"{totals}.")
    if not statuses:
        print_notes("Nothing to do.")
    if any(counted["failed"] for counted in statuses.values()):
        raise Exit(1)
