"""Evidence for `toxvidlm`, `late-fusion` and `prompted-clip`, without the papers' media or checkpoints.

python benchmarks/video_models.py [cache] [ablation] [attention] [shapes] [demo] [--dataset DIR]

cache     a later epoch with and without the feature cache, on real pretrained stand-ins
ablation  every set of modalities, on synthetic clips whose label needs them all (tiny random encoders)
attention what `toxvidlm` attends to, on few such clips and on many
shapes    each named architecture, forward and backward, at its real size with random weights
demo      the stand-ins on what `curate demo` exports (or on --dataset): train, reload, predict
"""

import sys
import tempfile
import time
from itertools import combinations
from pathlib import Path
from unittest.mock import patch

from harness import curate_json, new_parser

sys.path.insert(0, str(Path(__file__).parents[1]))  # the clips and random checkpoints are the tests'

import torch
from safetensors.torch import load_file
from transformers import AutoTokenizer, CLIPModel
from transformers.utils import logging

from tests.models.fusion.architectures import AUDIO, CLIPS, TEXT, VIDEO, save_checkpoint
from tests.models.fusion.clips import SOUND_AND_PICTURE, cue_data
from toxcurate.models.base import model_class
from toxcurate.models.data import read_data
from toxcurate.models.evaluation import evaluate
from toxcurate.models.runs import load_run
from toxcurate.models.trainer.loop import Loop, compute_type
from toxcurate.models.trainer.scratch import scratch_in
from toxcurate.models.training import train

STAND_INS = {
    "text_encoder": "FacebookAI/xlm-roberta-base",
    "audio_encoder": "openai/whisper-tiny",
    "video_encoder": "facebook/dinov2-small",
    "tuning": "frozen",
    "text_tuning": "lora",
}
REAL_CLIPS = {"seconds": (8, 10), "size": (640, 360)}  # the papers' clips last about 9 s and 10 s


def show(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(*cells):
    print()
    show(*cells)
    show(*["---"] * len(cells))


def cache(work, _):
    data, epoch, times = cue_data(work, train=2, held_out=0, **REAL_CLIPS), Loop._train_epoch, {}

    def timed(loop, number):
        wall, cpu = time.perf_counter(), time.process_time()
        epoch(loop, number)
        times.setdefault(loop.settings.cache_gigabytes, []).append(
            (time.perf_counter() - wall, time.process_time() - cpu)
        )

    with patch.object(Loop, "_train_epoch", timed):
        for gigabytes in (0, 1):
            train(
                "toxvidlm",
                data,
                work / str(gigabytes),
                STAND_INS | {"epochs": 4, "cache_gigabytes": gigabytes},
            )
    heading("Epochs 2 to 4, of 2 clips", "Seconds", "CPU seconds")
    plain, cached = ([sum(column) for column in zip(*times[size][1:], strict=True)] for size in (0, 1))
    show("no cache", *(f"{seconds:.2f}" for seconds in plain))
    show("cache", *(f"{seconds:.2f}" for seconds in cached))
    show("speed-up", *(f"{slow / fast:.1f}x" for slow, fast in zip(plain, cached, strict=True)))
    first, second = (load_file(work / name / "weights.safetensors") for name in "01")
    print(f"Largest difference in weights: {max((first[k] - second[k]).abs().max().item() for k in first):g}")


def tiny_settings(work):
    """For the models that fuse three encoders, and for `prompted-clip`."""
    names = ("hing-roberta", "whisper", "videomae", "clip-b16")
    tiny = {name: save_checkpoint(name, work / name) for name in names}
    shared = {"tasks": "toxicity", "frames": 4, "precision": "fp32", "audio_encoder": tiny["whisper"]}
    fusion = shared | {"text_encoder": tiny["hing-roberta"], "video_encoder": tiny["videomae"]}
    fusion |= {"tuning": "frozen", "text_tuning": "full", "learning_rate": 1e-3, "new_learning_rate": 3e-3}
    fusion |= {"epochs": 15, "batch_size": 16}
    return fusion, shared | {"clip": tiny["clip-b16"], "epochs": 10, "learning_rate": 0.01}


def score(model, data, settings, seeds=1):
    for seed in range(seeds):
        with tempfile.TemporaryDirectory() as out:
            run = train(model, data, out, settings | {"seed": seed})
            yield f"{evaluate(run, data, baselines=False)[0].accuracy:.3f}"


def attention(work, options):
    fusion, _ = tiny_settings(work)
    heading("Training clips", "attend_to", "Test accuracy of 240, by seed")
    for clips in (240, 960):
        data = cue_data(work / str(clips), train=clips, held_out=240)
        with scratch_in(work):  # the runs share the frozen encoders' features
            for attend_to in ("transcript", "vocabulary"):
                settings = fusion | {"soft_tokens": 4, "attend_to": attend_to}
                show(clips, attend_to, ", ".join(score("toxvidlm", data, settings, options.seeds)))


def ablation(work, options):
    fusion, prompted = tiny_settings(work)
    heading("Model", "Modalities", "Test accuracy of 240, by seed", "Best possible")
    data = cue_data(work / "three", train=960, held_out=240)
    for size in (3, 2, 1):
        for chosen in map(",".join, combinations(("text", "audio", "video"), size)):
            settings = fusion | {"modalities": chosen, "soft_tokens": 4}
            scores = score("toxvidlm", data, settings, options.seeds if size == 3 else 1)
            show("toxvidlm", chosen, ", ".join(scores), "1" if size == 3 else "2/3")
    show("late-fusion", "text,audio,video", *score("late-fusion", data, fusion), "1")
    data = cue_data(work / "two", 96, 240, SOUND_AND_PICTURE)
    for chosen, best in (("audio,video", "1"), ("video", "3/4")):
        settings = prompted | {"modalities": chosen}
        show("prompted-clip", chosen, ", ".join(score("prompted-clip", data, settings, options.seeds)), best)


def shapes(work, _):
    data = cue_data(work, train=1, held_out=0, **REAL_CLIPS)
    small = {name: save_checkpoint(name, work / name) for name in ("hing-roberta", "whisper")}
    heading("Encoder", "Class", "Weights", "Tensors with a gradient", "Notes")
    for name in (*TEXT, *AUDIO, *VIDEO, *CLIPS):
        with tempfile.TemporaryDirectory(dir=work) as folder:
            save_checkpoint(name, folder, real=True)
            kind = "text" if name in TEXT else "audio" if name in AUDIO else "video"
            # One encoder is real at a time, and the ones beside it are tiny.
            settings = {"text_encoder": small["hing-roberta"], "audio_encoder": small["whisper"]}
            settings |= {"modalities": {"text", kind.replace("text", "audio")}, f"{kind}_encoder": folder}
            settings |= {"soft_tokens": 64 if name in TEXT else 32}
            if name in CLIPS:
                network = build("prompted-clip", data, {"clip": folder, "audio_encoder": small["whisper"]})
            else:
                network = build("toxvidlm", data, settings)
            batch = network.train().collate(network.examples(data.rows))
            dtype = compute_type("auto", network.device)
            with torch.autocast("cpu", dtype, enabled=dtype != torch.float32):
                logits = network(batch).logits
            sum(each.float().log_softmax(1)[0, 0] for each in logits.values()).backward()
            model = network.encoders[kind].model
            trained = [p for p in (network if name in CLIPS else model).parameters() if p.requires_grad]
            moved = sum(p.grad is not None and bool(p.grad.isfinite().all()) for p in trained)
            weights = f"{sum(p.numel() for p in model.parameters()) / 1e6:.0f}M"
            note = f"{gap_to_clip(folder, data):.1e} from CLIPModel without prompts" if name in CLIPS else ""
            show(name, type(model).__name__, weights, f"{moved} of {len(trained)}", note)


def build(model, data, settings):
    kind = model_class(model)
    return kind(kind.settings_class(**settings, cache_gigabytes=0), data.recipe)


@torch.no_grad()
def gap_to_clip(folder, data):
    network = build(
        "prompted-clip", data, {"clip": folder, "shots": 0, "frames": 1, "tasks": "toxicity"}
    ).eval()
    batch, classes = network.collate(network.examples(data.rows)), network.tasks[0].class_names
    tokens = AutoTokenizer.from_pretrained(folder)(list(classes), padding=True, return_tensors="pt")
    pixels = network.encoders["video"].pixels(batch["video"])[0]
    wanted = CLIPModel.from_pretrained(folder)(**tokens, pixel_values=pixels).logits_per_image
    return (network(batch).logits["toxicity"] - wanted).abs().max().item()


def demo(work, options):
    dataset = options.dataset or curate_json("demo", work / "demo")[0]["dataset"]
    run = train("toxvidlm", dataset, work / "run", STAND_INS | {"epochs": 4})
    data = read_data(dataset)
    rows = data.split("test")
    before = run.predict_proba(rows)
    run.unload()
    after = load_run(run.folder).predict_proba(rows)
    heading(
        "Training clips", "Loss by epoch", "Weights saved", "Test clips", "Largest change after reloading"
    )
    show(
        len(data.split("train")),
        ", ".join(f"{epoch['loss']:.2f}" for epoch in run.manifest.history),
        f"{(run.folder / 'weights.safetensors').stat().st_size / 1e6:.0f} MB",
        len(rows),
        f"{max(abs(before[task] - after[task]).max() for task in before):g}",
    )


def main():
    parts = {part.__name__: part for part in (cache, ablation, attention, shapes, demo)}
    parser = new_parser(__doc__, data=False)
    parser.add_argument("parts", nargs="*", help="Default: all.")
    parser.add_argument("--dataset", help="An export with clips, for `demo`.")
    parser.add_argument("--seeds", type=int, default=3, help="For models that read everything.")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part {min(unknown)!r}")
    logging.disable_progress_bar()
    for name in options.parts or parts:
        with tempfile.TemporaryDirectory() as work:
            parts[name](Path(work), options)


if __name__ == "__main__":
    main()
