"""What can be rebuilt: a release of ours, or a published table of video ids such as MMOB's."""

import dataclasses
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from toxcurate.curate.media.fingerprint import parse_fingerprint
from toxcurate.datasets import reading
from toxcurate.datasets.exporting.card import caveats
from toxcurate.datasets.exporting.columns import SILENCES_COLUMN
from toxcurate.datasets.importing import import_files
from toxcurate.datasets.importing.proposing import create_workspace
from toxcurate.datasets.reading import Manifest, free_name
from toxcurate.datasets.rows import labelled_rows
from toxcurate.errors import CurateError
from toxcurate.schemas.recipe import InvalidAnswers, Recipe
from toxcurate.schemas.recipe_files import built_in_recipes, load_recipe, read_recipe_text
from toxcurate.tables import own_exports
from toxcurate.workspace import Workspace
from toxcurate.workspace.store import RECIPE_FILE

_MOST_VOTES = 1_000_000
_DERIVED_FIELDS = ("classes", "votes", "silences")  # The other fields of a `ListedItem` are columns.


@dataclasses.dataclass(frozen=True)
class ListedItem:
    id: str
    source: str
    url: str | None
    start: float | None
    end: float | None
    speaker: str | None
    recording: str | None
    name: str | None
    published_id: str | None
    split: str | None
    fingerprint: str | None
    classes: dict[str, str]
    votes: dict[str, dict[str, float]]  # by task and class: a count, or else a share
    silences: list[tuple[float, float]]  # the redacted stretches of its source that reach into it


def workspace_for(root: str | Path, release: str | Path) -> Workspace:
    """The workspace at `root`, made with the release's recipe if there is none yet."""
    if (Path(root).expanduser() / RECIPE_FILE).is_file():
        return Workspace(root)
    return create_workspace(root, read_recipe_text(_recipe_for(Path(root), Path(release))))


def read_release(path: Path, root: Path) -> tuple[list[ListedItem], Manifest]:
    """Its items and its manifest, checked against the workspace at `root`, which need not exist yet."""
    recipe_file = _recipe_for(root, path)
    recipe = load_recipe(recipe_file)
    if not reading.is_export(path):
        return _listed_items(_read_table(path, recipe_file), recipe, recipe), {}
    dataset = reading.read_dataset(path)
    if not dataset.manifest.get("release"):
        raise CurateError(f"{path} is a whole dataset, with nothing to rebuild. Use it as it is.")
    if dataset.recipe.unit != recipe.unit or set(dataset.recipe.task_names) != set(recipe.task_names):
        raise CurateError(
            f"The release is a {dataset.recipe.name} dataset, and this workspace has other items or tasks. "
            "Name a new folder with `curate -w DIR rehydrate ...`."
        )
    try:
        "".join(caveats(dataset.manifest)).encode()
    except (KeyError, TypeError, ValueError) as error:
        raise CurateError(
            f"{path / own_exports.MANIFEST_FILE} is damaged. Fetch the release again."
        ) from error
    return _listed_items(dataset.rows, dataset.recipe, recipe), dataset.manifest


def _recipe_for(root: Path, release: Path) -> str | Path:
    """The workspace's recipe; else the release's; else the built-in one whose table lists videos."""
    root, folder = root.expanduser().resolve(), release.resolve()
    if not release.exists():
        raise CurateError(f"There is no release {release}. Check the path.")
    if (root / RECIPE_FILE).is_file():
        return root / RECIPE_FILE
    if not reading.is_export(release):
        return next(name for name in built_in_recipes() if load_recipe(name).layout.lists)
    if root.is_relative_to(folder):
        raise CurateError("A workspace cannot be inside the release. Name another with `curate -w DIR`.")
    reading.read_manifest(folder)  # which refuses a newer format, whose recipe could not be read
    return reading.file_inside(folder, own_exports.RECIPE_FILE)


def _read_table(path: Path, recipe: str | Path) -> pd.DataFrame:
    """Through an import, which knows how the lists of a split point into the table beside them."""
    with TemporaryDirectory() as folder, create_workspace(folder, read_recipe_text(recipe)) as scratch:
        lists = scratch.recipe.layout.lists
        beside = [path.with_name(name) for name in lists.files.values()] if lists and path.is_file() else []
        for outcome in import_files(scratch, scratch.recipe.name, [path, *filter(Path.is_file, beside)]):
            if outcome.status == "failed":
                raise CurateError(
                    f"{path} is neither a release nor a {scratch.recipe.name} table. {outcome.detail}"
                )
        frame = labelled_rows(scratch).frame
    if frame["url"].isna().all():
        raise CurateError(f"{path} names no YouTube video. Bring it in with `curate import --media-root`.")
    return frame.assign(split=frame["published_split"], fingerprint=None)


def _listed_items(frame: pd.DataFrame, written_for: Recipe, recipe: Recipe) -> list[ListedItem]:
    if frame["source"].isna().any():
        raise CurateError("The release lists an item without its source. Fetch it again.")
    for text in frame["fingerprint"].dropna().unique():
        parse_fingerprint(text)
    fields = [field.name for field in dataclasses.fields(ListedItem) if field.name not in _DERIVED_FIELDS]
    silences = free_name(SILENCES_COLUMN, written_for)
    questions = [name for name in recipe.allowed_answers if name in frame]
    voted = [task for task in written_for.tasks if f"{task.name}_votes" in frame]
    used = [*fields, *questions, *(f"{task.name}_{kind}" for task in voted for kind in ("votes", "soft"))]
    if silences in frame:
        used.append(silences)
    items = []
    # Through JSON, which turns every kind of missing value into None.
    for row in json.loads(frame[used].to_json(orient="records", double_precision=15)):
        classes = {name: row[name] for name in questions if row[name]}
        try:
            recipe.complete(classes, asked=classes)
        except InvalidAnswers as error:
            raise CurateError(f"Item {row['id']} does not fit this workspace's recipe: {error}.") from error
        votes = {
            task.name: {name: n for name, n in zip(task.class_names, counts, strict=False) if n}
            for task in voted
            if (counts := row[f"{task.name}_votes"] or _shares(row[f"{task.name}_soft"]))
        }
        if not all(0 < n <= _MOST_VOTES for counted in votes.values() for n in counted.values()):
            raise CurateError(f"Item {row['id']} has an impossible number of votes. Fetch the release again.")
        stretches = _stretches(row["id"], row.get(silences) or [])
        items.append(
            ListedItem(
                **{name: row[name] for name in fields}, classes=classes, votes=votes, silences=stretches
            )
        )
    return items


def _stretches(item: str, times: object) -> list[tuple[float, float]]:
    """From a list of starts and ends in turn."""
    if (
        isinstance(times, list)
        and len(times) % 2 == 0
        and all(isinstance(time, int | float) for time in times)
    ):
        stretches = list(zip(times[::2], times[1::2], strict=True))
        if all(start < end for start, end in stretches):
            return stretches
    raise CurateError(f"Item {item} has silences that are not starts and ends. Fetch the release again.")


def _shares(soft: list[float | None] | None) -> list[float | None]:
    """Nothing for a soft label that only repeats the label."""
    return soft if soft and 1 not in soft else []
