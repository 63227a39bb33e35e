"""The 8-bit building blocks of the OpenVINO graphs."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from toxcurate.curate.speech.openvino_import import compile_for_cpu, ops, ov
from toxcurate.curate.speech.runtime import Floats

Node = Any


def floats(values: ArrayLike) -> Node:
    return ops.constant(np.array(values, np.float32, order="C"))


def integers(values: ArrayLike) -> Node:
    return ops.constant(np.array(values, np.int64))


@cache
def rotation(width: int) -> Floats:
    """A fixed orthogonal matrix that leaves the mean of a vector alone, and so commutes with normalising.

    Whisper keeps very large values in a few channels. Rotated, they are spread over all channels, which then
    look Gaussian and fit 8 bits with no calibration (QuaRot; Ashkboos et al., 2024).
    """
    random = np.random.default_rng(0)

    def basis() -> Any:
        columns = random.standard_normal((width, width))
        columns[:, 0] = 1
        orthogonal = np.linalg.qr(columns)[0]
        return orthogonal * np.sign(orthogonal[0, 0])

    return np.asarray(basis() @ basis().T, np.float32)


def int8_weights(matrix: Floats, top: int = 127) -> Node:
    """A matrix stored as integers up to `top`, with a scale for each row."""
    scale = np.abs(matrix).max(1, keepdims=True) / top + 1e-12
    return ops.convert(ops.constant(np.rint(matrix / scale).astype(np.int8)), "f32") * floats(scale)


def quantized(x: Node, limit: float = 1, *, signed: bool = True) -> Node:
    """Clips to `limit`, and has the next matrix product done in 8-bit integers."""
    low, high = floats(-limit * 128 / 127 if signed else 0), floats(limit)
    return ops.fake_quantize(x, low, high, low, high, 256)


def quantized_by_row(x: Node) -> tuple[Node, Node]:
    """Each row of x in 8 bits at its own scale, and the scales, by which to multiply a product of it."""
    peak = ops.reduce_max(ops.abs(x), integers([-1]), True) + floats(1e-6)
    return quantized(x * ops.power(peak, floats(-1))), peak


def int8_product(x: Node, matrix: Floats, top: int) -> Node:
    """Quantised x [1, time, a] times the transpose of a matrix [b, a], which is stored up to `top`."""
    if top == 127:
        return ops.matmul(x, int8_weights(matrix, top), False, True)
    # Without VNNI, OpenVINO's 8-bit matrix product is no faster than floats, but its 1x1 convolution is.
    image = ops.transpose(ops.unsqueeze(x, integers([1])), integers([0, 3, 1, 2]))
    y = ops.convolution(image, int8_weights(matrix[:, :, None, None], top), [1, 1], [0, 0], [0, 0], [1, 1])
    return ops.squeeze(ops.transpose(y, integers([0, 2, 3, 1])), integers([1]))


def normalized(x: Node) -> Node:
    return ops.mvn(x, integers([-1]), True, 1e-5, "inside_sqrt")


def split_heads(x: Node, heads: int, width: int) -> Node:
    """[batch, time, width] to [batch, heads, time, width / heads]."""
    parts = ops.reshape(x, integers([0, 0, heads, width // heads]), True)
    return ops.transpose(parts, integers([0, 2, 1, 3]))


def join_heads(x: Node, width: int) -> Node:
    return ops.reshape(ops.transpose(x, integers([0, 2, 1, 3])), integers([0, 0, width]), True)


def largest_safe_weight() -> int:
    """127, or 63 on a processor without VNNI, whose 16-bit sums of products would saturate."""
    x = ops.parameter([16, 64], np.float32)
    product = ops.matmul(quantized(x, signed=False), int8_weights(np.ones((64, 64), np.float32)), False, True)
    result = compile_for_cpu(ov.Model([product], [x])).infer([np.ones((16, 64), np.float32)])[0]
    return 127 if np.allclose(result, 64, rtol=0.02) else 63
