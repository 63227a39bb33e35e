"""The whole product on a GPU, meant to take under 8 minutes once the models are downloaded.

python benchmarks/gpu.py [words] [steps] [speed]
python benchmarks/gpu.py --rehearse     without a GPU: whisper-tiny, and little sound

words  the GPU's words against the CPU's, on the demo's videos
steps  a training step and a prediction of every model, with tiny random encoders
speed  Shorts and a long recording, beside transformers' batched pipeline, and faster-whisper's if installed

The speech is the demo's, which is synthetic and English. Every side gives word times, is timed warm from
files to words, and has its error rate beside it. No GPU has run this script yet.
"""

import gc
import sys
import tempfile
import time
from importlib.util import find_spec
from itertools import cycle, islice
from pathlib import Path

from harness import new_parser, print_table

sys.path.insert(0, str(Path(__file__).parents[1]))  # the clips and random checkpoints are the tests'

import numpy as np
import torch
from rapidfuzz.distance import Levenshtein
from transformers import pipeline
from transformers.utils import logging

from tests.models.fusion.architectures import save_checkpoint
from tests.models.fusion.clips import cue_data
from tests.models.tiny import make_text_encoder, text_data
from tests.models.tiny_speech import make_speech_encoder
from toxcurate import workflows
from toxcurate.curate.media.audio import stream_audio
from toxcurate.curate.media.encoding import write_wav
from toxcurate.curate.media.probe import probe
from toxcurate.curate.speech.devices import has_gpu
from toxcurate.curate.speech.transcriber import Recording, Transcriber
from toxcurate.devices import find_device
from toxcurate.models.base import MODELS
from toxcurate.models.runs import load_run
from toxcurate.models.training import train
from toxcurate.tables import read_table
from toxcurate.text.normalize import normalize
from toxcurate.text.spacing import join_words

SAMPLE = Path(workflows.__file__).parent / "sample"
MOST_DIFFERENT = 0.05  # of the words: the CPU's runtime has 8-bit weights, and the GPU's 16
PEER_BATCH = 16  # transformers keeps every layer's attention for word times, which fills the memory


def recordings(folder, videos_in_each):
    """By file, what is said in it. Each plays so many of the demo's videos, in turn."""
    script = [row.cells for row in read_table(SAMPLE / "script.tsv", ["video", "text"]).rows]
    videos, said = cycle(dict.fromkeys(line["video"] for line in script)), {}
    for number, count in enumerate(videos_in_each):
        chosen, path = list(islice(videos, count)), folder / f"{number}-of-{count}.wav"
        write_wav(path, (chunk for video in chosen for chunk in stream_audio(SAMPLE / f"{video}.mp4")))
        said[path] = " ".join(line["text"] for video in chosen for line in script if line["video"] == video)
    return said


def share_different(reference, texts):
    pairs = [[normalize(text).split() for text in pair] for pair in zip(reference, texts, strict=True)]
    return sum(Levenshtein.distance(*pair) for pair in pairs) / sum(len(wanted) for wanted, _ in pairs)


def samples(path):
    return np.concatenate(list(stream_audio(path)))


def ours(model, runtime="torch"):
    transcriber = Transcriber(model, runtime=runtime)
    return lambda files: [
        join_words(result.words)
        for result in transcriber.transcribe(Recording(f.name, f, "en") for f in files)
    ]


def with_transformers(model):
    place = (
        {"device": "cuda", "dtype": torch.float16} if has_gpu() else {"device": "cpu", "dtype": torch.float32}
    )
    recognise = pipeline("automatic-speech-recognition", model, **place)
    options = {"chunk_length_s": 30, "batch_size": PEER_BATCH, "return_timestamps": "word"}
    options["generate_kwargs"] = {"language": "en", "num_beams": 1}
    return lambda files: [result["text"] for result in recognise([samples(f) for f in files], **options)]


def with_faster_whisper(model):
    from faster_whisper import BatchedInferencePipeline, WhisperModel

    size, precision = model.removeprefix("openai/whisper-"), "float16" if has_gpu() else "int8"
    batched = BatchedInferencePipeline(WhisperModel(size, compute_type=precision))
    options = {"language": "en", "beam_size": 1, "batch_size": PEER_BATCH, "word_timestamps": True}
    return lambda files: [
        "".join(s.text for s in batched.transcribe(samples(f), **options)[0]) for f in files
    ]


def words(work, options):
    said = recordings(work, [1, 2])
    on_cpu, on_gpu = (ours(options.model, runtime)(said) for runtime in ("openvino", "torch"))
    shares = {
        "PyTorch against OpenVINO": share_different(on_cpu, on_gpu),
        "PyTorch against the script": share_different(said.values(), on_gpu),
        "OpenVINO against the script": share_different(said.values(), on_cpu),
    }
    print_table([{"Words": name, "Different": f"{share:.1%}"} for name, share in shares.items()])
    return shares["PyTorch against OpenVINO"] <= MOST_DIFFERENT


def settings_of_each_model(work):
    tiny = {
        n: save_checkpoint(n, work / n) for n in ("hing-roberta", "whisper", "videomae", "clap", "clip-b16")
    }
    text, step = {"encoder": make_text_encoder(work / "bert")}, {"epochs": 1, "batch_size": 64}
    fusion = step | {"frames": 4, "audio_encoder": tiny["whisper"], "video_encoder": tiny["videomae"]}
    fusion |= {"text_encoder": tiny["hing-roberta"]}
    return {
        "ngram": {},
        "stack": text,
        "mbert": text | step,
        "ensemble": {"members": "ngram,mbert", "member": {"mbert": text | step}},
        "wav2vec2": step | {"encoder": make_speech_encoder(work / "wav2vec2")},
        "two-step": {"transcriber": "openai/whisper-tiny", "text_model": "ngram"},
        "onnx": {"source": str(work / "runs" / "wav2vec2"), "bits": 8},
        "toxvidlm": fusion | {"soft_tokens": 3},
        "late-fusion": fusion,
        "prompted-clip": step | {"frames": 4, "clip": tiny["clip-b16"], "audio_encoder": tiny["clap"]},
    }


def steps(work, _):
    clips, texts, settings = cue_data(work, train=4, held_out=2), text_data(90), settings_of_each_model(work)
    rows = []
    for model in MODELS:
        data, began = texts if model == "stack" else clips, time.perf_counter()
        try:
            run = load_run(train(model, data, work / "runs" / model, settings[model]).folder)
            answers = run.predict_proba(data.split("test")).values()
            result = "ok" if all(np.isfinite(table).all() for table in answers) else "not finite"
        except Exception as error:  # one model's fault must not hide the others'
            result = repr(error)[:200]
        rows.append({"Model": model, "Seconds": f"{time.perf_counter() - began:.1f}", "Result": result})
    print_table(rows)
    return all(row["Result"] == "ok" for row in rows)


def speed(work, options):
    shorts, videos_in_long = (2, 3) if options.rehearse else (60, 90)
    cases = {
        "Shorts": recordings(work, [1 + number % 3 for number in range(shorts)]),
        "Long": recordings(work, [videos_in_long]),
    }
    sides = {"toxcurate": ours, "transformers": with_transformers}
    sides |= {"faster-whisper": with_faster_whisper} if find_spec("faster_whisper") else {}
    rows, our_seconds = [], {}
    for side, load in sides.items():
        transcribe = load(options.model)
        transcribe(list(cases["Shorts"])[:1])  # kernels are chosen on first use
        for case, said in cases.items():
            began = time.perf_counter()
            texts = transcribe(said)
            seconds = time.perf_counter() - began
            rows.append(
                {"Sound": f"{case}, {sum(probe(path).duration for path in said):,.0f} s", "Side": side}
                | {
                    "Seconds": f"{seconds:.1f}",
                    "Times ours": f"{seconds / our_seconds.setdefault(case, seconds):.2f}",
                }
                | {"Words wrong": f"{share_different(said.values(), texts):.1%}"}
            )
        del transcribe
        gc.collect()
        torch.cuda.empty_cache()
    print_table(rows)
    return True


def main():
    parts = {part.__name__: part for part in (words, steps, speed)}
    parser = new_parser(__doc__, data=False)
    parser.add_argument("parts", nargs="*", help="Default: all.")
    parser.add_argument(
        "--model", help="Default: openai/whisper-large-v3-turbo, or whisper-tiny to rehearse."
    )
    parser.add_argument("--rehearse", action="store_true", help="Check this script, where there is no GPU.")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part {min(unknown)!r}")
    if find_device().kind == "cpu" and not options.rehearse:
        parser.error(f"this would run on {find_device().description}. Add --rehearse to run it there.")
    options.model = options.model or f"openai/whisper-{'tiny' if options.rehearse else 'large-v3-turbo'}"
    logging.disable_progress_bar()
    print(f"PyTorch {torch.__version__} and {options.model}, on {find_device().description}.\n")
    passed = []
    for name in options.parts or parts:
        with tempfile.TemporaryDirectory() as work:
            passed.append(parts[name](Path(work), options))
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
