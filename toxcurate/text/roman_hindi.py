"""How likely a word in Roman letters is as a spelling of some Hindi word.

People type नहीं as nahi, nahin, nhi or nahee. Each sound has its spellings with their probabilities, and
a word's probability is the sum, over the known words that it can spell, of frequency times spelling.
"""

from collections import defaultdict
from functools import cache

from toxcurate.text.devanagari import FA, GHHA, KHHA, QA, ROMAN_LETTERS, RRA, RRHA, ZA, spoken_sounds
from toxcurate.text.loans import english_spelling
from toxcurate.text.wordlists import cached, hindi_words, read_spellings

# Spellings besides the usual one, which takes the remaining probability. `-` is leaving the sound out.
_OTHER_SPELLINGS = {
    "a": "-:.15 e:.03 u:.015 aa:.005 o:.003",
    "_": "a:.1 e:.005",
    "A": "aa:.25 -:.015 ah:.003",
    "i": "e:.05 ee:.01 -:.015 y:.005 ii:.002",
    "I": "ee:.1 e:.02 ii:.01 y:.01 ey:.003 ie:.002 -:.005",
    "u": "o:.03 oo:.02 -:.015 uu:.002",
    "U": "oo:.25 o:.04 uu:.01 ou:.005",
    "R": "ru:.1 r:.05",
    "e": "ey:.02 ay:.02 ai:.015 ei:.015 a:.01 ee:.005 i:.01 ye:.01 y:.005 -:.03 eh:.005 ae:.003",
    "E": "e:.15 ae:.03 ei:.02 ay:.02 a:.02 ey:.01 i:.005 -:.02",
    "o": "oh:.02 oo:.01 u:.015 ou:.005 -:.005",
    "O": "o:.15 ou:.08 ow:.01 aw:.01 u:.01",
    "N": "-:.35 m:.04",
    "H": "-:.5",
    "क": "q:.01 c:.005 ck:.002",
    "ख": "k:.04",
    "घ": "g:.08",
    "च": "c:.02 -:.01",
    "छ": "ch:.6 6:.002",
    "ज": "z:.1 g:.003",
    "झ": "j:.1 z:.02",
    "ञ": "y:.5",
    "ठ": "t:.1",
    "ड": "r:.05 dh:.02",
    "ढ": "d:.2 rh:.05",
    "त": "th:.015",
    "थ": "t:.08",
    "द": "dh:.015",
    "ध": "d:.1",
    "फ": "ph:.45",
    "भ": "b:.08 v:.015",
    "य": "i:.04 -:.04 e:.01",
    "व": "w:.45 b:.01 o:.005",
    "श": "s:.12",
    "ष": "s:.15",
    "स": "sh:.01",
    "ह": "-:.02",
    QA: "k:.7",
    KHHA: "k:.05",
    GHHA: "gh:.1",
    ZA: "j:.4",
    RRA: "r:.2 dh:.05 rh:.02",
    RRHA: "d:.3 rh:.1 r:.05",
    FA: "ph:.1",
}
_NEGLIGIBLE = 1e-4  # a spelling less likely than this is not followed further
_LONGEST_SPELLING = 3


@cache
def _readings() -> dict[str, list[tuple[str, float]]]:
    """For each run of letters, the sounds that it spells and the probability of its being chosen."""
    readings = defaultdict(list)
    for sound, usual in ROMAN_LETTERS.items():
        others = dict(entry.split(":") for entry in _OTHER_SPELLINGS.get(sound, "").split())
        readings[usual].append((sound, 1 - sum(map(float, others.values()))))
        for letters, probability in others.items():
            readings[letters.strip("-")].append((sound, float(probability)))
        if sound > "z" and len(usual) == 1:
            readings[usual * 2].append((sound, 0.01))  # for emphasis: "bass", "yaarr"
    readings["gy"].append(("जञ", 0.9))
    readings["x"].append(("कष", 0.1))
    return dict(readings)


@cache
def native_words() -> dict[str, float]:
    """The sounds of known Hindi words that are not English loans, with their share of running text."""

    def build() -> dict[str, float]:
        shares: dict[str, float] = defaultdict(float)
        for word, zipf in hindi_words().items():
            if len(word) > 1 and not english_spelling(word):
                shares[spoken_sounds(word, {})] += 10 ** (zipf - 9)
        return shares

    words: dict[str, float] = cached("hindi-sounds", build)
    return words


@cache
def borrowed_words() -> dict[str, float]:
    """The English content words that Hindi text uses, with their share of all such use."""

    def build() -> dict[str, float]:
        uses: dict[str, float] = defaultdict(float)
        for word, zipf in hindi_words().items():
            if word not in read_spellings("english_grammar") and (english := english_spelling(word)):
                uses[english] += 10**zipf
        total = sum(uses.values())
        return {english: count / total for english, count in uses.items()}

    words: dict[str, float] = cached("borrowed", build)
    return words


@cache
def _beginnings() -> frozenset[str]:
    return frozenset(sounds[:end] for sounds in native_words() for end in range(1, len(sounds) + 1))


@cache
def _steps(letters: str) -> list[tuple[float, int, str]]:
    """The ways to read on into these letters, likeliest first: probability, letters used, and the sound."""
    found = [
        (probability, length, sound)
        for length in range(len(letters) + 1)
        for sound, probability in _readings().get(letters[:length], ())
    ]
    return sorted(found, reverse=True)


def known_hindi_probability(word: str) -> float:
    """The probability that a word of romanised Hindi is `word` (lower case), as a known word's spelling."""
    beginnings, shares = _beginnings(), native_words()
    steps_after = [_steps(word[read : read + _LONGEST_SPELLING]) for read in range(len(word) + 1)]
    total = 0.0
    paths = [(0, "", 1.0)]  # letters read, sounds so far, probability of that spelling
    while paths:
        read, sounds, probability = paths.pop()
        if read == len(word):
            total += probability * shares.get(sounds, 0.0)
        for step, length, sound in steps_after[read]:
            if probability * step <= _NEGLIGIBLE:
                break
            if sounds + sound in beginnings:
                paths.append((read + length, sounds + sound, probability * step))
        if sounds and sounds[-1] > "z" and sounds + sounds[-1] in beginnings:
            paths.append((read, sounds + sounds[-1], probability * 0.2))  # a doubled consonant typed once
    return total
