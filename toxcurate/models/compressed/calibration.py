"""How large each layer's input channels are on real clips, and the gains that even them out for rounding.

A few of wav2vec 2.0's channels are many times the size of the rest, which then get too few of a frame's
256 levels. Scaling a channel down and its weights up changes no product. The idea is SmoothQuant's
(Xiao et al., 2023).
"""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from toxcurate.models.compressed.graph import Weights
from toxcurate.models.speech.wav2vec2 import Wav2Vec2
from toxcurate.models.speech.waveforms import read_pieces

_SMALLEST_SHARE = 0.05  # of the mean size: a channel that was idle in these clips may not always be


@dataclass(frozen=True)
class Channels:
    mean: Weights
    deviation: Weights

    @property
    def magnitude(self) -> Weights:
        return np.hypot(self.mean, self.deviation)


def measure_channels(network: Wav2Vec2, clips: Sequence[str]) -> dict[Any, Channels]:
    """The input of each linear and convolutional layer, up to the pooled one."""
    moments = defaultdict(list)

    def record(layer: Any, inputs: Any) -> None:
        frames = inputs[0][0].T if isinstance(layer, nn.Conv1d) else inputs[0][0]  # (frames, channels)
        moments[layer].append(torch.stack(torch.var_mean(frames, 0, correction=0)).cpu().numpy())

    with ExitStack() as hooks, torch.no_grad():
        for layer in network.encoder.modules():
            if isinstance(layer, nn.Linear | nn.Conv1d):
                hooks.enter_context(layer.register_forward_pre_hook(record))
        for clip in clips:
            states = network.frozen_part(torch.from_numpy(read_pieces(clip)[0]).to(network.device))
            for layer in network.layers[network.settings.frozen_layers : network.pooled_layer]:
                states = layer(states)
    found = {}
    for layer, by_clip in moments.items():
        variances, means = np.stack(by_clip, axis=1)  # each (clips, channels)
        found[layer] = Channels(means.mean(0), np.sqrt(variances.mean(0) + means.var(0)))
    return found


def balancing_gains(sizes: Weights, weights: Weights) -> NDArray[np.float16]:
    """What to multiply each input channel by. `weights` is (..., channels, outputs)."""
    weight_sizes = np.sqrt(np.square(weights).mean(-1).reshape(-1, len(sizes)).mean(0))
    own, theirs = ((side / max(side.mean(), 1e-12)).clip(_SMALLEST_SHARE) for side in (sizes, weight_sizes))
    gains: NDArray[np.float16] = np.sqrt(theirs / own).astype(np.float16)
    return gains
