"""Storing an edit once its cost is accepted, and taking it back."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

from toxcurate.curate.editing.changes import Change, Plan
from toxcurate.curate.editing.span_text import tidy
from toxcurate.curate.items import add_correction, describe
from toxcurate.curate.transcripts.overrides import choose_language
from toxcurate.display import Record
from toxcurate.errors import CurateError
from toxcurate.schemas.flags import AUTOMATIC_FLAGS, DISPUTED_TRANSCRIPT
from toxcurate.schemas.records import Item
from toxcurate.text.lexicon import load_lexicon
from toxcurate.wording import counted
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import edits, holds
from toxcurate.workspace.queries.items import add_items, get_items
from toxcurate.workspace.queries.stage_runs import TRANSCRIBE

AUTHOR = "curator"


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
        return " and ".join(counted(n, noun) for n, noun in counts if n) or None


class CostlyEdit(CurateError):
    """An edit would drop labels or answers, and was not confirmed."""

    def __init__(self, summary: EditSummary) -> None:
        self.warning = f"This would drop {summary.cost}, which belong to the spans that people judged."
        super().__init__(f"Nothing was changed. {self.warning} To go ahead, add --yes.")
        self.summary = summary


def store(workspace: Workspace, plan: Plan, *, yes: bool, dry_run: bool = False) -> tuple[EditSummary, int]:
    """Call it in the transaction that made the plan. Also returns the edit's id, or 0 if none was stored."""
    changed = {id: made for id, made in plan.wanted.items() if made[0] is not plan.stored.get(id)}
    existing = {item.id: item for item in get_items(workspace, changed)}
    pairs = [(old, changed[id][0]) for id, old in existing.items()]
    corrected = {old.id for old, new in pairs if _rules_on_text(old, new)}
    replaced = {old for _, olds in changed.values() for old in olds} - plan.wanted.keys() - plan.superseded
    summary = EditSummary(
        corrected=len(corrected),
        reflagged=sum(set(old.flags) != set(new.flags) for old, new in pairs),
        created=sum(id not in existing or id in plan.superseded for id in changed),
        superseded=len(replaced),
    )
    if summary == EditSummary():
        return summary, 0
    summary = _priced(workspace, summary, list(replaced), accepted=yes or dry_run)
    if dry_run:
        return summary, 0
    lexicon = load_lexicon(workspace.recipe.lexicon, workspace.root)
    edit = edits.begin_edit(workspace, json.dumps(asdict(summary)), [*existing, *replaced])
    held = holds.holds_on(workspace, plan.stored)
    for item, predecessors in changed.values():
        earlier = {hold.flag for old in predecessors for hold in held.get(old, ())}
        lifted = earlier.difference(item.flags)
        for hold in {hold for found in holds.holds_on(workspace, predecessors).values() for hold in found}:
            if hold.flag in lifted:
                holds.lift_hold(workspace, edit, hold, item)
        if predecessors and item.id not in predecessors:
            item = replace(item, flags=tuple(flag for flag in item.flags if flag not in earlier))
        if (old := existing.get(item.id)) is None:
            add_items(workspace, [replace(describe(item, lexicon), flags=item.flags)])
            edits.note_created(workspace, edit, item.id)
        elif old.flags != item.flags or list(predecessors) != [item.id]:
            edits.mark_edited(workspace, edit, item)
        for flag in item.flags:
            if flag not in AUTOMATIC_FLAGS and flag not in earlier:
                holds.place_hold(workspace, edit, item, flag)
        if item.id in corrected:
            add_correction(workspace, item.id, item.text, AUTHOR, lexicon)
            edits.note_corrected(workspace, edit, item.id)
        for predecessor in replaced.intersection(predecessors):
            edits.supersede(workspace, edit, predecessor, item.id)
    return summary, edit


def restore_span(
    workspace: Workspace, source_id: str, start: float, end: float, text: str, replaces: Sequence[str]
) -> str:
    """Repeats an edit that a restored database lacks, whatever it costs. Returns the new item's id."""
    stored = {item.id: item for item in get_items(workspace, replaces)}
    plan = Plan(workspace, {0: Change(list(stored), source_id, start, end, text)}, stored)
    if plan.problems:
        raise CurateError(f"The span {start} to {end} s of {source_id} cannot be made: {plan.problems[0]}.")
    store(workspace, plan, yes=True)
    return plan.results[0]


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
        summary = _priced(workspace, summary, edits.made_by(workspace, edit["id"]), accepted=yes or dry_run)
        if dry_run:
            return summary
        if edit["source"]:
            with workspace.exclusive(TRANSCRIBE):
                choose_language(workspace, edit["source"], edit["old_language"] or "auto")
        holds.undo_holds(workspace, edit["id"])
        for clip in edits.undo_edit(workspace, edit["id"]):
            workspace.path(clip).unlink(missing_ok=True)
        return summary


def _rules_on_text(old: Item, new: Item) -> bool:
    """Clearing a dispute makes the text the curator's own. Otherwise resolving would raise it again."""
    return tidy(old.text) != tidy(new.text) or DISPUTED_TRANSCRIPT in set(old.flags) - set(new.flags)


def _priced(workspace: Workspace, summary: EditSummary, leaving: list[str], *, accepted: bool) -> EditSummary:
    labels, answers = edits.count_labels_and_answers(workspace, leaving)
    summary = replace(summary, labels_dropped=labels, answers_dropped=answers)
    if summary.cost and not accepted:
        raise CostlyEdit(summary)
    return summary
