"""Find the English words that a Devanagari word could be a spelling of.

Both are cut into consonants and the vowel slots around them. Words are looked up by the coarse
classes of their consonants, and every remaining difference has a cost: roughly -log10 of how often
Hindi writers would render the sound that way.
"""

import re
from collections.abc import Iterator
from functools import cache

from toxcurate.text.devanagari import CONSONANT, FA, GHHA, QA, ZA
from toxcurate.text.wordlists import cached, english_words, pronunciations

_FAR = 3.0  # the cost of a rendering that is not listed


def _costs(listed: str) -> dict[str, float]:
    pairs = (entry.partition(":") for entry in listed.split())
    return {sound: float(cost or 0) for sound, _, cost in pairs}


# Each English consonant: its class, and its renderings. English t and d are heard as retroflex.
_CONSONANTS = {
    phone: (group, _costs(listed))
    for phone, group, listed in [
        ("K", "k", f"क {QA}:1"),
        ("G", "g", f"ग {GHHA}:1"),
        ("T", "t", "ट त:2"),
        ("TH", "t", "थ"),
        ("D", "d", "ड द:2"),
        ("DH", "d", "द"),
        ("P", "p", "प"),
        ("F", "f", f"फ {FA}"),
        ("B", "b", "ब"),
        ("V", "v", "व"),
        ("W", "v", "व"),
        ("M", "m", "म N:.2"),
        ("N", "n", "न N ण:1"),
        ("L", "l", "ल"),
        ("R", "r", "र"),
        ("HH", "h", "ह"),
        ("S", "s", f"स ज:1.5 {ZA}:1.5 श:1.5"),
        ("Z", "s", f"ज {ZA} स:.2"),
        ("SH", "s", "श ष:1 स:1.2 च:1.5"),
        ("ZH", "s", f"ज {ZA} श:.3"),
        ("CH", "s", "च श:1.2"),
        ("JH", "s", f"ज {ZA}:.7"),
    ]
}
_CLASS_OF = {sound: group for group, costs in reversed(_CONSONANTS.values()) for sound in costs} | {"N": "n"}

# `-` is no vowel at all.
_VOWELS = {
    phone: _costs(listed)
    for phone, listed in {
        "AA": "Q A:.2 O:1 a:1.5",
        "AE": "E e:.5 A:.7 a:1 Q:1.2",
        "AH": "a _:.5 A:2",
        "AO": "Q o:.2 A:.5 O:.5",
        "AW": "Au AU Ao:.3 A:1 O:1.5",
        "AX": "a _:.2 -:.5 A:1.3 e:1.3 i:1.3 o:1.5",
        "AY": "Ai AI Ay:.2 Aya:.2 Ay_:.2 Ae:.7 ai:1.5 i:1.7",
        "EH": "e E:.4 ea:.2 eya:.2 i:1.5 a:1.7",
        "EY": "e E:1 ei:1 A:1.5",
        "IH": "i I:.4 e:1.3 Iya:.3 ia:.5",
        "IY": "I i:.4 e:1.3 y:.7",
        "OW": "o Q:1 O:1.2",
        "OY": "Qy Qya Qy_ Qi QI Ay:.5 Aya:.5 Ay_:.5 Ai:.7 oi:.3 oy:.3 oya:.3 oy_:.3",
        "UH": "u U:.3 ua:.3 o:.7",
        "UW": "U u:.3 yU:.3 yu:.5",
        "Y": "y I:.3 i:.5 -:.7",
    }.items()
}
# Indian English follows the spelling where American speech has a reduced or merged vowel.
_BY_LETTER = {
    "a": _costs("A:.4 e:.6 E:.7"),
    "e": _costs("e:.3 i:.4 I:.6 E:1"),
    "i": _costs("i:.1 I:.4"),
    "y": _costs("i:.1 I:.4"),
    "o": _costs("o:.4 Q:.3 A:.7"),
    "u": _costs("u:.4 yu:.4 U:.5 yU:.5"),
}
_FOLLOWS_LETTER = {"AX": "aeiouy", "IH": "ae", "IY": "e", "AA": "o", "EH": "a"}

_HINDI_CONSONANT = re.compile(f"((?!य){CONSONANT}|N)")
_PLAIN_VOWELS = str.maketrans({"य": "y", "R": "रi"})
_SPELT_VOWELS = re.compile(r"(?<=[tscg])i[oa]u?|i(?=[aou])|e(?=o)|(?<!q)u(?=a)|[aeiou]+y?|(?<=.)y")


def candidates(sounds: str) -> Iterator[tuple[str, float]]:
    """Yield the English words with the consonants of `sounds`, each with the cost of reading it so."""
    sounds = re.sub(f"({CONSONANT})\\1", r"\1", sounds).translate(_PLAIN_VOWELS).removesuffix("_")
    sounds = re.sub("i(?=y)", "I", sounds)  # Before a glide, length is not heard.
    parts = _HINDI_CONSONANT.split(sounds)
    slots, consonants = parts[::2], parts[1::2]
    key = _key([_CLASS_OF.get(consonant, "?") for consonant in consonants])
    for entry in filter(None, _index().get(key, "").split("|")):
        word, *english = entry.split(" ")
        if bool(english[0]) != bool(slots[0]) or (english[-1] and not slots[-1]):
            continue  # A vowel may come or go inside a word, but not at its ends.
        cost = sum(
            _CONSONANTS[phone][1].get(sound, _FAR)
            for phone, sound in zip(english[1::2], consonants, strict=True)
        )
        yield word, cost + sum(map(_slot_cost, english[::2], slots))


def _key(classes: list[str]) -> str:
    return re.sub("m(?=[pbf])", "n", "".join(classes))


@cache
def _slot_cost(english: str, hindi: str) -> float:
    """The cheapest way to write the English vowels of a slot ("IY,AXo") as its Hindi ones ("iya")."""
    if not english:
        return {"": 0, "_": 0.1, "a": 1.2}.get(hindi, _FAR)
    vowel, _, rest = english.partition(",")
    phone, letter = vowel.rstrip("aeiouy"), vowel[2:]
    renderings = list(_VOWELS[phone].items())
    if letter and letter in _FOLLOWS_LETTER.get(phone, ""):
        renderings += _BY_LETTER[letter].items()
    best = _FAR
    for sounds, cost in renderings:
        if hindi.startswith(sounds := sounds.strip("-")):
            left = hindi[len(sounds) :]
            if rest:  # A य may glide between two vowels.
                best = min(best, *(cost + _slot_cost(rest, r) for r in (left, left.removeprefix("y"))))
            elif not left:
                best = min(best, cost)
    return best


@cache
def _index() -> dict[str, str]:
    index: dict[str, str] = cached("english-sounds", _build_index)
    return index


def _build_index() -> dict[str, str]:
    """Map consonant classes to entries such as "office AAo F IHi S ", joined by "|"."""
    common = english_words()
    entries: dict[str, set[str]] = {}
    for word, phones in pronunciations():
        if word in common and word.isalpha() and len(word) > 1:
            for reading in _indian_readings(word, phones):
                parts = _alternate(word, reading)
                key = _key([_CONSONANTS[phone][0] for phone in parts[1::2]])
                entries.setdefault(key, set()).add(" ".join([word, *parts]))
    return {key: "|".join(sorted(found)) for key, found in entries.items() if key}


def _indian_readings(word: str, phones: list[str]) -> set[str]:
    """Respell American phones as Indian English says them, in each way that it does."""
    said = re.sub(r"\d", "", " ".join(phones).replace("AH0", "AX")) + " "
    said = said.replace("AW ER", "AA V ER").replace("AW AX", "AA V AX").replace("ER ", "AX R ")
    said = re.sub("NG (?![GK])", "N G ", said).replace("NG", "N")
    said = re.sub(r"\b(\w+ )\1", r"\1", said)
    readings = {said}
    if word.endswith("ed"):
        readings.add(re.sub("T $", "D ", said))
    if "wh" in word:
        readings.add(re.sub(r"(?:HH )?\bW ", "W HH ", said, count=1))
    if "du" in word:
        readings.add(said.replace("JH", "D Y"))
    if "th" in word:
        readings.add(re.sub("DH $", "TH ", said))
    return readings


def _alternate(word: str, reading: str) -> list[str]:
    """Split phones into slot, consonant, slot..., noting each vowel's letter where that is clear."""
    phones = reading.split()
    vowel_count = sum(phone in _VOWELS and phone != "Y" for phone in phones)
    letters = [group.lstrip("i")[:1] or "i" for group in _SPELT_VOWELS.findall(word)]
    if len(letters) > vowel_count:  # Some e is silent: most likely the last that follows a consonant.
        spoken = re.sub(r"(?<=[^aeiou])e(?=[sd]?$|ly$|ments?$|ful$|less$|ness$)", "", word)
        letters = [group.lstrip("i")[:1] or "i" for group in _SPELT_VOWELS.findall(spoken)]
    if len(letters) + word.endswith(("le", "les", "led", "sm")) < vowel_count or len(letters) > vowel_count:
        letters = []
    parts = [""]
    for phone in phones:
        if phone in _CONSONANTS:
            parts += [phone, ""]
        else:
            letter = letters.pop(0) if letters and phone != "Y" else ""
            parts[-1] += ("," if parts[-1] else "") + phone + letter
    return parts
