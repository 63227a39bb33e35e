"""Texts as an encoder's tokens, and those as padded batches."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn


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
