"""Texts through a pretrained encoder: their tokens, and for `stack` a frozen vector each."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import regex
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from transformers import AutoTokenizer

from toxcurate.devices import explaining_lack_of_memory, find_device, in_batches
from toxcurate.models.encoders.pretrained import load_model, require_input
from toxcurate.models.trainer.loop import compute_type, computing_in
from toxcurate.progress import track
from toxcurate.text.hub import pretrained

_MOST_TOKENS = 128
_BATCH = 48
_INDIC_MARK = regex.compile(r"(?=\p{Mn})[\u0900-\u0dff]")  # most vowel signs, and the virama


def load_tokenizer(name: str, keep_accents: bool) -> Any:
    """Uncased BERT's and ALBERT's tokenizers take vowel signs for accents, and drop them.

    They are kept unless the vocabulary has none, where one of them would make its whole word unknown.
    """
    if keep_accents:
        tokenizer = pretrained(AutoTokenizer, name, keep_accents=True, strip_accents=False)
        if any(map(_INDIC_MARK.search, tokenizer.get_vocab())):
            return tokenizer
    return pretrained(AutoTokenizer, name)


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

    @explaining_lack_of_memory("Loading the encoder")
    def __init__(self, name: str, keep_accents: bool) -> None:
        self.device = torch.device(find_device().kind)
        self.model = load_model(name).eval().to(self.device)
        require_input(self.model, name, "text", "input_ids")
        self.tokenizer = load_tokenizer(name, keep_accents)

    @explaining_lack_of_memory("Encoding texts")
    def __call__(self, texts: Sequence[str], precision: str = "fp32") -> NDArray[np.float32]:
        """A vector for each text, of shape (texts, 2 x width)."""
        config, places = self.model.config, {text: place for place, text in enumerate(dict.fromkeys(texts))}
        tokens = tokenize(list(places), self.tokenizer, config, _MOST_TOKENS)
        vectors = np.zeros((len(tokens), 2 * config.hidden_size), np.float32)
        order = np.argsort([len(ids) for ids in tokens], kind="stable").tolist()
        narrowed = computing_in(compute_type(precision, self.device), self.device)
        with torch.no_grad(), narrowed, track("Encoding texts", len(order)) as advance:
            for chosen, found in in_batches(partial(self._encode, tokens), order, _BATCH):
                vectors[chosen] = found
                advance(len(chosen))
        return vectors[[places[text] for text in texts]]

    def _encode(self, tokens: list[list[int]], rows: Sequence[int]) -> NDArray[np.float32]:
        padded = pad_tokens([tokens[row] for row in rows], self.tokenizer)
        batch = {name: t.to(self.device) for name, t in padded.items()}
        layers = self.model(**batch, output_hidden_states=True).hidden_states
        states = torch.cat([layers[-1], layers[2 * len(layers) // 3]], -1).float()
        mask = batch["attention_mask"][..., None]
        return np.asarray(((states * mask).sum(1) / mask.sum(1)).cpu())
