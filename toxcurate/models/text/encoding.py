"""Texts through a pretrained encoder: their tokens, and for `stack` a frozen vector each."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from transformers import AutoTokenizer

from toxcurate.models.encoders.pretrained import load_model, require_input
from toxcurate.models.trainer.loop import compute_type
from toxcurate.progress import track
from toxcurate.text.hub import pretrained

_MOST_TOKENS = 128
_BATCH = 48


def tokenize(texts: Sequence[str], tokenizer: Any, config: Any, most: int) -> list[list[int]]:
    longest = min(most, tokenizer.model_max_length, getattr(config, "max_position_embeddings", most))
    tokens = tokenizer(list(texts), truncation=True, max_length=longest)["input_ids"] if texts else []
    # A tokenizer that adds no marks of its own gives nothing for an empty text.
    return [ids or [tokenizer.unk_token_id or 0] for ids in tokens]


def pad_tokens(examples: list[list[int]], tokenizer: Any) -> dict[str, Tensor]:
    lengths = torch.tensor([len(ids) for ids in examples])
    rows, filler = [torch.tensor(ids) for ids in examples], tokenizer.pad_token_id or 0
    tokens = nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=filler)
    return {"input_ids": tokens, "attention_mask": (torch.arange(tokens.shape[1]) < lengths[:, None]).long()}


class SentenceVectors:
    """The tokens' mean in the top layer, and two thirds of the way up, where more of the words is kept."""

    def __init__(self, name: str) -> None:
        self.device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
        self.model = load_model(name).eval().to(self.device)
        require_input(self.model, name, "text", "input_ids")
        self.tokenizer = pretrained(AutoTokenizer, name)

    def __call__(self, texts: Sequence[str], precision: str = "fp32") -> NDArray[np.float32]:
        """(texts, 2 x width)."""
        config, places = self.model.config, {text: place for place, text in enumerate(dict.fromkeys(texts))}
        tokens = tokenize(list(places), self.tokenizer, config, _MOST_TOKENS)
        vectors = np.zeros((len(tokens), 2 * config.hidden_size), np.float32)
        order = np.argsort([len(ids) for ids in tokens], kind="stable")
        dtype = compute_type(precision, self.device)
        narrowed = torch.autocast(self.device.type, dtype, enabled=dtype != torch.float32)
        with torch.no_grad(), narrowed, track("Encoding texts", len(order)) as advance:
            for start in range(0, len(order), _BATCH):
                chosen = order[start : start + _BATCH]
                vectors[chosen] = self._encode([tokens[row] for row in chosen.tolist()])
                advance(len(chosen))
        return vectors[[places[text] for text in texts]]

    def _encode(self, tokens: list[list[int]]) -> NDArray[np.float32]:
        batch = {name: t.to(self.device) for name, t in pad_tokens(tokens, self.tokenizer).items()}
        layers = self.model(**batch, output_hidden_states=True).hidden_states
        states = torch.cat([layers[-1], layers[2 * len(layers) // 3]], -1).float()
        mask = batch["attention_mask"][..., None]
        return np.asarray(((states * mask).sum(1) / mask.sum(1)).cpu())
