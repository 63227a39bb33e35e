"""Greedy decoding that follows the sound.

Left alone, Whisper jumps over whole sentences or stops early, above all in scripts that cost many tokens.
Its alignment heads show where in the window it is listening, so each step dims the speech that lies further
ahead, and ending is discouraged while speech remains. Writing on without moving on is a loop.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from toxcurate.curate.speech.runtime import Encoding, Floats, Runtime
from toxcurate.curate.speech.vocabulary import Vocabulary

FRAMES = 1500  # of the encoder, two ticks each

# Distances count only the frames that hold a voice. Penalties are subtracted from attention scores or logits.
_NEAR, _FAR = 50, 125
_AHEAD_PENALTY = 2.5  # much more hides the frames where idle heads park their attention, and garbles the text
_UNHEARD = 40
_END_PENALTY = 6.0
_JUMP_COST = 0.02  # for each frame, against the log of the attention
_STALL_TOKENS, _STALL_FRAMES = 32, 15  # so many tokens for so little sound are a loop


@dataclass
class Request:
    encoding: Encoding
    voiced: Floats  # for each frame that the window fills, 1 where there is a voice
    choose_language: Callable[[dict[str, float]], str]  # given how likely each language is in this window


@dataclass
class Decoded:
    language: str
    tokens: list[int] = field(default_factory=list)
    chances: list[float] = field(default_factory=list)
    attention: list[Floats] = field(default_factory=list)  # for each token, over the window's frames
    finished: bool = False  # false after a loop, or at the token limit


class Decoding:
    def __init__(
        self, runtime: Runtime, vocabulary: Vocabulary, max_tokens: int, prompt: Sequence[int] = ()
    ) -> None:
        self._runtime, self._vocabulary, self._max_tokens, self._prompt = (
            runtime,
            vocabulary,
            max_tokens,
            prompt,
        )

    def detect(self, encodings: Sequence[Encoding]) -> list[dict[str, float]]:
        """How likely each language is in each window."""
        starts, nothing = (
            [self._vocabulary.start] * len(encodings),
            np.zeros((len(encodings), FRAMES), np.float32),
        )
        return self._languages(self._runtime.start(encodings).step(starts, nothing)[0])

    def decode(self, requests: Sequence[Request]) -> list[Decoded]:
        vocabulary = self._vocabulary
        decoder = self._runtime.start([request.encoding for request in requests])
        follower = _Follower([request.voiced for request in requests])
        logits, _ = decoder.step([vocabulary.start] * len(requests), np.zeros_like(follower.hidden()))
        results = [
            Decoded(r.choose_language(c)) for r, c in zip(requests, self._languages(logits), strict=True)
        ]
        *prompt, tokens = zip(*(self._prompt or vocabulary.prompt(r.language) for r in results), strict=True)
        for column in prompt:
            decoder.step(column, follower.hidden())

        active = results
        for _ in range(self._max_tokens - len(prompt) - 1):
            logits, heads = decoder.step(tokens, follower.hidden())
            attention = heads.mean(1)
            follower.advance(attention)
            unheard, stalled = follower.unheard(), follower.stalled()
            for row, result in enumerate(active):
                token, chance = self._pick(logits[row], result.language, may_end=unheard[row] < _UNHEARD)
                result.finished = token == vocabulary.end
                if not result.finished:
                    result.tokens.append(token)
                    result.chances.append(chance)
                    result.attention.append(attention[row].copy())
            rows = [row for row, result in enumerate(active) if not (result.finished or stalled[row])]
            if not rows:
                break
            if len(rows) < len(active):
                decoder.keep(rows)
                follower.keep(rows)
                active = [active[row] for row in rows]
            tokens = tuple(result.tokens[-1] for result in active)
        return results

    def _pick(self, logits: Floats, language: str, *, may_end: bool) -> tuple[int, float]:
        scores = logits + self._vocabulary.bias(language)
        if not may_end:
            scores[self._vocabulary.end] -= _END_PENALTY
        token = int(scores.argmax())
        # Of all that the model wanted to write, so that a token which was forced on it gets a low chance.
        wanted = logits[: self._vocabulary.end + 1]
        chances = np.exp(wanted - wanted.max())
        return token, float(chances[token] / chances.sum())

    def _languages(self, logits: Floats) -> list[dict[str, float]]:
        languages = self._vocabulary.languages
        if not self._vocabulary.multilingual:
            return [{"en": 1.0}] * len(logits)
        scores = logits[:, list(languages.values())]
        chances = np.exp(scores - scores.max(1, keepdims=True))
        return [dict(zip(languages, (row / row.sum()).tolist(), strict=True)) for row in chances]


class _Follower:
    """Where each row has got to: the end of the best path through its attention that never goes back."""

    def __init__(self, voiced: Sequence[Floats]) -> None:
        self._inside = np.arange(FRAMES) < np.array([len(row) for row in voiced])[:, None]
        self._distance = np.stack([np.pad(row, (0, FRAMES - len(row))).cumsum() for row in voiced])
        self._scores = -_JUMP_COST * self._distance
        self._trail = np.zeros((len(voiced), _STALL_TOKENS), np.float32)  # the latest positions, newest last
        self._steps = 0

    def hidden(self) -> Floats:
        ahead = (self._distance - self._trail[:, -1:] - _NEAR) / (_FAR - _NEAR)
        return np.asarray(-_AHEAD_PENALTY * ahead.clip(0, 1) * self._inside, np.float32)

    def advance(self, attention: Floats) -> None:
        toll = _JUMP_COST * self._distance
        self._scores = (
            np.maximum.accumulate(self._scores + toll, 1) - toll + np.log(attention * self._inside + 1e-3)
        )
        position = np.take_along_axis(self._distance, self._scores.argmax(1)[:, None], 1)
        self._trail = np.concatenate([self._trail[:, 1:], position], 1)
        self._steps += 1

    def unheard(self) -> Floats:
        return np.asarray(self._distance[:, -1] - self._trail[:, -1])

    def stalled(self) -> list[bool]:
        slow = self._trail[:, -1] - self._trail[:, 0] < _STALL_FRAMES
        return list(slow & (self._steps >= _STALL_TOKENS))

    def keep(self, rows: list[int]) -> None:
        self._inside, self._distance = self._inside[rows], self._distance[rows]
        self._scores, self._trail = self._scores[rows], self._trail[rows]
