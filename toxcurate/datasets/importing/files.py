"""Import files one by one. Each comes in whole or not at all."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from toxcurate.annotate.studio_exports import is_studio_export
from toxcurate.arguments import one_or_many
from toxcurate.datasets.importing.label_studio import import_annotations
from toxcurate.datasets.importing.media import MediaRoot, join_media
from toxcurate.datasets.importing.named_columns import NamedColumns, label_file
from toxcurate.datasets.importing.proposing.recipes import propose_recipe, summary
from toxcurate.datasets.importing.tables import import_table
from toxcurate.datasets.layouts.file_names import files_in, split_named, split_of_file
from toxcurate.datasets.layouts.label_cells import LabelHints, check_hints
from toxcurate.display import tabular
from toxcurate.errors import CurateError
from toxcurate.files import write_text
from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.recipe_files import built_in_recipes, load_recipe
from toxcurate.schemas.records import Outcome
from toxcurate.tables import TABLE_SUFFIXES
from toxcurate.workspace import Workspace
from toxcurate.workspace.store import RECIPE_FILE

TABLE, LABEL_STUDIO = "table", "label-studio"


@tabular
def import_files(
    workspace: Workspace | str | Path,
    file_format: str,
    paths: str | Path | Iterable[str | Path],
    *,
    text: str | None = None,
    id: str | None = None,
    labels: str | Iterable[str] = (),
    votes: str | Iterable[str] = (),
    counts: str | Iterable[str] = (),
    shares: str | Iterable[str] = (),
    columns: Mapping[str, str] | None = None,
    labels_from: str | Path | Iterable[str | Path] = (),
    media_root: str | Path | None = None,
    label_map: Mapping[str, str] | None = None,
    orders: Mapping[str, Sequence[str]] | None = None,
    split: str | None = None,
) -> list[Outcome]:
    """One outcome per file. A folder stands for the files in it.

    `file_format` is "table", a recipe's name, or "label-studio". `workspace` may be a folder that is none
    yet, which then gets a recipe that fits the files. `text`, `id`, `labels`, `votes`, `counts` and `shares`
    name columns as the command's options do, and `columns` gives the heading of any other field.
    `labels_from` are files of ids and labels. `label_map` gives a class, or "skip", for a spelling.
    `orders` gives a task's classes in the order of its one-hot lists. `split` overrides the files' names.
    """
    if split and not split_named(split):
        raise CurateError(f"{split!r} is not a split. Use train, validation, test or trigger_test.")
    fields = {field: heading for field, heading in (("text", text), ("published_id", id)) if heading}
    named = NamedColumns.of({**(columns or {}), **fields}, labels, votes, counts, shares)
    hints = LabelHints(
        label_map or {}, orders or {}, [label_file(str(file)) for file in one_or_many(labels_from)]
    )
    root = MediaRoot(Path(media_root)) if media_root is not None else None
    request = _Request(
        file_format.lower(),
        list(map(Path, one_or_many(paths))),
        named,
        hints,
        root,
        split and split_named(split),
    )
    if isinstance(workspace, Workspace):
        return _import_into(workspace, request)
    folder, note = Path(workspace).expanduser(), None
    is_free = not any((place / RECIPE_FILE).exists() for place in (folder, *folder.resolve().parents))
    if is_free and request.file_format in (TABLE, LABEL_STUDIO):
        note = _start_workspace(folder, request)
    with Workspace(folder) as opened:
        first, *others = _import_into(opened, request)
    return [replace(first, detail=" ".join(filter(None, [first.detail, note])) or None), *others]


@dataclass(frozen=True)
class _Request:
    file_format: str
    paths: list[Path]
    named: NamedColumns
    hints: LabelHints
    root: MediaRoot | None
    split: str | None

    def files_of(self, path: Path) -> list[Path]:
        if not path.is_dir():
            return [path]
        files = files_in(
            path, (".json", ".csv", ".tsv") if self.file_format == LABEL_STUDIO else (*TABLE_SUFFIXES, ".txt")
        )
        of_labels = {file.resolve() for _, file in self.hints.label_files}
        # A text file that names no split is a read-me. Tables come first: lists point into them.
        return sorted(
            (
                f
                for f in files
                if f.resolve() not in of_labels and (f.suffix.lower() != ".txt" or split_of_file(f))
            ),
            key=lambda file: file.suffix.lower() == ".txt",
        )


def _start_workspace(folder: Path, request: _Request) -> str:
    """Makes a workspace with a recipe that fits the files. Returns a note on it."""
    files = [file for path in request.paths for file in request.files_of(path)]
    if not files:
        raise CurateError(f"{request.paths[0]} holds no file to import.")
    recipe = propose_recipe(
        folder.resolve().name, files, request.named, request.hints, has_media=bool(request.root)
    )
    with TemporaryDirectory() as scratch:
        write_text(Path(scratch, RECIPE_FILE), recipe)
        with Workspace.create(folder, Path(scratch, RECIPE_FILE)) as made:
            return f"Check the proposed recipe, {folder / RECIPE_FILE}: {summary(made.recipe)}"


def _import_into(workspace: Workspace, request: _Request) -> list[Outcome]:
    is_studio, hints = request.file_format == LABEL_STUDIO, request.hints
    recipe = request.named.applied_to(_reading_recipe(workspace.recipe, request.file_format))
    check_hints(recipe, hints)

    def import_one(path: Path) -> Outcome:
        if is_studio or is_studio_export(path):
            rows, outcome = import_annotations(workspace, path, hints, request.named.fields.get("text"))
        else:
            request.named.check(path, with_labels=not hints.label_files)
            rows, outcome = import_table(workspace, path, recipe, hints, request.split)
        return (
            outcome if recipe.modalities == ("text",) else join_media(workspace, rows, request.root, outcome)
        )

    outcomes = []
    with workspace.exclusive("import"):
        for given in request.paths:
            files = request.files_of(given)
            if not files:
                outcomes.append(Outcome(str(given), "failed", "no-files", "It holds no file to import."))
            for path in files:
                try:
                    outcomes.append(import_one(path))
                except CurateError as error:
                    detail = str(error).removeprefix(f"{path}: ")
                    outcomes.append(Outcome(str(path), "failed", "unreadable", detail))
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
    layout = other.layout.model_copy(update={"label_map": own.layout.label_map})
    return other.model_copy(update={"layout": layout, "modalities": own.modalities})
