"""Cutting clips, each as mp4 and 16 kHz WAV, beside moviepy with pydub, and beside ffmpeg on every core.

python benchmarks/cutting.py [--data DIR] [--clips N] [--stride SECONDS]

The source is a 480p, 25 fps H.264 loop of tears_of_steel.webm. Each method is timed as a whole process.
SSIM is FFmpeg's, frame by frame against the source, so frames that are out of step lower it too. The peers
get an environment of their own, which brings an ffmpeg program along.
"""

import json
import os
import re
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import new_parser, run

from toxcurate.curate.scraping import scrape
from toxcurate.schemas.records import Item
from toxcurate.workspace import Workspace
from toxcurate.workspace.files import cache_folder
from toxcurate.workspace.items import add_items

CLIP_SECONDS = 6.2
LOOP_SECONDS = 70

OURS = """
import sys
from toxcurate.curate.clips import ensure_clips
from toxcurate.workspace import Workspace
workspace = Workspace(sys.argv[1])
outcomes = ensure_clips(workspace, [row[0] for row in workspace.db.execute("SELECT id FROM items")])
assert {outcome.status for outcome in outcomes} == {"done"}, outcomes
"""
MOVIEPY = """
import json, sys
from moviepy import VideoFileClip
from pydub import AudioSegment
video = VideoFileClip(sys.argv[1])
video.audio.write_audiofile("whole.wav", logger=None)
sound = AudioSegment.from_wav("whole.wav").set_channels(1).set_frame_rate(16000)
for name, start, end in json.loads(sys.argv[2]):
    video.subclipped(start, end).write_videofile(name + ".mp4", audio_codec="aac", logger=None)
    sound[start * 1000 : end * 1000].export(name + ".wav", format="wav")
"""


def peer_environment():
    """Its Python and its ffmpeg."""
    folder = cache_folder() / "benchmarks" / "moviepy"
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    uv = (sys.executable, "-m", "uv")
    if not python.exists():
        run(*uv, "venv", "--python", sys.executable, folder)
    run(*uv, "pip", "install", "--python", python, "moviepy", "pydub", "audioop-lts; python_version>='3.13'")
    return python, run(python, "-c", "import imageio_ffmpeg as i; print(i.get_ffmpeg_exe())").output.strip()


def make_source(ffmpeg, film, seconds, folder):
    once, looped = folder / "once.mp4", folder / "source.mp4"
    shape = ("-vf", "scale=854:480,setsar=1,fps=25", "-c:v", "libx264", "-c:a", "aac")
    run(ffmpeg, "-i", film, "-t", min(seconds, LOOP_SECONDS), *shape, once)
    # Looping the streams apart keeps the frames on the 25 fps grid. Together, the sound's padding would shift
    # each loop by part of a frame, and methods that round differently would be compared with other frames.
    loop = ("-stream_loop", -1, "-i", once)
    steady = ("-map", "0:v", "-map", "1:a", "-af", "aresample=async=1", "-c:a", "aac", "-c:v", "copy")
    run(ffmpeg, *loop, *loop, "-t", seconds, *steady, looped)
    return looped


def cut_with_ffmpeg(ffmpeg, source, spans, folder):
    def cut(span):
        name, start, end = span
        video = ("-c:v", "libx264", "-preset", "superfast", "-crf", 26, "-aac_coder", "fast", f"{name}.mp4")
        sound = ("-ac", 1, "-ar", 16_000, f"{name}.wav")
        run(ffmpeg, "-ss", start, "-to", end, "-i", source, *video, *sound, cwd=folder)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(cut, spans))


def ssim(ffmpeg, source, span, clip):
    _, start, end = span
    # Frames are paired by their number, since clocks differ by rounding.
    graph = "[0:v]settb=1,setpts=N[a];[1:v]settb=1,setpts=N[b];[a][b]ssim=shortest=1"
    log = run(
        ffmpeg, "-i", clip, "-ss", start, "-to", end, "-i", source, "-lavfi", graph, "-an", "-f", "null", "-"
    )
    return float(re.search(r"All:([\d.]+)", log.errors)[1])


def timed(work):
    """Wall seconds, and the CPU seconds of child processes."""
    wall, before = time.perf_counter(), os.times()
    work()
    return time.perf_counter() - wall, sum(os.times()[2:4]) - sum(before[2:4])


def main():
    parser = new_parser(__doc__)
    parser.add_argument("--clips", type=int, default=40)
    parser.add_argument(
        "--stride", type=float, default=7.6, help="seconds from one clip's start to the next's"
    )
    arguments = parser.parse_args()
    starts = [round((1 + n * arguments.stride) * 25) / 25 for n in range(arguments.clips)]
    spans = [(f"clip-{n:04}", start, round(start + CLIP_SECONDS, 2)) for n, start in enumerate(starts)]
    python, ffmpeg = peer_environment()
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(temporary)
        source = make_source(ffmpeg, arguments.data / "video" / "tears_of_steel.webm", spans[-1][2] + 1, root)
        with Workspace.create(root / "ours", "toxcmm") as workspace:
            source_id = scrape(workspace, [source])[0].subject
            add_items(workspace, [Item(name, source_id, "cut", start, end) for name, start, end in spans])
        methods = {
            "moviepy and pydub, defaults": (
                root / "moviepy",
                lambda folder: run(python, "-c", MOVIEPY, source, json.dumps(spans), cwd=folder),
            ),
            "ffmpeg on every core, superfast": (
                root / "ffmpeg",
                lambda folder: cut_with_ffmpeg(ffmpeg, source, spans, folder),
            ),
            "toxcurate": (root / "ours", lambda folder: run(sys.executable, "-c", OURS, folder)),
        }
        print(f"{len(spans)} clips of {CLIP_SECONDS} s, {os.cpu_count()} cores\n")
        print(
            "| Method | Seconds | CPU seconds | Speed | Video MB | Mean SSIM | Lowest SSIM |\n"
            + "|---" * 7
            + "|"
        )
        baseline = None
        for method, (folder, work) in methods.items():
            folder.mkdir(exist_ok=True)
            wall, cpu = timed(lambda work=work, folder=folder: work(folder))
            baseline = baseline or wall
            clips = sorted(folder.rglob("clip-*.mp4"))
            scores = [ssim(ffmpeg, source, span, clip) for span, clip in zip(spans, clips, strict=True)]
            megabytes = sum(clip.stat().st_size for clip in clips) / 1e6
            print(
                f"| {method} | {wall:.1f} | {cpu:.1f} | {baseline / wall:.1f}x | {megabytes:.1f} "
                f"| {sum(scores) / len(scores):.3f} | {min(scores):.3f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
