"""Transcription beside OpenVINO GenAI: speed, accuracy, word times, clips, non-speech and memory.

python benchmarks/transcription.py [--data DIR] [--model ID] [--no-peer] [ROW ...]

Each side is timed as a whole process, with the language set and word times on; ours is `curate transcribe`.
Converting the models, and making the peer's own environment, happen once and are not timed. Needs Unix.
"""

import json
import sys
import tempfile
import unicodedata
import wave
from dataclasses import dataclass
from pathlib import Path

import jiwer
import numpy as np
from harness import CURATE, Run, new_parser, run
from peers import transcribe_with_genai

from toxcurate.curate.media.audio import SAMPLE_RATE, stream_audio
from toxcurate.schemas.flags import is_held
from toxcurate.text.romanize import romanize

TINY, SMALL, TURBO = (f"openai/whisper-{size}" for size in ("tiny", "small", "large-v3-turbo"))
# The recording, its language, the model, and how many times it is played.
SPEECH_ROWS = {
    "hindi": ("hindi", "hi", TURBO, 1),
    "english-small": ("english", "en", SMALL, 3),
    "english-turbo": ("english", "en", TURBO, 3),
    "timed": ("timed", "en", TURBO, 1),
    "hinglish": ("hinglish", "hi", TURBO, 1),
    "malayalam": ("malayalam", "ml", TURBO, 1),
    "meetings": ("meetings", "en", SMALL, 1),
    "music": ("english", "en", SMALL, 1),
}
ROWS = [*SPEECH_ROWS, "shorts", "nonspeech", "memory"]
SHORTS, SHORTEST, LONGEST = 100, 15, 60  # how many, and their seconds


@dataclass
class Heard:
    run: Run
    words: list  # of (start, end, text)
    clips: list  # the same
    unflagged: int  # words


def convert_ours(model):
    convert = "import sys, toxcurate.curate.speech.transcriber as speech; speech.Transcriber(sys.argv[1])"
    run(sys.executable, "-c", convert, model)


def ours(files, language, model):
    convert_ours(model)
    with tempfile.TemporaryDirectory() as folder:
        curate = (*CURATE, "-w", folder)
        run(*CURATE, "init", folder, "--recipe", "detoxy", "--language", language)
        run(*curate, "scrape", *files)
        timed = run(*curate, "transcribe", "--model", model)
        words, items = (
            [json.loads(line) for line in run(*curate, "list", what, "--json").output.splitlines()]
            for what in ("words", "items")
        )
    return Heard(
        timed,
        [(word["start"], word["end"], word["word"]) for word in words],
        [(item["start"], item["end"], item["text"]) for item in items],
        sum(len(item["text"].split()) for item in items if not is_held(item["flags"])),
    )


def peer(files, language, model):
    timed, words, clips = transcribe_with_genai(model, language, files, word_times=True)
    return Heard(timed, words, clips, len(words))


def read_sound(path):
    return np.concatenate(list(stream_audio(path)))


def write_sound(path, sound, times=1):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        for _ in range(times):
            file.writeframes((sound.clip(-1, 1) * 32767).astype("<i2").tobytes())
    return path


def read_spans(path):
    rows = [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()[1:]]
    return [(float(start), float(end), text) for start, end, _, text in rows]


def comparable(text):
    folded = unicodedata.normalize("NFKC", text).casefold()
    return " ".join(
        "".join(c if unicodedata.category(c)[0] in "LMN" or c == "'" else " " for c in folded).split()
    )


def text_scores(reference, clips, spell):
    truth, found = (comparable(spell(" ".join(text for *_, text in spans))) for spans in (reference, clips))
    errors, count = jiwer.process_words(truth, found), len(truth.split())
    dropped = f"dropped {errors.deletions} of {count} ({errors.deletions / count:.1%})"
    return f"WER {errors.wer:.1%}, CER {jiwer.cer(truth, found):.1%}, {dropped}"


def time_scores(sentences, reference, heard):
    """Edges are compared where the word is right. A good clip is its sentence's only one."""
    names = [
        " ".join(comparable(text).replace(" ", "-") or "_" for *_, text in side)
        for side in (reference, heard.words)
    ]
    errors = [
        np.subtract(reference[chunk.ref_start_idx + step][:2], heard.words[chunk.hyp_start_idx + step][:2])
        for chunk in jiwer.process_words(*names).alignments[0]
        if chunk.type == "equal"
        for step in range(chunk.ref_end_idx - chunk.ref_start_idx)
    ]
    good = 0
    for first, last, _ in sentences:
        spoken = [word for word in reference if first <= word[0] < last]
        start, end = spoken[0][0], spoken[-1][1]
        margins = [np.array([start - a, b - end]) for a, b, _ in heard.clips if a < end and b > start]
        good += len(margins) == 1 and -margins[0].clip(max=0).sum() < 0.05 and margins[0].clip(0).sum() < 1
    clips = f"good clips {good} of {len(sentences)} ({good / len(sentences):.1%})"
    return f"word edges {1000 * np.abs(errors).mean():.0f} ms, {clips}"


def report(row, model, side, heard, scores):
    usage = f"{heard.run.seconds:6.1f} s {heard.run.cpu_seconds:6.1f} CPU s {heard.run.megabytes:5.0f} MB"
    print(f"{row:14} {model.rpartition('whisper-')[2]:15} {side:5} {usage}  {scores}", flush=True)


def speech_row(row, data, folder, model, sides):
    name, language, usual_model, times = SPEECH_ROWS[row]
    model = model or usual_model
    sound, sentences = (
        read_sound(data / "speech" / f"{name}.opus"),
        read_spans(data / "speech" / f"{name}.tsv"),
    )
    if row == "music":  # as loud as the speech
        music = np.resize(read_sound(data / "nonspeech" / "vibe_ace.opus"), len(sound))
        sound = (sound + music * sound.std() / music.std()) / 2
    path, seconds = write_sound(folder / f"{row}.wav", sound, times), []
    for side in sides:
        heard = side([path], language, model)
        # Most of the Hinglish reference is in Roman script, so both texts are romanised.
        scores = text_scores(sentences * times, heard.clips, romanize if row == "hinglish" else str)
        if row == "timed":
            scores += ", " + time_scores(sentences, read_spans(data / "speech" / "timed.words.tsv"), heard)
        seconds.append(heard.run.seconds)
        if side is peer:
            scores += f"; ours is {seconds[1] / seconds[0]:.2f}x as fast"
        report(row, model, side.__name__, heard, scores)


def shorts_row(data, folder, model, sides):
    """Each Short is read sentences drawn at random, with the pauses around them."""
    sentences = []
    for name in ("english", "timed"):
        sound = read_sound(data / "speech" / f"{name}.opus")
        for start, end, text in read_spans(data / "speech" / f"{name}.tsv"):
            sentences.append(
                (sound[int(max(start - 0.2, 0) * SAMPLE_RATE) : int((end + 0.2) * SAMPLE_RATE)], text)
            )
    random, files, said = np.random.default_rng(0), [], []
    for number in range(SHORTS):
        parts, room = [], random.uniform(SHORTEST + 2, LONGEST) * SAMPLE_RATE
        for index in random.permutation(len(sentences)):
            if len(sentences[index][0]) <= room:
                parts.append(sentences[index])
                room -= len(parts[-1][0])
        files.append(write_sound(folder / f"{number:03}.wav", np.concatenate([part[0] for part in parts])))
        said += parts
    seconds = []
    for side in sides:
        heard = side(files, "en", model)
        seconds.append(heard.run.seconds)
        scores = f"{text_scores(said, heard.clips, str)}; {seconds[-1] / seconds[0]:.2f}x our time"
        report("shorts", model, side.__name__, heard, scores)


def nonspeech_row(data, folder, model, sides):
    originals = sorted((data / "nonspeech").glob("*.opus"))
    files = [write_sound(folder / f"{path.stem}.wav", read_sound(path)) for path in originals]
    for side in sides:
        heard = side(files, "en", model)
        report(
            "nonspeech", model, side.__name__, heard, f"{len(heard.words)} words, {heard.unflagged} unflagged"
        )


def memory_row(data, folder, model):
    sound = read_sound(data / "speech" / "english.opus")
    short, long = (ours([write_sound(folder / "long.wav", sound, times)], "en", model) for times in (2, 36))
    report("memory", model, "ours", short, f"10 minutes, {len(short.words)} words")
    more = long.run.megabytes - short.run.megabytes
    report("memory", model, "ours", long, f"3 hours, {len(long.words)} words, {more:+.0f} MB")


def main():
    parser = new_parser(__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"default: {' '.join(ROWS)}")
    parser.add_argument("--model", help="use this model in every row")
    parser.add_argument("--no-peer", action="store_true")
    options = parser.parse_args()
    if unknown := set(options.rows) - set(ROWS):
        parser.error(f"there is no row {unknown.pop()}")
    sides = [ours] if options.no_peer else [ours, peer]
    for row in options.rows or ROWS:
        with tempfile.TemporaryDirectory() as folder:
            if row == "memory":
                memory_row(options.data, Path(folder), options.model or TINY)
            elif row == "shorts":
                shorts_row(options.data, Path(folder), options.model or SMALL, sides)
            elif row == "nonspeech":
                nonspeech_row(options.data, Path(folder), options.model or TURBO, sides)
            else:
                speech_row(row, options.data, Path(folder), options.model, sides)


if __name__ == "__main__":
    main()
