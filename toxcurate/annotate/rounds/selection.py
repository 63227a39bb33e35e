"""Choosing a batch: a random share, then the items likely to be of interest, and the uncertain ones."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np

from toxcurate.annotate.answers import class_reader
from toxcurate.annotate.panels import Panel
from toxcurate.annotate.prevalence import sampling_key
from toxcurate.annotate.rounds.ready_made import scorer_key
from toxcurate.annotate.statistics.coefficients import Floats
from toxcurate.errors import CurateError
from toxcurate.text.lexicon import load_lexicon
from toxcurate.text.normalize import normalize
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.assignments import ranking_texts, unsent_items
from toxcurate.workspace.queries.classifier_scores import stored_scores
from toxcurate.workspace.queries.labels import newest_labels

_UNCERTAIN_SHARE = 0.2  # of the ranked items; they teach the classifier most
# Everyone works through a batch's blocks in the same order, so the best-ranked items come first, and labels
# are complete well before a large batch is. Each block has its part of the random share.
_BLOCK_ITEMS = 100
_TEXTS_AT_ONCE = 20_000
# With these two, ranking a batch costs no more in a huge campaign than in a large one.
_MOST_EXAMPLES = 20_000
_CANDIDATES, _CANDIDATES_PER_PLACE = 50_000, 10
_STRENGTH = 10.0  # a weak penalty: the few examples of a rare class must count
# Unlabelled texts, as faint negatives, tell the classifier which n-grams are common everywhere.
_BACKGROUND_TEXTS = 3000
_BACKGROUND_WEIGHT = 0.02
_SEED_BONUS = 0.25  # added to the probability of a text that holds a seed word
# The most that is added for a word of the lexicon. One that the sound only suggests is less sure.
_WRITTEN_BONUS, _SUGGESTED_BONUS = 0.25, 0.2
_READY_MADE_WEIGHT = 0.5  # of the score; chosen on one half of ConvAbuse


@dataclass(frozen=True)
class Selection:
    reasons: dict[str, str]  # by item: random or ranked
    blocks: dict[str, int]  # by item: the part of the batch that it lies in, from 0
    cutoff: float  # every item with a lower sampling key has now been sent


def select_batch(workspace: Workspace, size: int, panels: Mapping[str, Panel]) -> Selection:
    settings = workspace.recipe.annotation
    keys = {item: sampling_key(settings.seed, item) for item in unsent_items(workspace)}
    pool = sorted(keys, key=keys.__getitem__)
    drawn = min(size, ceil(size * settings.random_share))
    ranked = []
    if settings.selection == "ranked" and drawn < size < len(pool):
        ranked = _ranked(workspace, pool[drawn:], size - drawn, panels)
    reasons = dict.fromkeys(ranked, "ranked")
    # Where ranking has too little to go on, the random share grows to fill the batch.
    rest = [item for item in pool if item not in reasons]
    random, left = rest[: size - len(ranked)], rest[size - len(ranked) :]
    reasons |= dict.fromkeys(random, "random")
    count = ceil(len(reasons) / _BLOCK_ITEMS)
    blocks = {item: at * count // len(part) for part in (ranked, random) for at, item in enumerate(part)}
    return Selection(reasons, blocks, keys[left[0]] if left else 1.0)


def _ranked(workspace: Workspace, pool: list[str], count: int, panels: Mapping[str, Panel]) -> list[str]:
    if not any(task.of_interest for task in workspace.recipe.tasks):
        return []
    ready_made = {}
    if scorer := scorer_key(workspace.recipe):
        ready_made = stored_scores(workspace, scorer, pool)
        pool = [item for item in pool if item in ready_made]
    if len(pool) > (most := max(_CANDIDATES, _CANDIDATES_PER_PLACE * count)):
        # Another draw for each batch, or the same candidates would be picked clean.
        draw = np.random.default_rng([workspace.recipe.annotation.seed, len(pool)])
        pool = [pool[index] for index in np.sort(draw.choice(len(pool), most, replace=False))]
    interest = _interest(workspace, panels)
    texts, bonuses = _read_candidates(workspace, [*pool, *interest])
    pool = [item for item in pool if item in texts]
    known = [(texts[item], share) for item, share in interest.items() if item in texts]
    scores = score_texts([texts[item] for item in pool], known[-_MOST_EXAMPLES:], _seed_words(workspace))
    # The lexicon counts for as much as it has been right: a task need not be about swearing.
    outcomes = [1.0, *(share for item, share in interest.items() if item in bonuses)]
    scores += np.mean(outcomes) * np.array([bonuses.get(item, 0) for item in pool])
    if ready_made:
        scores += _READY_MADE_WEIGHT * (np.array([ready_made[item] for item in pool]) - scores)
    return [pool[index] for index in pick(scores, count)]


def _read_candidates(workspace: Workspace, items: list[str]) -> tuple[dict[str, str], dict[str, float]]:
    """By item: its text, followed by what its sound suggests, and a bonus if it has a suspected word."""
    lexicon = load_lexicon(workspace.recipe.lexicon, workspace.root)
    texts, bonuses = {}, {}
    for item, text, roman, stored in ranking_texts(workspace, items):
        suggested = [] if stored == "[]" else lexicon.suspected("", json.loads(stored))
        if text or suggested:
            texts[item] = " ".join([roman, *suggested])
        if bonus := _WRITTEN_BONUS if lexicon.written_in(text) else _SUGGESTED_BONUS * bool(suggested):
            bonuses[item] = bonus
    return texts, bonuses


def pick(scores: Floats, count: int) -> list[int]:
    """The likeliest, then those nearest to even odds. A score of 0 is never picked."""
    order = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)]
    likely = count - int(count * _UNCERTAIN_SHARE)
    rest = order[likely:]
    uncertain = rest[np.argsort(np.abs(scores[rest] - 0.5), kind="stable")[: count - likely]]
    return [*order[:likely].tolist(), *uncertain.tolist()]


def score_texts(
    texts: Sequence[str], known: Sequence[tuple[str, float]], seed_words: Sequence[str]
) -> Floats:
    """How likely each text is to be of interest, from texts with the share of votes that found them so."""
    scores = _SEED_BONUS * _holds_any(texts, seed_words)
    if not (any(share > 0 for _, share in known) and any(share < 1 for _, share in known)):
        return scores
    from toxcurate.text.ngram import NgramClassifier

    # A text that split the annotators is an example of both classes, each weighed by its votes.
    examples = [
        *((text, True, share) for text, share in known if share > 0),
        *((text, False, 1 - share) for text, share in known if share < 1),
        *((word, True, 1.0) for word in seed_words),
        *((text, False, _BACKGROUND_WEIGHT) for text in texts[-_BACKGROUND_TEXTS:]),
    ]
    model = NgramClassifier(_STRENGTH).fit(*(list(column) for column in zip(*examples, strict=True)))
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        chunk = slice(start, start + _TEXTS_AT_ONCE)
        scores[chunk] += model.predict_proba(texts[chunk])[:, 1]
    return scores


def _holds_any(texts: Sequence[str], phrases: Sequence[str]) -> Floats:
    found = np.zeros(len(texts))
    if wanted := {tuple(normalize(phrase).split()) for phrase in phrases}:
        lengths = {len(phrase) for phrase in wanted}
        for index, text in enumerate(texts):
            words = tuple(normalize(text).split())
            found[index] = any(words[at : at + n] in wanted for n in lengths for at in range(len(words)))
    return found


def _interest(workspace: Workspace, panels: Mapping[str, Panel]) -> dict[str, float]:
    """For each item with a recent label or votes, the share of them that are of interest."""
    recipe, read = workspace.recipe, class_reader(workspace.recipe)
    labels = {item: read(stored) for item, stored in newest_labels(workspace, _MOST_EXAMPLES).items()}
    verdicts = {item: recipe.is_of_interest(label) for item, label in labels.items()}
    shares = {item: float(verdict) for item, verdict in verdicts.items() if verdict is not None}
    for panel in panels.values():
        rulings = (reply.classes for _, reply in panel.pages if not reply.is_vote)
        votes = [
            verdict for verdict in map(recipe.is_of_interest, panel.votes().values()) if verdict is not None
        ]
        if votes and all(recipe.is_of_interest(ruling) is None for ruling in rulings):
            shares[panel.item] = sum(votes) / len(votes)
    return shares


def _seed_words(workspace: Workspace) -> list[str]:
    if (name := workspace.recipe.annotation.seed_words) is None:
        return []
    from toxcurate.tables import read_text
    from toxcurate.text.romanize import romanize

    if not workspace.path(name).is_file():
        raise CurateError(
            f"seed_words in curate.toml names {workspace.path(name)}, which is not there. "
            "Write that file, with a word or phrase a line, or remove the setting."
        )
    lines = [line.strip() for line in read_text(workspace.path(name)).splitlines()]
    words = [line for line in lines if line and not line.startswith("#")]
    return list(dict.fromkeys([*words, *map(romanize, words)]))
