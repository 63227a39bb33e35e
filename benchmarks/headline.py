"""From a 30-minute video to its transcribed clips, beside the usual script and the best one.

python benchmarks/headline.py [--data DIR] [--language en|hi] [--model ID] [METHOD ...]

The video is a 480p loop of tears_of_steel.webm under read English for whisper-small, or Hindi news and talk
for the default model. Every side has the same Whisper weights and is told the language. The peers cut at
Whisper's segments, and so are spared the word times that `curate run` also makes. Downloading and converting
models is not timed.
"""

import json
import sys
import tempfile
from pathlib import Path
from statistics import mean

import numpy as np
import peers
from footage import make_source, on_a_frame, ssim
from harness import CURATE, new_parser, print_table, run, timed
from transcription import SMALL, TURBO, convert_ours, read_sound, read_spans, text_scores, write_sound

from toxcurate.curate.media.audio import SAMPLE_RATE

COMPARED_CLIPS = 12
# By language: the model, and the recordings that follow each other.
SPEECH = {"en": (SMALL, ["english"] * 6), "hi": (TURBO, ["hindi", "hindi_train", "conversation", "hindi"])}


def cut_segments(cut, source, segments, seconds, folder):
    """Each clip as (start, end, text, file). A segment without length keeps its text, and has no file."""
    edges = [(on_a_frame(start), on_a_frame(min(end, seconds - 0.1))) for start, end, _ in segments]
    spans = [(f"clip-{n:04}", start, end) for n, (start, end) in enumerate(edges)]
    cut(source, [span for span in spans if span[2] > span[1]], folder)
    return [
        (start, end, segment[2], folder / f"{name}.mp4" if end > start else None)
        for (name, start, end), segment in zip(spans, segments, strict=True)
    ]


def usual(source, seconds, model, language, folder):
    segments = peers.transcribe_with_openai(model, language, peers.extract_sound(source, folder))
    return cut_segments(peers.cut_with_moviepy, source, segments, seconds, folder)


def best(source, seconds, model, language, folder):
    sound = peers.extract_sound(source, folder)
    *_, segments = peers.transcribe_with_genai(model, language, [sound], word_times=False)
    return cut_segments(peers.cut_with_ffmpeg, source, segments, seconds, folder)


def ours(source, seconds, model, language, folder):
    run(*CURATE, "init", folder, "--recipe", "toxcmm", "--language", language)
    run(*CURATE, "-w", folder, "run", source, "--model", model)
    items = map(json.loads, run(*CURATE, "-w", folder, "list", "items", "--json").output.splitlines())
    return [(item["start"], item["end"], item["text"], folder / item["video"]) for item in items]


METHODS = {
    "ours": (ours, convert_ours, "toxcurate"),
    "best": (best, peers.genai_model, "OpenVINO GenAI, ffmpeg on every core"),
    "usual": (usual, peers.openai_model, "openai-whisper, moviepy, pydub"),
}


def describe(clips, source, sentences):
    cut = [(start, end, file) for start, end, _, file in clips if file]
    compared = cut[:: max(1, len(cut) // COMPARED_CLIPS)]
    return {
        "Clips": f"{len(cut)}, of {sum(end - start for start, end, _ in cut):.0f} s",
        "Video": f"{sum(file.stat().st_size for *_, file in cut) / 1e6:.0f} MB",
        "SSIM": f"{mean(ssim(source, on_a_frame(start), end, file) for start, end, file in compared):.3f}",
        "Text": text_scores(sentences, [clip[:3] for clip in clips], str),
    }


def main():
    parser = new_parser(__doc__)
    parser.add_argument("methods", nargs="*", metavar="METHOD", help=f"default: {' '.join(METHODS)}")
    parser.add_argument("--language", choices=SPEECH, default="en")
    parser.add_argument("--model")
    options = parser.parse_args()
    if unknown := set(options.methods) - set(METHODS):
        parser.error(f"there is no method {unknown.pop()}")
    speech, (model, names) = options.data / "speech", SPEECH[options.language]
    model = options.model or model
    sound = np.concatenate([read_sound(speech / f"{name}.opus") for name in names])
    sentences = [sentence for name in names for sentence in read_spans(speech / f"{name}.tsv")]
    seconds, rows, first = len(sound) / SAMPLE_RATE, [], None
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(temporary)
        source = make_source(options.data, seconds, root, write_sound(root / "speech.wav", sound))
        for name in options.methods or METHODS:
            method, convert, title = METHODS[name]
            convert(model)
            (root / name).mkdir()
            clips, wall, cpu = timed(method, source, seconds, model, options.language, root / name)
            first = first or wall
            times = {"Seconds": f"{wall:.0f}", "CPU seconds": f"{cpu:.0f}", "Time": f"{wall / first:.2f}x"}
            rows.append({"Method": title} | times | describe(clips, source, sentences))
            print(rows[-1], file=sys.stderr, flush=True)
    print(f"{seconds / 60:.1f} minutes of video, {model}\n")
    print_table(rows)


if __name__ == "__main__":
    main()
