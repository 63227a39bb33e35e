"""A transcript, with its neighbours if asked, through a BERT-like or GPT-like language model."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath

import pandas as pd
import torch
from pydantic import Field
from torch import Tensor, nn
from transformers import AutoTokenizer

from toxcurate.errors import CurateError
from toxcurate.models.base import UTTERANCES, texts_of
from toxcurate.models.encoders.base import Encoder
from toxcurate.models.encoders.cache import Cache, Tensors
from toxcurate.models.encoders.pretrained import Tuning, load_model, require_input
from toxcurate.schemas.section import Section
from toxcurate.text.hub import pretrained

_RESERVED_POSITIONS = 2  # RoBERTa counts its positions from 2
_MIN_TOKENS = 4


class Reading(Section):
    """The settings by which a transcript becomes tokens."""

    max_tokens: int = Field(default=128, ge=4)
    romanize: bool | None = None  # none: only for the HingBERT family, which knows no other script
    context: int = Field(default=0, ge=0, le=100)  # utterances on each side
    context_seconds: float = Field(default=30, ge=0)  # one that is further off is no neighbour


@dataclass(frozen=True)
class Tokens:
    context: tuple[int, ...]  # before [SEP] after [SEP], or nothing
    words: tuple[int, ...]


def neighbours(rows: pd.DataFrame, count: int, seconds: float) -> tuple[list[str], list[str]]:
    """Per row, the text of up to `count` utterances that end within `seconds` before it; likewise after.

    They are found among `rows`, so that no split lends its words to another.
    """
    befores, afters = [""] * len(rows), [""] * len(rows)
    if not {"source", "start", "end"} <= set(rows.columns):
        return befores, afters
    rows = rows.reset_index(drop=True)
    timed = rows.assign(text=texts_of(rows)).dropna(subset=["source", "start", "end"])
    spoken: dict[str, list[tuple[float, float, str]]] = defaultdict(list)  # times in seconds
    for row in timed.sort_values(["start", "end", "text"]).itertuples():
        spoken[row.source].append((row.start, row.end, row.text))
    for row in timed.itertuples():
        around = getattr(row, UTTERANCES, None) or spoken[row.source]
        place = bisect_left(around, (row.start, row.end, row.text))
        earlier, later = around[max(place - count, 0) : place], around[place + 1 : place + 1 + count]
        befores[row.Index] = " ".join(text for _, end, text in earlier if row.start - end <= seconds)
        afters[row.Index] = " ".join(text for start, _, text in later if start - row.end <= seconds)
    return befores, afters


class TextEncoder(Encoder):
    """The sequence is `[CLS] before [SEP] after [SEP] words [SEP]`.

    Both neighbours come first, so that a GPT, which looks only backwards, sees them too. They are attended
    to but not pooled, which tells the model whose words it is judging.
    """

    def __init__(self, name: str, tuning: Tuning, reading: Reading, cache: Cache, spare: int = 0) -> None:
        """`spare` positions are left free for the caller's own tokens."""
        model = load_model(name)
        require_input(model, name, "text", "input_ids")
        if model.config.is_encoder_decoder or hasattr(model, "text_model"):
            raise CurateError(f"{name} is not one language model. Name one like BERT or GPT-2.")
        model.config.use_cache = False
        tuning.apply(model, name)
        super().__init__(model, 1, cache)
        # IndicBERT's tokenizer drops vowel signs unless it is told not to.
        options = {"keep_accents": True} if model.config.model_type == "albert" else {}
        self.tokenizer = tokenizer = pretrained(AutoTokenizer, name, **options)
        self.width, self.reading = model.config.hidden_size, reading
        self.roman = PurePath(name).name in ("hing-roberta", "hing-gpt", "hing-mbert", "hing-bert")
        self.roman = self.roman if reading.romanize is None else reading.romanize
        # HingGPT's tokenizer names no special token, not even one for padding.
        marks = (tokenizer.sep_token_id, tokenizer.get_vocab().get("[SEP]"), tokenizer.eos_token_id, 0)
        self.separator: int = next(mark for mark in marks if mark is not None)
        self.start = tuple(mark for mark in tokenizer("")["input_ids"][:1] if mark != self.separator)
        positions = min(
            tokenizer.model_max_length, model.config.max_position_embeddings - _RESERVED_POSITIONS
        )
        self.room = positions - spare - len(self.start) - (3 if reading.context else 1)
        if self.room < _MIN_TOKENS:
            raise CurateError(
                f"{name} takes {positions} tokens, which leaves none for text. Lower soft_tokens."
            )

    def tokens(self, rows: pd.DataFrame) -> list[Tokens]:
        reading, longest = self.reading, min(self.reading.max_tokens, self.room)
        own = [ids[:longest] for ids in self._tokenize(texts_of(rows))]
        if not reading.context:
            return [Tokens((), words) for words in own]
        befores, afters = map(self._tokenize, neighbours(rows, reading.context, reading.context_seconds))
        found = []
        for before, after, words in zip(befores, afters, own, strict=True):
            side = min(reading.max_tokens, (self.room - len(words)) // 2)  # the nearest words are kept
            context = (*before[max(len(before) - side, 0) :], self.separator, *after[:side], self.separator)
            found.append(Tokens(context, words))
        return found

    def _tokenize(self, texts: list[str]) -> list[tuple[int, ...]]:
        if self.roman and not all(map(str.isascii, texts)):
            from toxcurate.text.romanize import romanize

            texts = [text if text.isascii() else romanize(text) for text in texts]
        return list(map(tuple, self.tokenizer(texts, add_special_tokens=False, verbose=False)["input_ids"]))

    def preprocessing(self) -> object:
        return self.start, self.separator

    def content(self, item: Tokens) -> object:
        return item.context, item.words

    def read(self, item: Tokens) -> Tensors:
        ids = (*self.start, *item.context, *item.words, self.separator)
        own = torch.ones(len(ids), dtype=torch.bool)
        own[len(self.start) : len(self.start) + len(item.context)] = False
        return {"ids": torch.tensor(ids), "own": own}

    def pad(self, inputs: list[Tensors]) -> Tensors:
        """`ids`, `present` (not padding) and `own` (nor context), each (batch, tokens)."""
        pad, ids = nn.utils.rnn.pad_sequence, [row["ids"] for row in inputs]
        return {
            "ids": pad(ids, batch_first=True, padding_value=self.tokenizer.pad_token_id or 0),
            "present": pad([torch.ones_like(row["own"]) for row in inputs], batch_first=True),
            "own": pad([row["own"] for row in inputs], batch_first=True),
        }

    def encode(self, inputs: list[Tensors]) -> Sequence[Tensor]:
        text = self.pad(inputs)
        states = self.model(input_ids=text["ids"], attention_mask=text["present"].long()).last_hidden_state
        return [row[own] for row, own in zip(states, text["own"], strict=True)]
