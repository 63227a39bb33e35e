"""How many re-encoded excerpts `scrape` ties to a three-hour source, and how often it ties unrelated sound.

python benchmarks/fingerprints.py [--data DIR] [--excerpts N] [--hours H]

The settings were tuned on the first 150 s of english, conversation and meetings. The excerpts come from the
other real speech. The long source holds that unchanged, and is filled up with speech at other speeds. Each
excerpt lasts 15 s, has another volume, and may have other speech before and after. Half come before the
source. EmoDB is the hard case for false ties: in its short clips the same actors say the same ten sentences.
The jingle case informed one rule.
"""

import sys
import tempfile
import time
import wave
from collections import Counter
from itertools import combinations, cycle
from pathlib import Path

import numpy as np
from harness import new_parser, print_table

import toxcurate as tc
from toxcurate.curate.copies import copy_pairs
from toxcurate.curate.media.fingerprint import fingerprint, same_clip

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.media import RATE, decode_sound, make_audio

TUNED_ON = ("english", "conversation", "meetings")
CODECS = ((".opus", 12_000), (".m4a", 24_000), (".mp3", 16_000), (".opus", 32_000), (".mp3", 32_000))
EXCERPT, JINGLE, PIECE = 15 * RATE, 8 * RATE, 20 * RATE  # samples
SPEEDS = (0.92, 1.08, 0.85, 1.16, 0.78, 1.25, 0.72, 1.35)


def write_long(path, speech, filler, hours):
    """`speech` comes after the first stretch of filler."""
    sped = (filler[np.arange(0, len(filler) - 1, speed).astype(int)] for speed in SPEEDS)
    left = round(hours * 3600 * RATE) - len(speech)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        for number, sound in enumerate(sped):
            for part in (sound[: max(left, 0)], *[speech] * (number == 0)):
                file.writeframes((part.clip(-1, 1) * 32767).astype("<i2").tobytes())
            if (left := left - len(sound)) <= 0:
                break
    return path


def scrape(workspace, paths):
    return [outcome.subject for outcome in tc.scrape(workspace, paths)]


def excerpts(folder, speech, filler, other, arguments):
    random, paths = np.random.default_rng(1), []
    starts = random.integers(len(speech) - EXCERPT, size=arguments.excerpts)
    for number, (start, (suffix, bit_rate)) in enumerate(zip(starts, cycle(CODECS))):
        before, after = (other[random.integers(len(other))][: random.integers(2) * PIECE] for _ in "ab")
        sound = np.r_[before, speech[start:][:EXCERPT] * random.uniform(0.2, 1), after]
        paths.append(make_audio(folder / f"excerpt{number}{suffix}", sound, bit_rate=bit_rate))
    long, half = write_long(folder / "long.wav", speech, filler, arguments.hours), len(paths) // 2
    with tc.Workspace.create(folder / "excerpts", "toxcmm") as workspace:
        ids, began = scrape(workspace, paths[:half]), time.process_time()
        [source], seconds = scrape(workspace, [long]), time.process_time() - began
        ids += scrape(workspace, paths[half:])
        pairs = {frozenset(pair) for pair in copy_pairs(workspace)}
        query = "SELECT sum(pgsize) FROM dbstat WHERE name LIKE 'landmarks%' OR name LIKE 'fingerprints%'"
        size = workspace.db.execute(query).fetchone()[0]
        hours = workspace.db.execute("SELECT sum(duration) / 3600 FROM sources").fetchone()[0]
    found = Counter(codec for own, codec in zip(ids, cycle(CODECS)) if {own, source} in pairs)
    wrong = sum(
        {one, other} in pairs and abs(first - second) >= EXCERPT
        for (one, first), (other, second) in combinations(zip(ids, starts, strict=True), 2)
    )
    print_table([{"Codec": suffix, "bit/s": rate, "Found": found[suffix, rate]} for suffix, rate in CODECS])
    print(f"Found {found.total()} of {len(ids)}, and tied {wrong} pairs of excerpts that do not overlap.")
    print(
        f"The long source took {seconds:.1f} CPU s. Fingerprints take {size / hours / 1e6:.2f} MB an hour.\n"
    )


def unrelated(folder, name, paths):
    with tc.Workspace.create(folder / name, "toxcmm") as workspace:
        count = len(scrape(workspace, paths))
        print(f"{name}: {len(copy_pairs(workspace))} ties among {count * (count - 1) // 2:,} pairs.")


def clip_check(folder, paths, sounds):
    """The fingerprint by which `rehydrate` knows a clip again, here 20 ms late and at 32 kbit/s."""
    own, matched = [fingerprint(path) for path in paths], 0
    for known, sound, suffix in zip(own, sounds, cycle((".mp3", ".m4a", ".opus"))):
        late = np.pad(sound, (RATE // 50, 0))[: len(sound)] * 0.6
        matched += same_clip(known, fingerprint(make_audio(folder / f"late{suffix}", late, bit_rate=32_000)))
    wrong = [same_clip(*pair) for pair in combinations(own, 2)]
    print(
        f"Clip check on EmoDB: {matched} of {len(own)} known again; {sum(wrong)} of {len(wrong):,} confused."
    )


def main():
    parser = new_parser(__doc__)
    parser.add_argument("--excerpts", type=int, default=400)
    parser.add_argument("--hours", type=float, default=3)
    arguments = parser.parse_args()
    data = arguments.data
    recordings = sorted([*(data / "speech").glob("*.opus"), *(data / "scenes").glob("*.opus")])
    sounds = {path.stem: decode_sound(path) for path in recordings}
    speech = np.concatenate([sound for name, sound in sounds.items() if name not in TUNED_ON])
    everything = np.concatenate(list(sounds.values()))
    emodb = sorted(path for path in (data / "emodb").rglob("*") if path.suffix in (".opus", ".wav", ".flac"))
    acted = [decode_sound(path) for path in emodb]
    jingle = decode_sound(data / "nonspeech" / "vibe_ace.opus")[:JINGLE]
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        excerpts(folder, speech, everything, acted, arguments)
        unrelated(folder, "EmoDB", emodb)
        pieces = (np.r_[jingle, everything[at:][:PIECE]] for at in range(0, len(everything) - PIECE, PIECE))
        paths = [make_audio(folder / f"piece{number}.wav", sound) for number, sound in enumerate(pieces)]
        unrelated(folder, "20 s of speech after one 8 s jingle", paths)
        clip_check(folder, emodb, acted)


if __name__ == "__main__":
    main()
