"""`grid`: trains every cell of a table of settings, resumes, and compares them."""

import gc
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from itertools import count, product
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, ValidationError

from toxcurate.arguments import one_or_many
from toxcurate.devices import explaining_lack_of_memory
from toxcurate.errors import CurateError
from toxcurate.files import file_hash, write_text
from toxcurate.models.answers.gathering import gather_answers, read_mapped
from toxcurate.models.base import is_main_process, model_class, pretrained_models
from toxcurate.models.comparing import Comparison, compare
from toxcurate.models.data import Data, read_versions
from toxcurate.models.runs import MAX_RUNS, WEIGHTS, load_runs
from toxcurate.models.settings import make_settings
from toxcurate.models.trainer.scratch import scratch_in
from toxcurate.models.training import train_repeatedly
from toxcurate.progress import say
from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.recipe_files import parse_toml
from toxcurate.schemas.section import Section
from toxcurate.schemas.tasks import spelling_key
from toxcurate.tables import read_text

BUNDLED_FOLDER = Path(__file__).parent / "grids"
_TABLE_HASH = ".table-hash"
MAX_CELLS = 1000
_MAX_FOLDER_BYTES = 200

Values = dict[str, Any]


class Grid(Section):
    """A cell takes `settings`, then one entry of each axis. Any of these may name its own `model`."""

    title: str = ""
    model: str
    runs: int = Field(default=1, ge=1, le=MAX_RUNS)
    keep_splits: bool = False  # repeated runs vary only the seed
    metric: Literal["macro_f1", "weighted_f1", "accuracy"] = "macro_f1"
    settings: Values = Field(default_factory=dict)
    axes: dict[str, dict[str, Values]] = Field(min_length=1)


@dataclass(frozen=True)
class Cell:
    name: str
    model: str
    settings: Values

    @property
    def folder(self) -> str:
        return "-".join(re.findall(r"\w+(?:\.\d+)?", self.name.casefold()))


@dataclass(frozen=True)
class GridResult:
    comparison: Comparison | None  # of the cells that finished
    failures: dict[str, str]  # why each of the others did not, by name


def bundled_grids() -> list[str]:
    return sorted(path.stem for path in BUNDLED_FOLDER.glob("*.toml"))


def load_grid(name_or_file: str | Path) -> Grid:
    name = str(name_or_file)
    path = BUNDLED_FOLDER / f"{name.lower()}.toml" if name.lower() in bundled_grids() else Path(name)
    if not path.is_file():
        raise CurateError(f"There is no grid {name!r}. Give a TOML file, or: {', '.join(bundled_grids())}.")
    try:
        return Grid.model_validate(parse_toml(read_text(path), name))
    except ValidationError as error:
        problems = "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        raise CurateError(f"{name} is not a valid grid. Mend {problems}.") from error


def list_cells(
    grid: Grid,
    settings: Mapping[str, Any] | None = None,
    swaps: Mapping[str, str] | None = None,
    only: Sequence[str] = (),
) -> list[Cell]:
    """`settings` override every cell's. `swaps` replaces a value wherever it stands, such as an encoder.

    With `only`, a cell is kept if, on each axis that it names entries of, the cell has one of them.
    """
    if not 0 < math.prod(map(len, grid.axes.values())) <= MAX_CELLS:
        raise CurateError(f"A grid needs an entry on every axis, and at most {MAX_CELLS:,} cells.")
    labels = [label for axis in grid.axes.values() for label in axis]
    if unknown := set(only) - set(labels):
        raise CurateError(f"The grid has no entry {min(unknown)!r}. It has: {'; '.join(labels)}.")
    tables = [grid.settings, settings or {}, *(e for axis in grid.axes.values() for e in axis.values())]
    used = {spelling_key(str(value)) for table in tables for value in table.values()}
    if unused := [old for old in swaps or {} if spelling_key(old) not in used]:
        raise CurateError(f"No cell uses {min(unused)!r}, so it cannot be swapped. See --list.")
    swaps = {spelling_key(old): new for old, new in (swaps or {}).items()}
    axes = [{k: v for k, v in axis.items() if k in only} or axis for axis in grid.axes.values()]
    cells: dict[str, Cell] = {}
    for entries in product(*(axis.items() for axis in axes)):
        values = {"model": grid.model} | grid.settings
        for changes in (*(changes for _, changes in entries), settings or {}):
            values.update(changes)
        values = {key: swaps.get(spelling_key(str(value)), value) for key, value in values.items()}
        cell = Cell(", ".join(label for label, _ in entries), str(values.pop("model")), values)
        if not 0 < len(cell.folder.encode()) <= _MAX_FOLDER_BYTES or cell.folder in cells:
            raise CurateError(f"The cell {cell.name!r} needs a short name with letters or digits of its own.")
        cells[cell.folder] = cell
    return list(cells.values())


def run_grid(
    grid: Grid | str | Path,
    dataset: Data | str | Path,
    out: str | Path,
    settings: Mapping[str, Any] | None = None,
    *,
    swaps: Mapping[str, str] | None = None,
    only: Sequence[str] = (),
    runs: int | None = None,
    discard_weights: bool = False,
    overwrite: bool = False,
) -> GridResult:
    """Trains each cell into a folder of `out`. The same call again resumes, and a failed cell stops no other.

    `discard_weights` keeps a finished cell's answers on the test split, and deletes its weights.
    """
    grid, out = grid if isinstance(grid, Grid) else load_grid(grid), Path(out)
    cells, runs = list_cells(grid, settings, swaps, [*one_or_many(only)]), grid.runs if runs is None else runs
    for cell in cells:  # a slip in the last cell must not wait for days to be found
        make_settings(model_class(cell.model).settings_class, cell.settings, f"{cell.model} ({cell.name})")
    first = read_versions(dataset)[0]
    if first.split("test").empty:
        raise CurateError("The dataset has no test rows to fill a table with. Export it with a test split.")
    data = first if runs == 1 else dataset
    (versions,) = read_mapped([data], None)
    choices = {"keep_splits": grid.keep_splits or runs == 1, "overwrite": overwrite}
    _say_what_cannot_be_had(cells, first.recipe)
    finished, failures = {}, {}
    with scratch_in(out):
        for number, cell in enumerate(cells, 1):
            say(f"Cell {number} of {len(cells)}: {cell.name}")
            folder = out / cell.folder
            try:
                train_repeatedly(cell.model, data, folder, runs, cell.settings, **choices)
                if is_main_process():
                    with explaining_lack_of_memory("Scoring"):
                        gather_answers(folder, versions, "test")  # which stores them in each run
                    finished[cell.name] = folder
                    for run in load_runs(folder) if discard_weights else ():
                        (run.folder / WEIGHTS).unlink(missing_ok=True)
            except CurateError as error:
                failures[cell.name] = str(error)
                say(f"That cell failed: {error}")
            gc.collect()  # a network that is caught in a cycle would keep the GPU's memory from the next cell
    if not finished:
        return GridResult(None, failures)
    comparison = compare(finished, data, metric=grid.metric)
    _write_table(out, comparison.markdown() + "\n")
    return GridResult(comparison, failures)


def _say_what_cannot_be_had(cells: Sequence[Cell], recipe: Recipe) -> None:
    """Fetches each pretrained model's small configuration, which a gate guards as it does the weights."""
    needs = [name for cell in cells for name in sorted(pretrained_models(cell.model, cell.settings, recipe))]
    for name, needing in Counter(needs).items():
        from transformers import AutoConfig  # which a grid of linear models does without

        from toxcurate.text.hub import pretrained

        try:
            pretrained(AutoConfig, name)
        except CurateError as error:
            say(f"{needing} of the {len(cells)} cells cannot be trained. {error} --swap names another.")


def _write_table(out: Path, table: str) -> None:
    """Replaces only what a grid wrote last. Beside another `table.md` it writes `table-2.md`, and so on."""
    marker = out / _TABLE_HASH
    replaceable = {sha256(table.encode()).hexdigest(), marker.read_text("ascii") if marker.is_file() else ""}
    paths = (out / ("table.md" if number == 1 else f"table-{number}.md") for number in count(1))
    path = next(p for p in paths if not p.exists() or (p.is_file() and file_hash(p) in replaceable))
    write_text(path, table)
    write_text(marker, file_hash(path))
    say(f"The table is in {path}.")


grid = run_grid  # its name in `tc`
