"""Reading Parquet and JSON Lines files that may come from anyone."""

import json
import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from toxcurate.errors import CurateError
from toxcurate.workspace.spreadsheets import MAX_CELLS, MAX_TABLE_BYTES, Table, name_columns, read_text

MAX_ROWS = 10_000_000
# What pyarrow and json raise on a damaged file.
READ_ERRORS = (pa.ArrowException, ValueError, TypeError, KeyError, OSError, OverflowError, RecursionError)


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


def read_records(path: Path, wanted: Mapping[str, Sequence[str]]) -> Table:
    """The `wanted` columns as text, found by their headings as `read_table` finds them."""
    try:
        if path.suffix.lower() == ".parquet":
            headings = pq.read_schema(path).names
            used = _used(path, headings, wanted)
            columns = list(read_parquet(path, list(used)).select(list(used)).to_pydict().values())
        else:
            records = [dict(json.loads(line)) for line in read_text(path).split("\n") if line.strip()]
            headings = list(dict.fromkeys(str(key) for record in records for key in record))
            used = _used(path, headings, wanted)
            columns = [[record.get(heading) for record in records] for heading in used]
    except READ_ERRORS as error:
        raise CurateError(f"Cannot read {path} as {path.suffix[1:]}: {str(error)[:200]}.") from error
    rows = [[_as_text(value) for value in row] for row in zip(*columns, strict=True)]
    # The columns that are read come first, as `names` and `headings` go by position.
    headings = [*used, *(heading for heading in headings if heading not in used)]
    return Table(path, list(used.values()), headings, list(range(1, len(rows) + 1)), rows)


def _used(path: Path, headings: list[str], wanted: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """By heading, the wanted column that it is."""
    first: dict[str, str] = {}
    for heading, name in zip(headings, name_columns(headings, wanted), strict=True):
        if name in wanted and first.setdefault(name, heading) != heading:
            raise CurateError(f"{path}: {first[name]!r} and {heading!r} are one heading. Rename one.")
    if not first:
        raise CurateError(f"{path} has no text or group column. Name one with --text or --group.")
    return {heading: name for name, heading in first.items()}


def _as_text(value: object) -> str:
    is_missing = value is None or (isinstance(value, float) and math.isnan(value))
    # JSON can hold half an emoji, which cannot be stored as UTF-8.
    return "" if is_missing else str(value).strip().encode(errors="replace").decode()
