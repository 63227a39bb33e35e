"""Parquet and JSON Lines files, which name their columns and may come from anyone."""

import io
import json
import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import repeat
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from toxcurate.errors import CurateError
from toxcurate.tables.cells import cell_text
from toxcurate.tables.table import MAX_CELLS, MAX_TABLE_BYTES, NumberedRow
from toxcurate.tables.text_files import read_text, readable, without_fence

MAX_ROWS = 10_000_000
# What pyarrow and json raise on a damaged file.
READ_ERRORS = (pa.ArrowException, ValueError, TypeError, KeyError, OSError, OverflowError, RecursionError)


class JsonRecords:
    """An object on each line, one list of objects, or one object that has each row under its id."""

    name = separator = ""

    def __init__(self, path: Path) -> None:
        text = without_fence(read_text(path))
        try:
            whole = json.loads(text)
        except READ_ERRORS as error:
            if text.lstrip().startswith(("[", "{\n", "{\r")):
                raise _unreadable(str(path), "JSON", error) from error
            self.objects = list(_json_lines(path, text))
        else:
            with _refusing(path, "JSON"):
                self.objects = list(enumerate(map(_as_object, _json_rows(whole)), 1))
        self.keys = list(dict.fromkeys(key for _, record in self.objects for key in record))

    def top(self) -> Iterator[NumberedRow]:
        yield 0, list(map(cell_text, self.keys))

    def body(self, header_line: int, needed: Collection[int]) -> Iterator[NumberedRow]:
        keys = [key if place in needed else None for place, key in enumerate(self.keys)]
        return ((line, [cell_text(record.get(key)) for key in keys]) for line, record in self.objects)


def _json_lines(path: Path, text: str) -> Iterator[tuple[int, dict[Any, object]]]:
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if line.strip():
            try:
                yield number, _as_object(json.loads(line))
            except READ_ERRORS as error:
                raise _unreadable(f"{path}, line {number},", "JSON Lines", error) from error


def _json_rows(whole: object) -> list[object]:
    if isinstance(whole, dict) and all(isinstance(row, dict) for row in whole.values()):
        return [{"id": key} | row for key, row in whole.items()]
    return whole if isinstance(whole, list) else [whole]


def _as_object(value: object) -> dict[Any, object]:
    if not isinstance(value, dict):
        raise ValueError("each row must be an object, with a key for each column")
    is_studio_task = "annotations" in value and isinstance(value.get("data"), dict)
    return value["data"] | value if is_studio_task else value


class ParquetRecords:
    """Embedded media is read as its path, and a Hugging Face `ClassLabel` as its name."""

    name = separator = ""

    def __init__(self, path: Path) -> None:
        self.path = path
        with readable(path, math.inf), _refusing(path, "Parquet"):
            self.schema = pq.read_schema(path)
            self.headings = [name.strip() for name in self.schema.names]
        self.class_labels = _class_labels(self.schema)

    def top(self) -> Iterator[NumberedRow]:
        yield 0, self.headings

    def body(self, header_line: int, needed: Collection[int]) -> Iterator[NumberedRow]:
        with _refusing(self.path, "Parquet"):
            wanted = {place: _leaf(field) for place, field in enumerate(self.schema) if place in needed}
            table = read_parquet(self.path, list(wanted.values()))
            columns = [
                self._cells(table, field) if place in needed else repeat("", table.num_rows)
                for place, field in enumerate(self.schema)
            ]
        return enumerate(map(list, zip(*columns, strict=True)), 1)

    def _cells(self, table: pa.Table, field: pa.Field) -> list[str]:
        column = (
            table[field.name] if _leaf(field) == field.name else pc.struct_field(table[field.name], "path")
        )
        if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
            trimmed = pc.utf8_trim_whitespace(pc.replace_substring(column, "\0", ""))
            return list(trimmed.fill_null("").to_pylist())
        if classes := self.class_labels.get(field.name.strip()):
            names = {None: "", -1: ""} | dict(enumerate(classes))
            return [names.get(number, str(number)) for number in column.to_pylist()]
        return list(map(cell_text, column.to_pylist()))


def _class_labels(schema: pa.Schema) -> dict[str, list[str]]:
    """By heading, the classes of each column that Hugging Face's metadata declares a `ClassLabel`."""
    with suppress(KeyError, TypeError, ValueError, AttributeError, RecursionError):
        features = json.loads(schema.metadata[b"huggingface"])["info"]["features"]
        return {
            field.name.strip(): list(map(cell_text, features[field.name]["names"]))
            for field in schema
            if pa.types.is_integer(field.type) and "names" in features.get(field.name, ())
        }
    return {}


def _leaf(field: pa.Field) -> str:
    is_media = pa.types.is_struct(field.type) and {part.name for part in field.type} == {"bytes", "path"}
    return f"{field.name}.path" if is_media else str(field.name)


@contextmanager
def _refusing(path: Path, kind: str) -> Iterator[None]:
    try:
        yield
    except READ_ERRORS as error:
        raise _unreadable(str(path), kind, error) from error


def _unreadable(place: str, kind: str, error: Exception) -> CurateError:
    return CurateError(f"Cannot read {place} as {kind}: {str(error)[:200]}. Mend it, or fetch it again.")


def read_parquet(path: Path, columns: Sequence[str]) -> pa.Table:
    """These columns, where `a.b` is a field of a struct. A small file can unpack to any size: check first."""
    metadata = pq.read_metadata(path)
    paths = (metadata.schema.column(index).path for index in range(metadata.num_columns))
    wanted = tuple(f"{name}." for name in columns)
    leaves = {index: leaf for index, leaf in enumerate(paths) if f"{leaf}.".startswith(wanted)}
    groups = [metadata.row_group(number) for number in range(metadata.num_row_groups)]
    chunks = [group.column(index) for group in groups for index in leaves]
    too_large = CurateError(
        f"{path} unpacks to over {MAX_ROWS:,} rows, {MAX_CELLS:,} cells or {MAX_TABLE_BYTES:,} bytes. "
        "Split it."
    )
    if (
        sum(group.num_rows for group in groups) > MAX_ROWS
        or sum(chunk.num_values for chunk in chunks) > MAX_CELLS
        or sum(chunk.total_uncompressed_size for chunk in chunks) > MAX_TABLE_BYTES
    ):
        raise too_large
    # A text that stands in many rows is stored once, so measure the texts before they are spelt out.
    with pq.ParquetFile(path, metadata=metadata, read_dictionary=list(leaves.values())) as file:
        packed = file.read(columns)
    if sum(_text_bytes(chunk) for column in packed.columns for chunk in column.chunks) > MAX_TABLE_BYTES:
        raise too_large
    with pq.ParquetFile(path, metadata=metadata) as file:
        table = file.read(columns)
    table.validate(full=True)
    return table


def _text_bytes(array: pa.Array) -> int:
    if isinstance(array, pa.DictionaryArray):
        return int(pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0)
    if isinstance(array, pa.StructArray):
        return sum(map(_text_bytes, array.flatten()))
    return _text_bytes(array.values) if pa.types.is_nested(array.type) else 0


def write_json_lines(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", encoding="utf-8") as file:
        for row in rows:
            cells = (None if isinstance(cell, float) and math.isnan(cell) else cell for cell in row)
            print(
                json.dumps(dict(zip(columns, cells, strict=True)), ensure_ascii=False, default=str), file=file
            )


def write_parquet(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    by_column = list(zip(*rows, strict=True)) or [()] * len(columns)
    pq.write_table(pa.table([_array(cells) for cells in by_column], names=list(columns)), path)


def _array(cells: Sequence[object]) -> pa.Array:
    try:
        return pa.array(cells, from_pandas=True)
    except (pa.ArrowInvalid, pa.ArrowTypeError):  # text and numbers in one column
        return pa.array(map(cell_text, cells), pa.string())
