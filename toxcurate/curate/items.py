"""Giving an item what follows from its words: confidence, romanisation, language mix and clean-up flags."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from toxcurate.schemas.records import Item, Word
from toxcurate.text.cleanup import cleanup_flags
from toxcurate.text.lexicon import Lexicon
from toxcurate.text.mixing import measure_mixing
from toxcurate.text.romanize import romanize


def with_words(item: Item, words: Sequence[Word]) -> Item:
    """The item with the mean confidence of these words, and all that they sound like."""
    known = [word.confidence for word in words if word.confidence is not None]
    return replace(
        item,
        confidence=round(fmean(known), 3) if known else None,
        sounds_like=tuple(dict.fromkeys(name for word in words for name in word.sounds_like)),
    )


def describe(item: Item, lexicon: Lexicon | None = None) -> Item:
    """`lexicon` spells its words in the romanisation. None stands for the built-in one."""
    if not item.text:
        return item
    mixing = measure_mixing(item.text)
    return replace(
        item,
        roman=romanize(item.text, lexicon),
        hindi_share=mixing.hindi_share,
        mixing_index=mixing.mixing_index,
        flags=tuple(dict.fromkeys([*item.flags, *cleanup_flags(item.text)])),
    )
