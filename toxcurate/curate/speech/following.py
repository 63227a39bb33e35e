"""Where in its window each row of a batch is listening, from the attention of Whisper's alignment heads."""

from collections.abc import Sequence

import numpy as np

from toxcurate.curate.speech.runtime import Array, Arrays, Floats

POSITIONS = 1500  # of the encoder, two frames each

# Distances count only the positions that hold a voice.
_NEAR, _FAR = 50, 125
# Taken off attention scores. Much more hides where idle heads park their attention, and garbles the text.
_AHEAD_PENALTY = 2.5
_JUMP_COST = 0.02  # for each position, against the log of the attention
_STALL_TOKENS, _STALL_POSITIONS = 32, 15  # so many tokens for so little sound are a loop


class Follower:
    """A row has got to the end of the best path through its attention that never goes back."""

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
