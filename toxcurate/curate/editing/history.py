"""Storing an edit once its cost is accepted, and taking it back."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

from toxcurate.curate.corrections import add_correction
from toxcurate.curate.editing.changes import Basis, Change, Draft, DraftItem, text_mark
from toxcurate.curate.editing.span_text import TextNeeded, span_text, tidy, words_of_item
from toxcurate.curate.items import describe
from toxcurate.curate.transcripts.overrides import choose_language
from toxcurate.display import Record
from toxcurate.errors import CurateError
from toxcurate.schemas.flags import AUTOMATIC_FLAGS, DISPUTED_TRANSCRIPT
from toxcurate.schemas.records import Item
from toxcurate.text.lexicon import load_lexicon
from toxcurate.wording import counted
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import edits, holds
from toxcurate.workspace.queries.copies import free_former_repeats
from toxcurate.workspace.queries.corrections import latest_author, written_texts
from toxcurate.workspace.queries.items import add_items, get_items, raw_text, update_item
from toxcurate.workspace.queries.sources import words_of
from toxcurate.workspace.queries.stage_runs import TRANSCRIBE


@dataclass(frozen=True)
class EditSummary(Record):
    rows: int = 0
    corrected: int = 0  # items whose text changed
    reflagged: int = 0
    created: int = 0  # items with a new span
    superseded: int = 0  # the items that those replace
    languages: int = 0  # sources whose language changed
    # These belong to the spans that were judged, and leave the campaign and the exports with them.
    labels_dropped: int = 0
    answers_dropped: int = 0
    open_tasks_dropped: int = 0  # on the server, where they may have answers that have not been pulled

    @property
    def changes(self) -> str:
        """In words, such as "2 items created, 1 replaced"."""
        counts = [
            (self.corrected, "text", "corrected"),
            (self.reflagged, "item", "reflagged"),
            (self.created, "item", "created"),
            (self.superseded, "item", "replaced"),
            (self.languages, "language", "set"),
        ]
        return ", ".join(f"{counted(n, noun)} {verb}" for n, noun, verb in counts if n) or "no change"

    @property
    def cost(self) -> str | None:
        """In words, or None if nothing is dropped."""
        counts = (self.labels_dropped, "label"), (self.answers_dropped, "answer")
        parts = [counted(n, noun) for n, noun in counts if n]
        if self.open_tasks_dropped:
            parts.append(f"any answers to {counted(self.open_tasks_dropped, 'task')} on the server")
        if len(parts) > 1:
            return f"{', '.join(parts[:-1])} and {parts[-1]}"
        return parts[0] if parts else None


class CostlyEdit(CurateError):
    """An edit would drop labels or answers, and was not confirmed."""

    def __init__(self, summary: EditSummary) -> None:
        self.warning = f"This would drop {summary.cost}, which belong to the spans that people were given."
        super().__init__(f"Nothing was changed. {self.warning} To go ahead, add --yes.")
        self.summary = summary


def store(
    workspace: Workspace, draft: Draft, *, yes: bool, dry_run: bool = False, written_at: str | None = None
) -> tuple[EditSummary, int]:
    """Call it in the transaction that made the draft. Also returns the edit's id, or 0 if none was stored."""
    changed = {id: wanted for id, wanted in draft.wanted.items() if wanted.item is not draft.stored.get(id)}
    existing = {item.id: item for item in get_items(workspace, changed)}
    predecessors = {old for wanted in changed.values() for old in wanted.predecessors}
    replaced = predecessors - draft.wanted.keys() - draft.superseded
    summary = EditSummary(
        corrected=sum(_is_corrected(old, changed[id]) for id, old in existing.items()),
        reflagged=sum(set(old.flags) != set(changed[id].item.flags) for id, old in existing.items()),
        created=sum(id not in existing or id in draft.superseded for id in changed),
        superseded=len(replaced),
    )
    if summary == EditSummary():
        return summary, 0
    summary = _priced(workspace, summary, list(replaced), accepted=yes or dry_run)
    if dry_run:
        return summary, 0
    lexicon = load_lexicon(workspace.recipe.lexicon, workspace.root)
    edit = edits.begin_edit(workspace, json.dumps(asdict(summary)), [*existing, *replaced])
    held = holds.holds_on(workspace, predecessors)
    for wanted in changed.values():
        item, old = wanted.item, existing.get(wanted.item.id)
        inherited = {hold.flag for predecessor in wanted.predecessors for hold in held.get(predecessor, ())}
        for flag in inherited.difference(item.flags):
            holds.lift_holds(workspace, edit, wanted.predecessors, flag, item)
        # Holds stay with their stretches, and flag a new span only if it overlaps one.
        if item.id not in wanted.predecessors:
            item = replace(item, flags=tuple(flag for flag in item.flags if flag not in inherited))
        if old is None:
            unedited = describe(replace(item, text=wanted.raw_text), lexicon)
            add_items(workspace, [replace(unedited, flags=item.flags)])
            edits.note_created(workspace, edit, item.id)
        elif old.flags != item.flags or list(wanted.predecessors) != [item.id]:
            edits.mark_edited(workspace, edit, item)
        for flag in item.flags:
            if flag not in AUTOMATIC_FLAGS and flag not in inherited:
                holds.place_hold(workspace, edit, item, flag)
        if wanted.author and (old is None or _is_corrected(old, wanted)):
            add_correction(workspace, item.id, item.text, wanted.author, lexicon, written_at)
            edits.note_corrected(workspace, edit, item.id)
        for predecessor in replaced.intersection(wanted.predecessors):
            edits.supersede(workspace, edit, predecessor, item.id)
    return summary, edit


def _is_corrected(old: Item, wanted: DraftItem) -> bool:
    """Whether a stored item gets a correction. One that only comes back needs none for the text it had."""
    is_mended = list(wanted.predecessors) == [old.id]
    return wanted.author is not None and (is_mended or tidy(old.text) != wanted.item.text)


def restore_span(
    workspace: Workspace, source_id: str, start: float, end: float, text: str, replaces: Sequence[str]
) -> str:
    """Repeats an edit that a restored database lacks, whatever it costs. Returns the new item's id."""
    stored = {item.id: item for item in get_items(workspace, replaces)}
    basis = Basis(texts=frozenset(text_mark(item.text) for item in stored.values()))
    draft = Draft(workspace, {0: Change(list(stored), source_id, start, end, text, basis=basis)}, stored)
    if draft.problems:
        raise CurateError(f"The span {start} to {end} s of {source_id} cannot be made: {draft.problems[0]}.")
    # The text came before the answers that were given on it, and must not overrule them.
    store(workspace, draft, yes=True, written_at="1970-01-01T00:00:00.000Z")
    return draft.results[0]


def set_language(workspace: Workspace, source_id: str, language: str) -> EditSummary:
    """As `choose_language` does, but as an edit that can be undone."""
    summary = EditSummary(languages=1)
    # A running transcription would store words in the old language, and mark them as up to date.
    with workspace.exclusive(TRANSCRIBE), workspace.transaction():
        edits.begin_edit(workspace, json.dumps(asdict(summary)), [], source_id)
        choose_language(workspace, source_id, language)
    return summary


def last_edit(workspace: Workspace) -> tuple[int, EditSummary] | None:
    """The id and the summary of the edit that `take_back` would undo."""
    edit = edits.last_edit(workspace)
    return (edit["id"], EditSummary(**json.loads(edit["summary"]))) if edit else None


def take_back(workspace: Workspace, *, yes: bool, dry_run: bool = False) -> EditSummary:
    """Undoes the last edit and returns its summary, in which what is dropped is that of the undoing."""
    with workspace.transaction():
        if (edit := edits.last_edit(workspace)) is None:
            raise CurateError("There is no edit to undo.")
        summary = EditSummary(**json.loads(edit["summary"]))
        leaving = edits.made_by(workspace, edit["id"])
        summary = _priced(workspace, summary, leaving, accepted=yes or dry_run)
        if dry_run:
            return summary
        if edit["source"]:
            with workspace.exclusive(TRANSCRIBE):
                choose_language(workspace, edit["source"], edit["old_language"] or "auto")
        returning, touched = edits.replaced_by(workspace, edit["id"]), edits.touched_by(workspace, edit["id"])
        edits.undo_corrections(workspace, edit["id"])
        holds.undo_holds(workspace, edit["id"])
        for clip in edits.undo_edit(workspace, edit["id"]):
            workspace.path(clip).unlink(missing_ok=True)
        _hold_flagged(workspace, touched)
        free_former_repeats(workspace, touched)
        if any(latest_author(workspace, item) for item in leaving):
            for item in get_items(workspace, returning):
                _take_later_corrections(workspace, item)
        return summary


def _hold_flagged(workspace: Workspace, item_ids: list[str]) -> None:
    """An undo can bring back a curator's flag that was removed before flags were kept as holds."""
    held = holds.holds_on(workspace, item_ids)
    for item in get_items(workspace, set(item_ids) - edits.superseded_ids(workspace)):
        for flag in set(item.flags) - AUTOMATIC_FLAGS - {hold.flag for hold in held.get(item.id, ())}:
            holds.place_hold(workspace, None, item, flag)


def _take_later_corrections(workspace: Workspace, item: Item) -> None:
    """Gives an item that comes back what people have corrected in its stretch while it was replaced."""
    words, span = words_of(workspace, item.source), (item.start or 0, item.end or 0)
    said = words_of_item(words, item, raw_text(workspace, item.id) or "")
    try:
        found = span_text(words, said, written_texts(workspace, item.source, *span), span)
    except TextNeeded:  # The correction runs past this item's edge, so someone must listen again.
        update_item(workspace, item.id, flags=tuple(dict.fromkeys([*item.flags, DISPUTED_TRANSCRIPT])))
        return
    if found.author and found.text != tidy(item.text):
        lexicon = load_lexicon(workspace.recipe.lexicon, workspace.root)
        add_correction(workspace, item.id, found.text, found.author, lexicon)


def _priced(workspace: Workspace, summary: EditSummary, leaving: list[str], *, accepted: bool) -> EditSummary:
    labels, answers, tasks = edits.count_work(workspace, leaving)
    summary = replace(summary, labels_dropped=labels, answers_dropped=answers, open_tasks_dropped=tasks)
    if summary.cost and not accepted:
        raise CostlyEdit(summary)
    return summary
