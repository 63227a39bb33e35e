"""What can be audited: an export, a workspace, or anyone's files."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from toxcurate.arguments import one_or_many
from toxcurate.curate.media.suffixes import is_media_name
from toxcurate.datasets.audit import Audit, audit_frame, audit_rows
from toxcurate.datasets.audit.files import Columns, SplitFile, read_files
from toxcurate.datasets.audit.links import LinkRules
from toxcurate.datasets.layouts.file_names import files_in, split_of_file
from toxcurate.datasets.reading import is_export, read_dataset
from toxcurate.datasets.rows import labelled_rows
from toxcurate.datasets.splitting.pipeline import GROUP_BY_KEY, with_split_settings
from toxcurate.errors import CurateError
from toxcurate.tables import TABLE_SUFFIXES
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.splits import latest_splits

_SUFFIXES = (*TABLE_SUFFIXES, ".json", ".txt")
_GROUPS_OF_EXPORTS = ("recording", "source", "video_id", "url", "channel", "speaker", "corpus")


def audit(
    dataset: Workspace | str | Path, columns: Columns | None = None, *, published: bool = False
) -> Audit:
    """Audits a workspace, an export, a folder of files named after their splits, or a table with `split`.

    `published` asks for a workspace's imported splits, not its own.
    """
    if isinstance(dataset, Workspace):
        return audit_workspace(dataset, published=published)
    path = Path(dataset)
    if path.is_dir() and is_export(path):
        return _audit_export(path, columns or Columns())
    if not path.exists():
        raise CurateError(f"There is no dataset {path}. Check the path.")
    if not path.is_dir():
        return _audit_files([(path, None)], columns)
    files = list(filter(split_of_file, files_in(path, _SUFFIXES)))
    if not files:
        raise CurateError(
            f"No table in {path} has train, dev or test in its name. Name the files with --train and --test, "
            "or audit a workspace with `curate -w DIR audit`."
        )
    holding = {file.parent for file in files}
    others = (entry for folder in sorted({path, *holding}) for entry in sorted(folder.iterdir()))
    unread = [entry for entry in others if entry not in (*files, *holding) and _may_hold_rows(entry)]
    result = _audit_files([(file, None) for file in files], columns)
    return replace(result, unread_files=[entry.relative_to(path).as_posix() for entry in unread])


def audit_files(
    files: Mapping[str, str | Path | Sequence[str | Path]], columns: Columns | None = None
) -> Audit:
    """`files` has each split's files, as in {"train": ["a.tsv"], "test": ["b.tsv"]}."""
    named = [(Path(file), split) for split in files for file in one_or_many(files[split])]
    return _audit_files(named, columns)


def audit_workspace(workspace: Workspace, *, published: bool = False) -> Audit:
    """Audits the splits of the latest export; or the imported ones, if asked or if there has been none."""
    if not published and not (ours := latest_splits(workspace)).empty:
        rows = labelled_rows(workspace)
        recipe = with_split_settings(workspace.recipe, None, workspace.get_meta(GROUP_BY_KEY))
        return audit_frame(rows.frame.merge(ours, on="id"), recipe, rows.copies)
    rows = labelled_rows(workspace, masked=False)
    if rows.frame["published_split"].isna().all():
        raise CurateError(
            "This workspace has no splits to audit. Run `curate export` or `curate import` first, "
            "or name a dataset."
        )
    frame = rows.frame.assign(split=rows.frame["published_split"])
    rules = replace(LinkRules.of(workspace.recipe), stock_phrase_words=0)
    return audit_rows(frame, rules, workspace.recipe.task_names, rows.copies)


def _audit_export(path: Path, columns: Columns) -> Audit:
    if columns.text or columns.labels or columns.others:
        raise CurateError("An export names its own texts and labels. Leave out --text, --label and --column.")
    export = read_dataset(path)
    rules = LinkRules.of(export.recipe)
    if columns.group:
        known = [name for name in _GROUPS_OF_EXPORTS if name in export.rows and export.rows[name].count()]
        if columns.group not in known:
            raise CurateError(
                f"{path} has no groups by {columns.group!r}. It has: {', '.join(known) or 'none'}."
            )
        rules = replace(rules, groups=(columns.group,))
    return audit_rows(export.rows, rules, export.recipe.task_names, export.manifest.get("copies", ()))


def _may_hold_rows(path: Path) -> bool:
    return not (path.name.startswith((".", "~")) or is_media_name(path) or path.suffix.lower() == ".md")


def _audit_files(files: Sequence[SplitFile], columns: Columns | None) -> Audit:
    read = read_files(files, columns or Columns())
    result = audit_rows(read.frame, LinkRules(), read.tasks)
    compared = [read.headings.get(name, name) for name in result.compared]
    return replace(result, compared=compared, ignored_columns=read.ignored)
