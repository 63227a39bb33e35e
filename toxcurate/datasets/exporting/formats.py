"""Writing one split's table in each format."""

import io
import json
import tarfile
from collections.abc import Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from toxcurate.datasets.reading import MEDIA
from toxcurate.tables import write_table

DATA_FOLDER = "data"
INDEX_FOLDER = "index"
SHARD_BYTES = 500_000_000
ROW_GROUP_BYTES = 32_000_000  # what a reader holds in memory at once
_ROWS_AT_A_TIME = 20_000
_TAR_BYTES_PER_MEMBER = 1024  # a header, and padding
_EMBEDDED = pa.struct({"bytes": pa.binary(), "path": pa.string()})
_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False)


def write_huggingface(folder: Path, split: str, table: pa.Table, clips: Mapping[str, Path]) -> list[str]:
    """Parquet with the clips inside, and the files' names.

    Hugging Face's folder loaders take one kind of media, and need torchcodec merely to list audio. They are
    the only loaders that resolve relative paths, so a table that gives both kinds has to hold their bytes.
    """
    kinds = [kind for kind in MEDIA if kind in table.column_names]
    features = {kind: {"_type": kind.capitalize()} for kind in kinds}
    schema = pa.schema(
        [field.with_type(_EMBEDDED) if field.name in kinds else field for field in table.schema],
        {"huggingface": json.dumps({"info": {"features": features}})},
    )
    shards = _cut(table, clips, SHARD_BYTES)
    names = [f"{DATA_FOLDER}/{split}-{n:05}-of-{len(shards):05}.parquet" for n in range(len(shards))]
    for name, shard in zip(names, shards, strict=True):
        with pq.ParquetWriter(_in_folder(folder, name), schema, compression="zstd") as writer:
            for group in _cut(shard, clips, ROW_GROUP_BYTES):
                for kind in kinds:
                    paths = group[kind].to_pylist()
                    cells = [path and {"bytes": clips[path].read_bytes(), "path": path} for path in paths]
                    group = group.set_column(schema.get_field_index(kind), kind, pa.array(cells, _EMBEDDED))
                writer.write_table(group)
    return names


def write_csv(folder: Path, split: str, table: pa.Table, _: Mapping[str, Path]) -> list[str]:
    lists = {field.name for field in table.schema if pa.types.is_list(field.type)}
    rows = (
        [_ENCODER.encode(cell) if name in lists and cell is not None else cell for name, cell in row.items()]
        for row in _rows(table)
    )
    name = f"{DATA_FOLDER}/{split}.csv"
    write_table(folder / name, table.column_names, rows)
    return [name]


def write_jsonl(folder: Path, split: str, table: pa.Table, _: Mapping[str, Path]) -> list[str]:
    name = f"{DATA_FOLDER}/{split}.jsonl"
    with _in_folder(folder, name).open("wb") as file:
        file.writelines(_json_line(row) for row in _rows(table))
    return [name]


def write_webdataset(folder: Path, split: str, table: pa.Table, clips: Mapping[str, Path]) -> list[str]:
    """A sample is KEY.json, with KEY.mp4 and KEY.wav where it has clips. Keys number the split's rows."""
    names, first = [], 0
    for number, shard in enumerate(_cut(table, clips, SHARD_BYTES, _TAR_BYTES_PER_MEMBER)):
        names.append(f"{DATA_FOLDER}/{split}-{number:05}.tar")
        with tarfile.open(_in_folder(folder, names[-1]), "w", format=tarfile.USTAR_FORMAT) as archive:
            for key, row in enumerate(_rows(shard), first):
                files = [clips[path] for kind in MEDIA if (path := row.pop(kind, None))]
                members = {".json": _json_line(row)} | {file.suffix: file.read_bytes() for file in files}
                for suffix, content in members.items():
                    member = tarfile.TarInfo(f"{split}-{key:08}{suffix}")  # owned by root, and dated 1970
                    member.size = len(content)
                    archive.addfile(member, io.BytesIO(content))
        first += len(shard)
    return names


def write_index(folder: Path, split: str, table: pa.Table) -> list[str]:
    """Every column, for the formats whose own files lack some or are slow to scan."""
    name = f"{INDEX_FOLDER}/{split}.parquet"
    pq.write_table(table, _in_folder(folder, name), compression="zstd")
    return [name]


WRITERS = {
    "huggingface": write_huggingface,
    "csv": write_csv,
    "jsonl": write_jsonl,
    "webdataset": write_webdataset,
}


def _cut(table: pa.Table, clips: Mapping[str, Path], limit: int, overhead: int = 0) -> list[pa.Table]:
    """Consecutive slices of about `limit` bytes, clips included."""
    sizes = np.full(len(table), overhead + table.nbytes // len(table))
    for kind in set(MEDIA) & set(table.column_names):
        sizes += [clips[path].stat().st_size if path else 0 for path in table[kind].to_pylist()]
    starts = np.flatnonzero(np.diff((np.cumsum(sizes) - sizes) // limit, prepend=-1)).tolist()
    return [table.slice(start, end - start) for start, end in pairwise([*starts, len(table)])]


def _rows(table: pa.Table) -> Iterator[dict[str, Any]]:
    for batch in table.to_batches(_ROWS_AT_A_TIME):
        yield from batch.to_pylist()


def _json_line(row: Mapping[str, Any]) -> bytes:
    line = _ENCODER.encode(row)
    # JSON allows these three unescaped, but `str.splitlines` breaks a line at them.
    line = line.replace("\x85", "\\u0085").replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")
    return f"{line}\n".encode()


def _in_folder(folder: Path, name: str) -> Path:
    (folder / name).parent.mkdir(exist_ok=True)
    return folder / name
