"""Read a Devanagari word as it is spoken in Hindi, and spell those sounds in Roman letters by rule.

A word becomes a string of sounds, one character each. Consonants keep their letters. Vowels are
`a A i I u U R e E o O Q` (अ आ इ ई उ ऊ ऋ ए ऐ ओ औ ऑ), `_` is an inherent vowel that speech drops,
`N` is nasalisation and `H` the visarga.
"""

import re
import unicodedata
from collections.abc import Mapping

VOWELS = "aAiIuUReEoOQ"
CONSONANT = "[\u0915-\u0939\u0958-\u095f]"
# Unicode keeps these decomposed, but one character a sound is what the rules here need.
QA, KHHA, GHHA, ZA, RRA, RRHA, FA, YYA = map(chr, range(0x958, 0x960))
LONGEST_WORD = 60  # characters; anything longer is noise, and is not looked up
NUKTA = "\u093c"
WORD = re.compile("[\u0904-\u0939\u0950\u0958-\u0961\u0972-\u097f][\u0900-\u0963\u0971-\u097f\u200c\u200d]*")

_DOTTED = dict(zip("कखगजडढफय", (QA, KHHA, GHHA, ZA, RRA, RRHA, FA, YYA), strict=True))
_SIGNS = dict(zip("ािीुूृॄॢॣेॆॅैोॊौॉ्", [*"AiIuURRRReeEEooOQ", ""], strict=True))
_LETTERS = dict(zip("अऄआइईउऊऋॠऌॡएऎऍॲऐओऒऔऑॳॴॵॶॷंँऀः", "aaAiIuURRRReeEEEooOQeoOuUNNNH", strict=True))
_RARE_CONSONANTS = str.maketrans("ऩऱळऴ" + YYA + "ॹॺॻॼॾॿ", "नरललय" + ZA + "यगजडब")
_VOWEL = f"[{VOWELS}]"
# On the reversed word, since Hindi drops vowels from the right: a between single consonants.
_MEDIAL_SCHWA = re.compile(f"({_VOWEL}(?!य){CONSONANT})a(?={CONSONANT}N?{_VOWEL})")
_SPOKEN_FINAL = re.compile(f"(?:{CONSONANT}[यरव]|[iI]य|^{CONSONANT}?)a$")
_ENDINGS = frozenset("पुर नगर गढ़ गंज वाला वाले वाली कर दार कार वाद वादी बाज करण शील हीन".split())  # noqa: SIM905
_PREFIXES = ("अनु", "परि", "प्रति", "अभि", "अधि", "प्र", "अ", "सु", "वि", "बे")
_COMMON_ZIPF = 3.3  # about twice in a million words

_CONSONANTS = "कखगघङचछजझञटठडढणतथदधनपफबभमयरलवशषसह" + QA + KHHA + GHHA + ZA + RRA + RRHA + FA
_CONSONANT_LETTERS = (
    "k kh g gh n ch chh j jh n t th d dh n t th d dh n p f b bh m y r l v sh sh s h q kh g z d dh f"
)
ROMAN_LETTERS = {
    **dict(zip(_CONSONANTS, _CONSONANT_LETTERS.split(), strict=True)),
    **dict(zip(VOWELS, "a a i i u u ri e ai o au o".split(), strict=True)),  # noqa: SIM905
    "_": "",
    "N": "n",
    "H": "h",
}
_TO_ROMAN = str.maketrans(ROMAN_LETTERS)

_C = CONSONANT
_SPELLING_RULES = [
    (re.compile(pattern), spelling)
    for pattern, spelling in [
        ("जञ_$", "gya"),
        ("जञ", "gy"),
        ("चछ", "cch"),
        ("चच", "cch"),
        # Long vowels are doubled where they carry the word: kaam, aap, teen, but hamara.
        (f"^({_C}*)A(?=N?{_C}_$)", r"\1aa"),
        (f"^A(?={_C}[{VOWELS}_]|N|[iIeou])", "aa"),
        (f"^({_C}+)I(?=N?{_C}_$)", r"\1ee"),
        (f"^({_C}+)U(?=N?{_C}_$)", r"\1oo"),
        ("(?<=[aA])e", "ye"),
        ("(?<=[iI])e", "ye"),
        (f"(?<={_C}a)I$", "yi"),
        ("N(?=[पबभ])", "m"),
        ("N(?=[नम])", ""),
        (f"H(?={_C})", ""),
        ("^फ(?=U|oo)", "ph"),
        (f"(?<=[सशदख{KHHA}])व|(?<=[तज])व(?=A)|(?<=[_AN])व(?=A)|^व(?=A[लह])", "w"),
    ]
]


def tidy(word: str) -> str:
    """Return the one encoding of a word under which it is looked up."""
    return unicodedata.normalize(
        "NFC", word.replace("\u200c", "").replace("\u200d", "").replace("ाॅ", "ॉ").replace("ॅं", "ँ")
    )


def written_sounds(word: str) -> str:
    """Return the sounds of a tidied word, with every inherent vowel in place."""
    sounds: list[str] = []
    open_consonant = False
    for letter in word.replace("ॐ", "ओम").translate(_RARE_CONSONANTS):
        if letter == NUKTA:
            if open_consonant:
                sounds[-2] = _DOTTED.get(sounds[-2], sounds[-2]).replace(YYA, "य")
            continue
        if letter in _SIGNS:
            # With no consonant to attach to, it amends the vowel before it: अा is typed for आ.
            sounds[-1:] = [_SIGNS[letter]]
        elif letter in _LETTERS:
            sounds.append(_LETTERS[letter])
        elif open_consonant := "क" <= letter <= "ह" or QA <= letter <= YYA:
            sounds += [letter, "a"]
            continue
        open_consonant = False
    return "".join(sounds)


def spoken_sounds(word: str, known: Mapping[str, float]) -> str:
    """Return the sounds of a tidied word, with `_` for each inherent vowel that is not spoken.

    The rule is Ohala's (Aspects of Hindi Phonology, 1983). It stops at the seam of a compound, so
    `known` (Hindi words and their Zipf frequencies) is used to find seams: लोक|सभा, not "lokasbha".
    """
    if len(word) > LONGEST_WORD:
        return _drop_schwas(word)
    if seam := _compound_seam(word, known):
        return _drop_schwas(word[:seam]) + _drop_schwas(word[seam:])
    for prefix in _PREFIXES:
        stem = word.removeprefix(prefix)
        if stem != word and _is_common(stem, known) and known[stem] > known.get(word, 0):
            return written_sounds(prefix) + _drop_schwas(stem)
    return _drop_schwas(word)


def _drop_schwas(word: str) -> str:
    sounds = written_sounds(word)
    if sounds.endswith("a") and (not _SPOKEN_FINAL.search(sounds) or sounds.endswith("रवa")):
        sounds = sounds[:-1] + "_"
    return _MEDIAL_SCHWA.sub(r"\1_", sounds[::-1])[::-1]


def _compound_seam(word: str, known: Mapping[str, float]) -> int:
    best, best_seam = 0.0, 0
    for seam in range(2, len(word) - 1):
        head, tail = word[:seam], word[seam:]
        if head in known and (tail in _ENDINGS or (len(head) > 2 and _is_common(tail, known))):
            strength = known.get(head, 0) + known.get(tail, _COMMON_ZIPF)
            if strength > best:
                best, best_seam = strength, seam
    return best_seam


def _is_common(word: str, known: Mapping[str, float]) -> bool:
    return len(word) > 2 and known.get(word, 0) >= _COMMON_ZIPF


def spell(sounds: str) -> str:
    """Return the everyday spelling of `sounds`, as `spoken_sounds` gives them."""
    for pattern, spelling in _SPELLING_RULES:
        sounds = pattern.sub(spelling, sounds)
    return sounds.translate(_TO_ROMAN)
