"""A frozen text encoder's vector for each text, for `stack`."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoTokenizer

from toxcurate.models.encoders.pretrained import load_model, pretrained, require_input
from toxcurate.models.text.tokens import pad_tokens, tokenize
from toxcurate.models.trainer.loop import compute_type
from toxcurate.progress import track

_MOST_TOKENS = 128
_BATCH = 48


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
