"""Reading an export back, whatever its format."""

import json
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.json
import pyarrow.parquet as pq

from toxcurate.errors import CurateError
from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.recipe_files import load_recipe
from toxcurate.schemas.records import SPLITS
from toxcurate.workspace.files import file_hash
from toxcurate.workspace.tables import guard_cell

KIND = "toxcurate-export"
FORMAT_VERSION = 1
MANIFEST_FILE = "manifest.json"
RECIPE_FILE = "recipe.toml"
CHECKSUMS_FILE = "SHA256SUMS"
MAX_MANIFEST_BYTES = 20_000_000

MEDIA = ("video", "audio")
# An export leaves out those that no row has a value for.
OPTIONAL_COLUMNS = (
    *("source", "recording", "url", "video_id", "channel", "speaker", "corpus", "name", "licence"),
    *("language", "start", "end", "text", "roman", *MEDIA, "fingerprint"),
)
COLUMN_TYPES = {
    "string": pa.string(),
    "float64": pa.float64(),
    "list<string>": pa.list_(pa.string()),
    "list<int64>": pa.list_(pa.int64()),
    "list<float64>": pa.list_(pa.float64()),
}
_BLOCK_BYTES = 16 << 20  # also the longest row that can be read


@dataclass(frozen=True)
class Dataset:
    """`rows` has `id`, `split`, `OPTIONAL_COLUMNS`, and the class names of each task.

    What is unknown is NA, but for `text` and `roman`, which are "". `video` and `audio` are absolute paths of
    files inside `folder`. They are NA in a release, and for WebDataset, whose shards hold the clips.
    """

    folder: Path
    rows: pd.DataFrame
    recipe: Recipe
    manifest: dict[str, Any]


def is_export(path: str | Path) -> bool:
    """Whether `curate export` made this folder, in this version or another."""
    return _manifest(Path(path)) is not None


def read_manifest(path: str | Path) -> dict[str, Any]:
    """For repeated splits, its `runs` names the folders inside, each an export."""
    if (manifest := _manifest(Path(path))) is None:
        raise CurateError(
            f"{path} is not an export: it has no readable {MANIFEST_FILE}. Make one with `curate export`."
        )
    if manifest.get("format_version") != FORMAT_VERSION:
        raise CurateError(
            f"{path} has export format {manifest.get('format_version')}, and this toxcurate knows "
            f"{FORMAT_VERSION}. Upgrade toxcurate."
        )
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
        schema = pa.schema({name: COLUMN_TYPES[kind] for name, kind in manifest["columns"].items()})
        frames = []
        for split, entry in manifest["splits"].items():
            for name in entry["tables"]:
                file = file_inside(folder, name)
                frames.append(_checked(_read_table(file, schema), recipe, file).assign(split=split))
        rows = pd.concat(frames, ignore_index=True)
        if len(rows) < (written := sum(entry["rows"] for entry in manifest["splits"].values())):
            raise CurateError(
                f"{folder} has {len(rows):,} of its {written:,} rows: a table was cut short. Fetch or export "
                "it again, or give the tables to `curate import` if rows were removed on purpose."
            )
        _check_unchanged(folder, manifest["indexed_files"])
        if manifest["format"] == "webdataset":
            rows = rows.drop(columns=list(MEDIA), errors="ignore")
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        raise CurateError(
            f"{folder / MANIFEST_FILE} is damaged ({error!r}). Fetch or export it again."
        ) from error
    for name in OPTIONAL_COLUMNS:
        if name not in rows:
            rows[name] = pd.Series(index=rows.index, dtype="float64" if name in ("start", "end") else "str")
    rows = rows.fillna({"text": "", "roman": ""})
    for kind in MEDIA:
        paths = rows[kind].dropna().map(lambda name: str(file_inside(folder, name)))
        rows[kind] = paths.astype("str").reindex(rows.index)
    return Dataset(folder, rows, recipe, manifest)


def split_order(name: str) -> tuple[int, str]:
    """A sort key: train, validation, test, then any others."""
    return SPLITS.index(name) if name in SPLITS else len(SPLITS), name


def read_checksums(folder: Path) -> dict[str, str]:
    """The SHA-256 of every file as it was exported, by its path in the folder."""
    lines = file_inside(folder, CHECKSUMS_FILE).read_text(encoding="utf-8", errors="replace").splitlines()
    return {name: checksum for checksum, _, name in (line.partition("  ") for line in lines)}


def file_inside(folder: Path, name: str) -> Path:
    """A file that a dataset names. Datasets come from strangers, so neither `..` nor a link may lead out."""
    # Checked before the disk is asked, since on Windows resolving \\host\share contacts that host.
    is_relative = not PureWindowsPath(name).anchor and "\0" not in name
    if not (is_relative and (path := (folder / name).resolve()).is_relative_to(folder)):
        raise CurateError(
            f"{folder} names {name[:200]!r}, which is outside it. Use a copy that has its own files in "
            "place of links, from a source that you trust."
        )
    if not path.is_file():
        raise CurateError(f"{folder} lacks {name[:200]!r}. Fetch or export the dataset again.")
    return path


def _manifest(folder: Path) -> dict[str, Any] | None:
    path = folder / MANIFEST_FILE
    if not path.is_file() or path.stat().st_size > MAX_MANIFEST_BYTES:
        return None
    try:
        manifest = json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        return None
    return manifest if isinstance(manifest, dict) and manifest.get("kind") == KIND else None


def _check_unchanged(folder: Path, names: list[str]) -> None:
    """Shards and a paper's files are read through an index, which is true only of the files as written."""
    checksums = read_checksums(folder) if names else {}
    for name in names:
        if file_hash(file_inside(folder, name)) != checksums.get(name):
            raise CurateError(
                f"{folder / name} has changed since it was exported. Export again, or give the tables "
                "themselves to `curate import` or `curate audit --train FILE --test FILE`."
            )


def _read_table(path: Path, schema: pa.Schema) -> pd.DataFrame:
    try:
        table = {".csv": _read_csv, ".jsonl": _read_jsonl}.get(path.suffix, _read_parquet)(path, schema)
        table = table.select(schema.names).cast(schema)
    except (pa.ArrowException, ValueError, KeyError, OSError, RecursionError) as error:
        raise CurateError(
            f"{path} is not as `curate export` wrote it ({str(error)[:200]}). Fetch or export it again, or "
            "give it to `curate import`, which reads tables that a spreadsheet has saved."
        ) from error
    return table.to_pandas(types_mapper=lambda kind: pd.ArrowDtype(kind) if pa.types.is_list(kind) else None)


def _read_parquet(path: Path, schema: pa.Schema) -> pa.Table:
    with pq.ParquetFile(path) as file:
        embedded = [field.name for field in file.schema_arrow if pa.types.is_struct(field.type)]
        table = file.read([f"{name}.path" if name in embedded else name for name in schema.names]).flatten()
    return table.rename_columns([name.removesuffix(".path") for name in table.column_names])


def _read_jsonl(path: Path, schema: pa.Schema) -> pa.Table:
    return pyarrow.json.read_json(
        path,
        pyarrow.json.ReadOptions(block_size=_BLOCK_BYTES),
        pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore"),
    )


def _read_csv(path: Path, schema: pa.Schema) -> pa.Table:
    """Exact, where `workspace.tables` is forgiving: the spaces around a text are part of it."""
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
        raise CurateError(f"{path} has a row without an id. Fetch or export it again.")
    for task in recipe.tasks:
        if len(unknown := frame.loc[~frame[task.name].isin(task.class_names), task.name]):
            raise CurateError(
                f"{path}, row {unknown.index[0] + 1}: {task.name} is {str(unknown.iloc[0])[:60]!r}, not one "
                f"of {', '.join(task.class_names)}. Mend it, or export again."
            )
    return frame
