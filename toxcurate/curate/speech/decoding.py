"""Decoding that follows the sound, and looks ahead where it is in doubt.

Left alone, Whisper jumps over whole sentences or stops early, above all in scripts that cost many tokens.
Its alignment heads show where in the window it is listening, so each step dims the speech that lies further
ahead, and ending is discouraged while speech remains. Writing on without moving on is a loop.

It is a beam search whose beam is nearly always one row wide: a rival token gets a row only where the choice
is close, and keeps it for a few steps. Logits and attention stay on the runtime's device, and each step
fetches only its few best tokens.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import inf

import numpy as np

from toxcurate.curate.speech.runtime import (
    POSITIONS,
    Array,
    Arrays,
    Encoding,
    Floats,
    Runtime,
    require_finite,
)
from toxcurate.curate.speech.vocabulary import Vocabulary

# Distances count only the positions that hold a voice.
_NEAR, _FAR = 50, 125
# Taken off attention scores. Much more hides where idle heads park their attention, and garbles the text.
_AHEAD_PENALTY = 2.5
_JUMP_COST = 0.02  # for each position, against the log of the attention
_STALL_TOKENS, _STALL_POSITIONS = 32, 15  # so many tokens for so little sound are a loop

_UNHEARD = 40  # positions that hold a voice; with so many left, ending is penalised
_END_PENALTY = 6.0
_BEAM_WIDTH = 3
_BEAM_MARGIN = 1.2  # in log probability: a row that falls further behind the best is dropped
_LOOKAHEAD = 6  # tokens, after which a choice is final

_Choices = list[tuple[int, float]]  # a row's best next tokens, each with its score


@dataclass(frozen=True)
class Request:
    encoding: Encoding
    voiced: Floats  # for each position that the window fills, 1 where there is a voice
    language: str


@dataclass(frozen=True)
class Decoded:
    tokens: list[int]
    log_probabilities: list[float]
    attention: Floats  # for each token, over the window's positions
    finished: bool  # false after a loop, or at the token limit


@dataclass(frozen=True)
class _Hypothesis:
    row: int | None  # in the batch; None once it has stopped
    score: float = 0
    tokens: list[int] = field(default_factory=list)
    log_probabilities: list[float] = field(default_factory=list)
    rows: list[int] = field(default_factory=list)  # the one that gave each token
    finished: bool = False


class _Follower:
    """Where in its window each row of a batch is listening, judged by the alignment heads.

    A row has reached the end of the best path through its attention that never goes back.
    """

    def __init__(self, voiced: Sequence[Floats], arrays: Arrays) -> None:
        self._arrays, self._steps = arrays, 0
        inside = np.arange(POSITIONS) < np.array([len(row) for row in voiced])[:, None]
        distance = np.stack([np.pad(row, (0, POSITIONS - len(row))).cumsum() for row in voiced])
        trail = np.zeros((len(voiced), _STALL_TOKENS), np.float32)  # the latest distances, newest last
        self._inside, self._distance, self._trail = map(arrays.to_device, (inside, distance, trail))
        self._scores = -_JUMP_COST * self._distance

    def hidden(self) -> Array:
        """What to add to the attention scores, to dim the speech that lies further ahead."""
        ahead = (self._distance - self._trail[:, -1:] - _NEAR) / (_FAR - _NEAR)
        return -_AHEAD_PENALTY * ahead.clip(0, 1) * self._inside

    def advance(self, attention: Array) -> None:
        library, toll = self._arrays.library, _JUMP_COST * self._distance
        best_so_far = self._arrays.running_max(self._scores + toll) - toll
        self._scores = best_so_far + library.log(attention * self._inside + 1e-3)
        reached = self._distance[library.arange(len(toll), device=toll.device), self._scores.argmax(1)]
        self._trail = library.concatenate([self._trail[:, 1:], reached[:, None]], 1)
        self._steps += 1

    def unheard(self) -> Array:
        return self._distance[:, -1] - self._trail[:, -1]

    def stalled(self) -> Array:
        return (self._trail[:, -1] - self._trail[:, 0] < _STALL_POSITIONS) & (self._steps >= _STALL_TOKENS)

    def keep(self, rows: Array) -> None:
        self._inside, self._distance = self._inside[rows], self._distance[rows]
        self._scores, self._trail = self._scores[rows], self._trail[rows]


class Decoding:
    def __init__(self, runtime: Runtime, vocabulary: Vocabulary, max_tokens: int) -> None:
        self._runtime, self._arrays = runtime, runtime.arrays
        self._vocabulary = vocabulary
        self._max_tokens = max_tokens

    def detect(self, encodings: Sequence[Encoding]) -> list[dict[str, float]]:
        """How likely each language is in each window."""
        languages, count = self._vocabulary.languages, len(encodings)
        if not self._vocabulary.multilingual:
            return [{"en": 1.0}] * count
        logits, _ = self._runtime.start(encodings).step([self._vocabulary.start] * count, self._zeros(count))
        wanted = self._arrays.to_host(self._log_softmax(logits[:, list(languages.values())]))
        probabilities = np.exp(require_finite(wanted, self._runtime))
        return [dict(zip(languages, row, strict=True)) for row in probabilities.tolist()]

    def decode(self, requests: Sequence[Request]) -> list[Decoded]:
        to_device, vocabulary = self._arrays.to_device, self._vocabulary
        decoder = self._runtime.start([request.encoding for request in requests])
        follower = _Follower([request.voiced for request in requests], self._arrays)
        biases = to_device(np.stack([vocabulary.bias(request.language) for request in requests]))
        *prompt, tokens = zip(*(vocabulary.prompt(request.language) for request in requests), strict=True)
        for column in prompt:
            decoder.step(column, follower.hidden())

        beams, attention = [[_Hypothesis(row)] for row in range(len(requests))], []
        for _ in range(self._max_tokens - len(prompt)):
            logits, heads = decoder.step(tokens, follower.hidden())
            attention.append(heads.mean(1))
            follower.advance(attention[-1])
            choices, stalled = self._choices(logits, biases, follower)
            beams = [_pruned([new for old in beam for new in self._extend(old, choices)]) for beam in beams]
            rows, tokens = _give_rows(beams, stalled)
            if not rows:
                break
            if rows != list(range(len(choices))):
                decoder.keep(rows)
                follower.keep(kept := to_device(np.array(rows)))
                biases = biases[kept]
        return self._decoded([beam[0] for beam in beams], attention)

    def score(self, requests: Sequence[Request], texts: Sequence[tuple[int, Sequence[int]]]) -> list[float]:
        """The log probability of each text, which is a request's index and tokens.

        Texts share a row of the batch for as long as they start alike, so variants of one text cost little.
        """
        needed = list(dict.fromkeys(index for index, _ in texts))
        decoder = self._runtime.start([requests[index].encoding for index in needed])
        prompts = [self._vocabulary.prompt(request.language) for request in requests]
        sequences = [[*prompts[index], *tokens][: self._max_tokens] for index, tokens in texts]
        row_of = {text: needed.index(index) for text, (index, _) in enumerate(texts)}
        totals, count = np.zeros(len(texts)), len(needed)
        for place in range(max(map(len, sequences)) - 1):
            going = {text: row for text, row in row_of.items() if place + 1 < len(sequences[text])}
            branches = list(dict.fromkeys((row, sequences[text][place]) for text, row in going.items()))
            row_of = {text: branches.index((row, sequences[text][place])) for text, row in going.items()}
            rows, tokens = zip(*branches, strict=True)
            if rows != tuple(range(count)):
                decoder.keep(rows)
            count = len(rows)
            logits, _ = decoder.step(tokens, self._zeros(count))
            if place + 1 >= len(prompts[0]):
                scores = self._log_softmax(logits[:, : self._vocabulary.end + 1])
                following = [sequences[text][place + 1] for text in row_of]
                totals[list(row_of)] += self._arrays.to_host(scores[list(row_of.values()), following])
        return list(totals.tolist())

    def _choices(
        self, logits: Array, biases: Array, follower: _Follower
    ) -> tuple[list[_Choices], list[bool]]:
        """For each row, its best next token with the close rivals of that, and whether it is in a loop."""
        end, every_row = self._vocabulary.end, self._arrays.library.arange(len(logits), device=logits.device)
        # Of all that the model wanted to write, so that a token which was forced on it counts as unlikely.
        scores = self._log_softmax(logits[:, : end + 1]) + biases
        scores[:, end] -= _END_PENALTY * (follower.unheard() >= _UNHEARD)
        columns = [follower.stalled()]
        for _ in range(_BEAM_WIDTH):
            columns += [best := scores.argmax(1), scores[every_row, best]]
            scores[every_row, best] = -inf
        fetched = self._arrays.to_host(self._arrays.library.stack(columns, 1))
        require_finite(fetched[:, 2], self._runtime)
        choices = [
            [(int(token), score) for token, score in ranked if score >= ranked[0][1] - _BEAM_MARGIN]
            for ranked in fetched[:, 1:].reshape(-1, _BEAM_WIDTH, 2).tolist()
        ]
        return choices, list(fetched[:, 0] > 0)

    def _extend(self, old: _Hypothesis, choices: Sequence[_Choices]) -> list[_Hypothesis]:
        if old.row is None:
            return [old]
        best, best_score = choices[old.row][0]
        # Ending adds no more unlikely tokens, so as a rival it would always win.
        if best == self._vocabulary.end:
            return [replace(old, row=None, score=old.score + best_score, finished=True)]
        rows = [*old.rows, old.row]
        return [
            _Hypothesis(
                old.row, old.score + score, [*old.tokens, token], [*old.log_probabilities, score], rows
            )
            for token, score in choices[old.row]
            if token != self._vocabulary.end
        ]

    def _decoded(self, winners: Sequence[_Hypothesis], attention: Sequence[Array]) -> list[Decoded]:
        """Fetches, of every step's attention, the rows that gave the winners' tokens."""
        firsts = np.cumsum([0, *map(len, attention)])
        places = np.concatenate([firsts[: len(h.rows)] + np.array(h.rows, int) for h in winners])
        fetched = self._arrays.library.concatenate(attention)[self._arrays.to_device(places)]
        parts = np.split(self._arrays.to_host(fetched), np.cumsum([len(h.rows) for h in winners]))
        return [
            Decoded(h.tokens, h.log_probabilities, part, h.finished)
            for h, part in zip(winners, parts, strict=False)
        ]

    def _log_softmax(self, logits: Array) -> Array:
        library = self._arrays.library
        shifted = logits - library.amax(logits, 1)[:, None]
        return shifted - library.log(library.exp(shifted).sum(1))[:, None]

    def _zeros(self, rows: int) -> Array:
        return self._arrays.to_device(np.zeros((rows, POSITIONS), np.float32))


def _pruned(hypotheses: list[_Hypothesis]) -> list[_Hypothesis]:
    """The best, then those that are close behind it and parted from it lately."""
    best, *others = sorted(hypotheses, key=lambda hypothesis: -hypothesis.score)
    if best.row is None:
        return [best]
    settled = best.tokens[:-_LOOKAHEAD]
    rivals = [
        other
        for other in others
        if other.score >= best.score - _BEAM_MARGIN and other.tokens[: len(settled)] == settled
    ]
    return [best, *rivals][:_BEAM_WIDTH]


def _give_rows(beams: list[list[_Hypothesis]], stalled: Sequence[bool]) -> tuple[list[int], tuple[int, ...]]:
    """Numbers the hypotheses that go on, and returns the former row and the newest token of each.

    Rivals come last, so that as they come and go, most rows keep their window.
    """
    rows: list[int] = []
    tokens = []
    for rank in range(_BEAM_WIDTH):
        for beam in beams:
            if rank < len(beam) and (row := beam[rank].row) is not None:
                beam[rank] = replace(beam[rank], row=None if stalled[row] else len(rows))
                if not stalled[row]:
                    rows.append(row)
                    tokens.append(beam[rank].tokens[-1])
    return rows, tuple(tokens)
