"""Which items have a transcript that a person wrote, and that is safe to learn from."""

import sqlite3
from collections import Counter
from collections.abc import Callable
from functools import cache
from pathlib import Path

from toxcurate.curate.adaptation.examples import LONGEST_SECONDS, KnownUtterance, Targets, total_seconds
from toxcurate.curate.itemizing import words_between
from toxcurate.curate.media.probe import probe
from toxcurate.curate.media.recording import MediaError
from toxcurate.schemas.records import Word
from toxcurate.text.cleanup import MASKED_WORD, cleanup_flags
from toxcurate.text.devanagari import WORD
from toxcurate.text.mixing import measure_mixing
from toxcurate.text.normalize import normalize
from toxcurate.text.spacing import join_words
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.corrections import tested_spans, written_transcripts
from toxcurate.workspace.queries.sources import words_of

# Why a true transcript is left out, as the end of a sentence that starts with their number.
REASONS = {
    "test_split": "in a test split",
    "no_sound": "with no sound that can be read",
    "too_long": "too long for one of Whisper's windows",
    "masked_word": "with a masked word",
    "unknown_language": "in a language that is not set, or that the model lacks",
    "other_script": "in another script than most of the Hindi",
    "same_text": "with the same words as one that is held out",
}
_ROMAN_HINDI_SHARE = 0.2  # of the words: with less, a text in Roman letters is English


def true_utterances(workspace: Workspace, targets: Targets) -> tuple[list[KnownUtterance], Counter[str]]:
    """The utterances that can be learnt from, and the number left out for each of `REASONS`."""
    is_tested, length_of = _test_split(workspace), cache(_sound_seconds)
    utterances: list[KnownUtterance] = []
    left_out: Counter[str] = Counter()
    source, words = None, list[Word]()
    for row in written_transcripts(workspace):
        if not row["rewritten"] and row["transcribed_from"]:
            if source != row["source"]:
                source, words = row["source"], words_of(workspace, row["source"])
            if _was_filled_in(row, words):
                continue
        found = "test_split" if is_tested(row) else _utterance(workspace, row, targets, length_of)
        if isinstance(found, str):
            left_out[found] += 1
        else:
            utterances.append(found)
    # Taught both scripts for the same sound, the model would switch between them at random.
    hindi = [utterance for utterance in utterances if utterance.language == "hi"]
    in_roman = total_seconds(filter(is_romanized, hindi)) > total_seconds(hindi) / 2
    kept = [u for u in utterances if u.language != "hi" or is_romanized(u) == in_roman]
    return kept, left_out + Counter(other_script=len(utterances) - len(kept))


def is_romanized(utterance: KnownUtterance) -> bool:
    return utterance.language == "hi" and not WORD.search(utterance.text)


def _was_filled_in(row: sqlite3.Row, words: list[Word]) -> bool:
    """A table's row that came without text was given the transcript's."""
    said = words_between(words, row["start"] or 0, row["end"] or float("inf"))
    return row["confidence"] is not None or join_words(said).split() == str(row["text"]).split()


def _test_split(workspace: Workspace) -> Callable[[sqlite3.Row], bool]:
    """What was once test stays out of training, even if an edit or a later export has replaced it."""
    by_source: dict[str, list[sqlite3.Row]] = {}
    for row in tested_spans(workspace):
        by_source.setdefault(row["source"], []).append(row)

    def overlap(a: sqlite3.Row, b: sqlite3.Row) -> bool:
        timed = None not in (a["start"], a["end"], b["start"], b["end"])
        return bool(a["id"] == b["id"] or (timed and a["start"] < b["end"] and b["start"] < a["end"]))

    return lambda row: any(overlap(row, tested) for tested in by_source.get(row["source"], ()))


def _utterance(
    workspace: Workspace, row: sqlite3.Row, targets: Targets, length_of: Callable[[Path], float]
) -> KnownUtterance | str:
    """The row as an utterance, or the key in `REASONS` for which it is left out."""
    text = " ".join(row["text"].split())
    if row["media"] and row["end"] is not None and length_of(path := workspace.path(row["media"])):
        start, end = row["start"] or 0, row["end"]
    elif (clip := row["audio"] or row["video"]) and length_of(path := workspace.path(clip)):
        start, end = 0, length_of(path)
    else:
        return "no_sound"
    if MASKED_WORD in cleanup_flags(text):
        return "masked_word"
    if end - start > LONGEST_SECONDS or len(targets.tokenize(text)) > targets.most_tokens:
        return "too_long"
    language = targets.language_code(_language(text, row["language"] or workspace.recipe.language))
    if not language:
        return "unknown_language"
    return KnownUtterance(row["id"], row["source"], row["speaker"], path, start, end, text, language)


def _sound_seconds(path: Path) -> float:
    try:
        media = probe(path)
    except MediaError:
        return 0
    return media.duration if media.has_audio else 0


def _language(text: str, stated: str | None) -> str | None:
    """English in a Hindi recording is learnt as English, and the reverse, or it teaches translating."""
    code = (stated or "").lower().partition("-")[0]
    if code not in ("", "hi", "en"):
        return stated
    if WORD.search(text):
        return "hi"
    if code == "en":
        return "en"
    if measure_mixing(text).hindi_share >= _ROMAN_HINDI_SHARE:
        return "hi"
    return "en" if code or normalize(text).isascii() else None
