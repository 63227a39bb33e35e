"""The page's edits, which go the way of a table's. The page may be out of date, so each says what it saw."""

from dataclasses import replace
from typing import Any

from toxcurate.curate.editing.changes import Change, Plan, parse_flags
from toxcurate.curate.editing.history import last_edit, set_language, store
from toxcurate.curate.editing.span_text import TextNeeded, tidy
from toxcurate.errors import CurateError
from toxcurate.text.lexicon import load_lexicon
from toxcurate.text.normalize import normalize
from toxcurate.text.word_finder import WordFinder
from toxcurate.workflows.editing import undo_edit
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
    workspace: Workspace, changes: list[Change], seen: dict[str, str] | None = None, yes: bool = False
) -> str:
    """`seen` has, by item, the text that the curator set out to correct. Returns what was done, in words."""
    tidied = [replace(c, flags=None if c.flags is None else parse_flags(" ".join(c.flags))) for c in changes]
    named = {item for change in changes for item in change.items}
    with workspace.transaction():
        stored = {item.id: item for item in get_items(workspace, named)}
        if named - (stored.keys() - superseded_ids(workspace)):
            raise CurateError("Another edit or command has replaced that item meanwhile.")
        for item in stored.values():
            if seen and seen.get(item.id, item.text) != item.text:
                raise CurateError(f"Someone has changed the text meanwhile, to “{item.text}”.")
        plan = Plan(workspace, dict(enumerate(tidied)), stored)
        for problem in plan.problems.values():
            if not isinstance(problem, TextNeeded):
                raise CurateError(f"That cannot be done: {problem}.")
        if plan.problems:
            raise TextsNeeded(list(plan.problems))
        return store(workspace, plan, yes=yes)[0].changes


def language(workspace: Workspace, source: str, code: str) -> str:
    return set_language(workspace, find_source(workspace, source), code).changes


def undo(workspace: Workspace, edit: int, yes: bool = False) -> str:
    """`edit` is the one that the page took for the last."""
    with workspace.transaction():
        if (last := last_edit(workspace)) and last[0] != edit:
            raise CurateError(
                f"The last edit is now another ({last[1].changes}). Undo again to take it back."
            )
        return undo_edit(workspace, yes=yes).changes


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
