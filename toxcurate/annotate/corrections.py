"""Turning the transcripts that annotators proposed into the item's text."""

from collections import defaultdict
from collections.abc import Iterable

from toxcurate.annotate.answers import Answer
from toxcurate.annotate.rounds.panels import Panel
from toxcurate.text.lexicon import load_lexicon
from toxcurate.text.normalize import normalize
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.labels import (
    accept_newest_correction,
    corrected_by_annotators,
    transcript_history,
)

RESTORED = "restored"  # the author of a correction that puts the earlier text back


def proposals(answers: Iterable[Answer]) -> list[list[Answer]]:
    """The different transcripts proposed, most backed first. Case and punctuation make no difference."""
    groups: dict[str, list[Answer]] = defaultdict(list)
    for answer in answers:
        if answer.text and answer.text.strip():
            groups[normalize(answer.text)].append(answer)
    return sorted(groups.values(), key=len, reverse=True)


def winning_proposal(panel: Panel) -> Answer | None:
    """The expert's transcript, the only one proposed, or the one that most of the panel wrote."""
    if panel.ruling and proposals([panel.ruling]):
        return panel.ruling
    groups = proposals(panel.votes.values())
    if len(groups) == 1 or (groups and 2 * len(groups[0]) > max(panel.slots, len(panel.votes))):
        return groups[0][0]
    return None


def is_in_conflict(panel: Panel) -> bool:
    return not panel.ruling and bool(proposals(panel.votes.values())) and not winning_proposal(panel)


def apply_proposals(workspace: Workspace, winners: dict[str, Answer], scope: Iterable[str] | None) -> None:
    """Gives each item its winning transcript.

    An item in `scope` (None: any) whose accepted proposal no longer wins gets its earlier text back. What the
    curator wrote after a proposal was made stands over it.
    """
    lexicon = None
    for item in dict.fromkeys([*winners, *corrected_by_annotators(workspace, scope)]):
        if (history := transcript_history(workspace, item)) is None:
            continue
        current, own_text, own_time = history
        text, author = own_text, RESTORED
        if (winner := winners.get(item)) and winner.text and winner.submitted_at > own_time:
            text, author = winner.text.strip(), winner.annotator
        if text != current:
            # Romanising loads word lists, which a sync with nothing new should not wait for.
            from toxcurate.curate.items import add_correction

            lexicon = lexicon or load_lexicon(workspace.recipe.lexicon, workspace.root)
            add_correction(workspace, item, text, author, lexicon)
            accept_newest_correction(workspace)
