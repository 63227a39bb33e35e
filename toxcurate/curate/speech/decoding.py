"""Decoding that follows the sound, and looks ahead where it is in doubt.

Left alone, Whisper jumps over whole sentences or stops early, above all in scripts that cost many tokens.
Its alignment heads show where in the window it is listening, so each step dims the speech that lies further
ahead, and ending is discouraged while speech remains. Writing on without moving on is a loop.

It is a beam search whose beam is nearly always one row wide: a rival token gets a row only where the choice
is close, and keeps it for a few steps.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from toxcurate.curate.speech.runtime import Encoding, Floats, Runtime
from toxcurate.curate.speech.vocabulary import Vocabulary

POSITIONS = 1500  # of the encoder, two frames each

# Distances count only the positions that hold a voice. Penalties are taken off attention scores or logits.
_NEAR, _FAR = 50, 125
_AHEAD_PENALTY = 2.5  # much more hides where idle heads park their attention, and garbles the text
_UNHEARD = 40
_END_PENALTY = 6.0
_JUMP_COST = 0.02  # for each position, against the log of the attention
_STALL_TOKENS, _STALL_POSITIONS = 32, 15  # so many tokens for so little sound are a loop
_BEAM_WIDTH = 3
_BEAM_MARGIN = 1.2  # in log probability: a row that falls further behind the best is dropped
_LOOKAHEAD = 6  # tokens, after which a choice is final


@dataclass(frozen=True)
class Request:
    encoding: Encoding
    voiced: Floats  # for each position that the window fills, 1 where there is a voice
    language: str


@dataclass(frozen=True)
class Decoded:
    tokens: list[int] = field(default_factory=list)
    log_probabilities: list[float] = field(default_factory=list)
    attention: list[Floats] = field(default_factory=list)  # for each token, over the window's positions
    finished: bool = False  # false after a loop, or at the token limit


@dataclass(frozen=True)
class _Hypothesis:
    decoded: Decoded
    score: float = 0
    row: int | None = None  # in the batch; None once it has stopped


class Decoding:
    def __init__(
        self, runtime: Runtime, vocabulary: Vocabulary, max_tokens: int, prompt: Sequence[int] = ()
    ) -> None:
        self._runtime = runtime
        self._vocabulary = vocabulary
        self._max_tokens = max_tokens
        self._own_prompt = list(prompt)

    def detect(self, encodings: Sequence[Encoding]) -> list[dict[str, float]]:
        """How likely each language is in each window."""
        languages = self._vocabulary.languages
        if not self._vocabulary.multilingual:
            return [{"en": 1.0}] * len(encodings)
        starts = [self._vocabulary.start] * len(encodings)
        logits, _ = self._runtime.start(encodings).step(starts, _nothing_hidden(len(encodings)))
        probabilities = np.exp([_log_softmax(row) for row in logits[:, list(languages.values())]])
        return [dict(zip(languages, row, strict=True)) for row in probabilities.tolist()]

    def decode(self, requests: Sequence[Request]) -> list[Decoded]:
        decoder = self._runtime.start([request.encoding for request in requests])
        follower = _Follower([request.voiced for request in requests])
        *prompt, tokens = zip(*(self._prompt(request.language) for request in requests), strict=True)
        for column in prompt:
            decoder.step(column, follower.hidden())

        beams = [[_Hypothesis(Decoded(), 0, row)] for row, request in enumerate(requests)]
        for _ in range(self._max_tokens - len(prompt)):
            logits, heads = decoder.step(tokens, follower.hidden())
            attention = heads.mean(1)
            follower.advance(attention)
            may_end, stalled = follower.unheard() < _UNHEARD, follower.stalled()
            rows: list[int] = []
            for request, beam in zip(requests, beams, strict=True):
                bias = self._vocabulary.bias(request.language)
                grown = [hypothesis for hypothesis in beam if hypothesis.row is None]
                for hypothesis in beam:
                    if (row := hypothesis.row) is not None:
                        grown += self._extend(hypothesis, logits[row], bias, attention[row], may_end[row])
                beam.clear()
                for hypothesis in _pruned(grown):
                    if hypothesis.row is None or stalled[hypothesis.row]:
                        beam.append(replace(hypothesis, row=None))
                    else:
                        beam.append(replace(hypothesis, row=len(rows)))
                        rows.append(hypothesis.row)
            if not rows:
                break
            if rows != list(range(len(tokens))):
                decoder.keep(rows)
                follower.keep(rows)
            tokens = tuple(h.decoded.tokens[-1] for beam in beams for h in beam if h.row is not None)
        return [beam[0].decoded for beam in beams]

    def score(self, requests: Sequence[Request], texts: Sequence[tuple[int, Sequence[int]]]) -> list[float]:
        """The log probability of each text, which is a request's index and tokens.

        Texts share a row of the batch for as long as they start alike, so variants of one text cost little.
        """
        needed = list(dict.fromkeys(index for index, _ in texts))
        decoder = self._runtime.start([requests[index].encoding for index in needed])
        prompts = [self._prompt(request.language) for request in requests]
        sequences = [[*prompts[index], *tokens][: self._max_tokens] for index, tokens in texts]
        row_of = {text: needed.index(index) for text, (index, _) in enumerate(texts)}
        totals, count = [0.0] * len(texts), len(needed)
        for place in range(max(map(len, sequences)) - 1):
            going = {text: row for text, row in row_of.items() if place + 1 < len(sequences[text])}
            branches = list(dict.fromkeys((row, sequences[text][place]) for text, row in going.items()))
            row_of = {text: branches.index((row, sequences[text][place])) for text, row in going.items()}
            rows, tokens = zip(*branches, strict=True)
            if rows != tuple(range(count)):
                decoder.keep(rows)
            count = len(rows)
            logits, _ = decoder.step(tokens, _nothing_hidden(count))
            if place + 1 >= len(prompts[0]):
                scores = [_log_softmax(row[: self._vocabulary.end + 1]) for row in logits]
                for text, row in row_of.items():
                    totals[text] += float(scores[row][sequences[text][place + 1]])
        return totals

    def _prompt(self, language: str) -> list[int]:
        return [self._vocabulary.start, *(self._own_prompt or self._vocabulary.prompt(language))]

    def _extend(
        self, hypothesis: _Hypothesis, logits: Floats, bias: Floats, attention: Floats, may_end: bool
    ) -> list[_Hypothesis]:
        """The hypothesis with its best next token, and with each close rival of that token."""
        end, decoded = self._vocabulary.end, hypothesis.decoded
        # Of all that the model wanted to write, so that a token which was forced on it counts as unlikely.
        wanted = _log_softmax(logits[: end + 1])
        scores = wanted + bias
        if not may_end:
            scores[end] -= _END_PENALTY
        close = np.flatnonzero(scores >= scores.max() - _BEAM_MARGIN)
        grown: list[_Hypothesis] = []
        for token in close[np.argsort(-scores[close], kind="stable")][:_BEAM_WIDTH].tolist():
            score = hypothesis.score + float(scores[token])
            if token == end:
                # Ending adds no more unlikely tokens, so as a rival it would always win.
                if not grown:
                    return [_Hypothesis(replace(decoded, finished=True), score)]
            else:
                longer = Decoded(
                    [*decoded.tokens, token],
                    [*decoded.log_probabilities, float(wanted[token])],
                    [*decoded.attention, attention],
                )
                grown.append(_Hypothesis(longer, score, hypothesis.row))
        return grown


def _pruned(hypotheses: list[_Hypothesis]) -> list[_Hypothesis]:
    """The best, then those that are close behind it and parted from it lately."""
    best, *others = sorted(hypotheses, key=lambda hypothesis: -hypothesis.score)
    if best.row is None:
        return [best]
    settled = best.decoded.tokens[:-_LOOKAHEAD]
    rivals = [
        other
        for other in others
        if other.score >= best.score - _BEAM_MARGIN and other.decoded.tokens[: len(settled)] == settled
    ]
    return [best, *rivals][:_BEAM_WIDTH]


def _log_softmax(logits: Floats) -> Floats:
    shifted = logits - logits.max()
    return np.asarray(shifted - np.log(np.exp(shifted).sum()))


def _nothing_hidden(rows: int) -> Floats:
    return np.zeros((rows, POSITIONS), np.float32)


class _Follower:
    """Where each row has got to: the end of the best path through its attention that never goes back."""

    def __init__(self, voiced: Sequence[Floats]) -> None:
        self._inside = np.arange(POSITIONS) < np.array([len(row) for row in voiced])[:, None]
        self._distance = np.stack([np.pad(row, (0, POSITIONS - len(row))).cumsum() for row in voiced])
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
        slow = self._trail[:, -1] - self._trail[:, 0] < _STALL_POSITIONS
        return list(slow & (self._steps >= _STALL_TOKENS))

    def keep(self, rows: list[int]) -> None:
        self._inside, self._distance = self._inside[rows], self._distance[rows]
        self._scores, self._trail = self._scores[rows], self._trail[rows]
