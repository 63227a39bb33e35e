"""Cutting clips, each as mp4 and 16 kHz WAV, beside moviepy with pydub, and beside ffmpeg on every core.

python benchmarks/cutting.py [--data DIR] [--clips N] [--stride SECONDS]

The source is a 480p, 25 fps H.264 loop of tears_of_steel.webm. Each method is timed as whole processes.
"""

import os
import sys
import tempfile
from pathlib import Path
from statistics import mean

from footage import make_source, on_a_frame, ssim
from harness import new_parser, print_table, run, timed
from peers import cut_with_ffmpeg, cut_with_moviepy

from toxcurate.curate.scraping import scrape
from toxcurate.schemas.records import Item
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.items import add_items

CLIP_SECONDS = 6.2

OURS = """
import sys
from toxcurate.curate.clips import ensure_clips
from toxcurate.workspace import Workspace
workspace = Workspace(sys.argv[1])
outcomes = ensure_clips(workspace, [row[0] for row in workspace.db.execute("SELECT id FROM items")])
assert {outcome.status for outcome in outcomes} == {"done"}, outcomes
"""
METHODS = {
    "moviepy and pydub": cut_with_moviepy,
    "ffmpeg on every core": cut_with_ffmpeg,
    "toxcurate": lambda source, spans, folder: run(sys.executable, "-c", OURS, folder),
}


def main():
    parser = new_parser(__doc__)
    parser.add_argument("--clips", type=int, default=40)
    parser.add_argument(
        "--stride", type=float, default=7.6, help="seconds from one clip's start to the next's"
    )
    arguments = parser.parse_args()
    starts = [on_a_frame(1 + n * arguments.stride) for n in range(arguments.clips)]
    spans = [(f"clip-{n:04}", start, round(start + CLIP_SECONDS, 2)) for n, start in enumerate(starts)]
    with tempfile.TemporaryDirectory() as temporary:
        root, rows, baseline = Path(temporary), [], None
        source = make_source(arguments.data, spans[-1][2] + 1, root)
        with Workspace.create(root / "toxcurate", "toxcmm") as workspace:
            source_id = scrape(workspace, [source])[0].subject
            add_items(workspace, [Item(name, source_id, "cut", start, end) for name, start, end in spans])
        for method, cut in METHODS.items():
            (folder := root / method).mkdir(exist_ok=True)
            _, wall, cpu = timed(cut, source, spans, folder)
            baseline = baseline or wall
            clips = sorted(folder.rglob("clip-*.mp4"))
            scores = [ssim(source, *span[1:], clip) for span, clip in zip(spans, clips, strict=True)]
            rows.append(
                {
                    "Method": method,
                    "Seconds": f"{wall:.1f}",
                    "CPU seconds": f"{cpu:.1f}",
                    "Speed": f"{baseline / wall:.1f}x",
                    "Video": f"{sum(clip.stat().st_size for clip in clips) / 1e6:.0f} MB",
                    "SSIM: mean, lowest": f"{mean(scores):.3f}, {min(scores):.3f}",
                }
            )
    print(f"{len(spans)} clips of {CLIP_SECONDS} s, {os.cpu_count()} cores\n")
    print_table(rows)


if __name__ == "__main__":
    main()
