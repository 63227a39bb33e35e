"""Finding a word in a long text, in any script or near spelling: "bewakoof", बेवकूफ़, "bevkuf".

A pattern picks out the words that start with the same two consonants, and only those are compared by sound.
That is quick enough to need no index, which every stage would have to keep and `forget` to purge.
"""

import re
from collections.abc import Iterator
from functools import cache
from string import ascii_letters

from rapidfuzz.distance import OSA
from rapidfuzz.fuzz import ratio

from toxcurate.text.lexicon import Lexicon
from toxcurate.text.normalize import normalize
from toxcurate.text.sounds_alike import loose_spelling, roman_sounds, sound_key

SAME, SAME_SOUND, NEAR = 0, 1, 2  # how far a word is from the one wanted
_NEAR_RATIO = 88
_PLURAL_ENDINGS = ("s", "o", "on", "en", "yon", "yan")
_SHORTEST_STEM = 4  # letters. A shorter word that is clipped or lengthened is too often another word.
_INNER_A = re.compile("(?<=[^aeiou])a(?=[^aeiou])")

# The scripts that put spaces between words. `\w` would leave out the vowel signs of Indian ones.
_WORD_CHARACTERS = "0-9A-Za-z'\u00c0-\u0963\u0966-\u0dff\u1e00-\u1fff\u200c\u200d\u2019"
_LETTER, _BREAK = f"[{_WORD_CHARACTERS}]", f"[^{_WORD_CHARACTERS}]"
_WORD = re.compile(rf"(?!['\u2019]){_LETTER}+(?<!['\u2019])")  # without quotation marks around it
_PUNCTUATION = ".,;:?!\"'()[]{}।॥…“”‘’"
_SPOKEN = re.compile("[a-z\u0900-\u0d7f]+")
_CONFUSED = ("kgqcx", "cjsz", "td", "pbfvw", "r", "l", "mn")  # consonants that spellings swap
_APOSTROPHES = "'\u2019"  # inside a word, or quotation marks around it
_SOFT = "aeiouyh"
_NASAL_SIGNS = "".join(chr(block + offset) for block in range(0x900, 0xD80, 0x80) for offset in (1, 2))


class WordFinder:
    """Finds one word. One that has no sound here, such as a number or an emoji, is found as it is written."""

    def __init__(self, word: str, lexicon: Lexicon, roman: str | None = None) -> None:
        """`roman` is how the word is romanised, which for a loan is its English spelling."""
        self._lexicon, self._word = lexicon, normalize(word)
        self._entry = lexicon.lookup(word)
        self._is_spoken = bool(_SPOKEN.fullmatch(self._word) and re.fullmatch(f"{_LETTER}+", word))
        self._forms = {self._word, normalize(roman or word)}
        sounds = set(map(roman_sounds, self._forms))
        self._loose, self._keys = set(map(loose_spelling, sounds)), set(map(sound_key, sounds))
        self._distance = cache(self._distance_to)
        if self._is_spoken:
            listed = self._entry.spellings if self._entry else ()
            starts = "|".join(sorted({_start_pattern(form) for form in (*self._forms, *listed)}))
            self._pattern = re.compile(f"{_BREAK}((?:{starts}){_LETTER}*)")
        else:
            before = f"(?<!{_LETTER})" if re.match(_LETTER, word) else ""
            after = f"(?!{_LETTER})" if re.match(_LETTER, word[-1]) else ""
            self._pattern = re.compile(f"{before}({re.escape(word)}){after}", re.IGNORECASE)

    def find(self, text: str) -> Iterator[tuple[int, int, int]]:
        """The start, end and distance of each occurrence."""
        for match in self._pattern.finditer(f" {text}"):
            if (distance := self._distance(match[1])) is not None:
                start = match.end(1) - 1 - len(match[1].lstrip(_APOSTROPHES))
                yield start, start + len(match[1].strip(_APOSTROPHES)), distance

    def find_either(self, text: str, roman: str) -> list[tuple[int, int, int]]:
        """As `find`, in order, with the words of `text` that only its romanisation `roman` gives away."""
        found = {(start, end): distance for start, end, distance in self.find(text)}
        words, romans = ([word.span() for word in _WORD.finditer(spelling)] for spelling in (text, roman))
        if len(words) == len(romans):
            written = dict(zip(romans, words, strict=True))
            for start, end, distance in self.find(roman):
                if place := written.get((start, end)):
                    found[place] = min(distance, found.get(place, distance))
        return sorted((*place, distance) for place, distance in found.items())

    def _distance_to(self, written: str) -> int | None:
        word = normalize(written)
        if word in self._forms or not self._is_spoken:
            return SAME
        if not _SPOKEN.fullmatch(word):
            return None
        if self._entry and self._lexicon.lookup(word) == self._entry:
            return SAME_SOUND
        if loose_spelling(sounds := roman_sounds(word)) in self._loose:
            return SAME_SOUND
        key = sound_key(sounds)
        sounds_near = any(ratio(key, wanted) >= _NEAR_RATIO for wanted in self._keys)
        is_variant = _swaps_two_letters(word, self._word) or any(_is_form_of(word, f) for f in self._forms)
        return NEAR if sounds_near or is_variant else None


def _is_form_of(word: str, wanted: str) -> bool:
    """Whether the word is the wanted one in the plural, or clipped as in chat: "nhi" for "nahi"."""
    if len(wanted) < _SHORTEST_STEM:
        return False
    return word == _INNER_A.sub("", wanted) or word in [wanted + ending for ending in _PLURAL_ENDINGS]


def _swaps_two_letters(word: str, wanted: str) -> bool:
    """Whether the word is a typing slip for the wanted one. In a short word, a swap makes another word."""
    return len(word) > 4 and sorted(word) == sorted(wanted) and OSA.distance(word, wanted) == 1


def query_words(query: str) -> list[str]:
    """The query's words without their punctuation. The longest come first, since they are rarest."""
    words = (word.strip(_PUNCTUATION) or word for word in re.split(r"\s+|(?<=\w)[-,/](?=\w)", query.strip()))
    return sorted(dict.fromkeys(filter(None, words)), key=len, reverse=True)


def _start_pattern(word: str) -> str:
    """Matches the start of every word that might sound like this one."""
    soft = _letters_like(_SOFT) + _APOSTROPHES + "\u200c\u200d"
    consonants = re.sub(r"(.)\1+", r"\1", re.sub(f"[{_SOFT}]|[^a-z]", "", roman_sounds(word)))
    classes = [_letters_like("".join(g for g in _CONFUSED if letter in g)) for letter in consonants[:2]]
    if len(classes) == 2:
        return f"[{soft}]*+[{classes[0]}][{soft}{classes[0]}]*?[{classes[1]}]"
    # A final n is often left out, as in "nahin".
    return f"[{soft}{''.join(classes)}]++[nN]?(?!{_LETTER})"


@cache
def _letters_like(roman: str) -> str:
    """The letters and signs, of the Latin and Indian scripts, whose sound starts with one of these."""
    letters = "".join(letter for letter, sound in _first_sounds().items() if sound in roman)
    return letters + _NASAL_SIGNS if "n" in roman else letters


@cache
def _first_sounds() -> dict[str, str]:
    """A sign that is no consonant counts as a vowel. Unicode lays out nine Indian scripts alike."""
    sounds = {letter: letter.lower() for letter in ascii_letters}
    for offset in range(0x80):
        is_consonant = 0x15 <= offset <= 0x39 or 0x58 <= offset <= 0x5F
        sound = roman_sounds(chr(0x900 + offset))[:1] if is_consonant else "a"
        if offset not in (0x64, 0x65):  # the dandas
            sounds |= {chr(block + offset): sound for block in range(0x900, 0xD80, 0x80)}
    return sounds
