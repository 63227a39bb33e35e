"""The columns of an export: what each holds, and the typed table of them."""

import json
from collections.abc import Callable, Collection, Sequence
from typing import Any

import pandas as pd
import pyarrow as pa

from toxcurate.annotate.questions import questions_of
from toxcurate.annotate.questions.base import Question
from toxcurate.annotate.questions.transcript import TranscriptQuestion
from toxcurate.datasets.reading import (
    COLUMN_TYPES,
    KEPT_PREFIX,
    OPTIONAL_COLUMNS,
    TranscriptColumns,
    free_name,
    transcript_columns,
)
from toxcurate.errors import CurateError
from toxcurate.schemas.flags import DISPUTED_TRANSCRIPT, is_doubted
from toxcurate.schemas.recipe import RESERVED_NAMES, Recipe

SILENCES_COLUMN = "silences"

_BEFORE_LABELS = {
    "id": "The item's id, the same in every export",
    "text": TranscriptQuestion.meaning,
    "roman": "The text in Roman letters",
    "video": "The clip: H.264 and AAC",
    "audio": "The clip's sound: 16 kHz mono WAV",
}
_AFTER_LABELS = {
    "method": "How the label was settled; where its tasks differ, by the highest authority among them",
    "source": "The video, file or table that the item came from",
    "recording": "The video or call that rows are grouped by",
    "url": "Where the source was published",
    "video_id": "The video's id on its site",
    "start": "Seconds from the start of the source",
    "end": "Seconds from the start of the source",
    "channel": "Who published the source",
    "speaker": "The speaker, or a pseudonym of the comment's author",
    "corpus": "The corpus that the item came from",
    "name": "The item's name in that corpus",
    "published_id": "The row's id in the table that it was imported from",
    "language": "The source's language",
    "licence": "The source's licence, as it states it",
    "flags": "Doubts about the item",
    "fingerprint": "What `curate rehydrate` checks the rebuilt item against",
}


def column_meanings(recipe: Recipe, present: Collection[str]) -> dict[str, str]:
    """What each of the `present` columns holds, in the order of an export."""
    own = _own_meanings(recipe)
    kept = {name: "As the imported table had it" for name in present if name not in own}
    return {name: meaning for name, meaning in own.items() if name in present} | kept


def _own_meanings(recipe: Recipe) -> dict[str, str]:
    questions = questions_of(recipe).values()
    labels = [(question.name, question.meaning) for question in questions]
    for question in questions:
        labels += [(name, column.meaning) for name, column in question.vote_columns().items()]
        if question.is_required:
            labels.append((free_name(f"{question.name}_method", recipe), f"How {question.name} was settled"))
    meanings = dict(_BEFORE_LABELS)
    for name, meaning in [*labels, *_AFTER_LABELS.items()]:
        if name in meanings:
            raise CurateError(f"An export has its own column {name!r}. Rename that task or feature.")
        meanings[name] = meaning
    raw, corrected, confidence, doubtful = transcript_columns(recipe)
    silences = free_name(SILENCES_COLUMN, recipe)
    meanings |= {
        raw: "The transcript as it was before any correction",
        corrected: "yes where a person changed the transcript",
        confidence: "The expected share of words that the transcriber got right; none for a person's text",
        doubtful: "yes where annotators rejected the text, or the transcriber doubted it and nobody checked",
        silences: "The start and end of each redacted stretch in turn, in seconds from the source's start",
    }
    return meanings


def disputed_texts(frame: pd.DataFrame) -> pd.Series:
    """The rows whose text annotators rejected without agreeing on another."""
    return _flagged(frame, lambda flags: DISPUTED_TRANSCRIPT in flags)


def doubtful_texts(frame: pd.DataFrame) -> pd.Series:
    """The rows whose text is disputed, or was doubted by the transcriber and has not been corrected."""
    return disputed_texts(frame) | (_flagged(frame, is_doubted) & ~frame["_corrected"])


def _flagged(frame: pd.DataFrame, counts: Callable[[list[str]], bool]) -> pd.Series:
    return frame["flags"].isin([flags for flags in frame["flags"].unique() if counts(json.loads(flags))])


def _by_task(stored: str, recipe: Recipe) -> dict[str, Any]:
    """Stored votes or methods, under the names that their tasks have now."""
    names = recipe.present_names
    return {names[name]: value for name, value in json.loads(stored).items() if name in names}


def task_methods(frame: pd.DataFrame, recipe: Recipe) -> dict[str, pd.Series]:
    """How each task's labels were settled. Empty where each row's `_method` holds for all its tasks."""
    exceptions = {stored: _by_task(stored, recipe) for stored in frame["_methods"].dropna().unique()}
    if not any(exceptions.values()):
        return {}
    return {
        task: frame["_methods"]
        .map({stored: methods.get(task) for stored, methods in exceptions.items()})
        .astype("str")
        .fillna(frame["_method"])
        .where(frame[task].notna())
        for task in recipe.task_names
    }


def typed_table(frame: pd.DataFrame, recipe: Recipe) -> pa.Table:
    """Types are fixed here and never inferred, so a column that is empty in one split loads all the same."""
    questions = questions_of(recipe)
    columns = {name: _strings(frame[name]) for name in ("id", *questions)}
    columns["method"] = _strings(frame["_method"])
    for name in OPTIONAL_COLUMNS:
        if name in frame and (frame[name].notna() & (frame[name] != "")).any():
            columns[name] = _numbers(frame[name]) if name in ("start", "end") else _strings(frame[name])
    for name, methods in task_methods(frame, recipe).items():
        columns[free_name(f"{name}_method", recipe)] = _strings(methods)
    codes, distinct = pd.factorize(frame["flags"])
    columns["flags"] = pa.array(map(json.loads, distinct), COLUMN_TYPES["list<string>"]).take(codes)
    if frame["_silences"].notna().any():
        codes, distinct = pd.factorize(frame["_silences"].fillna("null"))
        silences = pa.array(map(json.loads, distinct), COLUMN_TYPES["list<float64>"])
        columns[free_name(SILENCES_COLUMN, recipe)] = silences.take(codes)
    # A release has no text to describe.
    if recipe.unit != "comment" and frame["text"].notna().any():
        columns |= _transcript_columns(frame, transcript_columns(recipe))
    for question in questions.values():
        columns |= _vote_columns(frame, question, recipe)
    columns |= _kept_columns(frame["_kept"], recipe)
    return pa.table({name: columns[name] for name in column_meanings(recipe, columns)})


def _kept_columns(kept: pd.Series, recipe: Recipe) -> dict[str, pa.Array]:
    """The columns that `import --keep` carried along. One that has a name of ours gains a prefix."""
    codes, distinct = pd.factorize(kept)
    cells = pd.DataFrame(list(map(json.loads, distinct)), dtype="str").reindex(codes)
    ours = {*_own_meanings(recipe), *RESERVED_NAMES}
    return {f"{KEPT_PREFIX}{name}" if name in ours else name: _strings(cells[name]) for name in sorted(cells)}


def _transcript_columns(frame: pd.DataFrame, names: TranscriptColumns) -> dict[str, pa.Array]:
    columns, doubtful = {}, doubtful_texts(frame)
    if has_text := (frame["text"] != "").any():
        columns[names.raw] = _strings(frame["_former_text"].where(frame["_corrected"], frame["text"]))
        columns[names.corrected] = _yes_or_no(frame["_corrected"])
    if frame["_confidence"].notna().any():
        columns[names.confidence] = _numbers(frame["_confidence"])
    if has_text or doubtful.any():
        columns[names.doubtful] = _yes_or_no(doubtful)
    return columns


def _strings(values: pd.Series) -> pa.Array:
    return pa.array(values, from_pandas=True).cast(pa.string())


def _numbers(values: pd.Series) -> pa.Array:
    return pa.array(values, pa.float64(), from_pandas=True)


def _yes_or_no(marks: pd.Series) -> pa.Array:
    return pa.array(["no", "yes"]).take(marks.to_numpy(int))


def _vote_columns(frame: pd.DataFrame, question: Question, recipe: Recipe) -> dict[str, pa.Array]:
    """The votes behind a question's labels, null where it has no label. No columns, if no row has votes."""
    if not (columns := question.vote_columns()):
        return {}
    alike = frame[["_votes", question.name]].groupby(["_votes", question.name], dropna=False, sort=False)
    rows: list[Sequence[object]] = []
    has_votes = False
    for stored, label in alike.head(1).to_numpy():
        if pd.isna(label):
            rows.append([None] * len(columns))
        else:
            votes = _by_task(stored, recipe).get(question.name, {})
            has_votes = has_votes or any(votes.values())
            rows.append(question.vote_cells(label, votes))
    if not has_votes:
        return {}
    codes = alike.ngroup().to_numpy()
    return {
        name: pa.array(cells, COLUMN_TYPES[column.type]).take(codes)
        for (name, column), cells in zip(columns.items(), zip(*rows, strict=True), strict=True)
    }
