"""Import files one by one. Each comes in whole or not at all."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from toxcurate.arguments import one_or_many
from toxcurate.datasets.importing.label_studio import import_annotations
from toxcurate.datasets.importing.media import MediaRoot, join_media
from toxcurate.datasets.importing.tables import import_table
from toxcurate.datasets.layouts.file_names import files_in, split_named, split_of_file
from toxcurate.datasets.layouts.label_cells import LabelHints, check_hints
from toxcurate.display import tabular
from toxcurate.errors import CurateError
from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.recipe_files import built_in_recipes, load_recipe
from toxcurate.schemas.records import Outcome
from toxcurate.workspace import Workspace

LABEL_STUDIO = "label-studio"


@tabular
def import_files(
    workspace: Workspace,
    file_format: str,
    paths: str | Path | Iterable[str | Path],
    *,
    media_root: str | Path | None = None,
    label_map: Mapping[str, str] | None = None,
    orders: Mapping[str, Sequence[str]] | None = None,
    split: str | None = None,
) -> list[Outcome]:
    """One outcome per file. A folder stands for the files in it.

    `file_format` is a recipe's name, or "label-studio". `label_map` gives a class, or "skip", for a spelling.
    `orders` gives a task's classes in the order of its one-hot lists. `split` overrides the files' names.
    """
    is_studio = file_format.lower() == LABEL_STUDIO
    recipe = workspace.recipe if is_studio else _reading_recipe(workspace.recipe, file_format)
    hints = LabelHints(label_map or {}, orders or {})
    check_hints(recipe, hints)
    if split and not split_named(split):
        raise CurateError(f"{split!r} is not a split. Use train, validation, test or trigger_test.")
    root = MediaRoot(Path(media_root)) if media_root is not None else None

    def import_one(path: Path) -> Outcome:
        if is_studio or path.suffix.lower() == ".json":
            rows, outcome = import_annotations(workspace, path, hints)
        else:
            rows, outcome = import_table(workspace, path, recipe, hints, split and split_named(split))
        return outcome if recipe.modalities == ("text",) else join_media(workspace, rows, root, outcome)

    outcomes = []
    with workspace.exclusive("import"):
        for given in map(Path, one_or_many(paths)):
            files = _files_of(given, is_studio)
            if not files:
                outcomes.append(Outcome(str(given), "failed", "no-files", "It holds no file to import."))
            for path in files:
                try:
                    outcomes.append(import_one(path))
                except CurateError as error:
                    detail = str(error).removeprefix(f"{path}: ")
                    outcomes.append(Outcome(str(path), "failed", "unreadable", detail))
    return outcomes


def _files_of(path: Path, is_studio: bool) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = files_in(path, (".json",) if is_studio else (".csv", ".tsv", ".txt"))
    # A text file that names no split is a read-me. Tables come first: lists point into them.
    return sorted(
        (file for file in files if file.suffix.lower() != ".txt" or split_of_file(file)),
        key=lambda file: file.suffix.lower() == ".txt",
    )


def _reading_recipe(own: Recipe, file_format: str) -> Recipe:
    """The workspace's recipe, with the layout of the one that the files were published in."""
    if file_format.lower() == own.name.lower():
        return own
    if file_format.lower() not in built_in_recipes():
        formats = dict.fromkeys([own.name, *built_in_recipes(), LABEL_STUDIO])
        raise CurateError(f"There is no format {file_format!r}. Use one of: {', '.join(formats)}.")
    other = load_recipe(file_format)
    fits = all(
        set(other.allowed_answers.get(task.name, [None])) <= set(task.class_names) for task in own.tasks
    )
    if not fits or other.unit != own.unit:
        raise CurateError(
            f"{other.name} files do not have the items and tasks of this {own.name} workspace. "
            f"Make one for them with `curate init DIR --recipe {other.name}`."
        )
    layout = other.layout.model_copy(update={"label_map": own.layout.label_map})
    return other.model_copy(update={"layout": layout, "modalities": own.modalities})
