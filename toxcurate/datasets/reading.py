"""Reading an export back, whatever its format."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.json
import pyarrow.parquet as pq

from toxcurate.errors import CurateError
from toxcurate.files import file_hash
from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.recipe_files import load_recipe
from toxcurate.schemas.records import SPLITS
from toxcurate.tables import MAX_COLUMNS, MAX_SECONDS, MAX_TABLE_BYTES, guard_cell, read_text
from toxcurate.tables.own_exports import MANIFEST_FILE, MAX_MANIFEST_BYTES, RECIPE_FILE, find_manifest
from toxcurate.tables.record_files import MAX_ROWS, READ_ERRORS, read_parquet

# Format 1 needs no upgrade: it is format 2 with a class for every task in every row.
FORMAT_VERSION = 2
CHECKSUMS_FILE = "SHA256SUMS"

MEDIA = ("video", "audio")
# An export leaves out those that no row has a value for.
OPTIONAL_COLUMNS = (
    *("source", "recording", "url", "video_id", "channel", "speaker", "corpus", "name", "licence"),
    *("published_id", "language", "start", "end", "text", "roman", *MEDIA, "fingerprint"),
)
COLUMN_TYPES = {
    "string": pa.string(),
    "float64": pa.float64(),
    "list<string>": pa.list_(pa.string()),
    "list<int64>": pa.list_(pa.int64()),
    "list<float64>": pa.list_(pa.float64()),
}
KEPT_PREFIX = "kept_"  # of a column from an imported table, where an export has its own of that name
CLIPS_FOLDER = "clips"
_LONGEST_PATH = 1000  # characters
_PLAIN_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,59}")
_BLOCK_BYTES = 16 << 20  # also the longest row that can be read

Manifest = Mapping[str, Any]


@dataclass(frozen=True)
class Dataset:
    """`rows` has `id`, `split`, `OPTIONAL_COLUMNS`, and the class names of each task and feature.

    What is unknown is NA, but for `text` and `roman`, which are "". `video` and `audio` are absolute paths of
    files inside `folder`. They are NA in a release, and for WebDataset, whose shards hold the clips.
    """

    folder: Path
    rows: pd.DataFrame
    recipe: Recipe
    manifest: dict[str, Any]


class TranscriptColumns(NamedTuple):
    """The names of the columns that say how far a transcript can be trusted."""

    raw: str = "raw_text"
    corrected: str = "corrected"
    confidence: str = "transcript_confidence"
    doubtful: str = "doubtful_text"


def transcript_columns(recipe: Recipe) -> TranscriptColumns:
    return TranscriptColumns(*(free_name(name, recipe) for name in TranscriptColumns()))


def free_name(column: str, recipe: Recipe) -> str:
    """A task or feature keeps its own name, and a column that would clash with it gains an underscore."""
    return f"_{column}" if column in recipe.allowed_answers else column


def is_export(path: str | Path) -> bool:
    """Whether `curate export` made this folder, in this version or another."""
    return find_manifest(Path(path)) is not None


def is_exported_clip(path: Path) -> bool:
    above = path.absolute().parents[:2]  # A large export has folders within its folder of clips.
    return any(folder.name == CLIPS_FOLDER and is_export(folder.parent) for folder in above)


def read_manifest(path: str | Path) -> dict[str, Any]:
    """An export's checked manifest. For repeated splits, `runs` names the exports inside the folder."""
    if not Path(path).exists():
        raise CurateError(f"There is no dataset {path}. Check the path.")
    if (manifest := find_manifest(Path(path))) is None:
        raise CurateError(
            f"{path} is not an export: it has no readable {MANIFEST_FILE} of up to {MAX_MANIFEST_BYTES:,} "
            "bytes. Make one with `curate export`. Published files go through `curate import` first."
        )
    if manifest.get("format_version") not in range(1, FORMAT_VERSION + 1):
        raise CurateError(
            f"{path} has export format {manifest.get('format_version')}, and this toxcurate knows "
            f"up to {FORMAT_VERSION}. Upgrade toxcurate."
        )
    if runs := manifest.get("runs"):
        if not (isinstance(runs, list) and all(map(_is_plain_name, runs))):
            raise _damaged(f"{Path(path) / MANIFEST_FILE} is damaged (its runs)")
        for name in runs:
            _inside(Path(path).resolve(), name)
    return manifest


def read_dataset(path: str | Path) -> Dataset:
    folder = Path(path).expanduser().resolve()
    manifest = read_manifest(folder)
    try:
        if runs := manifest.get("runs"):
            raise CurateError(
                f"{path} holds {len(runs)} splittings. Name one, such as {Path(path) / runs[0]}."
            )
        recipe = load_recipe(file_inside(folder, RECIPE_FILE))
        schema = _schema(manifest, recipe)
        frames, count = [], 0
        for file, split in _tables(folder, manifest).items():
            frames.append(_checked(_read_table(file, schema), recipe, file).assign(split=split))
            if (count := count + len(frames[-1])) > MAX_ROWS:
                raise CurateError(f"{folder} has over {MAX_ROWS:,} rows. Export it in parts.")
        rows = pd.concat(frames, ignore_index=True)
        if len(twice := rows.loc[rows["id"].duplicated(), "id"]):
            raise _damaged(f"{folder} lists the item {twice.iloc[0][:60]!r} twice")
        if len(rows) < (written := sum(entry["rows"] for entry in manifest["splits"].values())):
            raise CurateError(
                f"{folder} has {len(rows):,} of its {written:,} rows: a table was cut short. Fetch or export "
                "it again, or give the tables to `curate import` if rows were removed on purpose."
            )
        _check_unchanged(folder, manifest["indexed_files"])
        if not all(
            isinstance(one, str) and isinstance(other, str) for one, other in manifest.get("copies", ())
        ):
            raise ValueError("its copies are not pairs of sources")
        if manifest["format"] == "webdataset":
            rows = rows.drop(columns=list(MEDIA), errors="ignore")
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        raise _damaged(f"{folder / MANIFEST_FILE} is damaged ({repr(error)[:200]})") from error
    for name in (*OPTIONAL_COLUMNS, *recipe.allowed_answers):
        if name not in rows:
            rows[name] = pd.Series(index=rows.index, dtype="float64" if name in ("start", "end") else "str")
    rows = rows.fillna({"text": "", "roman": ""})
    for kind in MEDIA:
        paths = rows[kind].dropna().map(lambda name: str(file_inside(folder, name)))
        rows[kind] = paths.astype("str").reindex(rows.index)
    return Dataset(folder, rows, recipe, manifest)


def check_classes(frame: pd.DataFrame, recipe: Recipe, where: str | Path) -> None:
    """Refuses a label that is no class of its task. A cell may be empty, and a task's column absent."""
    for task in recipe.tasks:
        labels = frame.get(task.name, pd.Series()).reset_index(drop=True).dropna()
        if len(unknown := labels[~labels.isin([*task.class_names, ""])]):
            raise CurateError(
                f"{where}, row {unknown.index[0] + 1}: {task.name} is {str(unknown.iloc[0])[:60]!r}, not one "
                f"of {', '.join(task.class_names)}. Mend it, or export again."
            )


def split_order(name: str) -> tuple[int, str]:
    """A sort key: train, validation, test, then any others."""
    return SPLITS.index(name) if name in SPLITS else len(SPLITS), name


def read_checksums(folder: Path) -> dict[str, str]:
    """The SHA-256 of every file as it was exported, by its path in the folder."""
    lines = read_text(file_inside(folder, CHECKSUMS_FILE)).splitlines()
    return {name: checksum for checksum, _, name in (line.partition("  ") for line in lines)}


def file_inside(folder: Path, name: str) -> Path:
    """A file that a dataset names. Datasets come from strangers, so neither `..` nor a link may lead out."""
    if not os.path.isfile(path := _inside(folder, name)):  # noqa: PTH113 (Path's raises on too long a name)
        raise CurateError(f"{folder} lacks {name[:200]!r}. Fetch or export the dataset again.")
    return path


def _inside(folder: Path, name: str) -> Path:
    # Checked before the disk is asked, since on Windows resolving \\host\share contacts that host.
    is_relative = len(name) <= _LONGEST_PATH and not PureWindowsPath(name).anchor and "\0" not in name
    # Unlike `Path.resolve` before Python 3.13, this does not raise on links that form a loop.
    if not (is_relative and (path := Path(os.path.realpath(folder / name))).is_relative_to(folder)):
        raise CurateError(
            f"{folder} names {name[:200]!r}, which is outside it. Use a copy that has its own files in "
            "place of links, from a source that you trust."
        )
    return path


def _damaged(problem: str) -> CurateError:
    return CurateError(f"{problem}. Fetch or export it again.")


def _is_plain_name(name: object) -> bool:
    return isinstance(name, str) and _PLAIN_NAME.fullmatch(name) is not None


def _schema(manifest: dict[str, Any], recipe: Recipe) -> pa.Schema:
    """The columns that we know must have their own types, whatever the manifest says."""
    known = dict.fromkeys(("id", "method", *OPTIONAL_COLUMNS, *recipe.allowed_answers), "string")
    known |= {"start": "float64", "end": "float64", "flags": "list<string>"}
    transcript = transcript_columns(recipe)
    known |= dict.fromkeys(transcript, "string") | {transcript.confidence: "float64"}
    for task in recipe.task_names:
        known |= {f"{task}_votes": "list<int64>", f"{task}_soft": "list<float64>"}
    if len(manifest["columns"]) > MAX_COLUMNS:
        raise ValueError(f"over {MAX_COLUMNS:,} columns")
    if wrong := [name for name, kind in manifest["columns"].items() if known.get(name, kind) != kind]:
        raise ValueError(f"the type of {wrong[0]}")
    return pa.schema({name: COLUMN_TYPES[kind] for name, kind in manifest["columns"].items()})


def _tables(folder: Path, manifest: dict[str, Any]) -> dict[Path, str]:
    """The split of each table."""
    tables: dict[Path, str] = {}
    for split, entry in manifest["splits"].items():
        if not _is_plain_name(split):  # a later export names its files after it
            raise ValueError(f"{split} is not the name of a split")
        for name in entry["tables"]:
            if (file := file_inside(folder, name)) in tables:
                raise ValueError(f"{name} is listed twice")
            tables[file] = split
    return tables


def _check_unchanged(folder: Path, names: list[str]) -> None:
    """Shards and a paper's files are read through an index, which is true only of the files as written."""
    checksums = read_checksums(folder) if names else {}
    for name in dict.fromkeys(names):
        if file_hash(file_inside(folder, name)) != checksums.get(name):
            raise CurateError(
                f"{folder / name} has changed since it was exported. Export again, or give the tables "
                "themselves to `curate import` or `curate audit --train FILE --test FILE`."
            )


def _read_table(path: Path, schema: pa.Schema) -> pd.DataFrame:
    if path.suffix != ".parquet" and path.stat().st_size > MAX_TABLE_BYTES:
        raise CurateError(f"{path} is over {MAX_TABLE_BYTES:,} bytes. Export it in the huggingface format.")
    try:
        table = {".csv": _read_csv, ".jsonl": _read_jsonl}.get(path.suffix, _read_parquet)(path, schema)
        table = table.select(schema.names).cast(schema)
        table.validate(full=True)
    except READ_ERRORS as error:
        raise CurateError(
            f"{path} is not as `curate export` wrote it ({str(error)[:200]}). Fetch or export it again, or "
            "give it to `curate import`, which reads tables that a spreadsheet has saved."
        ) from error
    return table.to_pandas(types_mapper=lambda kind: pd.ArrowDtype(kind) if pa.types.is_list(kind) else None)


def _read_parquet(path: Path, schema: pa.Schema) -> pa.Table:
    embedded = [field.name for field in pq.read_schema(path) if pa.types.is_struct(field.type)]
    columns = [f"{name}.path" if name in embedded else name for name in schema.names]
    table = read_parquet(path, columns).flatten()
    return table.rename_columns([name.removesuffix(".path") for name in table.column_names])


def _read_jsonl(path: Path, schema: pa.Schema) -> pa.Table:
    return pyarrow.json.read_json(
        path,
        pyarrow.json.ReadOptions(block_size=_BLOCK_BYTES),
        pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore"),
    )


def _read_csv(path: Path, schema: pa.Schema) -> pa.Table:
    """Exact, where `read_table` is forgiving: the spaces around a text are part of it."""
    table = pyarrow.csv.read_csv(
        path,
        pyarrow.csv.ReadOptions(block_size=_BLOCK_BYTES),
        pyarrow.csv.ParseOptions(newlines_in_values=True),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(schema.names, pa.string()), null_values=[""], strings_can_be_null=True
        ),
    )
    columns = {}
    for field in schema:
        cells = table[field.name].combine_chunks()
        if pa.types.is_list(field.type):
            coded = cells.dictionary_encode()
            cells = pa.array(map(json.loads, coded.dictionary.to_pylist()), field.type).take(coded.indices)
        else:
            quoted = pc.starts_with(cells, "'").fill_null(False)
            plain = [c[1:] if guard_cell(c[1:]) == c else c for c in cells.filter(quoted).to_pylist()]
            cells = pc.replace_with_mask(cells, quoted, pa.array(plain, pa.string()))
        columns[field.name] = cells
    return pa.table(columns)


def _checked(frame: pd.DataFrame, recipe: Recipe, path: Path) -> pd.DataFrame:
    if frame["id"].isna().any():
        raise _damaged(f"{path} has a row without an id")
    for name in {"start", "end"} & set(frame):
        if len(wrong := frame.loc[frame[name].notna() & ~frame[name].between(0, MAX_SECONDS), name]):
            raise CurateError(
                f"{path}, row {wrong.index[0] + 1}: {name} is {wrong.iloc[0]}, which is no time. Mend it, or "
                "export again."
            )
    check_classes(frame, recipe, path)
    return frame
