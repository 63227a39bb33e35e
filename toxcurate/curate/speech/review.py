"""From a decoded window to the words that the sound bears out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from toxcurate.curate.speech.decoding import Decoded
from toxcurate.curate.speech.runtime import Floats
from toxcurate.curate.speech.soundtrack import Soundtrack, Ticks, runs
from toxcurate.curate.speech.timing import silence, time_words
from toxcurate.curate.speech.vocabulary import Vocabulary, has_letters
from toxcurate.curate.speech.windows import Window
from toxcurate.schemas.records import Word
from toxcurate.text.normalize import normalize

_SAME_SOUND = 0.85  # cosine between two words' attention
_ECHO_RUN = 3  # words in a row that read the same sound again
_UNSUPPORTED, _UNSUPPORTED_RUN = (
    0.06,
    3,
)  # words in a row with less than this share of their attention on themselves
_LOW_CONFIDENCE = 0.25
_PAUSE, _LOOK_BACK = 15, 400  # ticks: where a transcript that broke off is taken up again


@dataclass(frozen=True)
class _Draft:
    text: str
    confidence: float
    attention: Floats  # [spoken tokens, ticks of the window]


def review(
    decoded: Decoded, window: Window, soundtrack: Soundtrack, vocabulary: Vocabulary, *, last: bool
) -> list[Word]:
    """Unless this is the `last` attempt, doubtful words are left out, so that their speech is heard again."""
    drafts = _without_echoes(_drafts(decoded, vocabulary, window.length))
    if not decoded.finished:
        drafts = drafts[:-1]  # it may be half a word
    if not drafts:
        return []
    ticks = window.ticks()
    spans = time_words(
        [d.attention for d in drafts], silence(soundtrack.voice[ticks], soundtrack.level[ticks])
    )
    support = np.array(
        [
            d.attention[:, max(a - 15, 0) : b + 15].sum(1).mean() / 2
            for d, (a, b) in zip(drafts, spans, strict=True)
        ]
    )
    unsupported = _long_runs(support < _UNSUPPORTED, _UNSUPPORTED_RUN)
    count = len(drafts) if decoded.finished or last else _up_to_last_pause(spans)

    words = []
    for index, (draft, span) in enumerate(zip(drafts[:count], spans, strict=False)):
        start, end = _longest_part(ticks[span[0] : span[1]], soundtrack)
        voiceless = soundtrack.voice[max(start - 15, 0) : end + 15].max() < 0.15
        if (unsupported[index] and not last) or (voiceless and support[index] < _UNSUPPORTED):
            continue
        flags = ("unaligned",) * bool(unsupported[index]) + ("low_confidence",) * (
            draft.confidence < _LOW_CONFIDENCE
        )
        words.append(Word(start / 100, end / 100, draft.text, round(draft.confidence, 3), flags))
    return words


def _drafts(decoded: Decoded, vocabulary: Vocabulary, length: int) -> list[_Draft]:
    drafts, first = [], 0
    for text, count in vocabulary.words(decoded.tokens, decoded.language):
        spoken = [i for i in range(first, first + count) if vocabulary.is_spoken(decoded.tokens[i])]
        first += count
        if spoken and has_letters(text):
            attention = np.array([decoded.attention[i] for i in spoken]).repeat(2, 1)[:, :length]
            drafts.append(_Draft(text, float(np.mean([decoded.chances[i] for i in spoken])), attention))
    return drafts


def _without_echoes(drafts: list[_Draft]) -> list[_Draft]:
    """Drops loops. A word that is really said again is heard somewhere else the second time."""
    earlier: dict[str, list[Floats]] = {}
    echoes = []
    for draft in drafts:
        where = draft.attention.sum(0)
        where /= np.sqrt(np.square(where).sum()) + 1e-9
        same_word = earlier.setdefault(normalize(draft.text), [])
        echoes.append(any((where * other).sum() > _SAME_SOUND for other in same_word))
        same_word.append(where)
    return [
        draft
        for draft, echo in zip(drafts, _long_runs(np.array(echoes, bool), _ECHO_RUN), strict=True)
        if not echo
    ]


def _long_runs(mask: np.typing.NDArray[np.bool_], shortest: int) -> np.typing.NDArray[np.bool_]:
    result = np.zeros_like(mask)
    for start, end in runs(mask):
        result[start:end] = end - start >= shortest
    return result


def _up_to_last_pause(spans: Sequence[Ticks]) -> int:
    for count in range(len(spans) - 1, 0, -1):
        if spans[-1][1] - spans[count][0] > _LOOK_BACK:
            break
        if spans[count][0] - spans[count - 1][1] >= _PAUSE:
            return count
    return len(spans)


def _longest_part(ticks: np.typing.NDArray[np.int64], soundtrack: Soundtrack) -> Ticks:
    """A word that straddles a seam of the window keeps the side with more voice, not the silence between."""
    parts = np.split(ticks, np.flatnonzero(np.diff(ticks) > 1) + 1)
    best = max(parts, key=lambda part: float(soundtrack.voice[part].sum()))
    return int(best[0]), int(best[-1]) + 1
