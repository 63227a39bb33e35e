"""Whisper's encoder and decoder as OpenVINO graphs, built straight from a checkpoint's weights."""

from typing import Any

import numpy as np

from toxcurate.curate.speech.checkpoint import Checkpoint
from toxcurate.curate.speech.openvino_import import ops, ov
from toxcurate.curate.speech.openvino_layers import (
    Node,
    floats,
    int8_product,
    int8_weights,
    integers,
    join_heads,
    normalized,
    quantized,
    quantized_by_row,
    rotation,
    split_heads,
)
from toxcurate.curate.speech.runtime import Floats
from toxcurate.curate.speech.weights import Weights

_NORMALIZED_LIMIT = 4.2  # standard deviations: about where clipping and rounding cost the same in 8 bits
_FAINT_ATTENTION = 1 / 64  # of the peak


def build_encoder(checkpoint: Checkpoint, weights: Weights, top: int) -> Any:
    """Log-mel features to the rotated encoding: 8-bit values, and each channel's scale and mean.

    The residual stream stays rotated. The rotation and the layer norms' gains are folded into the weights.
    """
    config = checkpoint.config
    width, heads = config["d_model"], config["encoder_attention_heads"]
    turn = rotation(width)

    def after_norm(x: Node, norm: str, name: str) -> Node:
        matrix = weights(f"{name}.weight")
        bias = matrix @ weights(f"{norm}.bias") + (0 if name.endswith("k_proj") else weights(f"{name}.bias"))
        return int8_product(x, (matrix * weights(f"{norm}.weight")) @ turn, top) + floats(bias[None, None])

    def into_stream(x: Node, name: str) -> Node:
        x, peak = quantized_by_row(x)
        product = int8_product(x, turn.T @ weights(f"{name}.weight"), top) * peak
        return product + floats((weights(f"{name}.bias") @ turn)[None, None])

    x = features = ops.parameter([1, config["num_mel_bins"], 2 * config["max_source_positions"]], np.float32)
    for name, stride in (("encoder.conv1", 1), ("encoder.conv2", 2)):
        x = ops.convolution(x, floats(weights(f"{name}.weight")), [stride], [1], [1], [1])
        x = ops.gelu(x + floats(weights(f"{name}.bias")[None, :, None]), "erf")
    x = ops.transpose(x, integers([0, 2, 1])) + floats(weights("encoder.embed_positions.weight")[None])
    x = ops.matmul(x, floats(turn.T), False, True)

    for index in range(config["encoder_layers"]):
        layer = f"encoder.layers.{index}"
        y = quantized(normalized(x), _NORMALIZED_LIMIT)
        parts = [after_norm(y, f"{layer}.self_attn_layer_norm", f"{layer}.self_attn.{p}_proj") for p in "qkv"]
        attended = ops.scaled_dot_product_attention(*(split_heads(part, heads, width) for part in parts))
        x = x + into_stream(join_heads(attended, width), f"{layer}.self_attn.out_proj")
        y = quantized(normalized(x), _NORMALIZED_LIMIT)
        y = ops.gelu(after_norm(y, f"{layer}.final_layer_norm", f"{layer}.fc1"), "erf")
        x = x + into_stream(y, f"{layer}.fc2")

    last = turn.T @ (weights("encoder.layer_norm.weight")[:, None] * turn)
    x = ops.matmul(normalized(x), floats(last), False, True)
    mean = ops.reduce_mean(x, integers([1]), True)
    scale = ops.reduce_max(ops.abs(x - mean), integers([1]), True) * floats(1 / top) + floats(1e-9)
    values = ops.convert(ops.clamp(ops.round((x - mean) / scale), -top, top), "i8")
    return ov.Model([values, scale, mean + floats(weights("encoder.layer_norm.bias") @ turn)], [features])


def build_decoder(checkpoint: Checkpoint, weights: Weights) -> Any:
    """One token a row to its logits and the alignment heads' attention. Its state is the text so far."""
    return _DecoderGraph(checkpoint, weights).build()


class _DecoderGraph:
    def __init__(self, checkpoint: Checkpoint, weights: Weights) -> None:
        self.checkpoint, self.weights = checkpoint, weights
        self.width, self.heads = checkpoint.config["d_model"], checkpoint.config["decoder_attention_heads"]
        self.turn = rotation(self.width)
        positions = checkpoint.config["max_source_positions"]
        self.tokens = ops.parameter([-1, 1], np.int32, name="tokens")
        self.position = ops.parameter([1], np.int32, name="position")
        self.rows = ops.parameter([-1], np.int32, name="beam_idx")  # each row's place in the previous step
        self.values = ops.parameter([-1, positions, self.width], np.int8, name="values")
        self.scale = ops.parameter([-1, 1, self.width], np.float32, name="scale")
        self.mean = ops.parameter([-1, 1, self.width], np.float32, name="mean")
        self.hidden = ops.parameter([-1, 1, positions], np.float32, name="hidden")
        self.state: list[Node] = []

    def build(self) -> Any:
        embeddings = int8_weights(self.weights("decoder.embed_tokens.weight"))
        positions = floats(self.weights("decoder.embed_positions.weight"))
        x = ops.gather(embeddings, self.tokens, integers(0)) + ops.gather(
            positions, self.position, integers(0)
        )
        aligned = []
        for index in range(self.checkpoint.config["decoder_layers"]):
            layer = f"decoder.layers.{index}"
            x = x + self._attend_to_text(self._norm(x, f"{layer}.self_attn_layer_norm"), f"{layer}.self_attn")
            y = self._norm(x, f"{layer}.encoder_attn_layer_norm")
            y, attention = self._attend_to_sound(y, f"{layer}.encoder_attn")
            x = x + y
            y = ops.gelu(self._linear(self._norm(x, f"{layer}.final_layer_norm"), f"{layer}.fc1"), "erf")
            x = x + self._linear(y, f"{layer}.fc2")
            if chosen := [head for at, head in self.checkpoint.alignment_heads if at == index]:
                aligned.append(ops.gather(attention, integers(chosen), integers(1)))
        output = int8_weights(self.weights("proj_out.weight"))
        logits = ops.matmul(self._norm(x, "decoder.layer_norm"), output, False, True)
        inputs = [self.tokens, self.position, self.rows, self.values, self.scale, self.mean, self.hidden]
        return ov.Model([ops.result(logits), ops.result(ops.concat(aligned, 1))], self.state, inputs)

    def _norm(self, x: Node, name: str) -> Node:
        gain, bias = (floats(self.weights(f"{name}.{part}")[None, None]) for part in ("weight", "bias"))
        return normalized(x) * gain + bias

    def _linear(self, x: Node, name: str) -> Node:
        y = ops.matmul(x, int8_weights(self.weights(f"{name}.weight")), False, True)
        return y if name.endswith("k_proj") else y + floats(self.weights(f"{name}.bias")[None, None])

    def _attend_to_text(self, x: Node, name: str) -> Node:
        query, key, value = (
            split_heads(self._linear(x, f"{name}.{p}_proj"), self.heads, self.width) for p in "qkv"
        )
        keys, values = self._remember(key, f"{name}.key"), self._remember(value, f"{name}.value")
        attended = ops.scaled_dot_product_attention(query, keys, values)
        return self._linear(join_heads(attended, self.width), f"{name}.out_proj")

    def _remember(self, newest: Node, name: str) -> Node:
        """Appends to a cache, in the pattern that the CPU plugin fuses into its attention kernel."""
        size = self.width // self.heads
        info = ov.op.util.VariableInfo()
        info.data_shape, info.data_type = ov.PartialShape([-1, self.heads, -1, size]), ov.Type.f32
        info.variable_id = name
        variable = ov.op.util.Variable(info)
        batch = ops.gather(ops.shape_of(self.tokens), integers([0]), integers(0))
        empty = ops.broadcast(floats(0), ops.concat([batch, integers([self.heads, 0, size])], 0))
        whole = ops.concat([ops.gather(ops.read_value(empty, variable), self.rows, integers(0)), newest], 2)
        self.state.append(ops.assign(whole, variable))
        return whole

    def _attend_to_sound(self, x: Node, name: str) -> tuple[Node, Node]:
        """Cross-attention on the encoding itself, with no keys or values stored.

        Reading every layer's keys and values is what makes a step slow. Here the key matrix is applied to the
        query and the value matrix to the result, so all layers read the same megabyte or two of 8-bit values.
        """
        size = self.width // self.heads
        # The factor marks 8-bit data to the plugin, and 1 would be dropped.
        sound = ops.convert(self.values, "f32") * floats(0.5)
        scale = self.scale * floats(2)
        to_key, to_value = (self._by_head(f"{name}.{part}_proj.weight") for part in "kv")

        query = ops.reshape(self._linear(x, f"{name}.q_proj"), integers([-1, self.heads, size]), False)
        query = _per_head(query, to_key * size**-0.5) * scale  # [rows, heads, width]
        query, largest = quantized_by_row(query)
        attention = ops.softmax(ops.matmul(query, sound, False, True) * largest + self.hidden, 2)

        # Faint weights would round to zero, yet add up over 1,500 positions: they get 8 bits of their own.
        peak = ops.reduce_max(attention, integers([-1]), True)
        relative = attention * ops.power(peak, floats(-1))
        levels = ops.concat([relative - floats(_FAINT_ATTENTION), relative * floats(1 / _FAINT_ATTENTION)], 1)
        sums = ops.split(ops.matmul(quantized(levels, signed=False), sound, False, False), integers(1), 2)
        heard = (
            ops.add(sums.output(0), ops.multiply(sums.output(1), floats(_FAINT_ATTENTION))) * peak * scale
            + self.mean
        )

        y = ops.reshape(_per_head(heard, to_value.transpose(0, 2, 1)), integers([-1, 1, self.width]), False)
        y = y + floats(self.weights(f"{name}.v_proj.bias")[None, None])
        return self._linear(y, f"{name}.out_proj"), attention

    def _by_head(self, name: str) -> Floats:
        return (self.weights(name) @ self.turn).reshape(self.heads, -1, self.width)


def _per_head(x: Node, matrices: Floats) -> Node:
    """[rows, heads, a] times each head's own matrix [heads, a, b]."""
    swap = integers([1, 0, 2])
    return ops.transpose(ops.matmul(ops.transpose(x, swap), floats(matrices), False, False), swap)
