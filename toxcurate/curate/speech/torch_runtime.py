"""Whisper in PyTorch: half precision on a GPU, or full precision on a CPU."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch.nn.functional import gelu, scaled_dot_product_attention

from toxcurate.curate.speech.checkpoint import Checkpoint
from toxcurate.curate.speech.runtime import LANES, Array, Arrays, Encoding, Floats
from toxcurate.errors import CurateError

_MOST_WINDOWS, _WINDOWS_ON_A_CPU = 48, 4  # in a batch
_BATCHES_IN_MEMORY = 3 * LANES  # the weights and the encoder need room too


class TorchRuntime:
    name = "torch"
    # Short recordings would leave a GPU idle. In return, a batch's size can tip a close choice of word.
    mixes_recordings = True

    def __init__(self, checkpoint: Checkpoint, *, on_gpu: bool) -> None:
        device, precision = ("cuda", torch.float16) if on_gpu else ("cpu", torch.float32)
        try:
            self._model = checkpoint.load_model().to(device, precision)
        except torch.OutOfMemoryError as error:
            raise CurateError(
                f"{checkpoint.name} does not fit in the GPU's free memory. Stop other programs that use it, "
                'choose a smaller model, or set runtime = "openvino" under [transcription] in curate.toml.'
            ) from error
        self._heads = checkpoint.alignment_heads
        self.arrays = Arrays(
            torch,
            to_device=lambda values: torch.as_tensor(values, device=device),
            to_host=lambda values: values.cpu().numpy(),
            running_max=lambda values: values.cummax(1).values,
        )
        self.batch_size = _WINDOWS_ON_A_CPU
        if on_gpu:
            config = self._model.config
            positions = config.max_source_positions + 2 * config.max_target_positions  # with a rival row
            window_bytes = 2 * config.decoder_layers * positions * config.d_model * precision.itemsize
            fitting = torch.cuda.mem_get_info()[1] // (_BATCHES_IN_MEMORY * window_bytes)
            self.batch_size = max(1, min(_MOST_WINDOWS, fitting))

    def encode(self, features: Sequence[Floats]) -> Iterator[Encoding]:
        batch = self.arrays.to_device(np.stack(features)).to(self._model.dtype)
        yield from self._model.model.encoder(batch).last_hidden_state

    def states(self, encoding: Encoding) -> Floats:
        return self.arrays.to_host(encoding.float())

    def start(self, encodings: Sequence[Encoding]) -> "_TorchDecoder":
        return _TorchDecoder(self._model, self._heads, torch.stack(list(encodings)))


class _TorchDecoder:
    """Steps through transformers' layers itself, to get the attention of the alignment heads alone.

    Keys and values are [windows or rows, heads, time, size]. Rows that branch share their window's.
    """

    def __init__(self, model: Any, heads: list[tuple[int, int]], sound: Any) -> None:
        self._model, self._heads, self._position = model, heads, 0
        self._sound = [
            [self._split(project(sound)).contiguous() for project in (cross.k_proj, cross.v_proj)]
            for cross in (layer.encoder_attn for layer in model.model.decoder.layers)
        ]
        self._text = [[part[:, :, :0] for part in parts] for parts in self._sound]
        self._place_rows(list(range(len(sound))))

    def step(self, tokens: Sequence[int], hidden: Array) -> tuple[Array, Array]:
        decoder = self._model.model.decoder
        x = decoder.embed_tokens(torch.tensor(tokens, device=self._model.device)[:, None])
        x = x + decoder.embed_positions.weight[self._position]
        aligned = []
        for index, (layer, text) in enumerate(zip(decoder.layers, self._text, strict=True)):
            own, y = layer.self_attn, layer.self_attn_layer_norm(x)
            text[0] = torch.cat([text[0], self._split(own.k_proj(y))], 2)
            text[1] = torch.cat([text[1], self._split(own.v_proj(y))], 2)
            y = scaled_dot_product_attention(self._split(own.q_proj(y)), *text)
            x = x + own.out_proj(y.transpose(1, 2).flatten(2))

            keys, values = self._sound[index]
            query = self._split(layer.encoder_attn.q_proj(layer.encoder_attn_layer_norm(x)))[:, :, 0]
            scores = self._times_own_window(query * query.shape[-1] ** -0.5, keys.mT)
            attention = (scores + hidden[:, None]).softmax(-1)
            heard = self._times_own_window(attention.to(x.dtype), values)
            x = x + layer.encoder_attn.out_proj(heard.flatten(1)[:, None])
            aligned += [attention[:, head] for at, head in self._heads if at == index]

            x = x + layer.fc2(gelu(layer.fc1(layer.final_layer_norm(x))))
        self._position += 1
        return self._model.proj_out(decoder.layer_norm(x))[:, 0].float(), torch.stack(aligned, 1)

    def keep(self, rows: Sequence[int]) -> None:
        chosen = torch.tensor(rows, device=self._model.device)
        self._text = [[part[chosen] for part in parts] for parts in self._text]
        self._place_rows([self._windows[row] for row in rows])

    def _place_rows(self, windows: list[int]) -> None:
        """Numbers each window's rows from 0."""
        taken, turns = Counter[int](), []
        for window in windows:
            turns.append(taken[window])
            taken[window] += 1
        self._windows, self._most_turns = windows, max(taken.values())
        self._places = torch.tensor([windows, turns], device=self._model.device)

    def _times_own_window(self, rows: Any, matrices: Any) -> Any:
        """[rows, heads, a] times [windows, heads, a, b], with no copy of the matrices for each row."""
        window, turn = self._places
        by_window = rows.new_zeros(*matrices.shape[:2], self._most_turns, rows.shape[-1])
        by_window[window, :, turn] = rows
        return (by_window @ matrices)[window, :, turn]

    def _split(self, x: Any) -> Any:
        return x.unflatten(2, (self._model.config.decoder_attention_heads, -1)).transpose(1, 2)
