"""Import files one by one. Each comes in whole or not at all."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import filterfalse
from pathlib import Path
from typing import Any

from toxcurate.annotate.studio_exports import is_studio_export
from toxcurate.arguments import one_or_many
from toxcurate.datasets.importing.label_studio import import_annotations
from toxcurate.datasets.importing.media import MediaRoot, join_media
from toxcurate.datasets.importing.proposing import create_workspace, propose_recipe, summary
from toxcurate.datasets.importing.storing import ImportOutcome
from toxcurate.datasets.importing.tables import check_rows, import_table
from toxcurate.datasets.layouts.cells import Cells
from toxcurate.datasets.layouts.file_names import files_in, split_named, split_of_file
from toxcurate.datasets.layouts.label_cells import check_options
from toxcurate.datasets.layouts.options import label_files, named_answers
from toxcurate.datasets.layouts.roles import ROLE_NAMES
from toxcurate.datasets.layouts.tables import DecodedRows, decode_rows, read_layout
from toxcurate.display import tabular
from toxcurate.errors import CurateError, Unclear
from toxcurate.options import ImportOptions
from toxcurate.progress import say
from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.recipe_files import built_in_recipes, load_recipe, parse_recipe, read_recipe_text
from toxcurate.tables import TABLE_SUFFIXES
from toxcurate.tables.own_exports import declaring_recipe, find_manifest
from toxcurate.tables.roles import check_role_names
from toxcurate.wording import listed, printable
from toxcurate.workspace import Workspace
from toxcurate.workspace.store import RECIPE_FILE

TABLE, LABEL_STUDIO = "table", "label-studio"


@tabular
def import_files(
    workspace: Workspace | str | Path,
    file_format: str,
    paths: str | Path | Iterable[str | Path],
    options: ImportOptions | None = None,
    **changes: Any,
) -> list[ImportOutcome]:
    """Imports tables or Label Studio's exports, with an outcome for each file. A folder means its files.

    `file_format` is "table", a recipe's name, or "label-studio". `workspace` may be a folder that is none
    yet, which then gets a recipe that fits the files. `changes` are fields of `ImportOptions`, as in
    `text="tweet", labels="class"`.
    """
    options, file_format = ImportOptions.of(options, **changes), file_format.lower()
    if options.split and not split_named(options.split):
        raise CurateError(f"{options.split!r} is not a split. Use train, validation, test or trigger_test.")
    root = MediaRoot(Path(options.media_root)) if options.media_root is not None else None
    files = [file for path in one_or_many(paths) for file in _files_of(Path(path), file_format, options)]
    if isinstance(workspace, Workspace):
        return _import_into(workspace, file_format, files, options, root, {})
    folder = Path(workspace).expanduser()
    is_free = not any((place / RECIPE_FILE).exists() for place in (folder, *folder.resolve().parents))
    if not (is_free and file_format in (TABLE, LABEL_STUDIO)):
        with Workspace(folder) as opened:
            return _import_into(opened, file_format, files, options, root, {})
    recipe_text, read = _new_recipe(folder.resolve().name, files, options)
    with create_workspace(folder, recipe_text) as made:
        first, *others = _import_into(made, file_format, files, options, root, read)
        note = f"Check the proposed recipe, {folder / RECIPE_FILE}: {summary(made.recipe)}"
    return [replace(first, detail=" ".join(filter(None, [first.detail, note]))), *others]


def _files_of(path: Path, file_format: str, options: ImportOptions) -> list[Path]:
    """A folder's files. One without any stands for itself, and fails in its turn."""
    if not path.is_dir():
        return [path]
    if file_format == LABEL_STUDIO:
        return files_in(path, (".json", ".csv", ".tsv")) or [path]
    of_labels = {file.resolve() for _, file in label_files(options)}
    found = [f for f in files_in(path, (*TABLE_SUFFIXES, ".json", ".txt")) if f.resolve() not in of_labels]
    # A text or JSON file that names no split is a read-me or metadata.
    files = [file for file in found if file.suffix.lower() in TABLE_SUFFIXES or split_of_file(file)]
    if len(files) < len(found) and not find_manifest(path):
        unread = listed([file.name for file in found if file not in files])
        say(printable(f"Not read, since their names have no split: {unread}. To import one, name it."))
    # Tables come first, since lists of clips point into them.
    return sorted(files, key=lambda file: file.suffix.lower() == ".txt") or [path]


def _new_recipe(name: str, files: list[Path], options: ImportOptions) -> tuple[str, dict[Path, DecodedRows]]:
    """A recipe's text and the tables that were read for it, so that a bad file leaves no workspace."""
    for path in filterfalse(Path.is_file, files):
        raise CurateError(
            f"{path} holds no file to import."
            if path.is_dir()
            else f"There is no file {path}. Check the path."
        )
    cells: dict[Path, Cells] = {}
    if (declared := declaring_recipe(files[0])) and not named_answers(options):
        text = read_recipe_text(declared)
    else:
        check_role_names(
            options.named, [*ROLE_NAMES, "label", *(each.task for each in named_answers(options))]
        )
        text, cells = propose_recipe(name, files, options)
    recipe = parse_recipe(text, str(declared or "The recipe for these columns"))
    check_options(recipe, options)
    read = {file: decode_rows(its_cells, recipe, options) for file, its_cells in cells.items()}
    for rows in read.values():
        check_rows(rows, recipe)
    return text, read


def _import_into(
    workspace: Workspace,
    file_format: str,
    files: list[Path],
    options: ImportOptions,
    root: MediaRoot | None,
    read: dict[Path, DecodedRows],
) -> list[ImportOutcome]:
    """`read` has the tables that need not be read again."""
    recipe = _reading_recipe(workspace.recipe, file_format)
    check_role_names(options.named, [*ROLE_NAMES, *recipe.allowed_answers])
    check_options(recipe, options)
    is_alone = len(files) == 1 and not options.labels_from

    def import_one(path: Path) -> ImportOutcome:
        if path not in read and (file_format == LABEL_STUDIO or is_studio_export(path)):
            stored, outcome = import_annotations(workspace, path, options)
        else:
            rows = read.pop(path, None) or read_layout(path, recipe, options, is_alone=is_alone)
            stored, outcome = import_table(workspace, rows, recipe)
        return outcome if recipe.modalities == ("text",) else join_media(workspace, stored, root, outcome)

    outcomes = []
    with workspace.exclusive("import"):
        for path in files:
            try:
                if path.is_dir():
                    outcomes.append(
                        ImportOutcome(str(path), "failed", "no-files", "It holds no file to import.")
                    )
                else:
                    outcomes.append(import_one(path))
            except CurateError as error:
                reason = Unclear.reason if isinstance(error, Unclear) else "unreadable"
                outcomes.append(
                    ImportOutcome(str(path), "failed", reason, str(error).removeprefix(f"{path}: "))
                )
    return outcomes


def _reading_recipe(own: Recipe, file_format: str) -> Recipe:
    """The workspace's recipe, with the layout of the one that the files were published in."""
    if file_format == own.name.lower() and file_format in built_in_recipes() and not own.layout.encoding:
        # An earlier release's copy of the recipe does not say how the published files are encoded.
        layout = own.layout.model_copy(update={"encoding": load_recipe(file_format).layout.encoding})
        return own.model_copy(update={"layout": layout})
    if file_format in (own.name.lower(), TABLE, LABEL_STUDIO):
        return own
    if file_format not in built_in_recipes():
        formats = dict.fromkeys([TABLE, own.name, *built_in_recipes(), LABEL_STUDIO])
        raise CurateError(
            f"There is no format {file_format!r}. Use one of: {', '.join(formats)}. "
            "For a folder, end its name with a slash."
        )
    other = load_recipe(file_format)
    fits = all(
        set(other.allowed_answers.get(task.name, [None])) <= set(task.class_names) for task in own.tasks
    )
    if not fits or other.unit != own.unit:
        raise CurateError(
            f"{other.name} files do not have the items and tasks of this {own.name} workspace. "
            f"Make one for them with `curate init DIR --recipe {other.name}`."
        )
    layout = other.layout.model_copy(
        update={"label_map": own.layout.label_map, "missing": own.layout.missing}
    )
    return other.model_copy(update={"layout": layout, "modalities": own.modalities})


import_ = import_files  # its name in `tc`
