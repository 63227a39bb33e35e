"""The tools that toxcurate is timed against, in an environment of their own. Setting them up is not timed."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib.metadata import version
from pathlib import Path

from harness import run

from toxcurate.files import cache_folder

FOLDER = cache_folder() / "benchmarks" / "genai"
PROGRAMS = FOLDER / "venv" / "bin"
SCRIPTS = Path(__file__).parent / "peer_scripts"


@cache
def python():
    if not (PROGRAMS / "whisper").exists():
        pip, torch = (PROGRAMS / "python", "-m", "pip"), version("torch").partition("+")[0]
        run(sys.executable, "-m", "venv", PROGRAMS.parent)
        run(*pip, "install", f"torch=={torch}", "openvino-genai", "optimum-intel", "nncf")
        run(*pip, "install", "moviepy", "pydub", "audioop-lts; python_version>='3.13'")
        run(*pip, "install", "numba", "tiktoken", "more-itertools")
        run(*pip, "install", "--no-deps", "openai-whisper")  # without Triton, which only a GPU uses
        # Whisper needs neither, and torchvision cannot be imported beside some builds of torch.
        run(*pip, "uninstall", "--yes", "openvino-telemetry", "torchvision")
    return PROGRAMS / "python"


@cache
def ffmpeg():
    """The program that moviepy brings along."""
    return run(python(), "-c", "import imageio_ffmpeg as i; print(i.get_ffmpeg_exe())").output.strip()


def genai_model(model):
    exported = FOLDER / model.rpartition("/")[2]
    if not (exported / "openvino_detokenizer.bin").exists():
        export = (python().with_name("optimum-cli"), "export", "openvino", "--weight-format", "int8")
        run(*export, "--model", model, exported)
    return exported


def openai_model(model):
    converted = FOLDER / f"{model.rpartition('/')[2]}.pt"
    if not converted.exists():
        run(python(), SCRIPTS / "openai_weights.py", model, converted)
    return converted


def transcribe_with_genai(model, language, files, word_times):
    """The process, the words and the segments. Each of those is (start, end, text)."""
    timing = "words" if word_times else "segments"
    done = run(python(), SCRIPTS / "with_genai.py", genai_model(model), language, timing, *files)
    return done, *json.loads(done.output.splitlines()[-1])


def transcribe_with_openai(model, language, file):
    """The segments."""
    done = run(python(), SCRIPTS / "with_openai.py", openai_model(model), language, file)
    return json.loads(done.output.splitlines()[-1])


def extract_sound(source, folder):
    run(ffmpeg(), "-i", source, "-vn", "-ac", 1, "-ar", 16_000, folder / "sound.wav")
    return folder / "sound.wav"


def cut_with_moviepy(source, spans, folder):
    """A span is (name, start, end), and gives NAME.mp4 and NAME.wav."""
    run(python(), SCRIPTS / "with_moviepy.py", source, json.dumps(spans), cwd=folder)


def cut_with_ffmpeg(source, spans, folder):
    def cut(span):
        name, start, end = span
        video = ("-c:v", "libx264", "-preset", "superfast", "-crf", 26, "-aac_coder", "fast", f"{name}.mp4")
        sound = ("-ac", 1, "-ar", 16_000, f"{name}.wav")
        run(ffmpeg(), "-ss", start, "-to", end, "-i", source, *video, *sound, cwd=folder)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(cut, spans))
