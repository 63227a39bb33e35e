"""Telling times that a spreadsheet rounded from edges that a person moved.

One cell cannot tell: 12.3 for 12.345 may be either. But a spreadsheet rounds a column, or a long stretch of
it, in one way, and a person changes a cell here and there.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial

CellAddress = tuple[int, str]  # a line and a column
TimeCell = tuple[float, Sequence[float]]  # the time given, and the same edge of each item that its row names
Format = Callable[[float, float], bool]  # whether it shows the second time as the first

_HALF_MILLISECOND = 0.0005
# So many cells in one format are no one's typing, even where the other cells kept their digits.
_TELLING_CELLS = 10


def _rounds(step: float, given: float, stored: float) -> bool:
    """A half may go either way."""
    return abs(given - stored) <= step / 2 + 1e-9 and abs(math.remainder(given, step)) < 1e-9


def _cuts_off(step: float, given: float, stored: float) -> bool:
    return abs(given - math.floor(stored / step + 1e-9) * step) < 1e-9


def _keeps_digits(digits: int, given: float, stored: float) -> bool:
    return stored > 0 and _rounds(10.0 ** (math.floor(math.log10(stored)) + 1 - digits), given, stored)


_FORMATS: list[Format] = [
    *(partial(shows, step) for shows in (_rounds, _cuts_off) for step in (0.01, 0.1, 1.0)),
    *(partial(_keeps_digits, digits) for digits in (6, 5, 4, 3, 2)),
]


def rounded_cells(cells: Mapping[CellAddress, TimeCell]) -> dict[CellAddress, float]:
    """The stored time behind each cell that only shows it with fewer digits."""
    changed = {place: cell for place, cell in cells.items() if not _is_stored(cell)}
    if not changed:
        return {}
    rounded = _by_one_format(cells, changed)
    for name in ("start", "end"):
        column = {place: cell for place, cell in cells.items() if place[1] == name}
        own = _by_one_format(column, changed)
        if len(own.keys() - rounded.keys()) > 1:  # one more cell that fits is chance
            rounded |= own
    # Five milliseconds cannot be heard, so two decimals need no other cell's company.
    return rounded | _explained(partial(_rounds, 0.01), changed)


def _by_one_format(
    cells: Mapping[CellAddress, TimeCell], changed: Mapping[CellAddress, TimeCell]
) -> dict[CellAddress, float]:
    """The changed cells that the likeliest format explains, unless the other cells speak against it."""
    candidates = {place: changed[place] for place in changed.keys() & cells.keys()}
    shows = max(_FORMATS, key=lambda shows: len(_explained(shows, candidates)))
    found = _explained(shows, candidates)
    moved = len(candidates) - len(found)
    # Where a formula has shifted every time, up to half of them fit some format by chance.
    if moved >= _TELLING_CELLS and len(found) < 1.5 * moved:
        return {}
    unrounded = sum(place not in changed and not shows(given, given) for place, (given, _) in cells.items())
    return found if len(found) > unrounded or len(found) >= _TELLING_CELLS else {}


def _explained(shows: Format, cells: Mapping[CellAddress, TimeCell]) -> dict[CellAddress, float]:
    return {place: edge for place, (given, edges) in cells.items() for edge in edges if shows(given, edge)}


def _is_stored(cell: TimeCell) -> bool:
    given, edges = cell
    return any(abs(given - edge) <= _HALF_MILLISECOND for edge in edges)
