"""How many sped-up Shorts are joined to the recording that they were cut from, and what else is joined.

python benchmarks/joins.py [--data DIR] [--speech NAME ...] [--language CODE] [--model NAME] [--shorts N]

Each Short is 20 s of a real recording, 1.05 or 1.25 times as fast and as high. The last recording named by
`--speech` is instead cut into six videos that each begin with the same 13 s of music. No setting was chosen
on these files.
"""

import sys
import tempfile
from itertools import cycle
from pathlib import Path

import numpy as np
from harness import new_parser, print_table

import toxcurate as tc
from toxcurate.curate.copies import copy_pairs

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.media import RATE, decode_sound, make_audio

SHORT, MUSIC = 20 * RATE, 13 * RATE  # samples
SPEEDS = (1.05, 1.25)
VIDEOS_WITH_MUSIC = 6


def main():
    parser = new_parser(__doc__)
    parser.add_argument("--speech", nargs="+", default=["english", "meetings", "timed"])
    parser.add_argument("--language", default="en")
    parser.add_argument("--model", default="openai/whisper-base")
    parser.add_argument("--shorts", type=int, default=8, help="from each recording")
    options = parser.parse_args()
    *recordings, last = (options.data / "speech" / f"{name}.opus" for name in options.speech)
    music, other_speech = decode_sound(options.data / "nonspeech/vibe_ace.opus")[:MUSIC], decode_sound(last)
    with (
        tempfile.TemporaryDirectory() as folder,
        tc.Workspace.create(Path(folder, "workspace"), "toxcmm") as workspace,
    ):

        def add(sound, name):
            return tc.scrape(workspace, [make_audio(Path(folder, f"{name}.opus"), sound)])[0].subject

        shorts, origin = [], {}
        for path in recordings:
            sound = decode_sound(path)
            whole = add(sound, path.stem)
            origin[whole] = whole
            for start, speed in zip(np.linspace(0, len(sound) - SHORT, options.shorts), cycle(SPEEDS)):
                moments = np.arange(start, start + SHORT - 1, speed)
                short = add(np.interp(moments, np.arange(len(sound)), sound), f"short{len(shorts)}")
                origin[short] = whole
                shorts.append((short, speed, path.stem))
        for number in range(VIDEOS_WITH_MUSIC):
            video = add(np.r_[music, other_speech[number * SHORT :][:SHORT]], f"video{number}")
            origin[video] = video
        tc.transcribe(workspace, list(origin), model=options.model, language=options.language)
        pairs = copy_pairs(workspace)
    joined = {source for pair in pairs if origin[pair[0]] == origin[pair[1]] for source in pair}
    found = {}
    for short, speed, name in shorts:
        found.setdefault((name, speed), []).append(short in joined)
    print_table(
        [
            {"Recording": name, "Speed": str(speed), "Shorts": len(hits), "Joined": sum(hits)}
            for (name, speed), hits in found.items()
        ]
    )
    print(f"Wrong joins: {sum(origin[one] != origin[other] for one, other in pairs)}.")


if __name__ == "__main__":
    main()
