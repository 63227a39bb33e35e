"""From a decoded window to the words that the sound bears out, each with its confidence and its flags."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from toxcurate.curate.speech.decoding import Decoded, Request
from toxcurate.curate.speech.runtime import Floats
from toxcurate.curate.speech.soundtrack import Frames, Soundtrack, in_long_runs, runs
from toxcurate.curate.speech.timing import UntimedWord, silence, time_words
from toxcurate.curate.speech.vocabulary import Vocabulary, has_letters
from toxcurate.curate.speech.windows import Window
from toxcurate.schemas.records import Word
from toxcurate.text.devanagari import WORD
from toxcurate.text.normalize import normalize
from toxcurate.text.wordlists import hindi_words

COUNTABLE_FRAMES = 400  # in a window this short, Whisper keeps count of a repeated phrase

_MANY_REPEATS, _LONGEST_PHRASE = 5, 10  # times, and words
_SAME_SOUND = 0.85  # cosine between two words' attention
_LEAST_SUPPORT = 0.06  # the share of a word's attention that falls on the word itself
_NO_VOICE = 0.15
# In frames.
_NEAR = 15
_PAUSE, _LOOK_BACK = 15, 600

# The weights of a logistic regression, fitted on Hindi news and conversation and on English.
_OWN_WEIGHT, _NEIGHBOURS_WEIGHT, _NO_SUCH_WORD_WEIGHT, _INTERCEPT = 0.56, 2.2, -3.45, -0.4
_NEIGHBOURS = np.array([1, 2, 0, 2, 1]) / 6  # mistakes come in bursts
_LOW_CONFIDENCE, _GIBBERISH = 0.55, 0.4


@dataclass(frozen=True)
class Review:
    request: Request
    tokens: list[int]
    finished: bool  # false where decoding broke off
    words: list[Word] = field(default_factory=list)
    places: list[slice] = field(default_factory=list)  # of each word in the tokens, without its punctuation
    doubtful: list[bool] = field(default_factory=list)  # for each word, whether another attempt may do better
    repeats: list[int] = field(default_factory=list)  # the first frames of words that Whisper loses count of

    def without_doubtful_words(self) -> "Review":
        """A review without them. Their speech then has no words, and so gets another attempt."""
        kept = [not doubtful for doubtful in self.doubtful]
        words, places = list(compress(self.words, kept)), list(compress(self.places, kept))
        return replace(self, words=words, places=places, doubtful=[False] * len(words))


def review(
    request: Request, decoded: Decoded, window: Window, soundtrack: Soundtrack, vocabulary: Vocabulary
) -> Review:
    """Times the words, and leaves out those that Whisper wrote in a loop or over silence."""
    result = Review(request, decoded.tokens, decoded.finished)
    written = list(_drafts(decoded, request.language, vocabulary, window.length))
    kept = [index for index, echo in enumerate(_echoes(written)) if not echo][: window.length]
    if not decoded.finished:
        kept = kept[:-1]  # it may be half a word
    if not kept:
        return result
    drafts = [written[index] for index in kept]
    frames = window.frames()
    spans = time_words(drafts, silence(soundtrack.voice[frames], soundtrack.level[frames]))
    weak = [_support(draft, span) < _LEAST_SUPPORT for draft, span in zip(drafts, spans, strict=True)]
    unaligned = in_long_runs(weak)
    repeated = _repeated([_bare(draft.text) for draft in written], kept)
    countable = window.length <= COUNTABLE_FRAMES
    count = len(drafts) if decoded.finished or countable else _up_to_a_pause(spans)

    for index, draft in enumerate(drafts):
        start, end = _on_one_side(frames[slice(*spans[index])], soundtrack)
        if uncounted := bool(repeated[index]) and not countable:
            result.repeats.append(start)
        if weak[index] and soundtrack.voice[max(start - _NEAR, 0) : end + _NEAR].max() < _NO_VOICE:
            continue
        doubts = {
            "unaligned": unaligned[index],
            "repetition": repeated[index] and not (countable and decoded.finished),
        }
        flags = tuple(flag for flag, applies in doubts.items() if applies)
        result.words.append(Word(start / 100, end / 100, draft.text, round(draft.confidence, 3), flags))
        result.places.append(draft.place)
        result.doubtful.append(uncounted or unaligned[index] or index >= count)
    return result


def _drafts(decoded: Decoded, language: str, vocabulary: Vocabulary, length: int) -> Iterator[UntimedWord]:
    first = 0
    for text, count in vocabulary.words(decoded.tokens, language):
        spoken = [i for i in range(first, first + count) if vocabulary.is_spoken(decoded.tokens[i])]
        first += count
        if spoken and has_letters(text):
            attention = np.array([decoded.attention[i] for i in spoken]).repeat(2, 1)[:, :length] / 2
            # Of the whole word. A mean over tokens would flatter the scripts that take many tokens a word.
            confidence = math.exp(sum(decoded.log_probabilities[i] for i in spoken))
            yield UntimedWord(text, confidence, attention, slice(spoken[0], spoken[-1] + 1))


def _echoes(drafts: list[UntimedWord]) -> list[bool]:
    """Marks loops. A word that is really said again is heard somewhere else the second time."""
    earlier: dict[str, list[Floats]] = {}
    echoes = []
    for draft in drafts:
        where = draft.attention.sum(0)
        where /= np.sqrt(np.square(where).sum()) + 1e-9
        same_word = earlier.setdefault(_bare(draft.text), [])
        echoes.append(any(_same_sound(where, other) for other in same_word))
        same_word.append(where)
    return in_long_runs(echoes)


def _same_sound(one: Floats, other: Floats) -> bool:
    return bool((one * other).sum() > _SAME_SOUND and abs(one.argmax() - other.argmax()) < _NEAR)


def _repeated(texts: Sequence[str], kept: list[int]) -> NDArray[np.bool_]:
    """Marks those of the kept words whose phrase is written many times in a row, and not just as an echo."""
    marks, words = np.zeros(len(texts), bool), np.array(texts)
    for period in range(1, _LONGEST_PHRASE + 1):
        for start, end in runs(words[period:] == words[:-period]):
            heard = bisect_left(kept, end + period) - bisect_left(kept, start)
            if end - start >= period * (_MANY_REPEATS - 1) and heard > 2 * period:
                marks[start : end + period] = True
    return marks[kept]


def _bare(text: str) -> str:
    return "".join(filter(has_letters, text.casefold()))


def _support(draft: UntimedWord, span: Frames) -> float:
    return float(draft.attention[:, max(span[0] - _NEAR, 0) : span[1] + _NEAR].sum(1).mean())


def _up_to_a_pause(spans: Sequence[Frames]) -> int:
    """How many words to keep of a transcript that broke off. Whisper does best on a whole sentence."""
    recent = [count for count in range(1, len(spans)) if spans[-1][1] - spans[count][0] <= _LOOK_BACK]
    pause, count = max(((spans[count][0] - spans[count - 1][1], count) for count in recent), default=(0, 0))
    return count if pause >= _PAUSE else len(spans)


def _on_one_side(frames: NDArray[np.int64], soundtrack: Soundtrack) -> Frames:
    """A word that straddles a seam of the window keeps the side with more voice, not the silence between."""
    parts = np.split(frames, np.flatnonzero(np.diff(frames) > 1) + 1)
    best = max(parts, key=lambda part: float(soundtrack.voice[part].sum()))
    return int(best[0]), int(best[-1]) + 1


def calibrate(words: Sequence[Word], language: str) -> list[Word]:
    """Turns the decoder's probability of each of a window's words into the probability that it is right.

    The decoder's is too low for a word with several spellings, and too high for a fluent word that does not
    exist.
    """
    if not words:
        return []
    own = np.array([word.confidence or 0 for word in words]).clip(0.005, 0.999)
    around = np.convolve(np.pad(own, 2, "edge"), _NEIGHBOURS, "valid")
    unknown = np.array([language == "hi" and _is_no_hindi_word(word.text) for word in words])
    odds = (
        _OWN_WEIGHT * np.log(own / (1 - own)) + _NEIGHBOURS_WEIGHT * around + _NO_SUCH_WORD_WEIGHT * unknown
    )
    confidences = 1 / (1 + np.exp(-odds - _INTERCEPT))
    unlikely = (confidences < _GIBBERISH).tolist()
    gibberish = unlikely if all(unlikely) else in_long_runs(unlikely)
    calibrated = []
    for word, confidence, garbled in zip(words, confidences.tolist(), gibberish, strict=True):
        doubts = {"gibberish": garbled, "low_confidence": confidence < _LOW_CONFIDENCE}
        flags = tuple(flag for flag, applies in doubts.items() if applies)
        calibrated.append(replace(word, confidence=round(confidence, 3), flags=word.flags + flags))
    return calibrated


def _is_no_hindi_word(text: str) -> bool:
    return any(word not in hindi_words() for word in WORD.findall(normalize(text)))
