"""The page's edits, which go the way of a table's. The page may be out of date, so each says what it saw."""

import unicodedata
from dataclasses import replace
from typing import Any, TypedDict

from toxcurate.curate.editing.changes import Basis, Change, Draft, OutdatedChange, parse_flags, text_mark
from toxcurate.curate.editing.history import EditSummary, last_edit, set_language, store, take_back
from toxcurate.curate.editing.span_text import TextNeeded, tidy
from toxcurate.errors import CurateError
from toxcurate.workflows.editing import run_edit
from toxcurate.workflows.redacting import redact
from toxcurate.workflows.searching import Search
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.edits import superseded_ids
from toxcurate.workspace.queries.items import get_items
from toxcurate.workspace.queries.listings import read_items
from toxcurate.workspace.queries.source_names import find_source

REPLACEMENTS_SHOWN = 2000


class Done(TypedDict):
    changes: str  # in words
    edit: int  # by which the page knows its own edits from those of others; 0 if there is none to undo


class TextsNeeded(CurateError):
    """`changes` are the numbers of those that must be sent again with their text."""

    def __init__(self, changes: list[int]) -> None:
        super().__init__("This text has no word times, so say what each part holds.")
        self.changes = changes


def edit(
    workspace: Workspace,
    changes: list[Change],
    seen: dict[str, str] | None = None,
    seen_holds: list[str] | None = None,
    yes: bool = False,
) -> Done:
    """Stores the changes as one edit.

    `seen` has, by item, the text that the page showed, and `seen_holds` the marks of the holds it showed.
    """

    def based(change: Change) -> Change:
        texts = [text_mark(text) for item in change.items if (text := (seen or {}).get(item)) is not None]
        flags = None if change.flags is None else parse_flags(" ".join(change.flags))
        return replace(change, flags=flags, basis=Basis(frozenset(texts), holds=frozenset(seen_holds or ())))

    edit_id = 0

    def store_changes(*, yes: bool) -> EditSummary:
        nonlocal edit_id
        named = {item for change in changes for item in change.items}
        stored = {item.id: item for item in get_items(workspace, named)}
        if named - (stored.keys() - superseded_ids(workspace)):
            raise CurateError("Another edit or command has replaced that item meanwhile.")
        draft = Draft(workspace, dict(enumerate(map(based, changes))), stored)
        for number, problem in draft.problems.items():
            if isinstance(problem, OutdatedChange):
                field = "flags" if changes[number].text is None else "text"
                raise CurateError(f"Someone has changed the {field} meanwhile: {problem}.")
            if not isinstance(problem, TextNeeded):
                raise CurateError(f"That cannot be done: {problem}.")
        if draft.problems:
            raise TextsNeeded(list(draft.problems))
        summary, edit_id = store(workspace, draft, yes=yes)
        return summary

    summary = run_edit(workspace, store_changes, yes=yes)
    return Done(changes=summary.changes, edit=edit_id)


def language(workspace: Workspace, source: str, code: str) -> Done:
    summary = set_language(workspace, find_source(workspace, source), code)
    last = last_edit(workspace)
    return Done(changes=summary.changes, edit=last[0] if last and last[1] == summary else 0)


def undo(workspace: Workspace, edit: int, yes: bool = False) -> Done:
    """`edit` is the one that the page took for the last."""

    def take_back_last(*, yes: bool) -> EditSummary:
        if (last := last_edit(workspace)) and last[0] != edit:
            raise CurateError(
                f"The last edit is now another ({last[1].changes}). Undo again to take it back."
            )
        return take_back(workspace, yes=yes)

    return Done(changes=run_edit(workspace, take_back_last, yes=yes, is_undo=True).changes, edit=0)


def redactions(workspace: Workspace, item: str) -> list[dict[str, str]]:
    return [{"words": found.words, "by": found.by} for found in redact(workspace, item)]


def redact_words(workspace: Workspace, item: str, words: str, lift: bool = False) -> Done:
    if not words.strip():  # A lift without words would lift all of the item's.
        raise CurateError("Type the words.")
    redact(workspace, item, words, lift=lift)
    return Done(changes=f"“{words}” is {'no longer ' * lift}redacted", edit=0)


def replacements(workspace: Workspace, word: str, by: str) -> dict[str, Any]:
    """Each place where a search finds the word, and what would take its place. Exact spellings come first."""
    word, by = tidy(word), tidy(by)
    search, rows = Search(workspace, word), []
    finder = search.finder(word)
    for item in read_items(workspace, search.positions()):
        text, places, position = item["text"], [], 0
        for start, end, _ in finder.find_either(text, item["roman"]):
            old = text[start:end]
            opens_sentence = old[:1].isupper() and not old[1:].isupper() and not word[:1].isupper()
            new = by[:1].upper() + by[1:] if opens_sentence else by
            if old != new and start >= position:
                exact = _spelling(old) == _spelling(word)
                places.append({"before": text[position:start], "old": old, "new": new, "exact": exact})
                position = end
        if places:
            rows.append({"id": item["id"], "text": text, "places": places, "rest": text[position:]})
    rows.sort(key=lambda row: not any(place["exact"] for place in row["places"]))
    return {"count": len(rows), "rows": rows[:REPLACEMENTS_SHOWN]}


def _spelling(word: str) -> str:
    """Without its case. An apostrophe counts, since "I'll" is not "ill"."""
    return unicodedata.normalize("NFC", word).casefold().replace("\u2019", "'")
