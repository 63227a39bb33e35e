"""`mbert`: a fine-tuned text encoder, after the IRLab@IITBHU system for DravidianCodeMix 2022.

That is the shared task "Sentiment Analysis and Homophobia Detection of YouTube Comments in Code-Mixed
Dravidian Languages", at FIRE 2022. The presets are the paper's: multilingual BERT, AdamW at 2e-5, batches
of 32, dropout 0.1, and up to 4 epochs.

Departures:
- The word embeddings are frozen. They are half of the weights, and a batch touches few of them.
- Texts are cut at 128 tokens, which few comments reach.
- The head reads the mean of the tokens, where the paper reads [CLS] through BERT's pooler, so any encoder
  works. `pooling=first` reads [CLS].
- Rare classes weigh more, the rate warms up, and the epoch and the class boundaries are chosen on validation.
- The language rule is learnt offline (`language_rule.py`), and is used only if it helps on validation.
"""

import html
from typing import Any, Literal

import emoji
import pandas as pd
import regex
import torch
from pydantic import Field
from torch import nn
from transformers import AutoModel

from toxcurate.models.base import texts_of
from toxcurate.models.settings import Pretrained, TrainingSettings
from toxcurate.models.text.encoding import load_tokenizer, pad_tokens, tokenize
from toxcurate.models.trainer.network import Batch, Network, Output
from toxcurate.schemas.recipe import Recipe
from toxcurate.text.hub import pretrained

_LINKS_AND_TAGS = regex.compile(r"(?:https?://|www\.)\S+|(?<!\w)[@#]\w+", regex.IGNORECASE)
_NOT_LETTERS = regex.compile(r"[^\p{L}\p{M}\u200c\u200d]+|[\ufe00-\ufe0f]")
_REPEATS = regex.compile(r"(.)\1{2,}", regex.DOTALL)


def preprocess(text: str) -> str:
    """As in the paper: no links, mentions, hashtags, numbers or punctuation; two repeats; emoji as words."""
    text = _REPEATS.sub(r"\1\1", _LINKS_AND_TAGS.sub(" ", html.unescape(text)))
    if not text.isascii():
        text = emoji.demojize(text, delimiters=(" ", " "))
    return " ".join(_NOT_LETTERS.sub(" ", text).split())


class MbertSettings(TrainingSettings):
    encoder: Pretrained = "google-bert/bert-base-multilingual-cased"
    epochs: int = Field(default=4, ge=0, le=10_000)
    weight_decay: float = Field(default=0.01, ge=0)
    warmup: float = Field(default=0.06, ge=0, lt=1)
    language_rule: Literal["auto", "on", "off"] = "auto"
    dropout: float = Field(default=0.1, ge=0, lt=1)  # before the head; the encoder keeps its own
    max_tokens: int = Field(default=128, ge=4)
    preprocess: bool = True
    pooling: Literal["mean", "first"] = "mean"
    freeze_embeddings: bool = True
    keep_accents: bool = True  # and so vowel signs, even if the encoder's tokenizer would drop them


class Mbert(Network):
    settings_class = MbertSettings
    inputs = ("text",)

    def __init__(self, settings: MbertSettings, recipe: Recipe) -> None:
        super().__init__(settings, recipe)
        self.tokenizer = load_tokenizer(settings.encoder, settings.keep_accents)
        self.encoder = pretrained(AutoModel, settings.encoder, dtype=torch.float32)
        if getattr(self.encoder, "pooler", None) is not None and self.encoder.config.model_type != "albert":
            self.encoder.pooler = None
        if settings.freeze_embeddings:
            self.encoder.get_input_embeddings().requires_grad_(False)
        self.dropout = nn.Dropout(settings.dropout)
        width = self.encoder.config.hidden_size
        self.heads = nn.ModuleList(nn.Linear(width, len(task.classes)) for task in self.tasks)

    def examples(self, rows: pd.DataFrame) -> list[list[int]]:
        texts = [preprocess(text) if self.settings.preprocess else text for text in texts_of(rows)]
        return tokenize(texts, self.tokenizer, self.encoder.config, self.settings.max_tokens)

    def length(self, example: list[int]) -> float:
        return len(example)

    def collate(self, examples: list[Any]) -> Batch:
        return pad_tokens(examples, self.tokenizer)

    def forward(self, batch: Batch) -> Output:
        states = self.encoder(**batch).last_hidden_state  # (batch, tokens, width)
        mask = batch["attention_mask"][..., None]  # (batch, tokens, 1)
        pooled = states[:, 0] if self.settings.pooling == "first" else (states * mask).sum(1) / mask.sum(1)
        pooled = self.dropout(pooled)  # (batch, width)
        logits = {task.name: head(pooled) for task, head in zip(self.tasks, self.heads, strict=True)}
        return Output(logits, embeddings={"Encoder": pooled})
