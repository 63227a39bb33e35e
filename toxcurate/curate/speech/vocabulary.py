"""Whisper's tokens: the special ones, those that are never allowed, and how the rest join into words."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import regex

from toxcurate.curate.speech.checkpoint import Checkpoint, read_json
from toxcurate.curate.speech.runtime import Floats
from toxcurate.errors import CurateError
from toxcurate.text.spacing import word_texts

# Byte-level BPE writes each byte as a printable character; bytes that are not printable are moved above 255.
_PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
_TO_BYTE = {256 + index: byte for index, byte in enumerate(sorted(set(range(256)) - set(_PRINTABLE)))}

# No token spans two of these.
_BPE_WORD = regex.compile(r"'(?:[stmd]|re|ve|ll)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+")
_MASK = re.compile(rb"\*|__")  # as in f***, or the [ __ ] of YouTube's captions
_ARABIC = re.compile(rb"[\xd8-\xdb]")  # the first byte of every letter in the Arabic block
_UNSPACED = {"zh", "yue", "ja", "th", "lo", "my", "km", "bo"}
_LANGUAGE_ALIASES = {"jv": "jw", "iw": "he", "nb": "no", "fil": "tl"}


class Vocabulary:
    def __init__(self, checkpoint: Checkpoint, prompt: str = "") -> None:
        """`prompt` replaces the special tokens after the first, for a checkpoint that expects its own."""
        self._name = checkpoint.name
        self._ids = _read_ids(checkpoint)
        self.end, self.start = self.special("<|endoftext|>"), self.special("<|startoftranscript|>")
        self._bytes = {
            number: text.translate(_TO_BYTE).encode("latin-1")
            for text, number in self._ids.items()
            if number < self.end
        }
        self._tokens = {piece: number for number, piece in self._bytes.items()}
        # English-only checkpoints have the language tokens too, but were not trained with them.
        self.multilingual = checkpoint.config["vocab_size"] >= 51865
        self.languages = {
            text[2:-2]: number
            for text, number in self._ids.items()
            if self.start < number < self.special("<|translate|>")
        }
        self.own_prompt = self._special_sequence(prompt)
        self._bias = np.zeros(self.end + 1, np.float32)
        self._bias[[n for n in checkpoint.generation.get("suppress_tokens") or [] if n < self.end]] = -np.inf
        self._bias[self._matching(_MASK)] = -np.inf
        self._bias_without_arabic = self._bias.copy()
        self._bias_without_arabic[self._matching(_ARABIC)] = -np.inf

    def special(self, text: str) -> int:
        if text not in self._ids:
            raise CurateError(
                f"The tokenizer of {self._name} has no token {text}. Check the model and its prompt."
            )
        return self._ids[text]

    def _special_sequence(self, text: str) -> list[int]:
        """The tokens of a text such as "<|en|><|transcribe|>", completed to ask for no timestamps."""
        names = [name for name in re.findall(r"<[^<>]*>|[^<\s]+", text) if name != "<|startoftranscript|>"]
        if names and "<|notimestamps|>" not in names:
            names.append("<|notimestamps|>")
        return [self.special(name) for name in names]

    def language_code(self, language: str) -> str:
        """Whisper's code for a tag such as "hi" or "hi-IN"."""
        code = re.split("[-_]", language.strip().lower())[0]
        code = _LANGUAGE_ALIASES.get(code, code)
        if code not in (self.languages if self.multilingual else ["en"]):
            raise CurateError(
                f"{self._name} does not know the language {language}. Set a code such as hi or en, or use "
                "another model."
            )
        return code

    def prompt(self, language: str) -> list[int]:
        """The tokens that come before the text."""
        if self.own_prompt:
            return [self.start, *self.own_prompt]
        task = [self.languages[language], self.special("<|transcribe|>")] if self.multilingual else []
        return [self.start, *task, self.special("<|notimestamps|>")]

    def bias(self, language: str) -> Floats:
        """For the tokens of text and the end: minus infinity for each that this language may not have."""
        return self._bias_without_arabic if language == "hi" else self._bias

    def encode(self, text: str) -> list[int]:
        """Byte-pair encoding. Tokens are numbered in the order of their merges, so the lowest goes first."""
        tokens = []
        for word in _BPE_WORD.findall(text):
            parts = [bytes([byte]) for byte in word.encode()]
            while merges := [
                (self._tokens[left + right], place)
                for place, (left, right) in enumerate(pairwise(parts))
                if left + right in self._tokens
            ]:
                place = min(merges)[1]
                parts[place : place + 2] = [parts[place] + parts[place + 1]]
            tokens += [self._tokens[part] for part in parts]
        return tokens

    def text(self, tokens: Sequence[int]) -> str:
        return b"".join(self._bytes[token] for token in tokens).decode(errors="ignore")

    def words(self, tokens: Sequence[int], language: str) -> list[tuple[str, int]]:
        """Each word with its punctuation, and the number of tokens that it takes."""
        words: list[tuple[bytes, int]] = []
        for token in tokens:
            piece = self._bytes[token]
            if words and not _starts_word(words[-1][0], piece, language):
                words[-1] = (words[-1][0] + piece, words[-1][1] + 1)
            else:
                words.append((piece, 1))
        merged: list[tuple[str, int]] = []
        texts = word_texts(raw.decode(errors="ignore") for raw, _ in words)
        for text, (_, count) in zip(texts, words, strict=True):
            # Punctuation that stands alone joins the word before it, or at the start the word after it.
            if merged and not (has_letters(text) and has_letters(merged[-1][0])):
                merged[-1] = (merged[-1][0] + text, merged[-1][1] + count)
            else:
                merged.append((text, count))
        return merged

    def is_spoken(self, token: int) -> bool:
        """False for punctuation, which takes no time. Part of a character counts as spoken."""
        text = self._bytes[token].decode(errors="replace")
        return "\ufffd" in text or has_letters(text)

    def _matching(self, pattern: re.Pattern[bytes]) -> list[int]:
        return [number for number, piece in self._bytes.items() if pattern.search(piece)]


def has_letters(text: str) -> bool:
    return any(unicodedata.category(character)[0] in "LMN" for character in text)


def _starts_word(before: bytes, piece: bytes, language: str) -> bool:
    if piece[:1].isspace():
        return True
    # In a script written without spaces, every run of whole characters counts as a word.
    first = piece.decode(errors="replace")[0]
    whole = not before.decode(errors="replace").endswith("\ufffd")
    return language in _UNSPACED and whole and not first.isascii() and unicodedata.category(first)[0] != "M"


def _read_ids(checkpoint: Checkpoint) -> dict[str, int]:
    folder = checkpoint.folder
    if (folder / "vocab.json").exists() and (folder / "added_tokens.json").exists():
        return read_json(folder / "vocab.json") | read_json(folder / "added_tokens.json")
    tokenizer = read_json(folder / "tokenizer.json")
    return dict(tokenizer["model"]["vocab"]) | {
        token["content"]: token["id"] for token in tokenizer["added_tokens"]
    }
