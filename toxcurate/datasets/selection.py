"""The subsets that a recipe asks for: agreeing tasks, a class balance, trigger terms, and few shots."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress

import numpy as np
import pandas as pd
import xxhash

from toxcurate.datasets.audit.links import column_keys
from toxcurate.datasets.audit.near_duplicates import Amounts, Indices, Mask
from toxcurate.errors import CurateError
from toxcurate.schemas.dataset_settings import TriggerSettings
from toxcurate.schemas.recipe import Recipe
from toxcurate.text.normalize import normalize
from toxcurate.wording import counted

TOLERANCE = 0.02  # how far a split or a class may miss its share before a note says so
# A trigger term is in at least this many harmful texts, and this much likelier there than in harmless ones.
_TERM_TEXTS, _TERM_LIFT, _MOST_TERMS = 5, 4.0, 200


def random_sort_keys(ids: pd.Series, seed: int, purpose: str) -> Amounts:
    """A random number below 1 per row, which depends on its id and on no other row."""
    salt = xxhash.xxh3_64_intdigest(purpose.encode(), seed)
    hashes = (xxhash.xxh3_64_intdigest(item.encode(), salt) for item in ids.tolist())
    return (np.fromiter(hashes, np.uint64, len(ids)) >> np.uint64(11)) / 2.0**53


def agreeing(frame: pd.DataFrame, tasks: Sequence[str]) -> Mask:
    """The rows that have one and the same class in all these tasks."""
    agree = np.ones(len(frame), dtype=bool)
    for task in tasks:
        agree &= (frame[task] == frame[tasks[0]]).to_numpy()  # NA equals nothing, not even itself
    return agree


def balanced(frame: pd.DataFrame, recipe: Recipe, sort_keys: Amounts) -> tuple[Mask, list[str]]:
    """The rows that leave each corpus in the recipe's balance, and notes on corpora that fall short.

    The class with the fewest parts is the scarce one, and sets the size. Each split gives up the same share.
    Rows without a label on the balanced task stay.
    """
    parts, task = recipe.export.balance, recipe.export.balanced_task(recipe.allowed_answers)
    if task is None or frame[task].isna().all():
        return np.ones(len(frame), dtype=bool), []
    scarce = min(parts, key=parts.__getitem__)
    wanted = f"{':'.join(map(str, parts.values()))} ({':'.join(parts)})"
    rows = pd.DataFrame({"corpus": frame["corpus"].fillna(""), "label": frame[task], "split": frame["split"]})
    sizes = pd.crosstab(rows["corpus"], rows["label"]).reindex(columns=list(parts), fill_value=0)
    units = sizes / pd.Series(parts)
    unit = units.min(axis=1) if recipe.export.exact_balance else units[scarce]
    too_common = sizes[scarce] / sizes.sum(axis=1) > parts[scarce] / sum(parts.values()) + TOLERANCE
    short = too_common & (units.min(axis=1) < unit)
    if not recipe.export.exact_balance or not unit.any():
        short, unit = short | (unit == 0), unit.replace(0, np.inf)

    within_split = pd.Series(sort_keys, rows.index).groupby([rows[column] for column in rows])
    turn = (within_split.rank(method="first") - 1) / within_split.transform("size")
    place = turn.groupby([rows["corpus"], rows["label"]]).rank(method="first")
    quota = np.floor(rows["corpus"].map(unit) * rows["label"].map(parts).fillna(np.inf) + 1e-9)
    notes = [
        f"{corpus or 'The dataset'} cannot be balanced at {wanted}: it has "
        + " and ".join(f"{count:,} {label}" for label, count in sizes.loc[corpus].items())
        + " items, which were kept."
        for corpus in short.index[short]
    ]
    return (~(place > quota)).to_numpy(), notes


def trigger_candidates(frame: pd.DataFrame, settings: TriggerSettings) -> tuple[Mask, list[str]]:
    """The harmless rows that hold a trigger term, and the terms."""
    harmless = (frame[settings.task] == settings.harmless).to_numpy()
    texts = [normalize(text) for text in frame["text"].tolist()]
    known = frame[settings.task].notna().to_numpy()
    terms = sorted({normalize(term) for term in settings.terms} - {""})
    terms = terms or _find_terms(list(compress(texts, known)), harmless[known])
    words = {term for term in terms if " " not in term}
    phrases = [f" {term} " for term in terms if " " in term]
    holds_term = (
        not words.isdisjoint(text.split()) or any(phrase in f" {text} " for phrase in phrases)
        for text in texts
    )
    return np.fromiter(holds_term, bool, len(texts)) & harmless, terms


def _find_terms(texts: Sequence[str], harmless: Mask) -> list[str]:
    in_harmful: Counter[str] = Counter()
    in_harmless: Counter[str] = Counter()
    # A sentence that many people read aloud counts once, or all its words would stand out.
    distinct = set(zip(texts, harmless.tolist(), strict=True))
    for text, is_harmless in distinct:
        (in_harmless if is_harmless else in_harmful).update(set(text.split()))
    harmless_count = sum(is_harmless for _, is_harmless in distinct)
    prior_odds = (len(distinct) - harmless_count) / max(harmless_count, 1)
    lifts = {
        word: count / (in_harmless[word] + 1) / prior_odds
        for word, count in in_harmful.items()
        if count >= _TERM_TEXTS and in_harmless[word]
    }
    likeliest = sorted(lifts, key=lambda word: (-lifts[word], word))[:_MOST_TERMS]
    return [word for word in likeliest if lifts[word] >= _TERM_LIFT]


def trigger_groups(
    groups: Indices, candidates: Mask, harmless: Mask, sort_keys: Amounts, wanted: float, may_lose: float
) -> Indices:
    """The groups to set aside for the trigger test, given a group per row and a random sort key per group.

    Their other rows can be in no split, so groups are taken in order of waste, until they hold `wanted`
    candidates or would waste over `may_lose` rows. A harmful row, being scarce, counts as several.
    """
    harmful_cost = max(1.0, harmless.sum() / max((~harmless).sum(), 1))
    gains = np.bincount(groups, candidates, len(sort_keys))
    losses = np.bincount(groups, np.where(harmless, ~candidates, harmful_cost), len(sort_keys))
    order = np.flatnonzero(gains)
    order = order[np.lexsort((sort_keys[order], losses[order] / gains[order]))]
    order = order[(gains[order] <= wanted) & (losses[order] <= may_lose)]
    return order[(np.cumsum(gains[order]) <= wanted) & (np.cumsum(losses[order]) <= may_lose)]


def repeated_clips(frame: pd.DataFrame) -> Mask:
    """Imported rows that name the same clip, with the same text, as an earlier row."""
    named = frame["name"].notna() & (column_keys(frame, "recording") >= 0)
    repeated = np.zeros(len(frame), dtype=bool)
    repeated[named] = frame[named].duplicated(["source", "name", "start", "end", "text"])
    return repeated


def few_shot(frame: pd.DataFrame, task: str, shots: int, seed: int = 0) -> pd.Series:
    """True for `shots` training rows of each class. A larger `shots` keeps these rows and adds others.

    The rows come from as many recordings as possible.
    """
    if frame[task].isna().all():
        raise CurateError(f"No item has a label for {task}. Name another task with --shots-task.")
    train = frame[(frame["split"] == "train") & frame[task].notna()]
    sizes = train[task].value_counts().reindex(frame[task].dropna().unique(), fill_value=0)
    if shots < 1 or (sizes < shots).any():
        raise CurateError(
            f"Cannot draw {counted(shots, 'training item')} of each class of {task}: "
            f"{sizes.idxmin()} has {sizes.min()}. Ask for at least 1, and no more than that."
        )
    recordings = column_keys(train, "recording")
    drawn = pd.DataFrame(
        {
            "label": train[task],
            "recording": np.where(recordings < 0, -1 - np.arange(len(train)), recordings),
            "sort_key": random_sort_keys(train["id"], seed, "few-shot"),
        }
    ).sort_values("sort_key")
    drawn["turn"] = drawn.groupby(["label", "recording"]).cumcount()
    chosen = drawn.sort_values(["turn", "sort_key"]).groupby("label").head(shots)
    return pd.Series(frame.index.isin(chosen.index), frame.index)
