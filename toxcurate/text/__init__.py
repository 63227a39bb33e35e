"""Normalising, romanising, word-level language tags and the quick n-gram classifier."""

from typing import TYPE_CHECKING

from toxcurate.lazy import load_names_lazily

if TYPE_CHECKING:
    from toxcurate.text.mixing import Mixing, measure_mixing
    from toxcurate.text.ngram import NgramClassifier
    from toxcurate.text.romanize import romanize
    from toxcurate.text.tagging import tag_words as tag

__all__ = ["Mixing", "NgramClassifier", "measure_mixing", "romanize", "tag"]
load_names_lazily(__name__)
