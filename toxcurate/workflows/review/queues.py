"""The queues of items to listen to. Each gives its items' positions in their table, most urgent first."""

import json
import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache
from statistics import fmean

import numpy as np

from toxcurate.annotate.statistics.coefficients import item_agreement
from toxcurate.schemas.flags import DISPUTED_TRANSCRIPT, is_held
from toxcurate.text.lexicon import Lexicon, load_lexicon
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import review as queries

SAMPLE_SIZE = 50


@dataclass(frozen=True)
class Queue:
    title: str
    about: str
    positions: Callable[[Workspace, int], list[int]]  # also given a seed


def _flagged(workspace: Workspace, is_wanted: Callable[[list[str]], bool]) -> list[int]:
    fits = cache(lambda flags: is_wanted(json.loads(flags)))
    return [position for position, flags in queries.flagged_items(workspace) if fits(flags)]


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

    def agreement(stored: str) -> float:
        votes = json.loads(stored)
        tables = [np.array([list(votes.get(task, {}).values())]) for task in workspace.recipe.task_names]
        return fmean(item_agreement(table)[0] if table.sum() >= 2 else 1 for table in tables)

    groups = [(agreement(votes), positions) for votes, positions in queries.positions_by_votes(workspace)]
    split = [position for agreed, positions in sorted(groups) if agreed < 1 for position in sorted(positions)]
    return list(dict.fromkeys(queries.awaiting_expert(workspace) + split))


def _sample(workspace: Workspace, seed: int) -> list[int]:
    labelled = [position for _, positions in queries.positions_by_votes(workspace) for position in positions]
    return random.Random(seed).sample(labelled, min(SAMPLE_SIZE, len(labelled)))


QUEUES = {
    "worst": Queue(
        "Worst transcript",
        "Uncorrected speech, from what the transcriber doubts most.",
        lambda workspace, _: queries.worst_transcripts(workspace),
    ),
    "held": Queue(
        "Held back",
        "A flag keeps these from annotators until you release them.",
        lambda workspace, _: _flagged(workspace, is_held),
    ),
    "suspected": Queue("Suspected", "These hold a word of the lexicon, or sound as if they do.", _suspected),
    "disputed": Queue("Most disputed", "The annotators disagreed on these.", _disputed),
    "conflicting": Queue(
        "Conflicting corrections",
        "Annotators proposed transcripts that are not settled.",
        lambda workspace, _: _flagged(workspace, lambda flags: DISPUTED_TRANSCRIPT in flags),
    ),
    "sample": Queue("Random sample", f"{SAMPLE_SIZE} labelled items, with their votes.", _sample),
}
