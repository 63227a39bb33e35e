"""Mending items through a table: text, spans and flags, and splitting, merging and adding items."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path

from toxcurate.curate.editing_table import (
    EditRow,
    field_check,
    field_values,
    read_edit_table,
    refuse,
    span_value,
    tidy,
    write_edit_table,
)
from toxcurate.curate.itemizing import words_between
from toxcurate.curate.items import add_correction, describe, with_words
from toxcurate.curate.segmenting import flags_of
from toxcurate.errors import CurateError
from toxcurate.schemas.flags import DOUBT_FLAGS
from toxcurate.schemas.records import Item, Word
from toxcurate.text.cleanup import cleanup_flags
from toxcurate.text.lexicon import load_lexicon
from toxcurate.text.spacing import join_words
from toxcurate.workspace import Workspace
from toxcurate.workspace.files import digest
from toxcurate.workspace.queries import edits
from toxcurate.workspace.queries.corrections import latest_author
from toxcurate.workspace.queries.items import add_items, get_items, items_to_edit, span_item_id
from toxcurate.workspace.queries.rows import snapshot
from toxcurate.workspace.queries.source_names import find_source
from toxcurate.workspace.queries.sources import get_source, words_of

AUTHOR = "curator"
MIN_SPAN_SECONDS = 0.05
MAX_SPAN_SECONDS = 600
_END_SLACK_SECONDS = 0.1
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")


@dataclass(frozen=True)
class EditSummary:
    rows: int
    corrected: int = 0  # items whose text changed
    reflagged: int = 0
    created: int = 0  # items with a new span
    superseded: int = 0  # the items that those replace


def edit(
    workspace: Workspace,
    *,
    out: str | Path | None = None,
    apply: str | Path | None = None,
    source: str | None = None,
    flagged: bool = False,
) -> int | EditSummary:
    """Writes the items to the table `out` and returns how many, or reads the edited table `apply` back in."""
    if out is not None and apply is None:
        return export_edits(workspace, out, source=source, flagged=flagged)
    if apply is not None and out is None:
        return apply_edits(workspace, apply)
    raise CurateError("Give either `out`, a table to write, or `apply`, an edited table to read.")


def export_edits(
    workspace: Workspace, path: str | Path, *, source: str | None = None, flagged: bool = False
) -> int:
    """Writes the items to a new CSV or TSV file for `apply_edits`, and returns how many."""
    path = Path(path)
    if path.suffix.lower() not in (".csv", ".tsv"):
        raise CurateError(f"The table is CSV or TSV: give {path} a name that ends in .csv or .tsv.")
    if source is not None:
        source = find_source(workspace, source)
    lexicon = load_lexicon(workspace.recipe.lexicon, workspace.root)
    with snapshot(workspace):
        items = items_to_edit(workspace, source, flagged=flagged)
        return write_edit_table(path, items, lexicon, edits.current_revision(workspace))


def apply_edits(workspace: Workspace, path: str | Path) -> EditSummary:
    """Applies the whole table or, if any row is faulty, none of it. Items not in it are untouched."""
    rows, unreadable = read_edit_table(Path(path))
    with workspace.transaction():
        editor = _Editor(workspace, rows)
        refuse(Path(path), unreadable | editor.problems)
        return editor.store()


class _History:
    """Which rows of one table have been applied before, since curators go on working in the same file.

    A table without check cells has no history, and all its cells are applied.
    """

    def __init__(self, workspace: Workspace, rows: list[EditRow]) -> None:
        self._workspace = workspace
        self._revision = max((row.revision for row in rows if row.revision is not None), default=None)
        self._as_written = {row.line: row for row in rows}
        # An edit raises the revision, so no row of a table that has the current one was applied.
        self._is_empty = self._revision is None or self._revision >= edits.current_revision(workspace)

    def rebased(self, row: EditRow) -> EditRow:
        """A row that was applied before now stands for the item that it became."""
        if self._is_empty or not (earlier := edits.applied_edits(self._workspace, self._key(row))):
            return row
        applied = frozenset(cell for _, text, flags in earlier for cell in (("text", text), ("flags", flags)))
        return replace(row, items=[earlier[0][0]], start=None, end=None, applied=applied)

    def record(self, row: EditRow, item_id: str) -> None:
        if self._revision is not None:
            cells = field_check(row.text), field_check(sorted(row.flags or ()))
            edits.record_edit(self._workspace, self._key(row), item_id, *cells)

    def _key(self, row: EditRow) -> str:
        row = self._as_written[row.line]
        return digest(self._revision, row.items or row.source, span_value(row.start, row.end))


class _Editor:
    """Works out what each row asks for, before anything is stored."""

    def __init__(self, workspace: Workspace, rows: list[EditRow]) -> None:
        self.workspace = workspace
        self.history = _History(workspace, rows)
        self.rows = rows = list(map(self.history.rebased, rows))
        self.words = lru_cache(maxsize=8)(partial(words_of, workspace))
        named = dict.fromkeys(item for row in rows for item in row.items)
        self.stored = {item.id: item for item in get_items(workspace, named)}
        self.superseded = edits.superseded_ids(workspace)
        self.uses = Counter(item for row in rows for item in row.items)
        self.merged = {item for row in rows if len(row.items) > 1 for item in row.items}
        self.wanted: dict[str, tuple[Item, list[str]]] = {}  # by id: the item, and those that it comes from
        self.edits: list[tuple[EditRow, str]] = []  # the rows that change something, with their item's id
        self.problems: dict[int, str] = {}  # by line
        for row in rows:
            try:
                self._plan(row)
            except ValueError as error:
                self.problems[row.line] = str(error)

    def _plan(self, row: EditRow) -> None:
        if unknown := [item for item in row.items if item not in self.stored]:
            raise ValueError(f"there is no item {unknown[0]!r}; if it was cut again, export a new table")
        olds = [self.stored[item] for item in row.items]
        edited = self._edited_fields(row, olds)
        if len(olds) == 1 and not edited and (olds[0].id in self.merged or olds[0].id in self.superseded):
            return
        mends = len(olds) == 1 and "span" not in edited
        item = (self._mended(row, olds[0], edited) if edited else olds[0]) if mends else None
        item = item or self._reshaped(row, olds, edited)
        if replaced := [old.id for old in olds if old.id in self.superseded]:
            if not edits.is_succession(self.workspace, replaced[0], item.id):
                raise ValueError(f"an earlier edit has replaced {replaced[0]}; export a new table")
            if item.id in self.superseded:
                return
        if item.id in self.wanted and self.wanted[item.id][0] != item:
            raise ValueError("an earlier row gives the same span other values; to split, change the times")
        self.wanted[item.id] = item, row.items
        if edited or len(olds) > 1:
            self.edits.append((row, item.id))

    def _edited_fields(self, row: EditRow, olds: list[Item]) -> set[str]:
        if not olds:
            return {"span", *(name for name in ("text", "flags") if getattr(row, name))}
        start = olds[0].start if row.start is None else row.start
        end = olds[0].end if row.end is None else row.end
        flags = None if row.flags is None else sorted(row.flags)
        given = {"span": span_value(start, end), "text": row.text, "flags": flags}
        edited = set()
        stored = [field_values(old) for old in olds]
        for name, value in given.items():
            if value is None or any(value == values[name] for values in stored):
                continue
            now = [field_check(values[name]) for values in stored]
            exported = row.checks.get(name)
            if field_check(value) == exported or (name, field_check(value)) in row.applied:
                continue
            if name == "text" and exported and exported not in now and self._annotators_corrected(olds[0]):
                raise ValueError(
                    f"annotators have since corrected it to {olds[0].text!r}; export a new table"
                )
            edited.add(name)
        if "text" in edited:
            _check_encoding(row.text or "", olds[0].text)
        return edited

    def _annotators_corrected(self, item: Item) -> bool:
        return latest_author(self.workspace, item.id) not in (None, AUTHOR)

    def _mended(self, row: EditRow, old: Item, edited: set[str]) -> Item:
        text = (row.text or "") if "text" in edited else old.text
        flags = (row.flags or ()) if "flags" in edited else self._flags_after(text, [old])
        return replace(old, text=text, flags=flags)

    def _reshaped(self, row: EditRow, olds: list[Item], edited: set[str]) -> Item:
        source = get_source(self.workspace, olds[0].source if olds else row.source)
        if source is None:
            raise ValueError("it names no item and no known source; a new item needs source, start and end")
        if any(old.source != source.id for old in olds):
            raise ValueError("items of different sources cannot be merged")
        if source.duration is None or any(old.start is None for old in olds):
            raise ValueError("this item has no media here, so only its text and flags can change")
        olds = sorted(olds, key=lambda old: old.start or 0)
        start = row.start if "span" in edited else None
        end = row.end if "span" in edited else None
        start = min((old.start or 0 for old in olds), default=None) if start is None else start
        end = max((old.end or 0 for old in olds), default=None) if end is None else end
        if start is None or end is None or not MIN_SPAN_SECONDS <= end - start <= MAX_SPAN_SECONDS:
            raise ValueError(f"end must come {MIN_SPAN_SECONDS} to {MAX_SPAN_SECONDS} seconds after start")
        if end > source.duration + _END_SLACK_SECONDS:
            raise ValueError(f"it ends at {end} s, but its source lasts {source.duration} s")
        text = (row.text or "") if "text" in edited else self._text_between(source.id, olds, start, end)
        item_id = span_item_id(source.content_hash or source.id, start, end)
        model = olds[0] if olds else Item(item_id, source.id, "edit", flags=source.flags)
        mended = self._mended_flags(end - start)
        kept = tuple(flag for flag in self._flags_after(text, olds or [model]) if flag not in mended)
        heard, doubts = ([], []) if "text" in edited else self._unchecked(source.id, olds, start, end)
        kept = tuple(dict.fromkeys([*(f for f in kept if f not in DOUBT_FLAGS or f in doubts), *doubts]))
        flags = (row.flags or ()) if "flags" in edited else kept
        item = Item(item_id, source.id, "edit", start, end, text, speaker=model.speaker, flags=flags)
        return with_words(item, heard)

    def _unchecked(
        self, source: str, olds: list[Item], start: float, end: float
    ) -> tuple[list[Word], list[str]]:
        """A span's words that no person has rewritten, and the doubts about them that nobody has cleared."""
        words = self.words(source)
        taken: set[Word] = set()
        rewritten: set[Word] = set()
        doubts: list[str] = []
        for old in olds:
            said = words_between(words, old.start or 0, old.end or 0)
            taken.update(said)
            if tidy(old.text) == join_words(said):
                doubts += old.flags
            else:
                rewritten.update(said)
        inside = words_between(words, start, end)
        doubts += flags_of([word for word in inside if word not in taken])
        return [word for word in inside if word not in rewritten], [f for f in doubts if f in DOUBT_FLAGS]

    def _mended_flags(self, seconds: float) -> set[str]:
        """The flags that are untrue of a span of this length that the curator has picked out."""
        limits, seconds = self.workspace.recipe.cut, round(seconds, 3)
        untrue = {
            "no_speech": True,
            "too_short": seconds >= limits.min_seconds,
            "too_long": seconds <= limits.max_seconds,
        }
        return {flag for flag in untrue if untrue[flag]}

    def _text_between(self, source: str, olds: list[Item], start: float, end: float) -> str:
        """The transcript of a span, keeping text that was corrected or came from a table."""
        words = self.words(source)
        parts, position = [], start
        for old in olds:
            old_start, old_end = old.start or 0, old.end or 0
            said = words_between(words, old_start, old_end)
            inside = words_between(said, start, end)
            if tidy(old.text) == join_words(said) or (said and not inside):
                continue
            is_split = self.uses[old.id] > 1 and old.id not in self.merged
            if len(inside) < len(said) or (not said and is_split):
                raise ValueError(
                    "its text is not the transcript's, so it cannot be divided: type this part's"
                )
            parts += [join_words(words_between(words, position, old_start)), old.text]
            position = old_end
        return tidy(" ".join([*parts, join_words(words_between(words, position, end))]))

    @staticmethod
    def _flags_after(text: str, olds: list[Item]) -> tuple[str, ...]:
        """The old flags, with the marks for clean-up worked out again if the text is new."""
        flags = [flag for old in olds for flag in old.flags]
        if [text] != [old.text for old in olds]:
            outdated = {flag for old in olds for flag in cleanup_flags(old.text)}
            flags = [flag for flag in flags if flag not in outdated] + cleanup_flags(text)
        return tuple(dict.fromkeys(flags))

    def store(self) -> EditSummary:
        workspace = self.workspace
        lexicon = load_lexicon(workspace.recipe.lexicon, workspace.root)
        counts: Counter[str] = Counter()
        changes = {name: made for name, made in self.wanted.items() if made[0] is not self.stored.get(name)}
        existing = {item.id: item for item in get_items(workspace, changes)}
        for item, predecessors in changes.values():
            if (old := existing.get(item.id)) is None:
                add_items(workspace, [replace(describe(item, lexicon), flags=item.flags)])
            counts["created"] += old is None or item.id in self.superseded
            if old and tidy(old.text) != tidy(item.text):
                add_correction(workspace, item.id, item.text, AUTHOR, lexicon)
                counts["corrected"] += 1
            counts["reflagged"] += old is not None and set(old.flags) != set(item.flags)
            if old and (old.flags != item.flags or predecessors != [item.id]):
                edits.mark_edited(workspace, item)
            for predecessor in (name for name in predecessors if name not in self.wanted):
                counts["superseded"] += edits.supersede(workspace, predecessor, item.id)
        for row, item_id in self.edits:
            self.history.record(row, item_id)
        return EditSummary(len(self.rows), **counts)


def _check_encoding(new: str, old: str) -> None:
    """Saving in a code page that lacks a script turns its letters into question marks."""
    lost = len(_NOT_ASCII.findall(old)) - len(_NOT_ASCII.findall(new))
    if ("\ufffd" in new and "\ufffd" not in old) or 0 < lost <= new.count("?") - old.count("?"):
        raise ValueError("saving has damaged its text; export again, and save as `CSV UTF-8`")
