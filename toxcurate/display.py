"""Results that show as tables in a notebook, and turn into pandas frames."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass
from functools import wraps
from html import escape
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar, get_args, get_origin

if TYPE_CHECKING:
    import pandas as pd

P = ParamSpec("P")
T = TypeVar("T")

_ROWS_SHOWN = 30
# Without these classes, Jupyter would typeset whatever stands between two dollar signs in a comment.
_TABLE = '<table class="tex2jax_ignore mathjax_ignore">{}</table>'


class Record:
    """A base for a dataclass that is a call's whole result. It shows as a line per field."""

    def _repr_html_(self) -> str:
        lines = (f"<tr><th>{name}</th><td>{_html(value)}</td></tr>" for name, value in _cells(self).items())
        return _TABLE.format("".join(lines))


class Listing(list[T]):
    """A list of dataclasses or dicts. `columns` are those of its frame when it is empty."""

    def __init__(self, rows: Iterable[T] = (), columns: Sequence[str] = ()) -> None:
        super().__init__(rows)
        self._columns = columns

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(map(_cells, self), columns=None if self else list(self._columns))

    def _repr_html_(self) -> str:
        return _table(self)


class Stream(Iterator[T]):
    """Rows that are read as they are needed, once."""

    def __init__(self, rows: Iterable[T], columns: Sequence[str] = ()) -> None:
        self._rows, self._columns = iter(rows), columns

    def __next__(self) -> T:
        return next(self._rows)

    def to_frame(self) -> "pd.DataFrame":
        return self._remaining().to_frame()

    def __repr__(self) -> str:
        return repr(self._remaining())

    def _repr_html_(self) -> str:
        return _table(self._remaining())

    def _remaining(self) -> Listing[T]:
        """Reads to the end, since a half-read query would pin an old state of the database. None is lost."""
        rows = Listing(self._rows, self._columns)
        self._rows = iter(rows)
        return rows


def tabular(call: Callable[P, Iterable[T]]) -> Callable[P, Listing[T]]:
    """Has a function return its results as a `Listing`."""
    columns = [name for kind in get_args(call.__annotations__["return"]) for name in _columns_of(kind)]
    return wraps(call)(lambda *args, **keywords: Listing(call(*args, **keywords), columns))


def streamed(call: Callable[P, Iterable[T]]) -> Callable[P, Stream[T]]:
    """Has a function return its rows as a `Stream`."""
    return wraps(call)(lambda *args, **keywords: Stream(call(*args, **keywords)))


def _columns_of(kind: Any) -> list[str]:
    if get_origin(kind) is tuple:
        return ["stage", *_columns_of(get_args(kind)[1])]
    return [field.name for field in fields(kind) if field.repr] if is_dataclass(kind) else []


def _cells(row: Any) -> dict[str, Any]:
    if isinstance(row, tuple):  # an outcome with the name of its stage
        return {"stage": row[0], **_cells(row[1])}
    if is_dataclass(row):
        return {name: getattr(row, name) for name in _columns_of(row)}
    return dict(row)


def _table(rows: Sequence[Any]) -> str:
    shown = [_cells(row) for row in rows[:_ROWS_SHOWN]]
    names = dict.fromkeys(name for row in shown for name in row)
    head = "".join(f"<th>{_html(name)}</th>" for name in names)
    body = ("".join(f"<td>{_html(row.get(name))}</td>" for name in names) for row in shown)
    table = _TABLE.format("".join(f"<tr>{line}</tr>" for line in (head, *body)))
    return table if 0 < len(shown) == len(rows) else f"{table}<p>{len(shown)} of {len(rows):,} rows</p>"


def _html(value: object) -> str:
    if is_dataclass(value):
        value = _cells(value)
    if isinstance(value, Mapping):
        return "<br>".join(f"{_html(key)}: {_html(entry)}" for key, entry in value.items())
    if isinstance(value, list | tuple):
        if value and (is_dataclass(value[0]) or isinstance(value[0], Mapping)):
            return _table(value)
        return ", ".join(map(_html, value))
    if isinstance(value, float):
        value = round(value, 4)
    return "" if value is None else escape(str(value))
