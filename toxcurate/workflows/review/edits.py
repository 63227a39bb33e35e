"""The page's edits, which go the way of a table's. The page may be out of date, so each says what it saw."""

from dataclasses import replace
from typing import Any

from toxcurate.curate.editing.changes import Basis, Change, Draft, OutdatedChange, parse_flags, text_mark
from toxcurate.curate.editing.history import EditSummary, last_edit, set_language, store, take_back
from toxcurate.curate.editing.span_text import TextNeeded, tidy
from toxcurate.errors import CurateError
from toxcurate.text.lexicon import load_lexicon
from toxcurate.text.normalize import normalize
from toxcurate.text.word_finder import WordFinder
from toxcurate.workflows.editing import run_edit
from toxcurate.workflows.searching import Search
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.edits import superseded_ids
from toxcurate.workspace.queries.items import get_items
from toxcurate.workspace.queries.listings import read_items
from toxcurate.workspace.queries.source_names import find_source

REPLACEMENTS_SHOWN = 2000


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
) -> str:
    """Returns what was done, in words.

    `seen` has, by item, the text that the page showed, and `seen_holds` the marks of the holds it showed.
    """

    def based(change: Change) -> Change:
        texts = [text_mark(text) for item in change.items if (text := (seen or {}).get(item)) is not None]
        flags = None if change.flags is None else parse_flags(" ".join(change.flags))
        return replace(change, flags=flags, basis=Basis(frozenset(texts), holds=frozenset(seen_holds or ())))

    def store_changes(*, yes: bool) -> EditSummary:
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
        return store(workspace, draft, yes=yes)[0]

    return run_edit(workspace, store_changes, yes=yes).changes


def language(workspace: Workspace, source: str, code: str) -> str:
    return set_language(workspace, find_source(workspace, source), code).changes


def undo(workspace: Workspace, edit: int, yes: bool = False) -> str:
    """`edit` is the one that the page took for the last."""

    def take_back_last(*, yes: bool) -> EditSummary:
        if (last := last_edit(workspace)) and last[0] != edit:
            raise CurateError(
                f"The last edit is now another ({last[1].changes}). Undo again to take it back."
            )
        return take_back(workspace, yes=yes)

    return run_edit(workspace, take_back_last, yes=yes, is_undo=True).changes


def replacements(workspace: Workspace, word: str, by: str) -> dict[str, Any]:
    """How each text would read with the word replaced. Those that only hold a near spelling come last."""
    word, by = tidy(word), tidy(by)
    positions = Search(workspace, word).positions()
    finder = WordFinder(word, load_lexicon(workspace.recipe.lexicon, workspace.root))
    rows = []
    for item in read_items(workspace, positions):
        text = item["text"]
        found = [(start, end) for start, end, _ in finder.find(text)]
        exact = [(start, end) for start, end in found if normalize(text[start:end]) == normalize(word)]
        parts, position = [], 0  # each is what stays, what goes and what comes
        for start, end in exact or found:
            old = text[start:end]
            opens_sentence = old.istitle() and not word.istitle()
            parts.append((text[position:start], old, by[:1].upper() + by[1:] if opens_sentence else by))
            position = end
        if any(old != new for _, old, new in parts):
            rows.append(
                {"id": item["id"], "exact": bool(exact), "parts": [*parts, (text[position:], "", "")]}
            )
    rows.sort(key=lambda row: not row["exact"])
    return {"count": len(rows), "rows": rows[:REPLACEMENTS_SHOWN]}
