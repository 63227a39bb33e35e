"""Romanisation on Dakshina and word tags on HingLID, beside simple baselines.

The rules were tuned by reading errors on one half of each file; the other half was only ever scored.
Peers: pip install uroman indic-transliteration
"""

import time
import zlib
from collections import defaultdict
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from harness import new_parser

from toxcurate.text.romanize import romanize
from toxcurate.text.tagging import tag_words

Sentence = list[tuple[str, str]]


def read_dakshina(data: Path) -> list[dict[str, set[str]]]:
    """The tuning half and the held-out half: each word with its attested spellings."""
    halves: list[dict[str, set[str]]] = [defaultdict(set), defaultdict(set)]
    for line in (data / "hinglish_text/hi.translit.sampled.dev.tsv").read_text("utf-8").splitlines():
        word, spelling, _ = line.split("\t")
        halves[zlib.crc32(word.encode()) % 2][word].add(spelling)
    return halves


def read_hinglid(data: Path) -> list[list[Sentence]]:
    blocks = (data / "hinglish_text/validation.txt").read_text("utf-8").strip().split("\n\n")
    sentences = [[(line[:-3], line[-2:].lower()) for line in block.splitlines()] for block in blocks]
    return [sentences[::2], sentences[1::2]]


def romanisers() -> dict[str, Callable[[str], str] | None]:
    found: dict[str, Callable[[str], str] | None] = {"toxcurate": romanize}
    found["uroman"] = found["indic-transliteration"] = None
    if find_spec("uroman"):
        from uroman import Uroman

        uroman = Uroman()
        found["uroman"] = lambda word: uroman.romanize_string(word, lcode="hin")
    if find_spec("indic_transliteration"):
        from indic_transliteration.sanscript import DEVANAGARI, OPTITRANS, transliterate

        found["indic-transliteration"] = lambda word: transliterate(word, DEVANAGARI, OPTITRANS).lower()
    return found


def tag_by_english_frequency(words: list[str]) -> list[str]:
    """The threshold is the best one on the tuning half."""
    from wordfreq import zipf_frequency

    return ["en" if zipf_frequency(word, "en") >= 4.5 else "hi" for word in words]


def print_row(name: str, halves: list[list[bool]], seconds: float) -> None:
    shares = [f"{sum(hits) / len(hits):.1%}" for hits in (*halves, halves[0] + halves[1])]
    print(f"| {name} | {' | '.join(shares)} | {sum(map(len, halves)):,} | {seconds:.1f} |")


def main() -> None:
    parser = new_parser(__doc__)
    data = parser.parse_args().data
    tag_words([romanize("कंप्यूटर"), "bhai"])  # The word indexes are built once, outside the timings.
    print("| Method | Tuning half | Held-out half | All | Words | CPU seconds |\n|---|---|---|---|---|---|")

    dakshina = read_dakshina(data)
    for name, convert in romanisers().items():
        if convert is None:
            print(f"| Dakshina: {name} | not installed | | | | |")
            continue
        started = time.process_time()
        hits = [[convert(word) in attested for word, attested in half.items()] for half in dakshina]
        print_row(f"Dakshina: {name}", hits, time.process_time() - started)

    hinglid = read_hinglid(data)
    for name, tagger in {"toxcurate": tag_words, "English frequency": tag_by_english_frequency}.items():
        started = time.process_time()
        tagged = [
            [
                (word, tag == given)
                for sentence in half
                for (word, given), tag in zip(sentence, tagger([word for word, _ in sentence]), strict=True)
            ]
            for half in hinglid
        ]
        seconds = time.process_time() - started
        print_row(f"HingLID: {name}", [[hit for _, hit in half] for half in tagged], seconds)
        # HingLID labels Hindi typed without vowels ("h" for hai, "kr" for kar) as English.
        spelt_out = [[hit for word, hit in half if set(word) & set("aeiou")] for half in tagged]
        print_row(f"HingLID, words with a vowel: {name}", spelt_out, seconds)


if __name__ == "__main__":
    main()
