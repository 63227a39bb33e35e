"""The speech models on two stand-ins for DeToxy, whose audio is not at hand, through the real commands.

python benchmarks/speech_models.py [emodb] [spoken] [--data DIR] [--work DIR] [--sentences N] [--split NAME]

emodb:  acted German speech, angry against the rest, with speakers kept apart; then the compression table.
spoken: DeToxy-B's sentences in espeak-ng's synthetic voices, with texts and voices kept apart: single-task
        against multitask, and with `--two-step` against transcription and a text model.

With `--work`, the runs are kept there: an interrupted benchmark resumes, and a finished one is only timed.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import curate_json, new_parser, print_table

from toxcurate.text.normalize import normalize

RECIPE = """
name = "stand-in"
unit = "utterance"
modalities = {modalities}
language = "{language}"
guidelines = "The labels are imported."

[[tasks]]
name = "{task}"
question = "Which is it?"
classes = [{classes}]

[split]
ratios = {ratios}
group_by = "speaker"
"""
# The paper's presets are for a GPU and 100 epochs. These fit a CPU.
ON_A_CPU = {"batch_size": 4, "warmup": 0.1, "metric": "macro_f1"}
EMODB = ON_A_CPU | {"ctc_weight": 0, "epochs": 6}
SPOKEN = ON_A_CPU | {"epochs": 4, "frozen_layers": 8, "learning_rate": 1e-4}
VOICES = [*(f"m{number}" for number in range(1, 9)), *(f"f{number}" for number in range(1, 6))]
VOICES += ["adam", "Andy", "Annie", "david", "edward", "linda", "steph"]
LONGEST_SENTENCE = 10  # words


def assignments(settings: dict) -> list[str]:
    return [f"--set={key}={value}" for key, value in settings.items()]


def export(table: pd.DataFrame, media: Path, work: Path, **recipe: object) -> None:
    workspace = work / "workspace"
    (work / "recipe.toml").write_text(RECIPE.format(**recipe), encoding="utf-8")
    table.to_csv(work / "clips.csv", index=False)
    if not workspace.exists():
        curate_json("init", workspace, "--recipe", work / "recipe.toml")
    curate_json("-w", workspace, "import", "stand-in", work / "clips.csv", "--media-root", media)
    curate_json("-w", workspace, "export", work / "dataset")


def export_emodb(data: Path, work: Path) -> None:
    table = pd.read_csv(data / "emodb" / "labels.tsv", sep="\t").rename(columns={"path": "file"})
    export(
        table[["file", "speaker", "label"]],
        data / "emodb",
        work,
        task="anger",
        modalities=["audio"],
        language="de",
        classes='{ name = "other", aliases = ["happy", "neutral"] }, { name = "angry" }',
        ratios=[50, 20, 30],
    )


def export_spoken(data: Path, work: Path, count: int) -> None:
    """Short, distinct sentences, up to half of `count` from each class, in voices drawn at random."""
    files = (data / "detoxy_b" / f"{name}.csv" for name in ("train", "valid", "test"))
    rows = pd.concat([pd.read_csv(file, encoding="latin-1") for file in files], ignore_index=True)
    rows = rows.assign(key=rows["text"].fillna("").map(normalize)).drop_duplicates("key")
    rows = rows[rows["key"].str.split().str.len().between(3, LONGEST_SENTENCE)]
    rows = rows.sample(frac=1, random_state=0).groupby("label2a").head(count // 2)
    draw, media = np.random.default_rng(0), work / "spoken"
    table = pd.DataFrame({"file": [f"{number}.wav" for number in rows.index], "text": rows["text"]})
    table = table.assign(label=rows["label2a"], speaker=draw.choice(VOICES, len(rows)))
    media.mkdir(exist_ok=True)
    for row, pace in zip(table.itertuples(), draw.integers(150, 190, len(table)), strict=True):
        command = ["espeak-ng", "-v", f"en-us+{row.speaker}", "-s", str(pace), "-w", media / row.file]
        subprocess.run([*command, "--stdin"], input=row.text.lower().encode(), check=True)
    export(
        table,
        media,
        work,
        task="toxicity",
        modalities=["audio", "text"],
        language="en",
        classes='{ name = "non-toxic", aliases = ["0"] }, { name = "toxic", aliases = ["1"] }',
        ratios=[60, 10, 30],
    )


def print_scores(runs: dict[str, Path], dataset: Path, split: str) -> None:
    rows = []
    for name, run in runs.items():
        (result,) = curate_json("evaluate", run, dataset, "--split", split)
        low, high = result["intervals"]["macro_f1"] if result["intervals"] else (np.nan, np.nan)
        floors = ", ".join(f"{floor} {scores['macro_f1']:.3f}" for floor, scores in result["floors"].items())
        rows.append(
            {"Model": name, "Clips": result["rows"], "Leaking": result["leaking_rows"]}
            | {"Macro F1 (95%)": f"{result['macro_f1']:.3f} ({low:.3f} to {high:.3f})"}
            | {"Accuracy": f"{result['accuracy']:.3f}", "AUC": f"{result['auc']:.3f}", "Floors": floors}
        )
    print_table(rows)


def emodb(work: Path, options: argparse.Namespace) -> None:
    dataset, run = work / "dataset", work / "wav2vec2"
    if not dataset.exists():
        export_emodb(options.data, work)
    curate_json("train", "wav2vec2", dataset, "--out", run, *assignments(EMODB))
    print("Stand-in: EmoDB, angry against the rest. It is acted emotion, not toxicity.\n")
    print_scores({"wav2vec2": run}, dataset, options.split)
    timing = ("--split", options.split, "--timed-clips", options.timed_clips)
    print_table(
        [
            {
                "Model": line["variant"],
                "Macro F1": f"{line['macro_f1']:.3f}",
                "Same answer": f"{line['agreement']:.1%}",
                "Size": f"{line['size_mb']:.1f} MB",
                "Peak RAM": f"{line['peak_ram_mb']:.0f} MB",
                "Time": f"{line['seconds']:.2f} s",
                "CPU time": f"{line['cpu_seconds']:.2f} s",
                "Real-time factor": f"{line['real_time_factor']:.4f}",
                "Speed-up": f"{line['speed_up']:.2f}x",
            }
            for line in curate_json("compress", run, dataset, *timing)
        ]
    )


def spoken(work: Path, options: argparse.Namespace) -> None:
    dataset = work / "dataset"
    if not dataset.exists():
        export_spoken(options.data, work, options.sentences)
    models = {"single-task": ("wav2vec2", SPOKEN | {"ctc_weight": 0}), "multitask": ("wav2vec2", SPOKEN)}
    if options.two_step:
        models["two-step"] = ("two-step", {"transcriber": options.two_step, "text_model": "ngram"})
    for name, (model, settings) in models.items():
        curate_json("train", model, dataset, "--out", work / name, *assignments(settings))
    print("Stand-in: DeToxy-B's sentences in synthetic voices. The ngram baseline reads their true text.\n")
    print_scores({name: work / name for name in models}, dataset, options.split)
    pair = curate_json("compare", work / "single-task", work / "multitask", "--split", options.split)
    print("Single-task against multitask, p:", *(row["p"] for row in pair if row["p"] is not None))


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("parts", nargs="*", default=["emodb", "spoken"])
    parser.add_argument("--work", type=Path)
    parser.add_argument("--sentences", type=int, default=3000)
    parser.add_argument("--two-step", metavar="WHISPER", help="a checkpoint, such as openai/whisper-base")
    parser.add_argument("--timed-clips", type=int, default=30)
    parser.add_argument("--split", default="test")
    options = parser.parse_args()
    parts = {"emodb": (emodb, "emodb"), "spoken": (spoken, f"spoken-{options.sentences}")}
    if set(options.parts) - set(parts):
        parser.error("the parts are emodb and spoken")
    with tempfile.TemporaryDirectory() as scratch:
        for measure, name in map(parts.__getitem__, options.parts):
            (work := (options.work or Path(scratch)) / name).mkdir(parents=True, exist_ok=True)
            measure(work, options)


if __name__ == "__main__":
    main()
