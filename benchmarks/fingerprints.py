"""How well fingerprints survive re-encoding and tell recordings apart, and how the search for copies scales.

python benchmarks/fingerprints.py [--data DIR] [--sources N]

Each copy is MP3, AAC or Opus at 32 kbit/s, and quieter. EmoDB is the hard case: its clips last a few seconds,
and the same actors say the same ten sentences. The scale test uses synthetic, random landmarks.
"""

import base64
import sys
import tempfile
import time
from itertools import combinations
from pathlib import Path

import numpy as np
from harness import new_parser

from toxcurate.curate.media.copies import find_copies, recording_fingerprint
from toxcurate.curate.media.fingerprint import fingerprint, same_clip
from toxcurate.curate.media.probe import probe

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.media import RATE, babble, decode_sound, make_audio


def reencode(folder, paths, change):
    suffixes = (".mp3", ".m4a", ".opus")
    return [
        make_audio(folder / f"{n}{suffixes[n % 3]}", change(decode_sound(path)) * 0.6, bit_rate=32_000)
        for n, path in enumerate(paths)
    ]


def report_copies(name, originals, copies):
    pairs = find_copies([recording_fingerprint(path, probe(path)) for path in (*originals, *copies)])
    found = sum(second - first == len(originals) for first, second in pairs)
    print(f"| {name} | {found} of {len(originals)} | {len(pairs) - found} |", flush=True)


def main():
    parser = new_parser(__doc__)
    parser.add_argument("--sources", type=int, default=100_000)
    arguments = parser.parse_args()
    short = sorted(
        path for path in (arguments.data / "emodb").rglob("*") if path.suffix in (".opus", ".wav", ".flac")
    )
    speech = sorted((arguments.data / "speech").glob("*.opus"))
    print("| Case | Matched | Wrong pairs |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        delayed = reencode(folder, short, lambda sound: np.pad(sound, (RATE // 50, 0))[: len(sound)])
        prints = [fingerprint(path) for path in short]
        matched = sum(same_clip(one, fingerprint(path)) for one, path in zip(prints, delayed, strict=True))
        wrong = [same_clip(*pair) for pair in combinations(prints, 2)]
        print(
            f"| Clip check: EmoDB, 20 ms late | {matched} of {len(short)} | {sum(wrong)} of {len(wrong):,} |"
        )
        report_copies("Copies: EmoDB, 20 ms late", short, delayed)
        for name, paths, change in (
            ("speech with a new opening", speech, lambda sound: np.r_[babble(3.137), sound]),
            ("a sixth of the speech", speech, lambda sound: sound[len(sound) // 3 : len(sound) // 2]),
            ("music and noise", sorted((arguments.data / "nonspeech").iterdir()), lambda sound: sound[123:]),
        ):
            report_copies(f"Copies: {name}", paths, reencode(folder, paths, change))
    random = np.random.default_rng(0)
    prints = [
        f"r1:600.00:{base64.b64encode(random.bytes(256 * 6)).decode()}" for _ in range(arguments.sources)
    ]
    started = time.process_time()
    pairs = find_copies([*prints, *prints[:100]])
    seconds = time.process_time() - started
    print(f"\n{len(prints):,} sources and 100 copies: {len(pairs)} pairs in {seconds:.1f} CPU s")


if __name__ == "__main__":
    main()
