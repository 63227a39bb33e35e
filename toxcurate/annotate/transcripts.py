"""The asks of each item's transcript, and storing what they have settled."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from toxcurate.annotate.questions.base import Ask, Authority, Consensus, authority_of
from toxcurate.annotate.questions.transcript import waiting_change
from toxcurate.schemas.flags import DISPUTED_TRANSCRIPT
from toxcurate.text.lexicon import Lexicon, load_lexicon
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import transcripts as queries
from toxcurate.workspace.queries.items import get_items, update_item

_RESTORED = "restored"  # the author of a correction that puts the original text back


class TranscriptAsks(NamedTuple):
    original: str  # the machine's text, or the latest that the curator wrote
    asks: Sequence[Ask]  # those since then, oldest first


def transcript_asks(workspace: Workspace, items: Iterable[str] | None) -> dict[str, TranscriptAsks]:
    """For those of the items (None: all) on which anyone ever typed a transcript."""
    originals, asks = queries.typed_on(workspace, items), defaultdict(list)
    for row in queries.transcript_pages(workspace, originals):
        original, written_at = originals[row["item"]]
        outcome, text, shown = row["outcome"], (row["text"] or "").strip() or None, row["shown"]
        if outcome != "open" and row["submitted_at"] <= written_at:
            continue
        if outcome == "bad-clip" or (outcome == "answered" and row["text"] == ""):
            outcome = "skipped"  # Flagging the clip, or emptying the box, says nothing of the text.
        # An expert approves a text by leaving it, unless the curator has since changed it behind their page.
        is_approval = (
            outcome == "answered" and text is None and authority_of(row["reason"]) is Authority.EXPERT
        )
        if is_approval and (shown is None or (shown != original and row["assigned_at"] <= written_at)):
            continue
        asks[row["item"]].append(Ask(row["annotator"], row["reason"], outcome, text, shown))
    return {item: TranscriptAsks(original, asks[item]) for item, (original, _) in originals.items()}


def store_transcripts(
    workspace: Workspace, transcripts: Mapping[str, Consensus], scope: Collection[str] | None
) -> None:
    """Gives each item its settled text, and flags it while that is in dispute.

    It also replaces the waiting changes of the items in `scope` (None: all), which annotators are shown.
    """
    lexicon, stored, waiting = _lazy_lexicon(workspace), queries.waiting_transcripts(workspace, scope), {}
    for item in get_items(workspace, transcripts):
        found = transcripts[item.id]
        if found.value != item.text:
            from toxcurate.curate.corrections import add_correction  # Its word lists are slow to load.

            add_correction(workspace, item.id, found.value or "", found.author or _RESTORED, lexicon())
            queries.accept_newest_correction(workspace)
        if change := waiting_change(found):
            waiting[item.id] = change.value or ""
    # Read again, since a correction can change an item's flags.
    for item in get_items(workspace, transcripts):
        flags = [flag for flag in item.flags if flag != DISPUTED_TRANSCRIPT]
        if transcripts[item.id].dispute:
            flags.append(DISPUTED_TRANSCRIPT)
        if set(flags) != set(item.flags):
            update_item(workspace, item.id, flags=tuple(flags))
    queries.drop_waiting_transcripts(
        workspace, [item for item in stored if waiting.get(item) != stored[item]]
    )
    for item_id, text in waiting.items():
        if stored.get(item_id) != text:
            from toxcurate.text.romanize import romanize

            queries.add_waiting_transcript(workspace, item_id, text, romanize(text, lexicon()))


def _lazy_lexicon(workspace: Workspace) -> Callable[[], Lexicon]:
    return cache(lambda: load_lexicon(workspace.recipe.lexicon, workspace.root))
