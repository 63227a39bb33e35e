"""Transcripts of abusive and spontaneous Hindi: swear words kept and invented, languages, scraps and doubts.

python benchmarks/real_speech.py [--data DIR] [--model ID] [ROW ...]

Each row is one `curate run` with the language set to Hindi. Nothing is timed.
"""

import csv
import re
import tempfile
from collections import defaultdict
from pathlib import Path

import jiwer
from harness import CURATE, curate_json, new_parser, run
from transcription import TURBO, comparable, read_spans, text_scores

from toxcurate.text.romanize import romanize


def transcribed(files, model):
    """Each file's items by its name, and all the words."""
    with tempfile.TemporaryDirectory() as folder:
        run(*CURATE, "init", folder, "--recipe", "detoxy", "--language", "hi")
        run(*CURATE, "-w", folder, "run", *files, "--model", model, "--no-clips")
        sources, items, words = (curate_json("-w", folder, "list", x) for x in ("sources", "items", "words"))
    names, by_name = {source["id"]: Path(source["title"]).stem for source in sources}, defaultdict(list)
    for item in items:
        by_name[names[item["source"]]].append(item)
    return by_name, words


def read_tsv(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def swearing(data, model):
    folder = data / "swearing"
    patterns = {row["word"]: re.compile(row["pattern"]) for row in read_tsv(folder / "spellings.tsv")}
    clips = {Path(row["file"]).stem: row["words"].split() for row in read_tsv(folder / "clips.tsv")}
    items, _ = transcribed(sorted(folder.glob("*.opus")), model)
    texts = {name: " ".join(item["roman"] for item in items[name]).lower() for name in clips}
    written = {name for name in clips if any(pattern.search(texts[name]) for pattern in patterns.values())}
    suspected = {name for name in clips if any(item["suspected"] for item in items[name])}
    abusive = {name for name in clips if clips[name]}
    kept = [bool(patterns[word].search(texts[name])) for name in clips for word in clips[name]]
    print(f"swear words kept: {sum(kept)} of {len(kept)}")
    found = abusive & (written | suspected)
    print(f"abusive clips with one written or suspected: {len(found)} of {len(abusive)}")
    print(
        f"harmless clips, of {len(clips) - len(abusive)}: {len(written - abusive)} with one written, "
        f"{len(suspected - abusive)} with one suspected"
    )


def scenes(data, model):
    items, _ = transcribed(sorted((data / "scenes").glob("*.opus")), model)
    for name, own in items.items():
        english = sum(item["text"].isascii() for item in own if item["text"])
        print(f"{name}: {english} of {len(own)} items are wholly in Roman letters")
    spoken = [item for own in items.values() for item in own if item["text"]]
    scraps = sum(len(item["text"].split()) <= 2 for item in spoken)
    seconds = sum(item["end"] - item["start"] for item in spoken) / len(spoken)
    print(f"items of two words or fewer: {scraps} of {len(spoken)}; an item lasts {seconds:.1f} s on average")


def conversation(data, model):
    items, words = transcribed([data / "speech" / "conversation.opus"], model)
    reference = read_spans(data / "speech" / "conversation.tsv")
    print(text_scores(reference, [(item["text"],) for item in items["conversation"]], romanize))
    parts = [(part, word) for word in words for part in comparable(romanize(word["word"])).split()]
    truth = comparable(romanize(" ".join(text for *_, text in reference)))
    chunks = jiwer.process_words(truth, " ".join(part for part, _ in parts)).alignments[0]
    wrong = {n for c in chunks if c.type != "equal" for n in range(c.hyp_start_idx, c.hyp_end_idx)}
    flagged = {n for n, (_, word) in enumerate(parts) if "low_confidence" in word["flags"]}
    both = len(wrong & flagged)
    print(f"wrong words flagged: {both / len(wrong):.0%}; flags that are right: {both / len(flagged):.0%}")


def main():
    rows = {row.__name__: row for row in (swearing, scenes, conversation)}
    parser = new_parser(__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"default: {' '.join(rows)}")
    parser.add_argument("--model", default=TURBO)
    options = parser.parse_args()
    if unknown := set(options.rows) - set(rows):
        parser.error(f"there is no row {unknown.pop()}")
    for name in options.rows or rows:
        rows[name](options.data, options.model)


if __name__ == "__main__":
    main()
