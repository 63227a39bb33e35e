"""The queues of items to listen to. Each gives its items' positions in their table, most urgent first."""

import json
import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from toxcurate.annotate.statistics.coefficients import item_agreement
from toxcurate.schemas.flags import is_held
from toxcurate.text.lexicon import Lexicon, load_lexicon
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import review as queries

SAMPLE_SIZE = 50


@dataclass(frozen=True)
class Queue:
    title: str
    about: str
    positions: Callable[[Workspace, int], list[int]]  # also given a seed


def _held(workspace: Workspace, _seed: int) -> list[int]:
    holds = cache(lambda flags: is_held(json.loads(flags)))
    return [position for position, flags in queries.flagged_items(workspace) if holds(flags)]


def _suspected(workspace: Workspace, _seed: int) -> list[int]:
    """Those that only sound like a listed word come first, since their text may hide it."""
    lexicon = load_lexicon(workspace.recipe.lexicon, workspace.root)
    spells_one = _spelling_test(lexicon)
    heard, written = [], []
    for position, text, sounds_like in queries.item_texts(workspace):
        if spells_one(text):
            written.append(position)
        elif sounds_like != "[]" and lexicon.suspected("", json.loads(sounds_like)):
            heard.append(position)
    return heard + written


@lru_cache(maxsize=1)
def _spelling_test(lexicon: Lexicon) -> Callable[[str], bool]:
    """It remembers each text, so only new ones cost time."""
    return cache(lambda text: bool(lexicon.written_in(text)))


def _disputed(workspace: Workspace, _seed: int) -> list[int]:
    """Those that the votes could not settle, and then labels by the share of annotators' pairs who differ."""

    @cache
    def disagreement(stored: str) -> float:
        votes = json.loads(stored)
        tables = [np.array([list(votes.get(task, {}).values())]) for task in workspace.recipe.task_names]
        return sum(1 - float(item_agreement(table)[0]) for table in tables if table.sum() >= 2)

    split = [
        (-d, position) for position, votes in queries.label_votes(workspace) if (d := disagreement(votes))
    ]
    unsettled = queries.awaiting_expert(workspace, for_transcript=False)
    return list(dict.fromkeys([*unsettled, *(position for _, position in sorted(split))]))


def _sample(workspace: Workspace, seed: int) -> list[int]:
    labelled = [position for position, _ in queries.label_votes(workspace)]
    return random.Random(seed).sample(labelled, min(SAMPLE_SIZE, len(labelled)))


QUEUES = {
    "worst": Queue(
        "Worst transcript",
        "Uncorrected speech, with the transcriber's least confident first.",
        lambda workspace, _: queries.worst_transcripts(workspace),
    ),
    "held": Queue("Held back", "A flag keeps these from annotators until you release them.", _held),
    "suspected": Queue("Suspected", "These hold a word of the lexicon, or sound as if they do.", _suspected),
    "disputed": Queue("Most disputed", "The annotators disagreed on these.", _disputed),
    "conflicting": Queue(
        "Conflicting corrections",
        "Annotators proposed transcripts that are not settled.",
        lambda workspace, _: queries.awaiting_expert(workspace, for_transcript=True),
    ),
    "sample": Queue("Random sample", f"{SAMPLE_SIZE} labelled items, with their votes.", _sample),
}
