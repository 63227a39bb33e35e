"""A true transcript as the tokens that the model should write."""

from functools import cached_property
from typing import Any

from toxcurate.curate.speech.checkpoint import Checkpoint
from toxcurate.curate.speech.vocabulary import Vocabulary
from toxcurate.errors import CurateError


class Targets:
    """`prompt` is the recipe's, for a checkpoint that expects special tokens of its own."""

    def __init__(self, checkpoint: Checkpoint, prompt: str) -> None:
        self._checkpoint = checkpoint
        self.vocabulary = Vocabulary(checkpoint)
        self._own_prompt = self.vocabulary.special_sequence(prompt)
        self.most_tokens: int = checkpoint.config["max_target_positions"] - len(self.prompt("en")) - 1

    @cached_property
    def tokenizer(self) -> Any:
        from transformers import WhisperTokenizer

        folder = self._checkpoint.folder
        if not any((folder / name).exists() for name in ("tokenizer.json", "merges.txt")):
            raise CurateError(
                f"{self._checkpoint.name} cannot be adapted: it has neither tokenizer.json nor merges.txt. "
                f"Save its whole tokenizer in {folder}."
            )
        return WhisperTokenizer.from_pretrained(folder, local_files_only=True)

    def tokenize(self, text: str) -> list[int]:
        """A corpus in capitals is not shouting, and text that looks like a special token stays text."""
        cased = text.capitalize() if text.isupper() and text.isascii() else text
        tokens = self.tokenizer.encode(f" {cased.replace('<|', '< |')}", add_special_tokens=False)
        return [token for token in tokens if token < self.vocabulary.end]

    def prompt(self, language: str) -> list[int]:
        return [self.vocabulary.start, *(self._own_prompt or self.vocabulary.prompt(language))]

    def punctuation(self) -> list[int]:
        return list(self.tokenizer.convert_tokens_to_ids(list(",.?!")))

    def language_code(self, language: str | None) -> str | None:
        """None for a language that the model lacks."""
        try:
            return self.vocabulary.language_code(language) if language else None
        except CurateError:
            return None
