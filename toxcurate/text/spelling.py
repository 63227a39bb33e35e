"""Spell the sounds of a Hindi word in Roman letters, the way people type them."""

import re

from toxcurate.text.devanagari import CONSONANT, FA, GHHA, KHHA, QA, RRA, RRHA, VOWELS, ZA

_CONSONANTS = "कखगघङचछजझञटठडढणतथदधनपफबभमयरलवशषसह" + QA + KHHA + GHHA + ZA + RRA + RRHA + FA
_CONSONANT_LETTERS = (
    "k kh g gh n ch chh j jh n t th d dh n t th d dh n p f b bh m y r l v sh sh s h q kh g z d dh f"
)
LETTERS = {
    **dict(zip(_CONSONANTS, _CONSONANT_LETTERS.split(), strict=True)),
    **dict(zip(VOWELS, "a a i i u u ri e ai o au o".split(), strict=True)),  # noqa: SIM905
    "_": "",
    "N": "n",
    "H": "h",
}
_TABLE = str.maketrans(LETTERS)

_C = CONSONANT
_RULES = [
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


def spell(sounds: str) -> str:
    """Return the everyday spelling of `sounds`, as `devanagari.spoken_sounds` gives them."""
    for pattern, spelling in _RULES:
        sounds = pattern.sub(spelling, sounds)
    return sounds.translate(_TABLE)
