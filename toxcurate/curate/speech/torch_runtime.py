"""Whisper in PyTorch: half precision on a GPU, or full precision on a CPU."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.nn.functional import gelu, scaled_dot_product_attention

from toxcurate.curate.speech.checkpoint import Checkpoint
from toxcurate.curate.speech.runtime import Encoding, Floats, require_finite

_MAX_BATCH = 32


class TorchRuntime:
    def __init__(self, checkpoint: Checkpoint) -> None:
        on_gpu = torch.cuda.is_available()
        self._model = checkpoint.load_model().to(
            *(("cuda", torch.float16) if on_gpu else ("cpu", torch.float32))
        )
        self._heads = checkpoint.alignment_heads
        self.batch_size = 4
        if on_gpu:
            config = self._model.config
            positions = config.max_source_positions + config.max_target_positions
            row_bytes = 2 * config.decoder_layers * positions * config.d_model * 2  # keys and values, 16-bit
            # By the whole memory, since what is free varies, and the batch's size can change a word.
            self.batch_size = max(1, min(_MAX_BATCH, torch.cuda.mem_get_info()[1] // (4 * row_bytes)))

    def encode(self, features: Floats) -> Encoding:
        batch = torch.from_numpy(features)[None].to(self._model.device, self._model.dtype)
        return self._model.model.encoder(batch).last_hidden_state

    def states(self, encoding: Encoding) -> Floats:
        states: Floats = encoding[0].float().cpu().numpy()
        return states

    def start(self, encodings: Sequence[Encoding]) -> "_Decoder":
        return _Decoder(self._model, self._heads, torch.cat(list(encodings)))


class _Decoder:
    """Steps through transformers' layers itself, to get the attention of the alignment heads alone."""

    def __init__(self, model: Any, heads: list[tuple[int, int]], sound: Any) -> None:
        self._model, self._heads, self._position = model, heads, 0
        # For each layer: keys and values of the sound, then of the text, as [rows, heads, time, size].
        self._caches = []
        for layer in model.model.decoder.layers:
            keys, values = (
                self._split(layer.encoder_attn.k_proj(sound)),
                self._split(layer.encoder_attn.v_proj(sound)),
            )
            self._caches.append([keys.contiguous(), values.contiguous(), keys[:, :, :0], values[:, :, :0]])

    def step(self, tokens: Sequence[int], hidden: Floats) -> tuple[Floats, Floats]:
        decoder = self._model.model.decoder
        x = decoder.embed_tokens(torch.tensor(tokens, device=self._model.device)[:, None])
        x = x + decoder.embed_positions.weight[self._position]
        bias = torch.from_numpy(hidden).to(x.device)[:, None, None]
        aligned = []
        for index, (layer, cache) in enumerate(zip(decoder.layers, self._caches, strict=True)):
            y = layer.self_attn_layer_norm(x)
            cache[2] = torch.cat([cache[2], self._split(layer.self_attn.k_proj(y))], 2)
            cache[3] = torch.cat([cache[3], self._split(layer.self_attn.v_proj(y))], 2)
            y = scaled_dot_product_attention(self._split(layer.self_attn.q_proj(y)), cache[2], cache[3])
            x = x + layer.self_attn.out_proj(y.transpose(1, 2).flatten(2))

            query = self._split(layer.encoder_attn.q_proj(layer.encoder_attn_layer_norm(x)))
            attention = ((query * query.shape[-1] ** -0.5) @ cache[0].mT + bias).softmax(-1)
            x = x + layer.encoder_attn.out_proj((attention.to(x.dtype) @ cache[1]).transpose(1, 2).flatten(2))
            aligned += [attention[:, head, 0] for at, head in self._heads if at == index]

            x = x + layer.fc2(gelu(layer.fc1(layer.final_layer_norm(x))))
        self._position += 1
        logits = self._model.proj_out(decoder.layer_norm(x))[:, 0].float().cpu().numpy()
        return require_finite(logits, other_runtime="openvino"), torch.stack(aligned, 1).cpu().numpy()

    def keep(self, rows: Sequence[int]) -> None:
        chosen = torch.tensor(rows, device=self._model.device)
        for cache in self._caches:
            cache[:] = [part[chosen] for part in cache]

    def _split(self, x: Any) -> Any:
        return x.unflatten(2, (self._model.config.decoder_attention_heads, -1)).transpose(1, 2)
