"""Writing an ONNX graph by hand, with weights that may be pruned and stored in 8 or 4 bits."""

from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Float32Array = NDArray[np.float32]

_RUNTIME_DOMAIN = "com.microsoft"
_OPSETS = {"": 21, _RUNTIME_DOMAIN: 1}
_BLOCK = 64  # 4-bit weights that share a step
_STEPS = 15  # the largest step, in units of the column's scale: 8 of them still fit in a byte


def prune(weights: Float32Array, share: float) -> Float32Array:
    """Zeroes that share of each column's weights, the smallest first."""
    pruned = weights.copy()
    if count := round(share * len(weights)):
        np.put_along_axis(pruned, np.abs(weights).argpartition(count - 1, axis=0)[:count], 0, axis=0)
    return pruned


def to_eight_bits(weights: Float32Array) -> tuple[NDArray[np.int8], Float32Array]:
    """Whole numbers, and each column's scale."""
    scales = np.abs(weights).max(axis=0).clip(1e-12) / 127
    return np.rint(weights / scales).astype(np.int8), scales


def to_four_bits(weights: Float32Array) -> tuple[NDArray[np.int8], NDArray[np.uint8], Float32Array]:
    """Codes (blocks, 64, columns), a whole step for each block, and each column's scale.

    A code times its step is an 8-bit weight, so the fast 8-bit kernel runs these too.
    """
    scales = np.abs(weights).max(axis=0).clip(1e-12) / (7 * _STEPS)
    blocks = (weights / scales).reshape(-1, np.gcd(_BLOCK, len(weights)), weights.shape[1])
    covering = np.ceil(np.abs(blocks).max(axis=1, keepdims=True) / 7).clip(1, _STEPS)
    # A finer step clips a block's largest weight, and may still be nearer on the whole.
    trials = np.stack([(covering - less).clip(1) for less in range(3)])
    errors = [np.square(np.rint(blocks / s).clip(-8, 7) * s - blocks).sum(1, keepdims=True) for s in trials]
    steps = np.take_along_axis(trials, np.argmin(errors, axis=0)[None], axis=0)[0]
    return np.rint(blocks / steps).clip(-8, 7).astype(np.int8), steps.astype(np.uint8), scales


class Graph:
    """Values are known by name. Wherever one is expected, an array or a number becomes a constant."""

    def __init__(self) -> None:
        self.model = helper.make_model(
            helper.make_graph([], "toxcurate", [], []),
            opset_imports=[helper.make_opsetid(*opset) for opset in _OPSETS.items()],
            ir_version=10,
        )
        self._graph = self.model.graph

    def input(self, name: str, shape: list[int | str]) -> str:
        self._graph.input.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, shape))
        return name

    def output(self, name: str, value: str, shape: list[int | str]) -> None:
        self._graph.node.append(helper.make_node("Identity", [value], [name]))
        self._graph.output.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, shape))

    def __call__(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        name = f"{operator}_{len(self._graph.node)}"
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        domain = "" if onnx.defs.has(operator) else _RUNTIME_DOMAIN
        self._graph.node.append(helper.make_node(operator, names, [name], name, domain=domain, **attributes))
        return name

    def _constant(self, value: Any) -> str:
        if not isinstance(value, TensorProto):
            kind = np.float32 if isinstance(value, float) else getattr(value, "dtype", np.int64)
            value = numpy_helper.from_array(np.asarray(value, kind))
        value.name = f"constant_{len(self._graph.initializer)}"
        self._graph.initializer.append(value)
        return str(value.name)

    def halves(self, values: NDArray[np.float16]) -> str:
        """Stored in 16 bits, and used as floats."""
        return self("Cast", values, to=TensorProto.FLOAT)

    def weights(self, weights: Float32Array, bits: int) -> str:
        """A matrix that is stored in `bits`, and becomes floats when the model is loaded."""
        if bits == 32:
            return self._constant(weights)
        whole, scales = self._whole_weights(weights, bits)
        return self("Mul", self("Cast", whole, to=TensorProto.FLOAT), scales)

    def linear(self, rows: str, weights: Float32Array, bias: Float32Array | None, bits: int) -> str:
        """(frames, inputs) by (inputs, outputs). Under 32 bits, the product is taken in whole numbers."""
        if bits == 32:
            product = self("MatMul", rows, weights)
        else:
            whole, scales = self._whole_weights(weights, bits)
            frames, frame_scales = self._as_bytes(rows)
            product = self("MatMulIntegerToFloat", frames, whole, 1.0, scales, np.uint8(128))
            product = self("Mul", product, frame_scales)
        return product if bias is None else self("Add", product, bias)

    def _as_bytes(self, rows: str) -> tuple[str, str]:
        """Each frame has its own scale. One for the whole clip would round the quiet frames to nothing."""
        highest, lowest = (self(extreme, rows, [1], keepdims=0) for extreme in ("ReduceMax", "ReduceMin"))
        scales = self("Div", self("Max", highest, self("Neg", lowest), 1e-12), 127.0)
        zeros = self("Expand", np.uint8(128), self("Shape", scales))
        return self("QuantizeLinear", rows, scales, zeros, axis=0), self("Unsqueeze", scales, [1])

    def _whole_weights(self, weights: Float32Array, bits: int) -> tuple[str, Float32Array]:
        if bits == 8:
            whole, scales = to_eight_bits(weights)
            return self._constant(whole), scales
        codes, steps, scales = to_four_bits(weights)
        nibbles = np.pad(codes.ravel(), (0, codes.size % 2)).view(np.uint8) & 15
        packed = (nibbles[::2] | nibbles[1::2] << 4).tobytes()
        stored = TensorProto(data_type=TensorProto.INT4, dims=codes.shape, raw_data=packed)
        blocks = self("Mul", *(self("Cast", part, to=TensorProto.INT8) for part in (stored, steps)))
        return self("Reshape", blocks, list(weights.shape)), scales
