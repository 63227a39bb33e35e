"""A recipe's abusive words: how each is spelt in everyday writing, and which of them a text holds."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from importlib.resources import files
from pathlib import Path

from toxcurate.errors import CurateError
from toxcurate.schemas.recipe import LexiconSettings
from toxcurate.tables import read_text
from toxcurate.text.normalize import normalize, normalize_word

MAX_ENTRIES = 20_000


@dataclass(frozen=True)
class Entry:
    """One word. The first of its spellings in each script is the everyday one."""

    spellings: tuple[str, ...]

    @property
    def name(self) -> str:
        """The everyday Roman spelling, or the first spelling where there is no Roman one."""
        return self.everyday(roman=True) or self.spellings[0]

    def everyday(self, *, roman: bool) -> str | None:
        return next((spelling for spelling in self.spellings if spelling.isascii() == roman), None)


@dataclass(frozen=True)
class Lexicon:
    """Where two entries share a spelling, the later one has it."""

    entries: tuple[Entry, ...] = ()

    def lookup(self, word: str) -> Entry | None:
        """The entry with this spelling, whatever the word's case and punctuation."""
        return self._by_spelling.get(normalize_word(word))

    def written_in(self, text: str) -> list[str]:
        """The names of the entries that the text spells out, in its order. The longest phrase wins."""
        words, names, position = normalize(text).split(), [], 0
        while position < len(words):
            length = self._longest_phrase.get(words[position], 0)
            while length and " ".join(words[position : position + length]) not in self._by_spelling:
                length -= 1
            if length:
                names.append(self._by_spelling[" ".join(words[position : position + length])].name)
            position += length or 1
        return list(dict.fromkeys(names))

    def suspected(self, text: str, sounds_like: Iterable[str] = ()) -> list[str]:
        """The entries that an item holds or may hold: those in its text, then those it sounds like."""
        suggested = (entry.name for word in sounds_like if (entry := self.lookup(word)))
        return list(dict.fromkeys([*self.written_in(text), *suggested]))

    @cached_property
    def _by_spelling(self) -> dict[str, Entry]:
        return {normalize(spelling): entry for entry in self.entries for spelling in entry.spellings}

    @cached_property
    def _longest_phrase(self) -> dict[str, int]:
        """For each word that starts a spelling, the number of words in the longest such spelling."""
        phrases = sorted((spelling.split() for spelling in self._by_spelling), key=len)
        return {words[0]: len(words) for words in phrases if words}


def load_lexicon(settings: LexiconSettings, folder: Path) -> Lexicon:
    """The built-in words, then the user's own, whose file is named relative to `folder`."""
    if settings.file is None:
        return built_in_lexicon(settings.built_in)
    path = folder / settings.file
    if not path.is_file():
        raise CurateError(
            f"The lexicon's file in curate.toml is {path}, which is not there. Add it, or remove the key."
        )
    status = path.stat()
    return _with_own_words(settings.built_in, path.absolute(), (status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=4)
def _with_own_words(languages: tuple[str, ...], path: Path, _version: tuple[int, int]) -> Lexicon:
    """Cached, since a command asks for it at every source."""
    own = tuple(_entries(read_text(path)))
    if len(own) > MAX_ENTRIES:
        raise CurateError(f"{path} has {len(own):,} words. A lexicon holds at most {MAX_ENTRIES:,}.")
    return Lexicon(built_in_lexicon(languages).entries + own)


@cache
def built_in_lexicon(languages: tuple[str, ...] = LexiconSettings().built_in) -> Lexicon:
    folder = files("toxcurate.schemas") / "lexicons"
    texts = ((folder / f"{language}.txt").read_text(encoding="utf-8") for language in languages)
    return Lexicon(tuple(entry for text in texts for entry in _entries(text)))


def _entries(text: str) -> Iterator[Entry]:
    """A spreadsheet parts cells with any of these signs, and may quote them."""
    for line in text.splitlines():
        cells = (cell.replace('"', " ").replace("\ufeff", " ") for cell in re.split("[,;\t]", line))
        spellings = tuple(filter(None, (" ".join(cell.split()) for cell in cells)))
        if spellings and not spellings[0].startswith("#"):
            yield Entry(spellings)
