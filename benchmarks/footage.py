"""The video that the cutting benchmarks cut, and how close a clip is to it."""

import re

from harness import run
from peers import ffmpeg

FRAME_RATE = 25
LOOP_SECONDS = 70


def make_source(data, seconds, folder, sound=None):
    """A 480p H.264 loop of tears_of_steel.webm, under its own sound or a loop of `sound`."""
    once, looped = folder / "once.mp4", folder / "source.mp4"
    shape = ("-vf", f"scale=854:480,setsar=1,fps={FRAME_RATE}", "-c:v", "libx264", "-c:a", "aac")
    run(
        ffmpeg(), "-i", data / "video" / "tears_of_steel.webm", "-t", min(seconds, LOOP_SECONDS), *shape, once
    )
    # Looping the streams apart keeps the frames on their grid. Together, the sound's padding would shift
    # each loop by part of a frame, and methods that round differently would be compared with other frames.
    loops = ("-stream_loop", -1, "-i", once, "-stream_loop", -1, "-i", sound or once)
    steady = ("-map", "0:v", "-map", "1:a", "-af", "aresample=async=1", "-c:a", "aac", "-c:v", "copy")
    run(ffmpeg(), *loops, "-t", seconds, *steady, looped)
    return looped


def on_a_frame(seconds):
    """Halfway goes to the later frame, as in toxcurate's clips, which would else be compared out of step."""
    return int(seconds * FRAME_RATE + 0.500001) / FRAME_RATE


def ssim(source, start, end, clip):
    """FFmpeg's, frame by frame against the source, so frames that are out of step lower it too."""
    # Frames are paired by their number, since clocks differ by rounding.
    graph = "[0:v]settb=1,setpts=N[a];[1:v]settb=1,setpts=N[b];[a][b]ssim=shortest=1"
    inputs = ("-i", clip, "-ss", start, "-to", end, "-i", source)
    log = run(ffmpeg(), *inputs, "-lavfi", graph, "-an", "-f", "null", "-")
    return float(re.search(r"All:([\d.]+)", log.errors)[1])
