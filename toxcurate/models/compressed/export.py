"""A trained `wav2vec2` as an ONNX graph: from the samples of one clip to each task's logits.

The graph is written from the weights, not traced. That turns the front end's convolutions into matrix
products, which ONNX Runtime multiplies in 8 bits about three times as fast as in floats.

A few of wav2vec 2.0's channels are many times the size of the rest, which then get too few of a frame's
256 levels. So each is measured on real clips and scaled down, and its weights up, which changes no product.
The idea is SmoothQuant's (Xiao et al., 2023).
"""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from onnx import TensorProto
from torch import nn

from toxcurate.errors import CurateError
from toxcurate.files import atomic_path
from toxcurate.models.compressed.graph import Float32Array, Graph, prune
from toxcurate.models.speech.wav2vec2 import Wav2Vec2
from toxcurate.models.speech.waveforms import VARIANCE_FLOOR, read_pieces
from toxcurate.schemas.tasks import Task

_LARGEST_FILE = 2**31 - 2**20  # protobuf's limit, less room for the nodes
_SMALLEST_SHARE = 0.05  # of the mean size: a channel that was idle in these clips may not always be
Channels = tuple[Float32Array, Float32Array]  # the mean and the deviation of each of a layer's inputs


def export_onnx(
    network: Any, tasks: Sequence[Task], path: Path, clips: Sequence[str], bits: int = 32, sparsity: float = 0
) -> None:
    """`bits` is 32, 8 or 4. `sparsity` is the share of the transformer layers' weights to zero.

    Under 32 bits, `clips` show how large each channel's values are.
    """
    config = network.config
    if {config.hidden_act, config.feat_extract_activation} != {"gelu"}:
        raise CurateError(
            f"Cannot export {network.settings.encoder}: only encoders that use GELU are written."
        )
    if sum(parameter.numel() for parameter in network.parameters()) * bits // 8 > _LARGEST_FILE:
        raise CurateError(f"At {bits} bits this model exceeds ONNX's 2 GB. Use fewer bits or fewer layers.")
    channels = _measure_channels(network, clips) if bits < 32 else {}
    with atomic_path(path) as partial:
        partial.write_bytes(_GraphWriter(network, channels, bits, sparsity).write(tasks).SerializeToString())


def _measure_channels(network: Wav2Vec2, clips: Sequence[str]) -> dict[Any, Channels]:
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
        found[layer] = means.mean(0), np.sqrt(variances.mean(0) + means.var(0))
    return found


def _balancing_gains(sizes: Float32Array, weights: Float32Array) -> NDArray[np.float16]:
    """What to multiply each input channel by. `weights` is (..., channels, outputs)."""
    weight_sizes = np.sqrt(np.square(weights).mean(-1).reshape(-1, len(sizes)).mean(0))
    own, theirs = ((side / max(side.mean(), 1e-12)).clip(_SMALLEST_SHARE) for side in (sizes, weight_sizes))
    return np.asarray(np.sqrt(theirs / own), np.float16)


def _values(parameter: Any) -> Float32Array:
    return np.asarray(parameter.detach().cpu())


class _GraphWriter:
    def __init__(self, network: Wav2Vec2, channels: dict[Any, Channels], bits: int, sparsity: float) -> None:
        self.network, self.channels, self.bits, self.sparsity = network, channels, bits, sparsity
        self.front_bits = max(bits, 8)  # its errors pass through every layer, and it has few weights
        self.graph, self.norm_first = Graph(), network.config.do_stable_layer_norm

    def write(self, tasks: Sequence[Task]) -> Any:
        add, network = self.graph, self.network
        encoder, projection = network.encoder.encoder, network.encoder.feature_projection
        sound = add.input("sound", ["samples"])
        features = self._norm(self._front_end(sound), projection.layer_norm)  # (frames, channels)
        states = self._dense(features, projection.projection, self.front_bits)  # (frames, width)
        states = add("Add", states, self._positions(states, encoder.pos_conv_embed.conv))
        states = states if self.norm_first else self._norm(states, encoder.layer_norm)
        for layer in network.layers[: network.pooled_layer]:
            states = self._layer(states, layer)
        states = self._norm(states, encoder.layer_norm) if self.norm_first else states
        pooled = add("ReduceMean", states, [0])  # (1, width)
        for task in tasks:
            head = network.heads[[own.name for own in network.tasks].index(task.name)]
            add.output(f"logits.{task.name}", self._dense(pooled, head, 32), [1, len(task.classes)])
        return add.model

    def _front_end(self, sound: str) -> str:
        add = self.graph
        centred = add("Sub", sound, add("ReduceMean", sound))
        spread = add("Sqrt", add("Add", add("ReduceMean", add("Mul", centred, centred)), VARIANCE_FLOOR))
        frames = add("Unsqueeze", add("Div", centred, spread), [1])  # (samples, 1)
        for number, layer in enumerate(self.network.encoder.feature_extractor.conv_layers):
            conv, norm = layer.conv, getattr(layer, "layer_norm", None)
            weights = _values(conv.weight).transpose(2, 1, 0)  # (kernel, inputs, outputs)
            bits = self.front_bits if number else 32
            if bits < 32:
                # Not centred, which would make a quiet frame as large as a loud one.
                gains = _balancing_gains(np.hypot(*self.channels[conv]), weights)
                frames, weights = add("Mul", frames, add.halves(gains)), weights / gains[:, None]
            patches, weights = self._patches(frames, conv), weights.reshape(-1, conv.out_channels)
            if norm and self.network.config.feat_extract_norm == "group":
                frames = self._normalised_over_time(patches, weights, norm)
            else:
                frames = add.linear(patches, weights, None if conv.bias is None else _values(conv.bias), bits)
                frames = self._norm(frames, norm) if norm else frames
            frames = add("Gelu", frames)
        return frames

    def _patches(self, frames: str, conv: Any) -> str:
        """(frames, channels) to (steps, kernel * channels): what the convolution sees at each step."""
        add, (kernel,), (stride,) = self.graph, conv.kernel_size, conv.stride
        count = add("Gather", add("Shape", frames), 0)
        starts = add("Unsqueeze", add("Range", 0, add("Sub", count, kernel - 1), stride), [1])
        return add("Flatten", add("Gather", frames, add("Add", starts, np.arange(kernel))))

    def _normalised_over_time(self, patches: str, weights: Float32Array, norm: Any) -> str:
        """Each channel's variance follows from the patches' small covariance, so the weights take the scale.

        That saves three passes over the largest tensor in the model.
        """
        add = self.graph
        centred = add("Sub", patches, add("ReduceMean", patches, [0]))  # (steps, kernel)
        # In doubles: a filter that hears little of the clip would lose its variance to rounding.
        exact, exact_weights = add("Cast", centred, to=TensorProto.DOUBLE), weights.astype(np.float64)
        moments = add("MatMul", add("Transpose", exact), exact)  # (kernel, kernel)
        squares = add("ReduceSum", add("Mul", add("MatMul", moments, exact_weights), exact_weights), [0])
        steps = add("Cast", add("Gather", add("Shape", patches), 0), to=TensorProto.FLOAT)
        spread = add(
            "Sqrt", add("Add", add("Div", add("Cast", squares, to=TensorProto.FLOAT), steps), norm.eps)
        )
        return add("Gemm", centred, add("Div", weights * _values(norm.weight), spread), _values(norm.bias))

    def _positions(self, states: str, conv: Any) -> str:
        add, (kernel,) = self.graph, conv.kernel_size
        weights = _values(conv.weight)  # reading it folds its weight norm
        stored = add.weights(weights.reshape(len(weights), -1).T, self.bits)
        filters = add("Reshape", add("Transpose", stored), list(weights.shape))
        channels = add("Unsqueeze", add("Transpose", states), [0])  # (1, width, frames)
        pads = [kernel // 2, (kernel - 1) // 2]
        mixed = add("Conv", channels, filters, _values(conv.bias), group=conv.groups, pads=pads)
        return add("Gelu", add("Transpose", add("Squeeze", mixed, [0])))

    def _layer(self, states: str, layer: Any) -> str:
        for part, norm in ((self._attention, layer.layer_norm), (self._feed_forward, layer.final_layer_norm)):
            if self.norm_first:
                states = self.graph("Add", states, part(self._norm(states, norm), layer))
            else:
                states = self._norm(self.graph("Add", states, part(states, layer)), norm)
        return states

    def _attention(self, states: str, layer: Any) -> str:
        add, attention = self.graph, layer.attention
        parts = (attention.q_proj, attention.k_proj, attention.v_proj)
        # As one layer, so that their common input is rounded once.
        weights, bias = (
            np.concatenate([_values(getattr(p, name)) for p in parts]) for name in ("weight", "bias")
        )
        joint = self._affine(states, prune(weights.T, self.sparsity), bias, attention.q_proj, self.bits)
        joint = add("Unsqueeze", joint, [0])  # (1, frames, 3 * width)
        width = attention.embed_dim
        thirds = (add("Slice", joint, [start], [start + width], [2]) for start in range(0, 3 * width, width))
        mixed = add("MultiHeadAttention", *thirds, num_heads=attention.num_heads)
        return self._prunable(add("Squeeze", mixed, [0]), attention.out_proj)

    def _feed_forward(self, states: str, layer: Any) -> str:
        wide = self.graph("Gelu", self._prunable(states, layer.feed_forward.intermediate_dense))
        return self._prunable(wide, layer.feed_forward.output_dense)

    def _prunable(self, rows: str, layer: Any) -> str:
        return self._dense(rows, layer, self.bits, self.sparsity)

    def _dense(self, rows: str, layer: Any, bits: int, sparsity: float = 0) -> str:
        return self._affine(rows, prune(_values(layer.weight).T, sparsity), _values(layer.bias), layer, bits)

    def _affine(self, rows: str, weights: Float32Array, bias: Float32Array, layer: Any, bits: int) -> str:
        add = self.graph
        if bits < 32:
            # The inputs' mean goes into the bias unrounded, and the few bits are spent on what varies.
            centre, deviation = self.channels[layer]
            mean, gains = centre.astype(np.float16), _balancing_gains(deviation, weights)
            rows = add("Mul", add("Sub", rows, add.halves(mean)), add.halves(gains))
            weights, bias = weights / gains[:, None], bias + mean @ weights
        return add.linear(rows, weights, bias, bits)

    def _norm(self, rows: str, norm: Any) -> str:
        return self.graph(
            "LayerNormalization", rows, _values(norm.weight), _values(norm.bias), epsilon=norm.eps
        )
